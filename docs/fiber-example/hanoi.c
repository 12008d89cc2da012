// A library that hands out the moves of a recursion, one for each call.

#include <stdio.h>
#include <ucontext.h>

static ucontext_t caller, solver;
static char stack[1 << 16], move[16];

static void solve(int discs, int from, int to, int spare) {
    if (discs > 0) {
        solve(discs - 1, from, spare, to);
        sprintf(move, "%c>%c", from, to);
        swapcontext(&solver, &caller);
        solve(discs - 1, spare, to, from);
    }
}

void hanoi_start(int discs) {
    getcontext(&solver);
    solver.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    solver.uc_link = &caller;
    makecontext(&solver, (void (*)(void))solve, 4, discs, 'A', 'C', 'B');
}

// Gives NULL after the last move.
const char *hanoi_next(void) {
    *move = 0;
    swapcontext(&caller, &solver);
    return *move ? move : NULL;
}

const char *hanoi_machine(void) {
#ifdef __wasm__
    return "wasm64";
#else
    return "x86-64";
#endif
}
