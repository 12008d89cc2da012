// Starting and stopping the runtime, for a guest that embeds it and for `gex mono`.

#include "api.h"
#include "boundary.h"
#include "convention.h"
#include "hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

GEX_SONAMES("libmonobdwgc-2.0.so\nlibmonobdwgc-2.0.so.1\nlibmonosgen-2.0.so.1\nlibmono-2.0."
            "so\nlibmono-2.0.so.1\n");

#define RUNTIME_VERSION "v4.0.30319"
#define FINALIZER_TIMEOUT_MS 2000

#define MAX_OPTIONS 64

// From Mono's internals and our patches.
void mono_install_pinvoke_resolver(void *(*resolver)(const char *, const char *));
void mono_w32process_set_cli_launcher(char *path);
extern uint32_t mono_optimizations_off_by_default;

// Unity's runtime keeps float intermediates as doubles unless it is asked for float32.
__attribute__((constructor)) static void choose_default_precision(void) {
    if (gex_guest_symbol("mono_unity_jit_cleanup")) {
        mono_optimizations_off_by_default = mono_parse_default_optimizations("-all,float32");
    }
}

// Mono is built without COM, but C#'s `dynamic` asks this about every operand.
static MonoBoolean is_com_object(MonoObject *object) {
    (void)object;
    return false;
}

MonoDomain *gex_mono_jit_init_version(const char *name, const char *version) {
    // The class library has one profile, and it runs assemblies built for the older ones.
    (void)version;
    // Left to itself, Mono would work its folders out from the program's path.
    if (!mono_assembly_getrootdir()) {
        mono_set_dirs(NULL, NULL);
    }
    mono_jit_set_aot_mode(MONO_AOT_MODE_INTERP_ONLY);
    mono_install_pinvoke_resolver(pinvoke_resolve);

    // Once for mscorlib, and again because starting up puts the domain's own folder first.
    class_library_prefer();
    MonoDomain *domain = mono_jit_init_version(name, RUNTIME_VERSION);
    class_library_prefer();
    mono_dangerous_add_raw_internal_call("System.Runtime.InteropServices.Marshal::IsComObject",
                                         is_com_object);
    return domain;
}

MonoDomain *gex_mono_jit_init(const char *name) {
    return gex_mono_jit_init_version(name, RUNTIME_VERSION);
}

// Mono cannot be started twice, so its memory stays: a late call from the guest then does no harm.
void gex_mono_jit_cleanup(MonoDomain *domain) {
    mono_thread_manage();
    mono_domain_finalize(domain, FINALIZER_TIMEOUT_MS);
}

// boundary_call_guest turns GC-safe itself. If Mono's wrapper did, a returned object would for a
// moment be nowhere that the collector looks.
void gex_mono_add_internal_call(const char *name, const void *function) {
    mono_dangerous_add_raw_internal_call(name, function);
}

static void parse_environment_options(void) {
    const char *text = getenv("MONO_ENV_OPTIONS");
    char *options[MAX_OPTIONS], *rest = text ? strdup(text) : NULL;
    int count = 0;
    while (rest && count < MAX_OPTIONS && (options[count] = strtok_r(rest, " \t", &rest))) {
        count++;
    }
    mono_jit_parse_options(count, options);
}

static int run_program(int argc, char **argv) {
    parse_environment_options();
    mono_config_parse(NULL);
    MonoDomain *domain = gex_mono_jit_init(argv[0]);
    boundary_ensure_gc_unsafe();

    MonoAssembly *assembly = mono_domain_assembly_open(domain, argv[0]);
    if (!assembly) {
        MonoImageOpenStatus status = MONO_IMAGE_IMAGE_INVALID;
        mono_assembly_open(argv[0], &status);
        fprintf(stderr, "gex mono: cannot open %s: %s\n", argv[0], mono_image_strerror(status));
        return 2;
    }
    MonoError error;
    mono_error_init(&error);
    MonoImage *image = mono_assembly_get_image(assembly);
    uint32_t entry = mono_image_get_entry_point(image);
    if (entry && !mono_unity_get_method_checked(image, entry, NULL, NULL, &error)) {
        fprintf(stderr, "gex mono: cannot start %s: %s\n", argv[0], mono_error_get_message(&error));
        return 2;
    }
    mono_jit_exec(domain, assembly, argc, argv);
    gex_mono_jit_cleanup(domain);
    return mono_environment_exitcode_get();
}

// The command line is an assembly and its arguments.
int gex_mono_main(int argc, char **argv) {
    if (argc < 2) {
        gex_fatal("Mono needs an assembly to run");
    }
    mono_w32process_set_cli_launcher(argv[0]);
    return run_program(argc - 1, argv + 1);
}

static void run_main(struct gex_frame *frame) {
    struct cursor arguments = {.frame = frame};
    int argc = *cursor_next_integer(&arguments);
    char **argv = (char **)*cursor_next_integer(&arguments);
    *convention_integer_result(frame) = gex_mono_main(argc, argv);
}

GEX_EXPORT("gex_main") enum gex_outcome gex_main(struct gex_frame *frame) {
    return boundary_enter(run_main, frame);
}
