// The guest of the sandbox's tests. Its first argument says what it does.

#include "../linux/check.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void overwrite(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    put(fd, "by the guest");
    close(fd);
}

static const char *through(const char *prefix, int fd, const char *rest) {
    static char path[256];
    snprintf(path, sizeof path, "%s/%d%s", prefix, fd, rest);
    return path;
}

static void escape(const char *secret) {
    CHECK(symlink("../../../secret", "/rw/own") == 0 && mkdir("/rw/deep", 0755) == 0);
    int deep = open("/rw/deep", O_RDONLY);
    CHECK(rename("/rw/deep", "/rw/moved") == 0);
    const char *ways[] = {secret,
                          "/../secret",
                          "/rw/../secret",
                          "/ro/up/secret",
                          "/rw/absolute",
                          "/rw/relative",
                          "/rw/own",
                          "/proc/self/root/../secret",
                          "/proc/self/cwd/../secret",
                          "../../secret",
                          through("/proc/self/fd", deep, "/../../secret")};
    for (size_t at = 0; at < sizeof ways / sizeof *ways; at++) {
        FAILS(openat(deep, ways[at], O_RDWR), ENOENT);
        FAILS(chmod(ways[at], 0777), ENOENT);
        FAILS(linkat(deep, ways[at], deep, "linked", AT_SYMLINK_FOLLOW), ENOENT);
    }

    int readable = open("/ro/file", O_RDONLY), named = open("/ro/file", O_PATH);
    FAILS(open("/ro/stray", O_WRONLY | O_CREAT, 0644), EROFS);
    FAILS(open("/ro/file", O_RDONLY | O_TRUNC), EROFS);
    FAILS(open(through("/proc/self/fd", named, ""), O_WRONLY), EROFS);
    FAILS(chmod(through("/proc/self/fd", named, ""), 0777), EROFS);
    FAILS(truncate(through("/dev/fd", readable, ""), 0), EACCES);
    FAILS(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, readable, 0), EACCES);
    FAILS(link("/ro/file", "/rw/linked"), EXDEV);
    FAILS(rename("/ro/file", "/rw/taken"), EXDEV);
    FAILS(rename("/ro", "/rw/taken"), EBUSY);

    // These land in the overlay.
    CHECK(chmod(through("/proc/self/fd", open("/file", O_PATH), ""), 0777) == 0);
    overwrite("/file");
    overwrite("/rw/../stray");
    overwrite("/rw/relative");
    overwrite("/rw/made");
}

// Goes on until it has met the folder, and has missed it, many times.
static void race(void) {
    for (int met = 0, missed = 0; met < 2000 || missed < 2000;) {
        int fd = open("/rw/changing/secret", O_RDWR);
        CHECK(fd < 0 || (reads(fd, "decoy") && close(fd) == 0));
        chmod("/rw/changing/secret", 0600);
        ++*(fd < 0 ? &missed : &met);
    }
}

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static void call(int port) {
    static char bytes[8 << 20];
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, &address, sizeof address) != 0) {
        printf("%m\n");
        return;
    }
    CHECK(write(fd, bytes, sizeof bytes) == sizeof bytes && shutdown(fd, SHUT_WR) == 0);
    CHECK(recv(fd, bytes, 100, MSG_WAITALL) > 0 && puts(bytes) > 0);
}

static int announce(int kind) {
    struct sockaddr_in address = loopback(0);
    int fd = socket(AF_INET, kind, 0);
    CHECK(bind(fd, &address, sizeof address) == 0 && (kind == SOCK_DGRAM || listen(fd, 1) == 0));
    CHECK(getsockname(fd, &address, &(socklen_t){sizeof address}) == 0);
    dprintf(1, "%d\n", ntohs(address.sin_port));
    return fd;
}

static void serve(void) {
    int client = accept(announce(SOCK_STREAM), NULL, NULL);
    put(client, "hello");
    close(client);
    struct pollfd polled = {announce(SOCK_DGRAM), POLLIN, 0};
    struct sockaddr_in from;
    char text[8];
    CHECK(poll(&polled, 1, -1) == 1);
    CHECK(recvfrom(polled.fd, text, 8, 0, &from, &(socklen_t){sizeof from}) == 4);
    CHECK(sendto(polled.fd, text, 4, 0, &from, sizeof from) == 4);
}

static void seek(void) {
    CHECK(reads(0, "original") && lseek(0, -5, SEEK_END) == 3);
    CHECK(strcmp(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, 0, 0), "original") == 0);
    FAILS(write(open("/dev/stdin", O_RDWR | O_TRUNC), "x", 1), EBADF);
    FAILS(fchmod(0, 0777), EROFS);
}

static void on_interrupt(int) {
    put(1, "interrupted\n");
}

static void wait_for_ever(void) {
    signal(SIGINT, on_interrupt);
    put(1, "waiting\n");
    for (;;) {
        pause();
    }
}

// Two processes can each map 12 GiB. The third would pass the limit on all of them.
static void take_memory(int depth) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = depth < 2 ? fork() : -1;
    if (child == 0) {
        CHECK(reads(ends[0], "go"));
        take_memory(depth + 1);
        _exit(0);
    }
    void *pages = mmap(NULL, 12L << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(depth < 2 ? pages != MAP_FAILED : pages == MAP_FAILED && errno == ENOMEM);
    put(ends[1], "go");
    CHECK(child < 0 || (status_of(child) == 0 && munmap(pages, 12L << 30) == 0));
}

static void greed(void) {
    take_memory(0);
    static int unreaped;
    while (vfork() > 0) {
        unreaped++;
    }
    if (getppid() != 1) {
        _exit(0);
    }
    CHECK(errno == EAGAIN && unreaped == 255);
}

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "escape")) {
        escape(argv[2]);
    } else if (!strcmp(argv[1], "race")) {
        race();
    } else if (!strcmp(argv[1], "call")) {
        call(atoi(argv[2]));
    } else if (!strcmp(argv[1], "serve")) {
        serve();
    } else if (!strcmp(argv[1], "seek")) {
        seek();
    } else if (!strcmp(argv[1], "wait")) {
        wait_for_ever();
    } else if (!strcmp(argv[1], "greed")) {
        greed();
    } else {
        for (int at = 2; at < argc; at++) {
            overwrite(argv[at]);
        }
    }
}
