using System;
using System.Runtime.InteropServices;

/// <summary>Draws a cube and a ring of sparks into a texture, and that onto the window.</summary>
class Renderer
{
    const string Uniforms = @"
        layout(std140) uniform Scene { vec2 centre; float angle; float inverted; };
        vec4 project(vec3 p) {
            float c = cos(angle), s = sin(angle);
            p = vec3(c * p.x + s * p.z, p.y, c * p.z - s * p.x);
            p = vec3(p.x, 0.9 * p.y - 0.44 * p.z, 0.44 * p.y + 0.9 * p.z);
            float w = 6.0 - p.z;
            return vec4(p.xy * vec2(1.5, 2.0) + centre * w, -p.z, w);
        }";

    const string CubeVertex = @"
        layout(location = 0) in vec3 corner;
        out vec3 colour;
        void main() { colour = corner * 0.4 + 0.6; gl_Position = project(corner); }";

    const string Sparks = @"
        vec4 spark(int index) {
            float turn = float(index) * 0.5236;
            return project(vec3(2.4 * cos(turn), 0.0, 2.4 * sin(turn)));
        }
        vec4 tip(int index) { return vec4(index == 1 ? 0.15 : index == 0 ? -0.15 : 0.0,
                                          index == 2 ? 0.3 : -0.15, 0.0, 0.0); }";

    const string SparkPoint = "void main() { gl_Position = spark(gl_VertexID); }";

    const string SparkGeometry = @"
        layout(points) in;
        layout(triangle_strip, max_vertices = 3) out;
        out vec3 colour;
        void main() {
            for (int i = 0; i < 3; i++) {
                colour = vec3(1.0, 0.4 * float(i), 0.1);
                gl_Position = gl_in[0].gl_Position + tip(i);
                EmitVertex();
            }
        }";

    const string SparkInstance = @"
        out vec3 colour;
        void main() {
            colour = vec3(1.0, 0.4 * float(gl_VertexID), 0.1);
            gl_Position = spark(gl_InstanceID) + tip(gl_VertexID);
        }";

    const string Coloured = @"
        in vec3 colour;
        out vec4 pixel;
        void main() { pixel = vec4(colour, 1.0); }";

    const string ScreenVertex = @"
        out vec2 place;
        void main() {
            place = vec2(gl_VertexID & 1, gl_VertexID >> 1);
            gl_Position = vec4(place * 2.0 - 1.0, 0.0, 1.0);
        }";

    const string ScreenFragment = @"
        uniform sampler2D picture;
        in vec2 place;
        out vec4 pixel;
        void main() {
            vec3 seen = texture(picture, place).rgb;
            pixel = vec4(mix(seen, 1.0 - seen, inverted), 1.0);
        }";

    const uint SparkCount = 12, SceneSize = 16;

    static readonly ushort[] Faces = {
        0, 1, 3, 0, 3, 2, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
        2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 3, 7, 1, 7, 5,
    };

    readonly bool hasGeometry;
    readonly uint cube, sparks, screen, cubeArrays, noArrays, target, picture;

    public Renderer(bool hasGeometry)
    {
        this.hasGeometry = hasGeometry;
        string head = (hasGeometry ? "#version 410 core\n" : "#version 330 core\n") + Uniforms;
        cube = Gl.Program(head + CubeVertex, null, head + Coloured);
        sparks = hasGeometry
            ? Gl.Program(head + Sparks + SparkPoint, head + Sparks + SparkGeometry, head + Coloured)
            : Gl.Program(head + Sparks + SparkInstance, null, head + Coloured);
        screen = Gl.Program(head + ScreenVertex, null, head + ScreenFragment);

        noArrays = Gl.Make(Gl.GenVertexArrays);
        Gl.BindVertexArray(cubeArrays = Gl.Make(Gl.GenVertexArrays));
        var corners = new float[24];
        for (int i = 0; i < corners.Length; i++)
            corners[i] = (i / 3 >> i % 3 & 1) * 2 - 1;
        MakeBuffer(Gl.ArrayBuffer, corners, Gl.StaticDraw);
        MakeBuffer(Gl.ElementBuffer, Faces, Gl.StaticDraw);
        Gl.VertexAttribPointer(0, 3, Gl.Float, false, 0, 0);
        Gl.EnableVertexAttribArray(0);
        uint uniforms = MakeBuffer(Gl.UniformBuffer, new byte[SceneSize], Gl.DynamicDraw);
        Gl.BindBufferBase(Gl.UniformBuffer, 0, uniforms);

        Gl.BindTexture(Gl.Texture2D, picture = Gl.Make(Gl.GenTextures));
        Gl.TexImage2D(Gl.Texture2D, 0, Gl.Rgba, Game.Width, Game.Height, 0, Gl.Rgba,
                      Gl.UnsignedByte, IntPtr.Zero);
        Gl.TexParameteri(Gl.Texture2D, Gl.MinFilter, Gl.Nearest);
        uint depth = Gl.Make(Gl.GenRenderbuffers);
        Gl.BindRenderbuffer(Gl.Renderbuffer, depth);
        Gl.RenderbufferStorage(Gl.Renderbuffer, Gl.Depth24, Game.Width, Game.Height);
        Gl.BindFramebuffer(Gl.Framebuffer, target = Gl.Make(Gl.GenFramebuffers));
        Gl.FramebufferTexture2D(Gl.Framebuffer, Gl.Color0, Gl.Texture2D, picture, 0);
        Gl.FramebufferRenderbuffer(Gl.Framebuffer, Gl.DepthAttachment, Gl.Renderbuffer, depth);
        if (Gl.CheckFramebufferStatus(Gl.Framebuffer) != Gl.Complete)
            throw new InvalidOperationException("the framebuffer is incomplete");
    }

    static uint MakeBuffer(uint kind, Array values, uint usage)
    {
        var bytes = new byte[Buffer.ByteLength(values)];
        Buffer.BlockCopy(values, 0, bytes, 0, bytes.Length);
        uint buffer = Gl.Make(Gl.GenBuffers);
        Gl.BindBuffer(kind, buffer);
        Gl.BufferData(kind, bytes.Length, bytes, usage);
        return buffer;
    }

    public void Draw(Scene scene)
    {
        var mapped = Gl.MapBufferRange(Gl.UniformBuffer, 0, SceneSize, Gl.MapWrite | Gl.MapInvalidate);
        Marshal.StructureToPtr(scene, mapped, false);
        Gl.UnmapBuffer(Gl.UniformBuffer);

        Gl.BindTexture(Gl.Texture2D, 0);
        Gl.BindFramebuffer(Gl.Framebuffer, target);
        Gl.Viewport(0, 0, Game.Width, Game.Height);
        Gl.ClearColor(0.05f, 0.1f, 0.2f, 1);
        Gl.Clear(Gl.ColorBit | Gl.DepthBit);
        Gl.Enable(Gl.DepthTest);
        Gl.UseProgram(cube);
        Gl.BindVertexArray(cubeArrays);
        Gl.DrawElements(Gl.Triangles, Faces.Length, Gl.UnsignedShort, 0);
        Gl.UseProgram(sparks);
        Gl.BindVertexArray(noArrays);
        if (hasGeometry)
            Gl.DrawArrays(Gl.Points, 0, SparkCount);
        else
            Gl.DrawArraysInstanced(Gl.Triangles, 0, 3, SparkCount);

        Gl.BindFramebuffer(Gl.Framebuffer, 0);
        Gl.Disable(Gl.DepthTest);
        Gl.BindTexture(Gl.Texture2D, picture);
        Gl.UseProgram(screen);
        Gl.DrawArrays(Gl.TriangleStrip, 0, 4);
        uint error = Gl.GetError();
        if (error != 0)
            throw new InvalidOperationException($"GL error {error:x}");
    }
}
