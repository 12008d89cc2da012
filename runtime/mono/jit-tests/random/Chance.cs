// Seeded choices, with numbers that lie near the edges of each width.

using System;
using System.Collections.Generic;
using System.Linq;

class Chance
{
    static readonly double[] OddReals =
    {
        0, -0.0, 0.5, -0.5, 0.1, -0.999, 1e-40, 5e-324, 3e38, 1e300, double.NaN,
        double.PositiveInfinity, double.NegativeInfinity,
    };

    static readonly int[] Edges = { 7, 8, 15, 16, 24, 31, 32, 53, 63 };

    ulong state;

    public Chance(int seed) { state = (ulong)seed; }

    // SplitMix64.
    ulong Next()
    {
        var mixed = state += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
        return mixed ^ mixed >> 31;
    }

    public int Below(int limit) => (int)(Next() % (ulong)limit);

    public bool OneIn(int count) => Below(count) == 0;

    public T Of<T>(IReadOnlyList<T> all) => all[Below(all.Count)];

    public T Among<T>(params T[] all) => Of(all);

    public T[] Several<T>(int most, Func<T> make) => Enumerable.Range(0, 1 + Below(most)).Select(_ => make()).ToArray();

    public long Integer()
    {
        if (OneIn(2)) return Below(40) - 12;
        if (OneIn(3)) return (long)Next() >> Below(64);
        return ((1L << Of(Edges)) + Below(3) - 1) * Among(1, -1);
    }

    public double Real() => OneIn(5) ? Of(OddReals) : Integer() + Among(0, 0.5, -0.25, 1 / 3.0);
}
