/* The little of Xlib that is needed. It is loaded at first use, since EGL can do without. */
#pragma once

#include <stdint.h>

typedef struct Display Display;
typedef unsigned long XID;

typedef struct {
    void *visual;
    XID id;
    int screen, depth, class;
    unsigned long masks[3];
    int colormap_size, bits_per_rgb;
} XVisualInfo;

typedef struct {
    int type;
    Display *display;
    XID resource;
    unsigned long serial;
    uint8_t error, major_opcode, minor_opcode;
} XErrorEvent;

typedef int (*XErrorHandler)(Display *, XErrorEvent *);

enum { BAD_VALUE = 2, BAD_MATCH = 8, BAD_ACCESS = 10, BAD_ALLOC = 11 };

/* The server has this one visual, in `display/src/setup.rs`. */
enum { VISUAL = 0x23, VISUAL_ID_MASK = 1, TRUE_COLOR = 4 };

struct xlib {
    int (*XFlush)(Display *);
    XVisualInfo *(*XGetVisualInfo)(Display *, long, XVisualInfo *, int *);
    unsigned long (*XNextRequest)(Display *);
    XErrorHandler (*XSetErrorHandler)(XErrorHandler);
};

const struct xlib *xlib(void);
