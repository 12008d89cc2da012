// SPIRV-Cross's half.

#include "flat_samplers.h"
#include "translator.h"

#include <cstring>
#include <set>

using namespace spirv_cross;

namespace {

constexpr size_t HEADER_WORDS = 5;

// These two are not built into SPIR-V, and become outputs like any other.
bool is_built_in(const std::string &name) {
    return name.rfind("gl_", 0) == 0 && name != "gl_FragColor" && name != "gl_FragData";
}

// Appends `OpName` or `OpMemberName`, whose name comes after `operands` words.
void add_mangled(Spirv &to, const uint32_t *instruction, size_t operands) {
    std::string name = reinterpret_cast<const char *>(instruction + 1 + operands);
    if (!name.empty() && !is_built_in(name))
        name = mangle(name);
    size_t start = to.size(), length = 1 + operands + name.size() / 4 + 1;
    to.insert(to.end(), instruction, instruction + 1 + operands);
    to.resize(start + length);
    to[start] = length << spv::WordCountShift | (to[start] & spv::OpCodeMask);
    memcpy(&to[start + 1 + operands], name.data(), name.size());
}

// Mangles the names, and drops the precisions, on which desktop shaders need not agree.
Spirv prepare(const Spirv &from) {
    Spirv to(from.begin(), from.begin() + HEADER_WORDS);
    for (size_t at = HEADER_WORDS, length; at < from.size(); at += length) {
        const uint32_t *words = &from[at];
        uint32_t operation = *words & spv::OpCodeMask;
        length = *words >> spv::WordCountShift;
        size_t operands = operation == spv::OpMemberName || operation == spv::OpMemberDecorate;
        bool decorates = operation == spv::OpDecorate || operation == spv::OpMemberDecorate;
        if (operation == spv::OpName || operation == spv::OpMemberName)
            add_mangled(to, words, 1 + operands);
        else if (!decorates || words[2 + operands] != spv::DecorationRelaxedPrecision)
            to.insert(to.end(), words, words + length);
    }
    return to;
}

struct Essl : FlatSamplers {
    explicit Essl(const Spirv &spirv) : FlatSamplers(prepare(spirv)) {
        options.version = 300;
        options.es = true;
        options.fragment.default_float_precision = Options::Highp;
        set_enabled_interface_variables(get_active_interface_variables());
        ir.for_each_typed_id<SPIRVariable>([&](uint32_t id, SPIRVariable &variable) {
            auto storage = variable.storage;
            bool is_varying =
                storage == spv::StorageClassInput || storage == spv::StorageClassOutput;
            auto type = get<SPIRType>(variable.basetype).self;
            if (storage == spv::StorageClassUniformConstant)
                variable.initializer = 0;
            // A block is flattened under this name, and only its type's is the same in both stages.
            if (is_varying && has_decoration(type, spv::DecorationBlock) &&
                !is_builtin_variable(variable))
                set_name(id, "block_" + get_name(type));
        });
    }

    // An output that neither the shader nor the program has placed gets the first free location.
    void place_outputs(const std::map<std::string, Binding> &bindings) {
        auto outputs = get_shader_resources(get_active_interface_variables()).stage_outputs;
        std::set<uint32_t> taken;
        auto take = [&](const Resource &output) {
            const auto &lengths = get_type(output.type_id).array;
            uint32_t first = get_decoration(output.id, spv::DecorationLocation);
            uint32_t index = get_decoration(output.id, spv::DecorationIndex);
            uint32_t count = lengths.empty() ? 1 : lengths[0];
            for (uint32_t i = 0; i < count; i++)
                taken.insert(first + i);
            tell("output", output.name,
                 std::to_string(first) + " " + std::to_string(count) + " " + std::to_string(index));
        };
        for (const Resource &output : outputs) {
            auto bound = bindings.find(output.name);
            if (!has_decoration(output.id, spv::DecorationLocation) && bound != bindings.end()) {
                set_decoration(output.id, spv::DecorationLocation, bound->second.location);
                set_decoration(output.id, spv::DecorationIndex, bound->second.index);
            }
            if (get_decoration(output.id, spv::DecorationIndex) == 0)
                unset_decoration(output.id, spv::DecorationIndex);
            else
                require_extension("GL_EXT_blend_func_extended");
            if (has_decoration(output.id, spv::DecorationLocation))
                take(output);
        }
        for (const Resource &output : outputs) {
            if (has_decoration(output.id, spv::DecorationLocation))
                continue;
            uint32_t location = 0;
            while (taken.count(location))
                location++;
            set_decoration(output.id, spv::DecorationLocation, location);
            take(output);
        }
    }
};

} // namespace

std::string to_essl(Stage stage, const Spirv &spirv,
                    const std::map<std::string, Binding> &outputs) {
    Essl essl(spirv);
    if (stage == Stage::fragment)
        essl.place_outputs(outputs);
    return essl.compile();
}
