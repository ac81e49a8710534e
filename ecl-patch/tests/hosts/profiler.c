/* A host keeps its own profiler through a profile, and has its handlers back after it. A stack that cannot be read ends nothing. */
#include <ecl/ecl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(test) ((test) || (fprintf(stderr, "Line %d: %s\n", __LINE__, #test), _exit(1), 0))

static volatile sig_atomic_t ticks;

static void
tick(int signal)
{
  ticks += signal == SIGPROF;
}

static cl_object
run(const char *form)
{
  return cl_eval(ecl_read_from_cstring(form));
}

static cl_object
burn(void)
{
  for (const clock_t end = clock() + CLOCKS_PER_SEC * 2 / 5; clock() < end;)
    for (volatile int i = 0; i < 100000; i++) {}
  ecl_return1(ecl_process_env(), ECL_T);
}

/* Its tables say that its caller's frame lies where there is no memory. */
static __attribute__((noinline)) cl_object
burn_with_bad_tables(void)
{
#if defined(__x86_64__) && defined(__GCC_HAVE_DWARF2_CFI_ASM)
  __asm__ volatile(".cfi_remember_state; .cfi_def_cfa %%rdx, 8; mov $16, %%edx; mov $500000000, %%ecx; 1: dec %%ecx; jnz 1b; .cfi_restore_state"
                   : : : "rcx", "rdx", "cc");
#endif
  return burn();
}

static cl_object
split(void)
{
  const pid_t child = fork();
  ecl_return1(ecl_process_env(), ecl_make_fixnum(child));
}

static int
prints(const char *form, const char *text)
{
  char whole[200];
  snprintf(whole, sizeof whole, "(search \"%s\" (with-output-to-string (s) (gfcache:with-profile (:stream s) %s)))", text, form);
  return run(whole) != ECL_NIL;
}

int
main(int argc, char **argv)
{
  const int signals[] = {SIGPROF, SIGSEGV, SIGBUS};
  struct sigaction before[3], after;
  struct itimerval timer = {{0, 20000}, {0, 20000}};
  int status;
  cl_boot(argc, argv);
  ecl_def_c_function(ecl_read_from_cstring("burn"), burn, 0);
  ecl_def_c_function(ecl_read_from_cstring("burn-badly"), burn_with_bad_tables, 0);
  ecl_def_c_function(ecl_read_from_cstring("split"), split, 0);
  signal(SIGPROF, tick);
  setitimer(ITIMER_PROF, &timer, NULL);
  for (int i = 0; i < 3; i++)
    sigaction(signals[i], NULL, &before[i]);

  /* 800 ms give it 40 ticks of its own, and none of the profile's 80 or more. */
  run("(gfcache:with-profile (:stream nil) (burn) (burn))");
  CHECK(ticks >= 20 && ticks <= 70);
  CHECK(prints("(burn)", "[BURN "));
  CHECK(prints("(burn-badly)", "ms of CPU time"));

  for (int i = 0; i < 3; i++) {
    sigaction(signals[i], NULL, &after);
    CHECK(after.sa_sigaction == before[i].sa_sigaction && after.sa_flags == before[i].sa_flags);
  }
  getitimer(ITIMER_PROF, &timer);
  CHECK(timer.it_interval.tv_usec == 20000);

  /* The child of a fork ends the profile that it was born in, and takes another. */
  if (run("(gfcache:with-profile (:stream nil) (split))") == ecl_make_fixnum(0))
    _exit(!prints("(burn)", "[BURN "));
  CHECK(wait(&status) > 0 && status == 0);
  _exit(0);
}
