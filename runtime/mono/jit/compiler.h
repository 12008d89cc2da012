// What Mono and the compiler, runtime/jit, ask of each other. Its mono.rs mirrors these types.

#ifndef GEX_MONO_JIT_COMPILER_H
#define GEX_MONO_JIT_COMPILER_H

#include "internals.h"

#include <mono/metadata/class-internals.h>
#include <mono/mini/interp/interp-jit.h>
#include <mono/mini/mini.h>
#include <stdbool.h>

// A method, or a copy of one that was inlined. A position is a scope's address, a word of its code
// and a fault, packed as below.
struct scope {
    InterpMethod *method;
    InterpPosition caller;
    uint32_t locals_start, locals_end;
    uint32_t frame_size; // on the C stack; set in the outermost scope
};

enum { POSITION_SCOPE_SHIFT = 17, POSITION_FAULT_SHIFT = 56 };

enum fault {
    FAULT_NULL_REFERENCE,
    FAULT_INDEX,
    FAULT_DIVISION_BY_ZERO,
    FAULT_OVERFLOW,
    FAULT_CAST,
    FAULT_ARRAY_TYPE,
};

static inline const struct scope *scope_of(InterpPosition position) {
    return (void *)((position & ((1ul << POSITION_FAULT_SHIFT) - 1)) >> POSITION_SCOPE_SHIFT);
}

static inline const uint16_t *ip_of(InterpPosition position) {
    return scope_of(position)->method->code + (uint16_t)(position >> 1);
}

// One function of a module.
struct unit {
    InterpMethod *method;
    const uint16_t *loop; // where it takes over from the interpreter, or null for a call
    char *name;           // for profilers
    const char *refusal;  // set by the compiler
    void *stored;         // set by gex_jit_restore; gex_jit_compile uses it up
};

// Whether a function from an earlier run suits a unit.
enum fit { FIT_NO, FIT_NOT_YET, FIT_YES };

// Delivers a module that exports each unit that it has not refused, if there is one, and returns
// what `deliver` does. One thread at a time may call it.
int64_t gex_jit_compile(struct unit *units, size_t count, bool counts_calls,
                        int64_t (*deliver)(const void *module, size_t size));

// Compiles a unit, and delivers it in a form that has no address, unless it is refused.
void gex_jit_store(const struct unit *unit,
                   void (*deliver)(const struct unit *unit, const void *bytes, size_t size));

// Gives a unit what gex_jit_store has delivered, if that fits. A hot one waits for less.
enum fit gex_jit_restore(struct unit *unit, const void *bytes, size_t size, bool is_hot);

// Compiled code has called a method that is not compiled.
void tiering_count_crossing(InterpMethod *method);

// Why a method is never compiled, whatever its code, or null.
const char *method_refusal(InterpMethod *method);

#endif
