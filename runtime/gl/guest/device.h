/* The requests that /dev/gl takes. `src/session.rs` answers them. */
#pragma once

#include <stdint.h>

enum request {
    OFFER = 0x6700,  /* -> the newest version of each profile, or 0, and whether it multisamples */
    CREATE_CONTEXT,  /* profile, version, a context to share with -> context */
    DESTROY_CONTEXT, /* context */
    CREATE_PBUFFER,  /* format, width, height -> drawable */
    DESTROY_PBUFFER, /* drawable */
    MAKE_CURRENT,    /* context, format, drawable to draw on, drawable to read -> success */
    SUBMIT,          /* words, their count, bytes, their count -> result, has client arrays */
    SWAP,            /* drawable */
    MEASURE,         /* drawable -> width, height */
};

/* A version is ten times its major number, plus its minor one. A drawable is a pbuffer or an X
 * window. */
enum profile { COMPATIBILITY, CORE, ES, PROFILES };

/* Every format has 8 bits a colour, 24 of depth and 8 of stencil. Half of them deny the last, for
 * programs that take nothing that they have not asked for. */
enum format { ALPHA = 1, SRGB = 2, SINGLE_BUFFER = 4, MULTISAMPLE = 8, NO_STENCIL = 16 };
enum { FORMATS = 32 };

struct words {
    uint64_t at[4];
};

/* The answer is all zeros after a failure. */
struct words ask(enum request request, struct words arguments);

#define ASK(request, ...) ask(request, (struct words){{__VA_ARGS__}})
