/* symbols.c - the linker's names for the functions of the program, its libraries and its loaded files
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The loader does not map those names, and a compiled file may be deleted or replaced once it is loaded, as
 * COMPILE and editors do. So LOAD keeps each file mapped. Only a profile touches those pages.
 */

#include "tools/tools.h"
#ifdef HAS_SAMPLER
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* ECL_UNWIND_PROTECT_BEGIN sets its own variables again after a jump. */
#pragma GCC diagnostic ignored "-Wclobbered"

/* The start of a file has its headers and the id of its build, which the loader leaves as they are. */
#define COMPARED_BYTES 1024

struct image { struct image *next; const char *bytes; size_t size; };

/* The newest first. It publishes each. */
ROOT static struct image *kept;

static bool
map_file(struct image *image, const char *path)
{
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  if (file < 0)
    return false;
  image->size = fstat(file, &status) ? 0 : status.st_size;
  image->bytes = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  return image->bytes != MAP_FAILED;
}

void
gfcache_keep_symbols(cl_object block)
{
  struct image *const image = gfcache_allocate(sizeof *image);
  MASKED_BEGIN(THIS_ENV) {
    if (map_file(image, (const char *)block->cblock.name->base_string.self))
      PUSH(kept, image);
  } MASKED_END;
}

/* Null if no loaded object has ADDRESS. */
static const struct link_map *
object_around(cl_object address, Dl_info *info)
{
  void *map = NULL;
  MASKED_BEGIN(THIS_ENV) {
    if (!dladdr1((void *)ecl_to_unsigned_integer(address), info, &map, RTLD_DL_LINKMAP))
      map = NULL;
  } MASKED_END;
  return map;
}

/* Where the object that has ADDRESS begins, and the name of its file without the directory, or else NIL. */
cl_object
gfcache_lisp_object_around(cl_object address)
{
  const cl_env_ptr env = THIS_ENV;
  Dl_info info;
  cl_object start, name;
  if (!object_around(address, &info))
    ecl_return2(env, ECL_NIL, ECL_NIL);
  start = ecl_make_unsigned_integer((cl_index)info.dli_fbase);
  name = ecl_make_simple_base_string(basename(info.dli_fname), -1);
  ecl_return2(env, start, name);
}

static bool
is_loaded_at(const struct image *image, const void *start)
{
  return image->size >= COMPARED_BYTES && memcmp(image->bytes, start, COMPARED_BYTES) == 0;
}

/* The COUNT things of SIZE at OFFSET, or null if the file is shorter. */
static const void *
part_of(const struct image *image, size_t offset, size_t count, size_t size)
{
  return offset <= image->size && count <= (image->size - offset) / size ? image->bytes + offset : NULL;
}

/* A stripped file has only the names that it exports. */
static const Elf64_Shdr *
best_table(const Elf64_Shdr *sections, size_t count)
{
  const Elf64_Shdr *best = NULL;
  for (size_t i = 0; sections && i < count; i++)
    if ((sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !best)) && sections[i].sh_link < count)
      best = sections + i;
  return best;
}

/* The static symbols of each C file follow its name. Each file that ECL's compiler writes has a variable Cblock. */
static cl_object
list_functions(const struct image *image, cl_index base)
{
  const Elf64_Ehdr *const header = (const void *)image->bytes;
  const Elf64_Shdr *const sections = part_of(image, header->e_shoff, header->e_shnum, sizeof *sections);
  const Elf64_Shdr *const table = best_table(sections, header->e_shnum), *const strings = table ? sections + table->sh_link : NULL;
  const size_t count = table ? table->sh_size / sizeof(Elf64_Sym) : 0;
  const Elf64_Sym *const symbols = table ? part_of(image, table->sh_offset, count, sizeof *symbols) : NULL;
  const char *const names = table ? part_of(image, strings->sh_offset, strings->sh_size, 1) : NULL;
  cl_object functions = ECL_NIL, unit = ECL_NIL;
  /* The stubs by which it calls other objects have no symbols. */
  for (size_t i = 0; sections && i < header->e_shnum; i++)
    if (sections[i].sh_flags & SHF_EXECINSTR && sections[i].sh_entsize)
      functions = CONS(cl_list(2, ecl_make_unsigned_integer(base + sections[i].sh_addr), ecl_make_constant_base_string("plt", -1)), functions);
  for (size_t i = 0; symbols && names && i < count; i++) {
    const Elf64_Sym *const symbol = symbols + i;
    const int type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_name >= strings->sh_size || symbol->st_shndx == SHN_UNDEF)
      continue;
    const char *const name = names + symbol->st_name;
    const size_t length = strnlen(name, strings->sh_size - symbol->st_name);
    if (type == STT_FILE)
      unit = CONS(ecl_make_simple_base_string(name, length), ECL_NIL);
    else if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
      unit = ECL_NIL;
    if (type == STT_FUNC)
      functions = CONS(cl_listX(3, ecl_make_unsigned_integer(base + symbol->st_value), ecl_make_simple_base_string(name, length), unit),
                       functions);
    else if (type == STT_OBJECT && !Null(unit) && length >= 6 && memcmp(name + length - 6, "Cblock", 6) == 0)
      ECL_RPLACD(unit, ecl_make_unsigned_integer(base + symbol->st_value));
  }
  return functions;
}

/* Each function of the object that has ADDRESS, as (address name . unit). A UNIT is NIL, or a cons of the name of a
 * C file and, if that was Lisp, the address of its Cblock. */
cl_object
gfcache_lisp_functions_around(cl_object address)
{
  const cl_env_ptr env = THIS_ENV;
  Dl_info info;
  const struct link_map *const object = object_around(address, &info);
  struct image image;
  cl_object volatile functions = ECL_NIL;
  for (const struct image *loaded = LOAD(kept); object && loaded; loaded = loaded->next)
    if (is_loaded_at(loaded, info.dli_fbase))
      RETURN_ONE(env, list_functions(loaded, object->l_addr));
  if (object && map_file(&image, object->l_name[0] ? object->l_name : "/proc/self/exe")) {
    ECL_UNWIND_PROTECT_BEGIN(env) {
      if (is_loaded_at(&image, info.dli_fbase))
        functions = list_functions(&image, object->l_addr);
    } ECL_UNWIND_PROTECT_EXIT {
      munmap((void *)image.bytes, image.size);
    } ECL_UNWIND_PROTECT_END;
  }
  RETURN_ONE(env, functions);
}
#endif
