// Two stacks take turns: switches KIND DEPTH COUNT. Each side switches from DEPTH calls down, and
// returns from them all before it goes down again.

#undef _FORTIFY_SOURCE // which forbids a longjmp to another stack

#include <gex/fiber.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

static _Alignas(16) char stack[1 << 16];
static void (*pass)(int self);
static int depth;

static struct gex_fiber *fibers[2];
static ucontext_t contexts[2];
static jmp_buf places[2];

static void by_fiber(int self) {
    gex_fiber_switch(fibers[!self]);
}

static void by_context(int self) {
    swapcontext(&contexts[self], &contexts[!self]);
}

static void by_jump(int self) {
    static int has_started;
    if (!setjmp(places[self])) {
        if (has_started) {
            longjmp(places[!self], 1);
        }
        has_started = 1;
        by_context(self);
    }
}

#ifdef __x86_64__
void swap_stacks(void ***from, void **to);
__asm__(".pushsection .text\nswap_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
        ".hidden swap_stacks\n.popsection");

static void **stack_pointers[2];

static void by_assembly(int self) {
    swap_stacks(&stack_pointers[self], stack_pointers[!self]);
}
#endif

__attribute__((noinline)) static void descend(int self, int calls) {
    volatile int kept = calls;
    calls > 1 ? descend(self, calls - 1) : pass(self);
    (void)kept;
}

static void answer(void *unused) {
    for (;;) {
        descend(1, depth);
    }
}

int main(int count, char **words) {
    depth = atoi(words[2]);
    if (strcmp(words[1], "gex_fiber_switch") == 0) {
        pass = by_fiber;
        fibers[0] = gex_fiber_current();
        fibers[1] = gex_fiber_create(stack, sizeof stack, answer, 0);
#ifdef __x86_64__
    } else if (strcmp(words[1], "assembly") == 0) {
        pass = by_assembly;
        void **entry = (void **)(stack + sizeof stack) - 2;
        *entry = answer;
        stack_pointers[1] = entry - 6;
#endif
    } else {
        pass = strcmp(words[1], "longjmp") == 0 ? by_jump : by_context;
        getcontext(&contexts[1]);
        contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        makecontext(&contexts[1], (void (*)(void))answer, 1, NULL);
    }
    for (long left = atol(words[3]); left > 0; left -= 2) {
        descend(0, depth);
    }
    return 0;
}
