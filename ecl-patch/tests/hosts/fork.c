/* The child of a host that forks inherits no lock, whatever the parent's other threads were doing. */
#include <ecl/ecl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 200, HUNG_AFTER_SECONDS = 60 };

static cl_object
run(const char *form)
{
  return cl_eval(ecl_read_from_cstring(form));
}

int
main(int argc, char **argv)
{
  cl_object check;
  int status = 0;
  cl_boot(argc, argv);
  run("(progn (defclass a () ((x :initform 1 :reader x))) (defclass b (a) ((y :initform 2)))"
      "  (defmethod busy ((o a)) 1) (defmethod cold ((o a)) 1) (defmethod changing ((o a)) 1)"
      "  (defvar *a* (make-instance 'a)) (defvar *moving* (make-instance 'a)))");
  /* The child evaluates nothing, since ECL's own locks may be held there, as on stock. */
  check = run("(lambda () (gfcache:clear) (+ (cold *a*) (busy *a*) (changing *a*) (x *moving*)))");
  run("(let ((a (find-class 'a)) (b (find-class 'b)))"
      "  (mp:process-run-function 'mover (lambda () (loop (change-class *moving* b) (change-class *moving* a))))"
      "  (mp:process-run-function 'misser (lambda () (loop (si:clear-gfun-hash #'busy) (busy *a*))))"
      "  (mp:process-run-function 'definer (lambda () (loop (defmethod changing ((o a)) 1)))))");
  for (int i = 0; i < FORKS && status == 0; i++) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(HUNG_AFTER_SECONDS);
      _exit(cl_funcall(1, check) != ecl_make_fixnum(4));
    }
    while (waitpid(child, &status, 0) < 0)
      continue;
    usleep(500);
  }
  if (status != 0)
    fprintf(stderr, "A child ended with the status %#x.\n", status);
  _exit(status != 0);
}
