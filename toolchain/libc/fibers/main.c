// The bottom of a fiber's stack. LLVM cannot lower a setjmp in the file that defines __wasm_setjmp.

#include "fiber_impl.h"

HOOK(main) void __gex_fiber_main(struct gex_fiber *self) {
    // Nothing jumps here. It makes this function catch a longjmp to another fiber.
    jmp_buf unused;
    if (!setjmp(unused)) {
        self->entry(self->argument);
    }
}
