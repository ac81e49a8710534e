/* interpreter.h - the fast paths of the bytecodes interpreter of ECL 24.5.10
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * c/interpreter.d includes it just before ecl_interpret, whose variables these macros name. It is not installed.
 *
 * LEX_ENV is a list with one record for each binding. (LET ((X 1)) ...) conses two cells, and drops them at its end. Here they
 * go to the thread's spare bindings instead, unless something may still see them.
 *
 * Invariants:
 * - SHARED is a tail of LEX_ENV. The cells before it were made by this call, and no closure has them.
 * - No cell is used again once a debugger has been shown any frame's bindings since this call began.
 * - The frame that a debugger would be shown never has a spare cell.
 */

/* Otherwise GCC merges the jumps that end the operations, and the processor cannot tell them apart. */
#if defined(__GNUC__) && !defined(__clang__)
# pragma GCC optimize("no-crossjumping", "no-gcse")
#endif

#define GFCACHE_INTERPRETER_STATE                                              \
  volatile cl_object shared = env;                                             \
  const cl_index shown = __atomic_load_n(&gfcache_bindings_shown, __ATOMIC_RELAXED); \
  volatile struct { cl_opcode *vector; cl_object reg0, lex_env; } kept

/* -- Bindings -- */

static inline __attribute__((always_inline)) cl_object
gfcache_bind(cl_env_ptr the_env, cl_object rest, cl_object name, cl_object value)
{
  const cl_object cell = GFCACHE_SPARE_BINDINGS(the_env);
  if (ecl_unlikely(cell == OBJNULL))
    return CONS(CONS(name, value), rest);
  GFCACHE_SPARE_BINDINGS(the_env) = ECL_CONS_CDR(cell);
  /* An intruder's return puts back the list that it found. */
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  ECL_RPLACA(ECL_CONS_CAR(cell), name);
  ECL_RPLACD(ECL_CONS_CAR(cell), value);
  ECL_RPLACD(cell, rest);
  return cell;
}

#undef bind_var
#undef bind_frame
#undef bind_function
#define bind_var(rest, name, value) gfcache_bind(the_env, rest, name, value)
#define bind_frame(rest, id, name) gfcache_bind(the_env, rest, id, name)
#define bind_function(rest, name, function) (shared = CONS(function, rest))
#define ecl_close_around(function, bindings) (shared = lex_env, ecl_close_around(function, bindings))

#define GFCACHE_IS_OWN (lex_env != shared)

/* A spare cell keeps nothing alive. */
#define GFCACHE_UNBIND do {                                                    \
    const cl_object cell = lex_env;                                            \
    ihs.lex_env = lex_env = ECL_CONS_CDR(cell);                                \
    __atomic_signal_fence(__ATOMIC_SEQ_CST);                                   \
    if (cell == shared || ecl_unlikely(shown != __atomic_load_n(&gfcache_bindings_shown, __ATOMIC_RELAXED))) { \
      shared = lex_env;                                                        \
    } else {                                                                   \
      ECL_RPLACA(ECL_CONS_CAR(cell), ECL_NIL);                                 \
      ECL_RPLACD(ECL_CONS_CAR(cell), ECL_NIL);                                 \
      ECL_RPLACD(cell, GFCACHE_SPARE_BINDINGS(the_env));                       \
      __atomic_signal_fence(__ATOMIC_SEQ_CST);                                 \
      GFCACHE_SPARE_BINDINGS(the_env) = cell;                                  \
    }                                                                          \
  } while (0)

#define GFCACHE_UNBIND_TO(tail) while (lex_env != (tail)) GFCACHE_UNBIND

/* -- Jumps -- */

/* What lives across a setjmp lies in memory throughout. So the busiest variables are stored before it, and loaded after it.
 * A jump that lands here has its bindings on the stack, and SHARED may be among those that it has left. */
#undef ecl_frs_push
#define ecl_frs_push(the_env, tag)                                             \
  const ecl_frame_ptr pushed = _ecl_frs_push(the_env);                         \
  ecl_disable_interrupts_env(the_env);                                         \
  pushed->frs_val = tag;                                                       \
  kept.vector = vector, kept.reg0 = reg0, kept.lex_env = lex_env;              \
  const int __ecl_frs_push_result = ecl_setjmp(pushed->frs_jmpbuf);            \
  vector = kept.vector, reg0 = kept.reg0;                                      \
  ihs.lex_env = lex_env = __ecl_frs_push_result ? ECL_STACK_REF(the_env, -2) : kept.lex_env; \
  if (__ecl_frs_push_result && shared != env)                                  \
    shared = lex_env;                                                          \
  ecl_enable_interrupts_env(the_env)

/* Whether RECORD is that of the innermost frame, which this call has made, with no special binding since. Then a jump
 * there leaves no C frame, and has nothing to undo but the stack and the bindings. A frame has those beneath its place. */
#define GFCACHE_IS_NEAR(record)                                                \
  (the_env->frs_top->frs_val == ECL_CONS_CAR(record) && the_env->frs_top->frs_ihs == &ihs \
   && the_env->frs_top->frs_bds_top_index == (cl_index)(the_env->bds_top - the_env->bds_org) \
   && ECL_CONS_CAR(the_env->stack[the_env->frs_top->frs_sp - 2]) == (record))

#define GFCACHE_RETURN_TO_FRAME do {                                           \
    the_env->stack_top = the_env->stack + the_env->frs_top->frs_sp;            \
    GFCACHE_UNBIND_TO(ECL_STACK_REF(the_env, -2));                             \
    vector = (cl_opcode *)ECL_STACK_REF(the_env, -1);                          \
  } while (0)

#define GFCACHE_TRY_LOCAL_GO(index, tag)                                       \
  const cl_object record = ecl_lex_env_get_record(lex_env, index);             \
  if (GFCACHE_IS_NEAR(record)) {                                               \
    GFCACHE_RETURN_TO_FRAME;                                                   \
    vector += (tag) * OPARG_SIZE;                                              \
    vector += *(cl_oparg *)vector;                                             \
    THREAD_NEXT;                                                               \
  }

#define GFCACHE_TRY_LOCAL_RETURN(record)                                       \
  if (GFCACHE_IS_NEAR(record)) {                                               \
    GFCACHE_RETURN_TO_FRAME;                                                   \
    goto DO_EXIT_FRAME;                                                        \
  }

/* -- Calls -- */

/* Of bytecodes, or of a compiled function with a few arguments. The stack has room beyond its top. */
#define GFCACHE_TRY_PLAIN_CALL do {                                            \
    const cl_object callee = !ECL_IMMEDIATE(x) && x != OBJNULL && x->d.t == t_symbol && !(x->symbol.stype & ecl_stp_macro) ? ECL_SYM_FUN(x) : x; \
    const cl_type type = ECL_IMMEDIATE(callee) || callee == OBJNULL ? t_other : (cl_type)callee->d.t; \
    const cl_object *const given = frame_aux.base;                             \
    if (type == t_bytecodes) {                                                 \
      reg0 = ecl_interpret(frame, ECL_NIL, callee);                            \
    } else if (type == t_bclosure) {                                           \
      reg0 = ecl_interpret(frame, callee->bclosure.lex, callee->bclosure.code); \
    } else if (narg <= 4 && (type == t_cfun || type == t_cfunfixed || type == t_cclosure \
                             || (type == t_instance && callee->instance.isgf == ECL_STANDARD_DISPATCH))) { \
      the_env->function = callee;                                              \
      reg0 = callee->cfun.entry(narg, given[0], given[1], given[2], given[3]); \
    } else {                                                                   \
      break;                                                                   \
    }                                                                          \
    ECL_STACK_POP_N_UNSAFE(the_env, narg);                                     \
    the_env->stack_frame = NULL;                                               \
    THREAD_NEXT;                                                               \
  } while (0)
