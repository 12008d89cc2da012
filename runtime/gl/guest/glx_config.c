/* GLX's visuals and framebuffer configurations. */

#include "glx.h"

#include <stdlib.h>

int visual_format;

static bool describe(int format, int name, int *value) {
    int alpha = format & ALPHA ? 8 : 0;
    /* clang-format off */
    switch (name) {
    case GLX_FBCONFIG_ID: *value = format + 1; break;
    case GLX_VISUAL_ID: *value = VISUAL; break;
    case GLX_RED_SIZE: case GLX_GREEN_SIZE: case GLX_BLUE_SIZE: *value = 8; break;
    case GLX_STENCIL_SIZE: *value = format & NO_STENCIL ? 0 : 8; break;
    case GLX_ALPHA_SIZE: *value = alpha; break;
    case GLX_BUFFER_SIZE: *value = 24 + alpha; break;
    case GLX_DEPTH_SIZE: *value = 24; break;
    case GLX_DOUBLEBUFFER: *value = !(format & SINGLE_BUFFER); break;
    case GLX_SAMPLE_BUFFERS: *value = !!(format & MULTISAMPLE); break;
    case GLX_SAMPLES: *value = format & MULTISAMPLE ? SAMPLES : 0; break;
    case GLX_FRAMEBUFFER_SRGB_CAPABLE_ARB: *value = !!(format & SRGB); break;
    case GLX_USE_GL: case GLX_RGBA: case GLX_X_RENDERABLE: *value = 1; break;
    case GLX_RENDER_TYPE: *value = GLX_RGBA_BIT; break;
    case GLX_DRAWABLE_TYPE: *value = GLX_WINDOW_BIT | GLX_PBUFFER_BIT; break;
    case GLX_X_VISUAL_TYPE: *value = GLX_TRUE_COLOR; break;
    case GLX_CONFIG_CAVEAT: case GLX_TRANSPARENT_TYPE: *value = GLX_NONE; break;
    case GLX_MAX_PBUFFER_WIDTH: case GLX_MAX_PBUFFER_HEIGHT: *value = LARGEST_PBUFFER; break;
    case GLX_MAX_PBUFFER_PIXELS: *value = LARGEST_PBUFFER * LARGEST_PBUFFER; break;
    case GLX_ACCUM_RED_SIZE ... GLX_ACCUM_ALPHA_SIZE:
    case GLX_TRANSPARENT_INDEX_VALUE ... GLX_TRANSPARENT_ALPHA_VALUE:
    case GLX_AUX_BUFFERS: case GLX_LEVEL: case GLX_SCREEN: case GLX_STEREO: *value = 0; break;
    default: return false;
    }
    /* clang-format on */
    return true;
}

static bool satisfies(int format, int name, int wanted) {
    int value;
    if (wanted == GLX_DONT_CARE || !describe(format, name, &value))
        return true;
    switch (name) {
    case GLX_DRAWABLE_TYPE:
    case GLX_RENDER_TYPE:
        return (value & wanted) == wanted;
    case GLX_DOUBLEBUFFER:
        return value == !!wanted;
    case GLX_X_VISUAL_TYPE:
    case GLX_CONFIG_CAVEAT:
    case GLX_FBCONFIG_ID:
    case GLX_LEVEL:
    case GLX_TRANSPARENT_TYPE:
        return value == wanted;
    default:
        return value >= wanted;
    }
}

static XVisualInfo *visual(Display *display) {
    int count;
    return xlib()->XGetVisualInfo(display, VISUAL_ID_MASK, &(XVisualInfo){.id = VISUAL}, &count);
}

/* The formats' own order has the plainest first, as GLX's rules for sorting do. */
EXPORT void **glXChooseFBConfig(Display *display, int screen, const int *list, int *count) {
    void **configs = malloc(FORMATS * sizeof *configs);
    *count = 0;
    for (int format = 0; configs && format < FORMATS; format++) {
        const int *pair = list;
        while (pair && pair[0] && satisfies(format, pair[0], pair[1]))
            pair += 2;
        if (has_format(format) && (!pair || !pair[0]))
            configs[(*count)++] = config_of(format);
    }
    if (*count && list)
        visual_format = format_of(configs[0]);
    if (*count)
        return configs;
    free(configs);
    return NULL;
}

EXPORT void **glXGetFBConfigs(Display *display, int screen, int *count) {
    return glXChooseFBConfig(display, screen, NULL, count);
}

EXPORT XVisualInfo *glXChooseVisual(Display *display, int screen, const int *list) {
    for (int format = 0; format < FORMATS; format++) {
        bool fits = has_format(format), is_rgba = false, is_double = false;
        for (const int *at = list; at && *at;) {
            int name = *at++;
            bool is_flag = name == GLX_USE_GL || name == GLX_RGBA || name == GLX_DOUBLEBUFFER ||
                           name == GLX_STEREO;
            fits &= satisfies(format, name, is_flag ? 1 : *at++);
            is_rgba |= name == GLX_RGBA;
            is_double |= name == GLX_DOUBLEBUFFER;
        }
        if (fits && is_rgba && satisfies(format, GLX_DOUBLEBUFFER, is_double)) {
            visual_format = format;
            return visual(display);
        }
    }
    return NULL;
}

EXPORT XVisualInfo *glXGetVisualFromFBConfig(Display *display, void *config) {
    return format_of(config) < 0 ? NULL : visual(display);
}

EXPORT int glXGetFBConfigAttrib(Display *display, void *config, int name, int *value) {
    int format = format_of(config);
    return format < 0 ? GLX_BAD_VALUE : describe(format, name, value) ? 0 : GLX_BAD_ATTRIBUTE;
}

EXPORT int glXGetConfig(Display *display, XVisualInfo *info, int name, int *value) {
    if (!has_renderer())
        return GLX_NO_EXTENSION;
    return glXGetFBConfigAttrib(display, config_of(visual_format), name, value);
}
