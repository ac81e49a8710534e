/* installation.c - which gfcache this is, and where its files lie now
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * An installation may be moved whole. Its directories then keep their places around libecl, which the
 * loader has found. It counts as MOVED only if ECL's own directory is there too, so a libecl that was
 * copied alone goes on using the configured ones.
 */

#include <dlfcn.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include "runtime/library/library.h"

const char *
ecl_gfcache_version(void)
{
  return ECL_GFCACHE_VERSION;
}

cl_object
gfcache_lisp_version_string(void)
{
  RETURN_ONE(THIS_ENV, ecl_make_simple_base_string(ecl_gfcache_version(), -1));
}

/* The directory of libecl, or "" if the installation has not moved. Only start-up writes it. */
static char home[PATH_MAX];

static const char *
next_name(const char *path)
{
  return path + strspn(path, "/");
}

/* The directory that is to HOME as CONFIGURED was to libecl's, with a slash at its end. NIL if there is none. */
static cl_object
around_home(const char *configured)
{
  const char *old = next_name(GFCACHE_LIBDIR), *rest = next_name(configured), *end = home + strlen(home);
  char path[PATH_MAX];
  struct stat status;
  size_t n;
  while ((n = strcspn(old, "/")) && n == strcspn(rest, "/") && !memcmp(old, rest, n))
    old = next_name(old + n), rest = next_name(rest + n);
  for (; *old && end; old = next_name(old + strcspn(old, "/")))
    end = memrchr(home, '/', end - home);
  if (!*home || !end || snprintf(path, sizeof path, "%.*s/%s", (int)(end - home), home, rest) >= PATH_MAX ||
      stat(path, &status) || !S_ISDIR(status.st_mode))
    return ECL_NIL;
  return ecl_make_simple_base_string(path, -1);
}

/* Whether a pathname can hold it. Start-up cannot yet signal an error. */
static bool
can_be_named(char *path)
{
  char decoded[PATH_MAX], *out = decoded;
  size_t left = strlen(path), room = sizeof decoded;
  iconv_t decoder;
  if (strpbrk(path, "*?\\"))
    return false;
  if ((decoder = iconv_open("UTF-8", "UTF-8")) == (iconv_t)-1)
    return true;
  iconv(decoder, &path, &left, &out, &room);
  iconv_close(decoder);
  return left == 0;
}

/* ECL's own directory, which was configured as DIRECTORY. Both are bytes, and end in a slash. */
cl_object
gfcache_own_directory(cl_object directory)
{
  cl_object moved = ECL_NIL;
#ifdef ENABLE_DLOPEN
  char configured[PATH_MAX];
  Dl_info library;
  if (dladdr(home, &library) && realpath(library.dli_fname, home)) {
    *strrchr(home, '/') = 0;
    if (!realpath(GFCACHE_LIBDIR, configured) || strcmp(home, configured))
      moved = around_home((char *)directory->base_string.self);
  }
#endif
  if (Null(moved)) {
    *home = 0;
    return directory;
  }
  if (!can_be_named(home)) {
    fprintf(stderr, "ECL cannot run from %s. Move it to a path that is UTF-8, and has none of * ? \\\n", home);
    exit(EXIT_FAILURE);
  }
  return moved;
}

/* Where a configured DIRECTORY has gone, or NIL if it has not. */
cl_object
gfcache_lisp_moved_directory(cl_object directory)
{
  const cl_object moved = around_home((char *)si_coerce_to_filename(directory)->base_string.self);
  RETURN_ONE(THIS_ENV, Null(moved) ? moved : ecl_decode_filename(moved, ECL_NIL));
}
