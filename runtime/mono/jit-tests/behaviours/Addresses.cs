// Arguments and structs whose addresses are taken.

using System;
using System.Runtime.CompilerServices;
using static Tools;

// `ldarga` of a scalar, a reference or a byref.
static class B0011
{
    [MethodImpl(Compiled)] static void Set<T>(ref T place, T value) { place = value; }

    [MethodImpl(Compiled)]
    static string Scalars(sbyte a, int b, long c, float d, double e)
    {
        var before = a.ToString() + b.ToString() + c.ToString() + d.CompareTo(4) + e.CompareTo(6);
        Set(ref a, (sbyte)-a);
        Set(ref b, b + a);
        Set(ref c, c << 32);
        Set(ref d, d * 2);
        Set(ref e, e + d);
        return $"{before} {a} {b} {c} {d} {e}";
    }

    [MethodImpl(Compiled)]
    static string Reference(string text)
    {
        Set(ref text, text + text);
        Collect();
        return text;
    }

    public static void Check()
    {
        Equal("1230-1 -1 1 12884901888 8 13", Scalars(1, 2, 3, 4, 5));
        Equal("abab", Reference("ab"));
        long first = 1, second = 2;
        B0011Il.Redirect(ref first, ref second, 7);
        Equal("1 7", $"{first} {second}");
    }
}

// `ldarga` in methods with exception clauses.
static class B0015
{
    struct Pair { public int low; public long high; }

    [MethodImpl(Compiled)]
    static void AddAndThrow(ref int place, int amount)
    {
        place += amount;
        throw new FormatException();
    }

    [MethodImpl(Compiled)] static bool Double(ref int place) => (place *= 2) > 0;

    [MethodImpl(Compiled)]
    static int Scalar(int n)
    {
        try
        {
            try { AddAndThrow(ref n, 1); }
            finally { n += 100; }
        }
        catch (FormatException) when (Double(ref n)) { n += 1000; }
        finally { Double(ref n); }
        return n;
    }

    [MethodImpl(Compiled)]
    static long Struct(Pair pair)
    {
        try { AddAndThrow(ref pair.low, 5); }
        catch (FormatException) { pair.high += pair.low; }
        return pair.high;
    }

    public static void Check()
    {
        // The filter runs before the inner `finally`.
        Equal(((2 + 1) * 2 + 100 + 1000) * 2, Scalar(2));
        Equal((1L << 40) + 6, Struct(new Pair { low = 1, high = 1L << 40 }));
    }
}

// A struct that is passed by address keeps its storage.
static class B0017
{
    struct Tally
    {
        public long count;
        public string label;

        [MethodImpl(Compiled)] public void Add(long amount) { count += amount; }

        [MethodImpl(Compiled)] public long Plus(Tally other) { Collect(); return count * 100 + other.count + label.Length; }
    }

    [MethodImpl(Compiled)] static Tally Make(long count) => new Tally { count = count, label = new string('x', (int)count) };

    [MethodImpl(Compiled)] static ref long CountOf(ref Tally tally) => ref tally.count;

    [MethodImpl(Interpreted)] static void AddInInterpreter(ref Tally tally) { tally.count += 10; }

    // The address outlives the struct's last use by name, while other structs come and go.
    [MethodImpl(Compiled)]
    static long Outlive()
    {
        var tally = Make(1);
        ref var count = ref CountOf(ref tally);
        tally.Add(2);
        AddInInterpreter(ref tally);
        var others = Make(4).Plus(Make(5));
        return count * 1000 + others;
    }

    [MethodImpl(Compiled)]
    static long Copy(Tally tally)
    {
        var copy = tally;
        tally.Add(1);
        copy.Add(20);
        return tally.count * 100 + copy.count;
    }

    public static void Check()
    {
        Equal(13409, Outlive());
        var original = Make(3);
        Equal(423, Copy(original));
        Equal(3, original.count);
    }
}
