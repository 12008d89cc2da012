// An SDL game that prints its events. Its window is red on the left, and on the right a shade of
// blue that depends on every event so far and on the frame that it came at. The key M steers by the
// mouse or stops that, and G makes the window grow.

#include "../linux/check.h"

#include <SDL2/SDL.h>

static SDL_Window *window;

static void press(SDL_Keycode key) {
    if (key == SDLK_m)
        CHECK(SDL_SetRelativeMouseMode(!SDL_GetRelativeMouseMode()) == 0);
    if (key == SDLK_g)
        SDL_SetWindowSize(window, 360, 200);
}

static void tell(SDL_Event event) {
    if (event.type == SDL_KEYDOWN || event.type == SDL_KEYUP)
        printf("%s %s\n", event.key.state ? "press" : "release",
               SDL_GetKeyName(event.key.keysym.sym));
    if (event.type == SDL_MOUSEBUTTONDOWN || event.type == SDL_MOUSEBUTTONUP)
        printf("%s button %d\n", event.button.state ? "press" : "release", event.button.button);
    if (event.type == SDL_MOUSEMOTION && SDL_GetRelativeMouseMode())
        printf("move by %d %d\n", event.motion.xrel, event.motion.yrel);
    else if (event.type == SDL_MOUSEMOTION)
        printf("move %d %d\n", event.motion.x, event.motion.y);
    if (event.type == SDL_MOUSEWHEEL)
        printf("wheel %d\n", -event.wheel.y);
    if (event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_SIZE_CHANGED)
        printf("resize %d %d\n", event.window.data1, event.window.data2);
    if (event.type == SDL_QUIT)
        puts("close");
}

// With the argument "stubborn", it keeps its size and does not quit. With "opengl", SDL
// shows its pixels through that.
int main(int count, char **arguments) {
    int is_stubborn = count > 1 && strcmp(arguments[1], "stubborn") == 0;
    setlinebuf(stdout);
    int uses_opengl = count > 1 && strcmp(arguments[1], "opengl") == 0;
    SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, uses_opengl ? "opengl" : "0");
    CHECK(SDL_Init(SDL_INIT_VIDEO) == 0);
    CHECK(window = SDL_CreateWindow("Jeu d'essai é", 0, 0, 200, 100,
                                    is_stubborn ? 0 : SDL_WINDOW_RESIZABLE));
    for (unsigned frame = 1, history = 0;; frame++) {
        for (SDL_Event event; SDL_PollEvent(&event);) {
            tell(event);
            history = history * 31 + event.type + frame;
            if (event.type == SDL_KEYDOWN)
                press(event.key.keysym.sym);
            if (event.type == SDL_QUIT && !is_stubborn)
                return 0;
        }
        SDL_Surface *surface = SDL_GetWindowSurface(window);
        SDL_FillRect(surface, NULL, 0xff | (history % 251) << 8);
        SDL_FillRect(surface, &(SDL_Rect){0, 0, surface->w / 2, surface->h}, 0xff0000);
        SDL_UpdateWindowSurface(window);
        CHECK(uses_opengl == (SDL_GL_GetCurrentContext() != NULL));
        SDL_Delay(20);
    }
}
