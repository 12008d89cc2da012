// Mappings, the heap, and shared memory.

#include "check.h"

#include <sys/mman.h>
#include <sys/shm.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static char *map(size_t length, int protection, int flags, int fd, off_t offset) {
    char *address = mmap(NULL, length, protection, flags, fd, offset);
    CHECK(address != MAP_FAILED);
    return address;
}

static void anonymous(void) {
    char *pages = map(4 * PAGE, READ_WRITE, ANONYMOUS, -1, 0);
    memset(pages, 7, 4 * PAGE);
    FAILS(mmap(pages, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
    CHECK(munmap(pages + PAGE, PAGE) == 0);
    FAILS(mprotect(pages + PAGE, 2 * PAGE, PROT_READ), ENOMEM);
    CHECK(mmap(pages + PAGE, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == pages + PAGE);
    CHECK(madvise(pages + 2 * PAGE, PAGE, MADV_DONTNEED) == 0);
    CHECK(pages[PAGE - 1] == 7 && !pages[PAGE] && !pages[2 * PAGE] && pages[3 * PAGE] == 7);

    CHECK(mprotect(pages, PAGE, PROT_READ) == 0);
    FAILS(read(open("/dev/zero", O_RDONLY), pages, 1), EFAULT);
    FAILS(munmap(pages + 1, PAGE), EINVAL);
    FAILS(mmap(NULL, 0, READ_WRITE, ANONYMOUS, -1, 0), EINVAL);
    FAILS(mmap(NULL, -(size_t)PAGE, READ_WRITE, ANONYMOUS, -1, 0), ENOMEM);
    CHECK((uintptr_t)map(PAGE, READ_WRITE, ANONYMOUS | MAP_32BIT, -1, 0) < 1UL << 31);
}

static void remapping(void) {
    char *pages = map(3 * PAGE, READ_WRITE, ANONYMOUS, -1, 0);
    pages[5] = 5;
    FAILS(mremap(pages, PAGE, 2 * PAGE, 0), ENOMEM);
    CHECK(munmap(pages + PAGE, PAGE) == 0 && mremap(pages, PAGE, 2 * PAGE, 0) == pages);
    pages[PAGE] = 6;
    char *moved = mremap(pages, 2 * PAGE, 64 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved != pages);
    CHECK(moved[5] == 5 && moved[PAGE] == 6 && moved[63 * PAGE] == 0);
    FAILS(msync(pages, PAGE, MS_ASYNC), ENOMEM);
}

static void heap(void) {
    char *start = sbrk(3 * PAGE);
    start[2 * PAGE] = 1;
    CHECK(brk(start) == 0 && sbrk(3 * PAGE) == start && start[2 * PAGE] == 0);
}

static void files(void) {
    int fd = memfd_create("test", 0);
    CHECK(pwrite(fd, "second", 6, PAGE) == 6);
    char *private = map(PAGE, READ_WRITE, MAP_PRIVATE, fd, PAGE);
    CHECK(strcmp(private, "second") == 0);
    private[0] = 'S';

    char *shared = map(2 * PAGE, READ_WRITE, MAP_SHARED, fd, 0);
    strcpy(shared, "stored");
    CHECK(reads(fd, "stored") && shared[PAGE] == 's');
    CHECK(pwrite(fd, "ST", 2, 0) == 2 && strcmp(shared, "STored") == 0);
    shared[2] = 'O';
    CHECK(munmap(shared, 2 * PAGE) == 0 && lseek(fd, 0, SEEK_SET) == 0 && reads(fd, "STOred"));
    CHECK(madvise(private, PAGE, MADV_DONTNEED) == 0 && private[0] == 's');

    int read_only = open("/proc/self/exe", O_RDONLY);
    FAILS(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, read_only, 0), EACCES);
    FAILS(mprotect(map(PAGE, PROT_READ, MAP_SHARED, read_only, 0), PAGE, READ_WRITE), EACCES);
}

static void segments(void) {
    int id = shmget(IPC_PRIVATE, 5000, IPC_CREAT | 0600);
    char *first = shmat(id, NULL, 0);
    first[4999] = 9;
    CHECK(shmdt(first) == 0);
    char *second = shmat(id, NULL, SHM_RDONLY);
    struct shmid_ds status;
    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && shmctl(id, IPC_STAT, &status) == 0);
    CHECK(status.shm_segsz == 5000 && status.shm_nattch == 1 && second[4999] == 9);
    CHECK(shmdt(second) == 0);
    FAILS(shmctl(id, IPC_STAT, &status), EINVAL);
}

int main(void) {
    anonymous();
    remapping();
    heap();
    files();
    segments();
}
