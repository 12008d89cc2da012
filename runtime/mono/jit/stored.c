#include "stored.h"

#include <errno.h>
#include <fcntl.h>
#include <mono/metadata/debug-helpers.h>
#include <unistd.h>

#define FOLDER "/gex/compiled"

// Two methods may share a name, and so a file. What is in it then fits at most one of them.
static char *path_of(const struct unit *unit) {
    char *name = mono_method_full_name(unit->method->method, TRUE);
    // FNV-1, starting from the loop's place.
    uint64_t hash = 0xcbf29ce484222325 + (unit->loop ? unit->loop - unit->method->code + 1 : 0);
    for (const char *at = name; *at; at++) {
        hash = (hash * 0x100000001b3) ^ (guchar)*at;
    }
    g_free(name);
    return g_strdup_printf(FOLDER "/%016lx", hash);
}

static void write_file(const struct unit *unit, const void *bytes, size_t size) {
    char *path = path_of(unit);
    g_file_set_contents(path, bytes, size, NULL);
    g_free(path);
}

// Each of these keeps errno, which managed code may be about to read.

void stored_write(const struct unit *unit) {
    int error = errno;
    // A class's constructor runs once, so only a loop can make it worth compiling.
    if (unit->method->tier.heat > 1 || strcmp(unit->method->method->name, ".cctor") != 0) {
        gex_jit_store(unit, write_file);
    }
    errno = error;
}

enum fit stored_read(struct unit *unit, bool is_hot) {
    int error = errno;
    char *path = path_of(unit), *bytes = NULL;
    gsize size;
    bool is_there = g_file_get_contents(path, &bytes, &size, NULL);
    enum fit fit = is_there ? gex_jit_restore(unit, bytes, size, is_hot) : FIT_NO;
    g_free(bytes);
    g_free(path);
    errno = error;
    return fit;
}

void stored_log(const struct unit *unit) {
    int error = errno;
    char *name = mono_method_full_name(unit->method->method, TRUE);
    char *line = g_strdup_printf("%s %s%s\n", unit->stored ? "linked" : "compiled", name,
                                 unit->loop ? " from a loop" : "");
    int file = open(FOLDER "/log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (file >= 0) {
        write(file, line, strlen(line));
        close(file);
    }
    g_free(line);
    g_free(name);
    errno = error;
}
