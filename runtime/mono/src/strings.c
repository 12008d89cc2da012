// Strings that the guest must free. Natively mono_free is `free`, and embedders use either.

#include "api.h"
#include "hand-over.h"

#include <gex/provider.h>

#include <stdlib.h>
#include <string.h>

static void *hand_over_block(void *ours, size_t size) {
    void *theirs = gex_shared_malloc(size);
    if (theirs) {
        memcpy(theirs, ours, size);
    }
    free(ours);
    return theirs;
}

char *hand_over(char *ours) {
    return ours ? hand_over_block(ours, strlen(ours) + 1) : NULL;
}

void gex_mono_free(void *pointer) {
    gex_shared_free(pointer);
}

char *gex_mono_field_full_name(MonoClassField *field) {
    return hand_over(mono_field_full_name(field));
}

char *gex_mono_method_full_name(MonoMethod *method, mono_bool with_signature) {
    return hand_over(mono_method_full_name(method, with_signature));
}

char *gex_mono_path_canonicalize(const char *path) {
    return hand_over(mono_path_canonicalize(path));
}

char *gex_mono_pmip(void *address) {
    return hand_over(mono_pmip(address));
}

char *gex_mono_string_to_utf8(MonoString *string) {
    return hand_over(mono_string_to_utf8(string));
}

char *gex_mono_stringify_assembly_name(MonoAssemblyName *name) {
    return hand_over(mono_stringify_assembly_name(name));
}

char *gex_mono_type_full_name(MonoType *type) {
    return hand_over(mono_type_full_name(type));
}

char *gex_mono_type_get_name(MonoType *type) {
    return hand_over(mono_type_get_name(type));
}

char *gex_mono_type_get_name_full(MonoType *type, MonoTypeNameFormat format) {
    return hand_over(mono_type_get_name_full(type, format));
}

char *gex_mono_context_get_desc(MonoGenericContext *context) {
    return hand_over(mono_context_get_desc(context));
}

char *gex_mono_get_runtime_build_info(void) {
    return hand_over(mono_get_runtime_build_info());
}

char *gex_mono_guid_to_string(const uint8_t *guid) {
    return hand_over(mono_guid_to_string(guid));
}

char *gex_mono_method_get_reflection_name(MonoMethod *method) {
    return hand_over(mono_method_get_reflection_name(method));
}

char *gex_mono_signature_get_desc(MonoMethodSignature *signature, mono_bool with_namespace) {
    return hand_over(mono_signature_get_desc(signature, with_namespace));
}

char *gex_mono_string_to_utf8_checked(MonoString *string, MonoError *error) {
    return hand_over(mono_string_to_utf8_checked(string, error));
}

mono_unichar2 *gex_mono_string_to_utf16(MonoString *string) {
    return string ? hand_over_block(mono_string_to_utf16(string),
                                    (mono_string_length(string) + 1) * sizeof(mono_unichar2))
                  : NULL;
}

// The stream belongs to the guest's libc.
void gex_mono_counters_dump(int sections, FILE *guest_stream) {
    char *text;
    size_t size;
    FILE *ours = open_memstream(&text, &size);
    if (ours) {
        mono_counters_dump(sections, ours);
        fclose(ours);
        gex_call_guest_words(gex_guest_symbol("fputs"), (uint64_t)text, (uint64_t)guest_stream, 0,
                             0);
        free(text);
    }
}
