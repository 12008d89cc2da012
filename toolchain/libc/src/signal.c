// The kernel runs signal handlers as x86 code, so the provider's are recorded and never run.

#include <errno.h>
#include <signal.h>

#include "gex_impl.h"
#include "ksigaction.h"
#include "lock.h"

GEX_IMPORT(interrupt_thread) void gex_interrupt_thread(int64_t tid);

static struct sigaction actions[_NSIG];
static volatile int actions_lock[1];

int __libc_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    if (signal < 1 || signal >= _NSIG) {
        errno = EINVAL;
        return -1;
    }
    LOCK(actions_lock);
    struct sigaction previous = actions[signal];
    if (action) {
        actions[signal] = *action;
    }
    UNLOCK(actions_lock);

    // Ignoring needs no handler, and SIGPIPE would otherwise end the process.
    if (action && action->sa_handler == SIG_IGN) {
        struct k_sigaction ignore = {.handler = SIG_IGN};
        __syscall(SYS_rt_sigaction, signal, &ignore, 0, _NSIG / 8);
    }
    if (old) {
        *old = previous;
    }
    return 0;
}

weak_alias(__libc_sigaction, __sigaction);
weak_alias(__libc_sigaction, sigaction);

void __get_handler_set(sigset_t *set) {
    sigemptyset(set);
}

// A signal that the provider handles has the one effect it can: the thread's syscall gets EINTR.
int pthread_kill(pthread_t thread, int signal) {
    if (signal < 0 || signal >= _NSIG) {
        return EINVAL;
    }
    int tid = thread->tid;
    if (!tid) {
        return 0;
    }
    void (*handler)(int) = actions[signal].sa_handler;
    if (handler == SIG_DFL || handler == SIG_IGN) {
        return -__syscall(SYS_tkill, tid, signal);
    }
    gex_interrupt_thread(tid);
    return 0;
}
