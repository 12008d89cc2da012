// A method's variables, and the ways in which each can be read and written.

using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

// What a program's methods have in common.
class Shared
{
    public readonly List<FieldInfo> fields = new List<FieldInfo>();
    public readonly List<(MethodInfo method, Type[] parameters, Type result)> helpers = new List<(MethodInfo, Type[], Type)>();
}

class Place
{
    public Type type;
    public Action load;
    // It is given what pushes the value.
    public Action<Action> store;
    // Most places have none, so that a compiler may keep them in registers.
    public Action address;
}

partial class Body
{
    const int ArrayLength = 8;

    List<Place> places = new List<Place>();

    // Mono's interpreter inlines the long form of ldarga wrongly.
    void AddArgument(Type type, byte index)
    {
        Add(type, () => il.Emit(Ldarg_S, index), () => { Narrow(type); il.Emit(Starg_S, index); }, () => il.Emit(Ldarga_S, index));
    }

    // Mono's interpreter does not narrow a constant that it propagates through a variable.
    void Narrow(Type type)
    {
        if (!type.IsStruct()) il.Emit(type.Convert());
    }

    // Mono's interpreter does not zero the locals of a method that it inlines.
    LocalBuilder Declare(Type type)
    {
        var local = il.DeclareLocal(type);
        if (type.IsStruct() && !isRun)
        {
            il.Emit(Ldloca, local);
            il.Emit(Initobj, type);
        }
        return local;
    }

    void AddLocal(Type type)
    {
        var local = Declare(type);
        Action store = () => { Narrow(type); il.Emit(Stloc, local); };
        if (!type.IsStruct())
        {
            Constant(type.OnStack());
            store();
        }
        Add(type, () => il.Emit(Ldloc, local), store, () => il.Emit(Ldloca, local));
    }

    void AddStatic(FieldInfo field)
    {
        Add(field.FieldType, () => il.Emit(Ldsfld, field), () => il.Emit(Stsfld, field), () => il.Emit(Ldsflda, field));
    }

    void Add(Type type, Action load, Action store, Action address)
    {
        places.Add(new Place { type = type, load = load, store = value => { value(); store(); } });
        if (type.IsStruct())
            foreach (var field in type.GetFields()) AddField(field, load, address);
        if (chance.OneIn(4)) AddIndirect(type, address);
    }

    void AddField(FieldInfo field, Action loadOwner, Action ownersAddress)
    {
        places.Add(new Place
        {
            type = field.FieldType,
            load = () => { chance.Among(loadOwner, ownersAddress)(); il.Emit(Ldfld, field); },
            store = value => { ownersAddress(); value(); il.Emit(Stfld, field); },
        });
        if (chance.OneIn(8)) AddIndirect(field.FieldType, () => { ownersAddress(); il.Emit(Ldflda, field); });
    }

    void AddIndirect(Type type, Action address)
    {
        if (chance.OneIn(2))
        {
            var reference = il.DeclareLocal(type.MakeByRefType());
            address();
            il.Emit(Stloc, reference);
            address = () => il.Emit(Ldloc, reference);
        }
        places.Add(new Place
        {
            type = type,
            address = address,
            load = () =>
            {
                address();
                if (type.IsStruct()) il.Emit(Ldobj, type); else il.Emit(type.LoadIndirect());
            },
            store = value =>
            {
                address();
                value();
                if (type.IsStruct()) il.Emit(Stobj, type); else il.Emit(type.StoreIndirect());
            },
        });
    }

    void AddArray(Type type)
    {
        var array = il.DeclareLocal(type.MakeArrayType());
        il.Emit(Ldc_I4, ArrayLength);
        il.Emit(Newarr, type);
        il.Emit(Stloc, array);
        Action element = () =>
        {
            il.Emit(Ldloc, array);
            Value(Types.I4, 0);
            if (!TakesRisk()) Mask(ArrayLength - 1);
            if (chance.OneIn(3)) il.Emit(Conv_I);
        };
        places.Add(new Place
        {
            type = type,
            load = () => { element(); il.Emit(Ldelem, type); },
            store = value => { element(); value(); il.Emit(Stelem, type); },
        });
    }
}
