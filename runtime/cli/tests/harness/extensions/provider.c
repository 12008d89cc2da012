// A provider that adds the modules of modules.rs to itself. Each case is named by the program's
// argument, and ends the run if a check fails.

#define _GNU_SOURCE

#include <errno.h>
#include <gex/provider.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : gex_fatal(#condition))

typedef int64_t (*function)(int64_t);

// The exports of services.wasm.
enum { LOAD, STACK, INDIRECT, CRASH, SPIN, SERVICES };

enum { THREADS = 4, MAX_SIZE = 16 << 20, TABLE_LIMIT = 0x100000 };

static char bytes[1 << 20];

static size_t load(const char *name, function imported) {
    FILE *file = fopen(name, "rb");
    CHECK(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    char digits[8], *blank = memmem(bytes, size, "#######", 7);
    snprintf(digits, sizeof digits, "%07d", (int)(intptr_t)imported);
    if (blank) {
        memcpy(blank, digits, 7);
    }
    return size;
}

static int64_t compile(const char *name, function imported) {
    int64_t first = gex_compile(bytes, load(name, imported));
    memset(bytes, 0, sizeof bytes);
    return first;
}

static int64_t linked(const char *name, function imported) {
    int64_t first = compile(name, imported);
    CHECK(first > 0 && gex_link(first, true) == 0);
    return first;
}

static int64_t call(int64_t slot, int64_t argument) {
    return ((function)slot)(argument);
}

static int64_t triple(int64_t value) {
    return 3 * value;
}

static jmp_buf back;

static int64_t jump_back(int64_t value) {
    longjmp(back, value);
}

static int64_t services, chained;

static void *call_all(void *word) {
    CHECK(gex_link(services, true) == 0 && gex_link(services, false) == 0);
    int error;
    while ((error = gex_link(chained, false)) == -EAGAIN) {
        usleep(100);
    }
    CHECK(error == 0);
    int64_t local = (intptr_t)word;
    CHECK(call(services + LOAD, (intptr_t)&local) == 3 * local);
    CHECK((uint64_t)&local - call(services + STACK, 0) < 4096);
    CHECK(call(services + INDIRECT, (intptr_t)triple) == 15);
    CHECK(call(chained, (intptr_t)&local / 2) == 3 * local);
    return word;
}

static void on_threads(void *(*body)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, body, (void *)(i << 40)) == 0);
    }
    body(NULL);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void calls(void) {
    services = compile("services.wasm", triple);
    chained = compile("double.wasm", (function)(services + LOAD));
    CHECK(services > (intptr_t)triple && services > (intptr_t)jump_back);
    CHECK(chained == services + SERVICES);
    on_threads(call_all);

    int64_t jumping = linked("services.wasm", jump_back), value = 7;
    CHECK(jumping == chained + 1);
    if (setjmp(back) != 7) {
        call(jumping + LOAD, (intptr_t)&value);
        gex_fatal("longjmp has returned");
    }
}

// The host's other thread may win a race or two, but not all.
static void background(void) {
    int64_t first;
    for (int tries = 0; gex_link(first = compile("services.wasm", triple), false) != -EAGAIN;) {
        CHECK(++tries < 100);
    }
    while (gex_link(first, false) == -EAGAIN) {
        usleep(100);
    }
    CHECK(call(first + INDIRECT, (intptr_t)triple) == 15);
}

static int64_t rejected[4];

static void *link_rejected(void *unused) {
    for (size_t i = 0; i < sizeof rejected / sizeof *rejected; i++) {
        CHECK(rejected[i] > 0 && gex_link(rejected[i], true) == -EINVAL);
    }
    return unused;
}

static void invalid(void) {
    const char *misshapen[] = {"own-global.wasm",   "small-memory.wasm", "host-import.wasm",
                               "named-import.wasm", "no-exports.wasm",   "game"};
    for (size_t i = 0; i < sizeof misshapen / sizeof *misshapen; i++) {
        CHECK(compile(misshapen[i], triple) == -EINVAL);
    }
    CHECK(gex_compile(bytes, 0) == -EINVAL && gex_compile(NULL, 8) == -EFAULT);
    CHECK(gex_compile(bytes, load("forward.wasm", triple) - 1) == -EINVAL);

    rejected[0] = compile("ill-typed.wasm", triple);
    rejected[1] = compile("mismatched.wasm", triple);
    rejected[2] = compile("forward.wasm", (function)rejected[0]);
    rejected[3] = compile("forward.wasm", (function)(TABLE_LIMIT - 1));
    on_threads(link_rejected);

    int64_t after = linked("services.wasm", triple);
    CHECK(after == rejected[3] + 1 && call(after + INDIRECT, (intptr_t)triple) == 15);
    CHECK(gex_link(after + 1, true) == -EINVAL && gex_link(-1, true) == -EINVAL);
}

static void damaged(void) {
    size_t size = load("services.wasm", triple);
    int outcomes[3] = {0};
    for (size_t bit = 0; bit < 8 * size; bit += 3) {
        bytes[bit / 8] ^= 1 << bit % 8;
        int64_t first = gex_compile(bytes, size);
        outcomes[first < 0 ? 0 : gex_link(first, true) < 0 ? 1 : 2]++;
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    CHECK(outcomes[0] && outcomes[1] && outcomes[2]);
}

static void limits(void) {
    CHECK(gex_compile(malloc(MAX_SIZE + 1), MAX_SIZE + 1) == -ENOSPC);
    int64_t first, last = 0;
    while ((first = compile("many-exports.wasm", triple)) > 0) {
        last = first;
    }
    CHECK(first == -ENOSPC && last + 50000 <= TABLE_LIMIT && last + 100000 > TABLE_LIMIT);
    CHECK(call(linked("forward.wasm", triple), 2) == 6);
}

static volatile long turns;

static void *take_turns(void *unused) {
    for (;; turns++) {
        gex_tick(1000);
    }
    return unused;
}

static void seeded(void) {
    pthread_t other;
    pthread_create(&other, NULL, take_turns, NULL);
    while (!turns) {
        gex_tick(1000);
    }
    size_t size = load("many-exports.wasm", triple);
    long before = turns;
    CHECK(gex_link(gex_compile(bytes, size), false) == 0 && turns == before);
}

static void settings(void) {
    const char *names[] = {"mono-jit", "mono-jit-threshold", "stats", "trace-jit", "unheard-of"};
    char line[80] = "settings:";
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        sprintf(line + strlen(line), " %d", (int)gex_setting(names[i]));
    }
    close(STDERR_FILENO);
    gex_report(line);
}

static void crash(void) {
    call(linked("services.wasm", triple) + CRASH, 0);
}

static void spin(void) {
    call(linked("services.wasm", triple) + SPIN, 1000000000);
}

static void leave(void) {
    _Exit(0);
}

GEX_EXPORT("gex_stats") void gex_stats(void) {
    gex_report("the statistics");
}

static const struct {
    const char *name;
    void (*run)(void);
} CASES[] = {
    {"calls", calls},   {"invalid", invalid},       {"damaged", damaged}, {"limits", limits},
    {"seeded", seeded}, {"settings", settings},     {"crash", crash},     {"spin", spin},
    {"leave", leave},   {"background", background},
};

GEX_GUEST_EXPORT(run_case) enum gex_outcome run_case(struct gex_frame *frame) {
    size_t i = 0;
    while (strcmp(CASES[i].name, (char *)frame->gpr[0]) != 0) {
        CHECK(++i < sizeof CASES / sizeof *CASES);
    }
    CASES[i].run();
    return GEX_RETURNED;
}
