// How the provider takes part in Mono's loading.

#ifndef GEX_MONO_HOOKS_H
#define GEX_MONO_HOOKS_H

#include "generated.h"

// Puts the provider's class library ahead of every place that Mono has been told to look so far.
void class_library_prefer(void);

// The address of `name` in `library`, or null to have Mono probe for the library.
void *pinvoke_resolve(const char *library, const char *name);

// The part of MonoPosixHelper that DeflateStream uses. A null name ends the list.
extern const struct named_function compression_functions[];

#endif
