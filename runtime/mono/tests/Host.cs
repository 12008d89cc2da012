// The managed half of host.c and host-calls.c.

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class TagAttribute : Attribute { }

class BrokenAttribute : Attribute
{
    public BrokenAttribute() { throw new FormatException(); }
}

[Tag, Obsolete]
unsafe class Sample
{
    public const int Literal = 1;
    public static long counter = 77;
    [Tag] public int inherited;
    public int* pointer;
    public List<int> numbers;
}

#pragma warning disable 612
class Derived : Sample { public int own; }

[Broken]
class Untouched { }

[StructLayout(LayoutKind.Explicit)]
struct Misaligned
{
    [FieldOffset(1)] public object reference;
}

[StructLayout(LayoutKind.Sequential)]
class Node
{
    public long value;
    public Node next;
}

class Oops : Exception { }

static class Host
{
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void Inspect();
    [MethodImpl(MethodImplOptions.InternalCall)] static extern Node NewNode(long value);

    static void Inspected() { Inspect(); }

    static object TargetOf(IntPtr handle) { return GCHandle.FromIntPtr(handle).Target; }

    static void AllocateMegabytes(int count)
    {
        for (var i = 0; i < count; i++) GC.KeepAlive(new byte[1 << 20]);
    }

    // One node comes back from an icall, and both go back through mono_runtime_invoke.
    static Node Pair(long value) { return new Node { value = value, next = NewNode(~value) }; }

    static Node Chain(int length)
    {
        Node head = null;
        while (length-- > 0) head = new Node { next = head };
        return head;
    }

    static float AddAndTakeAway(float large) { return large + 1 - large; }

    [DllImport("absent")] static extern void Absent();
    [DllImport("mathematics")] static extern double Root(double x);

    static void CallAbsentLibrary() { try { Absent(); } catch (DllNotFoundException) { } }

    static double Scale(int count, double by) { return count >= 0 ? count * by : throw new Oops(); }

    static void ThrowAndCatch() { try { throw new Oops(); } catch (Oops) { } }

    static void ThrowOnAnotherThread()
    {
        var thread = new Thread(() => Scale(-1, 0));
        thread.Start();
        thread.Join();
    }

    delegate int Closure();

    static List<Closure> closures = new List<Closure>();

    static IntPtr KeepClosureOf(int value)
    {
        closures.Add(() => value);
        return Marshal.GetFunctionPointerForDelegate(closures[closures.Count - 1]);
    }

    static void DropClosures()
    {
        closures.Clear();
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    [MethodImpl(MethodImplOptions.InternalCall)] static extern void Reenter();

    static int depth;

    static void Recurse() { depth++; Reenter(); }

    static int DepthOfOverflow()
    {
        depth = 0;
        try { Recurse(); } catch (StackOverflowException) { return depth; }
        return 0;
    }

    static volatile bool started, released;
    static readonly object gate = new object();

    static void Prepare() { started = released = false; }

    static void AwaitStart() { while (!started) Thread.Sleep(1); }

    static void ReadPipe()
    {
        started = true;
        if (Console.OpenStandardInput().ReadByte() != 'x') throw new Oops();
    }

    static void Wait()
    {
        started = true;
        lock (gate) while (!released) Monitor.Wait(gate);
    }

    static void Pulse() { lock (gate) Monitor.Pulse(gate); }

    static void Spin()
    {
        Thread.CurrentThread.Name = "spinner";
        while (!released) started = true;
    }
}
