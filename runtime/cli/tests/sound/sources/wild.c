// Calls the card with wild arguments, in every state. It has only to come out at the other end.

#include "../../linux/check.h"

#include <sound/asound.h>
#include <sys/ioctl.h>
#include <sys/poll.h>

#define PLAYBACK "/dev/snd/pcmC0D0p"

static char plenty[1 << 23];

static long wild(void) {
    long values[] = {0, 1, 2, 64, 4096, 48000, -1, INT64_MAX, INT64_MIN, UINT32_MAX, (long)plenty};
    return values[rand() % (sizeof values / sizeof *values)];
}

// Says whether the card took them.
static int offer_parameters(int pcm) {
    struct snd_pcm_hw_params parameters = {0};
    memset(parameters.masks, 0xff, sizeof parameters.masks);
    parameters.masks[SNDRV_PCM_HW_PARAM_FORMAT].bits[0] = rand();
    parameters.masks[SNDRV_PCM_HW_PARAM_ACCESS].bits[0] = rand();
    for (int index = 0; index < 12; index++) {
        struct snd_interval any = {0, UINT32_MAX}, odd = {wild(), wild(), rand(), rand(), rand()};
        parameters.intervals[index] = rand() % 8 ? any : odd;
    }
    ioctl(pcm, SNDRV_PCM_IOCTL_DROP);
    return ioctl(pcm, SNDRV_PCM_IOCTL_HW_PARAMS, &parameters) == 0;
}

static void there_are_only_so_many_voices(void) {
    int pcms[64];
    for (int index = 0; index < 64; index++)
        CHECK((pcms[index] = open(PLAYBACK, O_RDWR)) >= 0);
    FAILS(open(PLAYBACK, O_RDWR), EBUSY);
    for (int index = 0; index < 64; index++)
        CHECK(close(pcms[index]) == 0);
}

int main(void) {
    there_are_only_so_many_voices();
    int pcm = open(PLAYBACK, O_RDWR | O_NONBLOCK), control = open("/dev/snd/controlC0", O_RDWR);
    CHECK(pcm >= 0 && control >= 0);
    FAILS(ioctl(pcm, SNDRV_PCM_IOCTL_STATUS, NULL), EFAULT);
    int calls[] = {0x03, 0x10, 0x12, 0x13, 0x13, 0x20, 0x21, 0x22, 0x23, 0x23, 0x32, 0x40, 0x41,
                   0x42, 0x43, 0x44, 0x45, 0x46, 0x48, 0x49, 0x50, 0x50, 0x50, 0x50, 0x52, 0x52};
    int setups = 0, writes = 0;
    for (int round = 0; round < 1000; round++) {
        setups += offer_parameters(pcm);
        ioctl(pcm, SNDRV_PCM_IOCTL_PREPARE);
        for (int step = 0; step < 20; step++) {
            long argument[80];
            for (int index = 0; index < 80; index++)
                argument[index] = wild();
            int call = calls[rand() % (sizeof calls / sizeof *calls)];
            writes += ioctl(pcm, _IO('A', call), rand() % 9 ? (long)argument : wild()) == 0 &&
                      call == 0x50;
            ioctl(control, _IO('U', rand() % 0x50), argument);
            poll(&(struct pollfd){pcm, POLLOUT}, 1, rand() % 2);
        }
    }
    CHECK(setups > 100 && writes > 20);
}
