// What the runtime has to do in either tier.

using System;
using System.IO;
using System.IO.MemoryMappedFiles;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static Tools;

// Threads, mmap and dlopen work, and the collector stops a thread in x86 code and scans its roots.
static class B0001
{
    [DllImport("engine")] static extern bool HoldString(IntPtr stage);

    public static void Check()
    {
        var path = Path.GetTempFileName();
        using (var file = MemoryMappedFile.CreateFromFile(path, FileMode.Open, null, 4096))
        using (var view = file.CreateViewAccessor())
        {
            var stage = view.SafeMemoryMappedViewHandle.DangerousGetHandle();
            var survived = false;
            var holder = new Thread(() => survived = HoldString(stage));
            holder.Start();
            while (view.ReadInt32(0) == 0) Thread.Yield();
            Collect();
            view.Write(0, 2);
            holder.Join();
            Equal(true, survived);
        }
        File.Delete(path);
    }
}

// The used size does not come from a walk of the heap, which would fault on pages that are hidden.
static class B0007
{
    [DllImport("engine")] static extern long UsedSizeWithout(IntPtr[] pages, int count);

    static unsafe IntPtr PageOf(long[] array) { fixed (long* first = array) return (IntPtr)((long)first & ~4095); }

    public static void Check()
    {
        // A walk would follow the free lists through the holes between these.
        var kept = Enumerable.Range(0, 1000).Select(_ => new long[100]).Where((_, i) => i % 2 == 0).ToArray();
        GC.Collect();
        var pages = kept.Select(PageOf).Distinct().ToArray();
        Equal(true, UsedSizeWithout(pages, pages.Length) > kept.Length * 800);
        GC.KeepAlive(kept);
    }
}

// Every thread runs the compiled code, whether it started before that was made or after.
static class B0002
{
    static readonly Barrier Turn = new Barrier(2);

    static int visits;

    static B0002()
    {
        new Thread(() => { for (;;) { Turn.SignalAndWait(); Visit(); Turn.SignalAndWait(); } }) { IsBackground = true }.Start();
    }

    class Finalizable { ~Finalizable() { Visit(); } }

    delegate void Callback();

    [DllImport("engine")] static extern void CallOnNewThread(Callback callback);

    // Its count of crossings is the count of visits that compiled code has made.
    [MethodImpl(Interpreted)] static void Witness() { Interlocked.Increment(ref visits); }

    [MethodImpl(Compiled)] static void Visit() { for (var i = 0; i < Often; i++) Witness(); }

    static void OnNewThread(ThreadStart start)
    {
        var thread = new Thread(start);
        thread.Start();
        thread.Join();
    }

    public static void Check()
    {
        visits = 0;
        Visit();
        Turn.SignalAndWait();
        Turn.SignalAndWait();
        OnNewThread(Visit);
        CallOnNewThread(Visit);
        Action pooled = Visit;
        pooled.EndInvoke(pooled.BeginInvoke(null, null));
        OnNewThread(() => new Finalizable());
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Equal(6 * Often, visits);
    }
}

// Inline allocation, thread statics and exceptions keep all 64 bits of an address.
static class B0020
{
    class Node { public Node next; public long value; }

    class Carrier : Exception { public Node load; }

    [ThreadStatic] static Node head;
    [ThreadStatic] static long sum;

    [MethodImpl(Compiled)] static void Push(long value) { head = new Node { next = head, value = value }; sum += value; }

    [MethodImpl(Compiled)] static object[] Assorted(int n) => new object[] { n, new byte[n], new long[n], new Node[n, 2] };

    [MethodImpl(Compiled)] static void Throw(Node load) { throw new Carrier { load = load }; }

    [MethodImpl(Compiled)]
    static Node Catch(Node load)
    {
        try { Throw(load); }
        catch (Carrier carrier) { Collect(); return carrier.load; }
        return null;
    }

    [MethodImpl(Compiled)] static unsafe long AddressOf(long[] array) { fixed (long* first = array) return (long)first; }

    static void CheckThread(long scale)
    {
        head = null;
        sum = 0;
        for (var i = 1; i <= Often; i++) Push(i * scale);
        long total = 0;
        for (var node = Catch(head); node != null; node = node.next) total += node.value;
        Equal(scale * Often * (Often + 1) / 2, total);
        Equal(total, sum);
    }

    public static void Check()
    {
        var other = new Thread(() => CheckThread(1L << 33));
        other.Start();
        CheckThread(-3);
        other.Join();

        var objects = Assorted(5);
        Collect();
        Equal("5 5 0 10", $"{objects[0]} {((byte[])objects[1]).Length} {((long[])objects[2]).Sum()} {((Node[,])objects[3]).Length}");
        var isHigh = Environment.GetEnvironmentVariable("LD_PRELOAD")?.EndsWith("libhigh.so") ?? false;
        Equal(true, AddressOf((long[])objects[2]) > (isHigh ? uint.MaxValue : 0));
    }
}
