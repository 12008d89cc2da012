// Control that does not follow the wasm stack: deep recursion, longjmp and swapcontext.

#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>

static jmp_buf escape;
static ucontext_t caller, generator;
static volatile long produced;

__attribute__((noinline)) static long descend(long depth, int leap) {
    if (depth == 0 && leap) {
        longjmp(escape, 1);
    }
    volatile long below = depth == 0 ? 0 : descend(depth - 1, leap);
    return below * 3 % 1000003 + depth;
}

static void generate(void) {
    for (long round = 0;; round++) {
        produced = descend(round % 20, 0);
        swapcontext(&generator, &caller);
    }
}

int main(void) {
    printf("recursion %ld\n", descend(50000, 0));

    static volatile long leaps;
    setjmp(escape);
    if (++leaps < 5000) {
        descend(leaps % 50, 1);
    }
    printf("leaps %ld\n", leaps);

    static char stack[1 << 16];
    getcontext(&generator);
    generator.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&generator, generate, 0);
    static long sum;
    while (sum < 1000000000) {
        swapcontext(&caller, &generator);
        sum += produced + 1;
    }
    printf("generated %ld\n", sum);
}
