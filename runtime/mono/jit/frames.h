// How compiled code calls the runtime.

#ifndef GEX_MONO_JIT_FRAMES_H
#define GEX_MONO_JIT_FRAMES_H

#include "compiler.h"

#include <mono/utils/mono-tls-inline.h>

// Every helper takes these first. It may collect, and it may leave an exception unwinding.
#define SITE InterpPosition position, InterpFrame *frame, guchar *locals, ThreadContext *context
#define AT_SITE position, frame, locals, context

// Gives the compiler a number under a name. A function's address is its slot in the table.
#define GIVE(name, value) const uint64_t gex_jit_##name = (uint64_t)(value)
#define HELPER(name) GIVE(helper_##name, name)

// Shows the caller to stack walks, and its locals to the collector.
static inline void enter(SITE) {
    frame->imethod = (InterpMethod *)position;
    context->stack_pointer = locals + scope_of(position)->locals_end;
}

// The same, for a helper that may run managed code or throw, until `pop_exit`.
static inline void enter_native(SITE, MonoLMFExt *exit) {
    enter(AT_SITE);
    exit->kind = MONO_LMFEXT_INTERP_EXIT;
    exit->interp_exit_data = frame;
    // As `mono_push_lmf`, whose file is built without optimization. The 2 marks a MonoLMFExt.
    MonoLMF **last = mono_tls_get_lmf_addr();
    exit->lmf.previous_lmf = (void *)((uintptr_t)*last | 2);
    *last = &exit->lmf;
}

static inline void pop_exit(MonoLMFExt *exit) {
    *mono_tls_get_lmf_addr() = (MonoLMF *)((uintptr_t)exit->lmf.previous_lmf & ~3);
}

// Does nothing with null.
void raise_at(SITE, MonoException *exception);

// Throws an abort or interruption that another thread has asked for.
void checkpoint(SITE);

#endif
