// Handlers, masks, restarts, alternate stacks, faults and timers.

#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t caught;
static siginfo_t last;
static char *handler_stack;
static int ends[2];

static void note(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    last = *info;
    handler_stack = __builtin_frame_address(0);
    caught++;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(signal, &action, NULL) == 0);
    caught = 0;
}

static sigset_t only(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static void tick_every(long microseconds) {
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static void masks(void) {
    handle(SIGUSR1, note, 0);
    sigset_t blocked = only(SIGUSR1), open = only(SIGUSR2), now;
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR1) == 0 && caught == 0);
    CHECK(sigpending(&now) == 0 && sigismember(&now, SIGUSR1));
    FAILS(sigsuspend(&open), EINTR);
    sigprocmask(SIG_UNBLOCK, &blocked, &now);
    CHECK(caught == 1 && sigismember(&now, SIGUSR1) && !sigismember(&now, SIGUSR2));
}

static void queueing(void) {
    sigset_t set = only(SIGRTMIN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (int value = 1; value <= 2; value++) {
        CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = value}) == 0);
    }
    for (int value = 1; value <= 2; value++) {
        CHECK(sigwaitinfo(&set, &last) == SIGRTMIN && last.si_value.sival_int == value);
    }
    FAILS(sigtimedwait(&set, NULL, &(struct timespec){0, MILLISECOND}), EAGAIN);
}

static void feed_on_third(int signal, siginfo_t *info, void *context) {
    note(signal, info, context);
    if (caught == 3) {
        put(ends[1], "fed");
    }
}

static void restarts(void) {
    CHECK(pipe(ends) == 0);
    handle(SIGALRM, note, 0);
    tick_every(2000);
    FAILS(read(ends[0], &(char){0}, 1), EINTR);
    handle(SIGALRM, feed_on_third, SA_RESTART);
    CHECK(reads(ends[0], "fed"));
    struct timespec left;
    FAILS(nanosleep(&(struct timespec){1000, 0}, &left), EINTR);
    CHECK(left.tv_sec > 0);
    tick_every(0);
}

static void clobber(int signal, siginfo_t *info, void *context) {
    note(signal, info, context);
    __asm__ volatile("xorps %%xmm1, %%xmm1; xor %%r11d, %%r11d" ::: "xmm1", "r11");
}

// A signal that comes between any two instructions leaves registers and flags as they were.
static void interrupted_computation(void) {
    handle(SIGALRM, clobber, 0);
    tick_every(1000);
    long kept;
    char carry;
    __asm__ volatile("mov $21, %%r11; movq %%r11, %%xmm1; stc\n"
                     "1: mov %2, %%ecx; dec %%ecx; jle 1b\n"
                     "setc %1; movq %%xmm1, %0; add %%r11, %0"
                     : "=&r"(kept), "=&q"(carry)
                     : "m"(caught)
                     : "rcx", "r11", "xmm1", "cc");
    tick_every(0);
    CHECK(kept == 42 && carry);
}

static void alternate_stack(void) {
    static char stack[64 << 10];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    handle(SIGUSR1, note, SA_ONSTACK | SA_RESETHAND);
    raise(SIGUSR1);
    CHECK((size_t)(handler_stack - stack) < sizeof stack && signal(SIGUSR1, SIG_IGN) == SIG_DFL);
}

// Goes on after the faulting instruction, which takes two bytes, with its address in rax.
static void skip(int signal, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    note(signal, info, context);
    registers[REG_RAX] = registers[REG_RIP];
    registers[REG_RIP] += 2;
}

#define CHECK_FAULT(instruction, signal)                                                           \
    do {                                                                                           \
        long reported = 0, actual;                                                                 \
        handle(signal, skip, 0);                                                                   \
        __asm__ volatile("lea 1f(%%rip), %1; 1: " instruction                                      \
                         : "+a"(reported), "=&D"(actual)                                           \
                         : "c"(0L)                                                                 \
                         : "rdx", "memory");                                                       \
        CHECK(caught == 1 && reported == actual);                                                  \
    } while (0)

static void faults(void) {
    CHECK_FAULT("ud2", SIGILL);
    CHECK_FAULT("div %%ecx", SIGFPE);
    CHECK_FAULT("mov (%%rcx), %%edx", SIGSEGV);
    CHECK(last.si_addr == NULL && last.si_code == SEGV_MAPERR);
}

static void *block_in_read(void *unused) {
    CHECK(pipe(ends) == 0);
    reads(ends[0], "");
    return unused;
}

static void cancellation(void) {
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, block_in_read, NULL) == 0);
    usleep(2000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}

static void posix_timer(void) {
    sigset_t set = only(SIGUSR2);
    sigprocmask(SIG_BLOCK, &set, NULL);
    struct sigevent event = {.sigev_signo = SIGUSR2, .sigev_value.sival_int = 77};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    long end = monotonic() + 3 * MILLISECOND;
    struct itimerspec setting = {.it_value = timespec_of(end)};
    CHECK(timer_settime(timer, TIMER_ABSTIME, &setting, NULL) == 0);
    CHECK(sigwaitinfo(&set, &last) == SIGUSR2 && last.si_value.sival_int == 77);
    CHECK(monotonic() >= end);
}

int main(void) {
    masks();
    queueing();
    restarts();
    interrupted_computation();
    alternate_stack();
    faults();
    cancellation();
    posix_timer();
}
