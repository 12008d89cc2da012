// Unity's small additions to Mono's API.

#include "internals.h"

#include "overrides.h"
#include "unity.h"

#include <mono/metadata/class-internals.h>
#include <mono/metadata/object-internals.h>
#include <mono/metadata/threadpool.h>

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

MonoArray *mono_unity_array_new_2d(MonoDomain *domain, MonoClass *element, size_t n0, size_t n1) {
    uintptr_t lengths[] = {n0, n1};
    return mono_array_new_full(domain, mono_array_class_get(element, 2), lengths, NULL);
}

MonoArray *mono_unity_array_new_3d(MonoDomain *domain, MonoClass *element, size_t n0, size_t n1,
                                   size_t n2) {
    uintptr_t lengths[] = {n0, n1, n2};
    return mono_array_new_full(domain, mono_array_class_get(element, 3), lengths, NULL);
}

MonoString *mono_unity_string_empty_wrapper(void) {
    return mono_string_empty(mono_domain_get());
}

// Each path ends in a null byte, and an empty one ends the list.
void mono_set_assemblies_path_null_separated(const char *paths) {
    GString *joined = g_string_new("");
    for (const char *path = paths; *path; path += strlen(path) + 1) {
        g_string_append_printf(joined, "%s%s", joined->len ? G_SEARCHPATH_SEPARATOR_S : "", path);
    }
    mono_set_assemblies_path(joined->str);
    g_string_free(joined, TRUE);
}

void mono_thread_pool_cleanup(void) {
    mono_threadpool_cleanup();
}

void mono_unity_domain_set_config(MonoDomain *domain, const char *base, const char *file) {
    mono_domain_set_config(domain, base, file);
}

void mono_unity_g_free(void *pointer) {
    gex_mono_free(pointer);
}

void mono_unity_jit_cleanup(MonoDomain *domain) {
    gex_mono_jit_cleanup(domain);
}

// Mono no longer keeps a last loader error, so Unity's own runtime gives null too.
MonoException *mono_unity_loader_get_last_error_and_error_prepare_exception(void) {
    return NULL;
}

int mono_unity_runtime_set_main_args(int argc, char **argv) {
    return mono_runtime_set_main_args(argc, argv);
}

// These three configure parts of Unity's own runtime and class library that ours do not have.

void mono_unity_set_embeddinghostname(const char *name) {
    (void)name;
}

void mono_unity_set_vprintf_func(void *function) {
    (void)function;
}

void mono_unity_socket_security_enabled_set(mono_bool enabled) {
    (void)enabled;
}
