/* A context on a pbuffer, and ways to print what has been drawn there. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

enum { SIZE = 64, PAGE = 4096 };
enum profile { COMPATIBILITY, CORE, ES };

static EGLDisplay display;

static inline EGLContext make_context(enum profile profile, EGLContext share) {
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    CHECK(eglInitialize(display, NULL, NULL));
    EGLint wanted[] = {EGL_SURFACE_TYPE,
                       EGL_PBUFFER_BIT,
                       EGL_RENDERABLE_TYPE,
                       EGL_OPENGL_BIT,
                       EGL_ALPHA_SIZE,
                       8,
                       EGL_STENCIL_SIZE,
                       8,
                       EGL_NONE};
    EGLint size[] = {EGL_WIDTH, SIZE, EGL_HEIGHT, SIZE, EGL_NONE}, count;
    /* A driver gives its newest version to whoever asks for an older one. */
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, profile == CORE ? 3 : 2,
                        EGL_CONTEXT_MINOR_VERSION, profile == CORE ? 2 : 0, EGL_NONE};
    EGLConfig config;
    CHECK(eglChooseConfig(display, wanted, &config, 1, &count) && count == 1);
    eglBindAPI(profile == ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    EGLContext context = eglCreateContext(display, config, share, version);
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    CHECK(context && surface && eglMakeCurrent(display, surface, surface, context));
    glClear(GL_COLOR_BUFFER_BIT);
    return context;
}

static inline uint32_t hash(const void *bytes, size_t length) {
    uint32_t sum = 2166136261;
    for (size_t i = 0; i < length; i++)
        sum = (sum ^ ((const uint8_t *)bytes)[i]) * 16777619;
    return sum;
}

/* Prints the picture's hash and the error, and clears it. Something must have been drawn. */
static inline void show(const char *what) {
    static uint32_t pixels[SIZE * SIZE], blank[SIZE * SIZE];
    glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    printf("%s: %08x, error %x\n", what, hash(pixels, sizeof pixels), glGetError());
    CHECK(memcmp(pixels, blank, sizeof pixels));
    glClear(GL_COLOR_BUFFER_BIT);
}

/* Memory that ends where nothing is mapped, so that a byte too many shows. */
static inline void *at_the_edge(const void *contents, size_t length) {
    size_t room = (length + PAGE - 1) / PAGE * PAGE;
    char *pages = mmap(0, room + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + room, PAGE, PROT_NONE);
    char *start = pages + room - length;
    for (size_t i = 0; i < length; i++)
        start[i] = contents ? ((const char *)contents)[i] : (char)(i * 37 + i / 7);
    return start;
}

static inline GLuint use_program(const char *version, const char *vertex, const char *fragment) {
    GLuint program = glCreateProgram();
    for (int stage = 0; stage < 2; stage++) {
        GLuint shader = glCreateShader(stage ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        const char *texts[] = {version, "\nprecision mediump float;#", stage ? fragment : vertex};
        glShaderSource(shader, 3, texts, (GLint[]){-1, 25, -1});
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glBindAttribLocation(program, 0, "place");
    glBindAttribLocation(program, 1, "colour");
    glLinkProgram(program);
    GLint is_linked;
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    CHECK(is_linked);
    glUseProgram(program);
    return program;
}

/* Passes the attributes `place` and `colour` through. */
static inline GLuint use_plain_program(void) {
    return use_program("#version 100",
                       "attribute vec2 place; attribute vec4 colour; varying vec4 c;"
                       "void main() { c = colour; gl_Position = vec4(place, 0, 1); }",
                       "varying vec4 c; void main() { gl_FragColor = c; }");
}

static const float TRIANGLE[] = {-0.9f, -0.8f, 0.8f, -0.6f, 0.1f, 0.9f};
static const uint8_t COLOURS[] = {255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255};
