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
#define KNOWN (1 << 13)

struct sample { cl_index nanoseconds, subject, is_whole, depth, frames[]; };
#define WORDS(depth) (sizeof(struct sample) / sizeof(cl_index) + (depth))

/* What names a function of bytecodes. The function itself would keep its form and its constants alive, which may be
 * any amount of the program's data. CODE points to nothing, and while it is held no other function gets its address. */
struct known { void *code; cl_object name, file, position, frame; };

/* In the log, the frame of bytecodes is an index into KNOWN, a set. */
struct samples {
  cl_index *log, used, known_count;
  int64_t least;
  cl_object top_level;          /* the name of each form that EVAL runs */
  struct known known[KNOWN];
};

#define AT(self, word) ((struct sample *)((self)->log + (word)))

struct samples *
gfcache_make_samples(void)
{
  struct samples *const self = gfcache_allocate(sizeof *self);
  self->top_level = ecl_make_symbol("BYTECODES", "SI");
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

/* Top-level forms count as one, since EVAL frees their code. Once the set is nearly full, the rest get KNOWN. */
static cl_index
index_of(struct samples *self, const struct ecl_bytecodes *function)
{
  void *const code = function->name == self->top_level ? (void *)self->top_level : (void *)function->code;
  cl_index i = gfcache_hash_address(code) % KNOWN;
  while (self->known[i].code && self->known[i].code != code)
    i = (i + 1) % KNOWN;
  if (self->known[i].code == NULL) {
    if (self->known_count == KNOWN - KNOWN / 8)
      return KNOWN;
    self->known_count++;
    self->known[i] = (struct known){code, function->name, function->file, function->file_position, OBJNULL};
  }
  return i;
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
  for (cl_index i = 0; i < trace->depth; i++) {
    const cl_index frame = trace->frames[i];
    sample->frames[i] = frame & IS_BYTECODES ? IS_BYTECODES | index_of(self, &((cl_object)(frame & ~IS_BYTECODES))->bytecodes) : frame;
  }
  self->used += WORDS(trace->depth);
  return self->least;
}

static cl_object
bytecodes_frame(struct samples *self, cl_index i)
{
  struct known *const known = self->known + i;
  if (i == KNOWN)
    return ECL_NIL;
  if (known->frame == OBJNULL)
    known->frame = cl_listX(4, ecl_make_pointer(known->code), known->name, known->file, known->position);
  return known->frame;
}

/* For each a list of its nanoseconds, the address of its slow subject, whether it is whole, and its frames.
 * A frame is an address, one list (pointer name file . position) for each function of bytecodes, or NIL for the rest of those. */
cl_object
gfcache_list_samples(struct samples *self)
{
  cl_object list = ECL_NIL;
  for (cl_index word = 0; word < self->used; word += WORDS(AT(self, word)->depth)) {
    const struct sample *const sample = AT(self, word);
    cl_object frames = ECL_NIL;
    for (cl_index i = sample->depth; i-- > 0;) {
      const cl_index frame = sample->frames[i];
      frames = CONS(frame & IS_BYTECODES ? bytecodes_frame(self, frame & ~IS_BYTECODES) : ecl_make_unsigned_integer(frame), frames);
    }
    list = CONS(cl_listX(4, ecl_make_unsigned_integer(sample->nanoseconds), ecl_make_unsigned_integer(sample->subject),
                         sample->is_whole ? ECL_T : ECL_NIL, frames), list);
  }
  return list;
}
