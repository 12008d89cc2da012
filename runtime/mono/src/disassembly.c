// Mono's IL disassembler, whose settings hold two of the guest's functions.

#include "api.h"
#include "boundary.h"
#include "hand-over.h"

#include <string.h>

struct helper {
    MonoDisHelper ours;
    MonoDisHelper *guests;
};

// Mono frees the text with its own allocator.
static char *ask_guest(void *function, MonoDisHelper *guests, MonoMethod *method, uint32_t number) {
    struct gex_frame frame = {.gpr = {(uint64_t)guests, (uint64_t)method, number}};
    boundary_call_guest((uint64_t)function, &frame);
    char *text = strdup((char *)frame.ret_gpr[0]);
    gex_shared_free((void *)frame.ret_gpr[0]);
    return text;
}

static char *indent(MonoDisHelper *helper, MonoMethod *method, uint32_t offset) {
    MonoDisHelper *guests = ((struct helper *)helper)->guests;
    return ask_guest(guests->indenter, guests, method, offset);
}

static char *describe_token(MonoDisHelper *helper, MonoMethod *method, uint32_t token) {
    MonoDisHelper *guests = ((struct helper *)helper)->guests;
    return ask_guest(guests->tokener, guests, method, token);
}

static MonoDisHelper *wrap(struct helper *helper, MonoDisHelper *guests) {
    if (!guests) {
        return NULL;
    }
    *helper = (struct helper){*guests, guests};
    helper->ours.indenter = guests->indenter ? indent : NULL;
    helper->ours.tokener = guests->tokener ? describe_token : NULL;
    return &helper->ours;
}

char *gex_mono_disasm_code(void *helper, MonoMethod *method, const mono_byte *start,
                           const mono_byte *end) {
    return hand_over(mono_disasm_code(wrap(&(struct helper){0}, helper), method, start, end));
}

char *gex_mono_disasm_code_one(void *helper, MonoMethod *method, const mono_byte *start,
                               const mono_byte **end) {
    return hand_over(mono_disasm_code_one(wrap(&(struct helper){0}, helper), method, start, end));
}
