#!/usr/bin/env bash
# Builds and installs one variant of ECL, redoing only what changed.
#
#   build.sh VARIANT                      into build/VERSION/VARIANT. See the list below.
#   build.sh quick                        as ecl, but an edit of the compiler rebuilds only the compiler
#   build.sh install | uninstall PREFIX   the patched ECL, in PREFIX
#   build.sh package                      as a packager would, from the plain patch. build/VERSION/package is its DESTDIR.
#   build.sh debian                       only unpacks Debian's source, and prints where

# shellcheck source=ecl-patch/scripts/source.sh
source "$(dirname "$0")/source.sh"

variant=${1:-} to='' quick='' destdir=''
[[ $variant != quick ]] || variant=ecl quick=yes
prefix=$BUILD/$variant
flags=(--enable-gmp=system --enable-boehm=system --enable-libatomic=system --enable-manual=no)
case $variant in
  stock | ecl) flags+=(--enable-threads=yes) ;;
  no-threads) flags+=(--disable-threads) ;;
  static) flags+=(--enable-threads=yes --disable-shared) ;;
  clang) need_packages clang && flags+=(--enable-threads=yes CC=clang CXX=clang++) ;;
  cxx) flags+=(--enable-threads=yes --with-cxx) ;;
  no-ieee) flags+=(--enable-threads=yes --with-ieee-fp=no) ;;
  aarch64)
    # shellcheck source=ecl-patch/scripts/cross.sh
    source "$ROOT/ecl-patch/scripts/cross.sh"
    set_up_cross
    flags+=(--enable-threads=yes "${CROSS_FLAGS[@]}")
    ;;
  package)
    destdir=$prefix prefix=/usr/lib/ecl-gfcache
    # Users need some C compiler, not GCC.
    flags+=(--enable-threads=yes CC=cc)
    need_packages pkg-config
    PREFIX=$BUILD/package-library DESTDIR='' LIBDIR='' "$ROOT/scripts/library.sh" install >/dev/null
    export PKG_CONFIG_PATH=$BUILD/package-library/lib/pkgconfig
    ;;
  debian)
    need_packages xz-utils
    PRISTINE=$ROOT/build/debian/$ECL UPSTREAM_ECLS=()
    ECL_SRC='' unpack_source
    echo "$PRISTINE" && exit
    ;;
  install | uninstall)
    [[ ${2:-} ]] || die "give the directory: make $variant-ecl PREFIX=dir"
    prefix=$(absolute "$2")
    to=${DESTDIR:+$(absolute "$DESTDIR")}$prefix
    [[ $variant == install ]] || exec "$ROOT/ecl-patch/scripts/prefix.sh" uninstall "$to"
    need_writable "$to" "$to"/{bin,include,lib,share}
    # Compiled files load only on their own ECL, so an upgrade keeps that.
    if [[ -z $GIVEN_ECL && -z ${ECL_SRC:-} ]]; then
      installed=$(installed_ecl "$to") ||
        die "$to holds an ECL that is none of the tested versions. Nothing was changed.
Name its source with ECL_SRC to keep that version, or give ECL=$DEFAULT_ECL to replace it."
      [[ ${installed:-$ECL} == "$ECL" ]] || { echo "Keeping ECL $installed, which $to holds." && ECL=$installed exec "$0" "$@"; }
    fi
    flags+=(--enable-threads=yes)
    ;;
  *) die "unknown variant '$variant'. There are stock, ecl, no-threads, static, clang, cxx, no-ieee and aarch64." ;;
esac
for path in "$ROOT" "$prefix"; do
  [[ $path =~ ^[[:alnum:]/._+-]+$ ]] ||
    die "ECL's own makefiles do not quote paths, so use only letters, digits and /._+- in: $path"
done

need_packages build-essential patch rsync xz-utils libgmp-dev libgc-dev libffi-dev libatomic-ops-dev
need_tools cc make patch diff rsync tar
for header in gmp.h gc/gc.h ffi.h atomic_ops.h; do
  echo "#include <$header>" | cc -E - >/dev/null 2>&1 ||
    die "the C compiler finds no $header. Install the headers of GMP, Boehm's collector, libffi and libatomic_ops."
done
unpack_source
lock "$variant-$ECL"
work=$BUILD/work/$variant
# ECL's makefiles must not inherit our variables.
unset MAKEFLAGS MFLAGS MAKELEVEL ECLDIR
export -n ECL
# Some systems' defaults move the libraries to lib64.
export CONFIG_SITE=/dev/null

setup="$(<"$PRISTINE.id") $prefix ${flags[*]}"
[[ $variant != package ]] || setup+=" $(sha256sum <"$ROOT/include/gfcache.h")"
if [[ ! -f $work.setup || $(<"$work.setup") != "$setup" ]]; then
  rm -rf "$work" "$work".*
  mkdir -p "$work"
  echo "$setup" >"$work.setup"
fi

# Brings the work tree up to date, and adds the files that changed to $work.changed.
rm -rf "$work.new"
cp -a "$PRISTINE" "$work.new"
case $variant in
  stock) ;;
  package) patch -p1 --silent --fuzz=0 -d "$work.new" -i "$ROOT/$("$ROOT/ecl-patch/scripts/patch.sh")" ;;
  *) "$ROOT/ecl-patch/scripts/apply.sh" "$work.new" >/dev/null ;;
esac
rsync -rlpc --delete --exclude=/build --exclude=/Makefile --out-format=%n \
  "$work.new/" "$work" >>"$work.changed"
rm -rf "$work.new"
changed() { grep -Eq "$1" "$work.changed"; }

# The passes compile all of ECL's Lisp. A quick build leaves that to the next full one, in $work.stale.
compiler='^src/c/gfcache/(compat/compiler|compiler/.*)\.lsp$'
if [[ ! $quick ]]; then
  [[ ! -f $work.stale ]] || { cat "$work.stale" >>"$work.changed" && rm "$work.stale"; }
elif changed "$compiler"; then
  grep -E "$compiler" "$work.changed" | tee -a "$work.stale" >"$work.edited"
  # Only the passes have no macros for other files.
  ! grep -qv /passes/ "$work.edited" || find "$work"/src/c/gfcache/comp{at,iler} -name '*.lsp' >"$work.edited"
  sed 's|.*/||; s|lsp$|o|' "$work.edited" | xargs -I{} rm -f "$work/build/cmp/{}"
  sed -Ei "s,$compiler,src/c/main.d," "$work.changed"
fi

if [[ $ECL == "$DEFAULT_ECL" && ($variant == stock || $variant == ecl) && ! -h $ROOT/build/$variant ]]; then
  rm -rf "${ROOT:?}/build/$variant"
  ln -s "$ECL/$variant" "$ROOT/build/$variant"
fi
if [[ ! -s $work.changed && -x $destdir$prefix/bin/ecl && $variant != install ]]; then
  echo "${destdir#"$ROOT"/}${prefix#"$ROOT"/}/bin/ecl is up to date."
  exit
fi

cd "$work"
# ECL does not track what its Lisp objects depend on: its headers and its macros.
if changed '\.(in|mk)$|/configure|/ecl-config$'; then
  rm -rf build
elif changed '\.lsp$|^src/h/|/gfcache-[a-z]*\.h$'; then
  rm -f build/{lsp,clos,cmp,ext}/*.o
fi
# If this run is cut short, the next one goes on from there.
echo src/c/main.d >"$work.changed"
if [[ ! -f build/configured ]]; then
  step "$variant-configure" "Configuring ECL ($variant)" ./configure --prefix="$prefix" "${flags[@]}"
  touch build/configured
fi
# An interrupted compiler can leave an empty object that looks up to date.
find build -name '*.o' -size 0 -delete
rm -f build/bin/ecl
# ECL's makefiles are not safe in parallel, but for its C once the headers are there. Its bootstrap waits for the
# C compiler after each Lisp file. So a first run only writes the C, and ECL's own then finds the objects made.
make_ecl() (
  cd build && make -C c ../cinit.o && make -j"$(nproc)" ecl_min compile.lsp || exit
  if [[ ! -f CROSS-COMPILER ]]; then
    sed "/^(load \"bare.lsp\"/r $ROOT/ecl-patch/scripts/objects.lisp" compile.lsp >objects.lsp
    { ECLDIR=$PWD/ ./ecl_min objects 3>&1 >&4 | nice xargs -r -d '\n' -n 1 -P "$(nproc)" sh -c; } 4>&1 || exit
  fi
  # When the bootstrap stops in its debugger, make still succeeds.
  make && [[ -x bin/ecl ]]
)
step "$variant-make" "Building ECL ($variant), a few minutes the first time" make_ecl
if [[ $variant == install ]]; then
  rm -rf "$work.stage"
  step install-stage "Staging ECL" env DESTDIR="$work.stage" make install
  "$ROOT/ecl-patch/scripts/prefix.sh" install "$work.stage$prefix" "$to"
else
  [[ -z $destdir ]] || rm -rf "$destdir"
  step "$variant-install" "Installing ECL ($variant)" env DESTDIR="$destdir" make install
fi
: >"$work.changed"
echo "Installed ${to:-$destdir$prefix}/bin/ecl"
