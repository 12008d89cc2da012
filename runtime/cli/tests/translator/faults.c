// A hot function meets a null pointer, and the handler must see every register as it then was. The
// function runs from this file or, with an argument, from a writable copy as a JIT's code would.

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern char hot_start[], hot_end[];
__asm__(".intel_syntax noprefix\n"
        "hot_start: lea rdx, [rsi + rsi * 4]\n"
        "    movq xmm1, rdx\n"
        "    cmp rsi, 2500\n"
        "    mov rax, [rdi]\n"
        "    xor edx, edx\n"
        "    ret\n"
        "hot_end:\n"
        ".att_syntax");

static char *code;
static unsigned long seen;

static void on_fault(int number, siginfo_t *info, void *context) {
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    greg_t *registers = machine->gregs;
    seen = seen * 31 + number + (long)info->si_addr + registers[REG_RDX];
    seen = seen * 31 + (registers[REG_EFL] & 0x8d5) + machine->fpregs->_xmm[1].element[0];
    seen = seen * 31 + ((char *)registers[REG_RIP] - code);
    registers[REG_RDI] = (greg_t)&seen;
}

int main(int argc, char **argv) {
    (void)argv;
    code = hot_start;
    if (argc > 1) {
        code =
            mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(code, hot_start, hot_end - hot_start);
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, 0);
    unsigned long total = 0;
    for (long round = 1; round <= 5000; round++) {
        total += ((long (*)(void *, long))code)(round % 100 ? &seen : (void *)8, round);
        if (round == 1000) {
            usleep(50000);
        }
    }
    printf("%lx %lx\n", seen, total);
}
