/* What engines use. */

#include "common.h"

#include <pthread.h>

static EGLContext first;

static GLuint bind_new_buffer(GLenum target) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    return buffer;
}

static void wait_for_the_driver(void) {
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    CHECK(glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 60000000000) != GL_WAIT_FAILED);
    glDeleteSync(fence);
    CHECK(!glIsSync(fence));
}

static void mappings(void) {
    bind_new_buffer(GL_ARRAY_BUFFER);
    glBufferData(GL_ARRAY_BUFFER, sizeof TRIANGLE, TRIANGLE, GL_DYNAMIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glVertexAttrib4f(1, 1, 0.5, 0, 1);
    float *places = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
    places[3] = 0.25;
    GLint is_mapped;
    glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_MAPPED, &is_mapped);
    printf("mapped %d, again %p, ", is_mapped, glMapBuffer(GL_ARRAY_BUFFER, GL_READ_ONLY));
    printf("error %x\n", glGetError());
    CHECK(glUnmapBuffer(GL_ARRAY_BUFFER));
    glDrawArrays(GL_TRIANGLES, 0, 3);
    show("a mapping that is partly written");

    places = glMapBufferRange(GL_ARRAY_BUFFER, 8, 16, GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT);
    places[2] = -0.5;
    glFlushMappedBufferRange(GL_ARRAY_BUFFER, 8, 4);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    show("a flushed range");

    GLbitfield lasting = GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    bind_new_buffer(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, 1 << 17, NULL, GL_MAP_WRITE_BIT | lasting);
    places = glMapBufferRange(GL_ARRAY_BUFFER, 0, 1 << 17, GL_MAP_WRITE_BIT | lasting);
    for (int i = 0; i < 3; i++) {
        memcpy(places + 10000 * i, TRIANGLE, sizeof TRIANGLE);
        places[10000 * i + 4] = i * 0.4f - 0.5f;
        glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, (void *)(40000L * i));
        glDrawArrays(GL_LINE_LOOP, 0, 3);
    }
    wait_for_the_driver();

    bind_new_buffer(GL_PIXEL_PACK_BUFFER);
    glBufferStorage(GL_PIXEL_PACK_BUFFER, 4 * SIZE * SIZE, NULL, GL_MAP_READ_BIT | lasting);
    void *seen =
        glMapBufferRange(GL_PIXEL_PACK_BUFFER, 0, 4 * SIZE * SIZE, GL_MAP_READ_BIT | lasting);
    glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    wait_for_the_driver();
    printf("read through a buffer: %08x\n", hash(seen, 4 * SIZE * SIZE));
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    show("a persistent mapping");
}

static void direct_state(void) {
    GLuint arrays, buffers[3], texture, framebuffer;
    glCreateBuffers(3, buffers);
    glNamedBufferData(buffers[0], sizeof TRIANGLE, TRIANGLE, GL_STATIC_DRAW);
    glNamedBufferStorage(buffers[1], 4, "\7\2\1\0", 0);
    glNamedBufferStorage(buffers[2], 20, (GLuint[]){3, 1, 1, 0, 0}, 0);
    glCreateVertexArrays(1, &arrays);
    glVertexArrayVertexBuffers(arrays, 0, 1, buffers, (GLintptr[]){0}, (GLsizei[]){8});
    glVertexArrayAttribFormat(arrays, 0, 2, GL_FLOAT, GL_FALSE, 0);
    glEnableVertexArrayAttrib(arrays, 0);
    glVertexArrayElementBuffer(arrays, buffers[1]);
    glBindVertexArray(arrays);

    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, GL_RGBA8, SIZE, SIZE);
    glClearTexImage(texture, 0, GL_RGB, GL_UNSIGNED_BYTE, at_the_edge(NULL, 3));
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, texture, 0);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    GLint attached, bound;
    glGetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                          GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME, &attached);
    glGetIntegerv(GL_FRAMEBUFFER_BINDING, &bound);
    CHECK((GLuint)attached == texture && (GLuint)bound == framebuffer);

    GLuint query, passed;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_BYTE, (void *)1);
    glEndQuery(GL_SAMPLES_PASSED);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &passed);
    printf("%u samples\n", passed);
    show("direct state access");
    glDeleteFramebuffers(1, &framebuffer);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, buffers[2]);
    glDrawElementsIndirect(GL_TRIANGLES, GL_UNSIGNED_BYTE, NULL);
    show("an indirect draw");

    glBindVertexArray(0);
    glDeleteBuffers(3, buffers);
    glCreateBuffers(3, buffers);
    glBindVertexArray(arrays);
    glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_BYTE, (void *)1);
    show("buffers that only the vertex array still holds");
}

static void *load_texture(void *texture) {
    make_context(CORE, first);
    glGenTextures(1, texture);
    glBindTexture(GL_TEXTURE_2D, *(GLuint *)texture);
    glCompressedTexImage2D(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, 8, 8, 0, 32,
                           at_the_edge(NULL, 32));
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glFinish();
    return NULL;
}

static void sharing_and_shaders(void) {
    GLuint texture;
    pthread_t loader;
    pthread_create(&loader, NULL, load_texture, &texture);
    pthread_join(loader, NULL);
    glBindTexture(GL_TEXTURE_2D, texture);
    GLuint program = use_program(
        "#version 410", "in vec2 place; void main() { gl_Position = vec4(place, 0, 1); }",
        "uniform sampler2D image; uniform dmat2 turn; out vec4 pixel;"
        "void main() { pixel = texture(image, mat2(turn) * gl_FragCoord.xy); }");
    GLint turn = glGetUniformLocation(program, "turn"), size;
    glUniformMatrix2dv(turn, 1, GL_FALSE, (double[]){0.02, 0.01, 0, 0.03});
    glDrawArrays(GL_TRIANGLES, 0, 3);
    show("a texture from another thread's context");

    double *values = at_the_edge(NULL, 32);
    char *name = at_the_edge(NULL, 6), label[9];
    GLenum type;
    glGetUniformdv(program, turn, values);
    glGetActiveUniform(program, 0, 1000, NULL, &size, &type, name);
    glObjectLabel(GL_TEXTURE, texture, 4, "tiles");
    glGetObjectLabel(GL_TEXTURE, texture, sizeof label, NULL, label);
    printf("%g %s %x %s %d\n", values[3], name, type, label, glGetUniformLocation(program, "no"));
    glBindTexture(GL_TEXTURE_3D, texture);
    printf("the driver's own error: %x\n", glGetError());
}

/* The hash is of so many shades that it shows how the conversion rounds. */
static void srgb(void) {
    enum { SIDE = 256 };
    static uint32_t pixels[SIDE * SIDE];
    GLuint colours, framebuffer;
    glCreateRenderbuffers(1, &colours);
    glNamedRenderbufferStorage(colours, GL_SRGB8_ALPHA8, SIDE, SIDE);
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferRenderbuffer(framebuffer, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colours);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, SIDE, SIDE);
    glEnable(GL_FRAMEBUFFER_SRGB);
    use_program("#version 410", "in vec2 place; void main() { gl_Position = vec4(place, 0, 1); }",
                "out vec4 pixel; void main() { pixel = normalize(gl_FragCoord.xyxy + 9); }");
    glClear(GL_COLOR_BUFFER_BIT);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    printf("sRGB: %08x, error %x\n", hash(pixels, sizeof pixels), glGetError());
}

int main(void) {
    first = make_context(CORE, NULL);
    use_plain_program();
    GLuint arrays;
    glGenVertexArrays(1, &arrays);
    glBindVertexArray(arrays);
    mappings();
    direct_state();
    sharing_and_shaders();
    srgb();
}
