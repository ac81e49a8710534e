#!/usr/bin/env bash
# What a new user does with an installed ECL, in the current directory. It leaves a shipped program in shipped/.
# It runs in clean roots too, so it needs only a C compiler and the folder programs/ beside it.
#
#   user.sh ECL VERSION

set -euo pipefail
ecl=$1 version=$2
cp -R "$(dirname "$0")/programs" systems
export HOME=$PWD XDG_CACHE_HOME=$PWD/cache
export CL_SOURCE_REGISTRY="(:source-registry (:directory \"$PWD/systems/\") :ignore-inherited-configuration)"

# says TEXT COMMAND...
says() {
  local output
  output=$("${@:2}" 2>&1 </dev/null) && [[ $output == *"$1"* ]] && return
  echo "error: '${*:2}' failed, or did not say '$1': $output" >&2
  exit 1
}
lisp() { "$ecl" --norc --eval "$1" --eval "${2:-nil}" --eval '(ext:quit)'; }

cat >pets.lisp <<'END'
(defclass pet () ((legs :initarg :legs :reader legs)))
(defclass cat (pet) () (:default-initargs :legs 4))
(defmethod steps ((p pet) n) (* n (legs p)))
(defmethod steps ((p cat) n) (1+ (call-next-method)))
(format t "~&~D steps, ~:[native~;bytecodes~], gfcache ~A~%"
        (steps (make-instance 'cat) (expt 10 20)) (nth-value 1 (si:bc-split (compile nil '(lambda ())))) (gfcache:version))
END
pets="400000000000000000001 steps, native, gfcache $version"
says "$pets" lisp '(load (compile-file "pets.lisp"))'
says "(T 193 T)" lisp '(mapc (function require) (list :sockets :serve-event :deflate :asdf))' '
  (print (list (and (find-package "SB-BSD-SOCKETS") t)
               (aref (ext:string-to-octets (string (code-char #x430)) :external-format :koi8-r) 0)
               (stringp (documentation (quote car) (quote function)))))'

cat >slow.lisp <<'END'
(defclass bill () ())
(defmethod initialize-instance :around ((b bill) &key) (call-next-method))
(defun bills () (dotimes (i 5000000) (make-instance 'bill)))
END
says "%  The method INITIALIZE-INSTANCE :AROUND (BILL), in" lisp '(load (compile-file "slow.lisp"))' '(gfcache:with-profile () (bills))'

cat >host.c <<'END'
#include <ecl/ecl.h>

int main(int argc, char **argv) {
  printf("host of %s, running %s\n", ECL_GFCACHE_VERSION, ecl_gfcache_version());
  fflush(stdout);
  cl_boot(argc, argv);
  cl_eval(ecl_read_from_cstring("(load \"pets.fas\")"));
  cl_shutdown();
}
END
# ecl-config escapes spaces with backslashes.
# shellcheck disable=SC2162
read -a flags <<<"$("$ecl-config" --cflags --libs | tr '\n' ' ')"
cc host.c -o host "${flags[@]}"
says "host of $version, running $version" ./host
says "$pets" ./host

says "" lisp '(require :asdf)' '(asdf:make "greeter")'
says "area 9" systems/greeter-bin
says "shipped/greeter-bin" lisp '(print (gfcache:ship "greeter" "shipped"))'
says "area 9" shipped/greeter-bin
echo "Passed: $ecl"
