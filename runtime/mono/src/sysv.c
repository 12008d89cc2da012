// The System V x86-64 calling convention.

#include "convention.h"
#include "signature.h"

#define INTEGER_REGISTERS 6
#define FLOAT_REGISTERS 8

#define WORD_INDEX(field) (offsetof(struct gex_frame, field) / 8)

// The registers of both classes that are still free, as ranges of words in a frame.
struct registers {
    uint8_t integer, integer_end;
    uint8_t floating, floating_end;
};

static bool is_float_word(const struct value *value, uint32_t word) {
    uint8_t integers = value->integer_bytes >> 8 * word, floats = value->float_bytes >> 8 * word;
    // A fixed buffer is a struct of one element with a larger size, so padding continues a class.
    if (!integers && !floats && word > 0) {
        return is_float_word(value, word - 1);
    }
    return floats && !integers;
}

// A value goes in registers whole or not at all.
static bool place_in_registers(struct value *value, struct registers *available) {
    if (value->size > 16 || value->has_unaligned_field) {
        return false;
    }
    struct registers left = *available;
    for (uint32_t word = 0; word < word_count(value); word++) {
        value->location.registers[word] =
            is_float_word(value, word) ? left.floating++ : left.integer++;
    }
    if (left.integer > left.integer_end || left.floating > left.floating_end) {
        return false;
    }
    value->location.place = IN_REGISTERS;
    *available = left;
    return true;
}

void convention_place(struct signature *signature) {
    struct registers results = {WORD_INDEX(ret_gpr), WORD_INDEX(ret_gpr) + 2, WORD_INDEX(ret_xmm),
                                WORD_INDEX(ret_xmm) + 2};
    struct registers arguments = {WORD_INDEX(gpr), WORD_INDEX(gpr) + INTEGER_REGISTERS,
                                  WORD_INDEX(xmm), WORD_INDEX(xmm) + FLOAT_REGISTERS};

    if (!place_in_registers(&signature->result, &results)) {
        signature->result.location = (struct location){
            .place = BEHIND_POINTER,
            .registers = {arguments.integer++, WORD_INDEX(ret_gpr)},
        };
    }
    uint32_t stack_words = 0;
    for (uint32_t i = 0; i < signature->count; i++) {
        struct value *argument = &signature->arguments[i];
        if (!place_in_registers(argument, &arguments)) {
            argument->location = (struct location){.place = ON_STACK, .stack_word = stack_words};
            stack_words += word_count(argument);
        }
    }
    signature->stack_size = 8 * stack_words;
}

uint64_t *cursor_next_integer(struct cursor *cursor) {
    if (cursor->integers < INTEGER_REGISTERS) {
        return &cursor->frame->gpr[cursor->integers++];
    }
    return &cursor->frame->stack[cursor->stack_words++];
}

uint64_t *cursor_next_float(struct cursor *cursor) {
    if (cursor->floats < FLOAT_REGISTERS) {
        return &cursor->frame->xmm[cursor->floats++];
    }
    return &cursor->frame->stack[cursor->stack_words++];
}

uint64_t *convention_integer_result(struct gex_frame *frame) {
    return &frame->ret_gpr[0];
}

uint64_t *convention_float_result(struct gex_frame *frame) {
    return &frame->ret_xmm[0];
}
