// Unix sockets, and TCP and UDP between sockets of this process.

#include "check.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/netlink.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { LARGE = 4 << 20 };

static void *send_large(void *fd) {
    unsigned char *bytes = malloc(LARGE);
    for (int i = 0; i < LARGE; i += 1000) {
        bytes[i] = i % 251;
    }
    CHECK(write(*(int *)fd, bytes, LARGE) == LARGE && shutdown(*(int *)fd, SHUT_WR) == 0);
    return NULL;
}

// Binds a socket, and puts the name that it got in `address`.
static int bound(int kind, void *address, socklen_t length) {
    int fd = socket(((struct sockaddr *)address)->sa_family, kind, 0);
    CHECK(bind(fd, address, length) == 0 && getsockname(fd, address, &length) == 0);
    return fd;
}

static void stream(void *address, socklen_t length) {
    int family = ((struct sockaddr *)address)->sa_family;
    int listener = bound(SOCK_STREAM, address, length), client = socket(family, SOCK_STREAM, 0);
    FAILS(bind(client, address, length), EADDRINUSE);
    FAILS(connect(socket(family, SOCK_STREAM, 0), address, length), ECONNREFUSED);
    CHECK(listen(listener, 1) == 0 && connect(client, address, length) == 0);
    int server = accept(listener, NULL, NULL);
    char peeked;
    put(server, "hello");
    CHECK(recv(client, &peeked, 1, MSG_PEEK) == 1 && reads(client, "hello"));

    pthread_t thread;
    unsigned char *bytes = malloc(LARGE);
    CHECK(pthread_create(&thread, NULL, send_large, &client) == 0);
    CHECK(recv(server, bytes, LARGE, MSG_WAITALL) == LARGE && reads(server, ""));
    for (int i = 0; i < LARGE; i += 1000) {
        CHECK(bytes[i] == i % 251);
    }
    pthread_join(thread, NULL);
    FAILS(send(client, "x", 1, MSG_NOSIGNAL), EPIPE);
}

static void full_buffer(void) {
    int pair[2];
    static char block[PAGE];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    struct pollfd polled = {.fd = pair[0], .events = POLLOUT};
    while (write(pair[0], block, PAGE) > 0) {
    }
    CHECK(errno == EAGAIN && poll(&polled, 1, 0) == 0);
    while (read(pair[1], block, PAGE) > 0) {
    }
    CHECK(poll(&polled, 1, 0) == 1 && write(pair[0], block, PAGE) == PAGE);
}

static void datagrams(void) {
    struct sockaddr_in to = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}}, from = to, seen;
    int receiver = bound(SOCK_DGRAM, &to, sizeof to), sender = bound(SOCK_DGRAM, &from, sizeof to);
    CHECK(connect(sender, (void *)&to, sizeof to) == 0);
    put(sender, "first");
    put(sender, "second");
    char two[2];
    socklen_t length = sizeof seen;
    CHECK(recvfrom(receiver, two, 2, MSG_TRUNC, (void *)&seen, &length) == 5);
    CHECK(seen.sin_port == from.sin_port && reads(receiver, "second"));
    struct timeval timeout = {0, 2000};
    CHECK(setsockopt(receiver, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    FAILS(read(receiver, two, 2), EAGAIN);
}

static void passing_a_descriptor(void) {
    int pair[2], ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && pipe(ends) == 0);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &ends[1], sizeof(int));
    CHECK(sendmsg(pair[0], &message, 0) == 1 && close(ends[1]) == 0);
    memset(control, 0, sizeof control);
    CHECK(recvmsg(pair[1], &message, 0) == 1 && header->cmsg_type == SCM_RIGHTS);
    memcpy(&ends[1], CMSG_DATA(header), sizeof(int));
    put(ends[1], "passed");
    CHECK(reads(ends[0], "passed"));
}

static void interfaces(void) {
    struct ifaddrs *all;
    CHECK(getifaddrs(&all) == 0);
    int loopbacks = 0;
    for (struct ifaddrs *each = all; each; each = each->ifa_next) {
        struct sockaddr_in *address = (void *)each->ifa_addr;
        loopbacks += address && address->sin_family == AF_INET && !strcmp(each->ifa_name, "lo") &&
                     address->sin_addr.s_addr == htonl(INADDR_LOOPBACK);
    }
    CHECK(loopbacks == 1);
}

int main(void) {
    interfaces();
    stream(&(struct sockaddr_un){AF_UNIX, "socket"}, sizeof(struct sockaddr_un));
    CHECK(unlink("socket") == 0);
    stream(&(struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}},
           sizeof(struct sockaddr_in));
    full_buffer();
    datagrams();
    passing_a_descriptor();
    // SDL gives up on video without this.
    CHECK(socket(AF_NETLINK, SOCK_RAW, NETLINK_KOBJECT_UEVENT) >= 0);
}
