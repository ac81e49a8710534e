/* characters.c - reading and writing by character, and reading a line by runs
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * READ-CHAR, PEEK-CHAR and WRITE-CHAR take longer to parse their arguments than to do their work. So the functions of
 * those names are here, with their arguments in registers. They serve strings and the buffers of files, and else go on to ECL's.
 *
 * READ-LINE takes a run before each character that it reads itself. So a newline, the end of the file, a character beyond
 * ASCII and a buffer that must be filled are all still its own.
 */

#include <stdio.h>
#include "runtime/library/library.h"

/* Whether STREAM is a file of that MODE, in which each byte below 128 is that character, and none has been put back. */
static bool
is_plain_file(cl_object stream, int mode)
{
  const int format = stream->stream.flags & ECL_STREAM_FORMAT;
  return stream->stream.mode == mode && !stream->stream.closed && Null(stream->stream.byte_stack)
    && stream->stream.byte_size == 8 && stream->stream.eof_char == EOF && !(stream->stream.flags & ECL_STREAM_CR)
#ifdef ECL_UNICODE
    && (format == ECL_STREAM_UTF_8 || format == ECL_STREAM_LATIN_1 || format == ECL_STREAM_US_ASCII);
#else
    && format != ECL_STREAM_BINARY;
#endif
}

static void
read_run_of_file(FILE *file, cl_object line)
{
#ifdef FILE_CNT
  const cl_env_ptr env = THIS_ENV;
  if (!IS_WIDE(line))
    return;
  ecl_disable_interrupts_env(env);
  if (ftrylockfile(file) == 0) {
    ecl_character *const characters = WIDE(line);
    cl_index i = line->vector.fillp;
    for (const cl_index end = FILE_CNT(file) > 0 ? LESSER(i + FILE_CNT(file), line->vector.dim) : i; i < end; i++) {
      const int c = getc_unlocked(file);
      if (c == '\n' || c >= 128) {
        ungetc(c, file);
        break;
      }
      characters[i] = c;
    }
    line->vector.fillp = i;
    funlockfile(file);
  }
  ecl_enable_interrupts_env(env);
#else
  (void)file, (void)line;
#endif
}

void
gfcache_read_run(cl_object stream, cl_object line)
{
  if (is_plain_file(stream, ecl_smm_input))
    read_run_of_file(IO_STREAM_FILE(stream), line);
  else
    gfcache_read_run_of_string(stream, line);
}

/* The next character, if it is ASCII and the file's buffer has it. Otherwise OBJNULL. */
static cl_object
next_of_file(cl_object stream, bool moves)
{
  cl_object next = OBJNULL;
#ifdef FILE_CNT
  const cl_env_ptr env = THIS_ENV;
  FILE *const file = IO_STREAM_FILE(stream);
  if (!is_plain_file(stream, ecl_smm_input))
    return OBJNULL;
  ecl_disable_interrupts_env(env);
  if (ftrylockfile(file) == 0) {
    const int c = FILE_CNT(file) > 0 ? getc_unlocked(file) : EOF;
    if (c != EOF && (c >= 128 || !moves))
      ungetc(c, file);
    if (c != EOF && c < 128) {
      next = ECL_CODE_CHAR(c);
      gfcache_note_last_character(stream, moves ? c : EOF);
    }
    funlockfile(file);
  }
  ecl_enable_interrupts_env(env);
#else
  (void)stream, (void)moves;
#endif
  return next;
}

/* False if it has not written C. Then ECL's own function meets any error again. */
static __attribute__((noinline)) bool
put_to_file(ecl_character c, cl_object stream)
{
  const cl_env_ptr env = THIS_ENV;
  bool is_done;
  if (c < ' ' || c >= 128 || !is_plain_file(stream, ecl_smm_output))
    return false;
  ecl_disable_interrupts_env(env);
  if ((is_done = putc(c, IO_STREAM_FILE(stream)) != EOF))
    stream->stream.column++;
  ecl_enable_interrupts_env(env);
  return is_done;
}

#define IN_PLACE_OF(name) __asm__(#name) __attribute__((visibility("default")))
cl_object gfcache_read_char(PARAMETERS) IN_PLACE_OF(cl_read_char);
cl_object gfcache_peek_char(PARAMETERS) IN_PLACE_OF(cl_peek_char);
cl_object gfcache_write_char(PARAMETERS) IN_PLACE_OF(cl_write_char);

/* These two are apart, so that the way of a string needs no frame. */
static __attribute__((noinline)) cl_object
read_from_other(PARAMETERS)
{
  const cl_object next = n >= 1 && n <= 4 && ECL_ANSI_STREAM_P(a) ? next_of_file(a, true) : OBJNULL;
  if (next == OBJNULL)
    return ecl_own_read_char(ARGUMENTS);
  RETURN_ONE(THIS_ENV, next);
}

static __attribute__((noinline)) cl_object
peek_at_other(PARAMETERS)
{
  const cl_object next = n >= 2 && n <= 5 && Null(a) && ECL_ANSI_STREAM_P(b) ? next_of_file(b, false) : OBJNULL;
  if (next == OBJNULL)
    return ecl_own_peek_char(ARGUMENTS);
  RETURN_ONE(THIS_ENV, next);
}

cl_object
gfcache_read_char(PARAMETERS)
{
  const cl_object next = HAS_QUICK_ENV && n >= 1 && n <= 4 ? gfcache_next_of_string(a, true) : OBJNULL;
  if (next == OBJNULL)
    return read_from_other(ARGUMENTS);
  RETURN_ONE(QUICK_ENV, next);
}

cl_object
gfcache_peek_char(PARAMETERS)
{
  const cl_object next = HAS_QUICK_ENV && n >= 2 && n <= 5 && Null(a) ? gfcache_next_of_string(b, false) : OBJNULL;
  if (next == OBJNULL)
    return peek_at_other(ARGUMENTS);
  RETURN_ONE(QUICK_ENV, next);
}

cl_object
gfcache_write_char(PARAMETERS)
{
  if (n != 2 || !ECL_CHARACTERP(a) || !ECL_ANSI_STREAM_P(b))
    return ecl_own_write_char(ARGUMENTS);
  if (b->stream.mode != ecl_smm_output || !put_to_file(ECL_CHAR_CODE(a), b))
    b->stream.ops->write_char(b, ECL_CHAR_CODE(a));
  RETURN_ONE(THIS_ENV, a);
}
