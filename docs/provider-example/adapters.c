// One adapter for each function that x86 code calls. It takes the arguments from where the x86-64
// calling convention put them: integers and pointers in `gpr`, and floating point in `xmm`.

#include <gex/provider.h>
#include <string.h>

#include "words.h"

GEX_GUEST_EXPORT(words_target) enum gex_outcome adapt_target(struct gex_frame *frame) {
    frame->ret_gpr[0] = (uint64_t)words_target();
    return GEX_RETURNED;
}

// The guest's function pointer is the address of x86 code, which only gex can call.
static void visit_in_guest(void *context, const char *word, size_t length) {
    const struct gex_frame *frame = context;
    gex_call_guest_words(frame->gpr[1], frame->gpr[2], (uint64_t)word, length, 0);
}

GEX_GUEST_EXPORT(words_scan) enum gex_outcome adapt_scan(struct gex_frame *frame) {
    double scale;
    memcpy(&scale, &frame->xmm[0], sizeof scale);
    double mean = words_scan((const char *)frame->gpr[0], scale, visit_in_guest, frame);
    memcpy(&frame->ret_xmm[0], &mean, sizeof mean);
    return GEX_RETURNED;
}
