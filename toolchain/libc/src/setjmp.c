// The runtime behind LLVM's lowering of setjmp and longjmp to wasm exceptions.

#include <setjmp.h>
#include <stdint.h>

struct jump_target {
    void *invocation; // identifies the activation that called setjmp
    uint32_t label;   // which of that function's setjmp calls it was
    struct {
        void *target;
        int value;
    } thrown; // what the compiler's catch block reads
};
_Static_assert(sizeof(struct jump_target) <= sizeof(__jmp_buf), "it lives in a jmp_buf");

#define LONGJMP_TAG 1

__asm__(".globl __c_longjmp\n"
        ".hidden __c_longjmp\n"
        ".tagtype __c_longjmp i64\n"
        "__c_longjmp:\n");

void __wasm_setjmp(struct jump_target *target, uint32_t label, void *invocation) {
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
