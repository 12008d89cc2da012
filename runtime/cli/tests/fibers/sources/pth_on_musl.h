// Lets Pth's emulation of <pthread.h> live beside musl.

// Pth hides the system's types by the names of glibc's include guards.
#define pthread_t __vendor_pthread_t
#define pthread_attr_t __vendor_pthread_attr_t
#include <signal.h>
#undef pthread_t
#undef pthread_attr_t

// libc needs its own. Its sigprocmask, which Pth's pthread_sigmask calls, calls pthread_sigmask.
#define pthread_kill pth_posix_kill
#define pthread_sigmask pth_posix_sigmask
