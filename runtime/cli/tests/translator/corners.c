// What single instructions on random states cannot show: traps, saved environments, selectors, and
// a block that changes itself.

#define _GNU_SOURCE
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROUNDS = 1500 };

static unsigned long seen;

static void note(unsigned long value) {
    seen = seen * 31 + value;
}

static void report(const char *what) {
    printf("%s %lx\n", what, seen);
    seen = 0;
}

// RCX says where to go on, and RIP is noted as its distance from there.
static void on_trap(int number, siginfo_t *info, void *context) {
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    greg_t *registers = machine->gregs;
    note(number * 1000 + info->si_code);
    note(registers[REG_RCX] - registers[REG_RIP]);
    note(registers[REG_RSI] * 7 + registers[REG_TRAPNO]);
    registers[REG_RIP] = registers[REG_RCX];
    machine->fpregs->swd &= 0x7f00;
}

#define TRAP(code, value)                                                                          \
    __asm__ volatile("lea 1f(%%rip), %%rcx; lea 3(%0), %%rsi; " code "; 1:" ::"r"((long)(value))   \
                     : "rax", "rcx", "rdx", "rsi", "xmm0", "xmm1", "cc", "memory")

__attribute__((noinline)) static void integer_traps(long round) {
    TRAP("xor %%edx, %%edx; mov %%rsi, %%rax; and $3, %%esi; div %%rsi", round);
    TRAP("mov $1 << 31, %%eax; cltd; or $-2, %%esi; idiv %%esi", round);
    if (round % 50 == 0) {
        TRAP("int3", round);
        TRAP("ud2", round);
        TRAP("hlt", round);
        TRAP("mov $0x1234, %%eax; mov %%eax, %%es", round);
    }
}

static void float_exceptions(void) {
    static volatile double values[] = {0, 1, 3, 1e308, 1e-308, __builtin_inf()}, sink;
    static volatile long double wide;
    for (int round = 0; round < ROUNDS; round++) {
        feclearexcept(FE_ALL_EXCEPT);
        sink = values[round % 6] / values[round / 6 % 6];
        note(fetestexcept(FE_ALL_EXCEPT));
        feclearexcept(FE_ALL_EXCEPT);
        wide = (long double)values[round % 6] / values[round / 6 % 6];
        note(fetestexcept(FE_ALL_EXCEPT));
    }
    (void)sink, (void)wide;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO);
    TRAP("cvtsi2sd %%rsi, %%xmm0; xorpd %%xmm1, %%xmm1; divsd %%xmm1, %%xmm0", 1);
    TRAP("fld1; fldz; fdivr %%st(1), %%st; inc %%rsi; fwait", 1);
    __asm__ volatile("fninit");
    fesetenv(FE_DFL_ENV);
}

static void environments(void) {
    unsigned char image[108];
    _Alignas(16) unsigned char area[512];
    long double values[2];
    __asm__ volatile("fldpi; fldz; fnsave %0; fld1; frstor %0; fnstenv %0; fldenv %0; fxsave %1;"
                     "fstpt %2; fstpt %3"
                     : "+m"(image), "=m"(area), "=m"(values[0]), "=m"(values[1]));
    for (int at = 0; at < 12; at++) {
        note(image[at] * 256 + area[at < 5 ? at : at + 44]);
    }
    note(values[0] * 1e6 + values[1] * 1e15);
}

static void selectors(void) {
    unsigned long code, data, loaded;
    __asm__ volatile("mov %%cs, %0; mov %%ss, %1; mov %k1, %%es; mov %%es, %2;"
                     "mov %%rsp, %%rax; sub $128, %%rsp; push %1; push %%rax; pushfq; push %0;"
                     "lea 1f(%%rip), %%rax; push %%rax; iretq; ud2; 1:"
                     : "=r"(code), "=r"(data), "=r"(loaded)::"rax");
    note(code << 32 | data << 16 | loaded);
}

// mov [rsi], dil; mov eax, 0; ret, where RSI points at that zero.
static void changing_itself(void) {
    unsigned char *code =
        mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, (unsigned char[]){0x40, 0x88, 0x3e, 0xb8, 0, 0, 0, 0, 0xc3}, 9);
    for (int round = 0; round < 3 * ROUNDS; round++) {
        note(((int (*)(int, void *))code)(round / ROUNDS + 1, code + 4));
        if (round == ROUNDS / 2) {
            usleep(50000);
        }
    }
}

int main(void) {
    int numbers[] = {SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    for (int at = 0; at < 4; at++) {
        sigaction(numbers[at], &action, 0);
    }
    for (long round = 0; round < ROUNDS; round++) {
        integer_traps(round);
    }
    report("integer traps");
    float_exceptions();
    report("float exceptions");
    environments();
    report("environments");
    selectors();
    report("selectors");
    changing_itself();
    report("changing itself");
}
