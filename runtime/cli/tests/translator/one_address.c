// Two libraries at one address: one after the other, and then in two processes at once.

#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *first_address;

// Runs the library for long enough to get it compiled.
static long exercise(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    long (*step)(long) = dlsym(library, "step"), value = 1;
    first_address = first_address ?: step;
    assert(step == first_address);
    for (int call = 0; call < 4000; call++) {
        value = step(value);
        if (call % 1000 == 500) {
            usleep(20000);
        }
    }
    assert(dlclose(library) == 0);
    return value;
}

int main(int, char **libraries) {
    for (int round = 0; round < 4; round++) {
        printf("%lx\n", exercise(libraries[1 + round % 2]));
    }
    fflush(stdout);
    pid_t child = fork();
    long value = exercise(libraries[child == 0 ? 1 : 2]);
    assert(child == 0 || waitpid(child, NULL, 0) == child);
    printf("%lx\n", value);
}
