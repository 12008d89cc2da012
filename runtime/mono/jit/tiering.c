// Decides what is compiled and when, and brings finished modules to each thread.
//
// All of it runs on events: the interpreter has counted so many calls or back edges of a method.
// Nothing reads a clock, so a seeded run repeats.

#include "compiler.h"
#include "statistics.h"
#include "stored.h"

#include <errno.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/threads-types.h>
#include <mono/utils/mono-threads-api.h>
#include <sched.h>

#define DEFAULT_THRESHOLD 500
// With a threshold this low, a method is compiled before the call that reaches it goes on.
// Only then does a thread wait for another here.
#define EAGER_THRESHOLD 10
#define COUNTS_PER_EVENT 64
// What hot code calls is likely to get hot, so such a call counts for this many more.
#define CROSSING_BONUS 3
// How long a hot method waits for others to share its module.
#define EVENTS_PER_BATCH 64
// Few enough that the hottest methods do not wait long for the rest.
#define MAX_UNITS_PER_MODULE 32
// Asking the host about a module costs about as much as an event's worth of interpreting.
#define EVENTS_PER_POLL 16
// How many times hotter a method may get while its stored function does not fit yet. That was
// compiled when the method was hot, and crossings may bring this moment so much sooner.
#define PATIENCE (1 + CROSSING_BONUS)

// A way into a method: by a call, or at one of its loops.
struct entry {
    struct unit unit;
    enum { COUNTING, WAITING, SETTLED } state;
    uint32_t heat, slot;
    struct entry *next_loop;
};

struct module {
    uint32_t first_slot, last_slot;
    struct module *next;
};

static struct {
    bool is_read, is_on, is_eager, counts_calls;
    uint32_t threshold, counts_per_event;
    enum storing storing;
} settings;

// The published modules, oldest first, after one that stands for none.
static struct module no_module, *newest_module = &no_module;

// Whoever sets this owns the rest.
static bool is_busy;
static _Thread_local bool has_turn;
static GPtrArray *queued, *compiling;
static struct module *unfinished_module;
static uint32_t events_queued, events_compiling;

static void read_settings(void) {
    int64_t threshold = gex_setting("mono-jit-threshold");
    settings.is_on = gex_setting("mono-jit") != 0;
    settings.threshold = threshold > 0 ? MIN(threshold, INT32_MAX) : DEFAULT_THRESHOLD;
    settings.is_eager = settings.threshold <= EAGER_THRESHOLD;
    settings.counts_per_event = settings.is_eager ? 1 : MIN(settings.threshold, COUNTS_PER_EVENT);
    settings.storing = MAX(gex_setting("mono-aot"), STORING_OFF);
    settings.counts_calls = statistics_start();
    settings.is_read = true;
    queued = g_ptr_array_new();
    compiling = g_ptr_array_new();
}

static void settle(struct entry *entry, const char *refusal) {
    entry->state = SETTLED;
    entry->unit.refusal = refusal;
    statistics_count_unit(&entry->unit);
    if (settings.storing == STORING_READ && !refusal) {
        stored_log(&entry->unit);
    }
}

static void refuse_compiling(const char *reason) {
    for (guint i = 0; i < compiling->len; i++) {
        settle(g_ptr_array_index(compiling, i), reason);
    }
    g_ptr_array_set_size(compiling, 0);
}

static int hottest_first(const void *left, const void *right) {
    uint32_t a = (*(struct entry **)left)->unit.method->tier.heat;
    uint32_t b = (*(struct entry **)right)->unit.method->tier.heat;
    return (a < b) - (a > b);
}

// An import has no address.
static int64_t deliver(const void *module, size_t size) {
    return gex_compile(module, size);
}

static void start_module(void) {
    struct unit units[MAX_UNITS_PER_MODULE];
    size_t count = MIN(queued->len, MAX_UNITS_PER_MODULE);
    g_ptr_array_sort(queued, hottest_first);
    for (size_t i = 0; i < count; i++) {
        units[i] = ((struct entry *)g_ptr_array_index(queued, i))->unit;
        units[i].name = mono_method_full_name(units[i].method->method, FALSE);
    }
    int64_t first = gex_jit_compile(units, count, settings.counts_calls, deliver);
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = g_ptr_array_remove_index(queued, 0);
        g_free(units[i].name);
        if (units[i].refusal) {
            settle(entry, units[i].refusal);
        } else {
            g_ptr_array_add(compiling, entry);
        }
    }
    if (first > 0) {
        struct module module = {.first_slot = first, .last_slot = first + compiling->len - 1};
        unfinished_module = g_memdup(&module, sizeof module);
    } else if (first == -EINVAL) {
        statistics_count_module(false);
        refuse_compiling("invalid module");
    } else {
        refuse_compiling("no room for more code");
    }
    events_queued = events_compiling = 0;
}

// Returns whether this thread can now call all that has been published.
static bool link_published(ThreadContext *context) {
    struct module *last = context->last_linked_module ?: &no_module;
    for (struct module *next; (next = __atomic_load_n(&last->next, __ATOMIC_ACQUIRE));) {
        if (gex_link(next->first_slot, true)) {
            return false;
        }
        context->last_linked_module = last = next;
        context->last_linked_slot = last->last_slot;
    }
    return true;
}

static void finish_module(ThreadContext *context) {
    struct module *module = unfinished_module;
    int error = link_published(context) ? gex_link(module->first_slot, settings.is_eager) : -EAGAIN;
    if (error == -EAGAIN) {
        return;
    }
    unfinished_module = NULL;
    statistics_count_module(!error);
    if (error) {
        g_free(module);
        refuse_compiling("invalid module");
        return;
    }
    context->last_linked_module = module;
    context->last_linked_slot = module->last_slot;
    __atomic_store_n(&newest_module->next, module, __ATOMIC_RELEASE);
    newest_module = module;
    for (guint i = 0; i < compiling->len; i++) {
        struct entry *entry = g_ptr_array_index(compiling, i);
        entry->slot = module->first_slot + i;
        if (!entry->unit.loop) {
            entry->unit.method->tier.slot = entry->slot;
        }
        settle(entry, NULL);
    }
    g_ptr_array_set_size(compiling, 0);
}

static void advance(ThreadContext *context) {
    if (!unfinished_module && queued->len &&
        (settings.is_eager || queued->len >= MAX_UNITS_PER_MODULE ||
         ++events_queued >= EVENTS_PER_BATCH)) {
        start_module();
    }
    if (unfinished_module && (settings.is_eager || ++events_compiling % EVENTS_PER_POLL == 0)) {
        finish_module(context);
    }
}

static struct entry *new_entry(InterpMethod *method, const uint16_t *loop) {
    struct entry *entry = g_new0(struct entry, 1);
    entry->unit = (struct unit){.method = method, .loop = loop};
    return entry;
}

// Queues an entry that is hot, or has a stored function that fits.
static void consider(struct entry *entry, uint32_t heat) {
    bool is_hot = heat >= settings.threshold;
    enum fit fit = settings.storing == STORING_READ ? stored_read(&entry->unit, is_hot) : FIT_NO;
    if (fit == FIT_YES || (fit == FIT_NO ? is_hot : heat / PATIENCE >= settings.threshold)) {
        entry->state = WAITING;
        g_ptr_array_add(queued, entry);
    }
}

// Each event until a unit is hot knows more about it than the one before.
static void store(InterpMethod *method, const uint16_t *loop) {
    if (settings.storing == STORING_WRITE && !method_refusal(method)) {
        stored_write(&(struct unit){.method = method, .loop = loop});
    }
}

// Returns the method's entry for calls, once it may be compiled or linked.
static struct entry *heat(InterpMethod *method) {
    // The first event comes at once, and stands for one count.
    method->tier.heat += method->tier.heat ? settings.counts_per_event : 1;
    if (!method->tier.record) {
        store(method, NULL);
    }
    // Linking costs less than compiling, but more than a call or two of the interpreter's.
    bool may_link = settings.storing == STORING_READ && method->tier.heat > 1;
    if (!method->tier.record && (may_link || method->tier.heat >= settings.threshold)) {
        static struct entry refused = {.state = SETTLED};
        const char *refusal = method_refusal(method);
        if (refusal) {
            // Such a method may be freed, so nothing may point to it.
            statistics_count_unit(&(struct unit){.method = method, .refusal = refusal});
        }
        method->tier.record = refusal ? &refused : new_entry(method, NULL);
    }
    struct entry *call = method->tier.record;
    if (call && call->state == COUNTING) {
        consider(call, method->tier.heat);
    }
    return call;
}

static struct entry *find_loop(struct entry *call, const uint16_t *ip) {
    struct entry **place = &call->next_loop;
    while (*place && (*place)->unit.loop != ip) {
        place = &(*place)->next_loop;
    }
    if (!*place) {
        *place = new_entry(call->unit.method, ip);
        store(call->unit.method, ip);
    }
    return *place;
}

// Most loops end soon. Only one that outlasts its method's compilation is compiled. In a run that
// links stored functions that comes sooner, so any loop of a warm method may need one.
static struct entry *heat_loop(InterpMethod *method, const uint16_t *ip) {
    struct entry *call = heat(method);
    if (!call && method->tier.heat > 2 * settings.counts_per_event) {
        store(method, ip);
    }
    bool is_compiled = call && call->slot, is_coming = call && call->state == WAITING;
    struct entry *loop = is_compiled || is_coming ? find_loop(call, ip) : NULL;
    if (is_compiled && loop->state == COUNTING &&
        (loop->heat += settings.counts_per_event) >= settings.threshold) {
        store(method, ip);
        consider(loop, loop->heat);
    }
    return loop;
}

static bool take_turn(void) {
    while (__atomic_exchange_n(&is_busy, true, __ATOMIC_ACQUIRE)) {
        // Loading a class for the compiler may run managed code.
        if (!settings.is_eager || has_turn) {
            return false;
        }
        MONO_ENTER_GC_SAFE;
        sched_yield();
        MONO_EXIT_GC_SAFE;
    }
    return has_turn = true;
}

static void end_event(void) {
    has_turn = false;
    __atomic_store_n(&is_busy, false, __ATOMIC_RELEASE);
}

// Sets how long the interpreter counts before the next event. Returns whether this one is ours.
static bool begin_event(int32_t *counts_left) {
    if (!take_turn()) {
        *counts_left = COUNTS_PER_EVENT;
        return false;
    }
    if (!settings.is_read) {
        read_settings();
    }
    *counts_left = settings.is_on ? settings.counts_per_event - 1 : INT32_MAX;
    if (!settings.is_on) {
        end_event();
    }
    return settings.is_on;
}

void tiering_count_crossing(InterpMethod *method) {
    if (!settings.is_eager && method->tier.heat > 1) {
        method->tier.heat += CROSSING_BONUS;
    }
}

void mono_wasm64_count_calls(ThreadContext *context, InterpMethod *method) {
    if (method->tier.slot) {
        method->tier.calls_left = 0;
        link_published(context);
    } else if (begin_event(&method->tier.calls_left)) {
        heat(method);
        advance(context);
        end_event();
    }
}

guint32 mono_wasm64_count_back_edges(ThreadContext *context, InterpMethod *method,
                                     const guint16 *ip) {
    if (!begin_event(&method->tier.back_edges_left)) {
        return 0;
    }
    struct entry *loop = heat_loop(method, ip);
    advance(context);
    uint32_t slot = loop ? loop->slot : 0;
    end_event();
    // An abort goes on only from the frame that caught it, so that frame is not replaced.
    if (slot && mono_thread_internal_current()->abort_exc) {
        return 0;
    }
    if (slot) {
        method->tier.back_edges_left = 0;
        link_published(context);
    }
    return slot;
}
