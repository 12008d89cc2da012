// Has the provider run each case that is named. One thread that has never been in it ends the
// process, after a child that shares the memory has ended its own.

#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void run_case(const char *name);

static void *finish(void *unused) {
    (void)unused;
    puts("passed");
    exit(0);
}

int main(int argc, char **argv) {
    if (chdir(dirname(argv[0])) != 0) {
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        run_case(argv[i]);
    }
    if (vfork() == 0) {
        _exit(0);
    }
    fputs("the child has ended\n", stdout);
    fflush(stdout);
    pthread_t thread;
    pthread_create(&thread, NULL, finish, NULL);
    pthread_join(thread, NULL);
}
