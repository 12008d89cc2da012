// Embeds Mono the way a Unity player does, and prints what happens. It prints the same on Unity's
// own runtime as on gex's.
//
// usage: embed DATA_FOLDER Embed.dll
// DATA_FOLDER is a player's *_Data folder, which has the runtime and its class library.

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The player has no Mono headers either: it looks each name up and treats the types as opaque.
#define MONO_API(F)                                                                                \
    F(void, mono_add_internal_call, const char *, void *)                                          \
    F(void *, mono_array_new, void *, void *, size_t)                                              \
    F(void, mono_assembly_foreach, void (*)(void *, void *), void *)                               \
    F(void *, mono_assembly_get_image, void *)                                                     \
    F(void *, mono_class_from_name, void *, const char *, const char *)                            \
    F(void *, mono_class_get_method_from_name, void *, const char *, int)                          \
    F(const char *, mono_class_get_name, void *)                                                   \
    F(int, mono_class_get_userdata_offset, void)                                                   \
    F(void, mono_class_set_userdata, void *, void *)                                               \
    F(void, mono_config_parse, const char *)                                                       \
    F(void *, mono_domain_assembly_open, void *, const char *)                                     \
    F(void *, mono_exception_from_name_msg, void *, const char *, const char *, const char *)      \
    F(void, mono_gc_collect, int)                                                                  \
    F(int, mono_gc_max_generation, void)                                                           \
    F(void, mono_gchandle_free, uint32_t)                                                          \
    F(void *, mono_gchandle_get_target, uint32_t)                                                  \
    F(uint32_t, mono_gchandle_new, void *, int)                                                    \
    F(uint32_t, mono_gchandle_new_weakref, void *, int)                                            \
    F(void *, mono_get_corlib, void)                                                               \
    F(void *, mono_get_int32_class, void)                                                          \
    F(void *, mono_get_string_class, void)                                                         \
    F(const char *, mono_image_get_name, void *)                                                   \
    F(void *, mono_jit_init_version, const char *, const char *)                                   \
    F(void *, mono_object_get_class, void *)                                                       \
    F(void, mono_raise_exception, void *)                                                          \
    F(void *, mono_runtime_invoke, void *, void *, void **, void **)                               \
    F(void, mono_runtime_set_shutting_down, void)                                                  \
    F(void, mono_set_assemblies_path_null_separated, const char *)                                 \
    F(void, mono_set_dirs, const char *, const char *)                                             \
    F(void, mono_set_find_plugin_callback, const char *(*)(const char *))                          \
    F(void *, mono_string_new_wrapper, const char *)                                               \
    F(char *, mono_string_to_utf8, void *)                                                         \
    F(void *, mono_thread_attach, void *)                                                          \
    F(void, mono_thread_detach, void *)                                                            \
    F(void, mono_thread_pool_cleanup, void)                                                        \
    F(void *, mono_class_get_userdata, void *)                                                     \
    F(void, mono_unity_domain_set_config, void *, const char *, const char *)                      \
    F(void, mono_unity_g_free, void *)                                                             \
    F(int, mono_unity_runtime_set_main_args, int, const char **)                                   \
    F(void, mono_unity_liveness_start_gc_world, void *)                                            \
    F(void, mono_unity_liveness_stop_gc_world, void *)                                             \
    F(int, unity_mono_method_is_generic, void *)                                                   \
    F(int, unity_mono_method_is_inflated, void *)                                                  \
    F(void *, unity_mono_reflection_method_get_method, void *)                                     \
    F(void, mono_unity_jit_cleanup, void *)                                                        \
    F(void *, mono_unity_liveness_calculation_begin, void *, uint32_t,                             \
      void (*)(void **, int, void *), void *, void (*)(void), void (*)(void))                      \
    F(void, mono_unity_liveness_calculation_end, void *)                                           \
    F(void, mono_unity_liveness_calculation_from_root, void *, void *)                             \
    F(void, mono_unity_liveness_calculation_from_statics, void *)

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
MONO_API(DECLARE)

// The layouts that the player reads directly.
#define FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))
#define ARRAY_LENGTH(array) FIELD(size_t, array, 24)
#define ARRAY_DATA(type, array) (&FIELD(type, array, 32))
#define STRING_LENGTH(string) FIELD(int32_t, string, 16)
#define STRING_CHARS(string) (&FIELD(uint16_t, string, 20))
#define FIRST_FIELD(type, object) FIELD(type, object, 16)
#define LIST_SIZE(list) FIELD(int32_t, list, 24)

static void *domain, *image;

static _Noreturn void fail(const char *what, const char *detail) {
    fprintf(stderr, "embed: %s: %s\n", what, detail);
    exit(1);
}

static void print_string(const char *label, void *string) {
    char *text = mono_string_to_utf8(string);
    printf("%s: %s\n", label, text);
    free(text);
}

static void *try_call(const char *name, void **arguments, void **exception) {
    void *method =
        mono_class_get_method_from_name(mono_class_from_name(image, "", "Embed"), name, -1);
    if (!method) {
        fail("no such method", name);
    }
    return mono_runtime_invoke(method, NULL, arguments, exception);
}

static const char *class_name(void *object) {
    return mono_class_get_name(mono_object_get_class(object));
}

static void *call(const char *name, void **arguments) {
    void *exception = NULL;
    void *result = try_call(name, arguments, &exception);
    if (exception) {
        fail(name, class_name(exception));
    }
    return result;
}

// Icalls and plugin functions, with a struct of each class of the calling convention.

typedef struct {
    float x, y, z;
} Vector3;

typedef struct {
    int32_t id;
    float weight;
    double scale;
} Mixed;

typedef struct {
    int64_t a, b, c;
} Large;

typedef struct {
    int32_t enabled; // a marshalled bool
    const char *name;
    int32_t visible;
} Marshalled;

static Vector3 scale_vector(Vector3 v, float by) {
    return (Vector3){v.x * by, v.y * by, v.z * by};
}

static Mixed swap_mixed(Mixed m) {
    return (Mixed){-m.id, m.scale, m.weight};
}

static Large rotate_large(int32_t add, Large l) {
    return (Large){l.b + add, l.c + add, l.a + add};
}

// Both kinds of register run out, and the vector no longer fits in those that are left.
static double spill(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, int64_t f, int32_t g,
                    double h, double i, double j, double k, double l, double m, double n, Vector3 v,
                    float o, bool p) {
    return a + 2.0 * b + 3.0 * c + 4.0 * d + 5.0 * e + 6.0 * f + 7.0 * g + h + 2 * i + 3 * j +
           4 * k + 5 * l + 6 * m + 7 * n + v.x + 2 * v.y + 3 * v.z + 10 * o + 1000 * p;
}

static void raise_argument_exception(void) {
    mono_raise_exception(mono_exception_from_name_msg(mono_get_corlib(), "System",
                                                      "ArgumentException", "raised by an icall"));
    puts("mono_raise_exception returned");
}

static void throw_through(void) {
    try_call("Throw", NULL, NULL);
    puts("an invoke with nowhere to put its exception returned");
}

static void log_line(void *string) {
    print_string("managed", string);
}

char *plugin_describe(Marshalled m) {
    char *text = malloc(64);
    snprintf(text, 64, "%s enabled=%d visible=%d", m.name, m.enabled, m.visible);
    return text;
}

float plugin_apply(Vector3 (*function)(Vector3, Large), float seed) {
    Vector3 v = function((Vector3){seed, seed + 1, seed + 2}, (Large){10, 20, 30});
    return v.x + v.y + v.z;
}

typedef struct {
    int32_t on[5]; // five bytes in managed memory
} Switches;

int plugin_count(int (*function)(Switches, int8_t)) {
    return function((Switches){{1, 0, 0, 1, 1}}, -10);
}

int plugin_fail(void) {
    errno = ENOENT;
    return -1;
}

// To dlopen, the empty name is this program.
static const char *find_plugin(const char *library) {
    if (strcmp(library, "store_api") == 0) {
        return "libstore.so";
    }
    return strcmp(library, "plugin") == 0 ? "" : library;
}

static void find_embed(void *assembly, void *found) {
    *(int *)found += strcmp(mono_image_get_name(mono_assembly_get_image(assembly)), "Embed") == 0;
}

static void start(const char *data, const char *assembly_path) {
    char library[4096], managed[4096] = {0}, etc[4096];
    snprintf(library, sizeof library, "%s/MonoBleedingEdge/x86_64/libmonobdwgc-2.0.so", data);
    snprintf(managed, sizeof managed - 1, "%s/Managed", data);
    snprintf(etc, sizeof etc, "%s/MonoBleedingEdge/etc", data);

    void *mono = dlopen(library, RTLD_NOW);
    if (!mono) {
        fail("dlopen", dlerror());
    }
#define LOOK_UP(result, name, ...)                                                                 \
    if (!(name = dlsym(mono, #name))) {                                                            \
        fail("dlsym", #name);                                                                      \
    }
    MONO_API(LOOK_UP)

    mono_set_dirs(managed, etc);
    mono_set_assemblies_path_null_separated(managed);
    mono_config_parse(NULL);
    mono_set_find_plugin_callback(find_plugin);
    domain = mono_jit_init_version("embed", "v4.0.30319");

    mono_add_internal_call("Embed::Log", log_line);
    mono_add_internal_call("Embed::Raise", raise_argument_exception);
    mono_add_internal_call("Embed::RotateLarge", rotate_large);
    mono_add_internal_call("Embed::ScaleVector", scale_vector);
    mono_add_internal_call("Embed::Spill", spill);
    mono_add_internal_call("Embed::SwapMixed", swap_mixed);
    mono_add_internal_call("Embed::ThrowThrough", throw_through);

    void *assembly = mono_domain_assembly_open(domain, assembly_path);
    if (!assembly) {
        fail("cannot open", assembly_path);
    }
    image = mono_assembly_get_image(assembly);
    int found = 0;
    mono_assembly_foreach(find_embed, &found);
    printf("assemblies named Embed: %d\n", found);
}

static void invoke(void) {
    int32_t a = 40, b = 2;
    printf("invoke: %d\n", FIRST_FIELD(int32_t, call("Add", (void *[]){&a, &b})));

    void *exception = NULL;
    try_call("Throw", NULL, &exception);
    printf("invoke threw: %s\n", class_name(exception));

    void *klass = mono_class_from_name(image, "", "Asset");
    mono_class_set_userdata(klass, "kept");
    printf("class user data: %s\n", FIELD(char *, klass, mono_class_get_userdata_offset()));
    printf("class user data, asked for: %s\n", (char *)mono_class_get_userdata(klass));

    for (int32_t closed = 0; closed < 2; closed++) {
        void *method =
            unity_mono_reflection_method_get_method(call("Generic", (void *[]){&closed}));
        printf("method: generic %d, inflated %d\n", !!unity_mono_method_is_generic(method),
               !!unity_mono_method_is_inflated(method));
    }
}

static void settings(void) {
    mono_unity_runtime_set_main_args(2, (const char *[]){"game", "-windowed"});
    mono_unity_domain_set_config(domain, "/games/", "game.config");
    call("Settings", NULL);

    // It is too large for the allocator to keep for itself.
    void *text = call("Repeat", (void *[]){&(int32_t){100000}});
    char *copy = mono_string_to_utf8(text);
    size_t used = mallinfo2().uordblks;
    mono_unity_g_free(copy);
    printf("freed: %s\n", used - mallinfo2().uordblks >= 100000 ? "yes" : "no");
}

static void strings_and_arrays(void) {
    void *greeting = call("Greet", (void *[]){mono_string_new_wrapper("w\xc3\xb6rld")});
    print_string("string", greeting);
    printf("string layout: %d units, unit 8 is %#x\n", STRING_LENGTH(greeting),
           STRING_CHARS(greeting)[8]);

    void *numbers = mono_array_new(domain, mono_get_int32_class(), 5);
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
        ARRAY_DATA(int32_t, numbers)[i] = i * i;
    }
    void *list = call("Reversed", (void *[]){numbers});
    printf("list of %d:", LIST_SIZE(list));
    for (int i = 0; i < LIST_SIZE(list); i++) {
        printf(" %d", ARRAY_DATA(int32_t, FIRST_FIELD(void *, list))[i]);
    }
    putchar('\n');
}

// Also allocates enough to reuse whatever was freed by mistake.
static void collect(void) {
    mono_gc_collect(mono_gc_max_generation());
    call("Churn", NULL);
    mono_gc_collect(0);
}

enum { WEAK_HANDLES = 200 };

static void handles(void) {
    uint32_t strong = mono_gchandle_new(mono_string_new_wrapper("held by a handle"), false);
    uint32_t weak[WEAK_HANDLES];
    for (int i = 0; i < WEAK_HANDLES; i++) {
        weak[i] = mono_gchandle_new_weakref(mono_string_new_wrapper("garbage"), false);
    }
    collect();
    print_string("strong handle", mono_gchandle_get_target(strong));
    mono_gchandle_free(strong);

    // A conservative collector may keep a few.
    int cleared = 0;
    for (int i = 0; i < WEAK_HANDLES; i++) {
        cleared += !mono_gchandle_get_target(weak[i]);
        mono_gchandle_free(weak[i]);
    }
    printf("weak handles: %s\n", cleared > WEAK_HANDLES * 9 / 10 ? "cleared" : "not cleared");
}

// The provider's own stack keeps stale copies for a while, and one of these many would outlive
// them.
enum { HELD = 64 };

static void allocate_all(void *volatile *strings, const char *owner) {
    for (int i = 0; i < HELD; i++) {
        char text[32];
        snprintf(text, sizeof text, "%s %d", owner, i);
        strings[i] = mono_string_new_wrapper(text);
    }
}

static void check_all(void *volatile *strings, const char *owner) {
    int intact = 0;
    for (int i = 0; i < HELD; i++) {
        char expected[32], *text = mono_string_to_utf8(strings[i]);
        snprintf(expected, sizeof expected, "%s %d", owner, i);
        intact += strcmp(text, expected) == 0;
        free(text);
    }
    printf("held by %s: %d of %d intact\n", owner, intact, HELD);
}

static pthread_barrier_t barrier;

static void *hold_on_another_thread(void *unused) {
    void *thread = mono_thread_attach(domain);
    // Unity's collector scans only the stack below the point at which the thread attached.
    void *volatile *strings = alloca(4096 + HELD * sizeof *strings);
    allocate_all(strings, "another thread");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    check_all(strings, "another thread");
    mono_thread_detach(thread);
    return unused;
}

static void roots(void) {
    void *volatile on_stack[HELD];
    allocate_all(on_stack, "the x86 stack");

    void *volatile array = mono_array_new(domain, mono_get_string_class(), HELD);
    collect();
    allocate_all(ARRAY_DATA(void *, array), "unbarriered stores");

    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, hold_on_another_thread, NULL);
    pthread_barrier_wait(&barrier);
    collect();
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);

    check_all(on_stack, "the x86 stack");
    check_all(ARRAY_DATA(void *, array), "unbarriered stores");
}

// Each asset has a bit of its own, so the sum shows one that is missing or reported twice.
static void add_asset_bits(void **assets, int count, void *sum) {
    for (int i = 0; i < count; i++) {
        *(int *)sum += FIRST_FIELD(int32_t, assets[i]);
    }
}

static int world_events;

static void count_world_event(void) {
    world_events++;
}

static void liveness(void) {
    void *root = call("MakeAssets", NULL);
    int sum = 0;
    void *state = mono_unity_liveness_calculation_begin(mono_class_from_name(image, "", "Asset"),
                                                        100, add_asset_bits, &sum,
                                                        count_world_event, count_world_event);
    mono_unity_liveness_calculation_from_statics(state);
    int from_statics = sum;
    mono_unity_liveness_calculation_from_root(root, state);
    mono_unity_liveness_start_gc_world(state);
    mono_unity_liveness_stop_gc_world(state);
    int from_root = sum - from_statics;
    mono_unity_liveness_calculation_end(state);
    printf("liveness: %#x from statics, %#x from a root, %d world events\n", from_statics,
           from_root, world_events);
}

static void stop(void) {
    call("LeaveFinalizer", NULL);
    call("UsePool", NULL);
    mono_runtime_set_shutting_down();
    mono_thread_pool_cleanup();
    mono_unity_jit_cleanup(domain);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fail("usage", "embed DATA_FOLDER Embed.dll");
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    start(argv[1], argv[2]);
    invoke();
    settings();
    strings_and_arrays();
    call("Icalls", NULL);
    call("Exceptions", NULL);
    call("Precision", (void *[]){&(float){16777216}, &(float){1}, &(float){0.1f}});
    call("Plugin", NULL);
    call("FailingPlugins", NULL);
    call("Threads", NULL);
    handles();
    roots();
    liveness();
    stop();
    puts("done");
    return 0;
}
