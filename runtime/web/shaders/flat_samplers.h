// GLSL ES has no samplers of rectangles, buffers or samples. The script keeps each as a 2D texture.
#pragma once

#include <spirv-cross/spirv_glsl.hpp>

class FlatSamplers : public spirv_cross::CompilerGLSL {
  public:
    using CompilerGLSL::CompilerGLSL;

  private:
    std::string image_type_glsl(const spirv_cross::SPIRType &type, uint32_t id,
                                bool is_member) override {
        auto flat = type;
        if (type.image.dim == spv::DimRect || type.image.dim == spv::DimBuffer)
            flat.image.dim = spv::Dim2D;
        flat.image.ms = false;
        return CompilerGLSL::image_type_glsl(flat, id, is_member);
    }

    std::string to_function_args(const TextureFunctionArguments &call, bool *forwards) override {
        const auto &image = call.base.imgtype->image;
        bool is_scaled = image.dim == spv::DimRect && !call.base.is_fetch;
        if (!is_scaled && image.dim != spv::DimBuffer && !image.ms)
            return CompilerGLSL::to_function_args(call, forwards);
        if (call.base.is_proj || call.dref || call.grad_x || call.offset)
            spirv_cross::report_and_abort("A rectangle texture can only be sampled plainly.");

        using spirv_cross::join;
        *forwards = should_forward(call.coord);
        std::string name = to_expression(call.base.img), at = to_enclosed_expression(call.coord);
        std::string size = join("textureSize(", name, ", 0)");
        if (is_scaled)
            return join(name, ", ", at, " / vec2(", size, ")");
        // The samples have been resolved, and a buffer is folded into rows.
        if (image.ms)
            return join(name, ", ", at, ", 0");
        return join(name, ", ivec2(", at, " % ", size, ".x, ", at, " / ", size, ".x), 0");
    }

    void emit_instruction(const spirv_cross::Instruction &instruction) override {
        if (instruction.op != spv::OpImageQuerySize)
            return CompilerGLSL::emit_instruction(instruction);
        const uint32_t *operands = stream(instruction);
        std::string size = "textureSize(" + to_expression(operands[2]) + ", 0)";
        if (expression_type(operands[2]).image.dim == spv::DimBuffer)
            size = "(" + size + ".x * " + size + ".y)";
        emit_op(operands[0], operands[1], size, true);
    }
};
