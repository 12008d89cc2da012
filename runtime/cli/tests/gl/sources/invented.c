/* Names that were never generated, which Mesa's core profile refuses. */

#include "common.h"

int main(void) {
    make_context(CORE, NULL);
    use_plain_program();
    glBindVertexArray(1000);
    glBindBuffer(GL_ARRAY_BUFFER, 1);
    glBufferData(GL_ARRAY_BUFFER, sizeof TRIANGLE, TRIANGLE, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glVertexAttrib4f(1, 1, 0, 1, 1);
    CHECK(!glIsTexture(0xfffffff0));
    glBindTexture(GL_TEXTURE_2D, 0xfffffff0);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4);
    glBindFramebuffer(GL_FRAMEBUFFER, 77);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, 0xfffffff0, 0);
    uint32_t middle = 0;
    glViewport(0, 0, 4, 4);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glReadPixels(2, 1, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &middle);
    printf("pixel %08x, error %x\n", middle, glGetError());

    GLint texture;
    GLuint fresh;
    glGetIntegerv(GL_TEXTURE_BINDING_2D, &texture);
    glGenBuffers(1, &fresh);
    CHECK((GLuint)texture == 0xfffffff0 && glIsTexture(texture) && fresh > 1);
}
