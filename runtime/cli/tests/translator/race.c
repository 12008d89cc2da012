// A data race, and a clock. Under a seed, both must come out the same at every tier.

#include <pthread.h>
#include <stdio.h>
#include <x86intrin.h>

static volatile unsigned long shared;

__attribute__((noinline)) static unsigned long mix(unsigned long value, unsigned long id) {
    for (unsigned long round = 0; round < value % 4; round++) {
        value = value * 31 + id;
    }
    return value + id;
}

static void *work(void *id) {
    for (int step = 0; step < 300000; step++) {
        shared = mix(shared, (unsigned long)id);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[3];
    for (long id = 0; id < 3; id++) {
        pthread_create(&threads[id], NULL, work, (void *)(id + 1));
    }
    for (int id = 0; id < 3; id++) {
        pthread_join(threads[id], NULL);
    }
    printf("%lx at %llu\n", shared, __rdtsc());
}
