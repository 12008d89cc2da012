// The parts of instructions that compiled code leaves to the runtime.

#include "frames.h"

#include <math.h>
#include <mono/metadata/gc-internals.h>
#include <mono/metadata/threads-types.h>
#include <mono/mini/interp/interp-native.h>
#include <mono/utils/mono-threads-coop.h>

// As in the interpreter, so that virtual time does not depend on the tier.
#define BACK_EDGES_PER_TICK_CALL 4096

static void poll(SITE) {
    enter(AT_SITE);
    if (context->back_edges % BACK_EDGES_PER_TICK_CALL == 0) {
        gex_tick(BACK_EDGES_PER_TICK_CALL);
    }
    checkpoint(AT_SITE);
    if (mono_polling_required && !context->has_resume_state) {
        MonoLMFExt exit;
        enter_native(AT_SITE, &exit);
        mono_threads_safepoint();
        pop_exit(&exit);
    }
}
HELPER(poll);

static void raise_error(SITE, MonoError *error) {
    if (!is_ok(error)) {
        raise_at(AT_SITE, mono_error_convert_to_exception(error));
    }
}

static void initialize(SITE, MonoVTable *vtable) {
    ERROR_DECL(error);
    enter(AT_SITE);
    mono_runtime_class_init_full(vtable, error);
    raise_error(AT_SITE, error);
}
HELPER(initialize);

static MonoObject *allocate(SITE, MonoVTable *vtable) {
    int size = m_class_get_instance_size(vtable->klass);
    enter(AT_SITE);
    MonoObject *object = mono_gc_alloc_obj(vtable, size);
    if (!object) {
        ERROR_DECL(error);
        mono_error_set_out_of_memory(error, "Could not allocate %i bytes", size);
        raise_error(AT_SITE, error);
    }
    return object;
}
HELPER(allocate);

// Fills an empty list of free cells, and returns its first.
static void **refill(SITE, MonoVTable *vtable, void ***list) {
    void **cell = (void **)allocate(AT_SITE, vtable);
    if (cell) {
        *cell = *list;
        *list = cell;
    }
    return cell;
}
HELPER(refill);

static MonoArray *allocate_array(SITE, MonoVTable *vtable, int64_t length) {
    ERROR_DECL(error);
    enter(AT_SITE);
    size_t size = MONO_SIZEOF_MONO_ARRAY + length * m_class_get_sizes(vtable->klass).element_size;
    MonoArray *array = length < 0 ? NULL : mono_gc_alloc_vector(vtable, size, length);
    array = array ?: mono_array_new_specific_checked(vtable, length, error);
    raise_error(AT_SITE, error);
    return array;
}
HELPER(allocate_array);

static uint64_t hash_identity(SITE, MonoObject *object) {
    enter(AT_SITE);
    return mono_object_hash_internal(object);
}
HELPER(hash_identity);

static void *allocate_local(SITE, int64_t size) {
    void *memory = mono_interp_localloc(context, frame, size);
    return scope_of(position)->method->init_locals ? memset(memory, 0, size) : memory;
}
HELPER(allocate_local);

static void free_locals(SITE) {
    mono_interp_free_localloc(context, frame);
}
HELPER(free_locals);

static void begin_finally(SITE) {
    mono_threads_begin_abort_protected_block();
}
HELPER(begin_finally);

static void end_finally(SITE) {
    mono_threads_end_abort_protected_block();
}
HELPER(end_finally);

static InterpMethod *prepare_delegate(SITE) {
    const struct scope *scope = scope_of(position);
    enter(AT_SITE);
    return mono_interp_prepare_delegate_call(scope->method, ip_of(position),
                                             locals + scope->locals_start);
}
HELPER(prepare_delegate);

static void leave_native(SITE, MonoLMFExt *exit) {
    pop_exit(exit);
    if (mono_thread_interruption_request_flag && mono_thread_is_gc_unsafe_mode()) {
        checkpoint(AT_SITE);
    }
}

static void call_native(SITE, void *function, void *arguments) {
    InterpMethod *caller = scope_of(position)->method;
    const uint16_t *ip = ip_of(position);
    MonoLMFExt exit;
    enter_native(AT_SITE, &exit);
    mono_wasm64_call_native(caller->method, caller->data_items[ip[3]], function, arguments, ip[5],
                            &caller->data_items[ip[6]]);
    leave_native(AT_SITE, &exit);
}
HELPER(call_native);

static void call_runtime(SITE, void *function, void *arguments) {
    MonoLMFExt exit;
    enter_native(AT_SITE, &exit);
    mono_wasm64_call_helper(function, arguments);
    leave_native(AT_SITE, &exit);
}
HELPER(call_runtime);

// The rest take no site: they neither collect nor throw.

static char *thread_static(uint64_t offset) {
    return (char *)mono_thread_internal_current()->static_data[offset & 0x3f] + (offset >> 6);
}
HELPER(thread_static);

// The slot of the C library's function for an opcode, or 0.
uint64_t gex_jit_math_function(const char *opcode, size_t length) {
#define BOTH(name)                                                                                 \
    {#name, name}, {                                                                               \
        #name "f", name##f                                                                         \
    }
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        BOTH(acos), BOTH(acosh), BOTH(asin), BOTH(asinh), BOTH(atan), BOTH(atan2), BOTH(atanh),
        BOTH(cbrt), BOTH(cos),   BOTH(cosh), BOTH(exp),   BOTH(fmod), BOTH(log),   BOTH(log10),
        BOTH(log2), BOTH(pow),   BOTH(sin),  BOTH(sinh),  BOTH(tan),  BOTH(tanh),
    };
#undef BOTH
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strlen(functions[i].name) == length &&
            !g_ascii_strncasecmp(functions[i].name, opcode, length)) {
            return (uint64_t)functions[i].function;
        }
    }
    return 0;
}
