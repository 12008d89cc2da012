/* GLX 1.4's contexts and drawables. A GLX window is its X window. */

#include "glx.h"

#include <stddef.h>

/* With GLX_EXT_visual_info, early releases of SDL 2 would insist on a DirectColor visual. */
#define EXTENSIONS                                                                                 \
    "GLX_ARB_create_context GLX_ARB_create_context_profile GLX_ARB_framebuffer_sRGB "              \
    "GLX_ARB_get_proc_address GLX_ARB_multisample GLX_EXT_create_context_es2_profile "             \
    "GLX_EXT_create_context_es_profile GLX_EXT_framebuffer_sRGB GLX_EXT_swap_control "             \
    "GLX_EXT_visual_rating GLX_MESA_swap_control GLX_SGI_swap_control "

/* Numbers that the server gives to no extension of its own. */
enum { OPCODE = 152, FIRST_EVENT = 95, FIRST_ERROR = 158 };
enum { BAD_DRAWABLE = FIRST_ERROR + 2, BAD_CONFIG = FIRST_ERROR + 9, BAD_PROFILE = BAD_CONFIG + 4 };
enum { CREATE_CONTEXT_REQUEST = 34, MAKE_CURRENT_REQUEST = 26, CREATE_PBUFFER_REQUEST = 27 };

/* Calls the program's handler, as an error from the server would. */
static void *fail(Display *display, int error, int request) {
    XErrorHandler handler = xlib()->XSetErrorHandler(NULL);
    xlib()->XSetErrorHandler(handler);
    unsigned long serial = xlib()->XNextRequest(display) - 1;
    handler(display, &(XErrorEvent){0, display, 0, serial, error, OPCODE, request});
    return NULL;
}

EXPORT int glXQueryExtension(Display *display, int *first_error, int *first_event) {
    if (first_error)
        *first_error = FIRST_ERROR;
    if (first_event)
        *first_event = FIRST_EVENT;
    return has_renderer();
}

EXPORT int glXQueryVersion(Display *display, int *major, int *minor) {
    if (major)
        *major = 1;
    if (minor)
        *minor = 4;
    return has_renderer();
}

EXPORT const char *glXGetClientString(Display *display, int name) {
    return name == GLX_VENDOR       ? "gex"
           : name == GLX_VERSION    ? "1.4"
           : name == GLX_EXTENSIONS ? EXTENSIONS
                                    : NULL;
}

EXPORT const char *glXQueryServerString(Display *display, int screen, int name) {
    return glXGetClientString(display, name);
}

EXPORT const char *glXQueryExtensionsString(Display *display, int screen) {
    return EXTENSIONS;
}

EXPORT void *glXGetProcAddress(const char *name) {
    return find_function(name);
}
EXPORT void *glXGetProcAddressARB(const char *name) ALIAS(glXGetProcAddress);

EXPORT struct context *glXCreateContextAttribsARB(Display *display, void *config,
                                                  struct context *share, int is_direct,
                                                  const int *list) {
    int major = attribute(list, 0, GLX_CONTEXT_MAJOR_VERSION_ARB, 1);
    int minor = attribute(list, 0, GLX_CONTEXT_MINOR_VERSION_ARB, 0);
    int mask = attribute(list, 0, GLX_CONTEXT_PROFILE_MASK_ARB, GLX_CONTEXT_CORE_PROFILE_BIT_ARB);
    if (major < 1 || major > 9 || minor < 0 || minor > 9)
        return fail(display, BAD_MATCH, CREATE_CONTEXT_REQUEST);

    int version = major * 10 + minor;
    enum profile profile = COMPATIBILITY;
    if (mask == GLX_CONTEXT_ES2_PROFILE_BIT_EXT)
        profile = ES;
    else if (mask == GLX_CONTEXT_CORE_PROFILE_BIT_ARB)
        /* Before 3.2 there are no profiles, and 3.1 need not have what it removed. */
        profile = version > 31 || (version == 31 && newest_version(COMPATIBILITY) < 31)
                      ? CORE
                      : COMPATIBILITY;
    else if (mask != GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB)
        return fail(display, BAD_PROFILE, CREATE_CONTEXT_REQUEST);

    int format = format_of(config);
    if (format < 0 || version > newest_version(profile))
        return fail(display, BAD_CONFIG, CREATE_CONTEXT_REQUEST);
    struct context *context = create_context(profile, version, format, share);
    return context ? context : fail(display, BAD_MATCH, CREATE_CONTEXT_REQUEST);
}

EXPORT struct context *glXCreateNewContext(Display *display, void *config, int type,
                                           struct context *share, int is_direct) {
    return format_of(config) < 0 ? NULL
                                 : create_context(COMPATIBILITY, 10, format_of(config), share);
}

EXPORT struct context *glXCreateContext(Display *display, XVisualInfo *visual,
                                        struct context *share, int is_direct) {
    return glXCreateNewContext(display, config_of(visual_format), GLX_RGBA_TYPE, share, is_direct);
}

EXPORT void glXDestroyContext(Display *display, struct context *context) {
    if (context)
        destroy_context(context);
}

EXPORT int glXIsDirect(Display *display, struct context *context) {
    return context != NULL;
}

EXPORT int glXQueryContext(Display *display, struct context *context, int name, int *value) {
    if (name != GLX_FBCONFIG_ID && name != GLX_RENDER_TYPE && name != GLX_SCREEN)
        return GLX_BAD_ATTRIBUTE;
    *value = name == GLX_FBCONFIG_ID ? context->format + 1 : name == GLX_SCREEN ? 0 : GLX_RGBA_TYPE;
    return 0;
}

EXPORT struct context *glXGetCurrentContext(void) {
    struct context *context = current_context();
    return context && !context->is_egl ? context : NULL;
}

EXPORT int glXMakeContextCurrent(Display *display, XID draw, XID read, struct context *context) {
    if (!context && !glXGetCurrentContext())
        return true;
    if (make_current(context, display, context ? context->format : 0, draw, read))
        return true;
    bool is_taken = context && context->is_current && context != current_context();
    fail(display, is_taken ? BAD_ACCESS : BAD_DRAWABLE, MAKE_CURRENT_REQUEST);
    return false;
}

EXPORT int glXMakeCurrent(Display *display, XID drawable, struct context *context) {
    return glXMakeContextCurrent(display, drawable, drawable, context);
}

EXPORT Display *glXGetCurrentDisplay(void) {
    return glXGetCurrentContext() ? current_context()->display : NULL;
}

EXPORT XID glXGetCurrentDrawable(void) {
    return glXGetCurrentContext() ? current_context()->draw : 0;
}

EXPORT XID glXGetCurrentReadDrawable(void) {
    return glXGetCurrentContext() ? current_context()->read : 0;
}

EXPORT XID glXCreateWindow(Display *display, void *config, XID window, const int *list) {
    return window;
}

/* Its buffers go with the X window. */
EXPORT void glXDestroyWindow(Display *display, XID window) {}

EXPORT XID glXCreatePbuffer(Display *display, void *config, const int *list) {
    int width = attribute(list, 0, GLX_PBUFFER_WIDTH, 0);
    int height = attribute(list, 0, GLX_PBUFFER_HEIGHT, 0);
    int format = format_of(config);
    XID pbuffer = format < 0 ? 0 : ASK(CREATE_PBUFFER, format, width, height).at[0];
    if (!pbuffer)
        fail(display, format < 0 ? BAD_CONFIG : BAD_ALLOC, CREATE_PBUFFER_REQUEST);
    return pbuffer;
}

EXPORT void glXDestroyPbuffer(Display *display, XID pbuffer) {
    ASK(DESTROY_PBUFFER, pbuffer);
}

EXPORT void glXQueryDrawable(Display *display, XID drawable, int name, unsigned *value) {
    xlib()->XFlush(display);
    if (name == GLX_WIDTH || name == GLX_HEIGHT)
        *value = ASK(MEASURE, drawable).at[name == GLX_HEIGHT];
    else if (name == GLX_SWAP_INTERVAL_EXT)
        *value = swap_interval;
    else if (name == GLX_MAX_SWAP_INTERVAL_EXT)
        *value = REFRESH_RATE;
    else if (name == GLX_FBCONFIG_ID)
        *value = (current_context() ? current_context()->format : visual_format) + 1;
}

EXPORT void glXSwapBuffers(Display *display, XID drawable) {
    swap(display, drawable);
}

EXPORT int glXSwapIntervalMESA(unsigned interval) {
    if ((int)interval < 0)
        return GLX_BAD_VALUE;
    swap_interval = interval < REFRESH_RATE ? interval : REFRESH_RATE;
    return 0;
}
EXPORT int glXSwapIntervalSGI(unsigned interval) ALIAS(glXSwapIntervalMESA);

EXPORT void glXSwapIntervalEXT(Display *display, XID drawable, int interval) {
    glXSwapIntervalMESA(interval);
}

EXPORT int glXGetSwapIntervalMESA(void) {
    return swap_interval;
}

EXPORT void glXWaitGL(void) {
    if (current_batch)
        flush(current_batch);
}

EXPORT void glXWaitX(void) {
    if (glXGetCurrentDisplay())
        xlib()->XFlush(glXGetCurrentDisplay());
}

/* No configuration draws on pixmaps, and a pbuffer is never damaged. */
EXPORT XID glXCreatePixmap(Display *display, void *config, XID pixmap, const int *list) {
    return 0;
}
EXPORT XID glXCreateGLXPixmap(Display *display, XVisualInfo *visual, XID pixmap) {
    return 0;
}
EXPORT void glXDestroyPixmap(Display *display, XID pixmap) {}
EXPORT void glXDestroyGLXPixmap(Display *display, XID pixmap) {}
EXPORT void glXSelectEvent(Display *display, XID drawable, unsigned long mask) {}
EXPORT void glXGetSelectedEvent(Display *display, XID drawable, unsigned long *mask) {
    *mask = 0;
}
