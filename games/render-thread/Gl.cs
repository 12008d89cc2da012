using System;
using System.Runtime.InteropServices;
using System.Text;

#pragma warning disable 649 // The fields are set by reflection.

/// <summary>OpenGL's functions, each looked up by its field's name.</summary>
static class Gl
{
    public const uint Points = 0, Triangles = 4, TriangleStrip = 5;
    public const uint DepthBit = 0x100, ColorBit = 0x4000, DepthTest = 0xb71;
    public const uint Texture2D = 0xde1, UnsignedByte = 0x1401, UnsignedShort = 0x1403;
    public const uint Float = 0x1406, Rgba = 0x1908, Nearest = 0x2600, MinFilter = 0x2801;
    public const uint Depth24 = 0x81a6, ArrayBuffer = 0x8892, ElementBuffer = 0x8893;
    public const uint StaticDraw = 0x88e4, DynamicDraw = 0x88e8, UniformBuffer = 0x8a11;
    public const uint FragmentShader = 0x8b30, VertexShader = 0x8b31, GeometryShader = 0x8dd9;
    public const uint CompileStatus = 0x8b81, LinkStatus = 0x8b82, Complete = 0x8cd5;
    public const uint Color0 = 0x8ce0, DepthAttachment = 0x8d00;
    public const uint Framebuffer = 0x8d40, Renderbuffer = 0x8d41;
    public const uint MapWrite = 2, MapInvalidate = 8;

    public delegate void Takes1(uint a);
    public delegate void Takes2(uint a, uint b);
    public delegate void Takes3(uint a, uint b, uint c);
    public delegate void Takes4(uint a, uint b, uint c, uint d);
    public delegate void Takes5(uint a, uint b, uint c, uint d, uint e);
    public delegate uint Gives0();
    public delegate uint Gives1(uint a);
    public delegate void Generates(int count, out uint name);
    public delegate void Colours(float red, float green, float blue, float alpha);
    public delegate void Asks(uint name, uint what, out int value);
    public delegate void Logs(uint name, int room, IntPtr length, StringBuilder log);
    public delegate void Sources(uint shader, int count, string[] texts, IntPtr lengths);
    public delegate void Fills(uint target, long size, byte[] data, uint usage);
    public delegate IntPtr Maps(uint target, long offset, long length, uint access);
    public delegate void Lays(uint index, int size, uint type, bool normal, int stride, long offset);
    public delegate void Draws(uint mode, int count, uint type, long offset);
    public delegate void Images(uint target, int level, uint inner, uint width, uint height,
                                int border, uint format, uint type, IntPtr pixels);

    public static Takes1 BindVertexArray, Clear, CompileShader, Disable, Enable;
    public static Takes1 EnableVertexAttribArray, LinkProgram, UnmapBuffer, UseProgram;
    public static Takes2 AttachShader, BindBuffer, BindFramebuffer, BindRenderbuffer, BindTexture;
    public static Takes3 BindBufferBase, DrawArrays, TexParameteri;
    public static Takes4 DrawArraysInstanced, FramebufferRenderbuffer, RenderbufferStorage, Viewport;
    public static Takes5 FramebufferTexture2D;
    public static Gives0 CreateProgram, GetError;
    public static Gives1 CheckFramebufferStatus, CreateShader;
    public static Generates GenBuffers, GenFramebuffers, GenRenderbuffers, GenTextures;
    public static Generates GenVertexArrays;
    public static Colours ClearColor;
    public static Asks GetProgramiv, GetShaderiv;
    public static Logs GetProgramInfoLog, GetShaderInfoLog;
    public static Sources ShaderSource;
    public static Fills BufferData;
    public static Maps MapBufferRange;
    public static Lays VertexAttribPointer;
    public static Draws DrawElements;
    public static Images TexImage2D;

    public static void Load()
    {
        foreach (var field in typeof(Gl).GetFields())
        {
            if (field.IsLiteral)
                continue;
            var address = Sdl.SDL_GL_GetProcAddress("gl" + field.Name);
            field.SetValue(null, Marshal.GetDelegateForFunctionPointer(address, field.FieldType));
        }
    }

    public static uint Make(Generates generate)
    {
        generate(1, out uint name);
        return name;
    }

    /// <summary>A program of these stages. The geometry shader may be null.</summary>
    public static uint Program(string vertex, string geometry, string fragment)
    {
        uint program = CreateProgram();
        Compile(program, VertexShader, vertex);
        if (geometry != null)
            Compile(program, GeometryShader, geometry);
        Compile(program, FragmentShader, fragment);
        LinkProgram(program);
        Check(program, GetProgramiv, LinkStatus, GetProgramInfoLog);
        return program;
    }

    static void Compile(uint program, uint stage, string source)
    {
        uint shader = CreateShader(stage);
        ShaderSource(shader, 1, new[] { source }, IntPtr.Zero);
        CompileShader(shader);
        Check(shader, GetShaderiv, CompileStatus, GetShaderInfoLog);
        AttachShader(program, shader);
    }

    static void Check(uint name, Asks ask, uint what, Logs read)
    {
        ask(name, what, out int succeeded);
        var log = new StringBuilder(4096);
        read(name, log.Capacity, IntPtr.Zero, log);
        if (succeeded == 0)
            throw new InvalidOperationException(log.ToString());
    }
}
