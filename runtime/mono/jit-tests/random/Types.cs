// The types of variables, and how the evaluation stack holds each.

using System;
using System.Linq;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

static class Types
{
    public static readonly Type I4 = typeof(int), I8 = typeof(long), Native = typeof(IntPtr);
    public static readonly Type R4 = typeof(float), R8 = typeof(double), Hash = typeof(long).MakeByRefType();

    static readonly (Type type, Type onStack, OpCode convert, OpCode load, OpCode store)[] Table =
    {
        (typeof(sbyte), I4, Conv_I1, Ldind_I1, Stind_I1),
        (typeof(byte), I4, Conv_U1, Ldind_U1, Stind_I1),
        (typeof(short), I4, Conv_I2, Ldind_I2, Stind_I2),
        (typeof(ushort), I4, Conv_U2, Ldind_U2, Stind_I2),
        (I4, I4, Conv_I4, Ldind_I4, Stind_I4),
        (typeof(uint), I4, Conv_U4, Ldind_U4, Stind_I4),
        (I8, I8, Conv_I8, Ldind_I8, Stind_I8),
        (typeof(ulong), I8, Conv_U8, Ldind_I8, Stind_I8),
        (Native, Native, Conv_I, Ldind_I, Stind_I),
        (typeof(UIntPtr), Native, Conv_U, Ldind_I, Stind_I),
        (R4, R4, Conv_R4, Ldind_R4, Stind_R4),
        (R8, R8, Conv_R8, Ldind_R8, Stind_R8),
    };

    public static readonly Type[] Integers = { I4, I4, I8, Native }, Numbers = { I4, I4, I8, Native, R4, R8 };
    public static readonly Type[] Scalars = Table.Select(row => row.type).ToArray();
    public static readonly Type[] Structs = { typeof(Small), typeof(Floats), typeof(Wide) };
    public static readonly Type[] All = Scalars.Concat(Structs).ToArray();

    public static bool IsStruct(this Type type) => !type.IsPrimitive;

    public static bool IsReal(this Type type) => type == R4 || type == R8;

    public static Type OnStack(this Type type) => type.IsStruct() ? type : Table[Row(type)].onStack;

    public static OpCode Convert(this Type type) => Table[Row(type)].convert;

    public static OpCode LoadIndirect(this Type type) => Table[Row(type)].load;

    public static OpCode StoreIndirect(this Type type) => Table[Row(type)].store;

    static int Row(Type type) => Array.IndexOf(Scalars, type);
}
