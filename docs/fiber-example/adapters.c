#include <gex/provider.h>

void hanoi_start(int discs);
const char *hanoi_next(void);
const char *hanoi_machine(void);

GEX_GUEST_EXPORT(hanoi_start) enum gex_outcome adapt_start(struct gex_frame *frame) {
    hanoi_start((int)frame->gpr[0]);
    return GEX_RETURNED;
}

GEX_GUEST_EXPORT(hanoi_next) enum gex_outcome adapt_next(struct gex_frame *frame) {
    frame->ret_gpr[0] = (uint64_t)hanoi_next();
    return GEX_RETURNED;
}

GEX_GUEST_EXPORT(hanoi_machine) enum gex_outcome adapt_machine(struct gex_frame *frame) {
    frame->ret_gpr[0] = (uint64_t)hanoi_machine();
    return GEX_RETURNED;
}
