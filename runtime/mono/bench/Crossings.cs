// Prints the nanoseconds that a call takes within each of Mono's tiers, between them, and into x86
// code. NoOptimization keeps a method in the interpreter.

using System;
using System.Diagnostics;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Crossings
{
    const MethodImplOptions Interpreted = MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining;
    const MethodImplOptions Compiled = MethodImplOptions.NoInlining;

    // Each turn of a loop makes eight calls, so that the loop itself counts for little.
    const int Turns = 10000, Calls = 8 * Turns;

    // Long enough for a compiler in the background to finish.
    const double SecondsEach = 0.7;

    [DllImport("engine")] static extern void RegisterCalls();

    [MethodImpl(MethodImplOptions.InternalCall)] static extern void E();
    [MethodImpl(Interpreted)] static void I() { }
    [MethodImpl(Compiled)] static void C() { }

    [MethodImpl(Interpreted)]
    static void InterpreterToInterpreter() { for (var i = 0; i < Turns; i++) { I(); I(); I(); I(); I(); I(); I(); I(); } }

    [MethodImpl(Interpreted)]
    static void InterpreterToCompiled() { for (var i = 0; i < Turns; i++) { C(); C(); C(); C(); C(); C(); C(); C(); } }

    [MethodImpl(Interpreted)]
    static void InterpreterToEngine() { for (var i = 0; i < Turns; i++) { E(); E(); E(); E(); E(); E(); E(); E(); } }

    [MethodImpl(Compiled)]
    static void CompiledToInterpreter() { for (var i = 0; i < Turns; i++) { I(); I(); I(); I(); I(); I(); I(); I(); } }

    [MethodImpl(Compiled)]
    static void CompiledToCompiled() { for (var i = 0; i < Turns; i++) { C(); C(); C(); C(); C(); C(); C(); C(); } }

    [MethodImpl(Compiled)]
    static void CompiledToEngine() { for (var i = 0; i < Turns; i++) { E(); E(); E(); E(); E(); E(); E(); E(); } }

    static void Main()
    {
        RegisterCalls();
        Action[] loops =
        {
            InterpreterToInterpreter, InterpreterToCompiled, InterpreterToEngine,
            CompiledToInterpreter, CompiledToCompiled, CompiledToEngine,
        };
        foreach (var loop in loops)
        {
            var least = double.MaxValue;
            for (var total = Stopwatch.StartNew(); total.Elapsed.TotalSeconds < SecondsEach;)
            {
                var watch = Stopwatch.StartNew();
                loop();
                least = Math.Min(least, watch.Elapsed.TotalSeconds);
            }
            Console.WriteLine(loop.Method.Name + " " + (least * 1e9 / Calls).ToString("F1", CultureInfo.InvariantCulture));
        }
    }
}
