/* Asks for more than the page has, and prints how it is told. */

#include "probe.h"

#include <GL/glx.h>
#include <stdbool.h>

static Display *screen;
static PFNGLXCREATECONTEXTATTRIBSARBPROC create;
static int last_error;

static int note_error(Display *from, XErrorEvent *error) {
    return last_error = error->error_code;
}

static void ask_for(const char *what, int major, int minor, enum profile profile) {
    int first_error, mask = (int[]){2, 1, 4}[profile];
    glXQueryExtension(screen, &first_error, NULL);
    XSetErrorHandler(note_error);
    int for_glx[] = {GLX_CONTEXT_MAJOR_VERSION_ARB,
                     major,
                     GLX_CONTEXT_MINOR_VERSION_ARB,
                     minor,
                     GLX_CONTEXT_PROFILE_MASK_ARB,
                     mask,
                     None};
    GLXFBConfig config = *glXChooseFBConfig(screen, 0, (int[]){None}, &(int){0});
    bool has_glx = create(screen, config, NULL, True, for_glx);

    enum { BAD_FB_CONFIG = 9 };
    int for_egl[] = {EGL_CONTEXT_MAJOR_VERSION,
                     major,
                     EGL_CONTEXT_MINOR_VERSION,
                     minor,
                     EGL_CONTEXT_OPENGL_PROFILE_MASK,
                     mask,
                     EGL_NONE};
    eglBindAPI(profile == ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    bool has_egl = eglCreateContext(display, NULL, NULL, for_egl);
    CHECK(has_glx == has_egl);
    CHECK(has_glx || (last_error == first_error + BAD_FB_CONFIG && eglGetError() == EGL_BAD_MATCH));
    printf("%s %d.%d: %s\n", what, major, minor, has_glx ? "made" : "refused");
    last_error = 0;
}

static void link_with(GLenum stage, const char *text) {
    GLuint program = glCreateProgram(), shader;
    attach(program, stage, text);
    glGetAttachedShaders(program, 1, NULL, &shader);
    attach(program, GL_VERTEX_SHADER, "#version 330\nvoid main() { gl_Position = vec4(1); }");
    glLinkProgram(program);
    GLint is_linked;
    char logs[2][999];
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    glGetShaderInfoLog(shader, sizeof logs[0], NULL, logs[0]);
    glGetProgramInfoLog(program, sizeof logs[1], NULL, logs[1]);
    CHECK(!is_linked);
    puts(logs[!logs[0][0]]);
}

/* A window with samples, whose context asks for errors too often. */
static void show_frames(void) {
    int core[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 3, GLX_CONTEXT_MINOR_VERSION_ARB, 3, None};
    GLXFBConfig config = *glXChooseFBConfig(screen, 0, (int[]){GLX_SAMPLES, 4, None}, &(int){0});
    Window window = XCreateSimpleWindow(screen, DefaultRootWindow(screen), 0, 0, 8, 8, 0, 0, 0);
    XMapWindow(screen, window);
    CHECK(glXMakeCurrent(screen, window, create(screen, config, NULL, 1, core)));
    new_vertex_array();
    use_painter("", "vec4(.2, .4, step(.5, place.y), 1)");
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glXSwapBuffers(screen, window);
    printf("%d samples: %06lx\n", integer(GL_SAMPLES),
           XGetPixel(XGetImage(screen, window, 0, 0, 1, 1, AllPlanes, ZPixmap), 0, 0));

    int told = 0;
    for (int i = 0; i < 20; i++)
        glEnable(0), told += glGetError() != GL_NO_ERROR;
    glXSwapBuffers(screen, window);
    printf("%d errors at once, and then %x\n", told, glGetError());
}

int main(void) {
    screen = XOpenDisplay(NULL);
    create = (void *)glXGetProcAddress((const GLubyte *)"glXCreateContextAttribsARB");
    make_context(CORE, NULL);
    printf("%s\n", glGetString(GL_VERSION));
    link_with(GL_GEOMETRY_SHADER, "#version 330\nlayout(points) in;"
                                  "layout(points, max_vertices = 1) out; void main() {}");
    link_with(GL_FRAGMENT_SHADER, "#version 330\nuniform sampler2DRect image; out vec4 pixel;"
                                  "void main() { pixel = textureProj(image, vec3(1)); }");
    new_vertex_array();
    use_painter("", "vec4(1)");
    paint("afterwards");
    glDispatchCompute(1, 1, 1);
    printf("compute: error %x\n", glGetError());

    ask_for("core", 3, 3, CORE);
    ask_for("core", 4, 1, CORE);
    ask_for("compatibility", 2, 1, COMPATIBILITY);
    ask_for("ES", 3, 0, ES);
    ask_for("ES", 3, 1, ES);
    show_frames();
}
