/* EGL 1.4's displays, contexts and surfaces, on X11 or on no window system. */

#include "egl.h"

#include <stdlib.h>

#define CLIENT_EXTENSIONS                                                                          \
    "EGL_EXT_client_extensions EGL_EXT_platform_base EGL_EXT_platform_x11 "                        \
    "EGL_KHR_client_get_all_proc_addresses EGL_KHR_platform_x11 EGL_MESA_platform_surfaceless"
#define EXTENSIONS                                                                                 \
    "EGL_KHR_create_context EGL_KHR_get_all_proc_addresses EGL_KHR_gl_colorspace "                 \
    "EGL_KHR_no_config_context EGL_KHR_surfaceless_context"

struct surface {
    uint64_t drawable;
    int format;
    bool is_pbuffer;
};

/* A display is Xlib's own, or this for none. */
static char no_display;

static __thread struct {
    int error, api;
    void *display;
    struct surface *draw, *read;
} thread
    __attribute__((tls_model("initial-exec"))) = {.error = EGL_SUCCESS, .api = EGL_OPENGL_ES_API};

static Display *native(void *display) {
    return display == &no_display ? NULL : display;
}

unsigned conclude(int error) {
    thread.error = error;
    return error == EGL_SUCCESS;
}

static void *give(void *object, int error_if_null) {
    conclude(object ? EGL_SUCCESS : error_if_null);
    return object;
}

EXPORT int eglGetError(void) {
    int error = thread.error;
    thread.error = EGL_SUCCESS;
    return error;
}

EXPORT void *eglGetProcAddress(const char *name) {
    return find_function(name);
}

EXPORT void *eglGetDisplay(Display *display) {
    return give(display ? (void *)display : &no_display, EGL_SUCCESS);
}

EXPORT void *eglGetPlatformDisplay(int platform, void *display, const void *list) {
    if (platform != EGL_PLATFORM_X11_KHR && platform != EGL_PLATFORM_SURFACELESS_MESA)
        return give(NULL, EGL_BAD_PARAMETER);
    return eglGetDisplay(platform == EGL_PLATFORM_X11_KHR ? display : NULL);
}
EXPORT void *eglGetPlatformDisplayEXT(int, void *, const void *) ALIAS(eglGetPlatformDisplay);

EXPORT unsigned eglInitialize(void *display, int *major, int *minor) {
    if (major)
        *major = 1;
    if (minor)
        *minor = 4;
    return conclude(!display         ? EGL_BAD_DISPLAY
                    : has_renderer() ? EGL_SUCCESS
                                     : EGL_NOT_INITIALIZED);
}

EXPORT unsigned eglTerminate(void *display) {
    return conclude(display ? EGL_SUCCESS : EGL_BAD_DISPLAY);
}

EXPORT const char *eglQueryString(void *display, int name) {
    if (!display)
        return give(name == EGL_EXTENSIONS ? CLIENT_EXTENSIONS : NULL, EGL_BAD_DISPLAY);
    return give(name == EGL_VENDOR        ? "gex"
                : name == EGL_VERSION     ? "1.4"
                : name == EGL_CLIENT_APIS ? "OpenGL OpenGL_ES"
                : name == EGL_EXTENSIONS  ? EXTENSIONS
                                          : NULL,
                EGL_BAD_PARAMETER);
}

EXPORT unsigned eglBindAPI(int api) {
    if (api != EGL_OPENGL_API && api != EGL_OPENGL_ES_API)
        return conclude(EGL_BAD_PARAMETER);
    thread.api = api;
    return conclude(EGL_SUCCESS);
}

EXPORT int eglQueryAPI(void) {
    return thread.api;
}

EXPORT struct context *eglCreateContext(void *display, void *config, struct context *share,
                                        const int *list) {
    int major = attribute(list, EGL_NONE, EGL_CONTEXT_MAJOR_VERSION, 1);
    int minor = attribute(list, EGL_NONE, EGL_CONTEXT_MINOR_VERSION, 0);
    int mask = attribute(list, EGL_NONE, EGL_CONTEXT_OPENGL_PROFILE_MASK,
                         EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT);
    int format = config ? format_of(config) : 0;
    if (format < 0 || major < 1 || major > 9 || minor < 0 || minor > 9)
        return give(NULL, format < 0 ? EGL_BAD_CONFIG : EGL_BAD_MATCH);

    int version = major * 10 + minor;
    bool is_core = mask == EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT && version >= 32;
    enum profile profile = thread.api == EGL_OPENGL_ES_API ? ES : is_core ? CORE : COMPATIBILITY;
    struct context *context = create_context(profile, version, format, share);
    if (context)
        context->is_egl = true;
    return give(context, EGL_BAD_MATCH);
}

EXPORT unsigned eglDestroyContext(void *display, struct context *context) {
    if (context)
        destroy_context(context);
    return conclude(context ? EGL_SUCCESS : EGL_BAD_CONTEXT);
}

EXPORT unsigned eglQueryContext(void *display, struct context *context, int name, int *value) {
    if (!context)
        return conclude(EGL_BAD_CONTEXT);
    if (name == EGL_CONFIG_ID)
        *value = context->format + 1;
    else if (name == EGL_CONTEXT_CLIENT_TYPE)
        *value = context->profile == ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API;
    else if (name == EGL_CONTEXT_CLIENT_VERSION)
        *value = context->version / 10;
    else if (name == EGL_RENDER_BUFFER)
        *value = context->is_current && context->draw ? EGL_BACK_BUFFER : EGL_NONE;
    else
        return conclude(EGL_BAD_ATTRIBUTE);
    return conclude(EGL_SUCCESS);
}

/* With no window, it is a pbuffer. */
static struct surface *create_surface(void *config, XID window, const int *list) {
    struct surface made = {window, format_of(config), !window};
    if (made.format < 0)
        return give(NULL, EGL_BAD_CONFIG);
    if (attribute(list, EGL_NONE, EGL_GL_COLORSPACE, 0) == EGL_GL_COLORSPACE_SRGB)
        made.format |= SRGB;
    if (made.is_pbuffer)
        made.drawable = ASK(CREATE_PBUFFER, made.format, attribute(list, EGL_NONE, EGL_WIDTH, 0),
                            attribute(list, EGL_NONE, EGL_HEIGHT, 0))
                            .at[0];
    struct surface *surface = made.drawable ? malloc(sizeof made) : NULL;
    if (surface)
        *surface = made;
    return give(surface, EGL_BAD_ALLOC);
}

EXPORT void *eglCreateWindowSurface(void *display, void *config, XID window, const int *list) {
    return window ? create_surface(config, window, list) : give(NULL, EGL_BAD_NATIVE_WINDOW);
}

EXPORT void *eglCreatePlatformWindowSurfaceEXT(void *display, void *config, XID *window,
                                               const int *list) {
    return eglCreateWindowSurface(display, config, window ? *window : 0, list);
}

EXPORT void *eglCreatePlatformWindowSurface(void *display, void *config, XID *window,
                                            const intptr_t *list) {
    int colours[] = {EGL_GL_COLORSPACE, EGL_GL_COLORSPACE_LINEAR, EGL_NONE};
    for (; list && list[0] != EGL_NONE; list += 2)
        if (list[0] == EGL_GL_COLORSPACE)
            colours[1] = list[1];
    return eglCreatePlatformWindowSurfaceEXT(display, config, window, colours);
}

EXPORT void *eglCreatePbufferSurface(void *display, void *config, const int *list) {
    return create_surface(config, 0, list);
}

/* The handle is not freed, since a surface lasts for as long as some thread has it current. */
EXPORT unsigned eglDestroySurface(void *display, struct surface *surface) {
    if (surface && surface->is_pbuffer)
        ASK(DESTROY_PBUFFER, surface->drawable);
    return conclude(surface ? EGL_SUCCESS : EGL_BAD_SURFACE);
}

EXPORT unsigned eglQuerySurface(void *display, struct surface *surface, int name, int *value) {
    if (!surface)
        return conclude(EGL_BAD_SURFACE);
    if (native(display))
        xlib()->XFlush(display);
    if (name == EGL_WIDTH || name == EGL_HEIGHT)
        *value = ASK(MEASURE, surface->drawable).at[name == EGL_HEIGHT];
    else if (name == EGL_CONFIG_ID)
        *value = (surface->format & ~SRGB) + 1;
    else if (name == EGL_GL_COLORSPACE)
        *value = surface->format & SRGB ? EGL_GL_COLORSPACE_SRGB : EGL_GL_COLORSPACE_LINEAR;
    else if (name == EGL_RENDER_BUFFER)
        *value = EGL_BACK_BUFFER;
    else if (name == EGL_SWAP_BEHAVIOR)
        *value = EGL_BUFFER_DESTROYED;
    else
        return conclude(EGL_BAD_ATTRIBUTE);
    return conclude(EGL_SUCCESS);
}

EXPORT struct context *eglGetCurrentContext(void) {
    struct context *context = current_context();
    return context && context->is_egl ? context : NULL;
}

EXPORT unsigned eglMakeCurrent(void *display, struct surface *draw, struct surface *read,
                               struct context *context) {
    if (!draw != !read || (draw && !context))
        return conclude(EGL_BAD_MATCH);
    if (!context && !eglGetCurrentContext())
        return conclude(EGL_SUCCESS);
    if (!make_current(context, native(display), draw ? draw->format : 0, draw ? draw->drawable : 0,
                      read ? read->drawable : 0))
        return conclude(draw && !ASK(MEASURE, draw->drawable).at[0] ? EGL_BAD_SURFACE
                                                                    : EGL_BAD_ACCESS);
    thread.display = display;
    thread.draw = draw;
    thread.read = read;
    return conclude(EGL_SUCCESS);
}

EXPORT unsigned eglReleaseThread(void) {
    thread.api = EGL_OPENGL_ES_API;
    return eglMakeCurrent(NULL, NULL, NULL, NULL);
}

EXPORT void *eglGetCurrentDisplay(void) {
    return eglGetCurrentContext() ? thread.display : NULL;
}

EXPORT void *eglGetCurrentSurface(int which) {
    return !eglGetCurrentContext() ? NULL : which == EGL_READ ? thread.read : thread.draw;
}

EXPORT unsigned eglSwapBuffers(void *display, struct surface *surface) {
    if (surface && !surface->is_pbuffer)
        swap(native(display), surface->drawable);
    return conclude(surface ? EGL_SUCCESS : EGL_BAD_SURFACE);
}

EXPORT unsigned eglSwapInterval(void *display, int interval) {
    swap_interval = interval < 0 ? 0 : interval < REFRESH_RATE ? interval : REFRESH_RATE;
    return conclude(EGL_SUCCESS);
}

EXPORT unsigned eglWaitClient(void) {
    if (current_batch)
        submit(current_batch);
    return conclude(EGL_SUCCESS);
}
EXPORT unsigned eglWaitGL(void) ALIAS(eglWaitClient);

EXPORT unsigned eglWaitNative(int engine) {
    return conclude(EGL_SUCCESS);
}

/* No configuration has pixmaps, textures or a kept back buffer, and EGL 1.5's images and fences are
 * not offered. Programs link to these all the same. */
static uintptr_t refuse(void) {
    return conclude(EGL_BAD_MATCH);
}
#define REFUSED(name) EXPORT uintptr_t name(void) ALIAS(refuse)
REFUSED(eglBindTexImage);
REFUSED(eglClientWaitSync);
REFUSED(eglCopyBuffers);
REFUSED(eglCreateImage);
REFUSED(eglCreatePbufferFromClientBuffer);
REFUSED(eglCreatePixmapSurface);
REFUSED(eglCreatePlatformPixmapSurface);
REFUSED(eglCreatePlatformPixmapSurfaceEXT);
REFUSED(eglCreateSync);
REFUSED(eglDestroyImage);
REFUSED(eglDestroySync);
REFUSED(eglGetSyncAttrib);
REFUSED(eglReleaseTexImage);
REFUSED(eglSurfaceAttrib);
REFUSED(eglWaitSync);
