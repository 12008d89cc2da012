// DeflateStream's zlib, from Mono's own helper. The helper calls back for input and output through
// a delegate, which is a guest address, so each stream is wrapped to make that call.

#include "boundary.h"
#include "convention.h"
#include "hooks.h"

#include <stdlib.h>

typedef int (*Transfer)(unsigned char *buffer, int length, void *data);

void *CreateZStream(int compress, unsigned char gzip, Transfer transfer, void *data);
int CloseZStream(void *zlib);
int Flush(void *zlib);
int ReadZStream(void *zlib, unsigned char *buffer, int length);
int WriteZStream(void *zlib, unsigned char *buffer, int length);

struct stream {
    void *zlib;
    uint64_t delegate;
    uint64_t handle;
};

static int call_delegate(unsigned char *buffer, int length, void *data) {
    struct stream *stream = data;
    struct gex_frame frame = {0};
    struct cursor arguments = {.frame = &frame};
    *cursor_next_integer(&arguments) = (uint64_t)buffer;
    *cursor_next_integer(&arguments) = length;
    *cursor_next_integer(&arguments) = stream->handle;
    boundary_call_guest(stream->delegate, &frame);
    return *convention_integer_result(&frame);
}

static struct stream *create(int compress, unsigned char gzip, uint64_t delegate, uint64_t handle) {
    struct stream *stream = malloc(sizeof *stream);
    void *zlib = stream ? CreateZStream(compress, gzip, call_delegate, stream) : NULL;
    if (!zlib) {
        free(stream);
        return NULL;
    }
    *stream = (struct stream){zlib, delegate, handle};
    return stream;
}

static int close_stream(struct stream *stream) {
    int status = CloseZStream(stream->zlib);
    free(stream);
    return status;
}

static int flush_stream(struct stream *stream) {
    return Flush(stream->zlib);
}

static int read_stream(struct stream *stream, unsigned char *buffer, int length) {
    return ReadZStream(stream->zlib, buffer, length);
}

static int write_stream(struct stream *stream, unsigned char *buffer, int length) {
    return WriteZStream(stream->zlib, buffer, length);
}

const struct named_function compression_functions[] = {
    {"CreateZStream", create},    {"CloseZStream", close_stream}, {"Flush", flush_stream},
    {"ReadZStream", read_stream}, {"WriteZStream", write_stream}, {0},
};
