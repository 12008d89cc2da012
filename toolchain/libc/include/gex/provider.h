// The interface between gex and a provider: a wasm64 module that shares a guest's memory and stands
// in for one of its libraries. docs/providers.md describes the module's shape and life.
//
// Every pointer is a guest address. No longjmp or wasm exception may cross one of the imports.

#ifndef GEX_PROVIDER_H
#define GEX_PROVIDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One call between x86 code and the provider, in either direction.
struct gex_frame {
    uint64_t gpr[6];     // rdi, rsi, rdx, rcx, r8, r9
    uint64_t xmm[8];     // the low halves of xmm0 to xmm7
    uint64_t *stack;     // the arguments passed in memory
    uint64_t stack_size; // their size in bytes; set only for a call to the guest
    uint64_t ret_gpr[2]; // rax, rdx
    uint64_t ret_xmm[2]; // the low halves of xmm0 and xmm1
};
_Static_assert(sizeof(struct gex_frame) == 160, "the host has the same layout");

// How a call across the boundary ended.
enum gex_outcome {
    GEX_RETURNED = 0,
    // The guest's frames are dropped as far as this thread's innermost gex_call_guest, and its
    // registers are as they were at that call.
    GEX_ABANDONED = 1,
};

// What a conservative collector must scan of a thread's x86 half.
struct gex_roots {
    uint64_t stack_low; // includes the red zone
    uint64_t stack_high;
    uint64_t registers[48]; // 16 general registers, then 16 XMM registers
};

// What a guest-callable address stands for. Embed it in a struct that holds the callback's state.
struct gex_closure {
    enum gex_outcome (*call)(struct gex_closure *self, struct gex_frame *frame);
};

#define GEX_IMPORT(name) __attribute__((import_module("gex"), import_name(#name)))
#define GEX_EXPORT(name) __attribute__((export_name(name)))

// Binds the guest library's export `name` to a function from a frame to an outcome.
#define GEX_GUEST_EXPORT(name) GEX_EXPORT("guest:" #name)

// Names the guest libraries that this module stands in for, as one string with one soname a line.
#define GEX_SONAMES(lines)                                                                         \
    __asm__(".section .custom_section.gex.sonames,\"\",@\n.ascii " #lines "\n")

// Runs the x86 function at `address` on this thread's guest stack.
GEX_IMPORT(call_guest) enum gex_outcome gex_call_guest(uint64_t address, struct gex_frame *frame);

// An address that x86 code can call to run `closure`, and its release.
GEX_IMPORT(make_callback) uint64_t gex_make_callback(struct gex_closure *closure);
GEX_IMPORT(free_callback) void gex_free_callback(uint64_t address);

// The default version of a dynamic symbol of the guest's objects, in load order, or 0.
GEX_IMPORT(guest_symbol) uint64_t gex_guest_symbol(const char *name);

// Starts a guest thread that calls `address(argument)`, then exits. Gives its tid or -errno.
GEX_IMPORT(spawn_thread) int64_t gex_spawn_thread(uint64_t address, uint64_t argument);

// Keeps a thread out of x86 code until it is resumed, and reports its roots. It may still run
// provider code. For the calling thread this only reports. Gives 0 or -ESRCH.
GEX_IMPORT(stop_thread) int gex_stop_thread(int64_t tid, struct gex_roots *roots);
GEX_IMPORT(resume_thread) void gex_resume_thread(int64_t tid);

// Charges virtual time, and may let other threads run. Every spin loop must reach this or a
// syscall.
GEX_IMPORT(tick) void gex_tick(uint64_t ticks);

// Ends the run with `message` and the guest caller's object and offset.
GEX_IMPORT(fatal) _Noreturn void gex_fatal(const char *message);

// Copies an extension, which is a wasm module, and starts to compile it on another thread. Gives
// the first of the table indices that its exports will have, or -EINVAL, -EFAULT or -ENOSPC.
GEX_IMPORT(compile) int64_t gex_compile(const void *module, size_t size);

// Puts that module's exports in the calling thread's table. Gives 0, -EINVAL if the engine rejects
// it, or -EAGAIN if it is not compiled yet, `wait` is false and the run has no seed.
GEX_IMPORT(link) int gex_link(int64_t first, bool wait);

// The value of one of the user's flags, or -1.
GEX_IMPORT(setting) int64_t gex_setting(const char *name);

// Shows `line` among gex's own messages.
GEX_IMPORT(report) void gex_report(const char *line);

// The rest is libc's.

// Whether a code pointer is x86 code. The provider's own function pointers are table indices,
// which stay far below the lowest address at which a guest maps code.
static inline bool gex_is_guest_code(const void *pointer) {
    return (uintptr_t)pointer >= 0x100000;
}

// Calls a guest function that takes and gives integers or pointers, and cannot be abandoned.
uint64_t gex_call_guest_words(uint64_t address, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

// Whether `pointer` is in memory that this provider mapped, so that `free` is the way to free it.
bool gex_owns(const void *pointer);

// Memory that x86 code may pass to its own `free`. Without a guest libc, this is `malloc`.
void *gex_shared_malloc(size_t size);

// These take memory from either side's allocator.
void *gex_shared_realloc(void *pointer, size_t size);
void gex_shared_free(void *pointer);

// This thread's `errno` in the guest's libc, or NULL if the guest has none.
int *gex_guest_errno(void);

#endif
