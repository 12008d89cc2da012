/* Pointers and sizes that would crash a driver, or show it memory that is not the guest's. */

#include "common.h"

#define RAISES(error, call) (call, CHECK(glGetError() == GL_##error))

int main(int count, char **arguments) {
    /* The page has client arrays only in OpenGL ES. */
    make_context(getenv("ES") ? ES : COMPATIBILITY, NULL);
    char *edge = at_the_edge(NULL, 64), *unmapped = edge + 64;
    void *far = (void *)0x7fff00000000, *constant = (void *)TRIANGLE;
    /* A short array is copied by the guest's own code. */
    if (count > 1)
        glUniform4fv(0, 5, (float *)edge);

    GLuint program = use_plain_program();
    glBindTexture(GL_TEXTURE_2D, 1);
    RAISES(NO_ERROR, glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_BYTE, edge));
    RAISES(INVALID_OPERATION,
           glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_BYTE, edge + 1));
    RAISES(INVALID_OPERATION, glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RED, GL_BYTE, NULL));
    RAISES(INVALID_VALUE,
           glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, -4, 4, 0, GL_RGBA, GL_BYTE, edge));
    RAISES(OUT_OF_MEMORY, glDrawPixels(INT32_MAX, INT32_MAX, GL_RGBA, GL_FLOAT, edge));
    RAISES(INVALID_OPERATION, glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_SHORT, edge));
    RAISES(INVALID_OPERATION, glReadPixels(0, 0, 1, 1, GL_RGBA, GL_BYTE, constant));
    RAISES(INVALID_OPERATION, glReadPixels(0, 0, 1, 1, GL_RGBA, GL_BYTE, far));
    glPixelStorei(GL_PACK_SKIP_ROWS, 1000);
    RAISES(INVALID_OPERATION, glReadPixels(0, 0, 1, 1, GL_RGBA, GL_BYTE, edge));
    RAISES(INVALID_OPERATION, glGetIntegerv(GL_VIEWPORT, (GLint *)unmapped - 3));
    RAISES(INVALID_OPERATION, glLoadMatrixf(NULL));
    RAISES(INVALID_OPERATION, glUniform4fv(0, 1 << 20, (float *)edge));
    RAISES(INVALID_VALUE, glUniform4fv(0, -1, (float *)edge));
    RAISES(INVALID_OPERATION, glGenTextures(17, (GLuint *)edge));
    RAISES(OUT_OF_MEMORY, glGenTextures(INT32_MAX, (GLuint *)edge));
    RAISES(INVALID_OPERATION,
           glShaderSource(glCreateShader(GL_VERTEX_SHADER), 1, (const char *[]){far}, NULL));
    memset(edge, 'x', 64);
    RAISES(INVALID_OPERATION, CHECK(glGetUniformLocation(program, edge) == -1));
    RAISES(INVALID_VALUE, glClientWaitSync(far, 0, 0));
    RAISES(INVALID_OPERATION, glSelectBuffer(17, (GLuint *)edge));
    RAISES(INVALID_ENUM, glProgramBinary(program, GL_PROGRAM_BINARY_FORMAT_MESA, edge, 64));

    glEnableVertexAttribArray(0);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, edge);
    RAISES(NO_ERROR, glDrawArrays(GL_POINTS, 0, 8));
    RAISES(INVALID_OPERATION, glDrawArrays(GL_POINTS, 0, 9));
    RAISES(INVALID_OPERATION, glDrawElements(GL_POINTS, 1, GL_UNSIGNED_BYTE, "\10"));
    RAISES(INVALID_OPERATION, glDrawElements(GL_POINTS, 1, GL_UNSIGNED_BYTE, far));
    RAISES(INVALID_OPERATION, glDrawArraysIndirect(GL_POINTS, far));

    glBindBuffer(GL_ARRAY_BUFFER, 1);
    RAISES(INVALID_OPERATION, glBufferData(GL_ARRAY_BUFFER, 5000, edge, GL_STATIC_DRAW));
    RAISES(OUT_OF_MEMORY, glBufferData(GL_ARRAY_BUFFER, 1L << 40, NULL, GL_STATIC_DRAW));
    RAISES(NO_ERROR, glBufferData(GL_ARRAY_BUFFER, 64, edge, GL_STATIC_DRAW));
    RAISES(INVALID_VALUE, CHECK(!glMapBufferRange(GL_ARRAY_BUFFER, 60, 5, GL_MAP_READ_BIT)));
    munmap(glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY), PAGE);
    RAISES(INVALID_OPERATION, glUnmapBuffer(GL_ARRAY_BUFFER));
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    RAISES(INVALID_OPERATION, glDrawArrays(GL_POINTS, 0, 1 << 24));
    RAISES(OUT_OF_MEMORY, glDrawArraysInstanced(GL_POINTS, 0, 8, INT32_MAX));
    RAISES(INVALID_OPERATION, glBindTextures(-1, 2, NULL));
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 1);
    RAISES(INVALID_OPERATION, glDrawElements(GL_POINTS, 1, GL_UNSIGNED_BYTE, far));
    if (!getenv("ES")) {
        glNewList(1, GL_COMPILE);
        RAISES(INVALID_OPERATION, glDrawArrays(GL_POINTS, 0, 9));
        glEndList();
    }

    /* With its buffer gone, an offset would be taken for an address. */
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, (void *)8);
    glDeleteBuffers(1, (GLuint[]){1});
    RAISES(NO_ERROR, glDrawArrays(GL_POINTS, 0, 4));
    /* The same would follow from a binding that the driver has refused. */
    glBindBuffer(GL_ARRAY_BUFFER, 2);
    glBegin(GL_POINTS);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 2);
    RAISES(INVALID_OPERATION, glEnd());
    RAISES(INVALID_OPERATION, glReadPixels(0, 0, 1, 1, GL_RGBA, GL_BYTE, far));

    puts("all refused");
}
