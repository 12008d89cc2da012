// What a jmp_buf holds.

#ifndef JUMP_TARGET_H
#define JUMP_TARGET_H

#include <setjmp.h>
#include <stdint.h>

// The exception's payload, which the compiler's catch block reads.
struct jump {
    struct jump_target *target;
    int value;
};

struct jump_target {
    void *invocation; // identifies the activation that called setjmp
    uint32_t label;   // which of that function's setjmp calls it was
    struct jump thrown;
    struct gex_fiber *fiber; // set only in a module with fibers
};
_Static_assert(sizeof(struct jump_target) <= sizeof(__jmp_buf), "it lives in a jmp_buf");

_Noreturn void __wasm_longjmp(struct jump_target *target, int value);

#endif
