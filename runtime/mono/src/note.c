// The line that gex adds to its report if this thread crashes in the provider. Mono trusts an
// assembly's contents, so the one that it last read is the first suspect.

#include "internals.h"

#include <mono/metadata/class-internals.h>
#include <mono/metadata/image-note.h>
#include <pthread.h>

// The host keeps a page for the note above each C stack.
#define NOTE_SIZE 4096

static char *note(void) {
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack, &size);
    return (char *)stack + size;
}

void mono_wasm64_note_image(MonoImage *image) {
    static _Thread_local MonoImage *noted;
    // An image that is only now being loaded may lie where a closed one did.
    bool is_noted = image == noted && image->heap_strings.data;
    if (is_noted || image == mono_defaults.corlib || !image->name ||
        strncmp(image->name, MONO_ASSEMBLIES, strlen(MONO_ASSEMBLIES)) == 0) {
        return;
    }
    noted = image;
    char *text = note();
    g_strlcpy(text, "the assembly that Mono last read, which may be corrupt, is ", NOTE_SIZE);
    strlcat(text, image->name, NOTE_SIZE);
}
