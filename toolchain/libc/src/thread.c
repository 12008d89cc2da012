// Threads. Every thread is a guest thread, which is adopted when it first enters the provider.
//
// pthread_create has the guest start one, so that it has the guest libc's TLS when it calls x86
// code. Its creator needs a pthread_t at once, so the new thread trades its adopted identity for
// that one while the start routine runs.

#include <setjmp.h>
#include <sys/mman.h>

#include "gex_impl.h"
#include "lock.h"

void __wasm_init_tls(void *block);

_Thread_local uintptr_t __gex_thread_pointer;

struct thread {
    struct pthread pthread;
    void *keys[PTHREAD_KEYS_MAX];
    // These are used only in a thread from pthread_create.
    void *(*start)(void *);
    void *argument;
    struct thread *adopted;
    jmp_buf exit;
};

static struct thread *current(void) {
    return (struct thread *)__gex_thread_pointer;
}

// The ring of live threads, which pthread_key_delete walks.
static struct pthread *ring;
static volatile int ring_lock[1];

void __tl_lock(void) {
    LOCK(ring_lock);
}

void __tl_unlock(void) {
    UNLOCK(ring_lock);
}

// A thread holds the lock while it marks itself exited, so this tells a joiner that it may unmap.
void __tl_sync(pthread_t thread) {
    (void)thread;
    __tl_lock();
    __tl_unlock();
}

// Makes `thread` the identity of the calling thread.
static void become(struct thread *thread, void *stack_high, size_t stack_size) {
    struct pthread *self = &thread->pthread;
    self->self = self;
    self->tid = __syscall(SYS_gettid);
    self->tsd = thread->keys;
    self->locale = &libc.global_locale;
    self->robust_list.head = &self->robust_list.head;
    self->stack = stack_high;
    self->stack_size = stack_size;
    __gex_thread_pointer = (uintptr_t)self;

    __tl_lock();
    self->next = ring ? ring : self;
    self->prev = ring ? ring->prev : self;
    self->next->prev = self->prev->next = ring = self;
    __tl_unlock();
}

// Ends the calling thread's current identity. Gives true if nobody will join it.
static bool retire(void) {
    struct pthread *self = &current()->pthread;
    __pthread_tsd_run_dtors();

    __tl_lock();
    self->next->prev = self->prev;
    self->prev->next = self->next;
    ring = self->next == self ? 0 : self->next;
    self->tid = 0;
    bool detached = a_cas(&self->detach_state, DT_JOINABLE, DT_EXITED) == DT_DETACHED;
    if (!detached) {
        __wake(&self->detach_state, 1, 1);
    }
    __tl_unlock();
    return detached;
}

static char *align_up(char *pointer, size_t alignment) {
    return pointer + (-(uintptr_t)pointer & (alignment - 1));
}

// TLS and the thread's struct take the far end of the C stack, which lives as long as they must.
void __gex_adopt_thread(char *stack_low, char *stack_high) {
    char *tls = align_up(stack_low, __builtin_wasm_tls_align());
    __wasm_init_tls(tls);

    struct thread *thread = (void *)align_up(tls + __builtin_wasm_tls_size(), 16);
    *thread = (struct thread){.pthread.detach_state = DT_DETACHED};
    become(thread, stack_high, stack_high - align_up((char *)(thread + 1), PAGESIZE));
}

GEX_EXPORT("gex_thread_enter") void gex_thread_enter(char *stack_low, char *stack_high) {
    __gex_adopt_thread(stack_low, stack_high);
}

// Ends the identity that pthread_create made, and goes back to the adopted one.
static void finish_created(void) {
    struct thread *thread = current(), *adopted = thread->adopted;
    bool detached = retire();
    __gex_thread_pointer = (uintptr_t)adopted;
    if (detached) {
        munmap(thread, sizeof *thread);
    }
}

GEX_EXPORT("gex_thread_leave") void gex_thread_leave(void) {
    // A start routine never returns if x86 code beneath it calls the guest's pthread_exit.
    if (current()->adopted) {
        finish_created();
    }
    retire();
}

static enum gex_outcome run_thread(struct gex_closure *closure, struct gex_frame *frame) {
    (void)closure;
    struct thread *adopted = current();
    struct thread *thread = (struct thread *)frame->gpr[0];
    thread->adopted = adopted;
    become(thread, adopted->pthread.stack, adopted->pthread.stack_size);
    if (!setjmp(thread->exit)) {
        thread->pthread.result = thread->start(thread->argument);
    }
    finish_created();
    frame->ret_gpr[0] = 0;
    return GEX_RETURNED;
}

static uint64_t run_thread_address;

static void make_run_thread_address(void) {
    static struct gex_closure closure = {run_thread};
    run_thread_address = gex_make_callback(&closure);
}

// Gives 0 or an errno.
static int spawn(struct thread *thread) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_run_thread_address);

    uint64_t create = GUEST_FUNCTION(pthread_create);
    if (!create) {
        int64_t tid = gex_spawn_thread(run_thread_address, (uint64_t)thread);
        return tid < 0 ? -tid : 0;
    }
    uint64_t id;
    int error =
        gex_call_guest_words(create, (uint64_t)&id, 0, run_thread_address, (uint64_t)thread);
    if (!error) {
        gex_call_guest_words(GUEST_FUNCTION(pthread_detach), id, 0, 0, 0);
    }
    return error;
}

// Of the attributes only the detach state counts: the host gives every thread the same C stack.
int __pthread_create(pthread_t *restrict result, const pthread_attr_t *restrict attributes,
                     void *(*start)(void *), void *restrict argument) {
    struct thread *thread =
        mmap(0, sizeof *thread, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread == MAP_FAILED) {
        return EAGAIN;
    }
    bool detached = attributes && attributes != __ATTRP_C11_THREAD && attributes->_a_detach;
    thread->pthread.detach_state = detached ? DT_DETACHED : DT_JOINABLE;
    thread->pthread.map_base = (void *)thread;
    thread->pthread.map_size = sizeof *thread;
    thread->start = start;
    thread->argument = argument;
    *result = &thread->pthread;

    int error = spawn(thread);
    if (error) {
        munmap(thread, sizeof *thread);
    }
    return error;
}

// There must be no guest frames between this call and the thread's start routine.
_Noreturn void __pthread_exit(void *result) {
    struct thread *thread = current();
    if (!thread->start) {
        gex_fatal("pthread_exit was called in the provider on a thread that the guest started");
    }
    while (thread->pthread.cancelbuf) {
        struct __ptcb *cleanup = thread->pthread.cancelbuf;
        thread->pthread.cancelbuf = cleanup->__next;
        cleanup->__f(cleanup->__x);
    }
    thread->pthread.result = result;
    longjmp(thread->exit, 1);
}

void __do_cleanup_push(struct __ptcb *cleanup) {
    cleanup->__next = current()->pthread.cancelbuf;
    current()->pthread.cancelbuf = cleanup;
}

void __do_cleanup_pop(struct __ptcb *cleanup) {
    current()->pthread.cancelbuf = cleanup->__next;
}

weak_alias(__pthread_create, pthread_create);
weak_alias(__pthread_exit, pthread_exit);
