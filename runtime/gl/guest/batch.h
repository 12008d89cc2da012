/* Each thread writes its calls into its context's batch, and hands that to gex when it must. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define ALIAS(function) __attribute__((alias(#function)))

/* Programs link to commands that they call only if an extension is offered, so all must exist. */
#define UNSERVED(name)                                                                             \
    EXPORT __attribute__((weak, cold)) uint64_t name(void) {                                       \
        static bool is_reported;                                                                   \
        return ignore(#name, &is_reported);                                                        \
    }

enum {
    BATCH_WORDS = 1 << 14,
    BATCH_BYTES = 1 << 17,
    /* No call has more words or arrays, and a longer array is not copied. */
    CALL_WORDS = 32,
    CALL_ARRAYS = 4,
    LONGEST_COPY = 1 << 12,
    /* Nothing is mapped below this, so a smaller pointer is an offset into a buffer. */
    LOWEST_ADDRESS = 1 << 16,
};

struct batch {
    uint32_t word_count, byte_count;
    /* It cannot wait: it is nearly full, or its last call points at the program's own memory. */
    bool is_due;
    /* A draw may read vertices from the program's own memory. */
    bool has_client_arrays;
    /* For each call, its command's number and then its arguments. */
    uint64_t words[BATCH_WORDS];
    /* Copies of the arrays that those point at. */
    uint8_t bytes[BATCH_BYTES];
};

extern __thread struct batch *current_batch __attribute__((tls_model("initial-exec")));

/* Has the batch carried out, and returns its last call's result. */
uint64_t submit(struct batch *batch);

/* The same, and then shows a window that has no back buffer. */
uint64_t flush(struct batch *batch);

/* Says once that a command does nothing, and returns 0. */
uint64_t ignore(const char *command, bool *is_reported);

/* The address of a copy of an array, if it is short. */
uint64_t keep(struct batch *batch, const void *array, int64_t count, uint32_t size);

static inline uint64_t *begin(struct batch *batch, uint32_t count) {
    uint64_t *words = batch->words + batch->word_count;
    batch->word_count += count;
    return words;
}

static inline uint64_t end(struct batch *batch) {
    return batch->is_due || batch->word_count > BATCH_WORDS - CALL_WORDS ? submit(batch) : 0;
}

static inline uint64_t end_draw(struct batch *batch) {
    batch->is_due |= batch->has_client_arrays;
    return end(batch);
}

static inline uint64_t refer(struct batch *batch, const void *pointer) {
    batch->is_due |= (uint64_t)pointer >= LOWEST_ADDRESS;
    return (uint64_t)pointer;
}

/* This errs towards client arrays, until gex says otherwise. */
static inline uint64_t point(struct batch *batch, const void *pointer) {
    batch->has_client_arrays |= (uint64_t)pointer >= LOWEST_ADDRESS;
    return (uint64_t)pointer;
}

static inline uint64_t float_bits(float value) {
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t double_bits(double value) {
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}
