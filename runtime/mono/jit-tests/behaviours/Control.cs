// Control flow: large methods, `finally` blocks, and what the JIT refuses.

using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text;
using static System.Reflection.Emit.OpCodes;
using static Tools;

// No pass recurses on the size of a method. One that did would overflow a Worker's stack.
static class B0006
{
    const int Branches = 3000, Loops = 300, Terms = 1500;

    static readonly Type Large = Generate();

    // Counts the argument down, and after each step leaves if it is zero.
    static void Chain(ILGenerator il)
    {
        var end = il.DefineLabel();
        for (var i = 0; i < Branches; i++)
        {
            il.Emit(Ldarg_0);
            il.Emit(Brfalse, end);
            AddToArgument(il, -1);
        }
        il.MarkLabel(end);
        il.Emit(Ldarg_0);
    }

    // Loops within loops, each of which goes round again only while the argument is negative.
    static void Nest(ILGenerator il)
    {
        var tops = new Label[Loops];
        for (var i = 0; i < Loops; i++)
        {
            il.MarkLabel(tops[i] = il.DefineLabel());
            AddToArgument(il, 1);
        }
        for (var i = Loops; i-- > 0;)
        {
            il.Emit(Ldarg_0);
            il.Emit(Ldc_I4_0);
            il.Emit(Blt, tops[i]);
        }
        il.Emit(Ldarg_0);
    }

    static void Sum(ILGenerator il)
    {
        for (var i = 0; i < Terms; i++) il.Emit(Ldarg_0);
        for (var i = 1; i < Terms; i++) il.Emit(Add);
    }

    static void AddToArgument(ILGenerator il, int amount)
    {
        il.Emit(Ldarg_0);
        il.Emit(Ldc_I4, amount);
        il.Emit(Add);
        il.Emit(Starg_S, (byte)0);
    }

    // It is saved and loaded, since the JIT refuses dynamic methods.
    static Type Generate()
    {
        var (folder, file) = (Path.GetTempPath(), Guid.NewGuid() + ".dll");
        var assembly = AppDomain.CurrentDomain.DefineDynamicAssembly(new AssemblyName("Large"), AssemblyBuilderAccess.Save, folder);
        var type = assembly.DefineDynamicModule("Large", file).DefineType("B0006Large");
        foreach (var body in new Action<ILGenerator>[] { Chain, Nest, Sum })
        {
            var method = type.DefineMethod(body.Method.Name, MethodAttributes.Public | MethodAttributes.Static, typeof(int), new[] { typeof(int) });
            method.SetImplementationFlags((MethodImplAttributes)Compiled);
            body(method.GetILGenerator());
            method.GetILGenerator().Emit(Ret);
        }
        type.CreateType();
        assembly.Save(file);
        var bytes = File.ReadAllBytes(Path.Combine(folder, file));
        File.Delete(Path.Combine(folder, file));
        return Assembly.Load(bytes).GetType("B0006Large");
    }

    static int Call(string name, int n) => ((Func<int, int>)Delegate.CreateDelegate(typeof(Func<int, int>), Large, name))(n);

    public static void Check()
    {
        Equal($"0 {-1 - Branches}", $"{Call("Chain", 7)} {Call("Chain", -1)}");
        Equal($"{1 + Loops} 0", $"{Call("Nest", 1)} {Call("Nest", -500)}");
        Equal(2 * Terms, Call("Sum", 2));
    }
}

// `leave` through several nested `finally` blocks.
static class B0012
{
    [MethodImpl(Compiled)]
    static string Leave(int levels, StringBuilder path)
    {
        try
        {
            try
            {
                try
                {
                    if (levels == 4) return path.Append("r").ToString();
                    if (levels == 3) goto Three;
                    if (levels == 2) goto Two;
                }
                finally { path.Append("a"); }
                path.Append("1");
            }
            finally { path.Append("b"); }
            Two: path.Append("2");
        }
        finally { path.Append("c"); }
        Three: return path.Append("3").ToString();
    }

    [MethodImpl(Compiled)]
    static string LeaveHandler(StringBuilder path)
    {
        for (var i = 0; i < 3; i++)
            try
            {
                try { throw new FormatException(); }
                catch (FormatException) { if (i == 0) continue; break; }
                finally { path.Append("a"); }
            }
            finally { path.Append(i); }
        return path.ToString();
    }

    public static void Check()
    {
        Equal("a1b2c3", Leave(1, new StringBuilder()));
        Equal("ab2c3", Leave(2, new StringBuilder()));
        Equal("abc3", Leave(3, new StringBuilder()));
        var path = new StringBuilder();
        Equal("r", Leave(4, path));
        Equal("rabc", path.ToString());
        Equal("a0a1", LeaveHandler(new StringBuilder()));
    }
}

// Every `finally` returns to the right continuation, and each refusal has a reason.
static class B0014
{
    // One block is left in five ways, and has blocks of its own that run in between.
    [MethodImpl(Compiled)]
    static string Continue(int last, StringBuilder path)
    {
        for (var way = 0; ; way++)
        {
            try
            {
                try
                {
                    if (way == 0) continue;
                    if (way == 1) throw new FormatException();
                    if (way == 3 && last == 0) break;
                    if (way == 3) return path.ToString();
                }
                finally
                {
                    for (var inner = 0; inner < 2; inner++)
                        try
                        {
                            if (inner == 0) continue;
                            throw new OverflowException();
                        }
                        catch (OverflowException) { path.Append("o"); }
                        finally { path.Append(inner); }
                }
                path.Append("-fell ");
            }
            catch (FormatException) { path.Append("-caught "); }
        }
        return path.Append("-broke").ToString();
    }

    [MethodImpl(Compiled)]
    static int Recurse(int depth)
    {
        var sum = 0;
        try { if (depth % 2 == 0) goto Even; }
        finally { if (depth > 0) sum = Recurse(depth - 1); }
        return 10 * sum + 1;
        Even: return 10 * sum + 2;
    }

    static int CountArguments(__arglist) => new ArgIterator(__arglist).GetRemainingCount();

    static readonly Func<int> Dynamic = MakeDynamic();

    static Func<int> MakeDynamic()
    {
        var method = new DynamicMethod("Dynamic", typeof(int), null);
        method.GetILGenerator().Emit(Ldc_I4_7);
        method.GetILGenerator().Emit(Ret);
        return (Func<int>)method.CreateDelegate(typeof(Func<int>));
    }

    [MethodImpl(Interpreted)] static int Unoptimised() => 1;

    public static void Check()
    {
        Equal("0o10o1-caught 0o1-fell 0o1-broke", Continue(0, new StringBuilder()));
        Equal("0o10o1-caught 0o1-fell ", Continue(1, new StringBuilder()));
        Equal(21212, Recurse(4));
        Equal(10, CountArguments(__arglist(1, "two")) + Dynamic() + Unoptimised());
    }
}
