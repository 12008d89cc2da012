// The module's face. The script allocates each string that it passes, and frees it.

#include "translator.h"

#include <utility>

#define EXPORT(name) extern "C" __attribute__((export_name(#name)))

extern "C" __attribute__((import_module("page"), import_name("tell"))) void
page_tell(const char *kind, const char *name, const char *value);

// Of the next program to be linked.
static std::vector<Source> sources;
static std::map<std::string, Binding> outputs;

void tell(const char *kind, const std::string &name, const std::string &value) {
    page_tell(kind, name.c_str(), value.c_str());
}

std::string mangle(const std::string &name) {
    std::string mangled = "u0";
    for (char letter : name)
        mangled += letter == '_' ? "_0" : std::string(1, letter);
    return mangled;
}

EXPORT(check) bool check(Stage stage, const char *text) {
    return is_valid({stage, text});
}

EXPORT(add_source) void add_source(Stage stage, const char *text) {
    sources.push_back({stage, text});
}

EXPORT(bind_output) void bind_output(const char *name, uint32_t location, uint32_t index) {
    outputs[mangle(name)] = {location, index};
}

EXPORT(link) bool link_program() {
    auto bound = std::exchange(outputs, {});
    auto stages = to_spirv(std::exchange(sources, {}));
    for (const auto &[stage, spirv] : stages)
        tell("code", stage == Stage::vertex ? "vertex" : "fragment", to_essl(stage, spirv, bound));
    return !stages.empty();
}
