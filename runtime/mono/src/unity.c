// Unity's additions for objects, stacks, and starting and stopping.

#include "internals.h"

#include "overrides.h"
#include "unity.h"

#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/object-internals.h>
#include <mono/utils/mono-threads.h>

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

void mono_unity_domain_set_config(MonoDomain *domain, const char *base, const char *file) {
    mono_domain_set_config(domain, base, file);
}

void mono_unity_g_free(void *pointer) {
    gex_mono_free(pointer);
}

void mono_unity_jit_cleanup(MonoDomain *domain) {
    gex_mono_jit_cleanup(domain);
}

int mono_unity_runtime_set_main_args(int argc, char **argv) {
    return mono_runtime_set_main_args(argc, argv);
}

uint32_t mono_unity_allocation_granularity(void) {
    return 2 * sizeof(void *);
}

uint32_t mono_unity_array_object_header_size(void) {
    return offsetof(MonoArray, vector);
}

uint32_t mono_unity_object_header_size(void) {
    return sizeof(MonoObject);
}

uint32_t mono_unity_offset_of_array_bounds_in_array_object_header(void) {
    return offsetof(MonoArray, bounds);
}

uint32_t mono_unity_offset_of_array_length_in_array_object_header(void) {
    return offsetof(MonoArray, max_length);
}

// Twice what the interpreter keeps in reserve, so that Unity gives up before an overflow is thrown.
#define SUFFICIENT_STACK (512 * 1024)

mono_bool mono_thread_has_sufficient_execution_stack(void) {
    MonoThreadInfo *thread = mono_thread_info_current_unchecked();
    char *here = __builtin_frame_address(0);
    return !thread || here - (char *)thread->stack_start_limit > SUFFICIENT_STACK;
}

static mono_bool append_frame(MonoMethod *method, int32_t native_offset, int32_t il_offset,
                              mono_bool is_managed, void *text) {
    (void)native_offset, (void)il_offset;
    if (is_managed) {
        char *name = mono_method_full_name(method, TRUE);
        g_string_append_printf(text, "%s\n", name);
        g_free(name);
    }
    return FALSE;
}

// One method a line, innermost first. Unity's filters, which hide its own frames, are not applied.
int mono_unity_managed_callstack(char *buffer, int size, const void *filters) {
    (void)filters;
    if (size <= 0) {
        return 0;
    }
    GString *text = g_string_new("");
    mono_stack_walk_no_il(append_frame, text);
    int length = MIN((int)text->len, size - 1);
    g_strlcpy(buffer, text->str, size);
    g_string_free(text, TRUE);
    return length;
}
