// Unity's additions for asking about classes, types, methods and attributes.

#include "internals.h"

#include "overrides.h"
#include "unity.h"

#include <mono/metadata/class-internals.h>
#include <mono/metadata/custom-attrs-internals.h>
#include <mono/metadata/object-internals.h>
#include <mono/metadata/reflection-internals.h>
#include <mono/metadata/tabledefs.h>

int mono_class_get_userdata_offset(void) {
    return offsetof(MonoClass, user_data);
}

void *mono_class_get_userdata(MonoClass *klass) {
    return klass->user_data;
}

void mono_class_set_userdata(MonoClass *klass, void *data) {
    klass->user_data = data;
}

mono_bool mono_class_is_blittable(MonoClass *klass) {
    return m_class_is_blittable(klass);
}

mono_bool mono_class_is_generic(MonoClass *klass) {
    return mono_class_is_gtd(klass);
}

mono_bool mono_class_is_inflated(MonoClass *klass) {
    return mono_class_is_ginst(klass);
}

mono_bool mono_unity_class_is_abstract(MonoClass *klass) {
    return mono_class_is_abstract(klass);
}

mono_bool mono_unity_class_is_interface(MonoClass *klass) {
    return MONO_CLASS_IS_INTERFACE_INTERNAL(klass);
}

MonoClass *mono_unity_class_get(MonoImage *image, uint32_t token) {
    ERROR_DECL(error);
    MonoClass *klass = mono_class_get_checked(image, token, error);
    mono_error_cleanup(error);
    return klass;
}

mono_bool unity_mono_method_is_generic(MonoMethod *method) {
    return method->is_generic;
}

mono_bool unity_mono_method_is_inflated(MonoMethod *method) {
    return method->is_inflated;
}

MonoMethod *unity_mono_reflection_method_get_method(MonoReflectionMethod *reflected) {
    return reflected ? reflected->method : NULL;
}

mono_bool mono_unity_class_has_failure(MonoClass *klass) {
    return mono_class_has_failure(klass);
}

mono_bool mono_unity_class_is_inited(MonoClass *klass) {
    return m_class_is_inited(klass);
}

mono_bool mono_unity_class_is_open_constructed_type(MonoClass *klass) {
    return mono_class_is_open_constructed_type(m_class_get_byval_arg(klass));
}

uint32_t mono_unity_class_get_data_size(MonoClass *klass) {
    return mono_class_data_size(klass);
}

MonoClass *mono_unity_class_get_generic_type_definition(MonoClass *klass) {
    MonoGenericClass *instance = mono_class_try_get_generic_class(klass);
    return instance ? instance->container_class : NULL;
}

MonoVTable *mono_unity_class_try_get_vtable(MonoDomain *domain, MonoClass *klass) {
    return mono_class_try_get_vtable(domain, klass);
}

void *mono_unity_vtable_get_static_field_data(MonoVTable *vtable) {
    return mono_vtable_get_static_field_data(vtable);
}

mono_bool mono_unity_class_field_is_literal(MonoClassField *field) {
    return (mono_field_get_flags(field) & FIELD_ATTRIBUTE_LITERAL) != 0;
}

uint32_t mono_type_get_attrs(MonoType *type) {
    return type->attrs;
}

mono_bool mono_unity_type_is_pointer_type(MonoType *type) {
    return type->type == MONO_TYPE_PTR;
}

// A field's type carries the field's attributes.
mono_bool mono_unity_type_is_static(MonoType *type) {
    return (type->attrs & FIELD_ATTRIBUTE_STATIC) != 0;
}

void mono_unity_type_get_name_full_chunked(MonoType *type, void (*append)(void *text, void *data),
                                           void *data) {
    char *name = mono_type_get_name_full(type, MONO_TYPE_NAME_FORMAT_IL);
    append(name, data);
    g_free(name);
}

MonoClass *mono_unity_class_get_checked(MonoImage *image, uint32_t token, MonoError *error) {
    return mono_class_get_checked(image, token, error);
}

MonoClassField *mono_unity_field_from_token_checked(MonoImage *image, uint32_t token,
                                                    MonoClass **parent, MonoGenericContext *context,
                                                    MonoError *error) {
    return mono_field_from_token_checked(image, token, parent, context, error);
}

MonoMethod *mono_unity_get_method_checked(MonoImage *image, uint32_t token, MonoClass *klass,
                                          MonoGenericContext *context, MonoError *error) {
    return mono_get_method_checked(image, token, klass, context, error);
}

MonoException *mono_unity_error_convert_to_exception(MonoError *error) {
    return mono_error_convert_to_exception(error);
}

// Unity passes the class it is serialising, which may only inherit the field.
MonoCustomAttrInfo *gex_mono_custom_attrs_from_field(MonoClass *klass, MonoClassField *field) {
    (void)klass;
    return mono_custom_attrs_from_field(field->parent, field);
}

// The iterator is the index of the next attribute.
MonoClass *mono_custom_attrs_get_attrs(MonoCustomAttrInfo *attributes, void **iterator) {
    intptr_t index = iterator ? (intptr_t)*iterator : attributes->num_attrs;
    if (index >= attributes->num_attrs) {
        return NULL;
    }
    *iterator = (void *)(index + 1);
    return attributes->attrs[index].ctor->klass;
}

MonoArray *mono_unity_custom_attrs_construct(MonoCustomAttrInfo *attributes, MonoError *error) {
    return mono_custom_attrs_construct_checked(attributes, error);
}
