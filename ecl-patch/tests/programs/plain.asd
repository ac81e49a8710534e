(defsystem "plain" :components ((:file "plain")) :entry-point "cl-user::main")
