/* A host's own finalizers run, and soon enough. It may also take over the collector's callback. */
#include <ecl/ecl.h>
#include <gc/gc_mark.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK 100000

static int finalized, blocks, most_blocks;

static cl_object
run(const char *form)
{
  return cl_eval(ecl_read_from_cstring(form));
}

static void
count(void *object, void *block)
{
  (void)object;
  finalized++;
  blocks -= block != NULL;
  free(block);
}

static void
ignore(void)
{
}

static int
finalized_of_1000(const char *form)
{
  finalized = 0;
  for (int i = 0; i < 1000; i++)
    GC_register_finalizer(run(form), count, NULL, NULL, NULL);
  for (int i = 0; i < 3; i++) {
    GC_gcollect();
    GC_invoke_finalizers();
  }
  printf("%d of 1000 were finalized: %s\n", finalized, form);
  return finalized;
}

/* Each block's owner comes with 16 KB of garbage. Wide spacing would leave 1,500 of them at a time. */
static int
most_blocks_at_once(void)
{
  run("(progn (clos::give-spacing-times 5000 1000) (dotimes (i 20000) (make-list 1000)))");
  for (int i = 0; i < 10000; i++) {
    GC_register_finalizer(GC_MALLOC(16), count, memset(malloc(BLOCK), 1, BLOCK), NULL, NULL);
    cl_make_list(1, ecl_make_fixnum(1000));
    if (++blocks > most_blocks)
      most_blocks = blocks;
  }
  printf("At most %d blocks waited.\n", most_blocks);
  return most_blocks;
}

int
main(int argc, char **argv)
{
  (void)argc;
  cl_boot(1, argv);
  run("(progn (defclass a () ((x :initarg :x))) (defclass b (a) ()) (defstruct s x)"
      "       (defclass f () () (:metaclass clos:funcallable-standard-class)))");
  if (finalized_of_1000("(make-instance 'a)") < 900 || finalized_of_1000("(make-s)") < 900
      || finalized_of_1000("(clos:set-funcallable-instance-function (make-instance 'f) #'list)") < 900)
    return 1;
  GC_set_start_callback(ignore);
  return finalized_of_1000("(change-class (make-instance 'a) 'b)") < 900 || most_blocks_at_once() > 800;
}
