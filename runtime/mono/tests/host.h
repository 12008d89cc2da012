// What the parts of the test embedder share.

#ifndef HOST_H
#define HOST_H

#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE_NAME__, __LINE__, #condition);                   \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

extern MonoDomain *domain;

MonoClass *class_named(const char *name);

// Calls a method of the class Host.
void *call(const char *name, void *argument);

// In host-calls.c.
void callbacks(void);
void unhandled_exception(void);
void signals(void);
void slow_thread(void);

#endif
