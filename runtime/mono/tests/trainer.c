// Plays 3dball for a long time, or tennis if that is in GAME. After each number of steps that it is
// given, it prints that number and waits for a line of input, so that the game can be measured.
//
// usage: trainer GAME STEPS...

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char TILTS[] =
    "{\"memory\": {\"Ball3DBrain\": []}, \"value\": {\"Ball3DBrain\": [0,0,0,0,0,0,0,0,0,0,0,0]}, "
    "\"action\": {\"Ball3DBrain\": [0.1,0, 0,0.1, -0.1,0, 0,-0.1, 0.2,0.2, -0.2,0.2, 0,0, 0.05,0, "
    "0,0.05, 0.5,-0.5, -1,1, 2,0]}}";

static const char MOVES[] =
    "{\"memory\": {\"TennisBrain\": [], \"MyBrain\": []}, \"value\": {\"MyBrain\": [], "
    "\"TennisBrain\": [0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]}, "
    "\"action\": {\"MyBrain\": [], "
    "\"TennisBrain\": [0,1,2,3,1,2,3,0,2,3,0,1,3,0,1,2,0,0,1,1,2,2,3,3,3,2,1,0,0,3,3,0]}}";

static int game;
static char buffer[1 << 16];

static void say(const char *text) {
    if (write(game, text, strlen(text)) < 0) {
        err(1, "cannot write to the game");
    }
}

static void hear(void *into, size_t size, int flags) {
    if (size > sizeof buffer || recv(game, into, size, flags) <= 0) {
        errx(1, "the game did not answer");
    }
}

// The game answers with a state for each of its brains.
static void exchange(const char *command, const char *message, int brains) {
    uint32_t length;
    say(command);
    hear(buffer, sizeof buffer, 0);
    say(message);
    for (int brain = 0; brain < brains; brain++) {
        hear(&length, sizeof length, MSG_WAITALL);
        hear(buffer, length, MSG_WAITALL);
        say("RECEIVED");
    }
    hear(buffer, sizeof buffer, 0);
}

int main(int argc, char **argv) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), status;
    if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &(socklen_t){sizeof address})) {
        err(1, "cannot listen");
    }
    snprintf(buffer, sizeof buffer, "%d", ntohs(address.sin_port));
    if (fork() == 0) {
        execl(argv[1], argv[1], "-batchmode", "-nographics", "-logFile", "/tmp/player.log",
              "--port", buffer, NULL);
        err(1, "cannot start %s", argv[1]);
    }
    game = accept(listener, NULL, NULL);
    setsockopt(game, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    hear(buffer, sizeof buffer, 0);
    bool is_tennis = strstr(argv[1], "tennis");
    int brains = is_tennis ? 2 : 1;
    exchange("RESET", "{\"train_model\": true, \"parameters\": {}}", brains);
    for (int step = 0, next = 2; next < argc; next++) {
        for (; step < atoi(argv[next]); step++) {
            exchange("STEP", is_tennis ? MOVES : TILTS, brains);
        }
        dprintf(STDOUT_FILENO, "%d\n", step);
        getchar();
    }
    say("EXIT");
    return wait(&status) < 0 || status != 0;
}
