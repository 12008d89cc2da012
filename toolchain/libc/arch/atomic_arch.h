// musl's atomics, as wasm's sequentially consistent instructions.

#define a_cas a_cas
static inline int a_cas(volatile int *p, int expected, int desired) {
    return __sync_val_compare_and_swap(p, expected, desired);
}

#define a_cas_p a_cas_p
static inline void *a_cas_p(volatile void *p, void *expected, void *desired) {
    return __sync_val_compare_and_swap((void *volatile *)p, expected, desired);
}

#define a_swap a_swap
static inline int a_swap(volatile int *p, int value) {
    return __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST);
}

#define a_fetch_add a_fetch_add
static inline int a_fetch_add(volatile int *p, int value) {
    return __atomic_fetch_add(p, value, __ATOMIC_SEQ_CST);
}

#define a_store a_store
static inline void a_store(volatile int *p, int value) {
    __atomic_store_n(p, value, __ATOMIC_SEQ_CST);
}

#define a_barrier a_barrier
static inline void a_barrier(void) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// The default stores to address 0, which is ordinary memory in a browser.
#define a_crash a_crash
static inline void a_crash(void) {
    __builtin_trap();
}

#define a_ctz_64 __builtin_ctzll
#define a_clz_64 __builtin_clzll
