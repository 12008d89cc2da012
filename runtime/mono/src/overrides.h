// Where the provider differs from Mono: a guest that calls NAME gets gex_NAME.

#ifndef GEX_MONO_OVERRIDES_H
#define GEX_MONO_OVERRIDES_H

#include <mono/metadata/appdomain.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/class.h>
#include <mono/metadata/reflection.h>
#include <stdio.h>

// runtime.c
MonoDomain *gex_mono_jit_init(const char *name);
MonoDomain *gex_mono_jit_init_version(const char *name, const char *version);
void gex_mono_jit_cleanup(MonoDomain *domain);
int gex_mono_main(int argc, char **argv);
void gex_mono_add_internal_call(const char *name, const void *function);

// class-library.c
MonoAssembly *gex_mono_assembly_open(const char *path, MonoImageOpenStatus *status);
MonoAssembly *gex_mono_domain_assembly_open(MonoDomain *domain, const char *path);
MonoAssembly *gex_mono_assembly_load_from(MonoImage *image, const char *path,
                                          MonoImageOpenStatus *status);
MonoAssembly *gex_mono_assembly_load_from_full(MonoImage *image, const char *path,
                                               MonoImageOpenStatus *status,
                                               mono_bool reflection_only);

// unity-metadata.c
MonoCustomAttrInfo *gex_mono_custom_attrs_from_field(MonoClass *klass, MonoClassField *field);

// disassembly.c
char *gex_mono_disasm_code(void *helper, MonoMethod *method, const mono_byte *start,
                           const mono_byte *end);
char *gex_mono_disasm_code_one(void *helper, MonoMethod *method, const mono_byte *start,
                               const mono_byte **end);

// strings.c
void gex_mono_free(void *pointer);
char *gex_mono_field_full_name(MonoClassField *field);
char *gex_mono_method_full_name(MonoMethod *method, mono_bool with_signature);
char *gex_mono_path_canonicalize(const char *path);
char *gex_mono_pmip(void *address);
char *gex_mono_string_to_utf8(MonoString *string);
char *gex_mono_stringify_assembly_name(MonoAssemblyName *name);
char *gex_mono_type_full_name(MonoType *type);
char *gex_mono_type_get_name(MonoType *type);
char *gex_mono_type_get_name_full(MonoType *type, MonoTypeNameFormat format);
char *gex_mono_context_get_desc(MonoGenericContext *context);
char *gex_mono_get_runtime_build_info(void);
char *gex_mono_guid_to_string(const uint8_t *guid);
char *gex_mono_method_get_reflection_name(MonoMethod *method);
char *gex_mono_signature_get_desc(MonoMethodSignature *signature, mono_bool with_namespace);
char *gex_mono_string_to_utf8_checked(MonoString *string, MonoError *error);
mono_unichar2 *gex_mono_string_to_utf16(MonoString *string);
void gex_mono_counters_dump(int sections, FILE *guest_stream);

#endif
