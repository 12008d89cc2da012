// What the behaviours are checked with.

using System;
using System.Runtime.CompilerServices;

static class Tools
{
    public const MethodImplOptions Compiled = MethodImplOptions.NoInlining;
    public const MethodImplOptions Interpreted = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    // Calls that are made this often in each round stand out in `--stats` if they cross the tiers.
    public const int Often = 1000;

    [MethodImpl(Interpreted)]
    public static void Equal<T>(T expected, T actual)
    {
        if (!Equals(expected, actual)) throw new Exception($"expected {expected}, got {actual}");
    }

    [MethodImpl(Interpreted)]
    public static void Throws<T>(Action action) where T : Exception
    {
        try { action(); } catch (T) { return; }
        throw new Exception($"no {typeof(T).Name} was thrown");
    }

    // Collects, and fills what was freed, so that an object that the collector missed is damaged.
    [MethodImpl(Interpreted)]
    public static void Collect()
    {
        GC.Collect();
        for (var i = 0; i < 200; i++) GC.KeepAlive(new string('!', i % 20));
    }
}
