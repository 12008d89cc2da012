// libasound's default device, under a seed, where times are exact. The rate is 10 frames a
// millisecond.

#include "../../linux/check.h"

#include <alsa/asoundlib.h>
#include <limits.h>
#include <sys/poll.h>

enum { RATE = 10000, PERIOD = 250, BUFFER = 1000 };

// A millisecond is for the code between two calls.
#define NEAR(frames, expected) CHECK(labs((frames) - (expected)) <= 10)

static snd_pcm_t *pcm;
static short samples[4 * BUFFER][2];

static long frames_since(long start) {
    return (monotonic() - start) * RATE / (1000 * MILLISECOND);
}

static long delay(void) {
    snd_pcm_sframes_t frames;
    CHECK(snd_pcm_delay(pcm, &frames) == 0);
    return frames;
}

static void configure(snd_pcm_access_t access, snd_pcm_format_t format) {
    snd_pcm_hw_params_t *hardware;
    snd_pcm_hw_params_alloca(&hardware);
    unsigned rate = RATE, period_time = 25000;
    snd_pcm_uframes_t buffer = BUFFER, period;
    CHECK(snd_pcm_hw_params_any(pcm, hardware) >= 0);
    CHECK(snd_pcm_hw_params_set_access(pcm, hardware, access) == 0);
    CHECK(snd_pcm_hw_params_set_format(pcm, hardware, format) == 0);
    CHECK(snd_pcm_hw_params_set_rate_near(pcm, hardware, &rate, NULL) == 0 && rate == RATE);
    CHECK(snd_pcm_hw_params_set_channels(pcm, hardware, 2) == 0);
    CHECK(snd_pcm_hw_params_set_period_time_near(pcm, hardware, &period_time, NULL) == 0);
    CHECK(snd_pcm_hw_params_set_buffer_size_near(pcm, hardware, &buffer) == 0);
    CHECK(snd_pcm_hw_params(pcm, hardware) == 0 && snd_pcm_hw_params_can_pause(hardware));
    CHECK(snd_pcm_get_params(pcm, &buffer, &period) == 0 && buffer == BUFFER && period == PERIOD);
}

static void set_thresholds(snd_pcm_uframes_t start, snd_pcm_uframes_t stop) {
    snd_pcm_sw_params_t *software;
    snd_pcm_sw_params_alloca(&software);
    CHECK(snd_pcm_sw_params_current(pcm, software) == 0);
    CHECK(snd_pcm_sw_params_set_start_threshold(pcm, software, start) == 0);
    CHECK(snd_pcm_sw_params_set_stop_threshold(pcm, software, stop) == 0);
    CHECK(snd_pcm_sw_params(pcm, software) == 0);
}

static void a_write_waits_and_a_drain_waits_for_the_rest(void) {
    long start = monotonic();
    CHECK(snd_pcm_writei(pcm, samples, 4 * BUFFER) == 4 * BUFFER);
    NEAR(frames_since(start), 3 * BUFFER);
    CHECK(snd_pcm_drain(pcm) == 0 && snd_pcm_state(pcm) == SND_PCM_STATE_SETUP);
    NEAR(frames_since(start), 4 * BUFFER);
    CHECK(snd_pcm_writei(pcm, samples, 1) == -EBADFD && snd_pcm_prepare(pcm) == 0);
}

static void it_starts_at_its_threshold_and_pauses(void) {
    set_thresholds(600, BUFFER);
    CHECK(snd_pcm_writei(pcm, samples, 599) == 599);
    usleep(50000);
    CHECK(snd_pcm_state(pcm) == SND_PCM_STATE_PREPARED && snd_pcm_avail(pcm) == BUFFER - 599);
    CHECK(snd_pcm_writei(pcm, samples, 1) == 1 && snd_pcm_state(pcm) == SND_PCM_STATE_RUNNING);
    usleep(20000);
    CHECK(snd_pcm_pause(pcm, 1) == 0);
    usleep(500000);
    CHECK(snd_pcm_pause(pcm, 0) == 0);
    NEAR(delay(), 400);
    CHECK(snd_pcm_rewind(pcm, 100) == 100);
    NEAR(delay(), 300);
}

static void it_runs_dry_unless_told_not_to(void) {
    usleep(31000);
    CHECK(snd_pcm_state(pcm) == SND_PCM_STATE_XRUN && snd_pcm_writei(pcm, samples, 1) == -EPIPE);
    CHECK(snd_pcm_recover(pcm, -EPIPE, 1) == 0);
    set_thresholds(1, LONG_MAX);
    CHECK(snd_pcm_writei(pcm, samples, 100) == 100);
    usleep(500000);
    CHECK(snd_pcm_state(pcm) == SND_PCM_STATE_RUNNING);
    NEAR(snd_pcm_avail(pcm), BUFFER + 4900);
    CHECK(snd_pcm_drop(pcm) == 0 && snd_pcm_prepare(pcm) == 0);
}

static void poll_wakes_once_a_period(void) {
    struct pollfd polled;
    CHECK(snd_pcm_nonblock(pcm, 1) == 0 && snd_pcm_poll_descriptors(pcm, &polled, 1) == 1);
    long start = monotonic();
    CHECK(snd_pcm_writei(pcm, samples, 2 * BUFFER) == BUFFER);
    for (int period = 1; period <= 8; period++) {
        CHECK(poll(&polled, 1, 1000) == 1 && polled.revents == POLLOUT);
        NEAR(frames_since(start), period * PERIOD);
        CHECK(snd_pcm_writei(pcm, samples, PERIOD) == PERIOD);
    }
    CHECK(snd_pcm_drain(pcm) == -EAGAIN && poll(&polled, 1, 1000) == 1);
    NEAR(frames_since(start), 8 * PERIOD + BUFFER);
    CHECK(snd_pcm_nonblock(pcm, 0) == 0);
}

static void a_format_that_the_card_lacks_is_played(void) {
    configure(SND_PCM_ACCESS_RW_NONINTERLEAVED, SND_PCM_FORMAT_U16_BE);
    long start = monotonic();
    CHECK(snd_pcm_writen(pcm, (void *[]){samples, samples + 7}, 3 * BUFFER) == 3 * BUFFER);
    CHECK(snd_pcm_drain(pcm) == 0);
    NEAR(frames_since(start), 3 * BUFFER);
}

int main(void) {
    for (int frame = 0; frame < 4 * BUFFER; frame++)
        samples[frame][0] = samples[frame][1] = frame % 50 * 100;
    CHECK(snd_pcm_open(&pcm, "hw:0", SND_PCM_STREAM_CAPTURE, 0) == -ENOENT);
    CHECK(snd_pcm_open(&pcm, "default", SND_PCM_STREAM_PLAYBACK, 0) == 0);
    configure(SND_PCM_ACCESS_RW_INTERLEAVED, SND_PCM_FORMAT_S16_LE);
    a_write_waits_and_a_drain_waits_for_the_rest();
    it_starts_at_its_threshold_and_pauses();
    it_runs_dry_unless_told_not_to();
    poll_wakes_once_a_period();
    a_format_that_the_card_lacks_is_played();
    CHECK(snd_pcm_close(pcm) == 0);
}
