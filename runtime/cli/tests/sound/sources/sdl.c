// Plays chord.raw as a game would, from SDL's audio thread.

#include "../../linux/check.h"

#include <SDL2/SDL.h>

static SDL_sem *finished;

static void fill(void *file, Uint8 *buffer, int length) {
    memset(buffer, 0, length);
    if (fread(buffer, 1, length, file) == 0)
        SDL_SemPost(finished);
}

int main(void) {
    SDL_AudioSpec spec = {.freq = 48000, .format = AUDIO_S16, .channels = 2, .samples = 512};
    spec.callback = fill;
    CHECK(spec.userdata = fopen("chord.raw", "r"));
    CHECK(SDL_Init(SDL_INIT_AUDIO) == 0 && SDL_GetNumAudioDevices(0) > 0);
    finished = SDL_CreateSemaphore(0);
    SDL_AudioDeviceID device = SDL_OpenAudioDevice(NULL, 0, &spec, NULL, 0);
    CHECK(device);
    SDL_PauseAudioDevice(device, 0);
    SDL_SemWait(finished);
    SDL_Delay(100);
    SDL_Quit();
}
