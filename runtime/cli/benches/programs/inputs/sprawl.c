// One function of STATEMENTS branches, each of which is taken in some call and not in another.

#define TEXT(value) #value
#define REPEAT(count) ".rept " TEXT(count) "\n"

static __attribute__((noinline)) unsigned sprawl(unsigned *value) {
    unsigned sum = 0;
    __asm__ volatile(REPEAT(STATEMENTS) "roll (%1); jc 1f; add (%1), %0; xor $7, %0; 1:\n.endr"
                     : "+r"(sum)
                     : "r"(value)
                     : "memory", "cc");
    return sum;
}

int main(void) {
    for (unsigned round = 0; round < 2000; round++) {
        unsigned value = round * 2654435761u;
        sprawl(&value);
    }
}
