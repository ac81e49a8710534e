;;;; Gives stock ECL the patched one's spacing of collections, from the same source. The runner
;;;; compiles this beside a copy of that source.

(ffi:clines "#include \"spacing.c\"")

(ffi:c-inline () () :void "gfcache_start_spacing(&cl_core.max_heap_size)" :one-liner t :side-effects t)
