// gex's fibers on the host's swapcontext, so that a test can be run natively for comparison.

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct gex_fiber {
    ucontext_t context;
    void (*entry)(void *);
    void *argument;
    bool is_finished;
};

static _Thread_local struct gex_fiber own_fiber, *running_fiber;

// A fiber may change threads, so the address of a thread's variable must not be kept.
__attribute__((noipa)) static struct gex_fiber *gex_fiber_current(void) {
    return running_fiber ? running_fiber : &own_fiber;
}

__attribute__((noipa)) static void gex_fiber_switch(struct gex_fiber *next) {
    struct gex_fiber *self = gex_fiber_current();
    running_fiber = next ? next : &own_fiber;
    swapcontext(&self->context, &running_fiber->context);
}

static void start_fiber(struct gex_fiber *self) {
    self->entry(self->argument);
    self->is_finished = true;
    gex_fiber_switch(0);
}

static struct gex_fiber *gex_fiber_create(void *stack, size_t size, void (*entry)(void *),
                                          void *argument) {
    struct gex_fiber *fiber = stack;
    *fiber = (struct gex_fiber){.entry = entry, .argument = argument};
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber + 1, .ss_size = size - sizeof *fiber};
    makecontext(&fiber->context, (void (*)(void))start_fiber, 1, fiber);
    return fiber;
}

static inline bool gex_fiber_is_finished(const struct gex_fiber *fiber) {
    return fiber->is_finished;
}

static inline void gex_fiber_destroy(struct gex_fiber *fiber) {
    (void)fiber;
}
