/* What desktop OpenGL does with textures and framebuffers, and WebGL does not. */

#include "probe.h"

static const uint8_t BYTES[] = {0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88,
                                0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xff, 0x00};

static void show_texture(const char *what) {
    use_painter("uniform sampler2D image;", "texture(image, place)");
    paint(what);
}

static void upload(const char *what, GLenum internal, GLenum format, GLenum type,
                   const void *from) {
    new_texture(GL_TEXTURE_2D);
    glTexImage2D(GL_TEXTURE_2D, 0, internal, 2, 2, 0, format, type, from);
    show_texture(what);
}

static void layouts(void) {
    float floats[16];
    uint16_t shorts[16];
    for (int i = 0; i < 16; i++)
        floats[i] = BYTES[i] / 255.f, shorts[i] = BYTES[i] * 257;
    upload("BGRA", GL_RGBA8, GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV, BYTES);
    upload("packed", GL_RGBA, GL_RGBA, GL_UNSIGNED_INT_8_8_8_8, BYTES);
    upload("4444", GL_RGBA4, GL_BGRA, GL_UNSIGNED_SHORT_4_4_4_4_REV, BYTES + 1);
    upload("padded rows", GL_RGBA8, GL_BGR, GL_UNSIGNED_BYTE, BYTES);
    upload("floats as bytes", GL_RGB8, GL_RGBA, GL_FLOAT, floats);
    upload("bytes as floats", GL_RGB16F, GL_RGBA, GL_UNSIGNED_BYTE, BYTES);
    upload("16 bits", GL_RG16, GL_RG, GL_UNSIGNED_SHORT, shorts);
    upload("sRGB", GL_SRGB8, GL_RGB, GL_UNSIGNED_BYTE, BYTES);
    upload("depths", GL_DEPTH_COMPONENT, GL_DEPTH_COMPONENT, GL_FLOAT, floats);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
    use_painter("uniform sampler2D image;", "texture(image, vec2(.25, .5))");
    paint("filtered depths");

    new_buffer(GL_PIXEL_UNPACK_BUFFER, sizeof BYTES, BYTES);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 5);
    glPixelStorei(GL_UNPACK_SKIP_PIXELS, 1);
    upload("part of a buffer", GL_R8, GL_RED, GL_UNSIGNED_BYTE, (void *)2);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    glPixelStorei(GL_UNPACK_SKIP_PIXELS, 0);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);

    glTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, (int[]){GL_ONE, 0, GL_RED, GL_RED});
    paint("a swizzle");
    glTexSubImage2D(GL_TEXTURE_2D, 0, 1, 1, 1, 1, GL_RED, GL_UNSIGNED_BYTE, BYTES);
    paint("the same after a change");

    new_texture(GL_TEXTURE_2D);
    glCompressedTexImage2D(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, 4, 4, 0, 8,
                           (uint8_t[]){0x1f, 0xf8, 0xe0, 0x07, 0x50, 0x50, 0x05, 0x05});
    paint("compressed");
    uint8_t read[64];
    glGetTexImage(GL_TEXTURE_2D, 0, GL_BGR, GL_UNSIGNED_BYTE, read);
    printf("decompressed: %08x\n", hash(read, 48));
}

static void targets(void) {
    new_texture(GL_TEXTURE_1D);
    glTexImage1D(GL_TEXTURE_1D, 0, GL_RGBA8, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, BYTES);
    use_painter("uniform sampler1D image;", "texture(image, place.x)");
    paint("1D, on a unit that has 2D too");

    new_texture(GL_TEXTURE_RECTANGLE);
    glTexImage2D(GL_TEXTURE_RECTANGLE, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, BYTES);
    use_painter("uniform sampler2DRect image;", "texture(image, place * textureSize(image))");
    paint("a rectangle");

    glTexBuffer(GL_TEXTURE_BUFFER, GL_RG8, new_buffer(GL_TEXTURE_BUFFER, 100000, NULL));
    use_painter("uniform samplerBuffer image;", "texelFetch(image, 40000 + int(place.x * 2))");
    paint("a buffer");
    glBufferSubData(GL_TEXTURE_BUFFER, 80000, 4, BYTES);
    paint("the same after a change");

    GLuint sampler;
    glActiveTexture(GL_TEXTURE3);
    new_texture(GL_TEXTURE_2D_ARRAY);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_RGBA8, 2, 1, 2);
    glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0, 2, 1, 2, GL_BGRA, GL_UNSIGNED_BYTE, BYTES);
    glGenerateMipmap(GL_TEXTURE_2D_ARRAY);
    glGenSamplers(1, &sampler);
    glBindSampler(3, sampler);
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    GLuint program = use_painter("uniform sampler2DArray images[2];",
                                 "textureLod(images[1], vec3(0, 0, place.y), 1)");
    glUniform1iv(glGetUniformLocation(program, "images"), 2, (int[]){0, 3});
    paint("an array's mipmaps, through a sampler");
    uint8_t read[16];
    GLint depth;
    glGetTexImage(GL_TEXTURE_2D_ARRAY, 0, GL_RGBA, GL_UNSIGNED_BYTE, read);
    glGetTexLevelParameteriv(GL_TEXTURE_2D_ARRAY, 1, GL_TEXTURE_DEPTH, &depth);
    printf("layers: %08x, %d\n", hash(read, sizeof read), depth);
    glActiveTexture(GL_TEXTURE0);
}

static GLuint attach_texture(GLenum point, GLenum internal) {
    GLuint texture = new_texture(GL_TEXTURE_2D);
    glTexStorage2D(GL_TEXTURE_2D, 1, internal, SIZE, SIZE);
    glFramebufferTexture(GL_FRAMEBUFFER, point, texture, 0);
    glBindTexture(GL_TEXTURE_2D, 0);
    return texture;
}

static void attachments(void) {
    new_framebuffer();
    attach_texture(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    attach_texture(GL_COLOR_ATTACHMENT2, GL_RGB16F);
    GLuint depths = attach_texture(GL_DEPTH_STENCIL_ATTACHMENT, GL_DEPTH24_STENCIL8);
    glDrawBuffers(2, (GLenum[]){GL_COLOR_ATTACHMENT2, GL_COLOR_ATTACHMENT0});
    CHECK(glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE);
    glClearBufferfv(GL_COLOR, 1, (float[]){0, 1, 0, 1});
    probe("draw buffers out of order");
    glReadBuffer(GL_COLOR_ATTACHMENT2);
    glEnable(GL_DEPTH_TEST);
    glDepthRange(0.2, 0.6);
    use_painter("", "vec4(step(.5, place), .2, 0)");
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glDisable(GL_DEPTH_TEST);
    glDepthMask(GL_FALSE);
    float depth;
    glReadPixels(3, 3, 1, 1, GL_DEPTH_COMPONENT, GL_FLOAT, &depth);
    printf("depth %.3f\n", depth);

    new_texture(GL_TEXTURE_2D);
    glCopyTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 0, 0, SIZE, SIZE, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    show_texture("one output of two, copied");
    glBindTexture(GL_TEXTURE_2D, depths);
    paint("depths that are still attached");
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    use_painter("uniform sampler2DShadow image;", "vec4(texture(image, place.xyx))");
    paint("compared depths");

    glDepthMask(GL_TRUE);
    glClearBufferfv(GL_DEPTH, 0, (float[]){0.8});
    new_texture(GL_TEXTURE_2D);
    glCopyTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT, 0, 0, 2, 2, 0);
    show_texture("the surface's depths, copied");
}

static void samples(void) {
    GLuint texture, framebuffer = new_framebuffer();
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, texture);
    glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, 4, GL_RGB8, SIZE, SIZE, GL_TRUE);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D_MULTISAMPLE, texture,
                           0);
    use_painter("", "vec4(step(.5, place), .4, 1)");
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    printf("%d samples\n", integer(GL_SAMPLES));
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
    glBlitFramebuffer(0, 0, SIZE, SIZE, 0, SIZE, SIZE, 0, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glDeleteFramebuffers(1, &framebuffer);
    probe("resolved upside down, to another format");
    use_painter("uniform sampler2DMS image;", "texelFetch(image, ivec2(gl_FragCoord), 2)");
    paint("a sample");
}

static void srgb_surface(void) {
    EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_ALPHA_SIZE, 8, EGL_STENCIL_SIZE, 8,
                       EGL_NONE};
    EGLint settings[] = {
        EGL_WIDTH, SIZE, EGL_HEIGHT, SIZE, EGL_GL_COLORSPACE, EGL_GL_COLORSPACE_SRGB, EGL_NONE};
    EGLConfig config;
    CHECK(eglChooseConfig(display, wanted, &config, 1, &(EGLint){0}));
    EGLSurface surface = eglCreatePbufferSurface(display, config, settings);
    CHECK(eglMakeCurrent(display, surface, surface, eglGetCurrentContext()));
    use_painter("", "vec4(.4)");
    glEnable(GL_SCISSOR_TEST);
    for (int i = 0; i < 3; i++) {
        (i == 1 ? glEnable : glDisable)(GL_FRAMEBUFFER_SRGB);
        glScissor(i % 2 * SIZE / 2, i / 2 * SIZE / 2, SIZE, SIZE / 2);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    }
    probe("sRGB off, on and off");
}

int main(void) {
    make_context(CORE, NULL);
    new_vertex_array();
    layouts();
    targets();
    attachments();
    samples();
    srgb_surface();
}
