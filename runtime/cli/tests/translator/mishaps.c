// Does the one wrong or unsupported thing that its argument names.

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static long sum(long *volatile *pointers) {
    long total = 0;
    for (;; pointers++) {
        total += **pointers;
        if (total < 0) {
            return total;
        }
    }
}

int main(int argc, char **argv) {
    (void)argc;
    if (strcmp(argv[1], "instruction") == 0) {
        __asm__("vpaddd %ymm0, %ymm1, %ymm2");
    }
    if (strcmp(argv[1], "syscall") == 0) {
        return syscall(321, 0, 0, 0) == -1 ? 0 : 1;
    }
    if (strcmp(argv[1], "pointer") == 0) {
        static long zero;
        static long *pointers[1000];
        for (int index = 0; index < 999; index++) {
            pointers[index] = &zero;
        }
        pointers[999] = (long *)0x18;
        return sum(pointers);
    }
    if (strcmp(argv[1], "export") == 0) {
        ((void (*)(void))dlsym(dlopen(argv[2], RTLD_NOW), argv[3]))();
    }
    return 1;
}
