using System;
using System.Runtime.InteropServices;

static class Sdl
{
    const string Library = "libSDL2-2.0.so.0";

    public const uint Video = 0x20, OpenGlWindow = 2;
    public const int MajorVersion = 17, MinorVersion = 18, ProfileMask = 21, CoreProfile = 1;
    public const uint Quit = 0x100, KeyDown = 0x300, MouseButtonDown = 0x401;
    public const int Escape = 27, Space = 32, Right = 0x4000004f, Left = 0x40000050;

    [StructLayout(LayoutKind.Explicit, Size = 56)]
    public struct Event
    {
        [FieldOffset(0)] public uint Type;
        [FieldOffset(20)] public int Key;
        [FieldOffset(20)] public int X;
        [FieldOffset(24)] public int Y;
    }

    [DllImport(Library)] public static extern int SDL_Init(uint parts);
    [DllImport(Library)] public static extern IntPtr SDL_CreateWindow(
        string title, int x, int y, int width, int height, uint flags);
    [DllImport(Library)] public static extern int SDL_PollEvent(out Event next);
    [DllImport(Library)] public static extern void SDL_Quit();
    [DllImport(Library)] public static extern int SDL_GL_SetAttribute(int name, int value);
    [DllImport(Library)] public static extern IntPtr SDL_GL_CreateContext(IntPtr window);
    [DllImport(Library)] public static extern void SDL_GL_DeleteContext(IntPtr context);
    [DllImport(Library)] public static extern int SDL_GL_MakeCurrent(IntPtr window, IntPtr context);
    [DllImport(Library)] public static extern IntPtr SDL_GL_GetProcAddress(string name);
    [DllImport(Library)] public static extern void SDL_GL_SwapWindow(IntPtr window);
    [DllImport(Library)] static extern IntPtr SDL_GetError();

    public static void Require(bool succeeded)
    {
        if (!succeeded)
            throw new InvalidOperationException(Marshal.PtrToStringAnsi(SDL_GetError()));
    }
}
