#include "words.h"

#include <string.h>

const char *words_target(void) {
#ifdef __wasm64__
    return "wasm64";
#else
    return "x86-64";
#endif
}

double words_scan(const char *text, double scale, words_visitor *visit, void *context) {
    size_t words = 0, letters = 0;
    while (*(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        visit(context, text, length);
        words++;
        letters += length;
        text += length;
    }
    return words ? scale * letters / words : 0;
}
