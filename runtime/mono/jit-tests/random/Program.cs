// Makes random programs in IL, and runs them. Each is a class named by its seed, whose method `Run`
// folds all that it computes into a hash. `run` prints a line for each: its name, the size of `Run`,
// and the hashes of some calls. Sizes vary, so that a fault is likely to show in a small one too.
//
// usage: RandomPrograms.exe make FILE FIRST_SEED COUNT
//        RandomPrograms.exe run FILE

using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

delegate void Run(ref long hash, int a, long b, IntPtr c, float d, double e);

static class Program
{
    const int Helpers = 3, MostStatements = 12, CallsEach = 12;

    static void Main(string[] arguments)
    {
        if (arguments[0] == "make") Make(arguments[1], int.Parse(arguments[2]), int.Parse(arguments[3]));
        else foreach (var program in Assembly.LoadFrom(arguments[1]).GetTypes()) Check(program);
    }

    static void Make(string path, int firstSeed, int count)
    {
        var (folder, file) = (Path.GetDirectoryName(Path.GetFullPath(path)), Path.GetFileName(path));
        var name = new AssemblyName(Path.GetFileNameWithoutExtension(path));
        var assembly = AppDomain.CurrentDomain.DefineDynamicAssembly(name, AssemblyBuilderAccess.Save, folder);
        var module = assembly.DefineDynamicModule(name.Name, file);
        foreach (var seed in Enumerable.Range(firstSeed, count))
            Define(module.DefineType("Seed" + seed, TypeAttributes.Public), new Chance(seed));
        assembly.Save(file);
    }

    static void Define(TypeBuilder type, Chance chance)
    {
        const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
        var shared = new Shared();
        for (var i = 0; i < 2; i++)
            shared.fields.Add(type.DefineField("field" + i, chance.Of(Types.Scalars), FieldAttributes.Static));
        for (var i = 0; i < Helpers; i++)
        {
            var parameters = chance.Several(4, () => chance.Of(Types.All));
            var result = chance.Of(Types.All);
            var helper = type.DefineMethod("Helper" + i, Static, result, parameters.Prepend(Types.Hash).ToArray());
            // The first is small enough to inline.
            new Body(helper.GetILGenerator(), chance, shared, parameters).Write(statements: 2 * i, result: result);
            shared.helpers.Add((helper, parameters, result));
        }
        var all = typeof(Run).GetMethod("Invoke").GetParameters().Select(it => it.ParameterType).ToArray();
        var run = type.DefineMethod("Run", Static, typeof(void), all);
        run.SetImplementationFlags(MethodImplAttributes.NoInlining);
        new Body(run.GetILGenerator(), chance, shared, all.Skip(1).ToArray()).Write(1 + chance.Below(MostStatements), typeof(void));
        type.CreateType();
    }

    static void Check(Type program)
    {
        var run = (Run)Delegate.CreateDelegate(typeof(Run), program, "Run");
        var chance = new Chance(int.Parse(program.Name.Substring("Seed".Length)));
        var line = program.Name + " " + program.GetMethod("Run").GetMethodBody().GetILAsByteArray().Length;
        for (var call = 0; call < CallsEach; call++)
        {
            long hash = 0;
            var ending = "";
            try { run(ref hash, (int)chance.Integer(), chance.Integer(), (IntPtr)chance.Integer(), (float)chance.Real(), chance.Real()); }
            catch (Exception exception) { ending = ":" + exception.GetType().Name; }
            line += " " + hash.ToString("x") + ending;
        }
        Console.WriteLine(line);
    }
}

// What the programs use.

public struct Small { public sbyte a; public ushort b; public int c; }
public struct Floats { public float a, b, c; }
public struct Wide { public byte a; public double b; public short c; public long d; public IntPtr e; }

public static class Support
{
    // Which NaN an operation gives is not specified.
    public static long Bits(double value) => double.IsNaN(value) ? 1 : BitConverter.DoubleToInt64Bits(value);

    public static int Code(object exception) => exception.GetType().Name.Length;

    [MethodImpl(MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining)]
    public static void AddInInterpreter(ref int place, int amount) { place += amount; }
}
