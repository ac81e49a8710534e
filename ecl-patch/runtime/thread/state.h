/* state.h - what the glue keeps for each thread, and how it finds that
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * An initial-exec variable is the quickest, but a library that has one fails to load into a host
 * that has used up its static TLS. A TLS descriptor loads anywhere, but costs a call. So libecl has
 * one descriptor, for which the loader takes static TLS if there is any. If it did, the offset from
 * the thread pointer is the same in all threads, and start-up saves it.
 */

enum stack { THE_C_STACK, BINDING_STACK, FRAME_STACK, STACKS };
/* One more gets room for the jump to the top level. */
#define SIGNALLED_OVERFLOWS 2

struct thread {
  cl_env_ptr env;               /* is exported as ecl_gfcache_env */
  struct extent *extent;        /* the innermost */
  void *heap;                   /* for the allocator, which must reach its own state as quickly as ENV */
  struct definition *definition; /* the innermost that is open, which each SUBTYPEP asks for */
  bool has_overflows;               /* a count below is above 0 */
  struct overflows {
    int count;
    int frame[SIGNALLED_OVERFLOWS + 1]; /* arriving at this frame, or an older one, ends each */
  } overflows[STACKS];
  /* The blocks that interrupted code may point into. */
  struct pinned { void *data, *bindings; } pinned;
  struct sampled *sampled;      /* the profiler's */
  cl_index slow_subject;        /* what last took a slow path, inverted so that the collector does not see it */
};

/* The loader gives descriptors 512 bytes of static TLS, among all libraries. */
_Static_assert(sizeof(struct thread) <= 128, "a thread's state is small");

#ifndef ECL_THREADS
extern struct thread gfcache_thread;
# define THIS_THREAD (&gfcache_thread)
# define ENV_OF(thread) cl_env_p
#else
/* How far the state is from the thread pointer, if that is the same in all threads, or else 0. */
extern ptrdiff_t gfcache_thread_offset;

# ifdef _ECL_THREAD_POINTER
/* This thread's offset. The call keeps the integer registers, so the paths around it save none. */
ALWAYS_INLINE ptrdiff_t
gfcache_call_descriptor(const ptrdiff_t **descriptor)
{
#  ifdef __x86_64__
  ptrdiff_t offset, stack;
  /* It steps over the red zone, and aligns the stack. Before 2.39, glibc loses the vector registers. */
  __asm__("{mov %%rsp, %2; add $-128, %%rsp; and $-16, %%rsp; lea ecl_gfcache_env@tlsdesc(%%rip), %%rax;"
          "mov %%rax, %1; call *ecl_gfcache_env@tlscall(%%rax); mov %2, %%rsp"
          "|mov %2, rsp; add rsp, -128; and rsp, -16; lea rax, [rip + ecl_gfcache_env@tlsdesc];"
          "mov %1, rax; call qword ptr [rax + ecl_gfcache_env@tlscall]; mov rsp, %2}"
          : "=a"(offset), "=r"(*descriptor), "=r"(stack) :
          : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
            "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#  else
  register ptrdiff_t offset __asm__("x0");
  __asm__("adrp x0, :tlsdesc:ecl_gfcache_env\n\tldr x1, [x0, :tlsdesc_lo12:ecl_gfcache_env]\n\t"
          "add x0, x0, :tlsdesc_lo12:ecl_gfcache_env\n\tmov %1, x0\n\t.tlsdesccall ecl_gfcache_env\n\tblr x1"
          : "=r"(offset), "=r"(*descriptor) : : "cc", "x1", "x30");
#  endif
  return offset;
}

ALWAYS_INLINE struct thread *
gfcache_this_thread(void)
{
  const ptrdiff_t *unused;
  ptrdiff_t offset = gfcache_thread_offset;
  if (__builtin_expect_with_probability(offset == 0, 1, 0))
    offset = gfcache_call_descriptor(&unused);
  return (struct thread *)(_ECL_THREAD_POINTER + offset);
}
#  define THIS_THREAD gfcache_this_thread()
#  define HAS_QUICK_ENV (gfcache_thread_offset != 0)
#  define QUICK_ENV (*(cl_env_ptr *)(_ECL_THREAD_POINTER + gfcache_thread_offset))
# else
extern __thread struct thread gfcache_thread;
#  define THIS_THREAD (&gfcache_thread)
# endif
# define ENV_OF(thread) ((thread)->env)
#endif
#define THIS_ENV ENV_OF(THIS_THREAD)

/* QUICK_ENV saves a branch, in entry points that are chosen only if HAS_QUICK_ENV. */
#ifndef QUICK_ENV
# define HAS_QUICK_ENV true
# define QUICK_ENV THIS_ENV
#endif
