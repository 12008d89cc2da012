// Files and directories, in the current directory and again in /tmp, which gex keeps in memory.

#include "check.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>

static int create(const char *path, const char *text) {
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0666);
    CHECK(fd >= 0);
    put(fd, text);
    return fd;
}

static void contents(void) {
    int fd = create("file", "hello");
    FAILS(open("file", O_WRONLY | O_CREAT | O_EXCL, 0666), EEXIST);
    CHECK(pwrite(fd, "!", 1, 8) == 1 && lseek(fd, 0, SEEK_CUR) == 5);
    char head[3], tail[16];
    struct iovec parts[] = {{head, sizeof head}, {NULL, 0}, {tail, sizeof tail}};
    CHECK(preadv(fd, parts, 3, 0) == 9 && !memcmp(tail, "lo\0\0\0!", 6));
    FAILS(lseek(fd, -10, SEEK_END), EINVAL);

    int appender = open("file", O_WRONLY | O_APPEND), copy = dup(fd);
    CHECK(ftruncate(fd, 2) == 0);
    put(appender, "y");
    FAILS(read(appender, head, 1), EBADF);
    CHECK(lseek(copy, 0, SEEK_SET) == 0 && unlink("file") == 0 && reads(fd, "hey"));
    void *volatile nowhere = (void *)8;
    FAILS(pread(fd, nowhere, 1, 0), EFAULT);
    FAILS(open(nowhere, O_RDONLY), EFAULT);
    CHECK(close(copy) == 0);
    FAILS(close(copy), EBADF);
    CHECK(dup(fd) == copy);
}

static void attributes(void) {
    umask(027);
    int fd = create("file", "12345");
    struct stat first, second;
    CHECK(link("file", "other") == 0 && stat("other", &second) == 0 && fstat(fd, &first) == 0);
    CHECK(first.st_ino == second.st_ino && first.st_size == 5 && S_ISREG(first.st_mode));
    FAILS(access("file", X_OK), EACCES);
    CHECK(chmod("file", 0700) == 0 && access("other", X_OK) == 0);
    CHECK(unlink("file") == 0 && unlink("other") == 0);
}

static void paths(void) {
    CHECK(mkdir("a", 0777) == 0 && mkdir("a/b/", 0777) == 0);
    create("a/file", "inner");
    CHECK(symlink("a/b", "link") == 0 && symlink("loop", "loop") == 0);
    CHECK(reads(open("link/../file", O_RDONLY), "inner"));
    CHECK(reads(openat(open("link", O_PATH), ".././/file", O_RDONLY), "inner"));
    FAILS(open("loop", O_RDONLY), ELOOP);
    FAILS(open("link", O_RDONLY | O_NOFOLLOW), ELOOP);
    FAILS(open("a/file/", O_RDONLY), ENOTDIR);
    FAILS(open("a/file/x", O_RDONLY), ENOTDIR);
    FAILS(open("a/none/x", O_RDWR | O_CREAT, 0666), ENOENT);
    FAILS(open("a", O_WRONLY), EISDIR);
    FAILS(rmdir("a"), ENOTEMPTY);
    FAILS(unlink("a"), EISDIR);
    FAILS(rename("a", "a/b/c"), EINVAL);
    FAILS(rename("a/file", "a/b"), EISDIR);
    CHECK(rename("a", "z") == 0 && reads(open("z/file", O_RDONLY), "inner"));
    FAILS(access("link", F_OK), ENOENT);
    CHECK(!unlink("z/file") && !rmdir("z/b") && !rmdir("z") && !unlink("link") && !unlink("loop"));
}

static void listing(void) {
    enum { COUNT = 1500 };
    CHECK(mkdir("many", 0777) == 0);
    for (int i = 0; i < COUNT; i++) {
        char name[64];
        snprintf(name, sizeof name, "many/a-rather-long-name-%d", i);
        close(create(name, ""));
    }
    DIR *directory = opendir("many");
    int removed = 0;
    for (struct dirent *entry; (entry = readdir(directory));) {
        removed += entry->d_type == DT_REG && unlinkat(dirfd(directory), entry->d_name, 0) == 0;
    }
    CHECK(removed == COUNT && rmdir("many") == 0);
}

static void locks(void) {
    int first = create("file", ""), second = open("file", O_RDWR);
    CHECK(flock(first, LOCK_EX) == 0);
    FAILS(flock(second, LOCK_SH | LOCK_NB), EAGAIN);
    struct flock range = {.l_type = F_WRLCK, .l_start = 10, .l_len = 10};
    struct flock hole = {.l_type = F_UNLCK, .l_start = 12, .l_len = 2};
    CHECK(fcntl(first, F_OFD_SETLK, &range) == 0 && fcntl(first, F_OFD_SETLK, &hole) == 0);
    hole.l_type = F_WRLCK;
    CHECK(fcntl(second, F_OFD_SETLK, &hole) == 0);
    FAILS(fcntl(second, F_OFD_SETLK, &range), EAGAIN);
    close(first);
    CHECK(fcntl(second, F_OFD_SETLK, &range) == 0 && flock(second, LOCK_EX | LOCK_NB) == 0);
    CHECK(unlink("file") == 0);
}

static void special_files(const char *program) {
    char path[4096] = {0};
    CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    CHECK(strcmp(path, realpath(program, NULL)) == 0);
    CHECK(reads(open("/proc/self/cmdline", O_RDONLY), program));
    CHECK(reads(open("/dev/null", O_RDONLY), ""));
    FAILS(write(open("/dev/full", O_WRONLY), "x", 1), ENOSPC);
    int ends[2];
    CHECK(pipe(ends) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    put(open(path, O_WRONLY), "through");
    CHECK(reads(ends[0], "through"));
}

int main(int argc, char **argv) {
    special_files(argv[argc - 1]);
    char here[] = "here-XXXXXX", temporary[] = "/tmp/gex-test-XXXXXX";
    char *folders[] = {mkdtemp(here), mkdtemp(temporary)};
    int start = open(".", O_RDONLY);
    for (int i = 0; i < 2; i++) {
        CHECK(folders[i] && chdir(folders[i]) == 0);
        contents();
        attributes();
        paths();
        listing();
        locks();
        CHECK(fchdir(start) == 0 && rmdir(folders[i]) == 0);
    }
}
