/* An extension that is not offered. */

#include "common.h"

int main(void) {
    make_context(COMPATIBILITY, NULL);
    CHECK(!strstr((const char *)glGetString(GL_EXTENSIONS), "GL_EXT_direct_state_access"));
    glMatrixLoadIdentityEXT(GL_MODELVIEW);
    glMatrixLoadIdentityEXT(GL_PROJECTION);
}
