/* handlers.c - standing before the host's signal handlers, for the length of a profile
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <errno.h>
#include "tools/tools.h"

static const int signals[] = {SIGPROF, SIGSEGV, SIGBUS};
#define SIGNALS (sizeof signals / sizeof *signals)

static struct sigaction hosts[SIGNALS];
static bool (*claims)(int, siginfo_t *, ucontext_t *);

static void
handle(int signal, siginfo_t *info, void *context)
{
  const int error = errno;
  const bool is_ours = claims(signal, info, context);
  const struct sigaction *host = hosts;
  errno = error;
  if (is_ours)
    return;
  while (signals[host - hosts] != signal)
    host++;
  if (host->sa_handler == SIG_DFL || (host->sa_handler == SIG_IGN && signal != SIGPROF)) {
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(signal);
  } else if (host->sa_handler == SIG_IGN) {
    return;
  } else if (host->sa_flags & SA_SIGINFO) {
    host->sa_sigaction(signal, info, context);
  } else {
    host->sa_handler(signal);
  }
}

/* The host's mask and flags stay, so its handler runs as it expects. */
void
gfcache_borrow_signals(bool (*new_claims)(int, siginfo_t *, ucontext_t *))
{
  claims = new_claims;
  for (size_t i = 0; i < SIGNALS; i++) {
    struct sigaction action;
    sigaction(signals[i], NULL, &action);
    /* A host that saved ours during an earlier profile may have put it back. */
    if (action.sa_sigaction != handle)
      hosts[i] = action;
    action.sa_sigaction = handle;
    action.sa_flags = (action.sa_flags | SA_SIGINFO | SA_RESTART) & ~SA_RESETHAND;
    sigaction(signals[i], &action, NULL);
  }
}

/* A handler that the host has installed meanwhile stays. */
void
gfcache_return_signals(void)
{
  for (size_t i = 0; i < SIGNALS; i++) {
    struct sigaction action;
    sigaction(signals[i], NULL, &action);
    /* Ignoring a signal drops it from each thread where it is pending. */
    if (signals[i] == SIGPROF)
      sigaction(SIGPROF, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(signals[i], action.sa_sigaction == handle ? &hosts[i] : &action, NULL);
  }
}
