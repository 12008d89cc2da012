// Hot functions whose callees change MXCSR under them, and sometimes leave it changed.

#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

__attribute__((noinline)) static void set_mode(unsigned mode) {
    _mm_setcsr(0x1f80 | mode);
}

__attribute__((noinline)) static unsigned sample(int round) {
    volatile float tiny = 1e-38f, divisor = 3 + round % 5;
    float results[2] = {tiny / divisor, 1 / divisor};
    unsigned bits[2];
    memcpy(bits, results, sizeof bits);
    return bits[0] * 7 + bits[1];
}

__attribute__((noinline)) static unsigned across_a_change(int round) {
    static const unsigned modes[] = {0, 0x8040, 0, 0x2000, 0x8000, 0x4000, 0};
    unsigned before = sample(round);
    set_mode(modes[round % 7]);
    return before * 3 + sample(round);
}

int main(void) {
    unsigned total = 0;
    for (int round = 0; round < 100000; round++) {
        total = total * 31 + across_a_change(round) + sample(round);
    }
    set_mode(0);
    printf("%x\n", total);
}
