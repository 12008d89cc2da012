/* EGL's configurations. Whether a surface is sRGB or has a back buffer is not among them. */

#include "egl.h"

#include <stddef.h>

static bool describe(int format, int name, int *value) {
    int alpha = format & ALPHA ? 8 : 0;
    int apis = (newest_version(COMPATIBILITY) || newest_version(CORE) ? EGL_OPENGL_BIT : 0) |
               (newest_version(ES) >= 20 ? EGL_OPENGL_ES2_BIT : 0) |
               (newest_version(ES) >= 30 ? EGL_OPENGL_ES3_BIT : 0);
    /* clang-format off */
    switch (name) {
    case EGL_CONFIG_ID: *value = format + 1; break;
    case EGL_RED_SIZE: case EGL_GREEN_SIZE: case EGL_BLUE_SIZE: *value = 8; break;
    case EGL_STENCIL_SIZE: *value = format & NO_STENCIL ? 0 : 8; break;
    case EGL_ALPHA_SIZE: *value = alpha; break;
    case EGL_BUFFER_SIZE: *value = 24 + alpha; break;
    case EGL_DEPTH_SIZE: *value = 24; break;
    case EGL_SAMPLE_BUFFERS: *value = !!(format & MULTISAMPLE); break;
    case EGL_SAMPLES: *value = format & MULTISAMPLE ? SAMPLES : 0; break;
    case EGL_COLOR_BUFFER_TYPE: *value = EGL_RGB_BUFFER; break;
    case EGL_CONFORMANT: case EGL_RENDERABLE_TYPE: *value = apis; break;
    case EGL_SURFACE_TYPE: *value = EGL_WINDOW_BIT | EGL_PBUFFER_BIT; break;
    case EGL_NATIVE_RENDERABLE: *value = 1; break;
    case EGL_NATIVE_VISUAL_ID: *value = VISUAL; break;
    case EGL_NATIVE_VISUAL_TYPE: *value = TRUE_COLOR; break;
    case EGL_CONFIG_CAVEAT: case EGL_TRANSPARENT_TYPE: *value = EGL_NONE; break;
    case EGL_MAX_PBUFFER_WIDTH: case EGL_MAX_PBUFFER_HEIGHT: *value = LARGEST_PBUFFER; break;
    case EGL_MAX_PBUFFER_PIXELS: *value = LARGEST_PBUFFER * LARGEST_PBUFFER; break;
    case EGL_MAX_SWAP_INTERVAL: *value = REFRESH_RATE; break;
    case EGL_TRANSPARENT_BLUE_VALUE ... EGL_TRANSPARENT_RED_VALUE:
    case EGL_ALPHA_MASK_SIZE: case EGL_BIND_TO_TEXTURE_RGB: case EGL_BIND_TO_TEXTURE_RGBA:
    case EGL_LEVEL: case EGL_LUMINANCE_SIZE: case EGL_MIN_SWAP_INTERVAL: *value = 0; break;
    default: return false;
    }
    /* clang-format on */
    return true;
}

static bool satisfies(int format, int name, int wanted) {
    int value;
    if (wanted == DONT_CARE || !describe(format, name, &value))
        return true;
    switch (name) {
    case EGL_CONFORMANT:
    case EGL_RENDERABLE_TYPE:
    case EGL_SURFACE_TYPE:
        return (value & wanted) == wanted;
    case EGL_COLOR_BUFFER_TYPE:
    case EGL_CONFIG_CAVEAT:
    case EGL_CONFIG_ID:
    case EGL_LEVEL:
    case EGL_TRANSPARENT_TYPE:
        return value == wanted;
    default:
        return value >= wanted;
    }
}

EXPORT unsigned eglChooseConfig(void *display, const int *list, void **configs, int room,
                                int *count) {
    if (!count)
        return conclude(EGL_BAD_PARAMETER);
    *count = 0;
    for (int format = 0; format < FORMATS && (!configs || *count < room); format++) {
        const int *pair = list;
        while (pair && pair[0] != EGL_NONE && satisfies(format, pair[0], pair[1]))
            pair += 2;
        if (!has_format(format) || format & (SRGB | SINGLE_BUFFER) || (pair && pair[0] != EGL_NONE))
            continue;
        if (configs)
            configs[*count] = config_of(format);
        ++*count;
    }
    return conclude(EGL_SUCCESS);
}

EXPORT unsigned eglGetConfigs(void *display, void **configs, int room, int *count) {
    return eglChooseConfig(display, NULL, configs, room, count);
}

EXPORT unsigned eglGetConfigAttrib(void *display, void *config, int name, int *value) {
    int format = format_of(config);
    if (format < 0)
        return conclude(EGL_BAD_CONFIG);
    return conclude(describe(format, name, value) ? EGL_SUCCESS : EGL_BAD_ATTRIBUTE);
}
