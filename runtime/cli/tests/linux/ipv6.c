// IPv6 on the loopback, how it meets IPv4, and several datagrams at once.

#include "check.h"

#include <arpa/inet.h>
#include <sys/socket.h>

static int listen_on_any(struct sockaddr_in6 *address, int only_ipv6) {
    int fd = socket(AF_INET6, SOCK_STREAM, 0);
    socklen_t length = sizeof *address;
    *address = (struct sockaddr_in6){.sin6_family = AF_INET6};
    CHECK(setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &only_ipv6, sizeof only_ipv6) == 0);
    CHECK(bind(fd, address, length) == 0 && listen(fd, 4) == 0);
    CHECK(getsockname(fd, address, &length) == 0 && length == sizeof *address);
    return fd;
}

static int accepts_from(int server, int client, const char *expected) {
    struct sockaddr_in6 peer;
    char text[INET6_ADDRSTRLEN];
    int fd = accept(server, &peer, &(socklen_t){sizeof peer});
    put(client, "hello");
    return reads(fd, "hello") && !strcmp(inet_ntop(AF_INET6, &peer.sin6_addr, text, 46), expected);
}

static void streams(void) {
    struct sockaddr_in6 six;
    int server = listen_on_any(&six, 0), client = socket(AF_INET6, SOCK_STREAM, 0);
    struct sockaddr_in four = {AF_INET, six.sin6_port, {htonl(INADDR_LOOPBACK)}, {0}};
    six.sin6_addr = in6addr_loopback;
    CHECK(connect(client, &six, sizeof six) == 0 && accepts_from(server, client, "::1"));
    client = socket(AF_INET, SOCK_STREAM, 0);
    FAILS(bind(client, &four, sizeof four), EADDRINUSE);
    CHECK(connect(client, &four, sizeof four) == 0);
    CHECK(accepts_from(server, client, "::ffff:127.0.0.1"));
}

static void datagrams(void) {
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
    int from = socket(AF_INET6, SOCK_DGRAM, 0), to = socket(AF_INET6, SOCK_DGRAM, 0);
    CHECK(bind(to, &address, sizeof address) == 0);
    CHECK(getsockname(to, &address, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(from, &address, sizeof address) == 0);
    char texts[3][8] = {"one", "three"};
    struct iovec pieces[] = {{texts[0], 3}, {texts[1], 5}, {texts[2], 8}};
    struct mmsghdr messages[3] = {0};
    for (int at = 0; at < 3; at++) {
        messages[at].msg_hdr = (struct msghdr){.msg_iov = &pieces[at], .msg_iovlen = 1};
    }
    CHECK(sendmmsg(from, messages, 2, 0) == 2 && messages[1].msg_len == 5);
    CHECK(recvmmsg(to, messages + 1, 2, 0, NULL) == 2 && messages[1].msg_len == 3);
    CHECK(strcmp(texts[2], "three") == 0);
    FAILS(recvmmsg(to, messages, 2, MSG_DONTWAIT, NULL), EAGAIN);
}

int main(void) {
    streams();
    datagrams();
}
