// What Unity's fork adds to Mono's API, as the players from 2017.2 to Unity 6 call it. The names
// that do nothing here are in no-ops.txt.

#ifndef GEX_MONO_UNITY_H
#define GEX_MONO_UNITY_H

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>
#include <mono/metadata/object.h>
#include <mono/metadata/reflection.h>

int mono_class_get_userdata_offset(void);
void *mono_class_get_userdata(MonoClass *klass);
void mono_class_set_userdata(MonoClass *klass, void *data);
mono_bool mono_class_is_blittable(MonoClass *klass);
mono_bool mono_class_is_generic(MonoClass *klass);
mono_bool mono_class_is_inflated(MonoClass *klass);
mono_bool mono_unity_class_is_abstract(MonoClass *klass);
mono_bool mono_unity_class_is_interface(MonoClass *klass);
mono_bool mono_unity_class_has_failure(MonoClass *klass);
mono_bool mono_unity_class_is_inited(MonoClass *klass);
mono_bool mono_unity_class_is_open_constructed_type(MonoClass *klass);
uint32_t mono_unity_class_get_data_size(MonoClass *klass);
MonoClass *mono_unity_class_get_generic_type_definition(MonoClass *klass);
MonoVTable *mono_unity_class_try_get_vtable(MonoDomain *domain, MonoClass *klass);
void *mono_unity_vtable_get_static_field_data(MonoVTable *vtable);
mono_bool mono_unity_class_field_is_literal(MonoClassField *field);

uint32_t mono_type_get_attrs(MonoType *type);
mono_bool mono_unity_type_is_pointer_type(MonoType *type);
mono_bool mono_unity_type_is_static(MonoType *type);
void mono_unity_type_get_name_full_chunked(MonoType *type, void (*append)(void *text, void *data),
                                           void *data);

MonoClass *mono_unity_class_get(MonoImage *image, uint32_t token);
MonoClass *mono_unity_class_get_checked(MonoImage *image, uint32_t token, MonoError *error);
MonoClassField *mono_unity_field_from_token_checked(MonoImage *image, uint32_t token,
                                                    MonoClass **parent, MonoGenericContext *context,
                                                    MonoError *error);
MonoMethod *mono_unity_get_method_checked(MonoImage *image, uint32_t token, MonoClass *klass,
                                          MonoGenericContext *context, MonoError *error);
MonoException *mono_unity_error_convert_to_exception(MonoError *error);

MonoClass *mono_custom_attrs_get_attrs(MonoCustomAttrInfo *attributes, void **iterator);
MonoArray *mono_unity_custom_attrs_construct(MonoCustomAttrInfo *attributes, MonoError *error);

uint32_t mono_unity_allocation_granularity(void);
uint32_t mono_unity_array_object_header_size(void);
uint32_t mono_unity_object_header_size(void);
uint32_t mono_unity_offset_of_array_bounds_in_array_object_header(void);
uint32_t mono_unity_offset_of_array_length_in_array_object_header(void);

mono_bool mono_thread_has_sufficient_execution_stack(void);
int mono_unity_managed_callstack(char *buffer, int size, const void *filters);

mono_bool unity_mono_method_is_generic(MonoMethod *method);
mono_bool unity_mono_method_is_inflated(MonoMethod *method);
MonoMethod *unity_mono_reflection_method_get_method(MonoReflectionMethod *reflected);

MonoArray *mono_unity_array_new_2d(MonoDomain *domain, MonoClass *element, size_t n0, size_t n1);
MonoArray *mono_unity_array_new_3d(MonoDomain *domain, MonoClass *element, size_t n0, size_t n1,
                                   size_t n2);
MonoString *mono_unity_string_empty_wrapper(void);

void mono_set_assemblies_path_null_separated(const char *paths);
void mono_unity_domain_set_config(MonoDomain *domain, const char *base, const char *file);
void mono_unity_g_free(void *pointer);
void mono_unity_jit_cleanup(MonoDomain *domain);
int mono_unity_runtime_set_main_args(int argc, char **argv);

// Maps a DllImport's library name to the path of a plugin.
typedef const char *(*UnityFindPlugin)(const char *library);
void mono_set_find_plugin_callback(UnityFindPlugin callback);

typedef enum { UNITY_GC_DISABLED, UNITY_GC_ENABLED, UNITY_GC_MANUAL } UnityGcMode;

void mono_unity_gc_set_mode(UnityGcMode mode);
void mono_unity_gc_disable(void);
void mono_unity_gc_enable(void);
void mono_unity_stop_gc_world(void);
void mono_unity_start_gc_world(void);
int64_t mono_gc_get_max_time_slice_ns(void);
void mono_gc_set_max_time_slice_ns(int64_t slice);
mono_bool mono_gchandle_is_in_domain_v2(MonoGCHandle handle, MonoDomain *domain);

// Boehm's own allocators, which Unity's runtime exports too.
void *GC_malloc(size_t size);
void *GC_malloc_atomic(size_t size);
void *GC_malloc_kind(size_t size, int kind);
void *GC_malloc_uncollectable(size_t size);
void GC_free(void *block);
void *GC_gcj_malloc(size_t size, MonoVTable *vtable);

// Liveness tells Resources.UnloadUnusedAssets which engine objects managed code can still reach.
typedef struct UnityLiveness UnityLiveness;
typedef void (*UnityReportObjects)(MonoObject **objects, int count, void *data);
typedef void (*UnityWorldEvent)(void);

// Newer players stop the world themselves, and give a state to each of several threads.
UnityLiveness *mono_unity_liveness_allocate_struct(MonoClass *filter, uint32_t expected_count,
                                                   UnityReportObjects report, void *data,
                                                   void *reallocate);
UnityLiveness *mono_unity_liveness_calculation_begin(MonoClass *filter, uint32_t expected_count,
                                                     UnityReportObjects report, void *data,
                                                     UnityWorldEvent on_started,
                                                     UnityWorldEvent on_stopped);
void mono_unity_liveness_calculation_from_root(MonoObject *root, UnityLiveness *liveness);
void mono_unity_liveness_calculation_from_statics(UnityLiveness *liveness);
void mono_unity_liveness_calculation_end(UnityLiveness *liveness);
void mono_unity_liveness_stop_gc_world(UnityLiveness *liveness);
void mono_unity_liveness_start_gc_world(UnityLiveness *liveness);
void mono_unity_liveness_finalize(UnityLiveness *liveness);
void mono_unity_liveness_free_struct(UnityLiveness *liveness);

#endif
