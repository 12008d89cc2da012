#include "xlib.h"

#include <dlfcn.h>
#include <pthread.h>

static struct xlib functions;

/* Whoever has a display to pass has loaded the library. */
static void load(void) {
    void *library = dlopen("libX11.so.6", RTLD_LAZY);
    functions.XFlush = dlsym(library, "XFlush");
    functions.XGetVisualInfo = dlsym(library, "XGetVisualInfo");
    functions.XNextRequest = dlsym(library, "XNextRequest");
    functions.XSetErrorHandler = dlsym(library, "XSetErrorHandler");
}

const struct xlib *xlib(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &functions;
}
