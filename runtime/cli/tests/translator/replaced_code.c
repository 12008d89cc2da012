// Different code at one address: mapped from files, rewritten under W^X, and rewritten in place.

#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, ROUNDS = 4, CALLS = 3000 };

// lea eax, [rdi + addend]; ret
static void assemble(unsigned char *code, int addend) {
    memcpy(code, (unsigned char[]){0x8d, 0x47, addend, 0xc3}, 4);
}

// Calls it often enough to get it compiled, and gives the compiler time.
static void exercise(const char *how, void *code) {
    int total = 0;
    for (int call = 0; call < CALLS; call++) {
        total = ((int (*)(int))code)(total);
        if (call == CALLS / 2) {
            usleep(30000);
        }
    }
    printf("%s %d\n", how, total);
}

int main(void) {
    unsigned char *page = mmap(0, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 1; round <= ROUNDS; round++) {
        unsigned char code[PAGE] = {0};
        assemble(code, round);
        int file = memfd_create("code", 0);
        if (write(file, code, PAGE) != PAGE) {
            return 1;
        }
        munmap(page, PAGE);
        exercise("file", mmap(page, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0));
    }
    for (int round = 1; round <= ROUNDS; round++) {
        mprotect(page, PAGE, PROT_READ | PROT_WRITE);
        assemble(page, 10 + round);
        mprotect(page, PAGE, PROT_READ | PROT_EXEC);
        exercise("protected", page);
    }
    mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    for (int round = 1; round <= ROUNDS; round++) {
        assemble(page, 20 + round);
        exercise("writable", page);
    }
}
