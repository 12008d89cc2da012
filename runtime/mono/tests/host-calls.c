// The ways in which Mono, and the kernel beneath it, call back into an embedder.

#include "host.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void *attach_and_call(void *method) {
    MonoThread *thread = mono_thread_attach(domain);
    call(method, NULL);
    mono_thread_detach(thread);
    return NULL;
}

static char logged[200];

static void on_log(const char *area, const char *level, const char *message, mono_bool fatal,
                   void *data) {
    (void)area, (void)level, (void)fatal;
    if (strstr(message, "unable to load")) {
        snprintf(data, sizeof logged, "%s", message);
    }
}

static void logging(void) {
    mono_trace_set_log_handler(on_log, logged);
    mono_trace_set_level_string("warning");
    call("CallAbsentLibrary", NULL);
    CHECK(strcmp(logged, "DllImport unable to load library 'absent'.") == 0);
}

static void on_throw(MonoProfiler *count, MonoObject *exception) {
    *(int *)count += mono_object_get_class(exception) == class_named("Oops");
}

static void profiling(void) {
    static int thrown;
    MonoProfilerHandle profiler = mono_profiler_create((MonoProfiler *)&thrown);
    mono_profiler_set_exception_throw_callback(profiler, on_throw);
    call("ThrowAndCatch", NULL);
    CHECK(thrown == 1);
}

static void thunks(void) {
    MonoMethod *method = mono_class_get_method_from_name(class_named("Host"), "Scale", 2);
    double (*scale)(int, double, MonoException **) = mono_method_get_unmanaged_thunk(method);
    MonoException *exception;
    CHECK(scale(3, 1.5, &exception) == 4.5 && !exception);
    scale(-1, 0, &exception);
    CHECK(mono_object_get_class((MonoObject *)exception) == class_named("Oops"));
}

// Each round's delegates are garbage by the next, so most addresses are handed out again.
static void delegate_addresses(void) {
    enum { ROUNDS = 10, EACH = 100 };
    int (*addresses[ROUNDS * EACH])(void);
    int distinct = 0;
    for (int i = 0; i < ROUNDS * EACH; i++) {
        int (*function)(void) = *(void **)mono_object_unbox(call("KeepClosureOf", &i));
        CHECK(function() == i);
        int known = 0;
        while (known < distinct && addresses[known] != function) {
            known++;
        }
        addresses[known] = function;
        distinct += known == distinct;
        if (i % EACH == EACH - 1) {
            call("DropClosures", NULL);
        }
    }
    CHECK(distinct >= EACH && distinct < 3 * EACH);
}

static void dllmaps(void) {
    mono_dllmap_insert(NULL, "mathematics", "Root", "libm.so.6", "cbrt");
    CHECK(*(double *)mono_object_unbox(call("Root", &(double){8})) == 2);
}

static char *name_token(MonoDisHelper *helper, MonoMethod *method, uint32_t token) {
    (void)method, (void)token;
    return strdup(helper->user_data);
}

static void disassembly(void) {
    MonoMethod *method = mono_class_get_method_from_name(class_named("Host"), "Inspected", 0);
    const mono_byte *code = mono_method_header_get_code(mono_method_get_header(method), NULL, NULL);
    MonoDisHelper helper = {.newline = ";", .tokener = name_token, .user_data = "named"};
    char *text = mono_disasm_code_one(&helper, method, code, NULL);
    CHECK(strcmp(text, "call      named;") == 0);
    free(text);
}

static void reenter(void) {
    MonoMethod *method = mono_class_get_method_from_name(class_named("Host"), "Recurse", 0);
    mono_runtime_invoke(method, NULL, NULL, NULL);
}

static void recursion(void) {
    mono_add_internal_call("Host::Reenter", reenter);
    for (int attempt = 0; attempt < 2; attempt++) {
        CHECK(*(int *)mono_object_unbox(call("DepthOfOverflow", NULL)) > 500);
    }
}

void callbacks(void) {
    logging();
    profiling();
    thunks();
    delegate_addresses();
    dllmaps();
    disassembly();
    recursion();
}

static void on_unhandled(MonoObject *exception, void *status) {
    printf("unhandled %s\n", mono_class_get_name(mono_object_get_class(exception)));
    exit((intptr_t)status);
}

void unhandled_exception(void) {
    mono_install_unhandled_exception_hook(on_unhandled, (void *)7);
    call("ThrowOnAnotherThread", NULL);
}

static volatile sig_atomic_t handled;
static int pipe_ends[2];

static void set_released(void) {
    MonoClass *host = class_named("Host");
    mono_field_static_set_value(mono_class_vtable(domain, host),
                                mono_class_get_field_from_name(host, "released"), &(char){1});
}

static void on_signal(int signal) {
    handled = signal;
}

// The thread stays in `method` until after its handler has run.
static void signal_thread_in(const char *method) {
    pthread_t thread;
    handled = 0;
    call("Prepare", NULL);
    pthread_create(&thread, NULL, attach_and_call, (void *)method);
    call("AwaitStart", NULL);
    usleep(20000);
    pthread_kill(thread, SIGUSR1);
    while (!handled) {
        usleep(1000);
    }
    CHECK(write(pipe_ends[1], "x", 1) == 1);
    set_released();
    call("Pulse", NULL);
    pthread_join(thread, NULL);
}

void signals(void) {
    signal(SIGUSR1, on_signal);
    CHECK(pipe(pipe_ends) == 0 && dup2(pipe_ends[0], STDIN_FILENO) == STDIN_FILENO);
    signal_thread_in("ReadPipe");
    signal_thread_in("Wait");
    signal_thread_in("Spin");
}

static void dawdle(int signal) {
    handled = signal;
    sleep(15);
}

// A handler that interrupts managed code keeps its thread from the next safepoint.
void slow_thread(void) {
    pthread_t thread;
    signal(SIGUSR1, dawdle);
    pthread_create(&thread, NULL, attach_and_call, "Spin");
    call("AwaitStart", NULL);
    pthread_kill(thread, SIGUSR1);
    while (!handled) {
        usleep(1000);
    }
    mono_gc_collect(0);
    set_released();
    pthread_join(thread, NULL);
}
