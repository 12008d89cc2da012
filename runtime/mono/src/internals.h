// Mono's configuration, for a file that uses both its public API and its internals. Include it
// first.

#ifndef GEX_MONO_INTERNALS_H
#define GEX_MONO_INTERNALS_H

#include <config.h>

#include <mono/utils/mono-publib.h>

// This forbids the runtime the functions that are meant for embedders, and we are one.
#undef MONO_RT_EXTERNAL_ONLY
#define MONO_RT_EXTERNAL_ONLY

#include <gex/provider.h>
#include <glib.h>

#endif
