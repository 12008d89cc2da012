// A little of what a C library does through the kernel and the x87.

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turn;

static void *take_turns(void *own) {
    pthread_mutex_lock(&mutex);
    for (int round = 0; round < 200; round++) {
        while (turn % 4 != (long)own) {
            pthread_cond_wait(&changed, &mutex);
        }
        turn++;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void on_signal(int number) {
    turn += number;
}

int main(int argc, char **) {
    pthread_t threads[4];
    for (long at = 0; at < 4; at++) {
        pthread_create(&threads[at], NULL, take_turns, (void *)at);
    }
    for (int at = 0; at < 4; at++) {
        pthread_join(threads[at], NULL);
    }
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    long double x = strtold("0.7", NULL) * argc;
    printf("%ld %d %.25Lg %.25Lg\n", turn, WEXITSTATUS(system("exit 6")), x / 3, sqrtl(x));
    printf("%.17Lg %.17Lg %.17Lg %.17Lg\n", expl(x), logl(x), atanl(x), fmodl(1e30L, x));
}
