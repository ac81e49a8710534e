/* An imported thread runs Lisp on a coroutine's stack, and gets nearly all of a small stack of its own. */
#include <ecl/ecl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { THREAD_SIZE = 256 << 10, FIBER_SIZE = 1 << 20 };

static struct GC_stack_base own, fibers;
static void *handle;
static cl_object on_fiber, on_thread, beyond;

static cl_object
deep(int depth)
{
  char form[100];
  snprintf(form, sizeof form, "(handler-case (deep %d) (ext:stack-overflow () -1))", depth);
  return cl_eval(ecl_read_from_cstring(form));
}

static void *
use_stack(void *base)
{
  GC_set_stackbottom(handle, base);
  return NULL;
}

static void
fiber(void)
{
  GC_call_with_alloc_lock(use_stack, &fibers);
  on_fiber = deep(1000);
  GC_call_with_alloc_lock(use_stack, &own);
}

/* The fiber's STACK lies just below the thread's. */
static void *
work(void *stack)
{
  ucontext_t thread_context, fiber_context;
  ecl_import_current_thread(ECL_NIL, ECL_NIL);
  handle = GC_get_my_stackbottom(&own);
  fibers.mem_base = (char *)stack + FIBER_SIZE;
  getcontext(&fiber_context);
  fiber_context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = FIBER_SIZE};
  fiber_context.uc_link = &thread_context;
  makecontext(&fiber_context, fiber, 0);
  swapcontext(&thread_context, &fiber_context);
  on_thread = deep(450);
  beyond = deep(100000);
  ecl_release_current_thread();
  return NULL;
}

int
main(int argc, char **argv)
{
  char *stacks = mmap(NULL, FIBER_SIZE + THREAD_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_t attributes;
  pthread_t thread;
  (void)argc;
  cl_boot(1, argv);
  cl_eval(ecl_read_from_cstring("(defun deep (n) (if (zerop n) 0 (1+ (deep (1- n)))))"));
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stacks + FIBER_SIZE, THREAD_SIZE);
  pthread_create(&thread, &attributes, work, stacks);
  pthread_join(thread, NULL);
  printf("Depths: %ld %ld %ld\n", (long)ecl_fixnum(on_fiber), (long)ecl_fixnum(on_thread), (long)ecl_fixnum(beyond));
  return on_fiber != ecl_make_fixnum(1000) || on_thread != ecl_make_fixnum(450) || beyond != ecl_make_fixnum(-1);
}
