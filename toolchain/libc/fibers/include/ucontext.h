// User contexts, on top of fibers. Link with `gex-cc --fibers`; see docs/fibers.md.

#ifndef _UCONTEXT_H
#define _UCONTEXT_H

#include <features.h>
#include <setjmp.h>
#include <signal.h>

#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
#define NGREG (sizeof(gregset_t) / sizeof(greg_t))
#endif

struct __ucontext;

int getcontext(struct __ucontext *);
void makecontext(struct __ucontext *, void (*)(), int, ...);
int setcontext(const struct __ucontext *);
int swapcontext(struct __ucontext *, const struct __ucontext *);

// The compiler lets only setjmp return twice, and only into the function that names it.
struct __jmp_buf_tag *__gex_getcontext(struct __ucontext *);
#define getcontext(context)                                                                        \
    __extension__({                                                                                \
        setjmp(__gex_getcontext(context));                                                         \
        0;                                                                                         \
    })

#endif
