/* lines.c - reading a line by runs of characters
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * READ-LINE takes a run before each character that it reads itself. So a newline, the end of the file, a character beyond
 * ASCII and a buffer that must be filled are all still its own.
 */

#include <stdio.h>
#include "runtime/library/library.h"

/* Whether each byte below 128 in STREAM is that character, and none has been put back. */
static bool
is_plain_file(cl_object stream)
{
  const int format = stream->stream.flags & ECL_STREAM_FORMAT;
  return stream->stream.mode == ecl_smm_input && !stream->stream.closed && Null(stream->stream.byte_stack)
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
  if (is_plain_file(stream))
    read_run_of_file(IO_STREAM_FILE(stream), line);
  else
    gfcache_read_run_of_string(stream, line);
}
