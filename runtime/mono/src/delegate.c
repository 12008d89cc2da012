// Delegates and unmanaged thunks as addresses that x86 code can call.

#include "internals.h"

#include "boundary.h"
#include "signature.h"

#include <mono/mini/interp/interp-native.h>

struct callback {
    struct gex_closure closure;
    struct signature *signature;
    gpointer interpreted_wrapper;
};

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

// The interpreter never frees such a wrapper, so its address is never freed either.
gpointer mono_wasm64_create_callback(MonoMethod *wrapper, gpointer interpreted_wrapper) {
    struct callback *callback = g_new(struct callback, 1);
    *callback = (struct callback){
        .closure = {enter},
        .signature = signature_new(mono_method_signature_internal(wrapper), true),
        .interpreted_wrapper = interpreted_wrapper,
    };
    return (gpointer)gex_make_callback(&callback->closure);
}
