#include "context.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int swap_interval = 1;

/* Guards every context's `is_current` and `is_destroyed`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct words offer;
static pthread_key_t departure;

/* So that another thread can take the context of one that has ended. */
static void depart(void *unused) {
    make_current(NULL, NULL, 0, 0, 0);
}

static void start(void) {
    offer = ASK(OFFER, 0);
    pthread_key_create(&departure, depart);
}

int newest_version(enum profile profile) {
    pthread_once(&once, start);
    return offer.at[profile];
}

bool has_renderer(void) {
    return newest_version(COMPATIBILITY) || newest_version(CORE) || newest_version(ES);
}

bool has_format(uintptr_t format) {
    return format < FORMATS && has_renderer() && (offer.at[PROFILES] || !(format & MULTISAMPLE));
}

struct context *create_context(enum profile profile, int version, int format,
                               struct context *share) {
    struct context *context = newest_version(profile) ? calloc(1, sizeof *context) : NULL;
    if (!context)
        return NULL;
    context->profile = profile;
    context->version = version;
    context->format = format;
    context->id = ASK(CREATE_CONTEXT, profile, version, share ? share->id : 0).at[0];
    if (context->id)
        return context;
    free(context);
    return NULL;
}

static void free_if_unused(struct context *context) {
    if (context->is_destroyed && !context->is_current) {
        ASK(DESTROY_CONTEXT, context->id);
        free(context);
    }
}

void destroy_context(struct context *context) {
    pthread_mutex_lock(&lock);
    context->is_destroyed = true;
    free_if_unused(context);
    pthread_mutex_unlock(&lock);
}

struct context *current_context(void) {
    char *batch = (char *)current_batch;
    return batch ? (struct context *)(batch - offsetof(struct context, batch)) : NULL;
}

bool make_current(struct context *context, Display *display, int format, uint64_t draw,
                  uint64_t read) {
    struct context *before = current_context();
    if (!before && !context)
        return true;
    if (before)
        submit(&before->batch);
    /* gex asks the X server about the window, whose creation may still be in Xlib's buffer. */
    if (display && context)
        xlib()->XFlush(display);

    pthread_mutex_lock(&lock);
    bool is_made = ASK(MAKE_CURRENT, context ? context->id : 0, format, draw, read).at[0];
    if (is_made) {
        if (before && before != context) {
            before->is_current = false;
            free_if_unused(before);
        }
        if (context) {
            context->is_current = true;
            context->display = display;
            context->draw = draw;
            context->read = read;
        }
        current_batch = context ? &context->batch : NULL;
        pthread_setspecific(departure, context);
    }
    pthread_mutex_unlock(&lock);
    return is_made;
}

static void present(Display *display, uint64_t drawable) {
    if (display)
        xlib()->XFlush(display);
    ASK(SWAP, drawable);
}

uint64_t flush(struct batch *batch) {
    submit(batch);
    struct context *context = current_context();
    if (context->format & SINGLE_BUFFER)
        present(context->display, context->draw);
    return 0;
}

/* Waits for the screen's next refresh, by the guest's clock, unless the frame has missed it. */
static void await_refresh(void) {
    enum { SECOND = 1000000000, PERIOD = SECOND / REFRESH_RATE };
    static __thread int64_t shown __attribute__((tls_model("initial-exec")));
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = (time.tv_sec * SECOND + time.tv_nsec) / PERIOD;
    shown = now < shown + swap_interval ? shown + swap_interval : now;
    time = (struct timespec){shown * PERIOD / SECOND, shown * PERIOD % SECOND};
    while (shown > now && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR) {
    }
}

void swap(Display *display, uint64_t drawable) {
    if (current_batch)
        submit(current_batch);
    present(display, drawable);
    if (swap_interval > 0)
        await_refresh();
}

void *find_function(const char *name) {
    static void *self;
    if (!self)
        self = dlopen("libGL.so.1", RTLD_LAZY | RTLD_NOLOAD);
    /* dlsym would go on to the C library, which has `glob`. */
    bool is_ours = name && (!strncmp(name, "egl", 3) || (!strncmp(name, "gl", 2) && name[2] < 'a'));
    void *function = is_ours && self ? dlsym(self, name) : NULL;
    dlerror();
    return function;
}

int attribute(const int *list, int end, int name, int otherwise) {
    for (; list && list[0] != end; list += 2)
        if (list[0] == name)
            otherwise = list[1];
    return otherwise;
}
