// An x86-64 program that uses the library.

#include <stdio.h>

#include "words.h"

static void print(void *stream, const char *word, size_t length) {
    fprintf(stream, "[%.*s] ", (int)length, word);
}

int main(void) {
    double mean = words_scan("one library two hosts", 0.5, print, stdout);
    printf("%.2f on %s\n", mean, words_target());
}
