/* What GLX and EGL have in common. */
#pragma once

#include "batch.h"
#include "device.h"
#include "xlib.h"

enum { LARGEST_PBUFFER = 8192, SAMPLES = 4, REFRESH_RATE = 60 };

struct context {
    uint64_t id;
    enum profile profile;
    int version, format;
    bool is_egl, is_current, is_destroyed;
    /* While it is current. */
    Display *display;
    uint64_t draw, read;
    struct batch batch;
};

/* How many refreshes a swap waits for. */
extern int swap_interval;

/* The newest version of a profile, or 0. */
int newest_version(enum profile profile);

bool has_renderer(void);

bool has_format(uintptr_t format);

struct context *create_context(enum profile profile, int version, int format,
                               struct context *share);

/* A context that is current lasts until it no longer is. */
void destroy_context(struct context *context);

struct context *current_context(void);

/* A null context releases the thread's own. */
bool make_current(struct context *context, Display *display, int format, uint64_t draw,
                  uint64_t read);

void swap(Display *display, uint64_t drawable);

/* One of this library's functions, or null. */
void *find_function(const char *name);

/* The value of an attribute in a list of pairs that closes with `end`. */
int attribute(const int *list, int end, int name, int otherwise);

/* A format as GLX's and EGL's handles have it, which must not be null. */
static inline void *config_of(int format) {
    return (void *)(uintptr_t)(format + 1);
}

/* Negative for a bad handle. */
static inline int format_of(const void *config) {
    return has_format((uintptr_t)config - 1) ? (int)(uintptr_t)config - 1 : -1;
}
