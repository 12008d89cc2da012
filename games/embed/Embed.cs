// The managed half of embed.c.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

struct Vector3 { public float x, y, z; }
struct Mixed { public int id; public float weight; public double scale; }
struct Large { public long a, b, c; }
struct Marshalled { public bool enabled; public string name; public bool visible; }
struct Switches { public bool a, b, c, d, e; }

[StructLayout(LayoutKind.Sequential)]
class Asset
{
    public int bit;
    public object dependency;

    public Asset(int index) { bit = 1 << index; }
}

struct AssetSlot { public int padding; public Asset asset; }

static class Embed
{
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void Log(string line);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void Raise();
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void ThrowThrough();
    [MethodImpl(MethodImplOptions.InternalCall)] static extern Vector3 ScaleVector(Vector3 v, float by);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern Mixed SwapMixed(Mixed m);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern Large RotateLarge(int add, Large l);

    [MethodImpl(MethodImplOptions.InternalCall)]
    static extern double Spill(sbyte a, byte b, short c, ushort d, int e, long f, int g,
        double h, double i, double j, double k, double l, double m, double n, Vector3 v, float o, bool p);

    delegate Vector3 Transform(Vector3 v, Large offsets);
    delegate int Count(Switches switches, sbyte start);

    [DllImport("plugin")] static extern string plugin_describe(Marshalled m);
    [DllImport("plugin")] static extern float plugin_apply(Transform function, float seed);
    [DllImport("plugin")] static extern int plugin_count(Count function);
    [DllImport("plugin", SetLastError = true)] static extern int plugin_fail();

    static void Log(string format, params object[] values)
    {
        Log(string.Format(CultureInfo.InvariantCulture, format, values));
    }

    static int Add(int a, int b) { return a + b; }

    static void Throw() { throw new InvalidOperationException("thrown by managed code"); }

    static string Greet(string name) { return "hello, " + name; }

    static List<int> Reversed(int[] numbers)
    {
        var list = new List<int>(numbers);
        list.Reverse();
        return list;
    }

    static void Icalls()
    {
        var v = ScaleVector(new Vector3 { x = 1, y = 2, z = 3 }, 0.5f);
        Log("vector {0} {1} {2}", v.x, v.y, v.z);
        var m = SwapMixed(new Mixed { id = 7, weight = 1.25f, scale = 8.5 });
        Log("mixed {0} {1} {2}", m.id, m.weight, m.scale);
        var l = RotateLarge(100, new Large { a = 1, b = 2, c = 1L << 40 });
        Log("large {0} {1} {2}", l.a, l.b, l.c);
        Log("spill {0}", Spill(-1, 200, -300, 60000, -5, 1L << 33, -7, 1, 2, 3, 4, 5, 6, 7, v, 0.25f, true));

        // Read from an array, so that no compiler folds the conversions.
        var odd = new[] { double.NaN, 1e10, -1.5 };
        Log("conversions {0} {1} {2} {3}", (int)odd[0], (int)odd[1], (long)odd[0], (uint)odd[2]);
    }

    static void Identity<T>() { }

    static object Generic(bool closed)
    {
        var method = typeof(Embed).GetMethod("Identity", BindingFlags.Static | BindingFlags.NonPublic);
        return closed ? method.MakeGenericMethod(typeof(int)) : method;
    }

    static void Settings()
    {
        Log("arguments {0}", string.Join(" ", Environment.GetCommandLineArgs()));
        Log("base {0}", AppDomain.CurrentDomain.BaseDirectory);
    }

    static string Repeat(int count) { return new string('x', count); }

    static float stored;

    static float Stored { get { return stored; } }

    // `large` is the first float that cannot have one added to it.
    static void Precision(float large, float one, float tenth)
    {
        stored = large + one;
        Log("floats {0} {1} {2} {3}", large + one - large, large + one - Stored, -(large + one) + large, stored - large);
        Log("floats {0} {1} {2}", large + one > large, (int)(large + one), large + one == large ? "same" : "not");
        Log("floats {0:R} {1:R}", (double)(tenth * tenth), tenth * tenth * tenth + tenth / 3 - tenth * 7);
    }

    static void Catch(Action action)
    {
        try
        {
            try { action(); }
            finally { Log("finally"); }
        }
        catch (Exception e) { Log("caught {0}: {1}", e.GetType().Name, e.Message); }
    }

    static void Exceptions()
    {
        Catch(() => Raise());
        Catch(() => ThrowThrough());
        Catch(() => plugin_apply((v, l) => { throw new FormatException("thrown by a callback"); }, 0));
    }

    static void Plugin()
    {
        Log(plugin_describe(new Marshalled { enabled = true, name = "lamp", visible = false }));

        var factor = 2;
        Transform transform = (v, l) => new Vector3 { x = v.x + l.a, y = v.y + l.b, z = v.z * factor + l.c };
        Log("callback {0}", plugin_apply(transform, 1.5f));
        GC.KeepAlive(transform);

        Log("switches {0}", plugin_count((s, start) => start + Array.FindAll(new[] { s.a, s.b, s.c, s.d, s.e }, on => on).Length));

        plugin_fail();
        Log("errno {0}", Marshal.GetLastWin32Error());
    }

    [DllImport("store_api")] [return: MarshalAs(UnmanagedType.I1)] static extern bool store_init();
    [DllImport("store_api")] static extern void store_absent();
    [DllImport("needy", EntryPoint = "store_init")] static extern void needy_init();
    [DllImport("absent")] static extern void absent_init();

    // Newer runtimes say more after the name.
    static void Attempt(Action action)
    {
        try { action(); }
        catch (TypeLoadException e) { Log("caught {0}: {1}", e.GetType().Name, e.Message.Split(new[] { ' ' })[0]); }
    }

    static void FailingPlugins()
    {
        Log("store started: {0}", store_init());
        Attempt(() => store_absent());
        Attempt(() => needy_init());
        Attempt(() => absent_init());
        Attempt(() => absent_init());
    }

    static void UsePool()
    {
        var ran = new ManualResetEvent(false);
        ThreadPool.QueueUserWorkItem(_ => ran.Set());
        Log("the pool works: {0}", ran.WaitOne());
    }

    class Farewell { ~Farewell() { Log("finalized at the end"); } }

    public static object farewell;

    static void LeaveFinalizer() { farewell = new Farewell(); }

    static volatile bool released;

    // The spin loop has to let the other thread run, and to stop for its collection.
    static void Threads()
    {
        var thread = new Thread(() =>
        {
            Log("an icall on a managed thread");
            GC.Collect();
            released = true;
        });
        thread.Start();
        while (!released) { }
        thread.Join();
    }

    static void Churn()
    {
        for (var i = 0; i < 3000; i++) GC.KeepAlive(new string('x', 8 + i % 24));
    }

    static Asset inStatic;
    static AssetSlot inStruct;
    public static List<AssetSlot> inList;

    // Bits 0 to 3 are reachable from statics, and 4 and 5 only from the root, which is bit 6.
    static Asset MakeAssets()
    {
        inStatic = new Asset(0) { dependency = new object[] { new Asset(1) } };
        inStruct.asset = new Asset(2) { dependency = inStatic };
        inList = new List<AssetSlot> { new AssetSlot { asset = new Asset(3) } };
        var cycle = new Asset(4);
        cycle.dependency = new object[] { new Asset(5) { dependency = cycle }, inStatic };
        return new Asset(6) { dependency = cycle };
    }
}
