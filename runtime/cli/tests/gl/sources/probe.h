/* Prints what has been drawn in a way that any two renderers agree on. */
#pragma once

#include "common.h"

#define CORNER "vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2. - 1., 0, 1)"

/* Prints a pixel in each quarter, at four bits a channel, and the error. */
static inline void probe(const char *what) {
    printf("%s:", what);
    for (int i = 0; i < 4; i++) {
        uint8_t pixel[4] = {};
        glReadPixels(SIZE / 4 + i % 2 * SIZE / 2, SIZE / 4 + i / 2 * SIZE / 2, 1, 1, GL_RGBA,
                     GL_UNSIGNED_BYTE, pixel);
        for (int channel = 0; channel < 4; channel++)
            printf(channel ? "%x" : " %x", (pixel[channel] + 8) / 17);
    }
    printf(", error %x\n", glGetError());
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
}

static inline GLuint attach(GLuint program, GLenum stage, const char *text) {
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    return program;
}

static inline GLuint link_and_use(GLuint program) {
    char log[999] = "";
    GLint is_linked;
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    CHECK(is_linked || !puts(log));
    glUseProgram(program);
    return program;
}

static inline GLuint program_of(const char *vertex, const char *fragment) {
    return attach(attach(glCreateProgram(), GL_VERTEX_SHADER, vertex), GL_FRAGMENT_SHADER,
                  fragment);
}

/* Its fragment shader has `place`, which runs from 0 to 1, and gives `pixel` this value. */
static inline GLuint use_painter(const char *declarations, const char *value) {
    char fragment[999];
    snprintf(fragment, sizeof fragment,
             "#version 330\nin vec2 place; out vec4 pixel; %s void main() { pixel = %s; }",
             declarations, value);
    return link_and_use(program_of("#version 330\nout vec2 place; void main() {"
                                   "gl_Position = " CORNER "; place = gl_Position.xy / 2 + .5; }",
                                   fragment));
}

static inline void paint(const char *what) {
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    probe(what);
}

static inline GLuint new_buffer(GLenum target, size_t size, const void *contents) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, size, contents, GL_STATIC_DRAW);
    return buffer;
}

static inline GLuint new_texture(GLenum target) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return texture;
}

static inline GLuint new_vertex_array(void) {
    GLuint arrays;
    glGenVertexArrays(1, &arrays);
    glBindVertexArray(arrays);
    return arrays;
}

static inline GLuint new_framebuffer(void) {
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    return framebuffer;
}

static inline GLint integer(GLenum name) {
    GLint values[4] = {-1};
    glGetIntegerv(name, values);
    return values[0];
}
