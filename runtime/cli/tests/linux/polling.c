// Pipes, eventfd and timerfd, and the three ways to wait for them.

#include "check.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>

static int events(int fd) {
    struct pollfd polled = {.fd = fd, .events = POLLIN | POLLOUT};
    CHECK(poll(&polled, 1, 0) >= 0);
    return polled.revents;
}

static void pipes(void) {
    int ends[2], unread;
    static char block[PAGE];
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && events(ends[0]) == 0 && events(ends[1]) == POLLOUT);
    FAILS(read(ends[0], block, 1), EAGAIN);
    FAILS(lseek(ends[0], 0, SEEK_SET), ESPIPE);
    int written = 0;
    while (write(ends[1], block, PAGE) == PAGE) {
        written += PAGE;
    }
    CHECK(errno == EAGAIN && events(ends[1]) == 0);
    CHECK(ioctl(ends[0], FIONREAD, &unread) == 0 && unread == written);
    CHECK(read(ends[0], block, PAGE) == PAGE && events(ends[1]) == POLLOUT);
    close(ends[1]);
    CHECK(events(ends[0]) == (POLLIN | POLLHUP) && events(ends[1]) == POLLNVAL);

    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    signal(SIGPIPE, SIG_IGN);
    FAILS(write(ends[1], block, 1), EPIPE);
}

static void selecting(void) {
    int idle = eventfd(0, 0), ready = eventfd(1, 0);
    fd_set set;
    FD_ZERO(&set);
    FD_SET(idle, &set);
    FD_SET(ready, &set);
    CHECK(select(ready + 1, &set, NULL, NULL, NULL) == 1 && !FD_ISSET(idle, &set));
    FD_CLR(ready, &set);
    FD_SET(idle, &set);
    struct timeval timeout = {0, 2000};
    CHECK(select(ready + 1, &set, NULL, NULL, &timeout) == 0 && timeout.tv_usec == 0);
}

static void epolling(void) {
    int set = epoll_create1(0), counter = eventfd(0, EFD_SEMAPHORE);
    struct epoll_event wanted = {EPOLLIN | EPOLLET, {.u64 = 42}}, got;
    CHECK(epoll_ctl(set, EPOLL_CTL_ADD, counter, &wanted) == 0);
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, counter, &wanted), EEXIST);
    for (int edge = 0; edge < 2; edge++) {
        CHECK(epoll_wait(set, &got, 1, 1) == 0 && eventfd_write(counter, 2) == 0);
        CHECK(events(set) == POLLIN && epoll_wait(set, &got, 1, -1) == 1 && got.data.u64 == 42);
    }
    wanted.events = EPOLLIN | EPOLLONESHOT;
    CHECK(epoll_ctl(set, EPOLL_CTL_MOD, counter, &wanted) == 0);
    CHECK(epoll_wait(set, &got, 1, 0) == 1 && epoll_wait(set, &got, 1, 0) == 0);
    wanted.events = EPOLLIN;
    eventfd_t taken;
    CHECK(epoll_ctl(set, EPOLL_CTL_MOD, counter, &wanted) == 0);
    CHECK(eventfd_read(counter, &taken) == 0 && taken == 1);
    CHECK(epoll_wait(set, &got, 1, 0) == 1 && epoll_wait(set, &got, 1, 0) == 1);
    CHECK(close(counter) == 0 && epoll_wait(set, &got, 1, 0) == 0);
}

static void absolute_deadlines(void) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    long end = monotonic() + 3 * MILLISECOND;
    struct itimerspec setting = {timespec_of(MILLISECOND), timespec_of(end)};
    CHECK(timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL) == 0);
    CHECK(poll(&(struct pollfd){.fd = timer, .events = POLLIN}, 1, -1) == 1 && monotonic() >= end);
    struct timespec later = timespec_of(end + 5 * MILLISECOND);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &later, NULL) == 0);
    uint64_t expirations;
    CHECK(read(timer, &expirations, 8) == 8 && expirations >= 6);
}

int main(void) {
    pipes();
    selecting();
    epolling();
    absolute_deadlines();
}
