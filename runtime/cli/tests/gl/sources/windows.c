/* GLX as a game with no toolkit uses it, through dlopen's names as well as the linker's. */

#include "common.h"

#include <GL/glx.h>
#include <dlfcn.h>
#include <pthread.h>

static Display *screen;
static Window window;
static int x_errors;

static int count_error(Display *from, XErrorEvent *error) {
    return x_errors++;
}

static void open_window(XVisualInfo *visual) {
    Window root = DefaultRootWindow(screen);
    XSetWindowAttributes settings = {.colormap = XCreateColormap(screen, root, visual->visual, 0)};
    window = XCreateWindow(screen, root, 0, 0, 40, 30, 0, visual->depth, InputOutput,
                           visual->visual, CWColormap, &settings);
    XMapWindow(screen, window);
}

static void draw(int width, int height) {
    glViewport(0, 0, width, height);
    glClearColor(0, 0, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glCallList(1);
    glXSwapBuffers(screen, window);
    /* The top left corner is the list's red, and the opposite one is clear. */
    XImage *image = XGetImage(screen, window, 0, 0, width, height, AllPlanes, ZPixmap);
    printf("%dx%d: %06lx %06lx\n", width, height, XGetPixel(image, 0, 0),
           XGetPixel(image, width - 1, height - 1));
}

/* It takes the window that the main thread has, and ends without letting its context go. */
static void *load(void *context) {
    CHECK(glXMakeCurrent(screen, window, context));
    glNewList(1, GL_COMPILE);
    glColor3f(1, 0, 0);
    glRecti(-1, 0, 0, 1);
    glEndList();
    glFinish();
    return NULL;
}

int main(void) {
    XInitThreads();
    CHECK(screen = XOpenDisplay(NULL));
    XVisualInfo *visual =
        glXChooseVisual(screen, 0, (int[]){GLX_RGBA, GLX_DEPTH_SIZE, 16, GLX_DOUBLEBUFFER, None});
    /* Early releases of SDL 2 count on this. */
    int direct[] = {GLX_RGBA, GLX_DOUBLEBUFFER, GLX_X_VISUAL_TYPE, GLX_DIRECT_COLOR, None};
    if (strstr(glXQueryExtensionsString(screen, 0), "GLX_EXT_visual_info"))
        CHECK(glXChooseVisual(screen, 0, direct));
    open_window(visual);
    GLXContext context = glXCreateContext(screen, visual, NULL, True);
    GLXContext loaders = glXCreateContext(screen, visual, context, True);
    CHECK(glXMakeCurrent(screen, window, context));
    pthread_t loader;
    pthread_create(&loader, NULL, load, loaders);
    pthread_join(loader, NULL);
    draw(40, 30);
    XResizeWindow(screen, window, 90, 70);
    XSync(screen, False);
    draw(90, 70);
    CHECK(glXMakeCurrent(screen, window, loaders));
    draw(90, 70);

    void *(*find)(const char *) = dlsym(dlopen("libGLX.so.0", RTLD_NOW), "glXGetProcAddressARB");
    GLXContext (*current)(void) = dlsym(dlopen("libGL.so.1", RTLD_NOW), "glXGetCurrentContext");
    CHECK(current() == loaders && find("glGenVertexArrays"));
    PFNGLXCREATECONTEXTATTRIBSARBPROC create = find("glXCreateContextAttribsARB");
    int count, too_new[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 4, GLX_CONTEXT_MINOR_VERSION_ARB, 6, 0};
    GLXFBConfig *configs =
        glXChooseFBConfig(screen, 0, (int[]){GLX_SAMPLES, 2, GLX_DOUBLEBUFFER, True, None}, &count);
    XSetErrorHandler(count_error);
    CHECK(!create(screen, configs[0], NULL, True, too_new) && x_errors == 1);
    too_new[3] = 5;
    open_window(glXGetVisualFromFBConfig(screen, configs[0]));
    GLXWindow drawable = glXCreateWindow(screen, configs[0], window, NULL);
    CHECK(glXMakeCurrent(screen, drawable, create(screen, configs[0], NULL, True, too_new)));
    GLint samples;
    glGetIntegerv(GL_SAMPLES, &samples);
    glClearColor(0, 1, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glXSwapBuffers(screen, drawable);
    printf("%d samples: %06lx\n", samples,
           XGetPixel(XGetImage(screen, window, 5, 5, 1, 1, AllPlanes, ZPixmap), 0, 0));
}
