// Makes a provider of a program whose `main` is named `program_main`.

#include <gex/provider.h>

int program_main(int count, char **words);

GEX_GUEST_EXPORT(program_main) enum gex_outcome adapt_program_main(struct gex_frame *frame) {
    frame->ret_gpr[0] = program_main((int)frame->gpr[0], (char **)frame->gpr[1]);
    return GEX_RETURNED;
}
