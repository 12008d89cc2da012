// getcontext, makecontext, setcontext and swapcontext.

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "fiber_impl.h"

// As in toolchain/src/fibers/hooks.rs.
#define MAX_ARGUMENTS 16

// What uc_mcontext holds.
struct __attribute__((may_alias)) place {
    enum { START = 0x75630001, SUSPENSION, JUMP } kind;
    struct gex_fiber *fiber;
    uint64_t arrivals; // of a suspension
    jmp_buf jump;
};
_Static_assert(sizeof(struct place) <= sizeof(mcontext_t), "it lives in a ucontext_t");

// A made context's first call, at the top of its stack.
struct start {
    void (*function)();
    ucontext_t *link;
    uint64_t arguments[MAX_ARGUMENTS];
};

static struct place *place_of(const ucontext_t *context) {
    return (struct place *)&context->uc_mcontext;
}

// A wasm call must have the callee's exact type. The linker's body looks that up, and reads the
// arguments by it from the memory of a variadic call.
HOOK(apply) void __gex_fiber_apply(void (*function)(), const void *arguments) {
    (void)function, (void)arguments;
    __builtin_trap();
}

HOOK(cannot_apply) void __gex_fiber_cannot_apply(void) {
    __gex_fiber_fail("makecontext needs a function of at most 16 integers or pointers");
}

static void __gex_fiber_start_context(void *argument) {
    struct start *start = argument;
    __gex_fiber_apply(start->function, start->arguments);
    if (start->link) {
        setcontext(start->link);
    }
    exit(0);
}

struct __jmp_buf_tag *__gex_getcontext(ucontext_t *context) {
    sigprocmask(SIG_SETMASK, 0, &context->uc_sigmask);
    place_of(context)->kind = JUMP;
    return place_of(context)->jump;
}

// Reached only past the macro. It cannot return twice, so its context serves makecontext alone.
int(getcontext)(ucontext_t *context) {
    place_of(context)->kind = 0;
    return sigprocmask(SIG_SETMASK, 0, &context->uc_sigmask);
}

void makecontext(ucontext_t *context, void (*function)(), int count, ...) {
    char *stack = context->uc_stack.ss_sp;
    size_t size = context->uc_stack.ss_size;
    if (!stack || size < MINSIGSTKSZ) {
        __gex_fiber_fail("makecontext needs a stack of at least MINSIGSTKSZ bytes in uc_stack");
    }
    if (count < 0 || count > MAX_ARGUMENTS) {
        __gex_fiber_cannot_apply();
    }
    struct start *start = (void *)(((uintptr_t)stack + size - sizeof *start) & -16);
    *start = (struct start){function, context->uc_link, {0}};
    va_list arguments;
    va_start(arguments, count);
    // It is null if there are none, whatever `count` says.
    if (arguments) {
        memcpy(start->arguments, arguments, count * sizeof(uint64_t));
    }
    va_end(arguments);

    struct place *place = place_of(context);
    place->kind = START;
    place->fiber = gex_fiber_create(stack, (char *)start - stack, __gex_fiber_start_context, start);
}

static inline __attribute__((always_inline)) void go_to(const struct place *place) {
    struct gex_fiber *fiber = place->fiber;
    struct jump *jump = 0;
    switch (place->kind) {
    case START:
        fiber->starts_afresh = true;
        break;
    case SUSPENSION:
        if (place->arrivals != fiber->arrivals) {
            __gex_fiber_fail("a context from swapcontext was resumed after its fiber had moved on");
        }
        break;
    case JUMP: {
        struct jump_target *target = (struct jump_target *)place->jump;
        target->thrown = (struct jump){target, 1};
        fiber = target->fiber;
        jump = &target->thrown;
        break;
    }
    default:
        __gex_fiber_fail("a switch to a context that is not from makecontext, swapcontext or the "
                         "getcontext macro");
    }
    jump = __gex_fiber_transfer(fiber, jump);
    if (jump) {
        __wasm_longjmp(jump->target, jump->value);
    }
}

int setcontext(const ucontext_t *context) {
    sigprocmask(SIG_SETMASK, &context->uc_sigmask, 0);
    go_to(place_of(context));
    __gex_fiber_fail("a fiber was resumed after it had left by setcontext");
}

int swapcontext(ucontext_t *saved, const ucontext_t *context) {
    sigprocmask(SIG_SETMASK, saved == context ? 0 : &context->uc_sigmask, &saved->uc_sigmask);
    struct place *place = place_of(saved);
    place->kind = SUSPENSION;
    place->fiber = gex_fiber_current();
    place->arrivals = place->fiber->arrivals;
    go_to(place_of(context));
    return 0;
}
