// What the collector, the interpreter and native code do with a compiled method's frame, unseen by its code.

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static Tools;

static class AddressFromHandler
{
    [MethodImpl(Interpreted)]
    static void Fail() => throw new InvalidOperationException();

    [MethodImpl(Compiled)]
    static unsafe long Sum()
    {
        long count = 0, sum = 0;
        long* place = null;
        try { Fail(); } catch (InvalidOperationException) { place = &count; }
        for (var i = 0; i < Often; i++)
        {
            ++*place;
            sum += count;
        }
        return sum;
    }

    public static void Check() => Equal(Often * (Often + 1L) / 2, Sum());
}

static class WriteFromFilter
{
    // The exception of the `finally` replaces the one that the caller's filter has accepted.
    [MethodImpl(Interpreted)]
    static void FailAndRecover()
    {
        try
        {
            try { throw new InvalidOperationException(); }
            finally { throw new ArgumentException(); }
        }
        catch (ArgumentException) { }
    }

    [MethodImpl(Compiled)]
    static int Count(int filtered)
    {
        try
        {
            FailAndRecover();
            return filtered;
        }
        catch (InvalidOperationException) when (++filtered > 0) { return -1; }
    }

    public static void Check() => Equal(8, Count(7));
}

// Objects that only a frame keeps alive.
static class Watched
{
    static WeakReference watched;

    // On a thread of its own, so that no stale copy is left on this one's stacks.
    public static void Make<T>(T[] holder, Func<T> make)
    {
        var maker = new Thread(() => watched = new WeakReference(holder[0] = make()));
        maker.Start();
        maker.Join();
    }

    [MethodImpl(Interpreted)]
    public static bool Survives()
    {
        Collect();
        return watched.IsAlive;
    }
}

static class FixedArray
{
    [MethodImpl(Compiled)]
    static unsafe bool Hold(long[][] holder)
    {
        fixed (long* unused = &holder[0][0])
        {
            holder[0] = null;
            return Watched.Survives();
        }
    }

    public static void Check()
    {
        var holder = new long[1][];
        Watched.Make(holder, () => new long[10]);
        Equal(true, Hold(holder));
    }
}

static class MarshalledDelegate
{
    delegate void Callback();

    static bool survived;

    [DllImport("engine")] static extern void CallOnNewThread(Callback callback);

    class Target { public void Observe() => survived = Watched.Survives(); }

    [MethodImpl(Compiled)]
    static void Pass(Callback[] holder)
    {
        var callback = holder[0];
        holder[0] = null;
        CallOnNewThread(callback);
    }

    public static void Check()
    {
        var holder = new Callback[1];
        Watched.Make(holder, () => new Callback(new Target().Observe));
        survived = false;
        Pass(holder);
        Equal(true, survived);
    }
}

static class Aborts
{
    static int progress;

    [MethodImpl(Interpreted)]
    static void Abort() => Thread.CurrentThread.Abort();

    [MethodImpl(Compiled)]
    static void LoopInHandler()
    {
        try { Abort(); }
        catch (ThreadAbortException) { for (var i = 0; i < Often; i++) progress++; }
        progress = -1;
    }

    [MethodImpl(Compiled)]
    static void FinallyAfterHandler()
    {
        try { Abort(); }
        catch (ThreadAbortException) { progress++; }
        finally { progress += 10; }
        progress = -1;
    }

    static int ProgressOf(Action method)
    {
        progress = 0;
        try { method(); } catch (ThreadAbortException) { Thread.ResetAbort(); }
        return progress;
    }

    public static void Check()
    {
        Equal(Often, ProgressOf(LoopInHandler));
        Equal(11, ProgressOf(FinallyAfterHandler));
    }
}

static class ComputedTarget
{
    delegate int Unary(int value);

    static readonly Unary Twice = value => 2 * value, Negate = value => -value;

    static long AddressOf(Unary function) => (long)Marshal.GetFunctionPointerForDelegate(function);

    public static void Check()
    {
        Equal(14, ComputedTargetIl.CallAfter(AddressOf(Twice) - 1, 7));
        Equal(-7, ComputedTargetIl.CallAfter(AddressOf(Negate) - 1, 7));
    }
}

static unsafe class InlinedStackalloc
{
    [MethodImpl(Interpreted)]
    static void Scribble()
    {
        var other = stackalloc long[4];
        for (var i = 0; i < 4; i++) other[i] = -1;
    }

    [MethodImpl(Compiled)]
    static long Keep(long value)
    {
        var kept = stackalloc long[4];
        kept[0] = InlinedStackallocIl.Unreached(value);
        Scribble();
        return kept[0];
    }

    public static void Check()
    {
        for (var i = 0L; i < Often; i++) Equal(i, Keep(i));
    }
}
