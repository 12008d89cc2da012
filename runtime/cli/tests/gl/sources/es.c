/* OpenGL ES, with its client arrays. */

#include "common.h"

int main(void) {
    make_context(ES, NULL);
    use_plain_program();
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, at_the_edge(TRIANGLE, sizeof TRIANGLE));
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, at_the_edge(COLOURS, sizeof COLOURS));
    /* The shader does not read this one, which points nowhere. */
    glEnableVertexAttribArray(5);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    show("client arrays");

    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 12);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, 8, (GLushort[]){500, 0, 0, 0}, GL_STATIC_DRAW);
    GLushort *indices =
        glMapBufferRange(GL_ELEMENT_ARRAY_BUFFER, 4, 4, GL_MAP_READ_BIT | GL_MAP_WRITE_BIT);
    indices[0] += 2;
    indices[1] += 1;
    glUnmapBuffer(GL_ELEMENT_ARRAY_BUFFER);
    glVertexAttribDivisor(1, 2);
    glDrawElementsInstanced(GL_TRIANGLES, 3, GL_UNSIGNED_SHORT, (void *)2, 6);
    show("indices in a buffer, and instances");

    GLint range[2], precision;
    glGetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_HIGH_FLOAT, range, &precision);
    printf("%.13s %d %d %d\n", glGetString(GL_VERSION), range[0], range[1], precision);
}
