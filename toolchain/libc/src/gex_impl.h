// Shared by the files of libc that are particular to gex.

#ifndef GEX_IMPL_H
#define GEX_IMPL_H

#include <gex/provider.h>

#include "pthread_impl.h"

// A function of the guest's libc, looked up on first use. Gives 0 if the guest lacks it.
#define GUEST_FUNCTION(name)                                                                       \
    __extension__({                                                                                \
        static _Atomic uint64_t address;                                                           \
        address ? address : (address = gex_guest_symbol(#name));                                   \
    })

// Sets up TLS and a pthread for the calling guest thread, which runs on the given C stack.
hidden void __gex_adopt_thread(char *stack_low, char *stack_high);

#endif
