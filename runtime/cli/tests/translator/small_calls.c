// Small functions that are worth inlining, and that change their habits once they have been.
// With an argument it prints the clock too, which under a seed counts ticks.

#include <setjmp.h>
#include <stdio.h>
#include <time.h>

#define OPAQUE __attribute__((noipa))

enum { ROUNDS = 200000, TRAINING = 150000 };

// One answers in the carry flag. The other returns past its caller's next instruction if asked to.
__asm__("is_below: cmp %esi, %edi; ret\n"
        "maybe_skip: test %edi, %edi; jz 1f; addq $2, (%rsp); 1: cmp %esi, %edx; ret\n"
        "through_flags: xor %eax, %eax; call is_below; adc $7, %eax; ret\n"
        "through_return: mov %esi, %eax; call maybe_skip; not %eax; sbb $0, %eax; ret\n");
unsigned through_flags(unsigned a, unsigned b);
unsigned through_return(int skips, unsigned a, unsigned b);

static jmp_buf escape;

OPAQUE static unsigned twist(unsigned x) {
    return x * 3 + 1;
}

OPAQUE static unsigned turn(unsigned x) {
    return x << 7 | x >> 25;
}

static unsigned (*choose(void))(unsigned) {
    return turn;
}

// An IFUNC is called through the PLT, even from its own file.
unsigned through_plt(unsigned x) __attribute__((ifunc("choose")));

OPAQUE static unsigned tail_calls(unsigned x) {
    return through_plt(x + 5);
}

OPAQUE static unsigned loops_and_nests(unsigned x) {
    for (unsigned i = x % 4; i > 0; i--) {
        x = twist(x);
    }
    return x + 1;
}

OPAQUE static unsigned has_a_long_rare_path(unsigned x, int is_rare) {
    if (is_rare) {
#pragma GCC unroll 40
        for (int i = 0; i < 40; i++) {
            x = x & 1 << i % 8 ? twist(x) : turn(x);
        }
        if (x % 16 == 0) {
            longjmp(escape, 1);
        }
    }
    return x ^ 0x55;
}

OPAQUE static unsigned recurses(unsigned x, int depth) {
    return depth == 0 ? x : turn(recurses(x + 1, depth - 1));
}

OPAQUE static unsigned call_all(unsigned x, int has_changed, unsigned (*pointer)(unsigned)) {
    x += through_flags(x, turn(x));
    x += through_return(has_changed, x, twist(x));
    x += pointer(x) + through_plt(x) + tail_calls(x) + loops_and_nests(x);
    return has_a_long_rare_path(recurses(x, x % 5), has_changed) + 1;
}

int main(int argc, char **) {
    static unsigned total, round, escapes;
    if (setjmp(escape)) {
        escapes++;
    }
    while (++round < ROUNDS) {
        int has_changed = round > TRAINING && round % 3 == 0;
        total += call_all(turn(total) + round, has_changed, has_changed ? turn : twist);
    }
    printf("%x after %u escapes\n", total, escapes);
    if (argc > 1) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        printf("%ld.%09ld\n", now.tv_sec, now.tv_nsec);
    }
}
