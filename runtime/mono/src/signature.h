// A managed signature, reduced to what a native call needs to know about each value.

#ifndef GEX_MONO_SIGNATURE_H
#define GEX_MONO_SIGNATURE_H

#include <mono/metadata/metadata.h>

#include "convention.h"

enum kind { VOID, I8, U8, I16, U16, I32, U32, WORD, F32, F64, STRUCT };

struct value {
    enum kind kind;
    uint32_t size;
    uint32_t slot; // its first word among the arguments on the interpreter's stack

    // A bit for each of its first 16 bytes that is part of an integer, and of a float.
    uint16_t integer_bytes, float_bytes;
    bool has_unaligned_field;
    // A scalar's kind, or the kind of the one scalar that fills a struct; otherwise STRUCT.
    enum kind only_scalar;

    struct location location; // in a call to or from the guest
};

struct signature {
    uint32_t slots_size; // of all the arguments on the interpreter's stack
    uint32_t stack_size; // of those that the guest's convention passes in memory
    struct value result;
    uint32_t count;
    struct value arguments[];
};

// Describes and places a signature. `marshalled` says that its structs have been through a
// marshalling wrapper, as for a P/Invoke and unlike for an icall. Free the result with `free`.
struct signature *signature_new(MonoMethodSignature *managed, bool marshalled);

// Extends the low bits of `bits` to a word. Neither side promises anything about the rest.
static inline uint64_t widen(enum kind kind, uint64_t bits) {
    switch (kind) {
    case I8:
        return (int8_t)bits;
    case U8:
        return (uint8_t)bits;
    case I16:
        return (int16_t)bits;
    case U16:
        return (uint16_t)bits;
    case I32:
        return (int32_t)bits;
    case U32:
    case F32:
        return (uint32_t)bits;
    default:
        return bits;
    }
}

// The number of words that a value takes, on the interpreter's stack and on the guest's.
static inline uint32_t word_count(const struct value *value) {
    return (value->size + 7) / 8;
}

// Copies a value from the interpreter's stack to its location in a call, and back.
// A result behind a pointer is not loaded: the caller points the callee at its slot.
void value_store(const struct value *value, const uint64_t *slot, struct gex_frame *frame);
void value_load(const struct value *value, uint64_t *slot, const struct gex_frame *frame);

#endif
