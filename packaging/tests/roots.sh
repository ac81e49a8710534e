#!/usr/bin/env bash
# Uses each package in a root that has no checkout and no Rust. It needs to be root, with mounts of its own.
#
#   roots.sh SUITE MIRROR TARBALL

# A root needs its devices, which /tmp often forbids.
export TMPDIR=/var/tmp
# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/../../scripts/tests/check.sh"

suite=$1 mirror=$2 tarball=$3
trap 'rm -rf --one-file-system "$scratch"' EXIT
cd "$scratch"

# inside ROOT USER COMMAND...
inside() {
  env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive ${http_proxy:+"http_proxy=$http_proxy"} \
    unshare --pid --fork --mount-proc="$1/proc" chroot --userspec="$2" "$1" "${@:3}" </dev/null
}
apt_in() { inside "$1" 0:0 apt-get --yes --quiet --no-install-recommends "${@:2}"; }
# as_user ROOT SCRIPT [ARGUMENT...]: in a home of their own.
as_user() { inside "$1" 1000:1000 bash -ec "cd /home/user; $2" - "${@:3}"; }

# new_root NAME
new_root() {
  cp -a base "$1"
  install -d -o 1000 -g 1000 "$1/home/user"
  mkdir "$1/given"
  cp -R --no-preserve=mode "$ROOT"/ecl-patch/tests/{user.sh,programs} "$tarball" "$ROOT"/build/packages/*.deb "$1/given"
  chmod -R a+rX "$1/given"
}

# runs_anywhere FOLDER: the shipped program, in a root that has nothing but the C library.
runs_anywhere() {
  local root file
  root=$(mktemp -d -p "$scratch") && chmod 755 "$root"
  mkdir "$root"/{proc,tmp}
  for file in $(inside base 0:0 sh -c 'ldd /usr/bin/perl' | grep -oE '/\S*/(libc\.so|libm\.so|ld-)\S*'); do
    mkdir -p "$root${file%/*}"
    inside base 0:0 cat "$file" | install /dev/stdin "$root$file"
  done
  mv "$1" "$root/some whére"
  says 'area 9, ("compile" "modules")' inside "$root" 1000:1000 "/some whére/greeter-bin" compile modules
  says "bytecodes 42" inside "$root" 1000:1000 "/some whére/greeter-bin" compile
  says "koi8-r 193, documented, deflate from /some whére/lib/" inside "$root" 1000:1000 "/some whére/greeter-bin" modules
}

# shellcheck disable=SC2016 # the shell in the root expands them
test_tarball() {
  new_root tarball
  as_user tarball 'tar -xf /given/*.tar.gz; mv ecl-* first'
  says "42" as_user tarball 'first/bin/ecl --eval "(defmethod f (x) (* x 6))" --eval "(progn (print (f 7)) (ext:quit))"'
  apt_in tarball install gcc libc6-dev
  [[ -z $(find tarball/usr -name gmp.h -o -name gc.h -o -name 'libgc.so*' -o -name cargo) ]]
  as_user tarball 'mkdir 1; cd 1; bash /given/user.sh ../first/bin/ecl "$1"' "$VERSION"
  mv tarball/home/user/first "tarball/opt/then é, here"
  chown -R 0:0 tarball/opt
  as_user tarball 'mkdir 2; cd 2; PATH="/opt/then é, here/bin:$PATH" bash /given/user.sh ecl "$1"' "$VERSION"
  [[ $(as_user tarball 'ldd /opt/*/bin/ecl' | grep ' => ' | grep -Ev '/opt/then|lib[cm]\.so' || true) == "" ]]
  ls tarball/home/user/2/shipped/lib/ecl-*/licences/NOTICES
  runs_anywhere tarball/home/user/2/shipped
}

# All but what apt and the tests write.
files_of() {
  find "$1" \( -path "$1/home" -o -path "$1/tmp" -o -path "$1/var/log" -o -path "$1/var/cache" -o -path "$1/var/lib/apt" \) -prune \
    -o -printf '%p %y %m %l\n' | sort
  find "$1"/{usr,etc} -type f -exec cksum {} + | sort
}

# shellcheck disable=SC2016 # the shell in the root expands them
test_debs() {
  local debs before ours=(ecl-gfcache libgfcache-dev libgfcache1)
  new_root debs
  mapfile -t debs < <(cd debs && printf '/%s\n' given/*.deb)
  # First alone, so that nothing else brings what they forget to depend on.
  apt_in debs install "${debs[@]}"
  as_user debs 'mkdir 1; cd 1; bash /given/user.sh ecl-gfcache "$1"' "$VERSION"
  runs_anywhere debs/home/user/1/shipped
  apt_in debs remove "${ours[@]}"
  [[ -z $(find debs -name '*gfcache*' ! -path 'debs/given/*' ! -path 'debs/home/*') ]]

  apt_in debs install ecl pkg-config
  before=$(files_of debs)
  apt_in debs install "${debs[@]}"
  as_user debs 'mkdir 2; cd 2; PATH=/usr/lib/ecl-gfcache/bin:$PATH bash /given/user.sh ecl "$1"' "$VERSION"
  says "(42 NIL)" as_user debs 'ecl --eval "(progn (print (list (funcall (compile nil (quote (lambda () 42)))) (find :gfcache *features*))) (ext:quit))"'
  printf '#include <gfcache.h>\n#include <stdio.h>\nint main(void) { puts(gfc_version()); }\n' >debs/given/main.c
  says "$VERSION" as_user debs 'cc /given/main.c $(pkg-config --cflags --libs gfcache); ./a.out'
  says "$VERSION" as_user debs 'cc -static /given/main.c $(pkg-config --static --cflags --libs gfcache); ./a.out'
  rm debs/given/main.c
  apt_in debs remove "${ours[@]}"
  diff <(echo "$before") <(files_of debs)
}

debootstrap --variant=minbase "$suite" base "$mirror"
apt_in base update
beside test_tarball
beside test_debs
joined
