// What the adapters that the toolchain generates from api.h are built from.

#ifndef GEX_MONO_ADAPTER_H
#define GEX_MONO_ADAPTER_H

#include "bits.h"
#include "boundary.h"
#include "convention.h"

// Binds the guest's `name` to the block that follows, which has the call as `frame`.
#define ADAPTER(name)                                                                              \
    static void adapt_##name(struct gex_frame *frame);                                             \
    GEX_GUEST_EXPORT(name) enum gex_outcome enter_##name(struct gex_frame *frame) {                \
        return boundary_enter(adapt_##name, frame);                                                \
    }                                                                                              \
    static void adapt_##name(struct gex_frame *frame)

#define NO_OP(name)                                                                                \
    ADAPTER(name) {                                                                                \
        *convention_integer_result(frame) = 0;                                                     \
    }

// The section from which `--trace mono` learns how to show each call.
#define PROTOTYPES(lines)                                                                          \
    __asm__(".section .custom_section.gex.prototypes,\"\",@\n.ascii " #lines "\n")

// Mono cannot call an x86 address, and a C function pointer carries no data. So each type of
// function pointer has a few thunks, and each thunk is tied for good to one guest function.
#define THUNKS_PER_TYPE 16

struct thunk_pool {
    _Atomic uint64_t targets[THUNKS_PER_TYPE];
    void *thunks[THUNKS_PER_TYPE];
};

// The thunk that calls the guest function at `address`, or null for a null address.
static inline void *thunk_for(struct thunk_pool *pool, uint64_t address) {
    if (!address) {
        return 0;
    }
    for (int i = 0; i < THUNKS_PER_TYPE; i++) {
        uint64_t target = 0;
        if (__c11_atomic_compare_exchange_strong(&pool->targets[i], &target, address,
                                                 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
            target == address) {
            return pool->thunks[i];
        }
    }
    gex_fatal("the guest gave Mono more than 16 different callbacks of one type");
}

#endif
