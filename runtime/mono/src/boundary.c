// GC transitions and exception landings at the boundary between x86 code and Mono.

#include "internals.h"

#include "boundary.h"

#include <mono/mini/interp/interp-native.h>
#include <mono/mini/mini-runtime.h>
#include <mono/utils/mono-threads-api.h>
#include <mono/utils/mono-threads.h>
#include <mono/utils/mono-tls-inline.h>
#include <setjmp.h>

// Every entry from the guest makes a landing, so a longjmp never crosses one of gex's imports.
static _Thread_local jmp_buf *innermost_landing;

bool boundary_try(void (*body)(void *), void *argument) {
    jmp_buf landing;
    jmp_buf *outer = innermost_landing;
    if (setjmp(landing)) {
        innermost_landing = outer;
        return false;
    }
    innermost_landing = &landing;
    body(argument);
    innermost_landing = outer;
    return true;
}

void mono_wasm64_unwind_native(void) {
    if (!innermost_landing) {
        gex_fatal("Mono raised an exception outside any native call");
    }
    longjmp(*innermost_landing, 1);
}

enum gc_mode { DETACHED, GC_SAFE, GC_UNSAFE };

static enum gc_mode gc_mode(void) {
    MonoThreadInfo *thread = mono_thread_info_current_unchecked();
    switch (thread ? thread->thread_state.state : STATE_DETACHED) {
    case STATE_STARTING:
    case STATE_DETACHED:
        return DETACHED;
    case STATE_RUNNING:
    case STATE_ASYNC_SUSPEND_REQUESTED:
        return GC_UNSAFE;
    default:
        return GC_SAFE;
    }
}

static void turn_gc_unsafe(void) {
    MONO_STACKDATA(stack);
    mono_threads_enter_gc_unsafe_region_unbalanced_internal(&stack);
}

void boundary_ensure_gc_unsafe(void) {
    if (gc_mode() == GC_SAFE) {
        turn_gc_unsafe();
    }
}

// Whether managed code threw to a handler beyond the guest's frames. mono_runtime_invoke returns
// like that when it is given nowhere to put an exception.
static bool interpreter_is_unwinding(void) {
    MonoJitTlsData *thread = mono_tls_get_jit_tls();
    gboolean unwinding = FALSE;
    if (thread) {
        MonoInterpFrameHandle handler_frame;
        gpointer handler;
        mini_get_interp_callbacks()->get_resume_state(thread, &unwinding, &handler_frame, &handler);
    }
    return unwinding;
}

enum gex_outcome boundary_enter(void (*adapter)(struct gex_frame *), struct gex_frame *frame) {
    enum gc_mode before = gc_mode();
    if (before == GC_SAFE) {
        turn_gc_unsafe();
    }
    bool returned = boundary_try((void (*)(void *))adapter, frame) && !interpreter_is_unwinding();

    // Ask again, because the call may have attached or detached this thread.
    if (before != GC_UNSAFE && gc_mode() == GC_UNSAFE) {
        MONO_ENTER_GC_SAFE_UNBALANCED;
    }
    return returned ? GEX_RETURNED : GEX_ABANDONED;
}

void boundary_call_guest(uint64_t address, struct gex_frame *frame) {
    enum gex_outcome outcome;
    if (gc_mode() == GC_UNSAFE) {
        MONO_ENTER_GC_SAFE;
        outcome = gex_call_guest(address, frame);
        MONO_EXIT_GC_SAFE;
    } else {
        outcome = gex_call_guest(address, frame);
    }
    if (outcome == GEX_ABANDONED) {
        mono_wasm64_unwind_native();
    }
}
