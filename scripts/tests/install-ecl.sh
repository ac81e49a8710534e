#!/usr/bin/env bash
# Installs the patched ECL from a copy of the checkout, deletes the copy, and uses the ECL.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

copy_checkout "$scratch/checkout"
make -C "$scratch/checkout" install-ecl PREFIX="$scratch/ecl"
rm -rf "$scratch/checkout"
"$ROOT/scripts/tests/examples.sh" docs/install.md "$scratch"

cd "$scratch"
export HOME=$scratch PATH=$scratch/ecl/bin:$PATH
unset XDG_CACHE_HOME
says 42 ecl --norc <<<'(defmethod f ((x integer)) (* x 6)) (f 7)'

mkdir -p common-lisp/app
echo '(defsystem "app" :components ((:file "app")))' >common-lisp/app/app.asd
echo '(defmethod cl-user::answer ((x integer)) (* x 6))' >common-lisp/app/app.lisp
says 42 ecl --norc --eval '(require :asdf)' --eval '(asdf:load-system "app")' --eval '(print (answer 7))' \
  --eval '(asdf:make-build "app" :type :program :move-here "./"
                                 :epilogue-code (quote (progn (print (answer 8)) (ext:quit))))' --eval '(ext:quit)'
says 48 ./app

cat >open.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
  void *ecl = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  if (!ecl) return puts(dlerror()), 1;
  int (*boot)(int, char **) = dlsym(ecl, "cl_boot");
  void *(*string)(const char *, long) = dlsym(ecl, "ecl_make_constant_base_string");
  void *(*parse)(long, ...) = dlsym(ecl, "si_string_to_object");
  void *(*eval)(void *) = dlsym(ecl, "cl_eval");
  boot(argc - 1, argv);
  eval(parse(1, string("(progn (defmethod f ((x integer)) (* x 6)) (print (f 9)) (finish-output))", -1)));
}
END
cc -Wall -Wextra -Werror open.c -o open -ldl
says 54 ./open "$scratch/ecl/lib/libecl.so"
