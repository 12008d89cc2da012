// What <ucontext.h> promises.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

static ucontext_t home, first, second;
static char stacks[2][1 << 16];

static void prepare(ucontext_t *context, ucontext_t *link) {
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stacks[context == &second], .ss_size = sizeof *stacks};
    context->uc_link = link;
}

static void take_arguments(int a, const char *text, int b, int c, long d, int e, int f, int g) {
    printf("arguments %d %s %d %d %lx %d %d %d\n", a, text, b, c, d, e, f, g);
}

static void *give_a_result(void) {
    puts("linked");
    return stacks;
}

static void arguments_and_links(void) {
    prepare(&second, &home);
    makecontext(&second, (void (*)(void))give_a_result, 0);
    prepare(&first, &second);
    makecontext(&first, (void (*)(void))take_arguments, 8, -1, "two", 3, 4, 5L << 40, 6, 7, 8);
    printf("swapcontext gave %d\n", swapcontext(&home, &first));
}

static void getcontext_returns_again(void) {
    volatile int rounds = 0;
    ucontext_t top;
    int result = getcontext(&top);
    printf("round %d, result %d\n", rounds, result);
    if (++rounds < 3) {
        setcontext(&top);
    }
}

// A switch as libraries wrote it before there was swapcontext.
__attribute__((noinline)) static void switch_by_hand(ucontext_t *from, ucontext_t *to) {
    volatile int has_left = 0;
    getcontext(from);
    if (!has_left++) {
        setcontext(to);
    }
}

static void alternate(void) {
    for (int i = 0;; i++) {
        printf("inside %d\n", i);
        i % 2 ? swapcontext(&first, &home) : (switch_by_hand(&first, &home), 0);
    }
}

static void both_kinds_of_switch(void) {
    prepare(&first, 0);
    makecontext(&first, alternate, 0);
    for (int i = 0; i < 6; i++) {
        i % 3 ? swapcontext(&home, &first) : (switch_by_hand(&home, &first), 0);
        printf("outside %d\n", i);
    }
    swapcontext(&home, &home);
}

static void show_mask(const char *where) {
    sigset_t mask;
    sigprocmask(SIG_SETMASK, 0, &mask);
    printf("%s: %d %d\n", where, sigismember(&mask, SIGUSR1), sigismember(&mask, SIGUSR2));
}

static void block_another(void) {
    show_mask("made");
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    sigprocmask(SIG_BLOCK, &mask, 0);
    swapcontext(&first, &home);
    show_mask("resumed");
}

static void each_has_a_signal_mask(void) {
    prepare(&first, &home);
    sigaddset(&first.uc_sigmask, SIGUSR1);
    makecontext(&first, block_another, 0);
    for (int i = 0; i < 2; i++) {
        swapcontext(&home, &first);
        show_mask("home");
    }
}

static void start_again(void) {
    static int starts;
    printf("start %d\n", starts);
    if (++starts < 3) {
        setcontext(&second);
    }
}

static void a_made_context_restarts(void) {
    prepare(&second, &home);
    makecontext(&second, start_again, 0);
    swapcontext(&home, &second);
}

int main(int count, char **words) {
    arguments_and_links();
    getcontext_returns_again();
    both_kinds_of_switch();
    each_has_a_signal_mask();
    a_made_context_restarts();

    prepare(&first, 0);
    makecontext(&first, (void (*)(void))give_a_result, 0);
    setcontext(&first);
    puts("a context with no link did not end the process");
    return 1;
}
