// Functions that the analysis has to tell apart.

#include <gex/fiber.h>

#define NAMED __attribute__((noinline, disable_tail_calls))

static struct gex_fiber *home;
static volatile int sink;

NAMED static float yields(float value) {
    gex_fiber_switch(home);
    return value + sink;
}

NAMED static double computes(double value) {
    return value + sink;
}

// It has the type of `computes`, but its address is not taken.
NAMED static double yields_when_named(double value) {
    return yields(value) + sink;
}

static float (*volatile yielding)(float) = yields;
static double (*volatile computing)(double) = computes;

NAMED static void calls_a_yielding_type(void) {
    sink = yielding(sink);
}

NAMED static void calls_a_harmless_type(void) {
    sink = computing(sink);
}

NAMED static void entry(void *unused) {
    calls_a_yielding_type();
    calls_a_harmless_type();
    sink = yields_when_named(sink);
}

// It switches, but only ever from the thread's own fiber.
NAMED static void schedules(struct gex_fiber *fiber) {
    while (!gex_fiber_is_finished(fiber)) {
        gex_fiber_switch(fiber);
    }
}

int main(int count, char **words) {
    static char stack[1 << 14];
    home = gex_fiber_current();
    schedules(gex_fiber_create(stack, sizeof stack, entry, 0));
    return 0;
}
