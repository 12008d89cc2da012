// The provider's start-up, and its ways out of the process.

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gex_impl.h"
#include "libc.h"
#include "stdio_impl.h"

void __wasm_call_ctors(void);

// The program may have changed its environment since it started, so prefer its libc's view.
static void copy_environment(char **initial) {
    char ***guest = (char ***)gex_guest_symbol("environ");
    __environ = 0;
    for (char **entry = guest && *guest ? *guest : initial; *entry; entry++) {
        putenv(strdup(*entry));
    }
}

GEX_EXPORT("gex_start") void gex_start(uint64_t *initial_sp, char *stack_low, char *stack_high) {
    char **argv = (char **)(initial_sp + 1);
    char **envp = argv + initial_sp[0] + 1;
    char **envp_end = envp;
    while (*envp_end) {
        envp_end++;
    }
    libc.auxv = (size_t *)(envp_end + 1);
    libc.page_size = PAGESIZE;

    // Any guest thread may enter at any time, so the single-threaded shortcuts never apply.
    libc.can_do_threads = libc.threaded = libc.need_locks = 1;
    stdin->lock = stdout->lock = stderr->lock = 0;
    __gex_adopt_thread(stack_low, stack_high);
    // The guest's own exit knows nothing of our buffers.
    setvbuf(stdout, 0, _IONBF, 0);

    __progname = __progname_full = argv[0] ? argv[0] : "";
    copy_environment(envp);
    __wasm_call_ctors();
}

GEX_EXPORT("gex_callback")
enum gex_outcome gex_callback(struct gex_closure *closure, struct gex_frame *frame) {
    return closure->call(closure, frame);
}

_Noreturn void exit(int status) {
    __funcs_on_exit();
    __stdio_exit();
    // The guest's libc has its own streams to flush and handlers to run.
    uint64_t guest_exit = GUEST_FUNCTION(exit);
    if (guest_exit) {
        gex_call_guest_words(guest_exit, status, 0, 0, 0);
    }
    _Exit(status);
}

_Noreturn void abort(void) {
    gex_fatal("the provider aborted");
}
