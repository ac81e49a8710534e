/* compat.h - one name for what ECL's versions name or keep differently
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Invariants:
 * - Each choice goes by a macro that the tree's headers have, and not by a version number.
 * - Every metaobject's slot position is checked against the slot's name at start-up.
 */

#ifndef ECL_GFCACHE_COMPAT_H
#define ECL_GFCACHE_COMPAT_H

#include <ecl/ecl.h>
#include <ecl/ecl-inl.h>
#include <ecl/internal.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* In some versions an int. Our own files get the standard one after this. */
typedef bool ecls_bool;

/* -- The stacks -- */

#ifdef ECL_STACK_UNWIND
/* Each is a struct in the environment, and its block comes from malloc. */
# define STACKS_ARE_STRUCTS
# define C_STACK(env, field) ((env)->c_stack.field)
# define BINDINGS(env, field) ((env)->bds_stack.field)
# define FRAMES(env, field) ((env)->frs_stack.field)
# define C_STACK_END(env) ((env)->c_stack.max)
# define HISTORY(env) ((env)->ihs_stack.top)
# define DESTINATION(env) ((env)->frs_stack.nlj_fr)
# define LOCAL_VALUES(env) ((env)->bds_stack.tl_bindings)
# define LOCAL_VALUES_SIZE(env) ((env)->bds_stack.tl_bindings_size)
#else
/* Their fields lie in the environment itself, and their blocks are the collector's. */
# define C_STACK(env, field) ((env)->cs_##field)
# define BINDINGS(env, field) ((env)->bds_##field)
# define FRAMES(env, field) ((env)->frs_##field)
# define C_STACK_END(env) ((env)->cs_barrier)
# define HISTORY(env) ((env)->ihs_top)
# define DESTINATION(env) ((env)->nlj_fr)
# define LOCAL_VALUES(env) ((env)->thread_local_bindings)
# define LOCAL_VALUES_SIZE(env) ((env)->thread_local_bindings_size)
#endif

/* The index of the innermost Lisp frame. */
#define FRAME_DEPTH(env) (FRAMES(env, top) - FRAMES(env, org))

/* -- Frames of arguments -- */

#ifdef ECL_STACK_FRAME_PTR
/* A frame is an index into the data stack. */
ALWAYS_INLINE bool gfcache_lies_in_values(cl_object frame) { return (void)frame, false; }
#else
# define ECL_STACK_FRAME_PTR(f) ((f)->frame.base)

/* FUNCALL may leave its arguments among the thread's values, which the next call overwrites. */
ALWAYS_INLINE bool
gfcache_lies_in_values(cl_object frame)
{
  return frame->frame.base == frame->frame.env->values;
}
#endif

/* -- Conses and symbols -- */

#ifndef ECL_PTR_CONS
/* Such a cons has a header. */
# define ECL_PTR_CONS(cons) ((cons)->t = t_list, (cl_object)(cons))
#endif

/* Whether FUNCTION, which was read from SYMBOL's function cell, is a function. */
ALWAYS_INLINE bool
gfcache_is_function_of(cl_object symbol, cl_object function)
{
#ifdef ECL_FBOUNDP
  return function != symbol;
#else
  /* An empty cell holds NIL, and a macro's holds its expander. */
  return function != OBJNULL && !Null(function) && !(symbol->symbol.stype & (ecl_stp_macro | ecl_stp_special_form));
#endif
}

/* -- The process, and funcallable instances -- */

#ifdef ecl_def_ct_symbol
/* What needs no Lisp has a struct of its own. */
# define CORE ecl_core
#else
# define CORE cl_core
#endif

/* An instance of a funcallable class is a function, also while it AWAITS one to run. */
#ifdef ECL_NULL_DISPATCH
/* No other instance can be given one. */
# define ONLY_FUNCALLABLES true
# define AWAITS_FUNCTION ECL_NULL_DISPATCH
# define si_generic_function_p si_funcallable_object_p
#else
# define ONLY_FUNCALLABLES false
/* ECL takes a kind that it does not know for a function that cannot be called. */
# define AWAITS_FUNCTION (ECL_USER_DISPATCH + 1)
#endif

/* -- Streams -- */

/* A file STREAM has given the character C of one byte, and so may take it back. For EOF it has only shown one. */
ALWAYS_INLINE void
gfcache_note_last_character(cl_object stream, ecl_character c)
{
#ifdef ECL_STACK_UNWIND
  /* It keeps the character that has been put back. */
  (void)c;
  stream->stream.last_char = EOF;
  stream->stream.last_byte = OBJNULL;
#else
  stream->stream.last_char = stream->stream.last_code[0] = c;
  stream->stream.last_code[1] = EOF;
#endif
}

/* -- The printer's structures -- */

/* The places of their slots, as lsp/pprint.lsp and lsp/format.lsp lay them out. */
enum { PPRINT_TABLE_ENTRIES = 1, PPRINT_ENTRY_IS_INITIAL = 2 };
enum { DIRECTIVE_CHARACTER = 4, DIRECTIVE_COLON, DIRECTIVE_AT_SIGN, DIRECTIVE_PARAMETERS };

/* -- The slots of metaobjects -- */

/* As clos/hierarchy.lsp lays them out. */
#define GFCACHE_POSITIONS(X)                                                   \
  X(CLASS_INFO, 2, "CLASS", "SLOT-PADDING")                                    \
  X(CLASS_SUBCLASSES, 5, "CLASS", "DIRECT-SUBCLASSES")                         \
  X(CLASS_SLOTS, 6, "CLASS", "SLOTS")                                          \
  X(CLASS_CPL, 7, "CLASS", "PRECEDENCE-LIST")                                  \
  X(CLASS_DEFAULT_INITARGS, 10, "CLASS", "DEFAULT-INITARGS")                   \
  X(CLASS_FINALIZED, 11, "CLASS", "FINALIZED")                                 \
  X(CLASS_SIZE, 13, "CLASS", "SIZE")                                           \
  X(CLASS_LAST, 19, "CLASS", "LOCATION-TABLE")                                 \
  X(GF_SPEC_LIST, 1, "STANDARD-GENERIC-FUNCTION", "SPEC-LIST")                 \
  X(GF_COMBINATION, 2, "STANDARD-GENERIC-FUNCTION", "METHOD-COMBINATION")      \
  X(GF_LAMBDA_LIST, 3, "STANDARD-GENERIC-FUNCTION", "LAMBDA-LIST")             \
  X(GF_METHODS, 7, "STANDARD-GENERIC-FUNCTION", "METHODS")                     \
  X(GF_REORDER, 8, "STANDARD-GENERIC-FUNCTION", "A-P-O-FUNCTION")              \
  X(GF_LAST, 10, "STANDARD-GENERIC-FUNCTION", "DEPENDENTS")                    \
  X(METHOD_GF, 0, "STANDARD-METHOD", "THE-GENERIC-FUNCTION")                   \
  X(METHOD_SPECIALIZERS, 2, "STANDARD-METHOD", "SPECIALIZERS")                 \
  X(METHOD_QUALIFIERS, 3, "STANDARD-METHOD", "QUALIFIERS")                     \
  X(METHOD_FUNCTION, 4, "STANDARD-METHOD", "THE-FUNCTION")                     \
  X(METHOD_PLIST, 6, "STANDARD-METHOD", "PLIST")                               \
  X(METHOD_KEYWORDS, 7, "STANDARD-METHOD", "KEYWORDS")                         \
  X(SPECIALIZER_IS_EQL, 0, "SPECIALIZER", "FLAG")                              \
  X(SPECIALIZER_OBJECT, 2, "EQL-SPECIALIZER", "OBJECT")                        \
  X(SLOTD_NAME, 0, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "NAME")               \
  X(SLOTD_INITFUNCTION, 2, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "INITFUNCTION") \
  X(SLOTD_ALLOCATION, 4, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "ALLOCATION")   \
  X(SLOTD_INITARGS, 5, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "INITARGS")       \
  X(SLOTD_LOCATION, 9, "STANDARD-EFFECTIVE-SLOT-DEFINITION", "LOCATION")

#define DECLARE_POSITION(constant, index, class, slot) constant = index,
enum { GFCACHE_POSITIONS(DECLARE_POSITION) };

#endif
