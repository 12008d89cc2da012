// What `--stats` and the trace say of the JIT.

#ifndef GEX_MONO_JIT_STATISTICS_H
#define GEX_MONO_JIT_STATISTICS_H

#include "compiler.h"

// Returns whether compiled code is to count its calls.
bool statistics_start(void);

void statistics_count_module(bool is_valid);
// A unit that is ready to run, or has been refused.
void statistics_count_unit(const struct unit *unit);
void statistics_count_crossing(InterpMethod *callee);
void statistics_count_step(uint16_t opcode);

#endif
