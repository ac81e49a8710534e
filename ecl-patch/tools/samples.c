/* samples.c - a profile's samples, in a fixed amount of memory
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * When the log is full, each two samples become one that has the time of both, and later ones are taken as seldom.
 * So a profile of any length covers its whole run evenly.
 */

#include <string.h>
#include <sys/mman.h>
#include "tools/tools.h"

#define LOG_WORDS (1 << 20)
#define KEPT (1 << 13)

struct sample { cl_index nanoseconds, subject, is_whole, depth, frames[]; };
#define WORDS(depth) (sizeof(struct sample) / sizeof(cl_index) + (depth))

/* The collector does not see the log, so its bytecodes are also in KEPT, a set. */
struct samples {
  cl_index *log, used, kept_count;
  int64_t least;
  cl_object kept[KEPT];
};

#define AT(self, word) ((struct sample *)((self)->log + (word)))

struct samples *
gfcache_make_samples(void)
{
  struct samples *const self = gfcache_allocate(sizeof *self);
  self->log = mmap(NULL, LOG_WORDS * sizeof(cl_index), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (self->log == MAP_FAILED)
    FElibc_error("There is no memory for a profile's samples.", 0);
  return self;
}

void
gfcache_free_samples(struct samples *self)
{
  munmap(self->log, LOG_WORDS * sizeof(cl_index));
}

/* Once the set is nearly full, other bytecodes have no identity. */
static cl_index
keep(struct samples *self, cl_index frame)
{
  const cl_object bytecodes = (cl_object)(frame & ~IS_BYTECODES);
  cl_index i = gfcache_hash_address(bytecodes) % KEPT;
  while (self->kept[i] && self->kept[i] != bytecodes)
    i = (i + 1) % KEPT;
  if (self->kept[i] == OBJNULL) {
    if (self->kept_count == KEPT - KEPT / 8)
      return IS_BYTECODES;
    self->kept_count++;
    self->kept[i] = bytecodes;
  }
  return frame;
}

/* Of each two, one stays, with a chance in proportion to its time. */
static void
thin_out(struct samples *self)
{
  cl_index from = 0, to = 0, count = 0, total = 0;
  while (from < self->used) {
    const struct sample *one = AT(self, from), *other;
    cl_index both = one->nanoseconds;
    if ((from += WORDS(one->depth)) < self->used) {
      other = AT(self, from);
      from += WORDS(other->depth);
      both += other->nanoseconds;
      if (((from * 0x9E3779B97F4A7C15u) >> 8) % (both + 1) > one->nanoseconds)
        one = other;
    }
    memmove(AT(self, to), one, WORDS(one->depth) * sizeof(cl_index));
    AT(self, to)->nanoseconds = both;
    to += WORDS(AT(self, to)->depth);
    total += both;
    count++;
  }
  self->used = to;
  self->least = total / count;
}

int64_t
gfcache_add_sample(struct samples *self, int64_t nanoseconds, cl_index subject, const struct trace *trace)
{
  struct sample *sample;
  while (self->used + WORDS(trace->depth) > LOG_WORDS)
    thin_out(self);
  sample = AT(self, self->used);
  *sample = (struct sample){nanoseconds, subject, trace->is_whole, trace->depth};
  for (cl_index i = 0; i < trace->depth; i++)
    sample->frames[i] = trace->frames[i] & IS_BYTECODES ? keep(self, trace->frames[i]) : trace->frames[i];
  self->used += WORDS(trace->depth);
  return self->least;
}

/* For each a list of its nanoseconds, the address of its slow subject, whether it is whole, and its frames.
 * A frame is an address, an object of bytecodes, or NIL for bytecodes that have no identity. */
cl_object
gfcache_list_samples(const struct samples *self)
{
  cl_object list = ECL_NIL;
  for (cl_index word = 0; word < self->used; word += WORDS(AT(self, word)->depth)) {
    const struct sample *const sample = AT(self, word);
    cl_object frames = ECL_NIL;
    for (cl_index i = sample->depth; i-- > 0;) {
      const cl_index frame = sample->frames[i];
      frames = CONS(frame == IS_BYTECODES ? ECL_NIL : frame & IS_BYTECODES ? (cl_object)(frame & ~IS_BYTECODES)
                    : ecl_make_unsigned_integer(frame), frames);
    }
    list = CONS(cl_listX(4, ecl_make_unsigned_integer(sample->nanoseconds), ecl_make_unsigned_integer(sample->subject),
                         sample->is_whole ? ECL_T : ECL_NIL, frames), list);
  }
  return list;
}
