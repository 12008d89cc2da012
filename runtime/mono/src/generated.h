// What the toolchain generates by reading the compiled module.

#ifndef GEX_MONO_GENERATED_H
#define GEX_MONO_GENERATED_H

#include <stdint.h>

// No function in the module has more parameters than this.
#define MAX_WASM_ARGUMENTS 32

// Calls one of the module's own functions by its true wasm type, which call_indirect insists on and
// a managed signature does not give. Each argument and the result is a word, floats as their bits.
uint64_t call_by_wasm_type(void *function, const uint64_t *arguments);

struct named_function {
    const char *name;
    void *address;
};

// The exports of libmono-native, which is linked in. A null name ends the list.
extern const struct named_function mono_native_functions[];

#endif
