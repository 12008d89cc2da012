// Floats as the bits that a register or an interpreter slot holds.

#ifndef GEX_MONO_BITS_H
#define GEX_MONO_BITS_H

#include <stdint.h>

static inline float float_from_bits(uint64_t bits) {
    return __builtin_bit_cast(float, (uint32_t)bits);
}

static inline double double_from_bits(uint64_t bits) {
    return __builtin_bit_cast(double, bits);
}

static inline uint64_t float_to_bits(float value) {
    return __builtin_bit_cast(uint32_t, value);
}

static inline uint64_t double_to_bits(double value) {
    return __builtin_bit_cast(uint64_t, value);
}

#endif
