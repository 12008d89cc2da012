// Finds the targets of P/Invokes that are not a matter of probing for a file.

#include "generated.h"
#include "hooks.h"
#include "unity.h"

#include <gex/provider.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

// What the class library asks of libc, for a process that has no guest libc.
#define ROW(name) {#name, (void *)name}
static const struct named_function libc_functions[] = {
    ROW(close),          ROW(freeifaddrs), ROW(getdomainname), ROW(getegid),  ROW(geteuid),
    ROW(getgid),         ROW(gethostname), ROW(getifaddrs),    ROW(getpid),   ROW(getuid),
    ROW(if_nametoindex), ROW(isatty),      ROW(kill),          ROW(readlink), ROW(realpath),
    ROW(socket),         ROW(strerror),    ROW(uname),         {0},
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
    if (strcmp(library, "MonoPosixHelper") == 0) {
        return find(compression_functions, name);
    }
    if (strcmp(library, "libc") == 0 || strcmp(library, "libc.so.6") == 0) {
        void *guest = (void *)gex_guest_symbol(name);
        return guest ? guest : find(libc_functions, name);
    }
    return NULL;
}

const char *mono_wasm64_find_plugin(const char *library) {
    return find_plugin ? find_plugin(library) : NULL;
}
