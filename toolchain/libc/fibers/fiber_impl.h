// Shared by the files of libfibers.

#ifndef FIBER_IMPL_H
#define FIBER_IMPL_H

#include <gex/fiber.h>

#include "gex_impl.h"
#include "jump_target.h"

// A function that `gex-cc --fibers` looks for, by the names in toolchain/src/fibers/hooks.rs. It is
// weak so that the compiler draws no conclusions from its body, which may be replaced.
#define HOOK(name) GEX_EXPORT("gex.fibers:" #name) weak

// Zero is a thread's own fiber. The others are unlikely to be found in a stack that was reused.
enum fiber_state {
    FIBER_OF_THREAD,
    FIBER_READY = 0x66696201,
    FIBER_RUNNING,
    FIBER_FINISHED,
    FIBER_DESTROYED,
};

// It lies at the top of its stack. C's frames grow down from it, and a suspended fiber's wasm
// locals are stored upwards from the bottom.
struct gex_fiber {
    struct {
        char *next, *end;
    } locals; // Asyncify's layout
    char *bottom, *stack_pointer;
    void (*entry)(void *);
    void *argument;
    struct jump *jump; // a longjmp from another fiber, which this one is to carry on
    uint64_t arrivals; // how often it has been resumed, which dates a saved context
    int guest_calls;   // the calls from x86 code that are in progress on this stack
    bool starts_afresh;
    _Atomic enum fiber_state state;
};

void __gex_fiber_main(struct gex_fiber *self);

// Switches to `next`, which is to carry on `jump` if there is one. Gives the same for this fiber.
hidden struct jump *__gex_fiber_transfer(struct gex_fiber *next, struct jump *jump);

// Stops the run. A trap's report names the functions on the stack.
hidden _Noreturn void __gex_fiber_fail(const char *problem);

#endif
