// Misuses of fibers, chosen by the first argument. Each must stop the run before it prints
// "survived".

#include <gex/fiber.h>
#include <gex/provider.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define NAMED __attribute__((noinline, disable_tail_calls))

static struct gex_fiber *home;
// The first is there to be overwritten.
static char stacks[2][1 << 16];
#define stack stacks[1]
static volatile int sink, depth = 1000;

NAMED static void yield(void *unused) {
    gex_fiber_switch(home);
}

NAMED static void left_out(void *unused) {
    yield(0);
    puts("survived");
}

NAMED static void big_frames(void *unused) {
    volatile char frame[1000] = {0};
    if (depth-- > 0) {
        big_frames(0);
    }
    sink = frame[0];
}

NAMED static void big_array(void *unused) {
    volatile char array[depth * 1000];
    array[0] = 1;
    yield((void *)array);
}

// It calls nothing, so the compiler leaves the stack pointer alone.
NAMED static void fill_array(void) {
    volatile char array[depth * 100];
    for (size_t i = 0; i < sizeof array; i++) {
        array[i] = 0;
    }
}

NAMED static void leaf_array(void *unused) {
    fill_array();
    yield(0);
}

// It has no frame on the C stack, but its locals must go there when it is suspended.
NAMED static void many_locals(void *unused) {
    long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink, h = sink;
    long i = sink, j = sink, k = sink, l = sink, m = sink, n = sink, o = sink, p = sink;
    depth-- > 0 ? many_locals(0) : yield(0);
    sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h;
    sink = i, sink = j, sink = k, sink = l, sink = m, sink = n, sink = o, sink = p;
}

NAMED static enum gex_outcome compare(struct gex_closure *self, struct gex_frame *frame) {
    yield(0);
    return GEX_RETURNED;
}

NAMED static void guest_frames(void *unused) {
    static struct gex_closure closure = {compare};
    char pair[2];
    gex_call_guest_words(gex_guest_symbol("qsort"), (uint64_t)pair, 2, 1,
                         gex_make_callback(&closure));
}

static void nothing(void *unused) {}

static void destroy_self(void *unused) {
    gex_fiber_destroy(gex_fiber_current());
}

static void *switch_to(void *fiber) {
    gex_fiber_switch(fiber);
    return 0;
}

static void on_another_thread(void *fiber) {
    pthread_t thread;
    pthread_create(&thread, 0, switch_to, fiber ? fiber : gex_fiber_current());
    pthread_join(thread, 0);
}

static struct gex_fiber *run(void (*entry)(void *)) {
    struct gex_fiber *fiber = gex_fiber_create(stack, sizeof stack, entry, 0);
    gex_fiber_switch(fiber);
    return fiber;
}

static void finished(void *unused) {
    gex_fiber_switch(run(nothing));
}

static void destroyed(void *unused) {
    struct gex_fiber *fiber = run(yield);
    gex_fiber_destroy(fiber);
    gex_fiber_switch(fiber);
}

static ucontext_t caller, callee;

static void bounce(void) {
    for (;;) {
        swapcontext(&callee, &caller);
    }
}

static void enter(void (*function)(void), size_t size) {
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    makecontext(&callee, function, 0);
    swapcontext(&caller, &callee);
}

static void stale_context(void *unused) {
    enter(bounce, sizeof stack);
    ucontext_t old = callee;
    swapcontext(&caller, &callee);
    swapcontext(&caller, &old);
}

static void tiny_stack(void *unused) {
    enter(bounce, 100);
}

static void take_a_double(double value) {
    sink = value;
}

static void float_argument(void *unused) {
    enter((void (*)(void))take_a_double, sizeof stack);
}

static void blank_context(void *unused) {
    setcontext(&callee);
}

static void running_elsewhere(void *unused) {
    run(on_another_thread);
}

static void foreign_own_fiber(void *unused) {
    on_another_thread(home);
}

#define IN_A_FIBER(name) {#name, name, true}
#define DIRECTLY(name) {#name, name, false}

static const struct {
    const char *name;
    void (*function)(void *);
    bool is_in_a_fiber;
} mishaps[] = {
    IN_A_FIBER(left_out),     IN_A_FIBER(big_frames),      IN_A_FIBER(big_array),
    IN_A_FIBER(leaf_array),   IN_A_FIBER(many_locals),     IN_A_FIBER(guest_frames),
    IN_A_FIBER(destroy_self), DIRECTLY(finished),          DIRECTLY(destroyed),
    DIRECTLY(stale_context),  DIRECTLY(tiny_stack),        DIRECTLY(float_argument),
    DIRECTLY(blank_context),  DIRECTLY(running_elsewhere), DIRECTLY(foreign_own_fiber),
};

int main(int count, char **words) {
    home = gex_fiber_current();
    for (size_t i = 0; i < sizeof mishaps / sizeof *mishaps; i++) {
        if (strcmp(words[1], mishaps[i].name) == 0) {
            mishaps[i].is_in_a_fiber ? (void)run(mishaps[i].function) : mishaps[i].function(0);
        }
    }
    puts("survived");
    return 0;
}
