// glslang's half. It parses by OpenGL's own rules, since those for SPIR-V admit no GLSL
// before 3.30.

#include "translator.h"

#include <SPIRV/GlslangToSpv.h>
#include <glslang/MachineIndependent/localintermediate.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>

#include <cstdio>
#include <list>
#include <set>

using namespace glslang;

namespace {

constexpr int DEFAULT_VERSION = 100;

EShLanguage language_of(Stage stage) {
    return stage == Stage::vertex ? EShLangVertex : EShLangFragment;
}

bool parse(TShader &shader, const Source &source) {
    static const TBuiltInResource limits = [] {
        InitializeProcess();
        TBuiltInResource limits = *GetDefaultResources();
        // The length of `gl_FragData`, which is the least that WebGL has.
        limits.maxDrawBuffers = 4;
        return limits;
    }();
    const char *text = source.text.c_str();
    shader.setStrings(&text, 1);
    bool is_parsed = shader.parse(&limits, DEFAULT_VERSION, false, EShMsgRelaxedErrors);
    if (!is_parsed)
        tell("log", "", shader.getInfoLog());
    return is_parsed;
}

// The end of the name of the `glUniform` command that sets a value of this type.
std::string setter_of(const TType &type) {
    if (type.isMatrix()) {
        auto columns = std::to_string(type.getMatrixCols());
        auto rows = std::to_string(type.getMatrixRows());
        return "Matrix" + (columns == rows ? rows : columns + "x" + rows) + "fv";
    }
    auto base = type.getBasicType();
    return std::to_string(type.getVectorSize()) + (base == EbtFloat  ? "fv"
                                                   : base == EbtUint ? "uiv"
                                                                     : "iv");
}

std::string text_of(const TConstUnion &value) {
    char text[32];
    auto type = value.getType();
    snprintf(text, sizeof text, " %.17g",
             type == EbtBool   ? value.getBConst()
             : type == EbtInt  ? value.getIConst()
             : type == EbtUint ? value.getUConst()
                               : value.getDConst());
    return text;
}

// GLSL ES has no initialisers for uniforms, so the script sets each leaf after linking.
void tell_initial(const std::string &path, const TType &type, const TConstUnionArray &values,
                  int &next) {
    if (!type.isStruct()) {
        std::string call = setter_of(type);
        for (int left = type.computeNumComponents(); left > 0; left--)
            call += text_of(values[next++]);
        tell("initial", path, call);
    } else if (type.isArray()) {
        for (int i = 0; i < type.getOuterArraySize(); i++)
            tell_initial(path + "[" + std::to_string(i) + "]", TType(type, 0), values, next);
    } else {
        for (const auto &member : *type.getStruct())
            tell_initial(path + "." + member.type->getFieldName().c_str(), *member.type, values,
                         next);
    }
}

// Tells of all about uniforms that the translated code will not say.
struct Uniforms : TIntermTraverser {
    std::set<long long> seen;

    void visitSymbol(TIntermSymbol *symbol) override {
        const TType &type = symbol->getType();
        TQualifier &qualifier = symbol->getQualifier();
        bool is_block = type.getBasicType() == EbtBlock;
        if (qualifier.storage != EvqUniform)
            return;
        // WebGL has no other layout, and the others leave the choice to the driver.
        if (is_block)
            qualifier.layoutPacking = ElpStd140;
        if (!seen.insert(symbol->getId()).second)
            return;

        std::string name = (is_block ? type.getTypeName() : symbol->getName()).c_str();
        std::string binding = std::to_string(qualifier.layoutBinding);
        if (is_block && IsAnonymous(symbol->getName()))
            tell("anonymous", name, "");
        if (qualifier.hasBinding())
            tell(is_block ? "binding" : "initial", name, is_block ? binding : "1iv " + binding);
        if (type.getBasicType() == EbtSampler)
            tell("sampler", name, type.getSampler().getString().c_str());
        if (int next = 0; !symbol->getConstArray().empty())
            tell_initial(name, type, symbol->getConstArray(), next);
    }
};

} // namespace

bool is_valid(const Source &source) {
    TShader shader(language_of(source.stage));
    return parse(shader, source);
}

std::map<Stage, Spirv> to_spirv(const std::vector<Source> &sources) {
    std::list<TShader> shaders;
    TProgram program;
    for (const Source &source : sources) {
        if (!parse(shaders.emplace_back(language_of(source.stage)), source))
            return {};
        program.addShader(&shaders.back());
    }
    if (!program.link(EShMsgDefault)) {
        tell("log", "", program.getInfoLog());
        return {};
    }

    std::map<Stage, Spirv> stages;
    for (Stage stage : {Stage::vertex, Stage::fragment}) {
        TIntermediate *tree = program.getIntermediate(language_of(stage));
        if (!tree)
            continue;
        Uniforms uniforms;
        tree->getTreeRoot()->traverse(&uniforms);
        SpvVersion version;
        version.spv = EShTargetSpv_1_0;
        version.openGl = EShTargetOpenGL_450;
        tree->setSpv(version);
        GlslangToSpv(*tree, stages[stage]);
    }
    return stages;
}
