/* Buffers, draws, queries and contexts as desktop OpenGL has them. */

#include "probe.h"

#include <pthread.h>

static const char COLOURED[] = "#version 330\nflat in vec4 c; out vec4 p; void main() { p = c; }";

/* Four vertices for each quarter, after one that is not used. */
static GLuint quarters(void) {
    int8_t places[17][4] = {};
    for (int i = 0; i < 16; i++)
        places[i + 1][0] = i % 2 + i / 4 % 2 - 1, places[i + 1][1] = i / 2 % 2 + i / 8 - 1;
    GLuint buffer = new_buffer(GL_ARRAY_BUFFER, sizeof places, places);
    glVertexAttribPointer(0, 4, GL_BYTE, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    return buffer;
}

static void use_colour(const char *colour) {
    char vertex[999];
    snprintf(vertex, sizeof vertex,
             "#version 330\nlayout(location = 0) in vec2 place; layout(location = 1) in vec4 tint;"
             "flat out vec4 c; void main() { c = %s; gl_Position = vec4(place, 0, 1); }",
             colour);
    link_and_use(program_of(vertex, COLOURED));
}

static void indices(void) {
    GLuint arrays = new_vertex_array(), vertices = quarters();
    use_colour("tint");
    glVertexAttrib4Nub(1, 0x22, 0x44, 0x66, 0xff);
    GLuint both = new_buffer(GL_COPY_WRITE_BUFFER, 64, NULL);
    glBufferSubData(GL_COPY_WRITE_BUFFER, 0, 18, (uint16_t[]){1, 2, 3, 4, 7, 13, 14, 15, 16});
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, both);
    glDrawElementsBaseVertex(GL_TRIANGLE_STRIP, 4, GL_UNSIGNED_SHORT, NULL, 4);
    glDrawElementsBaseVertex(GL_TRIANGLE_STRIP, 4, GL_UNSIGNED_SHORT, (void *)10, -4);
    probe("base vertices");
    glEnable(GL_PRIMITIVE_RESTART);
    glPrimitiveRestartIndex(7);
    glDrawRangeElements(GL_TRIANGLE_STRIP, 1, 16, 9, GL_UNSIGNED_SHORT, NULL);
    glDisable(GL_PRIMITIVE_RESTART);
    probe("a restart index");

    glBindBuffer(GL_ARRAY_BUFFER, both);
    glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, 32, 4, (uint8_t[]){0xff, 0x88, 0x11, 0xff});
    glCopyBufferSubData(GL_ELEMENT_ARRAY_BUFFER, GL_ARRAY_BUFFER, 32, 48, 4);
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, (void *)48);
    glVertexAttribDivisor(1, 1);
    glEnableVertexAttribArray(1);
    glDrawElementsInstancedBaseVertex(GL_TRIANGLE_STRIP, 4, GL_UNSIGNED_SHORT, NULL, 1, 8);
    probe("indices and vertices in one buffer");

    use_colour("vec4(gl_VertexID / 15.)");
    glBindVertexArray(0);
    glDeleteBuffers(2, (GLuint[]){vertices, both});
    glBindVertexArray(arrays);
    glDrawElementsBaseVertex(GL_TRIANGLE_STRIP, 4, GL_UNSIGNED_SHORT, NULL, 8);
    probe("the vertex's number, from deleted buffers");
}

static void feedback_and_queries(void) {
    new_vertex_array();
    GLuint program =
        attach(glCreateProgram(), GL_VERTEX_SHADER,
               "#version 330\nout vec2 corner_of;"
               "void main() { corner_of = " CORNER ".xy * vec2(1, .5) + vec2(0, .5); }");
    glTransformFeedbackVaryings(program, 1, (const char *[]){"corner_of"}, GL_INTERLEAVED_ATTRIBS);
    link_and_use(program);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, new_buffer(GL_ARRAY_BUFFER, 32, NULL));
    GLuint queries[2], written, passed;
    glGenQueries(2, queries);
    glEnable(GL_RASTERIZER_DISCARD);
    glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, queries[0]);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 3);
    glDrawArrays(GL_POINTS, 3, 1);
    glEndTransformFeedback();
    glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    glDisable(GL_RASTERIZER_DISCARD);
    glGetQueryObjectuiv(queries[0], GL_QUERY_RESULT, &written);
    float *corners = glMapBuffer(GL_ARRAY_BUFFER, GL_READ_ONLY);
    printf("%u written, the last at %g %g\n", written, corners[6], corners[7]);
    glUnmapBuffer(GL_ARRAY_BUFFER);

    use_colour("vec4(1)");
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    for (int count = 0; count <= 4; count += 4) {
        glBeginQuery(GL_ANY_SAMPLES_PASSED, queries[1]);
        glDrawArrays(GL_POINTS, 0, count);
        glEndQuery(GL_ANY_SAMPLES_PASSED);
        glBeginConditionalRender(queries[1], GL_QUERY_WAIT);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        glEndConditionalRender();
        glGetQueryObjectuiv(queries[1], GL_QUERY_RESULT, &passed);
        probe(passed ? "what was fed back" : "a condition that fails");
    }

    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    CHECK(glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 60000000000) != GL_WAIT_FAILED);
    GLint status;
    glGetSynciv(fence, GL_SYNC_STATUS, 1, NULL, &status);
    glDeleteSync(fence);
    CHECK(status == GL_SIGNALED && !glIsSync(fence));
}

static EGLContext first;

static void *load(void *texture) {
    make_context(CORE, first);
    printf("a new context: %x %d %x\n", integer(GL_BLEND_SRC_RGB), glIsEnabled(GL_BLEND),
           glGetError());
    glClearColor(1, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    probe("its own surface");
    *(GLuint *)texture = new_texture(GL_TEXTURE_2D);
    glCopyTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 0, 0, 1, 1, 0);
    glViewport(0, 0, 1, 1);
    glColorMask(0, 0, 0, 0);
    glClear(~0);
    glFinish();
    return NULL;
}

static void contexts(void) {
    new_vertex_array();
    use_painter("uniform sampler2D image;", "texture(image, place)");
    glEnable(GL_BLEND);
    glBlendFunc(GL_CONSTANT_COLOR, GL_ZERO);
    glBlendColor(0.4, 0, 0, 0.8);
    glBlendFunc(GL_TEXTURE_2D, GL_ONE);
    GLuint texture;
    pthread_t loader;
    pthread_create(&loader, NULL, load, &texture);
    pthread_join(loader, NULL);
    glBindTexture(GL_TEXTURE_2D, texture);
    paint("another context's texture, and none of its state");
    CHECK(glGetError() == GL_NO_ERROR);
}

int main(void) {
    first = make_context(CORE, NULL);
    indices();
    feedback_and_queries();
    contexts();
}
