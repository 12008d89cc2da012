// The lists of free cells that compiled code allocates from. They have a file of their own because
// the collector's headers and the interpreter's exclude each other.

#ifndef GEX_MONO_JIT_CELLS_H
#define GEX_MONO_JIT_CELLS_H

#include <mono/metadata/class.h>

// Which list serves a class, or -1 if only the runtime may allocate an instance.
int cells_list_of(MonoVTable *vtable);

void *cells_of_this_thread(void);

#endif
