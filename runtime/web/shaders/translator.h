// GLSL of any dialect goes through SPIR-V to GLSL ES 3.00. `page/webgl/translator.ts` calls this.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

using Spirv = std::vector<uint32_t>;

enum class Stage { vertex, fragment };

struct Source {
    Stage stage;
    std::string text;
};

// Where the program has asked for a fragment shader's output to go.
struct Binding {
    uint32_t location, index;
};

// Gives the script one fact about a named thing.
void tell(const char *kind, const std::string &name, const std::string &value);

// A name that no dialect reserves, so that neither SPIRV-Cross nor WebGL changes or refuses it.
std::string mangle(const std::string &name);

// These two tell of their errors.
bool is_valid(const Source &source);
std::map<Stage, Spirv> to_spirv(const std::vector<Source> &sources);

// Traps on what GLSL ES cannot say, with the reason on standard error.
std::string to_essl(Stage stage, const Spirv &spirv, const std::map<std::string, Binding> &outputs);
