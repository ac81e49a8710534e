/* hooks.h - all that ECL's own C files and the glue call of each other, beyond ECL's headers
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL's internal.h includes it while ECL is built. A hook may lie in any layer.
 * It says _Bool, since in some versions ECL's own bool is an int.
 */

#ifndef ECL_GFCACHE_HOOKS_H
#define ECL_GFCACHE_HOOKS_H

void init_gfcache(void);
cl_object gfcache_find_class(cl_object name);

#pragma GCC visibility push(hidden)

/* -- In ECL's files -- */

cl_hashkey ecl_hash_eql(cl_object x);
cl_hashkey ecl_hash_equal(cl_object x);
cl_hashkey ecl_hash_equalp(cl_object x);
cl_hashkey ecl_hash_by_function(cl_object table, cl_object x);
/* What ENTRY of a weak TABLE holds. Its key is OBJNULL if it has died. */
struct ecl_hashtable_entry ecl_hash_entry(struct ecl_hashtable_entry *entry, cl_object table);
/* ECL's own three, under other names. */
cl_object ecl_own_read_char(cl_narg narg, ...);
cl_object ecl_own_peek_char(cl_narg narg, ...);
cl_object ecl_own_write_char(cl_narg narg, cl_object character, ...);
void ecl_call_interrupt_safe(cl_env_ptr env, void (*run)(cl_env_ptr, void *), void *data);

/* -- runtime/thread/ -- */

void gfcache_set_env(cl_env_ptr env);
void gfcache_intrude(cl_env_ptr env, void (*run)(cl_env_ptr, void *), void *data);
void *gfcache_move_stack(void *old, cl_index old_bytes, cl_index new_bytes);
void gfcache_frame_overflow(cl_env_ptr env);
void gfcache_fit_c_stack(cl_env_ptr env);
void gfcache_restore_after_stopped_jump(cl_env_ptr env);
void gfcache_unwinding(cl_env_ptr env, ecl_frame_ptr destination);

/* The bindings that the interpreter may use again, in a field that only stock's cache of methods needed. An intruder starts with none. */
#define GFCACHE_SPARE_BINDINGS(env) (*(cl_object __attribute__((may_alias)) *)&(env)->method_cache)
/* How often a debugger has been given the bindings of a frame. Relaxed: only that frame's thread can ask for them. */
extern cl_index gfcache_bindings_shown;

/* Set at the first overflow of any thread, so that until then a new frame costs no call. */
extern _Bool gfcache_has_overflowed;

static inline void
gfcache_pushing_frame(cl_env_ptr env)
{
  if (ecl_unlikely(__atomic_load_n(&gfcache_has_overflowed, __ATOMIC_RELAXED)))
    gfcache_restore_after_stopped_jump(env);
}

#ifdef ECL_THREADS
# define GFCACHE_FOREVER (-1.0)
# define GFCACHE_ALL ((cl_index)-1)

/* Frees MUTEX until a thread notifies ADDRESS, or for SECONDS, and has it again on every way out. The caller has
 * bound interrupts off. They run only while MUTEX is free, and only if INTERRUPTIBLE. */
int gfcache_await(const void *address, ecl_mutex_t *mutex, double seconds, cl_object interruptible);
/* The same for Lisp's condition variable and lock. It masks for itself. */
int gfcache_await_with_lock(cl_object variable, cl_object lock, double seconds);
/* Wakes the COUNT oldest waiters. The caller is masked. */
void gfcache_notify(const void *address, cl_index count);

/* Masks, and declares `interruptible' for the waits inside. */
# define GFCACHE_WAITING_BEGIN(env) {                                          \
    const cl_object interruptible __attribute__((unused)) = ECL_SYM_VAL(env, ECL_INTERRUPTS_ENABLED); \
    ECL_WITHOUT_INTERRUPTS_BEGIN(env)
# define GFCACHE_WAITING_END ECL_WITHOUT_INTERRUPTS_END; }
/* The same while it holds MUTEX, which a jump frees. */
# define GFCACHE_MONITOR_BEGIN(env, mutex) GFCACHE_WAITING_BEGIN(env); ECL_WITH_NATIVE_LOCK_BEGIN(env, mutex)
# define GFCACHE_MONITOR_END ECL_WITH_NATIVE_LOCK_END; GFCACHE_WAITING_END
#endif

/* -- runtime/heap/ -- */

void gfcache_place_heap(void);
void gfcache_init_roots(void);
void gfcache_start_heap(void);
void gfcache_booted(void);
void gfcache_drop_free_lists(void);
/* As GC_MALLOC and GC_MALLOC_ATOMIC, from the thread's own free lists. Interrupts are masked. */
void *gfcache_malloc(size_t bytes);
void *gfcache_malloc_atomic(size_t bytes);
/* Whether the allocation under way signals nothing. */
extern __thread _Bool gfcache_is_fallible;

void gfcache_offer_more_heap(cl_env_ptr env);
void gfcache_setting_finalizer(cl_object x, cl_object finalizer);
void gfcache_finalize(cl_object x, cl_object finalizer, void (*standard)(cl_object));

/* -- runtime/fresh/ -- */

void gfcache_release_memory(cl_env_ptr env);
void gfcache_binding_function(cl_object symbol);
void gfcache_bound_function(cl_object symbol);

/* -- runtime/library/ -- */

cl_object gfcache_own_directory(cl_object configured);
cl_object gfcache_refusal(cl_object filename, _Bool is_native, cl_object otherwise);
_Bool gfcache_may_apply_directly(cl_object function, cl_narg spread);
cl_object gfcache_apply_directly(cl_env_ptr env, cl_object function, cl_object first, ecl_va_list rest);
cl_objectfn gfcache_fixed_entry(int count, cl_objectfn otherwise);
cl_object gfcache_lasting(cl_object x);
cl_object gfcache_round_fixnums(cl_fixnum x, cl_fixnum positive);

/* A function here that can fail gives OBJNULL or false, and has then done nothing. */
cl_object gfcache_make_default_table(cl_object test);
cl_object gfcache_start_table(cl_object table, cl_index room);
cl_object gfcache_clear_table(cl_object table);
cl_object gfcache_grow_table(cl_object table);
cl_object gfcache_map_table(cl_object function, cl_object table);
cl_object gfcache_table_iterator(cl_object table, cl_object name);
_Bool gfcache_get_at_once(cl_object key, cl_object table, cl_object *value);
_Bool gfcache_set_at_once(cl_object key, cl_object table, cl_object value);

_Bool gfcache_copy_elements(cl_object to, cl_index i, cl_object from, cl_index j, cl_index count);
void gfcache_fill_bits(cl_object x, cl_index start, cl_index end, int bit);
_Bool gfcache_same_bits(cl_object x, cl_object y);
cl_index gfcache_count_same(cl_object x, cl_index i, cl_object y, cl_index j, cl_index count, _Bool by_case);
cl_object gfcache_same_strings(cl_object x, cl_object y, _Bool by_case);
cl_index gfcache_change_case(cl_object string, cl_index start, cl_index end, _Bool is_upward);
cl_object gfcache_parse_fixnum(cl_object string, cl_index start, cl_index end, cl_index *stop, unsigned radix);
#define GFCACHE_MOST_DIGITS 64
char *gfcache_digits(cl_fixnum n, unsigned base, char *end);

cl_object gfcache_make_string_input(cl_object string, cl_index start, cl_index end);
cl_object gfcache_make_string_output(cl_object string);
cl_object gfcache_make_buffered_output(_Bool is_wide);
cl_object gfcache_format_to_string(cl_object control, cl_object arguments, cl_object interpreter);
void gfcache_read_run(cl_object stream, cl_object line);
_Bool gfcache_prints_plainly(cl_object x);
_Bool gfcache_princ(cl_object x, cl_object stream);

/* Argument I after the parameter LAST, for a test that comes before a function parses its arguments. The C compiler needs no list for it. */
#define GFCACHE_ARGUMENT(last, i) __extension__ ({                             \
    va_list list_;                                                             \
    cl_object argument_;                                                       \
    va_start(list_, last);                                                     \
    argument_ = va_arg(list_, cl_object);                                      \
    if (i) argument_ = va_arg(list_, cl_object);                               \
    va_end(list_);                                                             \
    argument_; })

/* The first tests of arithmetic. A fixnum is four times its value, plus 3, so it overflows when its word does. */
static inline _Bool
gfcache_are_fixnums(cl_object x, cl_object y)
{
  return ecl_likely(((cl_fixnum)x & (cl_fixnum)y & 3) == t_fixnum);
}

static inline _Bool
gfcache_sum_fits(cl_object x, cl_fixnum n, cl_object *result)
{
  cl_fixnum word;
  const _Bool overflows = __builtin_mul_overflow(n, 4, &word) || __builtin_add_overflow((cl_fixnum)x, word, &word);
  *result = (cl_object)word;
  return ecl_likely(!overflows);
}

static inline _Bool
gfcache_product_fits(cl_object x, cl_fixnum n, cl_object *result)
{
  cl_fixnum word;
  const _Bool overflows = __builtin_mul_overflow((cl_fixnum)x - t_fixnum, n, &word);
  *result = (cl_object)(word | t_fixnum);
  return ecl_likely(!overflows);
}

static inline _Bool
gfcache_shift_fits(cl_object x, cl_fixnum count, cl_object *result)
{
  if (count > 0 && x != ecl_make_fixnum(0))
    return count < 63 && gfcache_product_fits(x, (cl_fixnum)1 << count, result);
  *result = count > 0 ? x : (cl_object)((cl_fixnum)x >> (count > -63 ? -count : 63) | t_fixnum);
  return 1;
}

/* The bits of an operation of BOOLE are its table of truths. */
static inline cl_object
gfcache_boole_of_fixnums(int op, cl_object x, cl_object y)
{
  const cl_fixnum a = (cl_fixnum)x, b = (cl_fixnum)y;
  return (cl_object)((op == ECL_BOOLAND ? a & b : op == ECL_BOOLIOR ? a | b
                      : (-(op & 1) & a & b) | (-(op >> 1 & 1) & a & ~b) | (-(op >> 2 & 1) & ~a & b) | (-(op >> 3 & 1) & ~a & ~b))
                     | t_fixnum);
}

/* -- clos/ -- */

cl_object gfcache_copy_structure(cl_object x);
void gfcache_discard_slots(cl_object x);
_Bool gfcache_is_method(cl_object x);
cl_object gfcache_apply_method(cl_narg count, cl_object x, cl_object *arguments);
void gfcache_declare_safety(cl_env_ptr env, cl_object body);
cl_object gfcache_given_arguments(cl_object frame);
cl_object gfcache_fboundp(cl_object name);
cl_object gfcache_write_to_instance(cl_object element, cl_object stream, _Bool is_byte);

#ifdef ECL_CLOS_STREAMS
# define gfcache_is_gray(stream) ECL_INSTANCEP(stream)
#else
# define gfcache_is_gray(stream) 0
#endif

/* -- tools/ -- */

/* The thread becomes one of Lisp's, or for a null ENV stops being one. */
void gfcache_enrol_thread(cl_env_ptr env);
void gfcache_keep_symbols(cl_object block);

#pragma GCC visibility pop

#endif
