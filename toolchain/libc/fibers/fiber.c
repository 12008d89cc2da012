// Fibers, on Asyncify's unwinding and rewinding.
//
// A thread's own fiber is never unwound: when it switches away, it runs the other fibers from that
// call until one switches back. So it needs no instrumentation, and may have guest frames on it.

#include <errno.h>
#include <string.h>

#include "fiber_impl.h"

#define ASYNCIFY(name) __attribute__((import_module("asyncify"), import_name(#name)))

ASYNCIFY(start_unwind) void start_unwind(void *locals);
ASYNCIFY(stop_unwind) void stop_unwind(void);
ASYNCIFY(start_rewind) void start_rewind(void *locals);
ASYNCIFY(stop_rewind) void stop_rewind(void);

// A leaf function may use this much below the stack pointer without moving it.
#define RED_ZONE 128
// Kept free at a stack's bottom, where libraries have canaries.
#define MARGIN 64
// Our own canary. A leaf function's alloca can overflow the stack without moving the pointer.
#define CANARY 0x9e3779b97f4a7c15

static inline uint64_t *canary_of(struct gex_fiber *fiber) {
    return (uint64_t *)fiber->bottom - 1;
}

static _Thread_local struct gex_fiber own, *running, *successor;
static _Thread_local enum { NORMAL, UNWINDING, REWINDING } motion;

__asm__(".globaltype __stack_pointer, i64");

static inline char *get_stack_pointer(void) {
    char *pointer;
    __asm__ volatile("global.get __stack_pointer\nlocal.set %0" : "=r"(pointer));
    return pointer;
}

static inline void set_stack_pointer(char *pointer) {
    __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(pointer) : "memory");
}

// Writes the line that the host adds to the report of a trap. It needs no stack.
static inline __attribute__((always_inline)) void note(const char *problem) {
    strcpy(__pthread_self()->stack, problem);
}

_Noreturn void __gex_fiber_fail(const char *problem) {
    note(problem);
    __builtin_trap();
}

// The linker's body sets the address that every new frame is checked against.
HOOK(limit_stack) void __gex_fiber_limit_stack(char *limit) {
    (void)limit;
    __builtin_trap();
}

// The function that overflowed calls this, and then traps.
HOOK(overflow) void __gex_fiber_overflow(void) {
    note("a fiber overflowed its stack");
}

// A function that was left out asks this after its calls, and traps if it is so.
HOOK(is_unwinding) bool __gex_fiber_is_unwinding(void) {
    if (motion == UNWINDING) {
        note("a fiber switched under a function that --fibers-remove left out:");
    }
    return motion == UNWINDING;
}

// Called with 1 before each call from x86 code, and with -1 after it.
HOOK(count_guest_call) void __gex_fiber_count_guest_call(int change) {
    gex_fiber_current()->guest_calls += change;
}

// The top of a suspended fiber's stack. It is called again to end the rewinding.
HOOK(suspend) void __gex_fiber_suspend(void) {
    if (motion == REWINDING) {
        stop_rewind();
        motion = NORMAL;
    } else {
        running->locals.end = running->stack_pointer = get_stack_pointer();
        motion = UNWINDING;
        start_unwind(&running->locals);
    }
}

// Runs a fiber until it switches or ends. It must have no frame, since it moves the stack pointer.
HOOK(run) void __gex_fiber_run(struct gex_fiber *fiber) {
    char *own_stack_pointer = get_stack_pointer();
    if (fiber->starts_afresh) {
        fiber->starts_afresh = false;
        fiber->stack_pointer = (char *)fiber;
        fiber->locals.next = fiber->bottom;
        *canary_of(fiber) = CANARY;
    } else {
        motion = REWINDING;
        start_rewind(&fiber->locals);
    }
    set_stack_pointer(fiber->stack_pointer);
    __gex_fiber_limit_stack(fiber->bottom + RED_ZONE);
    __gex_fiber_main(fiber);
    __gex_fiber_limit_stack(0);
    set_stack_pointer(own_stack_pointer);

    bool is_suspended = motion == UNWINDING;
    if (is_suspended) {
        stop_unwind();
        motion = NORMAL;
    } else {
        successor = &own;
    }
    if (*canary_of(fiber) != CANARY) {
        __gex_fiber_fail("a fiber overflowed its stack, at some time before this switch");
    }
    fiber->state = is_suspended ? FIBER_READY : FIBER_FINISHED;
}

static const char *obstacle(enum fiber_state state) {
    switch (state) {
    case FIBER_RUNNING:
        return "a switch to a fiber that is running on another thread";
    case FIBER_FINISHED:
        return "a switch to a fiber that has finished";
    case FIBER_DESTROYED:
        return "a switch to a fiber that was destroyed";
    default:
        return "a switch to another thread's own fiber, or to one whose stack was overwritten";
    }
}

static void claim(struct gex_fiber *fiber) {
    enum fiber_state state = FIBER_READY;
    if (!__c11_atomic_compare_exchange_strong(&fiber->state, &state, FIBER_RUNNING,
                                              __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
        __gex_fiber_fail(obstacle(state));
    }
}

struct jump *__gex_fiber_transfer(struct gex_fiber *next, struct jump *jump) {
    struct gex_fiber *self = gex_fiber_current();
    if (next == self && !self->starts_afresh) {
        return jump;
    }
    if (!next) {
        __gex_fiber_fail("a switch to a null fiber");
    }
    if (self != &own && self->guest_calls) {
        __gex_fiber_fail("a fiber switched across guest frames, in a call from x86 code:");
    }
    if (next != &own && next != self) {
        claim(next);
    }
    self->jump = 0;
    next->jump = jump;
    successor = next;
    if (self == &own) {
        while (successor != &own) {
            __gex_fiber_run(running = successor);
            // A fiber that restarts itself was let go as it was unwound.
            if (successor == running) {
                claim(running);
            }
        }
        running = 0;
    } else {
        __gex_fiber_suspend();
    }
    // This may be another thread by now, so nothing below is thread-local.
    self->arrivals++;
    return self->jump;
}

// The same as libc's, but for the fiber.
void __wasm_setjmp(struct jump_target *target, uint32_t label, void *invocation) {
    target->invocation = invocation;
    target->label = label;
    target->fiber = gex_fiber_current();
}

// Called by each function with a setjmp when a longjmp reaches it. Gives the longjmp to handle.
//
// One to another fiber leaves from the first such function. The frames that it has dropped hold no
// jmp_buf, so only the frames that do have to be instrumented.
HOOK(caught) struct jump *__gex_fiber_caught(struct jump *jump) {
    jump = __gex_fiber_transfer(jump->target->fiber, jump);
    if (!jump) {
        __gex_fiber_fail("a switch to a fiber that was left by longjmp; only longjmp resumes it");
    }
    return jump;
}

struct gex_fiber *gex_fiber_create(void *stack, size_t size, void (*entry)(void *),
                                   void *argument) {
    if (!stack || !entry || size < GEX_FIBER_MIN_STACK) {
        errno = EINVAL;
        return 0;
    }
    struct gex_fiber *fiber = (void *)(((uintptr_t)stack + size - sizeof *fiber) & -16);
    *fiber = (struct gex_fiber){
        .bottom = (char *)(((uintptr_t)stack + MARGIN) & -16),
        .entry = entry,
        .argument = argument,
        .starts_afresh = true,
        .state = FIBER_READY,
    };
    return fiber;
}

struct gex_fiber *gex_fiber_current(void) {
    return running ? running : &own;
}

void gex_fiber_switch(struct gex_fiber *next) {
    struct jump *jump = __gex_fiber_transfer(next, 0);
    if (jump) {
        __wasm_longjmp(jump->target, jump->value);
    }
}

bool gex_fiber_is_finished(const struct gex_fiber *fiber) {
    return fiber->state == FIBER_FINISHED;
}

void gex_fiber_destroy(struct gex_fiber *fiber) {
    enum fiber_state state =
        __c11_atomic_exchange(&fiber->state, FIBER_DESTROYED, __ATOMIC_ACQ_REL);
    if (state != FIBER_READY && state != FIBER_FINISHED) {
        __gex_fiber_fail(
            "gex_fiber_destroy of a fiber that is running, destroyed or a thread's own");
    }
}
