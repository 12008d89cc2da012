/* Preloaded into Neverball, so that every run draws the same frames, as fast as it can. It prints a
 * line once the game has settled, and another FRAMES later. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <unistd.h>

enum { SETTLING = 10, MILLISECONDS_A_FRAME = 16 };

static uint32_t frames;

uint32_t SDL_GetTicks(void) {
    static uint32_t asked;
    /* The game draws only once some time has passed. */
    return asked++ ? (frames + 1) * MILLISECONDS_A_FRAME : 0;
}

void SDL_GL_SwapWindow(void *window) {
    static void (*swap)(void *);
    if (!swap)
        swap = dlsym(RTLD_NEXT, "SDL_GL_SwapWindow");
    swap(window);
    frames++;
    if (frames == SETTLING || frames == SETTLING + FRAMES)
        if (write(1, "mark\n", 5) < 0 || frames > SETTLING)
            _exit(0);
}
