// The behaviours' methods that C# cannot express.

.assembly extern mscorlib { .publickeytoken = (B7 7A 5C 56 19 34 E0 89) .ver 4:0:0:0 }
.assembly Intermediate { }

.class public abstract sealed B0004Il extends [mscorlib]System.Object
{
    // What Unsafe.Add(ref place, -1) is, once inlined.
    .method public static int64 Previous(int64& place) noinlining
    { ldarg.0 ldc.i4.m1 sizeof int64 conv.i mul add ldind.i8 ret }

    .method public static int64 Displace(int64& place, int32 bytes) noinlining
    { ldarg.0 ldc.i4.s -8 add ldarg.1 add ldc.i4.s -8 sub ldind.i8 ret }
}

.class public abstract sealed B0011Il extends [mscorlib]System.Object
{
    // Makes `first` refer to what `second` does, and stores through it.
    .method public static void Redirect(int64& first, int64& second, int64 amount) noinlining
    { ldarga.s first ldarg.1 stind.i ldarg.0 ldarg.2 stind.i8 ret }
}

.class public abstract sealed B0019Il extends [mscorlib]System.Object
{
    .method public static native int AddTwice(int32& place, native int start) noinlining
    { ldarg.0 ldind.i4 dup ldarg.1 add add ret }
}

.class public abstract sealed B0021Il extends [mscorlib]System.Object
{
    .method static int32 Integer(int32 a) noinlining { ldarg.0 ret }

    .method public static native int IntoNative(int32 a) noinlining
    {
        .locals init (native int wide)
        ldc.i8 0x500000000 conv.i stloc.0
        ldarg.0 call int32 B0021Il::Integer(int32) stloc.0 ldloc.0 ret
    }

    .method public static int32 IntoByte(int32 a) noinlining
    {
        .locals init (uint8 narrow)
        ldarg.0 call int32 B0021Il::Integer(int32) stloc.0 ldloc.0 ret
    }
}

.class public abstract sealed B0022Il extends [mscorlib]System.Object
{
    .method public static native int Negate(native int a) noinlining { ldarg.0 neg ret }

    .method public static native int Not(native int a) noinlining { ldarg.0 not ret }

    .method public static native int Divide(native int a, native int b) noinlining { ldarg.0 ldarg.1 div ret }

    .method public static native int DivideUnsigned(native int a, native int b) noinlining { ldarg.0 ldarg.1 div.un ret }

    .method public static native int Remainder(native int a, native int b) noinlining { ldarg.0 ldarg.1 rem ret }

    .method public static float64 ToDouble(native int a) noinlining { ldarg.0 conv.r8 ret }

    .method public static int32 ToInt16(native int a) noinlining { ldarg.0 conv.i2 ret }

    .method public static native int ToUnsigned(int32 a) noinlining { ldarg.0 conv.u ret }

    .method public static int32 ToInt32Checked(native int a) noinlining { ldarg.0 conv.ovf.i4 ret }

    .method public static int32 Switch(native int a) noinlining
    {
        ldarg.0 switch (Zero, One) ldc.i4.m1 ret
        Zero: ldc.i4.s 10 ret
        One: ldc.i4.s 11 ret
    }
}

.class public abstract sealed ComputedTargetIl extends [mscorlib]System.Object
{
    .method public static int32 CallAfter(int64 address, int32 a) noinlining
    { ldarg.1 ldarg.0 ldc.i8 1 add conv.i calli unmanaged cdecl int32(int32) ret }
}

.class public abstract sealed InlinedStackallocIl extends [mscorlib]System.Object
{
    .method public static int64 Unreached(int64 a)
    {
        ldc.i4.0 brfalse Done
        ldc.i4.8 localloc pop
        Done: ldarg.0 ret
    }
}
