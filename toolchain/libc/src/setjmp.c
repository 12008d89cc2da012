// The runtime behind LLVM's lowering of setjmp and longjmp to wasm exceptions.

#include "jump_target.h"

#define LONGJMP_TAG 1

__asm__(".globl __c_longjmp\n"
        ".hidden __c_longjmp\n"
        ".tagtype __c_longjmp i64\n"
        "__c_longjmp:\n");

// In a module with fibers, this is replaced by one that notes the fiber too.
weak void __wasm_setjmp(struct jump_target *target, uint32_t label, void *invocation) {
    target->invocation = invocation;
    target->label = label;
}

uint32_t __wasm_setjmp_test(struct jump_target *target, void *invocation) {
    return target->invocation == invocation ? target->label : 0;
}

_Noreturn void __wasm_longjmp(struct jump_target *target, int value) {
    target->thrown.target = target;
    target->thrown.value = value ? value : 1;
    __builtin_wasm_throw(LONGJMP_TAG, &target->thrown);
}
