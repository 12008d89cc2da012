// Fibers: stacks that a thread switches between. Link with `gex-cc --fibers`; see docs/fibers.md.

#ifndef GEX_FIBER_H
#define GEX_FIBER_H

#include <stdbool.h>
#include <stddef.h>

#define GEX_FIBER_MIN_STACK 1024

struct gex_fiber;

// A fiber that calls `entry(argument)` when it is first switched to. If that returns, the thread
// goes on in its own fiber. All of the fiber's state lives in `stack`, which stays the caller's.
// Gives NULL and EINVAL if `stack` or `entry` is NULL, or `size` is under GEX_FIBER_MIN_STACK.
struct gex_fiber *gex_fiber_create(void *stack, size_t size, void (*entry)(void *), void *argument);

// The running fiber. Each thread starts in one of its own, which no other thread may switch to.
struct gex_fiber *gex_fiber_current(void);

// Suspends the running fiber and runs `next`. Returns when some fiber switches back.
void gex_fiber_switch(struct gex_fiber *next);

// Whether the fiber's entry has returned.
bool gex_fiber_is_finished(const struct gex_fiber *fiber);

// Drops a fiber that is not running, with its frames. Its stack can then be freed or used again.
void gex_fiber_destroy(struct gex_fiber *fiber);

#endif
