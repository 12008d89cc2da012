// Finds the targets of P/Invokes that are not a matter of probing for a file.

#include "generated.h"
#include "hooks.h"
#include "unity.h"

#include <dlfcn.h>
#include <gex/provider.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define FUNCTION(name) {#name, (void *)name}

// What the class library asks of libc, for a process that has no guest libc.
static const struct named_function libc_functions[] = {
    FUNCTION(getdomainname),
    FUNCTION(getegid),
    FUNCTION(geteuid),
    FUNCTION(getgid),
    FUNCTION(gethostname),
    FUNCTION(getpid),
    FUNCTION(getuid),
    FUNCTION(isatty),
    FUNCTION(kill),
    FUNCTION(uname),
    FUNCTION(readlink),
    FUNCTION(realpath),
    {0},
};

static UnityFindPlugin find_plugin;

void mono_set_find_plugin_callback(UnityFindPlugin callback) {
    find_plugin = callback;
}

static void *find(const struct named_function *functions, const char *name) {
    while (functions->name && strcmp(functions->name, name) != 0) {
        functions++;
    }
    return functions->address;
}

void *pinvoke_resolve(const char *library, const char *name) {
    if (strcmp(library, "System.Native") == 0) {
        return find(mono_native_functions, name);
    }
    bool is_libc = strcmp(library, "libc") == 0 || strcmp(library, "libc.so.6") == 0;
    if (is_libc) {
        void *guest = (void *)gex_guest_symbol(name);
        return guest ? guest : find(libc_functions, name);
    }
    const char *path = find_plugin ? find_plugin(library) : NULL;
    void *plugin = path ? dlopen(path, RTLD_LAZY) : NULL;
    return plugin ? dlsym(plugin, name) : NULL;
}
