// Methods that are compiled in one run for later ones. Each is a file in /gex/compiled.

#ifndef GEX_MONO_JIT_STORED_H
#define GEX_MONO_JIT_STORED_H

#include "compiler.h"

// The values of the setting `mono-aot`.
enum storing { STORING_OFF, STORING_WRITE, STORING_READ };

// Compiles a unit from what is known by now, in place of any earlier version.
void stored_write(const struct unit *unit);

enum fit stored_read(struct unit *unit, bool is_hot);

// Adds a unit that is ready to run to the log, from which gex writes its coverage report.
void stored_log(const struct unit *unit);

#endif
