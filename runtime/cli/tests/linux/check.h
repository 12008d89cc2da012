// What the syscall tests share. Each must pass on Linux itself before it says anything about gex.

#pragma once

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define MILLISECOND 1000000L

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s is false (errno: %m)\n", __FILE__, __LINE__, #condition);   \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

#define FAILS(call, error) CHECK((long)(call) == -1 && errno == (error))

static inline long monotonic(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

static inline struct timespec timespec_of(long nanoseconds) {
    return (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static inline void put(int fd, const char *text) {
    CHECK(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
}

// Whether one read gives exactly `text`.
static inline int reads(int fd, const char *text) {
    char buffer[256] = {0};
    return read(fd, buffer, sizeof buffer - 1) >= 0 && strcmp(buffer, text) == 0;
}

static inline int status_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}
