// Calls from the interpreter: icalls, P/Invokes and function pointers, to x86 code or to our own.

#include "internals.h"

#include "boundary.h"
#include "generated.h"
#include "signature.h"

#include <errno.h>
#include <mono/metadata/marshal.h>
#include <mono/mini/interp/interp-native.h>
#include <mono/utils/mono-threads-api.h>

struct call {
    const struct signature *signature;
    void *address;
    uint64_t *slots; // the arguments, and then the result
    bool saves_errno;
};

static void call_guest(void *pointer) {
    const struct call *call = pointer;
    const struct signature *signature = call->signature;
    struct gex_frame frame = {
        .stack = __builtin_alloca(signature->stack_size),
        .stack_size = signature->stack_size,
    };
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct value *argument = &signature->arguments[i];
        value_store(argument, call->slots + argument->slot, &frame);
    }
    const struct location *result = &signature->result.location;
    if (result->place == BEHIND_POINTER) {
        ((uint64_t *)&frame)[result->registers[0]] = (uint64_t)call->slots;
    }

    int *guest_errno = call->saves_errno ? gex_guest_errno() : NULL;
    if (guest_errno) {
        *guest_errno = errno;
    }
    boundary_call_guest((uint64_t)call->address, &frame);
    if (guest_errno) {
        errno = *guest_errno;
    }
    value_load(&signature->result, call->slots, &frame);
}

// In wasm's C ABI a struct that is one scalar travels as that scalar, and any other by address.
static void call_provider(void *pointer) {
    const struct call *call = pointer;
    const struct signature *signature = call->signature;
    const struct value *result = &signature->result;
    if (signature->count >= MAX_WASM_ARGUMENTS) {
        gex_fatal("a native call has more arguments than any function of the provider");
    }

    uint64_t words[MAX_WASM_ARGUMENTS], *next = words;
    void *returned_struct = result->only_scalar == STRUCT ? __builtin_alloca(result->size) : NULL;
    if (returned_struct) {
        *next++ = (uint64_t)returned_struct;
    }
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct value *argument = &signature->arguments[i];
        uint64_t *slot = call->slots + argument->slot;
        *next++ =
            argument->only_scalar == STRUCT ? (uint64_t)slot : widen(argument->only_scalar, *slot);
    }

    uint64_t word = call_by_wasm_type(call->address, words);
    if (returned_struct) {
        memcpy(call->slots, returned_struct, result->size);
    } else if (result->kind != VOID) {
        *call->slots = widen(result->only_scalar, word);
    }
}

// Icalls take structs as they lie in managed memory, and so does a calli outside any wrapper.
static bool marshals_structs(MonoMethod *caller) {
    if (caller->wrapper_type != MONO_WRAPPER_MANAGED_TO_NATIVE) {
        return false;
    }
    WrapperInfo *info = mono_marshal_get_wrapper_info(caller);
    return !info || (info->subtype != WRAPPER_SUBTYPE_NONE &&
                     info->subtype != WRAPPER_SUBTYPE_ICALL_WRAPPER);
}

static const struct signature *describe_call_site(MonoMethod *caller, MonoMethodSignature *managed,
                                                  gpointer *cache) {
    struct signature *signature;
    MONO_ENTER_GC_UNSAFE;
    signature = signature_new(managed, marshals_structs(caller));
    MONO_EXIT_GC_UNSAFE;
    if (mono_atomic_cas_ptr(cache, signature, NULL)) {
        free(signature);
    }
    return *cache;
}

void mono_wasm64_call_native(MonoMethod *caller, MonoMethodSignature *managed, gpointer address,
                             gpointer slots, gboolean save_last_error, gpointer *cache) {
    struct call call = {
        .signature = *cache ? *cache : describe_call_site(caller, managed, cache),
        .address = address,
        .slots = slots,
        .saves_errno = save_last_error,
    };
    if (!boundary_try(gex_is_guest_code(address) ? call_guest : call_provider, &call)) {
        // A P/Invoke's wrapper turned GC-safe, and the exception skips its way back.
        boundary_ensure_gc_unsafe();
    } else if (save_last_error) {
        mono_marshal_set_last_error();
    }
}

static void call_helper(void *pointer) {
    const struct call *call = pointer;
    *call->slots = call_by_wasm_type(call->address, call->slots);
}

void mono_wasm64_call_helper(gpointer address, gpointer slots) {
    boundary_try(call_helper, &(struct call){.address = address, .slots = slots});
}
