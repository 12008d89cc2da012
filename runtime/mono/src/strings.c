// Strings that the guest must free. Natively mono_free is `free`, and embedders use either.

#include "api.h"

#include <gex/provider.h>

#include <stdlib.h>
#include <string.h>

static char *hand_over(char *ours) {
    if (!ours) {
        return NULL;
    }
    size_t size = strlen(ours) + 1;
    char *theirs = gex_shared_malloc(size);
    if (theirs) {
        memcpy(theirs, ours, size);
    }
    free(ours);
    return theirs;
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
