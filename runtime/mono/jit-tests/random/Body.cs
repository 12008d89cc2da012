// A method's statements. Its first parameter is the hash, and every loop in it ends.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;
using static Types;

partial class Body
{
    const int ValueDepth = 3, StatementDepth = 4;

    static readonly Type[] Thrown = { typeof(FormatException), typeof(OverflowException), typeof(DivideByZeroException) };
    static readonly Type[] Caught = Thrown.Append(typeof(ArithmeticException)).Append(typeof(Exception)).ToArray();

    readonly ILGenerator il;
    readonly Chance chance;
    readonly Shared shared;

    // A method with no clauses is compiled differently, so some have none.
    readonly bool hasClauses;
    int clauseDepth;
    bool isRun, isInFilter, mayRethrow;

    // The ends of the enclosing statements that a jump may go to, each with its clause depth.
    List<(Label label, int clauseDepth)> exits = new List<(Label, int)>();

    public Body(ILGenerator il, Chance chance, Shared shared, Type[] parameters)
    {
        this.il = il;
        this.chance = chance;
        this.shared = shared;
        hasClauses = !chance.OneIn(3);
        for (var i = 0; i < parameters.Length; i++) AddArgument(parameters[i], (byte)(i + 1));
    }

    public void Write(int statements, Type result)
    {
        isRun = result == typeof(void);
        for (var i = 0; i < statements; i++) AddLocal(chance.Of(All));
        if (isRun)
        {
            shared.fields.ForEach(AddStatic);
            AddArray(chance.Of(Scalars.Where(it => it.OnStack() != I4).ToList()));
        }
        for (var i = 0; i < statements; i++) Statement(isRun ? Math.Min(statements, StatementDepth) : 1);
        if (isRun)
            foreach (var place in places.Where(it => !it.type.IsStruct())) Note(place.type.OnStack(), place.load);
        else Exactly(result, 2);
        il.Emit(Ret);
    }

    // Whether to do something that may throw. Outside a `try` that would end most programs early.
    bool TakesRisk() => !isInFilter && chance.OneIn(clauseDepth > 0 ? 4 : 60);

    void Note(Type type, Action value)
    {
        il.Emit(Ldarg_0);
        value();
        if (type.IsReal())
        {
            il.Emit(Conv_R8);
            il.Emit(OpCodes.Call, typeof(Support).GetMethod(nameof(Support.Bits)));
        }
        il.Emit(Conv_I8);
        il.Emit(Ldarg_0);
        il.Emit(Ldind_I8);
        il.Emit(Ldc_I8, 1000003L);
        il.Emit(Mul);
        il.Emit(OpCodes.Add);
        il.Emit(Stind_I8);
    }

    void NoteValue()
    {
        var type = chance.Of(Numbers);
        Note(type, () => Value(type, ValueDepth));
    }

    void Block(int depth)
    {
        for (var count = 1 + chance.Below(2); count > 0; count--) Statement(depth);
    }

    void Statement(int depth)
    {
        var choice = chance.Below(depth == 0 ? 8 : 16);
        if (choice < 2) NoteValue();
        else if (choice == 2) Sometimes(Jump);
        else if (choice == 3 && clauseDepth > 0) Sometimes(Throw);
        else if (choice == 4 && places.Any(IsAddressedInteger)) PassAddress();
        else if (choice == 8) Either(2, () => Block(depth - 1), () => Block(depth - 1));
        else if (choice == 9 || choice == 10) Breakable(() => Loop(depth - 1));
        else if (choice == 11) Breakable(() => Switch(depth - 1));
        else if (choice >= 12 && hasClauses) Breakable(() => Try(depth - 1));
        else Assign();
    }

    void Assign()
    {
        var place = chance.Of(places);
        place.store(() => Value(place.type.OnStack(), ValueDepth));
    }

    static bool IsAddressedInteger(Place place) => place.address != null && place.type == I4;

    void PassAddress()
    {
        chance.Of(places.Where(IsAddressedInteger).ToList()).address();
        Value(I4, 1);
        il.Emit(OpCodes.Call, typeof(Support).GetMethod(nameof(Support.AddInInterpreter)));
    }

    void Sometimes(Action statement)
    {
        var end = il.DefineLabel();
        MaybeBranch(end, 1);
        statement();
        Mark(end);
    }

    // A label at the very end of a clause would lie outside it.
    void Mark(Label label)
    {
        il.MarkLabel(label);
        il.Emit(Nop);
    }

    void Breakable(Action statement)
    {
        var end = il.DefineLabel();
        exits.Add((end, clauseDepth));
        statement();
        exits.RemoveAt(exits.Count - 1);
        Mark(end);
    }

    void Jump()
    {
        if (exits.Count == 0) return;
        var exit = chance.Of(exits);
        il.Emit(exit.clauseDepth == clauseDepth ? Br : Leave, exit.label);
    }

    void Throw()
    {
        if (mayRethrow) il.Emit(Rethrow);
        else il.ThrowException(chance.Of(Thrown));
    }

    void Loop(int depth)
    {
        var (counter, top) = (il.DeclareLocal(I4), il.DefineLabel());
        il.Emit(Ldc_I4, 1 + chance.Below(4));
        il.Emit(Stloc, counter);
        il.MarkLabel(top);
        Block(depth);
        il.Emit(Ldloc, counter);
        il.Emit(Ldc_I4_1);
        il.Emit(Sub);
        il.Emit(Dup);
        il.Emit(Stloc, counter);
        il.Emit(Brtrue, top);
    }

    void Switch(int depth)
    {
        var cases = chance.Several(3, il.DefineLabel);
        Value(I4, 2);
        if (!chance.OneIn(4)) Mask(3);
        il.Emit(OpCodes.Switch, chance.Several(5, () => chance.Of(cases)));
        foreach (var label in cases)
        {
            NoteValue();
            il.MarkLabel(label);
            Statement(depth);
            if (chance.OneIn(2)) Sometimes(Jump);
        }
    }

    void Try(int depth)
    {
        var (outerExits, couldRethrow) = (exits, mayRethrow);
        clauseDepth++;
        mayRethrow = false;
        il.BeginExceptionBlock();
        Block(depth);
        var kind = chance.Below(6);
        // An outermost clause that let exceptions through would end most programs early.
        if (clauseDepth == 1) Catch(typeof(Exception), 0);
        else if (kind == 0) foreach (var type in chance.Several(2, () => chance.Of(Caught))) Catch(type, depth);
        else if (kind == 1) Filter(depth);
        else
        {
            if (kind == 2) il.BeginFaultBlock(); else il.BeginFinallyBlock();
            exits = new List<(Label, int)>();
            NoteValue();
            // Mono's interpreter may lose its way after a `try` in a fault block.
            Statement(kind == 2 ? 0 : depth);
        }
        il.EndExceptionBlock();
        clauseDepth--;
        (exits, mayRethrow) = (outerExits, couldRethrow);
    }

    void Catch(Type type, int depth)
    {
        il.BeginCatchBlock(type);
        NoteException();
        mayRethrow = true;
        if (clauseDepth > 1) Statement(depth);
    }

    void Filter(int depth)
    {
        il.BeginExceptFilterBlock();
        NoteException();
        // Mono's interpreter runs a filter on a copy of the frame, which older addresses miss.
        var all = places;
        (isInFilter, places) = (true, all.Where(it => it.address == null).ToList());
        Assign();
        Compare(1);
        (isInFilter, places) = (false, all);
        Catch(null, depth);
    }

    void NoteException()
    {
        var code = il.DeclareLocal(I4);
        il.Emit(OpCodes.Call, typeof(Support).GetMethod(nameof(Support.Code)));
        il.Emit(Stloc, code);
        Note(I4, () => il.Emit(Ldloc, code));
    }
}
