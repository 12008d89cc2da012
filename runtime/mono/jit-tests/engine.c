// The x86 side of the behaviours.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void mono_add_internal_call(const char *name, const void *function);
void *mono_domain_get(void);
void mono_free(void *block);
int64_t mono_gc_get_used_size(void);
void *mono_string_new(void *domain, const char *text);
char *mono_string_to_utf8(void *string);

enum { PAGE_SIZE = 4096 };

// Sets the stage to 1, and spins until it is 2 with the only reference to a string.
int HoldString(atomic_int *stage) {
    void *string = mono_string_new(mono_domain_get(), "held");
    for (*stage = 1; *stage != 2;) {
    }
    char *text = mono_string_to_utf8(string);
    int is_whole = strcmp(text, "held") == 0;
    mono_free(text);
    return is_whole;
}

static void protect(void **pages, int count, int protection) {
    for (int i = 0; i < count; i++) {
        if (mprotect(pages[i], PAGE_SIZE, protection) != 0) {
            abort();
        }
    }
}

int64_t UsedSizeWithout(void **pages, int count) {
    protect(pages, count, PROT_NONE);
    int64_t size = mono_gc_get_used_size();
    protect(pages, count, PROT_READ | PROT_WRITE);
    return size;
}

static void *call(void *callback) {
    ((void (*)(void))callback)();
    return NULL;
}

void CallOnNewThread(void *callback) {
    pthread_t thread;
    pthread_create(&thread, NULL, call, callback);
    pthread_join(thread, NULL);
}

struct vector {
    float x, y, z;
};

struct body {
    void *header[2];
    int64_t handle;
};

double Mix(int a, double b, int64_t c, float d) {
    return a + b + c + d;
}

struct vector Reverse(struct vector vector) {
    return (struct vector){vector.z, vector.y, vector.x};
}

static void scale(struct vector *vector, float by) {
    *vector = (struct vector){vector->x * by, vector->y * by, vector->z * by};
}

static int64_t handle(struct body *body, int offset) {
    return body->handle + offset;
}

static int8_t narrow(int value) {
    return value;
}

void RegisterCalls(void) {
    mono_add_internal_call("B0009/Vector::Scale", scale);
    mono_add_internal_call("B0009/Body::Handle", handle);
    mono_add_internal_call("B0009::Narrow", narrow);
}
