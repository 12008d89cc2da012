// Calls once a method with a long loop, which has to go on in compiled code with all its variables.

using System;
using System.Runtime.CompilerServices;

static class Loop
{
    const int Turns = 200000;

    struct Mixed { public byte small; public float real; public string text; }

    static int witnessed;

    // Its count of crossings is the count of turns that were compiled.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Witness(int turn)
    {
        witnessed++;
        if (turn % (Turns / 4) == 0) GC.Collect();
        GC.KeepAlive(new string('!', turn % 8));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Run(long wide, ref double total)
    {
        var mixed = new Mixed { text = new string('a', 3) };
        var only = new[] { new string('b', 5) };
        var block = new int[2];
        int counter = 0, finished = 0;
        ref var alias = ref counter;
        for (var outer = 0; outer < 2; outer++)
            try
            {
                for (var turn = 0; turn < Turns / 2; turn++)
                {
                    Witness(turn);
                    wide = wide * 31 + counter;
                    total += mixed.real += 0.25f;
                    mixed.small += 3;
                    block[turn & 1] += alias++;
                }
            }
            finally { finished++; }
        return $"{wide} {mixed.small} {mixed.real} {mixed.text} {only[0]} {block[0]} {block[1]} {finished}";
    }

    static void Main()
    {
        var total = 0.5;
        Console.WriteLine($"{Run(1L << 40, ref total)} {total} {witnessed}");
    }
}
