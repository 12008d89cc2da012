// Describes managed signatures, and moves values between the interpreter and a guest call.

#include "internals.h"

#include "signature.h"

#include <mono/metadata/class-init.h>
#include <mono/metadata/marshal.h>
#include <mono/metadata/tabledefs.h>
#include <mono/mini/interp/interp-native.h>
#include <mono/mini/mini.h>

static const uint8_t scalar_size[] = {
    [VOID] = 0, [I8] = 1,  [U8] = 1,   [I16] = 2, [U16] = 2,
    [I32] = 4,  [U32] = 4, [WORD] = 8, [F32] = 4, [F64] = 8,
};

static enum kind kind_of(MonoType *type) {
    type = mini_get_underlying_type(type);
    switch (type->type) {
    case MONO_TYPE_VOID:
        return VOID;
    case MONO_TYPE_I1:
        return I8;
    case MONO_TYPE_U1:
        return U8;
    case MONO_TYPE_I2:
        return I16;
    case MONO_TYPE_U2:
        return U16;
    case MONO_TYPE_I4:
        return I32;
    case MONO_TYPE_U4:
        return U32;
    case MONO_TYPE_R4:
        return F32;
    case MONO_TYPE_R8:
        return F64;
    default:
        return mono_type_is_struct(type) ? STRUCT : WORD;
    }
}

// Notes a scalar, or an inline array of them, that covers `size` bytes of `value` at `offset`.
static void add_field(struct value *value, enum kind kind, uint32_t offset, uint32_t size) {
    bool is_first = !value->integer_bytes && !value->float_bytes;
    value->only_scalar = is_first && scalar_size[kind] == value->size ? kind : STRUCT;
    value->has_unaligned_field |= offset % scalar_size[kind] != 0;

    uint16_t *bytes = kind == F32 || kind == F64 ? &value->float_bytes : &value->integer_bytes;
    for (uint32_t byte = offset; byte < offset + size && byte < 16; byte++) {
        *bytes |= 1 << byte;
    }
}

static void add_managed_fields(struct value *value, MonoClass *klass, uint32_t base) {
    gpointer iterator = NULL;
    for (MonoClassField *field; (field = mono_class_get_fields_internal(klass, &iterator));) {
        if (field->type->attrs & FIELD_ATTRIBUTE_STATIC) {
            continue;
        }
        uint32_t offset = base + field->offset - sizeof(MonoObject);
        enum kind kind = kind_of(field->type);
        if (kind == STRUCT) {
            add_managed_fields(value, mono_class_from_mono_type_internal(field->type), offset);
        } else {
            add_field(value, kind, offset, scalar_size[kind]);
        }
    }
}

static enum kind integer_of_size(uint32_t size) {
    return size == 1 ? U8 : size == 2 ? U16 : size == 4 ? U32 : WORD;
}

static void add_marshalled_fields(struct value *value, MonoClass *klass, uint32_t base) {
    MonoMarshalType *layout = mono_marshal_load_type_info(klass);
    bool unicode = m_class_is_unicode(klass);
    for (uint32_t i = 0; i < layout->num_fields; i++) {
        MonoMarshalField *field = &layout->fields[i];
        MonoType *type = field->field->type;
        MonoClass *field_class = mono_class_from_mono_type_internal(type);
        uint32_t offset = base + field->offset, alignment;
        uint32_t size = mono_marshal_type_size(type, field->mspec, &alignment, TRUE, unicode);

        guint32 native = mono_type_to_unmanaged(type, field->mspec, TRUE, unicode, NULL);
        if (native == MONO_NATIVE_BYVALARRAY && m_class_get_rank(field_class)) {
            field_class = m_class_get_element_class(field_class);
        }
        enum kind kind = kind_of(m_class_get_byval_arg(field_class));
        if (native == MONO_NATIVE_STRUCT || kind == STRUCT) {
            uint32_t stride = MAX(mono_class_native_size(field_class, NULL), 1);
            for (uint32_t at = 0; at < size && offset + at < 16; at += stride) {
                add_marshalled_fields(value, field_class, offset + at);
            }
        } else {
            add_field(value, kind == F32 || kind == F64 ? kind : integer_of_size(alignment), offset,
                      size);
        }
    }
}

static struct value describe(MonoType *type, bool marshalled) {
    struct value value = {.kind = kind_of(type)};
    if (value.kind == STRUCT) {
        MonoClass *klass = mono_class_from_mono_type_internal(type);
        mono_class_init_internal(klass);
        value.only_scalar = STRUCT;
        if (marshalled && mono_interp_struct_is_converted(klass)) {
            value.size = mono_class_native_size(klass, NULL);
            add_marshalled_fields(&value, klass, 0);
        } else {
            value.size = mono_class_value_size(klass, NULL);
            add_managed_fields(&value, klass, 0);
        }
    } else if (value.kind != VOID) {
        value.size = scalar_size[value.kind];
        add_field(&value, value.kind, 0, value.size);
    }
    return value;
}

struct signature *signature_new(MonoMethodSignature *managed, bool marshalled) {
    uint32_t count = managed->hasthis + managed->param_count;
    struct signature *signature = g_malloc0(sizeof *signature + count * sizeof(struct value));
    signature->count = count;
    signature->result = describe(managed->ret, marshalled);
    for (uint32_t i = 0; i < count; i++) {
        MonoType *type =
            i < managed->hasthis ? mono_get_int_type() : managed->params[i - managed->hasthis];
        struct value *argument = &signature->arguments[i];
        *argument = describe(type, marshalled);
        argument->slot = signature->slots_size / 8;
        signature->slots_size += 8 * word_count(argument);
    }
    convention_place(signature);
    return signature;
}

void value_store(const struct value *value, const uint64_t *slot, struct gex_frame *frame) {
    const struct location *at = &value->location;
    uint64_t *words = (uint64_t *)frame;
    switch (at->place) {
    case IN_REGISTERS:
        for (uint32_t i = 0; i < word_count(value); i++) {
            words[at->registers[i]] = widen(value->kind, slot[i]);
        }
        break;
    case ON_STACK:
        for (uint32_t i = 0; i < word_count(value); i++) {
            frame->stack[at->stack_word + i] = widen(value->kind, slot[i]);
        }
        break;
    case BEHIND_POINTER:
        memcpy((void *)words[at->registers[0]], slot, value->size);
        words[at->registers[1]] = words[at->registers[0]];
        break;
    }
}

void value_load(const struct value *value, uint64_t *slot, const struct gex_frame *frame) {
    const struct location *at = &value->location;
    const uint64_t *words = (const uint64_t *)frame;
    for (uint32_t i = 0; i < word_count(value); i++) {
        if (at->place == IN_REGISTERS) {
            slot[i] = widen(value->kind, words[at->registers[i]]);
        } else if (at->place == ON_STACK) {
            slot[i] = widen(value->kind, frame->stack[at->stack_word + i]);
        }
    }
}
