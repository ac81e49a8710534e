/* files.c - which compiled files this ECL takes
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each file holds a LABEL, which names its format and its ECL. In a native file that is a symbol,
 * so the loader refuses the file before any of it runs. In bytecodes it is a comment on the first line.
 */

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include "runtime/library/library.h"
#include "gfcache-sites.h"

#define QUOTE(name) #name
#define TEXT(name) QUOTE(name)
#define BEFORE_NAME "_on_ECL_"
#define LONGEST_NAME 40

/* One for each format that this runtime can run. Format 1 names none, and format 2 no ECL. */
const int this_file_needs_a_newer_gfcache_with_format_2 = 2, _ECL_THIS_FORMAT = ECL_GFCACHE_FORMAT;

/* The name of an ECL in the label at the start of TEXT, as users write it, or NIL. */
static cl_object
name_in(const char *text, size_t size)
{
  char name[LONGEST_NAME + 1];
  const char *start = memmem(text, strnlen(text, size), BEFORE_NAME, strlen(BEFORE_NAME));
  int n = 0;
  if (start == NULL)
    return ECL_NIL;
  for (start += strlen(BEFORE_NAME); n < LONGEST_NAME && start + n < text + size && start[n] > ' '; n++)
    name[n] = start[n] == '_' ? '.' : start[n];
  name[n] = 0;
  return ecl_make_simple_base_string(name, n);
}

/* Looks at no more than the first SIZE bytes. */
static cl_object
ecl_of_file(cl_object filename, size_t size)
{
  static const char start[] = TEXT(_ECL_FORMAT_NAME(, ));
  const int file = open((char *)si_coerce_to_filename(filename)->base_string.self, O_RDONLY | O_CLOEXEC);
  cl_object name = ECL_NIL;
  struct stat status;
  const char *text, *label;
  if (file < 0)
    return name;
  size = fstat(file, &status) ? 0 : (size_t)status.st_size < size ? (size_t)status.st_size : size;
  text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (text == MAP_FAILED)
    return name;
  if ((label = memmem(text, size, start, strlen(start))))
    name = name_in(label, text + size - label);
  munmap((void *)text, size);
  return name;
}

/* Why the file does not load, if that is because of its ECL, or else OTHERWISE. */
cl_object
gfcache_refusal(cl_object filename, bool is_native, cl_object otherwise)
{
  static const char label[] = TEXT(_ECL_THIS_FORMAT);
  const cl_object ours = name_in(label, sizeof label), theirs = ecl_of_file(filename, is_native ? SIZE_MAX : 200);
  if (Null(theirs) || ecl_equal(ours, theirs))
    return otherwise;
  return cl_format(4, ECL_NIL,
                   ecl_make_constant_base_string("It was compiled for ECL ~A, and this is ECL ~A. Compile it again.", -1),
                   theirs, ours);
}

cl_object
gfcache_lisp_file_label(void)
{
  RETURN_ONE(THIS_ENV, ecl_make_constant_base_string(TEXT(_ECL_THIS_FORMAT), -1));
}

/* ASDF names its cache by eight characters. */
cl_object
gfcache_lisp_cache_name(void)
{
  RETURN_ONE(THIS_ENV, ecl_make_simple_base_string("gfc" TEXT(ECL_GFCACHE_FORMAT) ECL_GFCACHE_ECL_SUM, 8));
}
