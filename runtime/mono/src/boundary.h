// The rules for crossing between x86 code and Mono.
//
// x86 code runs GC-safe, so that it never holds up a collection, and Mono's own code runs
// GC-unsafe. An exception that native code raises finds its handler first, and then each crossing
// on the way to that handler is abandoned in turn.

#ifndef GEX_MONO_BOUNDARY_H
#define GEX_MONO_BOUNDARY_H

#include <gex/provider.h>

// Runs `body`. Gives false if it was cut short because an exception was raised beneath it.
bool boundary_try(void (*body)(void *), void *argument);

// Runs an adapter for a call from the guest. The adapter stores its result in the frame before the
// thread turns GC-safe again, so the collector always sees it.
enum gex_outcome boundary_enter(void (*adapter)(struct gex_frame *), struct gex_frame *frame);

// Calls x86 code. `frame` must be on the C stack, where the collector sees the result. If the
// callee raises an exception, this leaves for the innermost boundary_try.
void boundary_call_guest(uint64_t address, struct gex_frame *frame);

// Turns an attached thread GC-unsafe, if it is not already.
void boundary_ensure_gc_unsafe(void);

#endif
