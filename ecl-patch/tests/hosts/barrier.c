/* A switch beside another thread stops that for a moment if membarrier fails, also with no thread for signals. */
#include <ecl/ecl.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>

static int refusals, stops;

/* These two stand in front of the C library's and the collector's. */
long
syscall(long number, ...)
{
  long (*const real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  long x[6];
  va_list rest;
  if (number == SYS_membarrier) {
    refusals++;
    errno = ENOSYS;
    return -1;
  }
  va_start(rest, number);
  for (int i = 0; i < 6; i++)
    x[i] = va_arg(rest, long);
  va_end(rest);
  return real(number, x[0], x[1], x[2], x[3], x[4], x[5]);
}

void
GC_stop_world_external(void)
{
  stops++;
  ((void (*)(void))dlsym(RTLD_NEXT, "GC_stop_world_external"))();
}

static void
run(const char *form)
{
  cl_eval(ecl_read_from_cstring(form));
}

int
main(int argc, char **argv)
{
  int alone;
  (void)argc;
  ecl_set_option(ECL_OPT_SIGNAL_HANDLING_THREAD, 0);
  cl_boot(1, argv);
  run("(progn (defclass a () (x)) (defclass b (a) ()) (change-class (make-instance 'a) 'b))");
  alone = refusals;
  run("(let ((other (mp:process-run-function nil (lambda () (sleep 100)))))"
      "  (change-class (make-instance 'a) 'b) (mp:process-kill other) (mp:process-join other))");
  printf("%d refusals alone, and then %d, with %d stops.\n", alone, refusals, stops);
  return alone != 0 || refusals == 0 || stops != 1;
}
