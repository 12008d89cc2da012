// wasm has no thread register. The linker lays out TLS, and the thread pointer is a variable in it.

extern __attribute__((visibility("hidden"))) _Thread_local uintptr_t __gex_thread_pointer;

static inline uintptr_t __get_tp(void) {
    return __gex_thread_pointer;
}

#define MC_PC gregs[REG_RIP]
