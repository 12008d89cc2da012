// Answers the compiler's questions about methods, signatures and classes.

#include "compiler.h"

#include "cells.h"

#include <mono/metadata/tabledefs.h>
#include <mono/mini/interp/mintops.h>

struct opcode {
    const char *name;
    uint8_t words, destinations, sources;
};

const struct opcode *gex_jit_opcode(uint16_t number) {
    enum { CallArgs = 2 };
    static const struct opcode opcodes[] = {
#define OPDEF(name, text, words, destinations, sources, operand)                                   \
    {&#name[sizeof "MINT_" - 1], words, destinations, sources},
#include <mono/mini/interp/mintops.def>
#undef OPDEF
    };
    return &opcodes[number];
}

// Bytes of the interpreter's stack.
struct sizes {
    uint32_t arguments, result;
    uint32_t parameter_count;
};

static uint32_t value_size(MonoType *type, bool is_marshalled) {
    if (type->type == MONO_TYPE_VOID && !type->byref) {
        return 0;
    }
    switch (mint_type(type)) {
    case MINT_TYPE_VT: {
        MonoClass *class = mono_class_from_mono_type_internal(type);
        int size = mono_class_value_size(class, NULL);
        // Wrappers pass either form under one signature.
        return is_marshalled ? MAX(size, mono_class_native_size(class, NULL)) : size;
    }
    case MINT_TYPE_I8:
    case MINT_TYPE_R8:
    case MINT_TYPE_O:
        return 8;
    default:
        return 4;
    }
}

void gex_jit_measure(MonoMethodSignature *signature, struct sizes *sizes) {
    *sizes = (struct sizes){
        .arguments = signature->hasthis ? MINT_STACK_SLOT_SIZE : 0,
        .result = value_size(signature->ret, signature->pinvoke),
        .parameter_count = signature->param_count,
    };
    for (int i = 0; i < signature->param_count; i++) {
        uint32_t size = value_size(signature->params[i], signature->pinvoke);
        sizes->arguments += ALIGN_TO(size, MINT_STACK_SLOT_SIZE);
    }
}

const char *method_refusal(InterpMethod *method) {
    return method->method->dynamic                                         ? "dynamic method"
           : method->domain != mono_get_root_domain()                      ? "another domain"
           : method->vararg                                                ? "varargs"
           : method->method->iflags & METHOD_IMPL_ATTRIBUTE_NOOPTIMIZATION ? "NoOptimization"
           : !method->jinfo                                                ? "no bytecode"
                                                                           : NULL;
}

enum inlining { INLINE_NEVER, INLINE_IF_SMALL, INLINE_EAGERLY };

struct method {
    MonoMethodSignature *signature;
    const uint16_t *code; // null until the method has run
    void **data;
    const uint32_t *pinned;
    uint32_t pinned_count, words, slot, clause_count;
    uint32_t temporaries_start, stack_start, locals_size;
    enum inlining inlining;
    bool is_warm, has_this, is_of_struct, calls_native_code;
};

void gex_jit_describe_method(InterpMethod *method, struct method *description) {
    MonoMethod *managed = method->method;
    *description = (struct method){
        .signature = mono_method_signature_internal(managed),
        .slot = method->tier.slot,
        .is_warm = method->tier.heat > 1 || method->tier.slot,
        .has_this = method->hasthis,
        .is_of_struct = m_class_is_valuetype(managed->klass),
    };
    if (!method->transformed || method_refusal(method)) {
        return;
    }
    description->code = method->code;
    description->data = method->data_items;
    description->words = method->jinfo->code_size / sizeof *method->code;
    description->clause_count = method->num_clauses;
    if (method->num_clauses) {
        description->temporaries_start =
            method->clause_data_offsets[method->num_clauses - 1] + MINT_STACK_SLOT_SIZE;
    }
    description->stack_start = method->total_locals_size;
    description->locals_size = method->alloca_size;
    description->pinned = method->pinned_offsets;
    description->pinned_count = method->num_pinned;
    description->calls_native_code = managed->wrapper_type == MONO_WRAPPER_MANAGED_TO_NATIVE ||
                                     managed->flags & METHOD_ATTRIBUTE_PINVOKE_IMPL ||
                                     managed->iflags & METHOD_IMPL_ATTRIBUTE_INTERNAL_CALL;
    description->inlining = managed->iflags & METHOD_IMPL_ATTRIBUTE_NOINLINING ? INLINE_NEVER
                            : managed->iflags & METHOD_IMPL_ATTRIBUTE_AGGRESSIVE_INLINING
                                ? INLINE_EAGERLY
                                : INLINE_IF_SMALL;
}

struct clause {
    uint32_t try_start, try_end; // in words
    uint32_t return_address;     // the local that holds where a finally goes on
    bool is_filter;
};

void gex_jit_describe_clause(InterpMethod *method, uint32_t index, struct clause *description) {
    const MonoJitExceptionInfo *clause = &method->jinfo->clauses[index];
    *description = (struct clause){
        .try_start = (uint16_t *)clause->try_start - method->code,
        .try_end = (uint16_t *)clause->try_end - method->code,
        .return_address = method->clause_data_offsets[index],
        .is_filter = clause->flags == MONO_EXCEPTION_CLAUSE_FILTER,
    };
}

struct class {
    MonoClass *element;
    uint32_t instance_size, depth;
    bool is_struct;
};

void gex_jit_describe_class(MonoClass *class, struct class *description) {
    mono_class_setup_supertypes(class);
    bool is_struct = m_class_is_valuetype(class);
    *description = (struct class){
        .element = m_class_get_element_class(class),
        .instance_size =
            is_struct ? mono_class_instance_size(class) : m_class_get_instance_size(class),
        .depth = m_class_get_idepth(class),
        .is_struct = is_struct,
    };
}

struct field {
    MonoClass *proxy_class;
    uint32_t offset, size, mint_type;
};

void gex_jit_describe_field(MonoClassField *field, struct field *description) {
    *description = (struct field){
        .proxy_class = mono_defaults.transparent_proxy_class,
        .offset = field->offset,
        .size = value_size(field->type, false),
        .mint_type = mint_type(field->type),
    };
}

struct vtable {
    MonoClass *class;
    int32_t cell_list; // negative if only the runtime may allocate an instance
    bool is_initialized, is_proxy;
};

void gex_jit_describe_vtable(MonoVTable *vtable, struct vtable *description) {
    MonoClass *class = vtable->klass;
    *description = (struct vtable){
        .class = class,
        .cell_list = cells_list_of(vtable),
        .is_initialized = vtable->initialized,
        .is_proxy = mono_class_is_transparent_proxy(class),
    };
}

InterpMethod *gex_jit_override(InterpMethod *method, MonoVTable *vtable) {
    return mono_interp_virtual_method(method, vtable);
}

_Noreturn void gex_jit_panic(const char *message) {
    gex_fatal(message);
}
