/* What old games use. */

#include "common.h"

static void immediate_mode(void) {
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    glLightfv(GL_LIGHT0, GL_DIFFUSE, at_the_edge((float[]){0.9, 0.5, 0.2, 1}, 16));
    glLightfv(GL_LIGHT0, GL_SPOT_DIRECTION, at_the_edge((float[]){0, 0.1, -1}, 12));
    glMaterialfv(GL_FRONT, GL_SHININESS, at_the_edge((float[]){12}, 4));
    glPushMatrix();
    glRotated(30, 0, 0.5, 1);
    glOrtho(-1.5, 1.25, -1, 1.125, -2, 3);
    /* More than a batch holds. */
    glBegin(GL_POINTS);
    for (int i = 0; i < 20000; i++) {
        glNormal3f(0, i % 7 * 0.1f, 1);
        glVertex2fv((float[]){i % 97 / 60.0f - 0.8f, i % 89 / 120.0f});
    }
    glEnd();
    glPopMatrix();
    glDisable(GL_LIGHTING);
    show("immediate mode");

    float direction[4] = {9, 9, 9, 9}, *matrix = at_the_edge(NULL, 64);
    glGetLightfv(GL_LIGHT0, GL_SPOT_DIRECTION, direction);
    glGetFloatv(GL_MODELVIEW_MATRIX, matrix);
    printf("%g %g %08x\n", direction[2], direction[3], hash(matrix, 64));
}

static void client_arrays(void) {
    float *places = at_the_edge(TRIANGLE, sizeof TRIANGLE);
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_COLOR_ARRAY);
    glVertexPointer(2, GL_FLOAT, 0, places);
    glColorPointer(GL_BGRA, GL_UNSIGNED_BYTE, 0, at_the_edge(COLOURS, sizeof COLOURS));
    glDrawArrays(GL_TRIANGLES, 0, 3);
    places[0] = 0.9;
    glDrawArrays(GL_LINES, 1, 2);
    glDrawElements(GL_LINES, 2, GL_UNSIGNED_BYTE, at_the_edge("\0\2", 2));
    places[0] = 0;
    show("arrays that change after each draw");

    /* Only the elements that are drawn need be there. */
    glVertexPointer(2, GL_FLOAT, 0, places - 2 * 5000);
    glDisableClientState(GL_COLOR_ARRAY);
    glPrimitiveRestartIndex(9);
    glEnable(GL_PRIMITIVE_RESTART);
    glDrawElements(GL_LINE_STRIP, 5, GL_UNSIGNED_SHORT, (GLushort[]){5000, 5001, 9, 5001, 5002});
    glDisable(GL_PRIMITIVE_RESTART);
    show("a range with a restart");

    glVertexPointer(2, GL_FLOAT, 0, TRIANGLE);
    glPushClientAttrib(GL_CLIENT_ALL_ATTRIB_BITS);
    glVertexPointer(2, GL_FLOAT, 0, NULL);
    glPopClientAttrib();
    glMultiDrawArrays(GL_LINES, (GLint[]){0, 1}, (GLsizei[]){2, 2}, 2);
    show("a stack, and several draws");

    glNewList(7, GL_COMPILE);
    glVertexPointer(2, GL_FLOAT, 0, places);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glEndList();
    places[1] = 0.5;
    glCallLists(1, GL_2_BYTES, at_the_edge("\0\7", 2));
    show("a display list");

    struct {
        uint8_t colour[4];
        float place[2];
    } mixed[] = {{{255, 9, 0, 255}, {-1, -1}}, {{0, 99, 9, 255}, {1, 0}}, {{0, 0, 255, 9}, {0, 1}}};
    glInterleavedArrays(GL_C4UB_V2F, 0, at_the_edge(mixed, sizeof mixed));
    glDrawArrays(GL_TRIANGLES, 0, 3);
    show("interleaved arrays");
    glBegin(GL_TRIANGLES);
    for (int i = 0; i < 3; i++)
        glArrayElement(i);
    glEnd();
    show("elements one by one");

    GLuint buffer;
    glGenBuffersARB(1, &buffer);
    glBindBufferARB(GL_ARRAY_BUFFER, buffer);
    glBufferDataARB(GL_ARRAY_BUFFER, sizeof TRIANGLE, TRIANGLE, GL_STATIC_DRAW);
    glVertexPointer(2, GL_FLOAT, 0, NULL);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    show("a buffer beside a client array");
    GLint bound, for_colours;
    glGetIntegerv(GL_VERTEX_ARRAY_BUFFER_BINDING, &bound);
    glGetIntegerv(GL_COLOR_ARRAY_BUFFER_BINDING, &for_colours);
    CHECK((GLuint)bound == buffer && for_colours == 0);
    glDisableClientState(GL_COLOR_ARRAY);
    glColor3f(1, 1, 1);
}

static void images(void) {
    glWindowPos2i(3, 4);
    glDrawPixels(5, 3, GL_RGB, GL_UNSIGNED_BYTE, at_the_edge(NULL, 16 * 2 + 15));
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 21);
    glPixelStorei(GL_UNPACK_SKIP_PIXELS, 3);
    glPixelStoref(GL_UNPACK_SKIP_ROWS, 2);
    glWindowPos2i(20, 20);
    glDrawPixels(7, 4, GL_RGB, GL_UNSIGNED_SHORT_5_6_5, at_the_edge(NULL, 44 * 5 + 20));
    glBitmap(0, 0, 0, 0, 9, 9, NULL);
    glBitmap(11, 4, 0, 0, 0, 0, at_the_edge(NULL, 4 * 5 + 2));
    show("images with padding and skips");

    glPixelStorei(GL_UNPACK_IMAGE_HEIGHT, 6);
    glPixelStorei(GL_UNPACK_SKIP_IMAGES, 1);
    glBindTexture(GL_TEXTURE_3D, 40);
    glTexImage3D(GL_TEXTURE_3D, 0, GL_RGB8, 3, 2, 2, 0, GL_RGB, GL_UNSIGNED_BYTE,
                 at_the_edge(NULL, 64 * (2 * 6 + 3) + 18));
    uint8_t *texels = at_the_edge(NULL, 12 * 3 + 9);
    glGetTexImage(GL_TEXTURE_3D, 0, GL_RGB, GL_UNSIGNED_BYTE, texels);
    float bound;
    glGetFloatv(GL_TEXTURE_BINDING_3D, &bound);
    printf("a volume: %08x, named %g, error %x\n", hash(texels, 45), bound, glGetError());
}

static void picking_and_curves(void) {
    GLuint hits[16] = {[4] = 77};
    glSelectBuffer(16, hits);
    glRenderMode(GL_SELECT);
    glPushName(5);
    glRectf(0, 0, 0.5, 0.5);
    glLoadName(6);
    glRectf(3, 3, 4, 4);
    int count = glRenderMode(GL_RENDER);
    printf("%d hit: %u name, %u, then %u\n", count, hits[0], hits[3], hits[4]);

    float points[] = {-1, -1, 0, 9, 0, 2, 0, 9, 1, -1, 0};
    glMap1f(GL_MAP1_VERTEX_3, 0, 1, 4, 3, at_the_edge(points, sizeof points));
    glEnable(GL_MAP1_VERTEX_3);
    glMapGrid1f(12, 0, 1);
    glEvalMesh1(GL_LINE, 0, 12);
    show("a curve");
}

static void assembly_program(void) {
    const char text[] = "!!ARBfp1.0\nMOV result.color, program.local[0];\nEND";
    glBindProgramARB(GL_FRAGMENT_PROGRAM_ARB, 3);
    glProgramStringARB(GL_FRAGMENT_PROGRAM_ARB, GL_PROGRAM_FORMAT_ASCII_ARB, strlen(text), text);
    glProgramLocalParameter4fARB(GL_FRAGMENT_PROGRAM_ARB, 0, 0.2, 0.4, 0.6, 1);
    glEnable(GL_FRAGMENT_PROGRAM_ARB);
    glRecti(0, 0, 1, 1);
    show("an assembly program");
}

int main(void) {
    make_context(COMPATIBILITY, NULL);
    immediate_mode();
    client_arrays();
    images();
    picking_and_curves();
    assembly_program();
}
