// A stream through libpulse. It passes against a real PulseAudio too, on a machine that is not
// busy.

#include "../../linux/check.h"

#include <pulse/pulseaudio.h>

enum { RATE = 10000, FRAME = 2, SECOND = RATE * FRAME, TARGET = SECOND / 2 };

// A real server's sink is this far ahead at most.
#define NEAR(bytes, expected) CHECK(labs((long)(bytes) - (expected)) <= SECOND / 20)

static pa_mainloop *loop;
static pa_context *context;
static pa_stream *stream;
static short samples[RATE];
static int starts, underflows;

static void count(pa_stream *stream, void *counter) {
    ++*(int *)counter;
}

static void step(void) {
    CHECK(pa_mainloop_iterate(loop, 1, NULL) >= 0);
}

static void finish(pa_operation *operation) {
    CHECK(operation);
    while (pa_operation_get_state(operation) == PA_OPERATION_RUNNING)
        step();
    CHECK(pa_operation_get_state(operation) == PA_OPERATION_DONE);
}

static long bytes_since(long start) {
    return (monotonic() - start) * SECOND / (1000 * MILLISECOND);
}

static long queued(void) {
    finish(pa_stream_update_timing_info(stream, NULL, NULL));
    const pa_timing_info *timing = pa_stream_get_timing_info(stream);
    return timing->write_index - timing->read_index;
}

static long queued_after(long bytes) {
    queued();
    usleep(bytes * 1000000 / SECOND);
    return queued();
}

static void give(size_t bytes, int64_t offset, pa_seek_mode_t seek) {
    CHECK(pa_stream_write(stream, samples, bytes, NULL, offset, seek) == 0);
}

// The first format on offer is one that only a receiver could decode.
static void connect_stream(void) {
    pa_format_info *offers[] = {pa_format_info_new(), pa_format_info_new()};
    offers[0]->encoding = PA_ENCODING_AC3_IEC61937;
    offers[1]->encoding = PA_ENCODING_PCM;
    pa_format_info_set_sample_format(offers[1], PA_SAMPLE_S16LE);
    pa_format_info_set_rate(offers[1], RATE);
    pa_format_info_set_channels(offers[1], 1);
    CHECK(stream = pa_stream_new_extended(context, "test", offers, 2, NULL));
    pa_stream_set_started_callback(stream, count, &starts);
    pa_stream_set_underflow_callback(stream, count, &underflows);
    pa_buffer_attr sizes = {
        .maxlength = -1, .tlength = TARGET, .prebuf = TARGET / 2, .minreq = SECOND / 50};
    pa_stream_flags_t flags = PA_STREAM_VARIABLE_RATE | PA_STREAM_EARLY_REQUESTS;
    CHECK(pa_stream_connect_playback(stream, NULL, &sizes, flags, NULL, NULL) == 0);
    while (pa_stream_get_state(stream) == PA_STREAM_CREATING)
        step();
    CHECK(pa_bytes_per_second(pa_stream_get_sample_spec(stream)) == SECOND);
    CHECK(pa_stream_get_buffer_attr(stream)->tlength == TARGET);
    CHECK(pa_stream_writable_size(stream) == TARGET);
}

static void it_starts_at_its_threshold_and_says_when_it_runs_dry(void) {
    give(TARGET / 2 - FRAME, 0, PA_SEEK_RELATIVE);
    CHECK(queued_after(SECOND) == TARGET / 2 - FRAME && starts == 0);
    long start = monotonic();
    give(FRAME, 0, PA_SEEK_RELATIVE);
    while (underflows == 0)
        step();
    NEAR(bytes_since(start), TARGET / 2);
    CHECK(starts == 1 && queued() == 0 && pa_stream_writable_size(stream) == TARGET);
}

static void it_asks_for_as_much_as_it_plays(void) {
    long start = monotonic(), given = 0;
    for (; given < 2 * SECOND; step()) {
        size_t room = pa_stream_writable_size(stream);
        if (room > 0)
            give(room, 0, PA_SEEK_RELATIVE);
        given += room;
    }
    NEAR(bytes_since(start) + TARGET, given);
    CHECK(starts == 2 && underflows == 1);
}

static void it_is_corked_flushed_and_written_over(void) {
    finish(pa_stream_cork(stream, 1, NULL, NULL));
    long before = queued_after(SECOND / 10);
    CHECK(before > 0 && queued_after(SECOND / 4) == before);
    finish(pa_stream_flush(stream, NULL, NULL));
    CHECK(queued() == 0 && pa_stream_writable_size(stream) == TARGET);
    give(1000, 0, PA_SEEK_RELATIVE);
    give(100, -500, PA_SEEK_RELATIVE);
    CHECK(queued() == 600);
    give(TARGET, 200, PA_SEEK_RELATIVE_ON_READ);
    CHECK(queued() == TARGET + 200);
}

static void check_volume(pa_context *context, const pa_sink_input_info *info, int is_end,
                         void *seen) {
    if (!is_end)
        *(int *)seen = info->volume.values[0] == PA_VOLUME_NORM / 2 && info->corked && !info->mute;
}

static void its_volume_and_rate_change(void) {
    pa_cvolume half = {1, {PA_VOLUME_NORM / 2}};
    int index = pa_stream_get_index(stream), seen = 0;
    finish(pa_context_set_sink_input_volume(context, index, &half, NULL, NULL));
    finish(pa_context_get_sink_input_info(context, index, check_volume, &seen));
    CHECK(seen);
    finish(pa_stream_update_sample_rate(stream, 2 * RATE, NULL, NULL));
    long start = monotonic();
    finish(pa_stream_cork(stream, 0, NULL, NULL));
    finish(pa_stream_drain(stream, NULL, NULL));
    NEAR(bytes_since(start), TARGET / 2);
}

int main(void) {
    for (int frame = 0; frame < RATE; frame++)
        samples[frame] = frame % 50 * 100;
    loop = pa_mainloop_new();
    context = pa_context_new(pa_mainloop_get_api(loop), "test");
    CHECK(pa_context_connect(context, NULL, PA_CONTEXT_NOAUTOSPAWN, NULL) == 0);
    while (pa_context_get_state(context) != PA_CONTEXT_READY) {
        CHECK(PA_CONTEXT_IS_GOOD(pa_context_get_state(context)));
        step();
    }
    connect_stream();
    it_starts_at_its_threshold_and_says_when_it_runs_dry();
    it_asks_for_as_much_as_it_plays();
    it_is_corked_flushed_and_written_over();
    its_volume_and_rate_change();
}
