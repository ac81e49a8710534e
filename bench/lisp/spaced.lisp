;;;; Gives stock ECL the patched one's spacing of collections, from the same source. The runner
;;;; compiles this beside a copy of that source.

(ffi:clines "#include \"spacing.c\"")

;;; Stock has no free lists whose refill would keep the spacing, so a finalizer does, after each collection.
(ffi:clines "
static void GC_CALLBACK keep(void *object, void *unused) {
  if (object) {
    __atomic_fetch_sub(&gfcache_unclaimed_finalizers, 1, __ATOMIC_RELAXED);
    gfcache_keep_spacing();
  }
  GC_register_finalizer_no_order(GC_malloc_atomic(1), keep, NULL, NULL, NULL);
}")

(ffi:c-inline () () :void "gfcache_start_spacing(&cl_core.max_heap_size)" :one-liner t :side-effects t)

;;; Several, since a stale pointer may keep one alive.
(dotimes (i 8)
  (ffi:c-inline () () :void "keep(NULL, NULL)" :one-liner t :side-effects t))
