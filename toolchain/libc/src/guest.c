// What the provider borrows from the guest's libc: its allocator, errno and dynamic linker.

#include <dlfcn.h>
#include <stdlib.h>

#include "gex_impl.h"

uint64_t gex_call_guest_words(uint64_t address, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    struct gex_frame frame = {.gpr = {a, b, c, d}};
    if (gex_call_guest(address, &frame) != GEX_RETURNED) {
        gex_fatal("an exception was raised through a guest function that cannot be abandoned");
    }
    return frame.ret_gpr[0];
}

// Calls a function of the guest's libc, or gives `missing` if there is none.
#define CALL_GUEST(name, a, b, missing)                                                            \
    __extension__({                                                                                \
        uint64_t function = GUEST_FUNCTION(name);                                                  \
        function ? gex_call_guest_words(function, (uint64_t)(a), (uint64_t)(b), 0, 0)              \
                 : (uint64_t)(missing);                                                            \
    })

void *gex_shared_malloc(size_t size) {
    return (void *)CALL_GUEST(malloc, size, 0, malloc(size));
}

void *gex_shared_realloc(void *pointer, size_t size) {
    if (gex_owns(pointer)) {
        return realloc(pointer, size);
    }
    return (void *)CALL_GUEST(realloc, pointer, size, realloc(pointer, size));
}

void gex_shared_free(void *pointer) {
    if (gex_owns(pointer)) {
        free(pointer);
    } else if (pointer) {
        CALL_GUEST(free, pointer, 0, 0);
    }
}

int *gex_guest_errno(void) {
    static _Thread_local int *location;
    if (!location) {
        location = (int *)CALL_GUEST(__errno_location, 0, 0, 0);
    }
    return location;
}

// The libraries are the guest's, so the functions that dlsym finds are x86 code.
void *dlopen(const char *file, int mode) {
    return (void *)CALL_GUEST(dlopen, file, mode, 0);
}

void *dlsym(void *restrict handle, const char *restrict name) {
    return (void *)CALL_GUEST(dlsym, handle, name, 0);
}

int dlclose(void *handle) {
    return (int)CALL_GUEST(dlclose, handle, 0, -1);
}

int dladdr(const void *address, Dl_info *info) {
    return (int)CALL_GUEST(dladdr, address, info, 0);
}

char *dlerror(void) {
    return (char *)CALL_GUEST(dlerror, 0, 0, "this process has no dynamic linker");
}
