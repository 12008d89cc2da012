// Unity's control over the collector, and the allocators of Boehm's that its runtime exports.

#define HAVE_SGEN_GC 1
#include "internals.h"

#include "unity.h"

#include <mono/sgen/sgen-gc.h>

#include <mono/metadata/gc-internals.h>

void mono_unity_gc_set_mode(UnityGcMode mode) {
    sgen_collections_disabled = mode == UNITY_GC_DISABLED;
    sgen_collections_manual = mode == UNITY_GC_MANUAL;
}

// Unlike a change of mode, these two nest.
void mono_unity_gc_disable(void) {
    mono_atomic_inc_i32(&sgen_collections_disabled);
}

void mono_unity_gc_enable(void) {
    mono_atomic_dec_i32(&sgen_collections_disabled);
}

void mono_unity_stop_gc_world(void) {
    mono_gc_stop_world();
}

void mono_unity_start_gc_world(void) {
    mono_gc_restart_world();
}

// No collection is incremental, but scripts can read this setting back.
static int64_t time_slice_ns;

int64_t mono_gc_get_max_time_slice_ns(void) {
    return time_slice_ns;
}

void mono_gc_set_max_time_slice_ns(int64_t slice) {
    time_slice_ns = slice;
}

mono_bool mono_gchandle_is_in_domain_v2(MonoGCHandle handle, MonoDomain *domain) {
    return mono_gchandle_is_in_domain(handle, domain);
}

// SGen collects only objects. So every other block is a conservative root until GC_free.
void *GC_malloc_uncollectable(size_t size) {
    return mono_gc_alloc_fixed_no_descriptor(size, MONO_ROOT_SOURCE_EXTERNAL, NULL, "GC_malloc");
}

void *GC_malloc(size_t size) {
    return GC_malloc_uncollectable(size);
}

void *GC_malloc_atomic(size_t size) {
    return GC_malloc_uncollectable(size);
}

void *GC_malloc_kind(size_t size, int kind) {
    (void)kind;
    return GC_malloc_uncollectable(size);
}

void GC_free(void *block) {
    if (block) {
        mono_gc_free_fixed(block);
    }
}

void *GC_gcj_malloc(size_t size, MonoVTable *vtable) {
    return mono_gc_alloc_obj(vtable, size);
}
