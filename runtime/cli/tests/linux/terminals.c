// Pseudo-terminals: the line discipline, and which job may use them.

#include "check.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

static int master, slave;

static void open_pair(void) {
    master = posix_openpt(O_RDWR | O_NOCTTY);
    FAILS(open(ptsname(master), O_RDWR | O_NOCTTY), EIO);
    CHECK(grantpt(master) == 0 && unlockpt(master) == 0);
    slave = open(ptsname(master), O_RDWR | O_NOCTTY);
    CHECK(isatty(slave) && strcmp(ttyname(slave), ptsname(master)) == 0);
}

// Linux passes output on in pieces, at its leisure.
static int shows(const char *text) {
    char seen[256] = {0};
    for (size_t at = 0; at < strlen(text); at++) {
        CHECK(read(master, seen + at, 1) == 1);
    }
    return strcmp(seen, text) == 0;
}

static void editing(void) {
    put(master, "ab\177c\r");
    CHECK(shows("ab\b \bc\r\n") && reads(slave, "ac\n"));
    put(master, "no\025one two\027\001\nend\004\004");
    CHECK(reads(slave, "one \001\n") && reads(slave, "end") && reads(slave, ""));
    CHECK(shows("no\b \b\b \bone two\b \b\b \b\b \b^A\r\nend"));
    put(slave, "out\n");
    CHECK(shows("out\r\n"));
}

static void raw(void) {
    struct termios cooked, settings;
    CHECK(tcgetattr(slave, &cooked) == 0 && tcgetattr(master, &settings) == 0);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = 4;
    CHECK(tcsetattr(slave, TCSANOW, &settings) == 0);
    put(master, "\003\r");
    put(master, "\177x");
    CHECK(reads(slave, "\003\r\177x"));
    settings.c_cc[VMIN] = 0;
    settings.c_cc[VTIME] = 1;
    long start = monotonic();
    CHECK(tcsetattr(slave, TCSANOW, &settings) == 0 && reads(slave, ""));
    CHECK(monotonic() - start >= 90 * MILLISECOND);
    put(slave, "\n");
    CHECK(shows("\n") && tcsetattr(slave, TCSAFLUSH, &cooked) == 0);
}

static void closing(void) {
    char byte;
    put(slave, "last");
    CHECK(close(slave) == 0 && shows("last"));
    FAILS(read(master, &byte, 1), EIO);
    slave = open(ptsname(master), O_RDWR | O_NOCTTY);
    CHECK(close(master) == 0 && reads(slave, ""));
    FAILS(write(slave, "x", 1), EIO);
}

static int next_event(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, WUNTRACED) == child);
    return status;
}

static void act_as_shell(void) {
    FAILS(tcgetpgrp(slave), ENOTTY);
    CHECK(setsid() > 0 && ioctl(slave, TIOCSCTTY, 0) == 0 && tcgetpgrp(slave) == getpid());
    pid_t job = fork();
    if (job == 0) {
        CHECK(setpgid(0, 0) == 0 && reads(open("/dev/tty", O_RDWR), "line\n"));
        put(slave, "read");
        for (;;) {
            pause();
        }
    }
    CHECK(next_event(job) == W_STOPCODE(SIGTTIN));
    CHECK(tcsetpgrp(slave, job) == 0 && kill(-job, SIGCONT) == 0);
    put(master, "line\n");
    CHECK(shows("line\r\nread"));
    put(master, "\032");
    CHECK(next_event(job) == W_STOPCODE(SIGTSTP) && kill(-job, SIGCONT) == 0);
    put(master, "\003");
    CHECK(next_event(job) == SIGINT);

    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTTOU);
    sigaddset(&set, SIGWINCH);
    sigaddset(&set, SIGHUP);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && tcsetpgrp(slave, getpid()) == 0);
    struct winsize size = {.ws_row = 24, .ws_col = 80}, seen;
    CHECK(ioctl(master, TIOCSWINSZ, &size) == 0 && sigwaitinfo(&set, NULL) == SIGWINCH);
    CHECK(ioctl(slave, TIOCGWINSZ, &seen) == 0 && seen.ws_col == 80);
    CHECK(close(master) == 0 && sigwaitinfo(&set, NULL) == SIGHUP);
}

int main(void) {
    int keyed[] = {SIGINT, SIGTSTP, SIGTTIN};
    for (int at = 0; at < 3; at++) {
        signal(keyed[at], SIG_DFL);
    }
    open_pair();
    editing();
    raw();
    closing();
    pid_t shell = fork();
    if (shell == 0) {
        open_pair();
        act_as_shell();
        _exit(0);
    }
    CHECK(status_of(shell) == 0);
}
