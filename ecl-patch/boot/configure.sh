# configure.sh - finding libgfcache. ECL's configure reads this, so it is for any Bourne shell.
# SPDX-License-Identifier: LGPL-2.1-or-later
#
# A tree that has its own copy builds with that, and installs it beside libecl. Otherwise pkg-config
# names an installed one, which must be no older than the patch.

# shellcheck shell=sh disable=SC2154 # configure sets them

printf 'checking for libgfcache... ' >&6
gfcache_cflags=
if test -f "$srcdir/c/gfcache/libgfcache.a"; then
  echo "in the tree" >&6
else
  gfcache_version=$(sed -n 's/.*ECL_GFCACHE_VERSION "\(.*\)"/\1/p' "$srcdir/c/gfcache/gfcache-identity.h")
  : "${PKG_CONFIG:=pkg-config}"
  $PKG_CONFIG --version >/dev/null 2>&1 ||
    as_fn_error 1 "$PKG_CONFIG is missing. Install it: it finds libgfcache."
  $PKG_CONFIG --print-errors --exists "gfcache >= $gfcache_version" ||
    as_fn_error 1 "libgfcache $gfcache_version or later is not installed. Install it, or put the directory of gfcache.pc in PKG_CONFIG_PATH."
  gfcache_cflags=$($PKG_CONFIG --cflags gfcache)
  gfcache_libs=$($PKG_CONFIG --libs gfcache)
  case "$gfcache_cflags $gfcache_libs" in
    *\\*) as_fn_error 1 "ECL's makefiles do not quote paths, so install libgfcache under a plain one, not: $gfcache_libs" ;;
  esac
  for gfcache_flag in $gfcache_libs; do
    case $enable_rpath:$gfcache_flag in
      yes:-L*) gfcache_libs="$gfcache_libs -Wl,--rpath,${gfcache_flag#-L}" ;;
    esac
  done
  CORE_LIBS="$CORE_LIBS $gfcache_libs"
  echo "$gfcache_libs" >&6
fi
echo "GFCACHE_CFLAGS = $gfcache_cflags" >gfcache.mk
