/* A host that loads libecl with dlopen, and has it load a FASL and call PLUG-IN in several threads.
 *
 *   plug-in LIBECL FASL [LIBRARY...]
 *
 * It first loads LIBRARIES, each with an initial-exec variable, until static TLS is used up.
 */

#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *
find(void *library, const char *name)
{
  void *address = dlsym(library, name);
  if (!address)
    exit((puts(dlerror()), 1));
  return address;
}

int
main(int argc, char **argv)
{
  int next = 3;
  while (next < argc && dlopen(argv[next], RTLD_NOW))
    next++;
  if (argc > 3 && (next == argc || !strstr(dlerror(), "static TLS")))
    return puts("Static TLS was not used up."), 1;

  void *ecl = dlopen(argv[1], RTLD_NOW);
  if (!ecl)
    return puts(dlerror()), 1;
  int (*boot)(int, char **) = find(ecl, "cl_boot");
  void *(*string)(const char *, long) = find(ecl, "ecl_make_constant_base_string");
  void *(*parse)(long, ...) = find(ecl, "si_string_to_object");
  void *(*eval)(void *) = find(ecl, "cl_eval");
  void *(*find_env)(ptrdiff_t *) = find(ecl, "ecl_gfcache_find_env");
  ptrdiff_t offset = 0;
  boot(3, argv);
  find_env(&offset);
  printf("TLS is %s\n", offset ? "static" : "dynamic");
  fflush(stdout);
  eval(parse(1, string("(handler-case (progn (load (ext:argv 2)) (print (funcall 'plug-in)) (finish-output))"
                       "  (error (condition) (princ condition) (finish-output) (ext:exit 1)))", -1)));
}
