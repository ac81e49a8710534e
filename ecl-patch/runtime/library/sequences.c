/* sequences.c - making a sequence of others: CONCATENATE, MAP and COERCE
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL's own go through iterators, at three calls for each element. ECL's CONCATENATE serves only its bootstrap.
 * Each other function here has the arguments of the Lisp function that tries it first, and gives OBJNULL for what it
 * leaves to that.
 */

#include <string.h>
#include "runtime/library/library.h"
#include "gfcache-objects.h"

/* As ecl_copy_subarray, for arrays whose elements cannot be moved as bytes. False if it has done nothing. */
_Bool
gfcache_copy_elements(cl_object to, cl_index i, cl_object from, cl_index j, cl_index count)
{
  const cl_elttype target = gfcache_element_type(to), source = gfcache_element_type(from);
  if (target == source)
    return target == ecl_aet_bit && gfcache_copy_bits(to, i, from, j, count);
  if (IS_WIDE(to) && source == ecl_aet_bc) {
    ecl_character *const wide = WIDE(to) + i;
    const ecl_base_char *const narrow = NARROW(from) + j;
    for (cl_index k = 0; k < count; k++)
      wide[k] = narrow[k];
  } else {
    for (cl_index k = 0; k < count; k++)
      gfcache_set_element(to, target, i + k, gfcache_element(from, source, j + k));
  }
  return true;
}

/* A sequence that is filled from its start. A list has its conses already. */
struct output { cl_object sequence, tail; cl_elttype type; cl_index index; };

ALWAYS_INLINE struct output
output_into(cl_object sequence)
{
  return (struct output){sequence, sequence, ECL_LISTP(sequence) ? ecl_aet_object : gfcache_element_type(sequence), 0};
}

ALWAYS_INLINE struct output
make_output(cl_object type, cl_index length)
{
  cl_object list = ECL_NIL;
  if (type == SYM(string) || type == SYM(simple_string))
    return output_into(ecl_alloc_simple_vector(length, CHARACTER_TYPE));
  if (type == SYM(vector) || type == SYM(simple_vector))
    return output_into(ecl_alloc_simple_vector(length, ecl_aet_object));
  if (type != SYM(list))
    return output_into(ecl_function_dispatch(THIS_ENV, SYM(make_sequence))(2, type, ecl_make_fixnum(length)));
  while (length-- > 0)
    list = CONS(ECL_NIL, list);
  return output_into(list);
}

/* What is beyond its length is dropped: an input can grow meanwhile. */
ALWAYS_INLINE void
put(struct output *self, cl_object element)
{
  if (ECL_CONSP(self->tail)) {
    ECL_RPLACA(self->tail, element);
    self->tail = ECL_CONS_CDR(self->tail);
  } else if (!Null(self->tail) && self->index < self->sequence->vector.fillp) {
    gfcache_set_element(self->sequence, self->type, self->index++, element);
  }
}

ALWAYS_INLINE void
put_all(struct output *self, cl_object sequence)
{
  if (ECL_LISTP(sequence)) {
    DOLIST(tail, sequence)
      put(self, ECL_CONS_CAR(tail));
  } else if (ECL_LISTP(self->sequence)) {
    const cl_elttype type = gfcache_element_type(sequence);
    for (cl_index i = 0; i < sequence->vector.fillp; i++)
      put(self, gfcache_element(sequence, type, i));
  } else {
    const cl_index count = LESSER(sequence->vector.fillp, self->sequence->vector.fillp - self->index);
    if (IS_WIDE(self->sequence) && IS_WIDE(sequence))
      memcpy(WIDE(self->sequence) + self->index, WIDE(sequence), count * sizeof(ecl_character));
    else
      ecl_copy_subarray(self->sequence, self->index, sequence, 0, count);
    self->index += count;
  }
}

ALWAYS_INLINE cl_index length_of(cl_object x) { return ECL_VECTORP(x) ? x->vector.fillp : (cl_index)ecl_length(x); }

cl_object
cl_concatenate(cl_narg narg, cl_object type, ...)
{
  struct ecl_cons place[ECL_MOST_STACK_CONSES];
  struct output output;
  cl_index length = 0;
  cl_object sequences;
  ecl_va_list args;
  if (ecl_unlikely(narg < 1))
    FEwrong_num_arguments(SYM(concatenate));
  ecl_va_start(args, type, narg, 1);
  sequences = _ecl_stack_list(args, place);
  ecl_va_end(args);
  DOLIST(tail, sequences)
    length += length_of(ECL_CONS_CAR(tail));
  output = make_output(type, length);
  DOLIST(tail, sequences)
    put_all(&output, ECL_CONS_CAR(tail));
  RETURN_ONE(THIS_ENV, output.sequence);
}

cl_object
gfcache_coerce_to_list(cl_object vector)
{
  cl_object list = ECL_NIL;
  if (!ECL_VECTORP(vector))
    return OBJNULL;
  for (cl_index i = vector->vector.fillp; i-- > 0;)
    list = CONS(gfcache_element(vector, gfcache_element_type(vector), i), list);
  return list;
}

/* Fills the new VECTOR, if SEQUENCE has just as many elements. */
cl_object
gfcache_fill_from(cl_object vector, cl_object sequence)
{
  struct output output = output_into(vector);
  cl_object tail = sequence;
  cl_index length = ECL_VECTORP(sequence) ? sequence->vector.fillp : 0;
  for (; ECL_CONSP(tail) && length < vector->vector.fillp; tail = ECL_CONS_CDR(tail))
    length++;
  if (length != vector->vector.fillp || !(Null(tail) || ECL_VECTORP(sequence)))
    return OBJNULL;
  put_all(&output, sequence);
  return vector;
}

/* Like ECL's iterators, it steps on before the function is called. So a list or a vector that grows meanwhile ends as on stock. */
struct input { cl_object sequence, tail; cl_elttype type; cl_index index; };

ALWAYS_INLINE bool
take(struct input *self, cl_object *element)
{
  if (Null(self->tail))
    return false;
  if (ECL_CONSP(self->tail)) {
    *element = ECL_CONS_CAR(self->tail);
    /* ECL's iterator signals. */
    self->tail = ecl_likely(ECL_LISTP(ECL_CONS_CDR(self->tail))) ? ECL_CONS_CDR(self->tail)
      : ecl_function_dispatch(THIS_ENV, SYM(seq_iterator_next))(2, self->sequence, self->tail);
  } else {
    *element = gfcache_element(self->sequence, self->type, self->index);
    if (++self->index >= self->sequence->vector.fillp)
      self->tail = ECL_NIL;
  }
  return true;
}

ALWAYS_INLINE void
map_inputs(struct output *output, cl_object function, struct input *inputs, int count)
{
  const cl_env_ptr env = THIS_ENV;
  for (cl_object x[REGISTERS] = {0};;) {
    for (int i = 0; i < count; i++)
      if (!take(inputs + i, x + i))
        return;
    put(output, count == 1 ? gfcache_call_on_one(env, function, x[0]) : gfcache_call(env, function, count, x[0], x[1], x[2], x[3], x[4]));
  }
}

cl_object
gfcache_map(cl_object type, cl_object function, cl_object first, cl_object more)
{
  struct input inputs[REGISTERS];
  struct output output = output_into(ECL_NIL);
  cl_index length = MOST_POSITIVE_FIXNUM;
  int count = 0;
  for (cl_object x = first;; x = ECL_CONS_CAR(more), more = ECL_CONS_CDR(more)) {
    if (count == REGISTERS || !(ECL_LISTP(x) || ECL_VECTORP(x)))
      return OBJNULL;
    inputs[count++] = ECL_LISTP(x) ? (struct input){x, x, ecl_aet_object, 0}
      : (struct input){x, x->vector.fillp ? x : ECL_NIL, gfcache_element_type(x), 0};
    if (Null(more))
      break;
  }
  function = si_coerce_to_function(function);
  if (!Null(type)) {
    for (int i = 0; i < count; i++) {
      const cl_index other = length_of(inputs[i].sequence);
      length = LESSER(length, other);
    }
    output = make_output(type, length);
  }
  if (count == 1)
    map_inputs(&output, function, inputs, 1);
  else
    map_inputs(&output, function, inputs, count);
  /* An input has shrunk. No string may show what its block held before. */
  while (ECL_STRINGP(output.sequence) && output.index < length)
    put(&output, ECL_CODE_CHAR(0));
  return output.sequence;
}
