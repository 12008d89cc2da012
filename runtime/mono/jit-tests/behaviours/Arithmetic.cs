// Arithmetic at each width.

using System;
using System.Runtime.CompilerServices;
using static Tools;

// A negative 32-bit constant is sign-extended in pointer arithmetic.
static unsafe class B0004
{
    [MethodImpl(Compiled)] static long Before(long* place) => place[-1] + *(place - 2);

    [MethodImpl(Compiled)] static int Sum(int* last, int count) { var sum = 0; for (; count-- > 0; last += -1) sum += *last; return sum; }

    [MethodImpl(Compiled)] static void ClearMiddle(Array array) { Array.Clear(array, 1, array.Length - 2); }

    public static void Check()
    {
        var longs = new[] { 1L << 40, 2, 3 };
        fixed (long* last = &longs[2]) Equal((1L << 40) + 2, Before(last));
        Equal(2, B0004Il.Previous(ref longs[2]));
        Equal(1L << 40, B0004Il.Displace(ref longs[2], -16));
        fixed (int* first = new[] { 1, 20, 300 }) Equal(321, Sum(first + 2, 3));

        for (var length = 2; length < 40; length++)
        {
            var objects = new object[length];
            for (var i = 0; i < length; i++) objects[i] = "x";
            ClearMiddle(objects);
            Equal("xx", string.Concat(objects));
        }
    }
}

// Checked add, subtract and multiply; unsigned to double.
static class B0008
{
    [MethodImpl(Compiled)] static int Add(int a, int b) => checked(a + b);
    [MethodImpl(Compiled)] static int Subtract(int a, int b) => checked(a - b);
    [MethodImpl(Compiled)] static int Multiply(int a, int b) => checked(a * b);
    [MethodImpl(Compiled)] static uint AddUnsigned(uint a, uint b) => checked(a + b);
    [MethodImpl(Compiled)] static uint SubtractUnsigned(uint a, uint b) => checked(a - b);
    [MethodImpl(Compiled)] static uint MultiplyUnsigned(uint a, uint b) => checked(a * b);
    [MethodImpl(Compiled)] static long AddLong(long a, long b) => checked(a + b);
    [MethodImpl(Compiled)] static long SubtractLong(long a, long b) => checked(a - b);
    [MethodImpl(Compiled)] static ulong AddUnsignedLong(ulong a, ulong b) => checked(a + b);
    [MethodImpl(Compiled)] static ulong SubtractUnsignedLong(ulong a, ulong b) => checked(a - b);
    [MethodImpl(Compiled)] static double Real(uint a) => a;
    [MethodImpl(Compiled)] static double RealOfLong(ulong a) => a;

    public static void Check()
    {
        Equal(int.MaxValue, Add(int.MaxValue - 1, 1));
        Equal(-1, Add(int.MinValue, int.MaxValue));
        Throws<OverflowException>(() => Add(int.MaxValue, 1));
        Throws<OverflowException>(() => Add(int.MinValue, -1));
        Equal(int.MaxValue, Subtract(-1, int.MinValue));
        Throws<OverflowException>(() => Subtract(0, int.MinValue));
        Equal(int.MinValue, Multiply(-65536, 32768));
        Throws<OverflowException>(() => Multiply(65536, 32768));
        Throws<OverflowException>(() => Multiply(int.MinValue, -1));

        Equal(uint.MaxValue, AddUnsigned(1u << 31, int.MaxValue));
        Throws<OverflowException>(() => AddUnsigned(uint.MaxValue, 1));
        Equal(int.MaxValue, (int)SubtractUnsigned(1u << 31, 1));
        Throws<OverflowException>(() => SubtractUnsigned(0, 1));
        Equal(uint.MaxValue, MultiplyUnsigned(65535, 65537));
        Throws<OverflowException>(() => MultiplyUnsigned(65536, 65536));

        Equal(1L << 31, AddLong(int.MaxValue, 1));
        Throws<OverflowException>(() => AddLong(long.MaxValue, 1));
        Equal(long.MaxValue, SubtractLong(-1, long.MinValue));
        Throws<OverflowException>(() => SubtractLong(long.MinValue, 1));
        Equal(1ul << 63, AddUnsignedLong(long.MaxValue, 1));
        Throws<OverflowException>(() => AddUnsignedLong(ulong.MaxValue, 1));
        Equal(1ul, SubtractUnsignedLong(1ul << 63, long.MaxValue));
        Throws<OverflowException>(() => SubtractUnsignedLong(1, 2));

        Equal(4294967295.0, Real(uint.MaxValue));
        Equal(18446744073709551616.0, RealOfLong(ulong.MaxValue));
        // Just over half way, which is lost if the lowest bit is shifted out before rounding.
        Equal(9223372036854777856.0, RealOfLong((1ul << 63) + 1025));
    }
}

// `stackalloc`; checked 64-bit multiply.
static unsafe class B0016
{
    [MethodImpl(Compiled)] static long Multiply(long a, long b) => checked(a * b);
    [MethodImpl(Compiled)] static ulong MultiplyUnsigned(ulong a, ulong b) => checked(a * b);

    // Each level's blocks start out zero, and are not disturbed by the levels below.
    [MethodImpl(Compiled)]
    static int Nest(int depth)
    {
        int* numbers = stackalloc int[depth + 1];
        byte* bytes = stackalloc byte[3];
        for (var i = 0; i <= depth; i++) numbers[i] += i;
        bytes[2] += 1;
        var sum = depth == 0 ? 0 : Nest(depth - 1);
        for (var i = 0; i <= depth; i++) sum += numbers[i];
        return sum + bytes[2];
    }

    [MethodImpl(Compiled)]
    static long Place(bool throws)
    {
        byte* block = stackalloc byte[1000];
        if (throws) throw new FormatException();
        return (long)block;
    }

    [MethodImpl(Compiled)]
    static bool IsFreedEitherWay()
    {
        var first = Place(false);
        try { Place(true); } catch (FormatException) { }
        return Place(false) == first;
    }

    static int rounds;

    public static void Check()
    {
        Equal(1540 + 21, Nest(20));
        // A block's place may change with its method's tier.
        Equal(true, IsFreedEitherWay() || ++rounds < 15);

        Equal(long.MinValue, Multiply(-1L << 32, 1L << 31));
        Equal(0, Multiply(long.MinValue, 0));
        Equal(9223372030926249001, Multiply(-3037000499, -3037000499));
        Throws<OverflowException>(() => Multiply(3037000500, 3037000500));
        Throws<OverflowException>(() => Multiply(1L << 32, 1L << 32));
        Throws<OverflowException>(() => Multiply(long.MinValue, -1));
        Throws<OverflowException>(() => Multiply(-1, long.MinValue));
        Equal(ulong.MaxValue, MultiplyUnsigned(uint.MaxValue, (1ul << 32) + 1));
        Throws<OverflowException>(() => MultiplyUnsigned(1ul << 63, 2));
    }
}

// A 32-bit load that is used twice is widened where 64 bits are needed.
static unsafe class B0019
{
    class Cursor { public int signed; public uint unsigned; }

    [MethodImpl(Compiled)] static long Both(Cursor cursor) => (cursor.signed + 1) + ((long)cursor.signed << 32);

    [MethodImpl(Compiled)] static long BothUnsigned(Cursor cursor) => (int)cursor.unsigned + (long)cursor.unsigned;

    [MethodImpl(Compiled)] static int Index(Cursor cursor, int* place) => cursor.signed < 0 ? place[cursor.signed] * cursor.signed : 0;

    [MethodImpl(Compiled)] static long Last(long[] array) => array[array.Length - 1] + array.LongLength + array.Length;

    public static void Check()
    {
        var cursor = new Cursor { signed = -2, unsigned = uint.MaxValue };
        Equal(-1 - (2L << 32), Both(cursor));
        Equal(uint.MaxValue - 1L, BothUnsigned(cursor));
        fixed (int* first = new[] { 7, 8, 9 }) Equal(-14, Index(cursor, first + 2));
        Equal((1L << 40) + 4, Last(new[] { 0, 1L << 40 }));
        Equal((1L << 40) - 4, (long)B0019Il.AddTwice(ref cursor.signed, (IntPtr)(1L << 40)));
    }
}

// A call's result takes its destination's width.
static class B0021
{
    [MethodImpl(Compiled)] static sbyte Signed(int value) => (sbyte)value;
    [MethodImpl(Compiled)] static ushort Unsigned(int value) => (ushort)value;
    [MethodImpl(Compiled)] static float Single(int value) => value / 3f;
    [MethodImpl(Interpreted)] static sbyte SignedInInterpreter(int value) => (sbyte)value;
    [MethodImpl(Interpreted)] static uint UnsignedInInterpreter(int value) => (uint)value;

    [MethodImpl(Compiled)] static long Whole(int value) => (long)Signed(value) + Unsigned(value) + SignedInInterpreter(value) + UnsignedInInterpreter(value);

    [MethodImpl(Compiled)] static double Double(int value) => Single(value);

    public static void Check()
    {
        Equal(-2L + 65534 - 2 + 4294967294, Whole(-2));
        Equal(0.3333333432674408, Double(1));
        Equal(-5, (long)B0021Il.IntoNative(-5));
        Equal(0x34, B0021Il.IntoByte(0x1234));
    }
}

// Negate, not, divide, conversions and `switch` work at their operand's width.
static class B0022
{
    [MethodImpl(Compiled)] static long Negate(int a, long b) => (uint)-a + -b;
    [MethodImpl(Compiled)] static long Not(int a, long b) => (uint)~a + ~b;
    [MethodImpl(Compiled)] static int Divide(int a, int b) => a / b;
    [MethodImpl(Compiled)] static long DivideLong(long a, long b) => a / b;

    [MethodImpl(Compiled)]
    static int Switch(long value)
    {
        switch (value)
        {
            case 0: return 10;
            case 1: return 11;
            case 2: return 12;
            case 3: return 13;
            default: return -1;
        }
    }

    static IntPtr Native(long value) => (IntPtr)value;

    public static void Check()
    {
        const long Large = 5L << 32;
        Equal(uint.MaxValue - Large, Negate(1, Large));
        Equal(uint.MaxValue - Large - 1, Not(0, Large));
        Equal(-3, Divide(-7, 2));
        Throws<ArithmeticException>(() => Divide(int.MinValue, -1));
        Throws<DivideByZeroException>(() => Divide(1, 0));
        Equal(1L << 31, DivideLong(int.MinValue, -1));
        Equal(5, DivideLong(Large, 1L << 32));
        Throws<ArithmeticException>(() => DivideLong(long.MinValue, -1));
        Equal("12 -1 -1", $"{Switch(2)} {Switch(Large + 2)} {Switch(-1)}");

        Equal(Native(-Large), B0022Il.Negate(Native(Large)));
        Equal(Native(~Large), B0022Il.Not(Native(Large)));
        Equal(Native(-Large / 3), B0022Il.Divide(Native(-Large), Native(3)));
        Equal(Native(long.MaxValue), B0022Il.DivideUnsigned(Native(-1), Native(2)));
        Equal(Native(7), B0022Il.Remainder(Native(Large + 7), Native(1L << 32)));
        Equal(Large + 0.0, B0022Il.ToDouble(Native(Large)));
        Equal(-1, B0022Il.ToInt16(Native(Large + 0xffff)));
        Equal(Native(uint.MaxValue), B0022Il.ToUnsigned(-1));
        Equal(-3, B0022Il.ToInt32Checked(Native(-3)));
        Throws<OverflowException>(() => B0022Il.ToInt32Checked(Native(Large)));
        Equal("11 -1 -1", $"{B0022Il.Switch(Native(1))} {B0022Il.Switch(Native(2))} {B0022Il.Switch(Native(-1))}");
    }
}
