// Delegates and unmanaged thunks as addresses that x86 code can call.

#include "internals.h"

#include "boundary.h"
#include "signature.h"

#include <mono/mini/interp/interp-native.h>
#include <pthread.h>

struct callback {
    struct gex_closure closure;
    struct signature *signature;
    MonoMethod *wrapper;
    gpointer interpreted_wrapper;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *callbacks_by_address;

struct entry {
    const struct callback *callback;
    struct gex_frame *frame;
    bool returned;
};

// Both buffers are on the C stack, so the collector sees any reference in them.
static void run_wrapper(void *pointer) {
    struct entry *entry = pointer;
    const struct signature *signature = entry->callback->signature;
    uint64_t *slots = __builtin_alloca(signature->slots_size);
    uint64_t *result = __builtin_alloca(8 * word_count(&signature->result));
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct value *argument = &signature->arguments[i];
        value_load(argument, slots + argument->slot, entry->frame);
    }
    entry->returned =
        mono_interp_enter_from_native(entry->callback->interpreted_wrapper, slots,
                                      signature->slots_size, result, signature->result.size);
    if (entry->returned) {
        value_store(&signature->result, result, entry->frame);
    }
}

static enum gex_outcome enter(struct gex_closure *closure, struct gex_frame *frame) {
    struct entry entry = {.callback = (struct callback *)closure, .frame = frame};
    boundary_try(run_wrapper, &entry);
    return entry.returned ? GEX_RETURNED : GEX_ABANDONED;
}

gpointer mono_wasm64_create_callback(MonoMethod *wrapper, gpointer interpreted_wrapper) {
    struct callback *callback = g_new(struct callback, 1);
    *callback = (struct callback){
        .closure = {enter},
        .signature = signature_new(mono_method_signature_internal(wrapper), true),
        .wrapper = wrapper,
        .interpreted_wrapper = interpreted_wrapper,
    };
    gpointer address = (gpointer)gex_make_callback(&callback->closure);
    pthread_mutex_lock(&lock);
    if (!callbacks_by_address) {
        callbacks_by_address = g_hash_table_new(NULL, NULL);
    }
    g_hash_table_insert(callbacks_by_address, address, callback);
    pthread_mutex_unlock(&lock);
    return address;
}

// A delegate that was made from a native function has that function's address, and no callback.
MonoMethod *mono_wasm64_free_callback(gpointer address) {
    pthread_mutex_lock(&lock);
    struct callback *callback =
        callbacks_by_address ? g_hash_table_lookup(callbacks_by_address, address) : NULL;
    if (callback) {
        g_hash_table_remove(callbacks_by_address, address);
    }
    pthread_mutex_unlock(&lock);
    if (!callback) {
        return NULL;
    }
    MonoMethod *wrapper = callback->wrapper;
    gex_free_callback((uint64_t)address);
    free(callback->signature);
    g_free(callback);
    return wrapper;
}
