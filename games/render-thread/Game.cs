// Stands in for a Unity game that renders. As in one, the main thread makes the window and the
// context and reads input, and a thread of its own draws.
//
// Its argument is the version of OpenGL: 4.1, or 3.3 to do without the geometry shader.

using System;
using System.Collections.Concurrent;
using System.Threading;

/// <summary>As the shaders' uniform block has it.</summary>
struct Scene
{
    public float X, Y, Angle, Inverted;
}

static class Game
{
    public const int Width = 320, Height = 240;

    static readonly BlockingCollection<Scene> Scenes = new BlockingCollection<Scene>();
    static readonly SemaphoreSlim Shown = new SemaphoreSlim(0);

    static void Main(string[] arguments)
    {
        var version = Version.Parse(arguments[0]);
        Sdl.Require(Sdl.SDL_Init(Sdl.Video) == 0);
        Sdl.SDL_GL_SetAttribute(Sdl.MajorVersion, version.Major);
        Sdl.SDL_GL_SetAttribute(Sdl.MinorVersion, version.Minor);
        Sdl.SDL_GL_SetAttribute(Sdl.ProfileMask, Sdl.CoreProfile);
        var window = Sdl.SDL_CreateWindow("Render thread", 0, 0, Width, Height, Sdl.OpenGlWindow);
        Sdl.Require(window != IntPtr.Zero);
        var context = Sdl.SDL_GL_CreateContext(window);
        Sdl.Require(context != IntPtr.Zero);
        Sdl.SDL_GL_MakeCurrent(window, IntPtr.Zero);
        Console.WriteLine($"context {version} core");

        var thread = new Thread(() => Render(window, context, version.Major >= 4));
        thread.Start();
        // Input waits for the frame before, so what a frame shows does not depend on the schedule.
        for (var scene = new Scene { Angle = 0.5f }; Answer(ref scene); Shown.Wait())
            Scenes.Add(scene);
        Scenes.CompleteAdding();
        thread.Join();
        Sdl.SDL_GL_DeleteContext(context);
        Sdl.SDL_Quit();
        Console.WriteLine("done");
    }

    static void Render(IntPtr window, IntPtr context, bool hasGeometry)
    {
        Sdl.Require(Sdl.SDL_GL_MakeCurrent(window, context) == 0);
        Gl.Load();
        var renderer = new Renderer(hasGeometry);
        foreach (var scene in Scenes.GetConsumingEnumerable())
        {
            renderer.Draw(scene);
            Sdl.SDL_GL_SwapWindow(window);
            Shown.Release();
        }
        Sdl.SDL_GL_MakeCurrent(window, IntPtr.Zero);
    }

    /// <summary>Applies the input that has come, and says whether to go on.</summary>
    static bool Answer(ref Scene scene)
    {
        while (Sdl.SDL_PollEvent(out var next) != 0)
        {
            int key = next.Type == Sdl.KeyDown ? next.Key : 0;
            if (next.Type == Sdl.Quit || key == Sdl.Escape)
                return false;
            if (key == Sdl.Left || key == Sdl.Right)
            {
                scene.Angle += key == Sdl.Right ? 0.4f : -0.4f;
                Console.WriteLine(key == Sdl.Right ? "turned right" : "turned left");
            }
            else if (key == Sdl.Space)
            {
                scene.Inverted = 1 - scene.Inverted;
                Console.WriteLine("inverted");
            }
            else if (next.Type == Sdl.MouseButtonDown)
            {
                scene.X = 2f * next.X / Width - 1;
                scene.Y = 1 - 2f * next.Y / Height;
                Console.WriteLine($"moved to {next.X} {next.Y}");
            }
        }
        return true;
    }
}
