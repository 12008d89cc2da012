// The platform's half of eglib, which Mono's configure script would write.

#ifndef GEX_EGLIB_CONFIG_H
#define GEX_EGLIB_CONFIG_H

#include <stddef.h>

#define G_OS_UNIX
#define G_HAVE_ALLOCA_H
#define G_HAVE_UNISTD_H
#define G_BYTE_ORDER G_LITTLE_ENDIAN
#define G_DIR_SEPARATOR '/'
#define G_DIR_SEPARATOR_S "/"
#define G_SEARCHPATH_SEPARATOR ':'
#define G_SEARCHPATH_SEPARATOR_S ":"

#define G_GNUC_PRETTY_FUNCTION
#define G_GNUC_UNUSED __attribute__((__unused__))
#define G_GNUC_NORETURN __attribute__((__noreturn__))
#define G_BREAKPOINT() __builtin_trap()

typedef size_t gsize;
typedef ptrdiff_t gssize;
typedef int GPid;
#define G_GSIZE_FORMAT "lu"

#endif
