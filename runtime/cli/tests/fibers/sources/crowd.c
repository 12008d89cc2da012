// 10,000 fibers make a million switches in a random order, at random depths. Each checks the values
// that it keeps in wasm locals and on its C stack.

#include <gex/fiber.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIBERS = 10000, SWITCHES = 1000000, STACK = 8192, WORDS = 9 };

static struct gex_fiber *fibers[FIBERS];
static uint64_t state = 1, digest;
static long switches, damaged, finished;

static uint64_t draw(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 24;
}

static void descend(long self, int depth);
static void (*volatile descend_indirectly)(long, int) = descend;

__attribute__((noinline)) static void descend(long self, int depth) {
    volatile uint64_t words[WORDS];
    uint64_t wide = draw();
    for (int i = 0; i < WORDS; i++) {
        words[i] = wide + i * self;
    }
    // Read back, so that they cannot be worked out again after the switch.
    uint32_t narrow = words[1];
    float single = words[2];
    double real = words[3];

    if (depth > 0) {
        (wide & 1 ? descend : descend_indirectly)(self, depth - 1);
    } else if (switches < SWITCHES) {
        switches++;
        gex_fiber_switch(fibers[(self + 1 + draw() % (FIBERS - 1)) % FIBERS]);
    }

    for (int i = 0; i < WORDS; i++) {
        damaged += words[i] != wide + i * self;
    }
    damaged += narrow != (uint32_t)words[1] || single != (float)words[2] || real != words[3];
    digest = digest * 31 + wide + narrow + depth;
}

static void live(void *argument) {
    long self = (long)argument;
    while (switches < SWITCHES) {
        descend(self, draw() % 8);
        damaged += gex_fiber_current() != fibers[self];
    }
    finished++;
}

int main(int count, char **words) {
    char *stacks = malloc((size_t)FIBERS * STACK);
    for (long i = 0; i < FIBERS; i++) {
        fibers[i] = gex_fiber_create(stacks + i * STACK, STACK, live, (void *)i);
    }
    for (int i = 0; i < FIBERS; i++) {
        while (!gex_fiber_is_finished(fibers[i])) {
            gex_fiber_switch(fibers[i]);
        }
        gex_fiber_destroy(fibers[i]);
    }
    printf("%ld fibers, %ld switches, %ld damaged, digest %lx\n", finished, switches, damaged,
           digest);
    return 0;
}
