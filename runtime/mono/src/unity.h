// What Unity's fork adds to Mono's API, as the 2017.2 player calls it.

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
MonoClass *mono_unity_class_get(MonoImage *image, uint32_t token);

mono_bool unity_mono_method_is_generic(MonoMethod *method);
mono_bool unity_mono_method_is_inflated(MonoMethod *method);
MonoMethod *unity_mono_reflection_method_get_method(MonoReflectionMethod *reflected);

MonoArray *mono_unity_array_new_2d(MonoDomain *domain, MonoClass *element, size_t n0, size_t n1);
MonoArray *mono_unity_array_new_3d(MonoDomain *domain, MonoClass *element, size_t n0, size_t n1,
                                   size_t n2);
MonoString *mono_unity_string_empty_wrapper(void);

void mono_set_assemblies_path_null_separated(const char *paths);
void mono_thread_pool_cleanup(void);
void mono_unity_domain_set_config(MonoDomain *domain, const char *base, const char *file);
void mono_unity_g_free(void *pointer);
void mono_unity_jit_cleanup(MonoDomain *domain);
MonoException *mono_unity_loader_get_last_error_and_error_prepare_exception(void);
int mono_unity_runtime_set_main_args(int argc, char **argv);
void mono_unity_set_embeddinghostname(const char *name);
void mono_unity_set_vprintf_func(void *function);
void mono_unity_socket_security_enabled_set(mono_bool enabled);

// Maps a DllImport's library name to the path of a plugin.
typedef const char *(*UnityFindPlugin)(const char *library);
void mono_set_find_plugin_callback(UnityFindPlugin callback);

// Liveness tells Resources.UnloadUnusedAssets which engine objects managed code can still reach.
typedef struct UnityLiveness UnityLiveness;
typedef void (*UnityReportObjects)(MonoObject **objects, int count, void *data);
typedef void (*UnityWorldEvent)(void);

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
