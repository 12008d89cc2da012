// Compiled frames: how they are read, and how control passes between them and the interpreter.

#include "frames.h"
#include "cells.h"
#include "statistics.h"

#include <mono/metadata/exception.h>
#include <mono/metadata/threads-types.h>
#include <mono/mini/interp/mintops.h>

// Each compiled frame also takes some of the host's stack, of which a browser's worker has little.
#define COMPILED_C_STACK (384 * 1024)

void mono_wasm64_init_context(ThreadContext *context) {
    guchar *top = mono_thread_info_current()->stack_end;
    context->compiled_c_stack_limit = MAX(context->c_stack_limit, top - COMPILED_C_STACK);
    context->compiled_stack_limit = context->stack_limit - COMPILED_C_STACK / 4;
    context->free_cells = cells_of_this_thread();
}

InterpPlace mono_wasm64_place(InterpPosition position) {
    const struct scope *scope = scope_of(position);
    return (InterpPlace){scope->method, ip_of(position), scope->caller};
}

static InterpPosition outermost(InterpPosition position) {
    while (scope_of(position)->caller) {
        position = scope_of(position)->caller;
    }
    return position;
}

void mono_wasm64_complete_frame(InterpFrame *frame) {
    InterpPosition position = (InterpPosition)frame->imethod, outer = outermost(position);
    frame->parent = (InterpFrame *)((char *)frame + scope_of(outer)->frame_size);
    frame->imethod = scope_of(outer)->method;
    frame->retval = (stackval *)position;
    frame->next_free = NULL;
    frame->state.ip = ip_of(outer) + 1;
}

static __attribute__((noinline)) gboolean cross(InterpFrame *parent, guchar *locals,
                                                ThreadContext *context, InterpMethod *method) {
    InterpPosition position = (InterpPosition)parent->imethod;
    if (position & 1) {
        // A collection may come before the method has a frame. No caller has more than this.
        context->stack_pointer = locals + scope_of(position)->locals_end;
    }
    statistics_count_crossing(method);
    tiering_count_crossing(method);
    return mono_interp_run(parent, locals, context, method);
}

// Stands in for the code of a method that has none. Its callers leave the stack pointer as it is.
static gboolean interpret(InterpFrame *parent, guchar *locals, ThreadContext *context,
                          InterpMethod *method) {
    __asm__ volatile(".globaltype __stack_pointer, i64\n"
                     "local.get %0\n"
                     "global.set __stack_pointer" ::"r"(parent)
                     : "memory");
    return cross(parent, locals, context, method);
}
HELPER(interpret);

// Has the interpreter run one instruction.
static void step(SITE) {
    const struct scope *scope = scope_of(position);
    const uint16_t *ip = ip_of(position);
    uint16_t code[16];
    size_t words = mono_interp_oplen[*ip];
    memcpy(code, ip, words * sizeof *ip);
    code[words] = MINT_RET_VOID;
    statistics_count_step(*ip);
    enter(AT_SITE);
    mono_interp_run_copy(frame, locals + scope->locals_start, context, scope->method, code);
}
HELPER(step);

static void throw_object(SITE, MonoException *exception, uint64_t keeps_trace) {
    enter(AT_SITE);
    mono_wasm64_complete_frame(frame);
    exception = exception ?: mono_get_exception_null_reference();
    mono_interp_throw(context, exception, frame, keeps_trace);
}
HELPER(throw_object);

void raise_at(SITE, MonoException *exception) {
    if (exception) {
        throw_object(AT_SITE, exception, false);
    }
}

static void fail(SITE) {
    static MonoException *(*const create[])(void) = {
        [FAULT_NULL_REFERENCE] = mono_get_exception_null_reference,
        [FAULT_INDEX] = mono_get_exception_index_out_of_range,
        [FAULT_DIVISION_BY_ZERO] = mono_get_exception_divide_by_zero,
        [FAULT_OVERFLOW] = mono_get_exception_overflow,
        [FAULT_CAST] = mono_get_exception_invalid_cast,
        [FAULT_ARRAY_TYPE] = mono_get_exception_array_type_mismatch,
    };
    enter(AT_SITE);
    raise_at(AT_SITE, create[position >> POSITION_FAULT_SHIFT]());
}
HELPER(fail);

void checkpoint(SITE) {
    if (mono_thread_interruption_request_flag && !context->has_resume_state &&
        !mono_threads_is_critical_method(scope_of(position)->method->method)) {
        enter(AT_SITE);
        raise_at(AT_SITE, mono_thread_interruption_checkpoint());
    }
}
HELPER(checkpoint);

// An abort that a handler has caught goes on when the handler ends.
static void leave_handler(SITE) {
    enter(AT_SITE);
    mono_wasm64_complete_frame(frame);
    raise_at(AT_SITE, mono_interp_pending_abort(frame));
}
HELPER(leave_handler);

// The last thing that a frame with clauses or a `stackalloc` does about an exception. Returns
// whether one is still unwinding.
static uint64_t unwind(InterpFrame *frame, ThreadContext *context, uint64_t came_from_loop) {
    if (context->handler_frame != frame) {
        mono_interp_free_localloc(context, frame);
    } else if (came_from_loop) {
        // Back to the frame that this one replaced, or each exception would deepen the stack.
        context->handler_frame = frame->parent->next_free;
    } else {
        mono_interp_resume(context);
    }
    return context->has_resume_state;
}
HELPER(unwind);
