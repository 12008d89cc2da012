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
};

// Delivers a module that exports each unit that it has not refused, if there is one, and returns
// what `deliver` does. One thread at a time may call it.
int64_t gex_jit_compile(struct unit *units, size_t count, bool counts_calls,
                        int64_t (*deliver)(const void *module, size_t size));

// Compiled code has called a method that is not compiled.
void tiering_count_crossing(InterpMethod *method);

// Why a method is never compiled, whatever its code, or null.
const char *method_refusal(InterpMethod *method);

#endif
