// Calls from compiled code: to delegates, to the interpreter, to the engine and to the runtime.

using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static Tools;

// `ldftn` and `ldvirtftn` make working delegates.
static class B0005
{
    interface IScaled { int Scale(int by); }

    class Animal
    {
        public virtual string Sound() => "...";
        public virtual string Carry<T>(T load) => "drops " + load;
    }

    class Dog : Animal
    {
        public override string Sound() => "woof";
        public override string Carry<T>(T load) => "fetches " + load;
    }

    struct Point : IScaled
    {
        public int x, y;
        public int Scale(int by) => x *= by;
        public override string ToString() => x + "," + y;
    }

    static int Twice(int n) => 2 * n;

    [MethodImpl(Compiled)] static Func<int, int> OfStatic() => new Func<int, int>(Twice);
    [MethodImpl(Compiled)] static Func<int> Counter(int count) => () => ++count;
    [MethodImpl(Compiled)] static Func<string> OfVirtual(Animal animal) => animal.Sound;
    [MethodImpl(Compiled)] static Func<long, string> OfGeneric(Animal animal) => animal.Carry;
    [MethodImpl(Compiled)] static Func<string> OfOverride(object box) => box.ToString;
    [MethodImpl(Compiled)] static Func<int, int> OfInterface(IScaled box) => box.Scale;
    [MethodImpl(Compiled)] static Func<int, int> OfCopy(Point point) => point.Scale;

    [MethodImpl(Compiled)] static int Apply(Func<int, int> function, int n) => function(n);
    [MethodImpl(Compiled)] static string Ask(Func<string> function) => function();

    public static void Check()
    {
        Equal(6, Apply(OfStatic(), 3));
        Equal(true, OfStatic() == Twice);
        Func<int> first = Counter(10), second = Counter(20);
        Collect();
        Equal("11 21 12", $"{first()} {second()} {first()}");

        Equal("... woof", Ask(OfVirtual(new Animal())) + " " + Ask(OfVirtual(new Dog())));
        Equal(typeof(Dog), OfVirtual(new Dog()).Method.DeclaringType);
        Equal("fetches 7", OfGeneric(new Dog())(7));
        Throws<NullReferenceException>(() => OfVirtual(null));

        object box = new Point { x = 1, y = 2 };
        Equal(5, Apply(OfInterface((IScaled)box), 5));
        Equal(15, Apply(OfCopy((Point)box), 3));
        Equal("5,2", Ask(OfOverride(box)));
    }
}

// Compiled code calls the engine's icalls and P/Invokes directly.
static class B0009
{
    struct Vector
    {
        public float x, y, z;

        [MethodImpl(MethodImplOptions.InternalCall)] public extern void Scale(float by);
    }

    class Body
    {
        public long handle = 1L << 40;

        [MethodImpl(MethodImplOptions.InternalCall)] public extern long Handle(int offset);
    }

    [DllImport("engine")] static extern void RegisterCalls();
    [DllImport("engine")] static extern double Mix(int a, double b, long c, float d);
    [DllImport("engine")] static extern Vector Reverse(Vector vector);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern sbyte Narrow(int value);

    static B0009() { RegisterCalls(); }

    [MethodImpl(Compiled)]
    static double Call(Body body, ref Vector vector)
    {
        vector.Scale(-1);
        vector = Reverse(vector);
        return body.Handle(-1) + Narrow(0x1ff) + Mix(1, 0.5, 3, 0.25f);
    }

    public static void Check()
    {
        var (body, vector) = (new Body(), new Vector { x = 1, y = 2, z = 3 });
        for (var i = 0; i <= Often; i++) Equal((1L << 40) - 2 + 4.75, Call(body, ref vector));
        Equal("-3 -2 -1", $"{vector.x} {vector.y} {vector.z}");
    }
}

// Each kind of site calls a method that stays in the interpreter, which the JIT looks at only once.
static class B0010
{
    interface IStep { int Next(int n); }

    class Step : IStep
    {
        [MethodImpl(Interpreted)] public virtual int Next(int n) => n + 1;
    }

    [MethodImpl(Compiled)]
    static int Walk(Step step, Func<int, int> next)
    {
        var n = 0;
        for (var i = 0; i < Often; i++) n = next(((IStep)step).Next(step.Next(Direct(n))));
        return n;
    }

    [MethodImpl(Interpreted)] static int Direct(int n) => n + 1;

    public static void Check()
    {
        var step = new Step();
        Equal(4 * Often, Walk(step, step.Next));
    }
}

// Callers of reflection compile, and stack walks see compiled frames.
static class B0013
{
    class Subject { public int field = 4; }

    [MethodImpl(Compiled)] static string Current() => MethodBase.GetCurrentMethod().Name;
    [MethodImpl(Compiled)] static Assembly Calling() => Assembly.GetCallingAssembly();
    [MethodImpl(Compiled)] static bool IsCaller() => Calling() == Assembly.GetExecutingAssembly();

    // Type.GetType looks in its caller's assembly.
    [MethodImpl(Compiled)]
    static int Reflect(string name)
    {
        var type = Type.GetType(name, true);
        return (int)type.GetField("field").GetValue(Activator.CreateInstance(type));
    }

    [MethodImpl(Compiled)] static StackTrace Inner(bool throws) => throws ? throw new FormatException() : new StackTrace();
    [MethodImpl(Interpreted)] static StackTrace Middle(bool throws) => Inner(throws) ?? Inner(throws);
    [MethodImpl(Compiled)] static StackTrace Outer(bool throws) => Middle(throws) ?? Middle(throws);

    [MethodImpl(Compiled)]
    static StackTrace Outermost(bool throws)
    {
        try { return Outer(throws); }
        catch (FormatException exception) { return new StackTrace(exception); }
    }

    [MethodImpl(Compiled)]
    static StackTrace Invoke(bool throws) =>
        (StackTrace)typeof(B0013).GetMethod("Outermost", BindingFlags.Static | BindingFlags.NonPublic).Invoke(null, new object[] { throws });

    static string Names(StackTrace trace) =>
        string.Join(" ", trace.GetFrames().Select(it => it.GetMethod()).Where(it => it?.DeclaringType == typeof(B0013)).Select(it => it.Name));

    public static void Check()
    {
        Equal("Current", Current());
        Equal(true, IsCaller());
        Equal(4, Reflect("B0013+Subject"));
        Equal("Inner Middle Outer Outermost Invoke Check", Names(Invoke(false)));
        Equal("Inner Middle Outer Outermost", Names(Invoke(true)));
    }
}

// Compiled code calls the runtime's own icalls and string constructors directly.
static unsafe class B0018
{
    [MethodImpl(Compiled)]
    static string Construct(char[] letters)
    {
        fixed (char* first = letters)
            return new string('-', letters.Length) + new string(letters) + new string(letters, 1, 2) + new string(first, 0, 1);
    }

    [MethodImpl(Compiled)]
    static double Call(int[] numbers, Array grid, ref long counter)
    {
        Buffer.BlockCopy(numbers, 0, numbers, 4, 4);
        Interlocked.Increment(ref counter);
        lock (numbers) return Math.Pow(numbers[1], 3) + grid.GetLength(1) + ((int[])numbers.Clone()).Length;
    }

    [MethodImpl(Compiled)] static int Length(Array array, int dimension) => array.GetLength(dimension);

    public static void Check()
    {
        long counter = uint.MaxValue;
        for (var i = 0; i < Often; i++)
        {
            Equal("---abcbca", Construct(new[] { 'a', 'b', 'c' }));
            Equal(8 + 7 + 2, Call(new[] { 2, 0 }, new byte[1, 7], ref counter));
        }
        Equal(uint.MaxValue + (long)Often, counter);
        Throws<ArgumentOutOfRangeException>(() => Construct(new[] { 'a' }));
        Throws<IndexOutOfRangeException>(() => Length(new int[1], 1));
    }
}
