// Process.Start. A child of fork could not run the provider's frames, so the guest's libc spawns
// it.

#include "api.h"

#include <errno.h>
#include <gex/provider.h>
#include <pthread.h>
#include <sys/wait.h>

// Calls a function of the guest's libc that gives 0 or an error number.
#define LIBC(name, ...) call_libc(#name, (struct gex_frame){.gpr = {__VA_ARGS__}})

static int call_libc(const char *name, struct gex_frame frame) {
    uint64_t function = gex_guest_symbol(name);
    if (!function || gex_call_guest(function, &frame) != GEX_RETURNED) {
        return ENOSYS;
    }
    return frame.ret_gpr[0];
}

int mono_wasm64_spawn(char **argv, char **envp, const char *folder, const int streams[3]) {
    uint64_t storage[10]; // x86-64's posix_spawn_file_actions_t
    uint64_t actions = (uint64_t)storage;
    int pid = -1, error = LIBC(posix_spawn_file_actions_init, actions);
    for (int fd = 0; fd < 3 && !error; fd++) {
        error = LIBC(posix_spawn_file_actions_adddup2, actions, streams[fd], fd);
    }
    if (folder && !error) {
        error = LIBC(posix_spawn_file_actions_addchdir_np, actions, (uint64_t)folder);
    }
    if (!error) {
        error = LIBC(posix_spawn_file_actions_addclosefrom_np, actions, 3);
    }
    if (!error) {
        error = LIBC(posix_spawn, (uint64_t)&pid, (uint64_t)argv[0], actions, 0, (uint64_t)argv,
                     (uint64_t)envp);
    }
    LIBC(posix_spawn_file_actions_destroy, actions);
    errno = error;
    return error ? -1 : pid;
}

// Mono's finalizer thread reaps children whenever it wakes.
static void *await_exit(void *pid) {
    siginfo_t child;
    while (waitid(P_PID, (intptr_t)pid, &child, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
    }
    mono_gc_finalize_notify();
    return NULL;
}

void mono_wasm64_watch_child(int pid) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, await_exit, (void *)(intptr_t)pid) != 0) {
        gex_fatal("there is no thread to wait for a child process with");
    }
    pthread_detach(thread);
}
