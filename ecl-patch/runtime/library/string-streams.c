/* string-streams.c - making string streams, and reading and writing them
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL gives each stream a copy of its table of operations, which closing it changes. Here a new stream is a copy of a
 * MODEL that ECL made at start-up, and all of one direction share a table while they are open, and another afterwards.
 */

#include "runtime/library/library.h"

#define FIRST_ROOM 32
/* Whether an output stream's string is its own, so that nobody sees how it grows. */
#define OWNS_STRING(stream) ((stream)->stream.int0)

static struct direction {
  struct ecl_file_ops ecls, open, closed;
} input, output;

/* By direction, and by whether the string is wide. They are made last, and point only to symbols. */
static struct ecl_stream models[2][2];

/* -- Output -- */

ALWAYS_INLINE cl_index
column_after(cl_index column, ecl_character c)
{
  return ecl_likely(c > '\n') ? column + 1 : c == '\n' ? 0 : c == '\t' ? (column & ~(cl_index)7) + 8 : column + 1;
}

/* How many of COUNT more characters fit. */
ALWAYS_INLINE cl_index
make_room(cl_object stream, cl_index count)
{
  const cl_object string = STRING_OUTPUT_STRING(stream);
  if (ecl_unlikely(string->vector.dim - string->vector.fillp < count) && OWNS_STRING(stream)) {
    const cl_index size = 2 * string->vector.dim + LESSER(string->vector.dim, 128) + count, width = IS_WIDE(string) ? sizeof(ecl_character) : 1;
    void *const block = ecl_alloc_atomic((size + 1) * width);
    /* A finalizer may have written more. */
    if (size > string->vector.dim) {
      NARROW(string) = __builtin_memcpy(block, NARROW(string), string->vector.fillp * width);
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      string->vector.dim = size;
    }
  }
  return LESSER(count, string->vector.dim - string->vector.fillp);
}

static ecl_character
write_char(cl_object stream, ecl_character c)
{
  const cl_object string = STRING_OUTPUT_STRING(stream);
  if (ecl_unlikely(make_room(stream, 1) == 0 || (c > 255 && !IS_WIDE(string))))
    return output.ecls.write_char(stream, c);
  if (IS_WIDE(string))
    WIDE(string)[string->vector.fillp] = c;
  else
    NARROW(string)[string->vector.fillp] = c;
  string->vector.fillp++;
  stream->stream.column = column_after(stream->stream.column, c);
  return c;
}

ALWAYS_INLINE cl_index
append(cl_object stream, const void *text, bool is_wide, cl_index count)
{
  const cl_index room = make_room(stream, count);
  const cl_object string = STRING_OUTPUT_STRING(stream);
  const bool is_target_wide = IS_WIDE(string);
  const cl_index at = string->vector.fillp;
  ecl_character *const wide = WIDE(string);
  ecl_base_char *const narrow = NARROW(string);
  cl_index column = stream->stream.column, i = 0;
  for (; i < room; i++) {
    const ecl_character c = is_wide ? ((const ecl_character *)text)[i] : ((const ecl_base_char *)text)[i];
    if (is_target_wide)
      wide[at + i] = c;
    else if (c <= 255)
      narrow[at + i] = c;
    else
      break;
    column = column_after(column, c);
  }
  string->vector.fillp = at + i;
  stream->stream.column = column;
  return i;
}

void
gfcache_append_ascii(cl_object stream, const char *text, cl_index count)
{
  for (cl_index i = append(stream, text, false, count); i < count; i++)
    ecl_write_char(text[i], stream);
}

/* ECL writes each character that does not fit, and so grows the user's string, or signals. */
static cl_index
write_vector(cl_object stream, cl_object x, cl_index start, cl_index end)
{
  if (!ECL_STRINGP(x))
    return output.ecls.write_vector(stream, x, start, end);
  while (start < end && end <= x->vector.dim && stream->stream.ops == &output.open) {
    start += IS_WIDE(x) ? append(stream, WIDE(x) + start, true, end - start) : append(stream, NARROW(x) + start, false, end - start);
    if (start < end)
      output.ecls.write_char(stream, ecl_char(x, start++));
  }
  return start < end ? output.ecls.write_vector(stream, x, start, end) : end;
}

/* -- Input -- */

static ecl_character
read_char(cl_object stream)
{
  const cl_object next = gfcache_next_of_string(stream, true);
  return next != OBJNULL ? (ecl_character)ECL_CHAR_CODE(next) : input.ecls.read_char(stream);
}

/* Moves what comes before the next newline into LINE, as far as that has room. */
void
gfcache_read_run_of_string(cl_object stream, cl_object line)
{
  if (gfcache_next_of_string(stream, false) != OBJNULL && (cl_index)STRING_INPUT_LIMIT(stream) <= STRING_INPUT_STRING(stream)->vector.dim) {
    const cl_object string = STRING_INPUT_STRING(stream);
    const cl_index start = STRING_INPUT_POSITION(stream);
    const cl_index most = LESSER(STRING_INPUT_LIMIT(stream) - start, line->vector.dim - line->vector.fillp);
    cl_index count = 0;
    while (count < most && gfcache_character(string, start + count) != '\n')
      count++;
    ecl_copy_subarray(line, line->vector.fillp, string, start, count);
    line->vector.fillp += count;
    STRING_INPUT_POSITION(stream) += count;
  }
}

/* -- Making and closing -- */

static cl_object
close_stream(cl_object stream)
{
  stream->stream.ops = stream->stream.mode == ecl_smm_string_input ? &input.closed : &output.closed;
  stream->stream.closed = 1;
  return ECL_T;
}

/* These three give OBJNULL until there are models, and for what is no fit string. */
static cl_object
copy_model(bool is_output, cl_object string)
{
  struct ecl_stream *stream;
  if (models[1][1].ops == NULL || !ECL_STRINGP(string))
    return OBJNULL;
  *(stream = gfcache_take_block(sizeof *stream)) = models[is_output][IS_WIDE(string)];
  stream->object0 = string;
  return (cl_object)stream;
}

cl_object
gfcache_make_string_input(cl_object string, cl_index start, cl_index end)
{
  const cl_object stream = copy_model(false, string);
  if (stream != OBJNULL) {
    STRING_INPUT_POSITION(stream) = start;
    STRING_INPUT_LIMIT(stream) = end;
  }
  return stream;
}

cl_object
gfcache_make_string_output(cl_object string)
{
  return ECL_STRINGP(string) && ECL_ARRAY_HAS_FILL_POINTER_P(string) ? copy_model(true, string) : OBJNULL;
}

cl_object
gfcache_make_buffered_output(_Bool is_wide)
{
  const cl_elttype type = is_wide ? CHARACTER_TYPE : ecl_aet_bc;
  const cl_object string = gfcache_begin_vector(gfcache_take_block(sizeof(struct ecl_vector)), type, 0);
  cl_object stream;
  NARROW(string) = gfcache_take(IS_WIDE(string) ? FIRST_ROOM * sizeof(ecl_character) : FIRST_ROOM + 1, true);
  string->vector.dim = FIRST_ROOM;
  string->vector.flags = ECL_FLAG_HAS_FILL_POINTER | ECL_FLAG_ADJUSTABLE;
  if ((stream = copy_model(true, string)) != OBJNULL)
    OWNS_STRING(stream) = true;
  return stream;
}

/* FORMAT to NIL. It borrows a buffer of the thread's, and gives that back unless it has grown large. */
cl_object
gfcache_format_to_string(cl_object control, cl_object arguments, cl_object interpreter)
{
  static struct ecl_vector nothing = {.t = t_base_string, .elttype = ecl_aet_bc, .displaced = ECL_NIL, .self = {.bc = (ecl_base_char *)""}};
  const cl_env_ptr env = THIS_ENV;
  const cl_object buffer = si_get_buffer_string(), stream = si_make_string_output_stream_from_string(buffer);
  cl_object result;
  OWNS_STRING(stream) = true;
  ecl_function_dispatch(env, interpreter)(3, stream, control, arguments);
  result = ecl_copy_seq(buffer);
  /* A method of the user's may have kept the stream. */
  stream->stream.ops->close(stream);
  STRING_OUTPUT_STRING(stream) = (cl_object)&nothing;
  if (buffer->vector.dim <= 16 * ECL_BUFFER_STRING_SIZE)
    si_put_buffer_string(buffer);
  RETURN_ONE(env, result);
}

static void
learn(struct direction *direction, struct ecl_stream *model, cl_object stream)
{
  direction->open = direction->ecls = *stream->stream.ops;
  *model = stream->stream;
  model->object0 = OBJNULL;
  model->ops = &direction->open;
  direction->ecls.close(stream);
  direction->closed = *stream->stream.ops;
  direction->open.close = direction->closed.close = close_stream;
}

void
gfcache_init_string_streams(void)
{
  for (int is_wide = 0; is_wide < 2; is_wide++) {
    const cl_object stream = ecl_make_string_output_stream(0, is_wide);
    learn(&input, &models[0][is_wide], ecl_make_string_input_stream(STRING_OUTPUT_STRING(stream), 0, 0));
    learn(&output, &models[1][is_wide], stream);
  }
  input.open.read_char = read_char;
  output.open.write_char = write_char;
  output.open.write_vector = write_vector;
}
