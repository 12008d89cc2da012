// Runs one workload, and prints its name, its checksum and the seconds that it took. That includes
// warming up, but not starting Mono.
//
// usage: Workloads.exe NAME [ROUNDS]

using System;
using System.Diagnostics;
using System.Globalization;

static class Program
{
    static int Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "calls": return Measure(Calls.Round, 100, arguments);
            case "vectors": return Measure(Vectors.Round, 30, arguments);
            case "arrays": return Measure(Arrays.Round, 80, arguments);
            case "collections": return Measure(Collections.Round, 80, arguments);
            case "strings": return Measure(Strings.Round, 100, arguments);
            case "allocation": return Measure(Allocation.Round, 100, arguments);
            case "dispatch": return Measure(Dispatch.Round, 80, arguments);
            case "iterators": return Measure(Iterators.Round, 100, arguments);
            case "exceptions": return Measure(Exceptions.Round, 80, arguments);
            case "mcs": return Measure(Compiler.Round, 2, arguments);
            default: throw new ArgumentException("there is no workload " + arguments[0]);
        }
    }

    static int Measure(Func<int, long> round, int rounds, string[] arguments)
    {
        if (arguments.Length > 1) rounds = int.Parse(arguments[1]);
        var watch = Stopwatch.StartNew();
        long checksum = 0;
        for (var number = 0; number < rounds; number++) checksum = checksum * 31 + round(number);
        var seconds = watch.Elapsed.TotalSeconds.ToString("F4", CultureInfo.InvariantCulture);
        Console.WriteLine($"{arguments[0]} {checksum:x16} {seconds}");
        return 0;
    }
}

// The same numbers on every runtime.
struct Dice
{
    uint state;

    public Dice(int seed) { state = (uint)seed * 2654435761u + 1; }

    public int Below(int limit)
    {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        return (int)(state % (uint)limit);
    }
}
