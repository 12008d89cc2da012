// An ordinary C library, which knows nothing of gex.

#include <stddef.h>

// The processor that the library was compiled for.
const char *words_target(void);

// Calls `visit` on each word of `text`, and returns the words' mean length times `scale`.
typedef void words_visitor(void *context, const char *word, size_t length);
double words_scan(const char *text, double scale, words_visitor *visit, void *context);
