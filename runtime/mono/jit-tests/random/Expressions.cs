// Code that pushes one value.

using System;
using System.Linq;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;
using static Types;

partial class Body
{
    static readonly OpCode[] Branches = { Beq, Bne_Un, Blt, Blt_Un, Ble, Ble_Un, Bgt, Bgt_Un, Bge, Bge_Un };

    // `type` is one that the stack has.
    void Value(Type type, int depth)
    {
        var choice = depth == 0 ? 0 : chance.Below(12);
        if (choice == 1) Choose(type, depth - 1);
        else if (choice == 2 && Call(type, depth - 1)) return;
        else if (choice < 4 || type.IsStruct()) Leaf(type);
        else if (choice < 7) Convert(type, depth - 1);
        else if (choice == 7 && type == I4) Compare(depth - 1);
        else if (type.IsReal()) RealOperation(type, depth - 1);
        else IntegerOperation(type, depth - 1);
    }

    // A call need not narrow an argument or a result, so this does, as a C# compiler would.
    void Exactly(Type type, int depth)
    {
        Value(type.OnStack(), depth);
        Narrow(type);
    }

    void Leaf(Type type)
    {
        var known = places.Where(place => place.type.OnStack() == type).ToList();
        if (known.Count > 0 && !chance.OneIn(4)) chance.Of(known).load();
        else Constant(type);
    }

    void Constant(Type type)
    {
        if (type == I4) il.Emit(Ldc_I4, (int)chance.Integer());
        else if (type == I8) il.Emit(Ldc_I8, chance.Integer());
        else if (type == R4) il.Emit(Ldc_R4, (float)chance.Real());
        else if (type == R8) il.Emit(Ldc_R8, chance.Real());
        else if (type.IsStruct()) il.Emit(Ldloc, Declare(type));
        else
        {
            Constant(chance.Among(I4, I8));
            il.Emit(chance.Among(Conv_I, Conv_U));
        }
    }

    void Mask(int bits)
    {
        il.Emit(Ldc_I4, bits);
        il.Emit(And);
    }

    void IntegerOperation(Type type, int depth)
    {
        Value(type, depth);
        var choice = chance.Below(10);
        if (choice == 0) il.Emit(chance.Among(Neg, Not));
        else if (choice < 3)
        {
            Value(I4, depth);
            Mask(type == I4 ? 31 : 63);
            il.Emit(chance.Among(Shl, Shr, Shr_Un));
        }
        else if (choice < 5)
        {
            Value(type, depth);
            if (!TakesRisk()) MakeSafeDivisor(type);
            il.Emit(chance.Among(Div, Div_Un, Rem, Rem_Un));
        }
        else if (TakesRisk())
        {
            Value(type, depth);
            il.Emit(chance.Among(Add_Ovf, Add_Ovf_Un, Sub_Ovf, Sub_Ovf_Un, Mul_Ovf, Mul_Ovf_Un));
        }
        else
        {
            if (chance.OneIn(10)) il.Emit(Dup);
            else Value(type == Native && chance.OneIn(2) ? I4 : type, depth);
            il.Emit(chance.Among(OpCodes.Add, OpCodes.Add, Sub, Mul, And, Or, Xor));
        }
    }

    // Neither 0 nor -1 has bit 1 set and bit 0 clear.
    void MakeSafeDivisor(Type type)
    {
        Combine(type, Or, 2);
        Combine(type, And, ~1);
    }

    void Combine(Type type, OpCode operation, int constant)
    {
        il.Emit(Ldc_I4, constant);
        il.Emit(type.Convert());
        il.Emit(operation);
    }

    void RealOperation(Type type, int depth)
    {
        Value(type, depth);
        if (chance.OneIn(6))
        {
            // Mono's interpreter takes ckfinite's operand for a double.
            il.Emit(type == R8 && TakesRisk() ? Ckfinite : Neg);
            return;
        }
        Value(type, depth);
        il.Emit(chance.Among(OpCodes.Add, OpCodes.Add, Sub, Sub, Mul, Mul, Div, Rem));
    }

    void Convert(Type type, int depth)
    {
        var from = chance.Of(Numbers);
        Value(from, depth);
        // Mono's interpreter has no conv.u for a float.
        if (from == R4 && type == Native) il.Emit(Conv_R8);
        if (type.IsReal() && !from.IsReal() && chance.OneIn(2)) il.Emit(Conv_R_Un);
        if (type.IsReal() || !TakesRisk()) Truncate(from, chance.Of(Scalars.Where(it => it.OnStack() == type).ToList()));
        else if (from.IsReal() || chance.OneIn(2)) il.Emit(CheckedConversion(type));
        else il.Emit(CheckedConversionOfUnsigned(type));
    }

    void Truncate(Type from, Type to)
    {
        // Beyond an int's range gex does as Mono's x86 JIT does, and the oracle is its interpreter.
        if (from.IsReal() && (to == typeof(byte) || to == typeof(ushort))) Combine(from, Rem, 1 << 30);
        il.Emit(to.Convert());
    }

    OpCode CheckedConversion(Type type) =>
        type == I8 ? chance.Among(Conv_Ovf_I8, Conv_Ovf_U8) :
        type == Native ? chance.Among(Conv_Ovf_I, Conv_Ovf_U) :
        chance.Among(Conv_Ovf_I1, Conv_Ovf_U1, Conv_Ovf_I2, Conv_Ovf_U2, Conv_Ovf_I4, Conv_Ovf_U4);

    // Mono's interpreter does not check conv.ovf.i.un.
    OpCode CheckedConversionOfUnsigned(Type type) =>
        type == I8 ? chance.Among(Conv_Ovf_I8_Un, Conv_Ovf_U8_Un) :
        type == Native ? Conv_Ovf_U_Un :
        chance.Among(Conv_Ovf_I1_Un, Conv_Ovf_U1_Un, Conv_Ovf_I2_Un, Conv_Ovf_U2_Un, Conv_Ovf_I4_Un, Conv_Ovf_U4_Un);

    void Operands(int depth)
    {
        var type = chance.Of(Numbers);
        Value(type, depth);
        Value(type, depth);
    }

    void Compare(int depth)
    {
        Operands(depth);
        il.Emit(chance.Among(Ceq, Clt, Clt_Un, Cgt, Cgt_Un));
    }

    void MaybeBranch(Label target, int depth)
    {
        if (chance.OneIn(4))
        {
            Value(chance.Of(Integers), depth);
            il.Emit(chance.Among(Brtrue, Brfalse), target);
            return;
        }
        Operands(depth);
        il.Emit(chance.Of(Branches), target);
    }

    void Either(int depth, Action first, Action second)
    {
        Label otherwise = il.DefineLabel(), end = il.DefineLabel();
        MaybeBranch(otherwise, depth);
        first();
        il.Emit(Br, end);
        il.MarkLabel(otherwise);
        second();
        il.MarkLabel(end);
    }

    void Choose(Type type, int depth) { Either(depth, () => Value(type, depth), () => Value(type, depth)); }

    bool Call(Type type, int depth)
    {
        var fitting = shared.helpers.Where(it => it.result.OnStack() == type).ToList();
        if (fitting.Count == 0 || isInFilter) return false;
        var helper = chance.Of(fitting);
        il.Emit(Ldarg_0);
        foreach (var parameter in helper.parameters) Exactly(parameter, depth);
        il.Emit(OpCodes.Call, helper.method);
        return true;
    }
}
