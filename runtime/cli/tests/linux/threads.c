// Threads, and the locks that glibc builds on futexes.

#include "check.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum { THREADS = 6, ROUNDS = 2000 };

static pthread_mutex_t mutex;
static long total;

static pthread_t start(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static void *count(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(pthread_mutex_lock(&mutex) == 0);
        long seen = total;
        if (i % 100 == 0) {
            sched_yield();
        }
        total = seen + 1;
        CHECK(pthread_mutex_unlock(&mutex) == 0);
    }
    return unused;
}

static void exclusion(int protocol) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    CHECK(pthread_mutex_init(&mutex, &attributes) == 0);
    total = 0;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        threads[i] = start(count, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
    CHECK(total == THREADS * ROUNDS);
}

static void *die_holding(void *held) {
    pthread_mutex_lock(held);
    return NULL;
}

static void robust_mutex(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &attributes);
    pthread_join(start(die_holding, &mutex), NULL);
    CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD);
}

static void *raise_later(void *flag) {
    usleep(2000);
    atomic_store((atomic_int *)flag, 1);
    return NULL;
}

// A thread that spins, on memory or on the clock, must let others and time move.
static void spinning(void) {
    static atomic_int flag;
    pthread_t thread = start(raise_later, &flag);
    while (!atomic_load(&flag)) {
    }
    pthread_join(thread, NULL);
    for (long end = monotonic() + MILLISECOND; monotonic() < end;) {
    }
}

static int word, other_word;

static void *sleep_on_word(void *unused) {
    CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, NULL, NULL, 2) == 0);
    return unused;
}

static void futexes(void) {
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL), EAGAIN);
    long end = monotonic() + 3 * MILLISECOND;
    struct timespec deadline = timespec_of(end);
    FAILS(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &deadline, NULL, -1), ETIMEDOUT);
    CHECK(monotonic() >= end);

    pthread_t thread = start(sleep_on_word, NULL);
    while (syscall(SYS_futex, &word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, &other_word, 0) == 0) {
        sched_yield();
    }
    CHECK(syscall(SYS_futex, &other_word, FUTEX_WAKE_BITSET_PRIVATE, 1, NULL, NULL, 1) == 0);
    int add_five = FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_EQ, 0);
    CHECK(syscall(SYS_futex, &word, FUTEX_WAKE_OP_PRIVATE, 1, 1, &other_word, add_five) == 1);
    CHECK(other_word == 5 && pthread_join(thread, NULL) == 0);
}

static void own_stack(void) {
    pthread_attr_t attributes;
    void *base;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, &base, &size);
    CHECK((size_t)((char *)&size - (char *)base) < size);
}

static void *wait_forever(void *unused) {
    pause();
    return unused;
}

int main(void) {
    exclusion(PTHREAD_PRIO_NONE);
    exclusion(PTHREAD_PRIO_INHERIT);
    robust_mutex();
    spinning();
    futexes();
    own_stack();
    // Returning must end this thread too.
    start(wait_forever, NULL);
}
