// Preloaded, this takes every free address below 4 GiB, so that no pointer of Mono's fits in 32
// bits. gex would otherwise hand out the low ones first.

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum { PAGE_SIZE = 4096 };

__attribute__((constructor)) static void take_low_addresses(void) {
    for (size_t size = 1 << 30; size >= PAGE_SIZE; size /= 2) {
        void *block;
        do {
            block = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        } while ((uintptr_t)block <= UINT32_MAX);
        munmap(block, size);
    }
}
