// Switches in x86-64 assembly, which return or jump to another stack's caller.

#include <stdio.h>
#include <stdlib.h>

enum { STACK_WORDS = 8192, COROUTINES = 5, SAVED_REGISTERS = 6 };

#define SWITCH(name, leave)                                                                        \
    void name(void ***from, void **to);                                                            \
    __asm__(".pushsection .text\n" #name ":\n"                                                     \
            "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"                   \
            "mov %rsp, (%rdi); mov %rsi, %rsp\n"                                                   \
            "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n" leave "\n.popsection")

SWITCH(switch_and_return, "ret");
SWITCH(switch_and_jump, "pop %rax; jmp *%rax");

static void **stack_pointers[COROUTINES + 1];
static int running;
static unsigned long state = 1, digest;

// Every coroutine switches from the same calls, so a return address alone cannot tell them apart.
__attribute__((noinline)) static unsigned long descend(int self, int depth) {
    unsigned long mine = state = state * 6364136223846793005 + self + 1;
    if (depth > 0) {
        return descend(self, depth - 1) * 31 ^ mine;
    }
    running = (self + 1 + (mine >> 40) % COROUTINES) % (COROUTINES + 1);
    if (mine >> 63) {
        switch_and_return(&stack_pointers[self], stack_pointers[running]);
    } else {
        switch_and_jump(&stack_pointers[self], stack_pointers[running]);
    }
    return mine + running - self;
}

static void live(void) {
    for (int self = running;;) {
        unsigned long result = descend(self, (state >> 50) % 6);
        digest = digest * 7 + result;
    }
}

int main(int count, char **words) {
    for (int i = 1; i <= COROUTINES; i++) {
        void **entry = (void **)calloc(STACK_WORDS, sizeof(void *)) + STACK_WORDS - 2;
        *entry = live;
        stack_pointers[i] = entry - SAVED_REGISTERS;
    }
    unsigned long own = 0;
    for (int round = 0; round < 50000; round++) {
        own = own * 3 + descend(0, round % 4);
    }
    printf("digests %lx %lx\n", own, digest);
    return 0;
}
