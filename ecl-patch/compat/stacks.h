/* stacks.h - saving and restoring where a thread's data stack and its bindings lie
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifdef STACKS_ARE_STRUCTS
typedef struct ecl_runtime_stack data_stack;
static inline data_stack data_stack_of(cl_env_ptr env) { return env->run_stack; }
static inline void set_data_stack(cl_env_ptr env, data_stack stack) { env->run_stack = stack; }
static inline void release(void *block) { ecl_free(block); }
#else
/* A block that an intruder outgrows stays allocated, since gfcache_intrude points to it. */
typedef struct { cl_index size, limit_size; cl_object *org, *top, *limit; } data_stack;
static inline void release(void *block) { (void)block; }

static inline data_stack
data_stack_of(cl_env_ptr env)
{
  return (data_stack){env->stack_size, env->stack_limit_size, env->stack, env->stack_top, env->stack_limit};
}

static inline void
set_data_stack(cl_env_ptr env, data_stack stack)
{
  env->stack_size = stack.size;
  env->stack_limit_size = stack.limit_size;
  env->stack = stack.org;
  env->stack_top = stack.top;
  env->stack_limit = stack.limit;
}
#endif

#ifdef ECL_THREADS
/* The thread's table of bindings. */
struct bindings {
  cl_object *values;
  cl_index size;
# ifndef STACKS_ARE_STRUCTS
  cl_object vector;
# endif
};

static inline struct bindings
bindings_of(cl_env_ptr env)
{
  return (struct bindings){LOCAL_VALUES(env), LOCAL_VALUES_SIZE(env),
# ifndef STACKS_ARE_STRUCTS
                           env->bindings_array
# endif
  };
}

static inline void
set_bindings(cl_env_ptr env, const struct bindings *old)
{
  LOCAL_VALUES(env) = old->values;
  LOCAL_VALUES_SIZE(env) = old->size;
# ifndef STACKS_ARE_STRUCTS
  env->bindings_array = old->vector;
# endif
}
#endif
