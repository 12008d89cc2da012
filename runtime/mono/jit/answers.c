// The cache that compiled code reads for virtual calls and casts. An answer never changes and is
// never freed, so one store publishes it.

#include "frames.h"

#include <mono/utils/mono-os-mutex.h>
#include <stddef.h>

struct answer {
    MonoVTable *vtable;
    void *question; // a method or a class
    uint64_t value; // never 0
};

#define CACHE_SIZE 8192
#define INDEX_MASK ((CACHE_SIZE - 1) * sizeof(void *))

static const struct answer no_answer;
static const struct answer *cache[CACHE_SIZE] = {[0 ... CACHE_SIZE - 1] = &no_answer};

GIVE(answers, cache);
GIVE(answers_mask, INDEX_MASK);
GIVE(answer_vtable, offsetof(struct answer, vtable));
GIVE(answer_question, offsetof(struct answer, question));
GIVE(answer_value, offsetof(struct answer, value));

static guint hash(gconstpointer pointer) {
    const struct answer *answer = pointer;
    return (uintptr_t)answer->vtable ^ ((uintptr_t)answer->question >> 1);
}

static gboolean equal(gconstpointer left, gconstpointer right) {
    return !memcmp(left, right, sizeof(struct answer));
}

static uint64_t remember(struct answer answer) {
    static mono_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    // Answers that evict each other must not be allocated again each time.
    static GHashTable *all;

    // Another domain's vtables are freed with it, and a proxy's type can grow.
    if (answer.vtable->domain != mono_get_root_domain() ||
        mono_class_is_transparent_proxy(answer.vtable->klass)) {
        return answer.value;
    }
    mono_os_mutex_lock(&lock);
    all = all ?: g_hash_table_new(hash, equal);
    struct answer *kept = g_hash_table_lookup(all, &answer);
    if (!kept) {
        kept = g_memdup(&answer, sizeof answer);
        g_hash_table_insert(all, kept, kept);
    }
    __atomic_store_n(&cache[(hash(kept) & INDEX_MASK) / sizeof(void *)], kept, __ATOMIC_RELEASE);
    mono_os_mutex_unlock(&lock);
    return answer.value;
}

// The override, plus 1 if it takes the object unboxed.
static uint64_t find_override(SITE, MonoObject *object, InterpMethod *method) {
    enter(AT_SITE);
    InterpMethod *override = mono_interp_virtual_method(method, object->vtable);
    bool unboxes = m_class_is_valuetype(object->vtable->klass) &&
                   m_class_is_valuetype(override->method->klass);
    return remember((struct answer){object->vtable, method, (uint64_t) override + unboxes});
}
HELPER(find_override);

// 1 for no, 2 for yes.
static uint64_t test_instance(SITE, MonoObject *object, MonoClass *class) {
    enter(AT_SITE);
    bool is_instance = mono_interp_is_instance(object, class);
    return remember((struct answer){object->vtable, class, 1 + is_instance});
}
HELPER(test_instance);
