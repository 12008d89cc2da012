// Each of so many threads does the same work, with calls and memory of its own.

#include <pthread.h>
#include <stdlib.h>

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void *work(void *unused) {
    unsigned seed = 1;
    for (int round = 0; round < 15000; round++) {
        int numbers[250];
        for (int index = 0; index < 250; index++) {
            numbers[index] = rand_r(&seed) % 1000;
        }
        qsort(numbers, 250, sizeof *numbers, compare);
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t second;
    int is_two = argc > 1 && atoi(argv[1]) == 2;
    if (is_two && pthread_create(&second, NULL, work, NULL)) {
        return 1;
    }
    work(NULL);
    return is_two && pthread_join(second, NULL);
}
