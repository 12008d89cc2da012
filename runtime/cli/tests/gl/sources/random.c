/* Writes random calls into batches of its own, which no library has looked at. Its arguments are a
 * profile, a seed and a number of calls. */

#include "common.h"

#include <sys/ioctl.h>

enum { SUBMIT = 0x6706, COMMANDS = 1100 };

static const GLenum ENUMS[] = {
    GL_ARRAY_BUFFER,
    GL_ELEMENT_ARRAY_BUFFER,
    GL_PIXEL_PACK_BUFFER,
    GL_PIXEL_UNPACK_BUFFER,
    GL_TEXTURE_2D,
    GL_TEXTURE_3D,
    GL_RGBA,
    GL_UNSIGNED_BYTE,
    GL_FLOAT,
    GL_UNSIGNED_SHORT,
    GL_STATIC_DRAW,
    GL_READ_WRITE,
    GL_VERTEX_ARRAY,
    GL_COLOR_ARRAY,
    GL_PACK_ROW_LENGTH,
    GL_UNPACK_SKIP_ROWS,
    GL_FRAMEBUFFER,
    GL_VERTEX_SHADER,
    GL_LIGHT0,
    GL_DIFFUSE,
    GL_TEXTURE_BORDER_COLOR,
    GL_VIEWPORT,
    GL_MAP1_VERTEX_3,
    GL_SELECT,
};

int main(int count, char **arguments) {
    make_context(atoi(arguments[1]), NULL);
    use_plain_program();
    glFinish();
    srand(atoi(arguments[2]));
    uint64_t edge = (uint64_t)at_the_edge(NULL, PAGE) + PAGE;
    int device = 3, calls = atoi(arguments[3]);
    for (int call = 0; call < calls; call++) {
        /* What is left after its arguments is taken for further calls. */
        uint64_t words[17] = {rand() % COMMANDS};
        for (int i = 1; i < 17; i++) {
            uint64_t kinds[] = {0,
                                1,
                                rand() % 5,
                                rand() % 40,
                                ENUMS[rand() % 24],
                                ENUMS[rand() % 24],
                                edge - rand() % 300,
                                (uint64_t)rand() << 32,
                                -(rand() % 3)};
            words[i] = kinds[rand() % 9];
        }
        uint64_t request[4] = {(uint64_t)words, 17};
        CHECK(ioctl(device, SUBMIT, request) == 0);
        glEnd();
        glGetError();
    }
    printf("survived\n");
}
