/* A host's own threads, with small stacks, survive runaway methods. So does a host that catches all jumps. */
#include <ecl/ecl.h>
#include <pthread.h>

enum { ROUNDS = 5 };

static cl_object
run(const char *form)
{
  return cl_eval(ecl_read_from_cstring(form));
}

/* Returns how many of 2 * ROUNDS overflows were signalled. */
static int
overflow(void)
{
  const cl_env_ptr env = ecl_process_env();
  volatile int signalled = 0;
  for (volatile int i = 0; i < ROUNDS; i++) {
    signalled += run("(handler-case (f 1) (ext:stack-overflow () t))") == ECL_T;
    ECL_CATCH_BEGIN(env, ecl_make_keyword("BEYOND")) {
      ECL_CATCH_ALL_BEGIN(env) {
        run("(handler-bind ((ext:stack-overflow (lambda (c) (throw :beyond c)))) (f 1))");
      } ECL_CATCH_ALL_IF_CAUGHT {
        signalled++;
      } ECL_CATCH_ALL_END;
    } ECL_CATCH_END;
  }
  return signalled;
}

static void *
imported(void *signalled)
{
  ecl_import_current_thread(ECL_NIL, ECL_NIL);
  *(int *)signalled += overflow();
  ecl_release_current_thread();
  return NULL;
}

int
main(int argc, char **argv)
{
  int signalled;
  cl_boot(argc, argv);
  run("(defmethod f (x) (list (f x)))");
  signalled = overflow();
  for (size_t kilobytes = 512; kilobytes <= 2048; kilobytes *= 2) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kilobytes * 1024);
    pthread_create(&thread, &attributes, imported, &signalled);
    pthread_join(thread, NULL);
  }
  return signalled == 4 * 2 * ROUNDS ? 0 : 1;
}
