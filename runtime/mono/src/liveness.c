// Unity's liveness walk: which objects of one class the statics, or a given object, can reach.
//
// It runs with the world stopped, when another thread may hold any of Mono's locks, so it reads
// only what is already laid out. Objects are scanned by the collector's own descriptors.

#define HAVE_SGEN_GC 1
#include "internals.h"

#include "unity.h"

#include <mono/sgen/sgen-gc.h>

#include <mono/metadata/class-init.h>
#include <mono/metadata/class-internals.h>
#include <mono/metadata/domain-internals.h>
#include <mono/metadata/gc-internals.h>
#include <mono/metadata/tabledefs.h>
#include <mono/sgen/sgen-client.h>
#include <pthread.h>
#include <sys/mman.h>

// Unity's callback has room for this many objects at a time.
#define REPORT_BATCH 64

struct UnityLiveness {
    MonoClass *filter;
    UnityReportObjects report;
    void *data;
    UnityWorldEvent on_started, on_stopped;

    bool in_pass;
    GPtrArray *unscanned;
    MonoObject *batch[REPORT_BATCH];
    int batch_size;
};

// The states of a pass share one visited set, so that an object is reported once among them all. It
// has a bit for every place that an object can start, and only the pages over the heap are touched.
#define SMALLEST_OBJECT 16
#define VISITED_SIZE ((16UL << 30) / SMALLEST_OBJECT / 8)

static struct {
    pthread_mutex_t lock;
    int states;
    _Atomic uint8_t *visited;
} pass = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void set_in_pass(UnityLiveness *liveness, bool in_pass) {
    if (liveness->in_pass == in_pass) {
        return;
    }
    liveness->in_pass = in_pass;
    pthread_mutex_lock(&pass.lock);
    if (in_pass && pass.states++ == 0) {
        pass.visited = mmap(NULL, VISITED_SIZE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (pass.visited == MAP_FAILED) {
            gex_fatal("there is no room for the liveness walk");
        }
    } else if (!in_pass && --pass.states == 0) {
        munmap(pass.visited, VISITED_SIZE);
    }
    pthread_mutex_unlock(&pass.lock);
}

static bool claim(MonoObject *object) {
    uintptr_t index = (uintptr_t)object / SMALLEST_OBJECT;
    uint8_t bit = 1 << index % 8;
    return !(__c11_atomic_fetch_or(&pass.visited[index / 8], bit, __ATOMIC_RELAXED) & bit);
}

static void flush(UnityLiveness *liveness) {
    if (liveness->batch_size) {
        liveness->report(liveness->batch, liveness->batch_size, liveness->data);
        liveness->batch_size = 0;
    }
}

static void visit(UnityLiveness *liveness, MonoObject *object) {
    if (!object) {
        return;
    }
    MonoClass *klass = mono_object_class(object);
    bool wanted = !liveness->filter || mono_class_has_parent(klass, liveness->filter);
    if ((!wanted && !m_class_has_references(klass)) || !claim(object)) {
        return;
    }
    g_ptr_array_add(liveness->unscanned, object);
    if (wanted) {
        liveness->batch[liveness->batch_size++] = object;
        if (liveness->batch_size == REPORT_BATCH) {
            flush(liveness);
        }
    }
}

static void visit_references(UnityLiveness *liveness, MonoObject *object) {
    char *start = (char *)object;
    SgenDescriptor desc = sgen_obj_get_descriptor(object);
#define HANDLE_PTR(slot, owner) visit(liveness, *(MonoObject **)(slot))
#include <mono/sgen/sgen-scan-object.h>
}

// Unity goes on to mark what the reported objects depend on, so nothing may be left for later.
static void drain(UnityLiveness *liveness) {
    GPtrArray *unscanned = liveness->unscanned;
    while (unscanned->len) {
        visit_references(liveness, g_ptr_array_remove_index_fast(unscanned, unscanned->len - 1));
    }
    flush(liveness);
}

static void visit_field(UnityLiveness *liveness, MonoType *type, char *address);

static void visit_struct(UnityLiveness *liveness, MonoClass *klass, char *address) {
    MonoClassField *fields = m_class_get_fields(klass);
    for (uint32_t i = 0; fields && i < mono_class_get_field_count(klass); i++) {
        if (!(fields[i].type->attrs & FIELD_ATTRIBUTE_STATIC)) {
            visit_field(liveness, fields[i].type, address + fields[i].offset - sizeof(MonoObject));
        }
    }
}

static void visit_field(UnityLiveness *liveness, MonoType *type, char *address) {
    if (MONO_TYPE_IS_REFERENCE(type)) {
        visit(liveness, *(MonoObject **)address);
    } else if (MONO_TYPE_ISSTRUCT(type)) {
        visit_struct(liveness, mono_class_from_mono_type_internal(type), address);
    }
}

static void visit_statics(UnityLiveness *liveness, MonoVTable *vtable) {
    const int no_storage = FIELD_ATTRIBUTE_LITERAL | FIELD_ATTRIBUTE_HAS_FIELD_RVA;
    char *statics = mono_vtable_get_static_field_data(vtable);
    MonoClassField *fields = m_class_get_fields(vtable->klass);
    for (uint32_t i = 0; statics && fields && i < mono_class_get_field_count(vtable->klass); i++) {
        MonoType *type = fields[i].type;
        bool is_thread_static = fields[i].offset == -1;
        if (type->attrs & FIELD_ATTRIBUTE_STATIC && !(type->attrs & no_storage) &&
            !is_thread_static) {
            visit_field(liveness, type, statics + fields[i].offset);
        }
    }
}

// Only a class with a vtable has statics, and that list has the generic instances too.
void mono_unity_liveness_calculation_from_statics(UnityLiveness *liveness) {
    set_in_pass(liveness, true);
    MonoDomain *domain = mono_domain_get() ? mono_domain_get() : mono_get_root_domain();
    GPtrArray *vtables = mono_domain_memory_manager(domain)->class_vtable_array;
    for (uint32_t i = 0; i < vtables->len; i++) {
        MonoVTable *vtable = g_ptr_array_index(vtables, i);
        if (m_class_get_image(vtable->klass) != mono_defaults.corlib) {
            visit_statics(liveness, vtable);
        }
    }
    drain(liveness);
}

void mono_unity_liveness_calculation_from_root(MonoObject *root, UnityLiveness *liveness) {
    if (root) {
        set_in_pass(liveness, true);
        visit_references(liveness, root);
        drain(liveness);
    }
}

// `reallocate` lets Unity's own runtime avoid malloc while the world is stopped. Ours is safe then,
// because no thread is ever stopped inside it.
UnityLiveness *mono_unity_liveness_allocate_struct(MonoClass *filter, uint32_t expected_count,
                                                   UnityReportObjects report, void *data,
                                                   void *reallocate) {
    (void)reallocate;
    UnityLiveness *liveness = g_new(UnityLiveness, 1);
    *liveness = (UnityLiveness){
        .filter = filter,
        .report = report,
        .data = data,
        .unscanned = g_ptr_array_sized_new(expected_count),
    };
    if (filter) {
        mono_class_setup_supertypes(filter);
    }
    return liveness;
}

UnityLiveness *mono_unity_liveness_calculation_begin(MonoClass *filter, uint32_t expected_count,
                                                     UnityReportObjects report, void *data,
                                                     UnityWorldEvent on_started,
                                                     UnityWorldEvent on_stopped) {
    UnityLiveness *liveness =
        mono_unity_liveness_allocate_struct(filter, expected_count, report, data, NULL);
    liveness->on_started = on_started;
    liveness->on_stopped = on_stopped;
    mono_unity_liveness_stop_gc_world(liveness);
    return liveness;
}

void mono_unity_liveness_calculation_end(UnityLiveness *liveness) {
    mono_unity_liveness_start_gc_world(liveness);
    mono_unity_liveness_free_struct(liveness);
}

void mono_unity_liveness_stop_gc_world(UnityLiveness *liveness) {
    if (liveness->on_stopped) {
        liveness->on_stopped();
    }
    mono_unity_stop_gc_world();
}

void mono_unity_liveness_start_gc_world(UnityLiveness *liveness) {
    mono_unity_start_gc_world();
    if (liveness->on_started) {
        liveness->on_started();
    }
}

// The pass ends with its last state, and then each object may be reported again.
void mono_unity_liveness_finalize(UnityLiveness *liveness) {
    set_in_pass(liveness, false);
}

void mono_unity_liveness_free_struct(UnityLiveness *liveness) {
    set_in_pass(liveness, false);
    g_ptr_array_free(liveness->unscanned, TRUE);
    g_free(liveness);
}
