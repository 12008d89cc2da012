// Threads that switch at the same time, and pass their fibers on to each other.

#include <gex/fiber.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, TASKS = 32, ROUNDS = 200, STACK = 32768 };

static struct task {
    struct gex_fiber *fiber, *caller;
    long sum, moves;
    int thread;
} tasks[TASKS];

static pthread_barrier_t turn;

__attribute__((noinline)) static long count_down(struct task *task, long depth) {
    volatile long kept = depth * (task - tasks);
    if (depth > 0) {
        return count_down(task, depth - 1) * 3 + kept;
    }
    int thread = task->thread;
    gex_fiber_switch(task->caller);
    task->moves += task->thread != thread;
    return 1;
}

static void work(void *argument) {
    struct task *task = argument;
    for (int round = 0; round < ROUNDS; round++) {
        task->sum += count_down(task, round % 7);
    }
}

static void *serve(void *argument) {
    int thread = (long)argument;
    for (int round = 0; round <= ROUNDS; round++) {
        for (int i = (thread + round) % THREADS; i < TASKS; i += THREADS) {
            tasks[i].caller = gex_fiber_current();
            tasks[i].thread = thread;
            gex_fiber_switch(tasks[i].fiber);
        }
        pthread_barrier_wait(&turn);
    }
    return 0;
}

int main(int count, char **words) {
    for (int i = 0; i < TASKS; i++) {
        tasks[i].fiber = gex_fiber_create(malloc(STACK), STACK, work, &tasks[i]);
    }
    pthread_t threads[THREADS];
    pthread_barrier_init(&turn, 0, THREADS);
    for (long i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], 0, serve, (void *)i);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], 0);
    }
    for (int i = 0; i < TASKS; i++) {
        printf("task %d: sum %ld, %ld moves, finished %d\n", i, tasks[i].sum, tasks[i].moves,
               gex_fiber_is_finished(tasks[i].fiber));
    }
    return 0;
}
