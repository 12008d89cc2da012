// fork, vfork, execve and wait.

#include "check.h"

#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>

static void forking(void) {
    static volatile int copied = 1;
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        CHECK(getppid() == parent && copied++ == 1 && reads(ends[0], "go"));
        _exit(7);
    }
    CHECK(waitpid(child, NULL, WNOHANG) == 0);
    put(ends[1], "go");
    CHECK(status_of(child) == W_EXITCODE(7, 0) && copied == 1);
    FAILS(wait(NULL), ECHILD);
}

static void killing(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    pid_t child = fork();
    while (child == 0) {
    }
    siginfo_t info;
    CHECK(kill(child, SIGTERM) == 0 && sigwaitinfo(&set, &info) == SIGCHLD);
    CHECK(info.si_pid == child && info.si_code == CLD_KILLED && status_of(child) == SIGTERM);
    FAILS(kill(child, 0), ESRCH);
}

static void executing(char *self) {
    CHECK(dup2(1, 50) == 50 && dup3(1, 51, O_CLOEXEC) == 51);
    pid_t child = vfork();
    if (child == 0) {
        execle(self, self, "child", NULL, (char *[]){"KEY=value", NULL});
        _exit(1);
    }
    CHECK(status_of(child) == W_EXITCODE(3, 0));
    CHECK(posix_spawn(&child, "/no/such/file", NULL, NULL, (char *[]){"x", NULL}, NULL) == ENOENT);
}

static void script(char *self) {
    int fd = open("script", O_WRONLY | O_CREAT, 0755);
    CHECK(dprintf(fd, "#! %s  one argument \n", self) > 0 && close(fd) == 0);
    pid_t child;
    CHECK(posix_spawn(&child, "./script", NULL, NULL, (char *[]){"x", "last", NULL}, NULL) == 0);
    CHECK(status_of(child) == W_EXITCODE(4, 0) && unlink("script") == 0);
}

static void named_pipe(void) {
    CHECK(mkfifo("pipe", 0600) == 0);
    FAILS(open("pipe", O_WRONLY | O_NONBLOCK), ENXIO);
    pid_t child = fork();
    if (child == 0) {
        put(open("pipe", O_WRONLY), "named");
        _exit(0);
    }
    int fd = open("pipe", O_RDONLY);
    CHECK(reads(fd, "named") && reads(fd, "") && status_of(child) == 0 && unlink("pipe") == 0);
}

int main(int argc, char **argv) {
    if (argc == 2) {
        CHECK(!strcmp(getenv("KEY"), "value") && close(50) == 0 && close(51) == -1);
        return 3;
    }
    if (argc == 4) {
        CHECK(!strcmp(argv[1], "one argument") && !strcmp(argv[2], "./script"));
        return 4;
    }
    forking();
    killing();
    named_pipe();
    executing(argv[0]);
    script(argv[0]);
}
