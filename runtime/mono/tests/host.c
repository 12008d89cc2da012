// An x86-64 embedder for what Unity's 2017 runtime cannot be the oracle of. It is linked against a
// library of empty functions that the provider replaces.
//
// usage: host Host.dll TEST [ARGUMENT]

#include "host.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

void mono_from_the_future(void);

struct node {
    MonoObject header;
    int64_t value;
    struct node *next;
};

MonoDomain *domain;
static MonoImage *image;

MonoClass *class_named(const char *name) {
    MonoClass *klass = mono_class_from_name(image, "", name);
    CHECK(klass);
    return klass;
}

static MonoClassField *sample_field(const char *name) {
    return mono_class_get_field_from_name(class_named("Sample"), name);
}

void *call(const char *name, void *argument) {
    MonoMethod *method = mono_class_get_method_from_name(class_named("Host"), name, -1);
    MonoObject *exception = NULL;
    MonoObject *result = mono_runtime_invoke(method, NULL, &argument, &exception);
    CHECK(!exception);
    return result;
}

static int is_a(void *object, const char *name) {
    return object && strcmp(mono_class_get_name(mono_object_get_class(object)), name) == 0;
}

static void append(void *text, void *buffer) {
    strcat(buffer, text);
}

static void classes_and_types(void) {
    MonoClass *untouched = class_named("Untouched");
    CHECK(!mono_unity_class_is_inited(untouched) &&
          !mono_unity_class_try_get_vtable(domain, untouched));
    MonoVTable *vtable = mono_class_vtable(domain, untouched);
    CHECK(mono_unity_class_is_inited(untouched) &&
          mono_unity_class_try_get_vtable(domain, untouched) == vtable);

    mono_class_init(class_named("Misaligned"));
    CHECK(mono_unity_class_has_failure(class_named("Misaligned")) &&
          !mono_unity_class_has_failure(untouched));

    MonoClass *sample = class_named("Sample");
    mono_runtime_class_init(mono_class_vtable(domain, sample));
    CHECK(mono_unity_class_get_data_size(sample) == 8);
    CHECK(*(int64_t *)mono_unity_vtable_get_static_field_data(mono_class_vtable(domain, sample)) ==
          77);
    CHECK(mono_unity_class_field_is_literal(sample_field("Literal")) &&
          !mono_unity_class_field_is_literal(sample_field("counter")));

    MonoType *counter = mono_field_get_type(sample_field("counter"));
    MonoType *pointer = mono_field_get_type(sample_field("pointer"));
    CHECK(mono_unity_type_is_static(counter) && !mono_unity_type_is_static(pointer));
    CHECK(mono_unity_type_is_pointer_type(pointer) && !mono_unity_type_is_pointer_type(counter));
    CHECK(mono_type_get_attrs(counter) == mono_field_get_flags(sample_field("counter")));

    MonoType *list = mono_field_get_type(sample_field("numbers"));
    MonoClass *instance = mono_class_from_mono_type(list);
    MonoClass *definition = mono_unity_class_get_generic_type_definition(instance);
    CHECK(mono_class_is_inflated(instance) && mono_class_is_generic(definition) &&
          !mono_class_is_generic(instance));
    CHECK(!mono_unity_class_get_generic_type_definition(sample));
    CHECK(mono_unity_class_is_open_constructed_type(definition) &&
          !mono_unity_class_is_open_constructed_type(instance));
    char name[100] = "";
    mono_unity_type_get_name_full_chunked(list, append, name);
    CHECK(strcmp(name, "System.Collections.Generic.List<System.Int32>") == 0);

    MonoClass *disposable = mono_class_from_name(mono_get_corlib(), "System", "IDisposable");
    CHECK(mono_unity_class_is_interface(disposable) && !mono_unity_class_is_interface(sample));
    CHECK(mono_unity_class_is_abstract(class_named("Host")) &&
          !mono_unity_class_is_abstract(sample));
    CHECK(mono_class_is_blittable(mono_get_int32_class()) && !mono_class_is_blittable(sample));
}

static void tokens_and_errors(void) {
    MonoError error;
    mono_error_init(&error);
    MonoClass *sample = class_named("Sample"), *parent = NULL;
    CHECK(mono_unity_class_get_checked(image, mono_class_get_type_token(sample), &error) == sample);
    MonoClassField *field = sample_field("inherited");
    CHECK(mono_unity_field_from_token_checked(image, mono_class_get_field_token(field), &parent,
                                              NULL, &error) == field);
    MonoMethod *method = mono_class_get_method_from_name(class_named("Host"), "Pair", 1);
    CHECK(mono_unity_get_method_checked(image, mono_method_get_token(method), NULL, NULL, &error) ==
          method);
    CHECK(mono_signature_get_param_count(mono_method_signature_checked_slow(method, &error)) == 1);
    CHECK(parent == sample && mono_error_ok(&error));
    CHECK(unity_mono_reflection_method_get_method(mono_method_get_object(domain, method, NULL)) ==
          method);

    const uint32_t absent_type = 0x0200ffff;
    CHECK(!mono_unity_class_get(image, absent_type));
    CHECK(!mono_unity_class_get_checked(image, absent_type, &error));
    CHECK(is_a(mono_unity_error_convert_to_exception(&error), "BadImageFormatException"));
}

static void attributes(void) {
    MonoCustomAttrInfo *both = mono_custom_attrs_from_class(class_named("Sample"));
    void *iterator = NULL;
    int count = 0, tags = 0;
    for (MonoClass *klass; (klass = mono_custom_attrs_get_attrs(both, &iterator)); count++) {
        tags += klass == class_named("TagAttribute");
    }
    CHECK(count == 2 && tags == 1);
    CHECK(!mono_class_get_field_from_name(class_named("TagAttribute"), "m_absent"));

    MonoError error;
    mono_error_init(&error);
    CHECK(mono_array_length(mono_unity_custom_attrs_construct(both, &error)) == 2);
    mono_unity_custom_attrs_construct(mono_custom_attrs_from_class(class_named("Untouched")),
                                      &error);
    CHECK(is_a(mono_unity_error_convert_to_exception(&error), "FormatException"));

    MonoCustomAttrInfo *inherited =
        mono_custom_attrs_from_field(class_named("Derived"), sample_field("inherited"));
    CHECK(inherited && mono_custom_attrs_has_attr(inherited, class_named("TagAttribute")));
}

static void layouts(void) {
    char *grid = (char *)mono_unity_array_new_3d(domain, mono_get_int32_class(), 2, 3, 4);
    CHECK(*(size_t *)(grid + mono_unity_offset_of_array_length_in_array_object_header()) == 24);
    CHECK(**(uint32_t **)(grid + mono_unity_offset_of_array_bounds_in_array_object_header()) == 2);
    CHECK(grid + mono_unity_array_object_header_size() ==
          mono_array_addr_with_size((MonoArray *)grid, 4, 0));
    CHECK(mono_array_length(mono_unity_array_new_2d(domain, mono_get_int32_class(), 5, 7)) == 35);
    CHECK(mono_string_length(mono_unity_string_empty_wrapper()) == 0);

    // Boehm's granule on x86-64.
    CHECK(mono_unity_allocation_granularity() == 16);

    MonoObject *box = mono_value_box(domain, mono_get_int32_class(), &(int){1});
    CHECK((char *)box + mono_unity_object_header_size() == mono_object_unbox(box));
}

static void handles(void) {
    MonoObject *object = mono_object_new(domain, class_named("Node"));
    MonoGCHandle handle = mono_gchandle_new_v2(object, 0);
    CHECK((uintptr_t)handle & 1);
    CHECK(call("TargetOf", &handle) == object && mono_gchandle_is_in_domain_v2(handle, domain));
    mono_gchandle_free_v2(handle);
    CHECK(!mono_gchandle_get_target_v2(handle) && !mono_gchandle_is_in_domain_v2(handle, domain));
}

static int collections_during(void (*action)(void)) {
    int before = mono_gc_collection_count(0);
    action();
    return mono_gc_collection_count(0) - before;
}

static void request(void) {
    mono_gc_collect(0);
}

static void allocate(void) {
    call("AllocateMegabytes", &(int){40});
}

static int profiled_collections;

static void on_gc_event(void *profiler, int event, int generation) {
    (void)profiler, (void)generation;
    profiled_collections += event == MONO_GC_EVENT_START;
}

static void collector(void) {
    mono_unity_gc_set_mode(UNITY_GC_DISABLED);
    int64_t used = mono_gc_get_used_size();
    CHECK(collections_during(request) == 0 && collections_during(allocate) == 0);
    CHECK(mono_gc_get_used_size() - used >= 40 << 20);
    mono_unity_gc_set_mode(UNITY_GC_MANUAL);
    CHECK(collections_during(allocate) == 0 && collections_during(request) == 1);
    CHECK(mono_gc_get_used_size() - used < 10 << 20);
    mono_unity_gc_set_mode(UNITY_GC_ENABLED);
    CHECK(collections_during(allocate) > 0);

    mono_unity_gc_disable();
    mono_unity_gc_disable();
    mono_unity_gc_enable();
    CHECK(collections_during(request) == 0);
    mono_unity_gc_enable();

    mono_profiler_install(NULL, NULL);
    mono_profiler_install_gc(on_gc_event, NULL);
    CHECK(collections_during(request) == 1 && profiled_collections == 1);

    mono_gc_set_max_time_slice_ns(3000000);
    CHECK(mono_gc_get_max_time_slice_ns() == 3000000);
}

enum { COUNT = 100 };

// Boehm's blocks start out zeroed, and keep alive what they point to.
static void check_block(struct node **block) {
    for (int i = 0; i < COUNT; i++) {
        CHECK(!block[i]);
        block[i] =
            GC_gcj_malloc(sizeof(struct node), mono_class_vtable(domain, class_named("Node")));
        block[i]->value = i + 1;
    }
    request();
    for (int i = 0; i < COUNT; i++) {
        CHECK(block[i]->value == i + 1);
    }
    GC_free(block);
}

static void blocks(void) {
    const size_t size = COUNT * sizeof(struct node *);
    check_block(GC_malloc(size));
    check_block(GC_malloc_atomic(size));
    check_block(GC_malloc_kind(size, 1));
    check_block(GC_malloc_uncollectable(size));
}

enum { WALKERS = 4, CHAIN = 5000 };
static atomic_int reported;

static void count_reported(MonoObject **objects, int count, void *unused) {
    (void)objects, (void)unused;
    reported += count;
}

struct walk {
    pthread_t thread;
    MonoObject *root;
    UnityLiveness *state;
};

static void *walk(void *pointer) {
    struct walk *walk = pointer;
    mono_unity_liveness_calculation_from_root(walk->root, walk->state);
    return NULL;
}

// Threads that Mono does not know walk one chain at once, in two passes.
static void liveness(void) {
    MonoObject *head = call("Chain", &(int){CHAIN});
    for (int pass = 1; pass <= 2; pass++) {
        struct walk walks[WALKERS];
        for (int i = 0; i < WALKERS; i++) {
            walks[i] = (struct walk){.root = head,
                                     .state = mono_unity_liveness_allocate_struct(
                                         class_named("Node"), 0, count_reported, NULL, NULL)};
        }
        mono_unity_stop_gc_world();
        for (int i = 0; i < WALKERS; i++) {
            pthread_create(&walks[i].thread, NULL, walk, &walks[i]);
        }
        for (int i = 0; i < WALKERS; i++) {
            pthread_join(walks[i].thread, NULL);
        }
        CHECK(reported == pass * (CHAIN - 1));
        for (int i = 0; i < WALKERS; i++) {
            mono_unity_liveness_finalize(walks[i].state);
            mono_unity_liveness_free_struct(walks[i].state);
        }
        mono_unity_start_gc_world();
    }
}

static char callstack[200];

static void inspect(void) {
    CHECK(mono_thread_has_sufficient_execution_stack());
    CHECK(mono_unity_managed_callstack(callstack, sizeof callstack, NULL) ==
          (int)strlen(callstack));
}

static struct node *new_node(int64_t value) {
    struct node *node = (struct node *)mono_object_new(domain, class_named("Node"));
    node->value = value;
    return node;
}

enum { MUTATORS = 8, KEPT = 16 };
static atomic_int mutators_left = MUTATORS;

// The only references are on this thread's x86 stack, in its registers, or on their way there.
static void *mutate(void *rounds) {
    MonoThread *thread = mono_thread_attach(domain);
    struct node *kept[KEPT];
    for (int64_t round = 0; round < (intptr_t)rounds; round++) {
        if (round >= KEPT) {
            struct node *old = kept[round % KEPT];
            CHECK(old->value == round - KEPT && old->next && old->next->value == ~old->value);
        }
        kept[round % KEPT] = call("Pair", &round);
        if (round % 4 == 0) {
            sched_yield();
        }
    }
    mutators_left--;
    mono_thread_detach(thread);
    return NULL;
}

static void stress(intptr_t rounds) {
    pthread_t threads[MUTATORS];
    for (int i = 0; i < MUTATORS; i++) {
        pthread_create(&threads[i], NULL, mutate, (void *)rounds);
    }
    int collections = 0;
    for (; mutators_left; collections++) {
        request();
        sched_yield();
    }
    for (int i = 0; i < MUTATORS; i++) {
        pthread_join(threads[i], NULL);
    }
    CHECK(collections > 1);
}

static void additions(void) {
    classes_and_types();
    tokens_and_errors();
    attributes();
    layouts();
    handles();
    collector();
    blocks();
    liveness();
    call("Inspected", NULL);
    CHECK(strcmp(callstack, "Host:Inspected ()\n") == 0);
}

// A small process has only low addresses, at which a pointer cut to 32 bits would go unnoticed.
static void use_up_low_addresses(void) {
    void *block;
    do {
        block = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(block != MAP_FAILED);
    } while ((uintptr_t)block >> 32 == 0);
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    use_up_low_addresses();
    const char *test = argv[2];
    if (strcmp(test, "precision") == 0) {
        mono_jit_parse_options(argc - 3, argv + 3);
    }
    domain = mono_jit_init("host");
    mono_add_internal_call("Host::Inspect", inspect);
    mono_add_internal_call("Host::NewNode", new_node);
    image = mono_assembly_get_image(mono_domain_assembly_open(domain, argv[1]));

    if (strcmp(test, "stress") == 0) {
        stress(atoi(argv[3]));
    } else if (strcmp(test, "precision") == 0) {
        printf("%g\n", *(float *)mono_object_unbox(call("AddAndTakeAway", &(float){1e9f})));
    } else if (strcmp(test, "unbound") == 0) {
        mono_from_the_future();
    } else if (strcmp(test, "callbacks") == 0) {
        callbacks();
    } else if (strcmp(test, "unhandled") == 0) {
        unhandled_exception();
    } else if (strcmp(test, "signals") == 0) {
        signals();
    } else if (strcmp(test, "slow-thread") == 0) {
        slow_thread();
    } else {
        CHECK(strcmp(test, "additions") == 0);
        additions();
    }
    puts("passed");
    return 0;
}
