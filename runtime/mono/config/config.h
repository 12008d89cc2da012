// How Mono is configured. This stands in for the output of its configure script.

#ifndef GEX_MONO_CONFIG_H
#define GEX_MONO_CONFIG_H

#include "config-musl.h"

#define VERSION "6.14.1"
#define MONO_CORLIB_VERSION "1A5E0066-58DC-428A-B21C-0AD6CDAE2789"
#define MONO_INSIDE_RUNTIME 1

// Linux with threads, on wasm64. HOST_WASM would mean emscripten.
#define HOST_WASM64 1
#define TARGET_WASM 1
#define MONO_ARCHITECTURE "wasm64"
#define SIZEOF_REGISTER 8
#define SIZEOF_VOID_P 8
#define TARGET_SIZEOF_VOID_P 8
#define TARGET_BYTE_ORDER G_BYTE_ORDER
#define MONO_KEYWORD_THREAD __thread
#define MONO_ZERO_LEN_ARRAY 0
#define USE_COMPILER_TLS 1
#define USE_GCC_ATOMIC_OPS 1

// Where the class library is mounted in the guest.
#define MONO_ASSEMBLIES "/gex/mono/lib"
#define MONO_CFG_DIR "/gex/mono/etc"

// The interpreter runs everything, including the wrappers that Mono generates as IL.
#define DISABLE_JIT 1
#define DISABLE_SSA 1
#define ENABLE_ILGEN 1

// The provider has no signals, so threads stop at safepoints.
#define ENABLE_COOP_SUSPEND 1

// SGen, made to behave like Boehm. Its object layout is still that of a moving collector.
#define HAVE_MOVING_COLLECTOR 1
#define SGEN_NON_MOVING 1
#define DISABLE_SGEN_MAJOR_MARKSWEEP_CONC 1
#define DISABLE_SGEN_SPLIT_NURSERY 1

#define DISABLE_ATTACH 1
#define DISABLE_COM 1
#define DISABLE_CRASH_REPORTING 1
#define DISABLE_DEBUGGER_AGENT 1
#define DISABLE_LLDB 1
#define DISABLE_MDB 1
#define DISABLE_PORTABILITY 1
#define DISABLE_SHARED_PERFCOUNTERS 1
#define DISABLE_VERIFIER 1
#define DISABLED_FEATURES "jit,ssa,com,attach,soft_debug,lldb,mdb,portability,verifier"

#endif
