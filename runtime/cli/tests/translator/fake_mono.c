// A library with Mono's soname. If any of its code ran, the process would exit with 77.

#include <unistd.h>

__attribute__((constructor)) static void construct(void) {
    _exit(77);
}

void mono_get_root_domain(void) {
    _exit(77);
}

void mono_export_from_the_future(void) {
    _exit(78);
}
