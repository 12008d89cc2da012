// Memory that several processes, or several mappings, share.

#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)

enum { WORKERS = 3, ROUNDS = 5000 };

struct board {
    pthread_mutex_t mutex;
    sem_t done;
    long locked, atomic;
};

static void *map(size_t length, int protection, int fd, off_t offset) {
    void *address =
        mmap(NULL, length, protection, MAP_SHARED | (fd < 0) * MAP_ANONYMOUS, fd, offset);
    CHECK(address != MAP_FAILED);
    return address;
}

// Each worker may reach the board at an address of its own.
static void count_together(struct board *board, struct board *(*reach)(struct board *)) {
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    CHECK(pthread_mutex_init(&board->mutex, &shared) == 0 && sem_init(&board->done, 1, 0) == 0);
    for (int worker = 0; worker < WORKERS; worker++) {
        if (fork() == 0) {
            board = reach(board);
            for (int round = 0; round < ROUNDS; round++) {
                CHECK(pthread_mutex_lock(&board->mutex) == 0);
                board->locked++;
                pthread_mutex_unlock(&board->mutex);
                __atomic_fetch_add(&board->atomic, 1, __ATOMIC_SEQ_CST);
            }
            _exit(sem_post(&board->done));
        }
    }
    for (int worker = 0; worker < WORKERS; worker++) {
        int status;
        CHECK(sem_wait(&board->done) == 0 && wait(&status) > 0 && status == 0);
    }
    CHECK(board->locked == WORKERS * ROUNDS && board->atomic == WORKERS * ROUNDS);

    pid_t child = fork();
    if (child == 0) {
        _exit(pthread_mutex_lock(&reach(board)->mutex));
    }
    CHECK(status_of(child) == 0 && pthread_mutex_lock(&board->mutex) == EOWNERDEAD);
}

static int file, segment;

static struct board *as_inherited(struct board *board) {
    return board;
}

static struct board *through_the_file(struct board *) {
    return map(PAGE, READ_WRITE, file, PAGE);
}

static struct board *through_the_segment(struct board *) {
    return shmat(segment, NULL, 0);
}

static void processes(void) {
    count_together(map(PAGE, READ_WRITE, -1, 0), as_inherited);
    file = open("board", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(ftruncate(file, 2 * PAGE) == 0);
    count_together(through_the_file(NULL), through_the_file);
    segment = shmget(IPC_PRIVATE, PAGE, 0600);
    struct board *attached = through_the_segment(NULL);
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
    count_together(attached, through_the_segment);
}

static void files_agree_with_mappings(void) {
    int fd = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600);
    put(fd, "first");
    char *writable = map(PAGE, READ_WRITE, fd, 0);
    volatile char *readable = map(PAGE, PROT_READ, open("data", O_RDONLY), 0);
    writable[0] = 'F';
    pid_t child = fork();
    if (child == 0) {
        CHECK(reads(open("data", O_RDONLY), "First") && pwrite(fd, "!", 1, 5) == 1);
        _exit(0);
    }
    CHECK(status_of(child) == 0 && readable[0] == 'F' && readable[5] == '!');
    CHECK(ftruncate(fd, 2) == 0 && ftruncate(fd, 2 * PAGE) == 0 && readable[1] && !readable[2]);
    writable = mremap(writable, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
    writable[1] = writable[PAGE] = 'x';
    CHECK(readable[1] == 'x' && munmap(writable, 2 * PAGE) == 0);
    CHECK(munmap((char *)readable, PAGE) == 0 && reads(open("data", O_RDONLY), "Fx"));

    // Whatever is mapped there next is private again.
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    CHECK(mmap(writable, PAGE, READ_WRITE, flags, -1, 0) == writable && writable[0] == 0);
}

// As a JIT does that never has a page both writable and executable.
static void code_through_another_mapping(void) {
    int fd = memfd_create("code", 0);
    CHECK(ftruncate(fd, PAGE) == 0);
    unsigned char *writable = map(PAGE, READ_WRITE, fd, 0);
    int (*function)(void) = map(PAGE, PROT_READ | PROT_EXEC, fd, 0);
    for (int round = 0; round < 5000; round++) {
        memcpy(writable, (unsigned char[]){0xb8, round / 1000, 0, 0, 0, 0xc3}, 6);
        CHECK(function() == round / 1000);
    }
}

static void address_space_limit(void) {
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){256 << 20, 256 << 20}) == 0);
    FAILS(mmap(NULL, 256 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), ENOMEM);
    FAILS(sbrk(256 << 20), ENOMEM);
    FAILS(mremap(map(PAGE, READ_WRITE, -1, 0), PAGE, 256 << 20, MREMAP_MAYMOVE), ENOMEM);
}

int main(void) {
    processes();
    files_agree_with_mappings();
    code_through_another_mapping();
    address_space_limit();
}
