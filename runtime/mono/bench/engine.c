// The x86 side of Crossings.cs.

void mono_add_internal_call(const char *name, const void *function);

static void empty(void) {}

void RegisterCalls(void) {
    mono_add_internal_call("Crossings::E", empty);
}
