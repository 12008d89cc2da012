// The class library's icalls must match the runtime exactly, so ours replaces the game's: whether
// an assembly is asked for by name or by path, we give our own if we have one of that name.

#include "internals.h"

#include "hooks.h"
#include "overrides.h"

#include <limits.h>
#include <mono/metadata/image.h>
#include <unistd.h>

static const char *const folders[] = {
    MONO_ASSEMBLIES "/mono/4.5",
    MONO_ASSEMBLIES "/mono/4.5/Facades",
};

static MonoAssembly *open_ours(const char *name, size_t length, MonoImageOpenStatus *status) {
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%.*s.dll", folders[i], (int)length, name);
        if (access(path, R_OK) == 0) {
            return mono_assembly_open(path, status);
        }
    }
    return NULL;
}

static MonoAssembly *open_ours_for_path(const char *path, MonoImageOpenStatus *status) {
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    const char *extension = strrchr(file, '.');
    if (!extension || g_ascii_strcasecmp(extension, ".dll") != 0) {
        return NULL;
    }
    return open_ours(file, extension - file, status);
}

static MonoAssembly *preload(MonoAssemblyName *wanted, char **search_path, void *unused) {
    (void)search_path, (void)unused;
    const char *name = mono_assembly_name_get_name(wanted);
    // Mono asks for its core library by file name.
    return strcmp(name, "mscorlib.dll") == 0 ? open_ours_for_path(name, NULL)
                                             : open_ours(name, strlen(name), NULL);
}

void class_library_prefer(void) {
    mono_install_assembly_preload_hook(preload, NULL);
}

MonoAssembly *gex_mono_assembly_open(const char *path, MonoImageOpenStatus *status) {
    MonoAssembly *ours = open_ours_for_path(path, status);
    return ours ? ours : mono_assembly_open(path, status);
}

MonoAssembly *gex_mono_domain_assembly_open(MonoDomain *domain, const char *path) {
    MonoAssembly *ours = open_ours_for_path(path, NULL);
    if (ours) {
        path = mono_image_get_filename(mono_assembly_get_image(ours));
    }
    return mono_domain_assembly_open(domain, path);
}

MonoAssembly *gex_mono_assembly_load_from_full(MonoImage *image, const char *path,
                                               MonoImageOpenStatus *status,
                                               mono_bool reflection_only) {
    const char *name = mono_image_get_name(image);
    MonoAssembly *ours = name && !reflection_only ? open_ours(name, strlen(name), status) : NULL;
    return ours ? ours : mono_assembly_load_from_full(image, path, status, reflection_only);
}

MonoAssembly *gex_mono_assembly_load_from(MonoImage *image, const char *path,
                                          MonoImageOpenStatus *status) {
    return gex_mono_assembly_load_from_full(image, path, status, FALSE);
}
