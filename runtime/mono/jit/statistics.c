#include "statistics.h"
#include "frames.h"

#include <mono/metadata/debug-helpers.h>
#include <mono/mini/interp/mintops.h>
#include <mono/utils/mono-os-mutex.h>

#define MOST_SHOWN 10

struct tally {
    char *name;
    uint64_t count;
};

static bool is_counting, is_tracing;
static uint64_t methods, modules, invalid_modules, calls, crossings;
static mono_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *refusals, *callees, *steps;

GIVE(call_count, &calls);

static __attribute__((format(printf, 1, 2))) void report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    gex_report(line);
    g_free(line);
}

bool statistics_start(void) {
    refusals = g_hash_table_new(g_str_hash, g_str_equal);
    callees = g_hash_table_new(NULL, NULL);
    steps = g_hash_table_new(NULL, NULL);
    is_tracing = gex_setting("trace-jit") > 0;
    return is_counting = gex_setting("stats") > 0;
}

// Adds one, unless the key is new and comes without a name.
static bool count(GHashTable *tallies, const void *key, const char *name) {
    mono_os_mutex_lock(&lock);
    struct tally *tally = g_hash_table_lookup(tallies, key);
    if (!tally && name) {
        tally = g_memdup(&(struct tally){.name = g_strdup(name)}, sizeof *tally);
        g_hash_table_insert(tallies, (void *)key, tally);
    }
    if (tally) {
        tally->count++;
    }
    mono_os_mutex_unlock(&lock);
    return tally;
}

void statistics_count_module(bool is_valid) {
    modules++;
    invalid_modules += !is_valid;
}

void statistics_count_unit(const struct unit *unit) {
    if (unit->refusal) {
        count(refusals, unit->refusal, unit->refusal);
    } else {
        methods += !unit->loop;
    }
    if (is_tracing) {
        char *name = mono_method_full_name(unit->method->method, TRUE);
        if (unit->refusal) {
            report("jit: refused %s: %s", name, unit->refusal);
        } else {
            report("jit: %s %s%s", unit->stored ? "linked" : "compiled", name,
                   unit->loop ? " from a loop" : "");
        }
        g_free(name);
    }
}

void statistics_count_crossing(InterpMethod *callee) {
    if (!is_counting) {
        return;
    }
    crossings++;
    if (!count(callees, callee, NULL)) {
        // Named now: a dynamic method may be gone by the end.
        char *name = mono_method_full_name(callee->method, TRUE);
        count(callees, callee, name);
        g_free(name);
    }
}

void statistics_count_step(uint16_t opcode) {
    if (is_counting) {
        count(steps, mono_interp_opname(opcode), mono_interp_opname(opcode));
    }
}

static void collect(void *key, void *tally, void *list) {
    g_ptr_array_add(list, tally);
}

static int most_first(const void *left, const void *right) {
    const struct tally *a = *(struct tally **)left, *b = *(struct tally **)right;
    return a->count == b->count ? strcmp(a->name, b->name) : a->count < b->count ? 1 : -1;
}

static void report_tallies(GHashTable *tallies, const char *words, size_t most) {
    if (!tallies) {
        return;
    }
    GPtrArray *list = g_ptr_array_new();
    mono_os_mutex_lock(&lock);
    g_hash_table_foreach(tallies, collect, list);
    g_ptr_array_sort(list, most_first);
    mono_os_mutex_unlock(&lock);
    for (size_t i = 0; i < MIN(list->len, most); i++) {
        const struct tally *tally = g_ptr_array_index(list, i);
        report("jit: %lu %s %s", tally->count, words, tally->name);
    }
    g_ptr_array_free(list, TRUE);
}

__attribute__((export_name("gex_stats"))) void gex_stats(void) {
    report("jit: %lu methods compiled in %lu modules, %lu invalid", methods, modules,
           invalid_modules);
    report_tallies(refusals, "refused:", SIZE_MAX);
    report("jit: %lu calls from compiled code, %lu to the interpreter", calls, crossings);
    report_tallies(callees, "crossings to", MOST_SHOWN);
    report_tallies(steps, "steps of", MOST_SHOWN);
}
