#include "batch.h"
#include "device.h"

#include <stdio.h>

typedef uint64_t __attribute__((aligned(1), may_alias)) loose_word;

__thread struct batch *current_batch __attribute__((tls_model("initial-exec")));

uint64_t keep(struct batch *batch, const void *array, int64_t count, uint32_t size) {
    uint64_t length = (uint64_t)count * size;
    if ((uint64_t)count > LONGEST_COPY || length > LONGEST_COPY || (uint64_t)array < LOWEST_ADDRESS)
        return refer(batch, array);

    const uint8_t *from = array;
    uint8_t *copy = batch->bytes + batch->byte_count;
    uint64_t at = 0;
    for (; at + 8 <= length; at += 8)
        *(loose_word *)(copy + at) = *(const loose_word *)(from + at);
    for (; at < length; at++)
        copy[at] = from[at];
    batch->byte_count += (length + 7) & ~7;
    batch->is_due |= batch->byte_count > BATCH_BYTES - CALL_ARRAYS * LONGEST_COPY;
    return (uint64_t)copy;
}

uint64_t submit(struct batch *batch) {
    struct words answer = ASK(SUBMIT, (uint64_t)batch->words, batch->word_count,
                              (uint64_t)batch->bytes, batch->byte_count);
    batch->word_count = batch->byte_count = 0;
    batch->is_due = false;
    batch->has_client_arrays = answer.at[1];
    return answer.at[0];
}

uint64_t ignore(const char *command, bool *is_reported) {
    if (!*is_reported)
        dprintf(2, "gex: %s is not implemented, and does nothing\n", command);
    *is_reported = true;
    return 0;
}
