// Everything that a guest can call. The toolchain generates an adapter for each function that is
// declared here and defined in the module, and fails if it cannot adapt one. The names in
// no-ops.txt do nothing and give 0.

#ifndef GEX_MONO_API_H
#define GEX_MONO_API_H

#include <mono/metadata/appdomain.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/class.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/environment.h>
#include <mono/metadata/exception.h>
#include <mono/metadata/image.h>
#include <mono/metadata/loader.h>
#include <mono/metadata/metadata.h>
#include <mono/metadata/mono-config.h>
#include <mono/metadata/mono-debug.h>
#include <mono/metadata/mono-gc.h>
#include <mono/metadata/mono-private-unstable.h>
#include <mono/metadata/object.h>
#include <mono/metadata/opcodes.h>
#include <mono/metadata/profiler.h>
#include <mono/metadata/reflection.h>
#include <mono/metadata/sgen-bridge.h>
#include <mono/metadata/threads.h>
#include <mono/mini/jit.h>
#include <mono/utils/mono-counters.h>
#include <mono/utils/mono-dl-fallback.h>
#include <mono/utils/mono-error.h>
#include <mono/utils/mono-logger.h>

// These need Mono's own glib, which the x86 tests that include this file do not have.
#ifdef __wasm__
#include <mono/metadata/debug-mono-symfile.h>
#include <mono/metadata/verify.h>
#endif

#include "overrides.h"
#include "unity.h"

// Mono has these, but not in its public headers.
mono_bool mono_assembly_name_parse(const char *text, MonoAssemblyName *name);
MonoDebugSourceLocation *
mono_debug_lookup_source_location_by_il(MonoMethod *method, uint32_t offset, MonoDomain *domain);
mono_bool mono_gchandle_is_in_domain(void *handle, MonoDomain *domain);
void mono_install_ftnptr_eh_callback(void (*callback)(MonoGCHandle exception));
int mono_main(int argc, char **argv);
MonoMethodSignature *mono_method_signature_checked_slow(MonoMethod *method, MonoError *error);
int mono_parse_default_optimizations(const char *options);
char *mono_path_canonicalize(const char *path);
char *mono_pmip(void *address);
void mono_runtime_unhandled_exception_policy_set(int policy);
void mono_security_set_mode(int mode);
void mono_set_defaults(int verbosity, uint32_t optimizations);
void mono_thread_pop_appdomain_ref(void);
void mono_thread_push_appdomain_ref(MonoDomain *domain);
mono_bool mono_thread_suspend_all_other_threads(void);
void mono_threads_set_shutting_down(void);
void mono_verifier_set_mode(int mode);

// Mono's own configuration maps these of kernel32's to the runtime.
void mono_win32_compat_CopyMemory(void *to, const void *from, size_t size);
void mono_win32_compat_FillMemory(void *to, size_t size, unsigned char byte);
void mono_win32_compat_MoveMemory(void *to, const void *from, size_t size);
void mono_win32_compat_ZeroMemory(void *to, size_t size);

// The older profiler interface. The first argument of each callback is the embedder's profiler.
void mono_profiler_install(void *profiler, void (*shut_down)(void *));
void mono_profiler_install_allocation(void (*allocated)(void *, MonoObject *, MonoClass *));
void mono_profiler_install_enter_leave(void (*enter)(void *, MonoMethod *),
                                       void (*leave)(void *, MonoMethod *));
void mono_profiler_install_gc(void (*event)(void *, int, int), void (*resized)(void *, int64_t));
void mono_profiler_install_jit_end(void (*compiled)(void *, MonoMethod *, MonoJitInfo *, int));
void mono_profiler_install_thread(void (*started)(void *, uintptr_t),
                                  void (*ended)(void *, uintptr_t));
void mono_profiler_set_events(int events);

#endif
