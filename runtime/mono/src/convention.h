// The guest's calling convention. Nothing else in the provider knows which register holds what.

#ifndef GEX_MONO_CONVENTION_H
#define GEX_MONO_CONVENTION_H

#include <gex/provider.h>

struct location {
    enum {
        IN_REGISTERS,
        ON_STACK,
        // A result that the callee writes through registers[0], which it returns in registers[1].
        BEHIND_POINTER,
    } place;
    uint8_t registers[2]; // indices of words in a gex_frame
    uint32_t stack_word;
};

struct signature;

// Gives a location to the result and to each argument, and sets the stack size.
void convention_place(struct signature *signature);

// A position among the arguments of a call that has only scalars. Start with just `frame` set.
struct cursor {
    struct gex_frame *frame;
    uint32_t integers, floats, stack_words;
};

// Where the next integer or pointer argument is, and the next float or double.
uint64_t *cursor_next_integer(struct cursor *cursor);
uint64_t *cursor_next_float(struct cursor *cursor);

// Where an integer or pointer result is, and a float or double.
uint64_t *convention_integer_result(struct gex_frame *frame);
uint64_t *convention_float_result(struct gex_frame *frame);

#endif
