// Hot functions whose callees change MXCSR under them, and sometimes leave it changed.

#include <emmintrin.h>
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static void set_mode(unsigned mode) {
    _mm_setcsr(0x1f80 | mode);
}

__attribute__((noinline)) static unsigned sample(int round) {
    volatile float tiny = 1e-38f, divisor = 3 + round % 5;
    float results[2] = {tiny / divisor, 1 / divisor};
    unsigned bits[2];
    memcpy(bits, results, sizeof bits);
    // A result goes on to be an operand, as it is and then as half of a double.
    __m128 product = _mm_mul_ps(_mm_setr_ps(tiny, 1, -tiny, 0), _mm_set1_ps(results[1]));
    __m128 swapped = _mm_shuffle_ps(product, _mm_set1_ps(tiny / 1024), _MM_SHUFFLE(0, 1, 2, 3));
    __m128d wide = _mm_castps_pd(_mm_mul_ps(swapped, _mm_set1_ps(1e10f)));
    __v4su lanes = (__v4su)_mm_add_pd(wide, wide) ^ (__v4su)_mm_mul_pd((__m128d)product, wide);
    return bits[0] * 7 + bits[1] + lanes[0] + lanes[1] * 3 + lanes[2] * 5 + lanes[3] * 9;
}

// Each result is just short of the least normal number, and rounds to it unless it is flushed.
__attribute__((noinline)) static unsigned nearly_normal(void) {
    volatile float least = 0x1p-126f, nearly_one = 0x1.fffffep-1f, large = 0x1p126f;
    volatile double wide = 0x1.fffffep-127, wide_least = 0x1p-1022, wide_one = 0x1.fffffffffffffp-1;
    volatile float results[] = {least * nearly_one, nearly_one / large, wide};
    volatile double product = wide_least * wide_one;
    return (results[0] == 0) + 2 * (results[1] == 0) + 4 * (results[2] == 0) + 8 * (product == 0);
}

__attribute__((noinline)) static unsigned across_a_change(int round) {
    static const unsigned modes[] = {0, 0x8040, 0, 0x2000, 0x8000, 0x4000, 0x40};
    unsigned before = sample(round);
    set_mode(modes[round % 7]);
    return before * 3 + sample(round) + nearly_normal();
}

int main(void) {
    unsigned total = 0;
    for (int round = 0; round < 100000; round++) {
        total = total * 31 + across_a_change(round) + sample(round);
    }
    set_mode(0);
    printf("%x\n", total);
}
