// Control flow that compilers emit and wasm lacks: jump tables, and a loop with two ways in.

#include <stdio.h>

__attribute__((noinline)) static unsigned interpret(unsigned state, int steps) {
    static void *const operations[] = {&&add, &&mix, &&shift, &&multiply, &&divide, &&invert};
#define NEXT goto * (--steps > 0 ? operations[(state >> 7) % 6] : &&done)
    NEXT;
add:
    state += 0x9e3779b9;
    NEXT;
mix:
    state ^= state >> 13 | 1;
    NEXT;
shift:
    state = state << 5 | state >> 27;
    NEXT;
multiply:
    state *= 2654435761;
    NEXT;
divide:
    state += state / (steps % 7 + 1);
    NEXT;
invert:
    state = ~state + steps;
    NEXT;
done:
    return state;
}

__attribute__((noinline)) static unsigned two_ways_in(unsigned state, int steps) {
    if (state & 16) {
        goto middle;
    }
    while (steps-- > 0) {
        state = state * 5 + 1;
    middle:
        state ^= state >> 3;
    }
    return state;
}

int main(void) {
    unsigned state = 1;
    for (int round = 0; round < 3000; round++) {
        state = two_ways_in(interpret(state + round, round % 200), round % 50);
    }
    printf("%u\n", state);
}
