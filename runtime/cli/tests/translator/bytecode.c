// A threaded interpreter that is called once, and that meets new opcodes long after it got hot.
// With an argument it prints the time too, which under a seed counts every tick.

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { LENGTH = 64, ROUNDS = 24000, OPCODES = 8 };

static __attribute__((noipa)) unsigned interpret(const char *text) {
    static void *const handlers[] = {&&add,  &&shift,  &&measure, &&divide,
                                     &&spin, &&choose, &&negate,  &&enter};
    unsigned value = 1, step = 0, count = 0;
#define NEXT                                                                                       \
    if (++step == LENGTH * ROUNDS) {                                                               \
        return value;                                                                              \
    }                                                                                              \
    goto *handlers[(value >> 7) % (1 + step / (LENGTH * ROUNDS / OPCODES))]
    NEXT;
add:
    value = value * 69069 + step;
    NEXT;
shift:
    value ^= value << 13 | step;
    NEXT;
measure:
    value += 977 * strlen(text + value % 8);
    NEXT;
divide:
    value += 0xfedcba98 / (value % 1000 + 1);
    NEXT;
spin:
    for (count = value % 4; count > 0; count--) {
        value *= 3;
    within:
        value += count << 9;
    }
    value += 1234567;
    NEXT;
choose:
    value += (int)value < (int)step ? 999 : value == step ? 7777 : 33333;
    NEXT;
negate:
    value = 5555 - value * 5;
    NEXT;
enter:
    count = 2;
    goto within;
}

int main(int argc, char **) {
    printf("%u\n", interpret("a text to measure"));
    struct timespec now;
    if (argc > 1 && clock_gettime(CLOCK_MONOTONIC, &now) == 0) {
        printf("%ld.%09ld\n", now.tv_sec, now.tv_nsec);
    }
}
