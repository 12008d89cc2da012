// setjmp and longjmp beside fibers: within one, across its switches, and from one stack to another.

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK = 1 << 16, COROUTINES = 3 };

static ucontext_t home, away;

static void start(void (*function)(void)) {
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = malloc(STACK), .ss_size = STACK};
    away.uc_link = &home;
    makecontext(&away, function, 0);
    swapcontext(&home, &away);
}

__attribute__((noinline)) static double fall(jmp_buf target, int depth, int value, int yields) {
    volatile char filler[100] = {depth};
    if (depth > 0) {
        return fall(target, depth - 1, value, yields) + filler[0];
    }
    if (yields) {
        swapcontext(&away, &home);
    }
    if (value >= 0) {
        longjmp(target, value);
    }
    return 0.5;
}

static double (*volatile fall_indirectly)(jmp_buf, int, int, int) = fall;

// The jump passes a setjmp that it is not meant for.
__attribute__((noinline)) static void pass_through(jmp_buf outer, int yields) {
    jmp_buf inner;
    for (volatile int round = 0; round < 2; round++) {
        if (!setjmp(inner)) {
            fall_indirectly(round ? outer : inner, 3, 7, yields);
        }
        puts("caught inside");
    }
}

static void jump_about(int yields) {
    jmp_buf target;
    volatile int stage = 0;
    int value = setjmp(target);
    printf("stage %d, value %d\n", stage, value);
    switch (stage++) {
    case 0:
        printf("returned %g\n", fall(target, 4, -1, yields));
        fall(target, 5, 0, yields);
        break;
    case 1:
        pass_through(target, yields);
        break;
    }
    // It would overflow the stack if a jump did not restore the pointer.
    for (volatile int round = 0; round < 2000; round++) {
        if (!setjmp(target)) {
            fall(target, 5, 1, 0);
        }
    }
}

static volatile int is_done;

static void jump_about_in_a_fiber(void) {
    jump_about(1);
    is_done = 1;
}

// Coroutines that get a stack from makecontext, and then switch by longjmp alone.
static jmp_buf places[COROUTINES + 1];
static int started;

__attribute__((noinline)) static void pass(int from, int to) {
    if (!setjmp(places[from])) {
        fall(places[to], from, 1, 0);
    }
}

static void coroutine(void) {
    int self = ++started;
    pass(self, 0);
    for (long total = self;; total = total * 3 + self) {
        printf("coroutine %d has %ld\n", self, total);
        pass(self, (self + 1) % (COROUTINES + 1));
    }
}

int main(int count, char **words) {
    jump_about(0);
    for (start(jump_about_in_a_fiber); !is_done; swapcontext(&home, &away)) {
        puts("yielded");
    }

    while (started < COROUTINES) {
        if (!setjmp(places[0])) {
            start(coroutine);
        }
    }
    for (int round = 0; round < 3; round++) {
        pass(0, 1);
    }
    puts("the end");
    return 0;
}
