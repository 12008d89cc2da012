/* OpenGL ES 3, with client arrays and the formats that it keeps from OpenGL ES 2. */

#include "probe.h"

static const char VERTEX[] =
    "#version 300 es\n"
    "layout(location = 0) in vec2 corner; layout(location = 1) in ivec2 at;"
    "out vec2 place; void main() { place = corner;"
    "gl_Position = vec4(corner + vec2(at), 0, 1); }";
static const char FRAGMENT[] = "#version 300 es\nprecision lowp float;"
                               "uniform sampler2D image; in vec2 place; out vec4 pixel;"
                               "void main() { pixel = texture(image, place); }";

static void show_texel(const char *what, GLenum format, GLenum type, const void *texel) {
    new_texture(GL_TEXTURE_2D);
    glTexImage2D(GL_TEXTURE_2D, 0, format, 1, 1, 0, format, type, texel);
    glDrawElementsInstanced(GL_TRIANGLE_STRIP, 4, GL_UNSIGNED_BYTE, "\1\2\3\4", 2);
    probe(what);
}

int main(void) {
    enum { HALF_FLOAT_OES = 0x8d61 };
    make_context(ES, NULL);
    link_and_use(program_of(VERTEX, FRAGMENT));
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, (float[]){9, 9, 0, 0, 1, 0, 0, 1, 1, 1});
    glVertexAttribIPointer(1, 2, GL_SHORT, 0, (short[]){-1, 0, 0, -1});
    glVertexAttribDivisor(1, 1);
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);

    show_texel("luminance", GL_LUMINANCE_ALPHA, GL_UNSIGNED_BYTE, "\x33\x99");
    show_texel("alpha", GL_ALPHA, GL_UNSIGNED_BYTE, "\x66");
    show_texel("565", GL_RGB, GL_UNSIGNED_SHORT_5_6_5, (uint16_t[]){0xf81f});
    show_texel("BGRA", GL_BGRA, GL_UNSIGNED_BYTE, "\x11\x22\x33\x44");
    show_texel("floats", GL_RGBA, GL_FLOAT, (float[]){0.2, 0.4, 0.6, 0.8});
    show_texel("halves", GL_RGB, HALF_FLOAT_OES, (uint16_t[]){0x3400, 0x3c00, 0});
}
