(defsystem "greeter" :depends-on ("uiop" "asdf" "shapes" (:require "sb-bsd-sockets")) :components ((:file "greeter"))
  :build-operation "program-op" :build-pathname "greeter-bin" :entry-point "greeter:main")
