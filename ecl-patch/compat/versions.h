/* versions.h - one name for what ECL's versions name or keep differently
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each choice goes by a macro that the tree's headers have, and not by a version number.
 */

/* -- The stacks -- */

#ifdef ECL_STACK_UNWIND
/* Each is a struct in the environment, and its block comes from malloc. */
# define STACKS_ARE_STRUCTS
# define C_STACK(env, field) ((env)->c_stack.field)
# define BINDINGS(env, field) ((env)->bds_stack.field)
# define FRAMES(env, field) ((env)->frs_stack.field)
# define C_STACK_END(env) ((env)->c_stack.max)
# define DESTINATION(env) ((env)->frs_stack.nlj_fr)
# define LOCAL_VALUES(env) ((env)->bds_stack.tl_bindings)
# define LOCAL_VALUES_SIZE(env) ((env)->bds_stack.tl_bindings_size)
#else
/* Their fields lie in the environment itself, and their blocks are the collector's. */
# define C_STACK(env, field) ((env)->cs_##field)
# define BINDINGS(env, field) ((env)->bds_##field)
# define FRAMES(env, field) ((env)->frs_##field)
# define C_STACK_END(env) ((env)->cs_barrier)
# define DESTINATION(env) ((env)->nlj_fr)
# define LOCAL_VALUES(env) ((env)->thread_local_bindings)
# define LOCAL_VALUES_SIZE(env) ((env)->thread_local_bindings_size)
# define ecl_data_stack_push_values ecl_stack_push_values
# define ecl_data_stack_pop_values ecl_stack_pop_values
#endif

/* The index of the innermost Lisp frame. */
#define FRAME_DEPTH(env) (FRAMES(env, top) - FRAMES(env, org))

/* -- Frames of arguments -- */

#ifdef ECL_STACK_FRAME_PTR
/* A frame is an index into the data stack. */
ALWAYS_INLINE bool gfcache_is_fleeting(cl_object frame) { return (void)frame, false; }
ALWAYS_INLINE void gfcache_follow_stack(cl_object frame) { (void)frame; }
#else
# define ECL_STACK_FRAME_PTR(f) ((f)->frame.base)

/* FUNCALL may leave its arguments among the thread's values, which the next call overwrites. */
ALWAYS_INLINE bool
gfcache_is_fleeting(cl_object frame)
{
  return frame->frame.base == frame->frame.env->values;
}

/* Before a write to our own FRAME, after a call. If the stack has grown meanwhile, the frame still
 * points into the old block, which the collector does not scan. */
ALWAYS_INLINE void
gfcache_follow_stack(cl_object frame)
{
  frame->frame.base = frame->frame.env->stack + (frame->frame.base - frame->frame.stack);
  frame->frame.stack = frame->frame.env->stack;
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
