// Calls that reach a program, a signal or another file through a descriptor, and bad pointers.

#include "check.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static int create(const char *text) {
    int fd = open("file", O_RDWR | O_CREAT | O_TRUNC, 0600);
    put(fd, text);
    return fd;
}

static void sending_a_file(void) {
    int fd = create("0123456789"), ends[2];
    off_t offset = 6;
    CHECK(pipe(ends) == 0 && sendfile(ends[1], fd, &offset, 100) == 4 && offset == 10);
    CHECK(lseek(fd, 1, SEEK_SET) == 1 && sendfile(ends[1], fd, NULL, 2) == 2);
    CHECK(reads(ends[0], "678912") && lseek(fd, 0, SEEK_CUR) == 3);
    CHECK(lseek(fd, 2, SEEK_DATA) == 2 && lseek(fd, 2, SEEK_HOLE) == 10);
    FAILS(lseek(fd, 10, SEEK_DATA), ENXIO);
}

static void naming_only(void) {
    struct stat status;
    char target[8];
    CHECK(close(create("")) == 0 && fchmodat(AT_FDCWD, "file", 0640, AT_SYMLINK_NOFOLLOW) == 0);
    CHECK(chmod("file", 0600) == 0 && fchmodat(AT_FDCWD, "file", 0755, AT_SYMLINK_NOFOLLOW) == 0);
    CHECK(stat("file", &status) == 0 && (status.st_mode & 0777) == 0755);
    CHECK(symlink("file", "link") == 0);
    CHECK(readlinkat(open("link", O_PATH | O_NOFOLLOW), "", target, 8) == 4 && unlink("link") == 0);
    CHECK(unlink("file") == 0);
}

static void signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    struct pollfd polled = {signalfd(-1, &set, SFD_NONBLOCK), POLLIN, 0};
    struct signalfd_siginfo info;
    FAILS(read(polled.fd, &info, sizeof info), EAGAIN);
    CHECK(sigqueue(getpid(), SIGUSR1, (union sigval){42}) == 0);
    CHECK(read(polled.fd, &info, sizeof info) == sizeof info && info.ssi_int == 42);
    pid_t child = fork();
    if (child == 0) {
        _exit(9);
    }
    CHECK(poll(&polled, 1, -1) == 1 && read(polled.fd, &info, sizeof info) == sizeof info);
    CHECK(info.ssi_signo == SIGCHLD && (pid_t)info.ssi_pid == child && info.ssi_status == 9);
    CHECK(status_of(child) == W_EXITCODE(9, 0));
}

static void executing(void) {
    for (int flags = O_RDONLY; flags <= O_PATH; flags += O_PATH) {
        pid_t child = fork();
        if (child == 0) {
            fexecve(open("/proc/self/exe", flags), (char *[]){"x", "child", NULL}, environ);
            _exit(1);
        }
        CHECK(status_of(child) == W_EXITCODE(3, 0));
    }
}

static void bad_pointers(void) {
    int fd = create("text"), ends[2];
    char *guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *bad[] = {(char *)8, guarded, (char *)(1L << 46), (char *)-PAGE};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    for (int at = 0; at < 4; at++) {
        FAILS(syscall(SYS_pread64, fd, bad[at], 4, 0), EFAULT);
        FAILS(syscall(SYS_write, ends[0], bad[at], 4), EFAULT);
        FAILS(syscall(SYS_writev, fd, bad[at], 1), EFAULT);
        FAILS(syscall(SYS_open, bad[at], O_RDONLY), EFAULT);
        FAILS(syscall(SYS_fstat, fd, bad[at]), EFAULT);
        FAILS(syscall(SYS_pipe, bad[at]), EFAULT);
        FAILS(syscall(SYS_poll, bad[at], 1, 0), EFAULT);
        FAILS(syscall(SYS_sendmsg, ends[0], bad[at], 0), EFAULT);
        FAILS(syscall(SYS_clock_gettime, CLOCK_REALTIME, bad[at]), EFAULT);
        FAILS(syscall(SYS_rt_sigaction, SIGUSR2, bad[at], NULL, 8), EFAULT);
        FAILS(syscall(SYS_futex, bad[at], 0, 0, NULL), EFAULT);
        FAILS(syscall(SYS_execve, "/proc/self/exe", bad[at], NULL), EFAULT);
    }
}

int main(int argc, char **) {
    if (argc == 2) {
        return 3;
    }
    sending_a_file();
    naming_only();
    signals();
    executing();
    bad_pointers();
}
