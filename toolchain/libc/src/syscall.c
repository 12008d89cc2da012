// The one way into the kernel, and the record of which pages are the provider's.

#include <sys/mman.h>

#include "gex_impl.h"

GEX_IMPORT(syscall) long gex_syscall(long n, long a, long b, long c, long d, long e, long f);

#define MEMORY_PAGES ((16UL << 30) / PAGESIZE)

// One bit for each page of the guest's memory.
static _Atomic uint64_t owned[MEMORY_PAGES / 64];

static void set_owned(unsigned long address, unsigned long size, bool value) {
    unsigned long end = (address + size + PAGESIZE - 1) / PAGESIZE;
    for (unsigned long page = address / PAGESIZE; page < end && page < MEMORY_PAGES; page++) {
        uint64_t bit = 1UL << page % 64;
        if (value) {
            owned[page / 64] |= bit;
        } else {
            owned[page / 64] &= ~bit;
        }
    }
}

bool gex_owns(const void *pointer) {
    uintptr_t page = (uintptr_t)pointer / PAGESIZE;
    return page < MEMORY_PAGES && (owned[page / 64] >> page % 64 & 1);
}

long __gex_syscall(long n, long a, long b, long c, long d, long e, long f) {
    // The break belongs to the guest's malloc. musl's falls back to mmap.
    if (n == SYS_brk) {
        return 0;
    }
    // Disown pages first: once they are unmapped, another thread may be given them.
    if (n == SYS_munmap || n == SYS_mremap) {
        set_owned(a, b, false);
    }
    long result = gex_syscall(n, a, b, c, d, e, f);
    if (n == SYS_mmap && result >= 0) {
        set_owned(result, b, true);
    } else if (n == SYS_mremap) {
        set_owned(result >= 0 ? result : a, result >= 0 ? c : b, true);
    }
    return result;
}
