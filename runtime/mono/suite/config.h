// The configuration for mono/tests' libtest, which is x86 code.

#include "config-musl.h"

#define HOST_AMD64 1
#define TARGET_AMD64 1
#define SIZEOF_REGISTER 8
#define SIZEOF_VOID_P 8
#define TARGET_SIZEOF_VOID_P 8
#define MONO_ZERO_LEN_ARRAY 0

#undef HAVE_STRLCPY
