(defsystem "classed" :class program-system :depends-on ("plain") :build-operation "program-op" :entry-point "cl-user::main")
