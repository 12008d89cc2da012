// Starting and stopping the runtime, for a guest that embeds it and for `gex mono`.

#include "api.h"
#include "boundary.h"
#include "convention.h"
#include "hooks.h"

#include <stdio.h>

GEX_SONAMES("libmonobdwgc-2.0.so\nlibmonobdwgc-2.0.so.1\nlibmonosgen-2.0.so.1\nlibmono-2.0."
            "so\nlibmono-2.0.so.1\n");

#define RUNTIME_VERSION "v4.0.30319"
#define FINALIZER_TIMEOUT_MS 2000

// From our patches.
void mono_install_pinvoke_resolver(void *(*resolver)(const char *, const char *));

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

static int run_program(int argc, char **argv) {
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
    mono_jit_exec(domain, assembly, argc, argv);
    gex_mono_jit_cleanup(domain);
    return mono_environment_exitcode_get();
}

static void run_main(struct gex_frame *frame) {
    struct cursor arguments = {.frame = frame};
    int argc = *cursor_next_integer(&arguments);
    char **argv = (char **)*cursor_next_integer(&arguments);
    if (argc < 2) {
        gex_fatal("gex mono needs an assembly to run");
    }
    *convention_integer_result(frame) = run_program(argc - 1, argv + 1);
}

GEX_EXPORT("gex_main") enum gex_outcome gex_main(struct gex_frame *frame) {
    return boundary_enter(run_main, frame);
}
