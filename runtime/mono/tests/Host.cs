// The managed half of host.c.

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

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
}
