// Stopping and continuing processes, groups and sessions.

#include "check.h"

#include <signal.h>
#include <sys/prctl.h>

static int ends[2];

static int event_of(pid_t child, int options) {
    int status;
    CHECK(waitpid(child, &status, options) == child);
    return status;
}

static void stopping(void) {
    pid_t child = fork();
    if (child == 0) {
        // The read goes on as if nothing had happened.
        _exit(reads(ends[0], "go") ? 5 : 1);
    }
    CHECK(kill(child, SIGSTOP) == 0);
    siginfo_t info;
    CHECK(waitid(P_PID, child, &info, WSTOPPED | WNOWAIT) == 0);
    CHECK(info.si_code == CLD_STOPPED && info.si_status == SIGSTOP);
    CHECK(event_of(child, WUNTRACED) == W_STOPCODE(SIGSTOP));
    CHECK(waitpid(child, NULL, WUNTRACED | WNOHANG) == 0);
    CHECK(kill(child, SIGCONT) == 0 && WIFCONTINUED(event_of(child, WCONTINUED)));
    put(ends[1], "go");
    CHECK(status_of(child) == W_EXITCODE(5, 0));
}

static void signals_wait_for_a_stopped_job(void) {
    pid_t child = fork();
    if (child == 0) {
        CHECK(setpgid(0, 0) == 0);
        raise(SIGTSTP);
        _exit(1);
    }
    CHECK(event_of(child, WUNTRACED) == W_STOPCODE(SIGTSTP) && getpgid(child) == child);
    CHECK(kill(-child, SIGTERM) == 0 && usleep(20000) == 0 && waitpid(child, NULL, WNOHANG) == 0);
    CHECK(kill(-child, SIGCONT) == 0 && status_of(child) == SIGTERM);

    while ((child = fork()) == 0) {
        raise(SIGSTOP);
        _exit(1);
    }
    CHECK(WIFSTOPPED(event_of(child, WUNTRACED)));
    CHECK(kill(child, SIGKILL) == 0 && status_of(child) == SIGKILL);
}

static void sessions(void) {
    pid_t child = fork(), group = getpgrp();
    if (child == 0) {
        CHECK(setsid() == getpid() && getsid(0) == getpid() && getpgrp() == getpid());
        FAILS(setsid(), EPERM);
        FAILS(setpgid(0, group), EPERM);
        FAILS(setpgid(getppid(), 0), ESRCH);
        FAILS(open("/dev/tty", O_RDWR), ENXIO);
        // No shell could continue this group, so it does not stop.
        _exit(raise(SIGTSTP));
    }
    CHECK(status_of(child) == 0);
}

static void tell(int signal) {
    put(ends[1], signal == SIGHUP ? "hung up" : "orphaned");
    _exit(0);
}

static void abandoned_job(void) {
    pid_t shell = fork();
    if (shell == 0) {
        signal(SIGHUP, tell);
        CHECK(setsid() > 0);
        pid_t job = fork();
        if (job == 0) {
            _exit(setpgid(0, 0) || raise(SIGSTOP));
        }
        _exit(!WIFSTOPPED(event_of(job, WUNTRACED)));
    }
    CHECK(status_of(shell) == 0 && reads(ends[0], "hung up"));
}

static void parent_death(void) {
    pid_t parent = fork();
    if (parent == 0) {
        int ready[2];
        CHECK(pipe(ready) == 0 && signal(SIGUSR1, tell) != SIG_ERR);
        if (fork() == 0) {
            CHECK(prctl(PR_SET_PDEATHSIG, SIGUSR1) == 0);
            put(ready[1], "ready");
            pause();
        }
        _exit(!reads(ready[0], "ready"));
    }
    CHECK(status_of(parent) == 0 && reads(ends[0], "orphaned"));
}

int main(void) {
    CHECK(pipe(ends) == 0 && signal(SIGTSTP, SIG_DFL) != SIG_ERR);
    stopping();
    signals_wait_for_a_stopped_job();
    sessions();
    abandoned_job();
    parent_death();
}
