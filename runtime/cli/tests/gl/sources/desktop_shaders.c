/* Desktop GLSL that GLSL ES would refuse, and what programs ask about it. */

#include "probe.h"

/* As Unity's compiler writes them. */
static const char UNITY_VERTEX[] =
    "#version 150\n"
    "#extension GL_ARB_explicit_attrib_location : require\n"
    "#ifdef GL_ARB_shader_bit_encoding\n"
    "#extension GL_ARB_shader_bit_encoding : enable\n"
    "#endif\n"
    "uniform vec4 hlslcc_mtx4x4unity_MatrixVP[4]; uniform vec4 _MainTex_ST;"
    "struct unity_Builtins0Array_Type { vec4 hlslcc_mtx4x4unity_ObjectToWorldArray[4]; };"
    "layout(std140) uniform UnityInstancing_PerDraw0 {"
    "  unity_Builtins0Array_Type unity_Builtins0Array[2]; };"
    "in vec4 in_POSITION0; out vec2 vs_TEXCOORD0; flat out uint vs_SV_InstanceID0;"
    "vec4 u_xlat0; int u_xlati1; bvec2 u_xlatb2;"
    "void main() {"
    "  u_xlati1 = gl_InstanceID << 3;"
    "  u_xlat0 = in_POSITION0.xxxx * hlslcc_mtx4x4unity_MatrixVP[0];"
    "  u_xlat0 = hlslcc_mtx4x4unity_MatrixVP[1] * in_POSITION0.yyyy + u_xlat0;"
    "  gl_Position = u_xlat0 + hlslcc_mtx4x4unity_MatrixVP[3] +"
    "    unity_Builtins0Array[u_xlati1 / 8].hlslcc_mtx4x4unity_ObjectToWorldArray[3];"
    "  vs_TEXCOORD0.xy = _MainTex_ST.xy; vs_SV_InstanceID0 = uint(gl_InstanceID); return; }";
static const char UNITY_FRAGMENT[] =
    "#version 150\n"
    "#extension GL_ARB_explicit_attrib_location : require\n"
    "#extension GL_ARB_shader_bit_encoding : enable\n"
    "in vec2 vs_TEXCOORD0; flat in uint vs_SV_InstanceID0; layout(location = 0) out vec4 "
    "SV_Target0;"
    "void main() { SV_Target0 = vec4(vs_TEXCOORD0, vs_SV_InstanceID0,"
    "  uintBitsToFloat(floatBitsToUint(1.0) & 0xFFFFFFFFu)); }";

static void as_unity(void) {
    GLuint program = program_of(UNITY_VERTEX, UNITY_FRAGMENT);
    glBindAttribLocation(program, 3, "in_POSITION0");
    link_and_use(program);
    const char *names[] = {"unity_Builtins0Array[1].hlslcc_mtx4x4unity_ObjectToWorldArray[0]",
                           "hlslcc_mtx4x4unity_MatrixVP"};
    GLuint indices[2];
    GLint blocks[2], offsets[2], size;
    glGetUniformIndices(program, 2, names, indices);
    glGetActiveUniformsiv(program, 2, indices, GL_UNIFORM_BLOCK_INDEX, blocks);
    glGetActiveUniformsiv(program, 2, indices, GL_UNIFORM_OFFSET, offsets);
    for (int i = 0; i < 2; i++) {
        char name[99];
        GLenum type;
        glGetActiveUniform(program, indices[i], sizeof name, NULL, &size, &type, name);
        printf("%s: %d of %x, block %d at %d\n", name, size, type, blocks[i], offsets[i]);
    }
    GLuint block = glGetUniformBlockIndex(program, "UnityInstancing_PerDraw0");
    glGetActiveUniformBlockiv(program, block, GL_UNIFORM_BLOCK_DATA_SIZE, &size);
    printf("%d bytes, attribute %d\n", size, glGetAttribLocation(program, "in_POSITION0"));

    float instances[2][16] = {{[12] = -1, -1, 0, 1}, {[15] = 1}};
    glUniformBlockBinding(program, block, 5);
    glBindBufferBase(GL_UNIFORM_BUFFER, 5, new_buffer(GL_UNIFORM_BUFFER, size, instances));
    glUniform4f(glGetUniformLocation(program, "hlslcc_mtx4x4unity_MatrixVP"), 1, 0, 0, 0);
    glUniform4fv(glGetUniformLocation(program, "hlslcc_mtx4x4unity_MatrixVP[1]"), 1,
                 (float[]){0, 1, 0, 0});
    glUniform4f(glGetUniformLocation(program, "_MainTex_ST"), 0.2, 0.4, 0, 0);
    new_buffer(GL_ARRAY_BUFFER, 8, (uint8_t[]){0, 0, 1, 0, 0, 1, 1, 1});
    glVertexAttribPointer(3, 2, GL_UNSIGNED_BYTE, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(3);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, 2);
    probe("Unity's dialect");
    glDisableVertexAttribArray(3);
}

static void uniforms(void) {
    GLuint program = use_painter(
        "struct Light { float power; vec2 tint; };"
        "uniform Light lights[2] = Light[](Light(1., vec2(0)), Light(.2, vec2(.4, .6)));"
        "uniform bool step_ = true; uniform mat2x3 _0 = mat2x3(0, 0, 0, 0, 0, .8);",
        "vec4(lights[1].power, lights[1].tint, step_ ? _0[1][2] : 0)");
    paint("initialisers and implicit conversions");
    float value;
    glUniformMatrix2x3fv(glGetUniformLocation(program, "_0"), 1, GL_TRUE, (float[6]){[5] = 0.4});
    glGetUniformfv(program, glGetUniformLocation(program, "lights[1].power"), &value);
    printf("%g, %d\n", value, glGetUniformLocation(program, "lights[2].power"));
    paint("a transposed matrix");

    program = use_painter("uniform Tint { vec3 colour; } tint;", "vec4(tint.colour, 1)");
    GLuint index;
    GLint offset;
    glGetUniformIndices(program, 1, (const char *[]){"Tint.colour"}, &index);
    glGetActiveUniformsiv(program, 1, &index, GL_UNIFORM_OFFSET, &offset);
    CHECK(offset == 0);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, new_buffer(GL_UNIFORM_BUFFER, 12, (float[]){1, 0.6, 0}));
    paint("a shared block, in a buffer with no padding");
}

static void interfaces(void) {
    GLuint program =
        program_of("#version 150\nout Data { vec2 a; flat int b; } sent; vec4 corner();"
                   "void main() { sent.a = vec2(.2); sent.b = 1;"
                   "gl_Position = corner(); }",
                   "#version 330\nin Data { vec2 a; flat int b; }; in vec4 unused;"
                   "out vec4 first, second;"
                   "void main() { first = vec4(1); second = vec4(a, b, 1); }");
    attach(program, GL_VERTEX_SHADER, "#version 150\nvec4 corner() { return " CORNER "; }");
    glBindFragDataLocation(program, 0, "second");
    glBindFragDataLocation(program, 1, "first");
    printf("output %d\n", glGetFragDataLocation(link_and_use(program), "first"));
    paint("blocks of varyings, two shaders in a stage, bound outputs");

    program = link_and_use(program_of(
        "#version 100\nvoid main() { gl_Position = vec4(-.5, .5, 0, 1); }",
        "#version 100\nprecision mediump float; uniform int count; uniform sampler2D texture;"
        "void main() { vec4 sum = texture2D(texture, vec2(0));"
        "for (int i = 0; i < count; i++) sum.g += .2; gl_FragData[0] = sum; }"));
    glUniform1i(glGetUniformLocation(program, "count"), 3);
    CHECK(glGetUniformLocation(program, "texture") >= 0);
    glPointSize(9);
    glDrawArrays(GL_POINTS, 0, 1);
    probe("GLSL ES 1.00 with a loop of no fixed length, on a large point");

    link_and_use(program_of("#version 330\nvoid main() { gl_Position = " CORNER ";"
                            "gl_ClipDistance[0] = gl_Position.x; }",
                            "#version 140\nvoid main() { gl_FragColor = vec4(.4); }"));
    glEnable(GL_CLIP_DISTANCE0);
    paint("a clip distance");
    glDisable(GL_CLIP_DISTANCE0);
}

static void failures(void) {
    GLuint program = program_of("#version 330\nvoid main() { gl_Position = missing; }",
                                "#version 330\nvoid main() {}");
    GLuint shaders[2];
    GLint count, is_compiled, is_deleted, is_linked;
    char log[999];
    glGetAttachedShaders(program, 2, &count, shaders);
    glGetShaderiv(shaders[0], GL_COMPILE_STATUS, &is_compiled);
    glGetShaderiv(shaders[0], GL_DELETE_STATUS, &is_deleted);
    glGetShaderInfoLog(shaders[0], sizeof log, NULL, log);
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    glUseProgram(program);
    CHECK(strstr(log, "missing") && glGetError() == GL_INVALID_OPERATION);
    glDeleteProgram(program);
    printf("%d %d %d %d %d\n", count, is_compiled, is_deleted, is_linked, glIsShader(shaders[0]));
}

int main(void) {
    make_context(CORE, NULL);
    new_vertex_array();
    as_unity();
    uniforms();
    interfaces();
    failures();
}
