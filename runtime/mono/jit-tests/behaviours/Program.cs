// Checks numbered behaviours of patches/README.md, each often enough for its methods to be compiled.
// After each it lists the methods that have to have been: those marked `Compiled` in the classes whose
// names start with the behaviour's.
//
// usage: Behaviours.exe NUMBER...

using System;
using System.Linq;
using System.Reflection;

static class Program
{
    const int Rounds = 30;

    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic |
        BindingFlags.Static | BindingFlags.Instance;

    static void Main(string[] numbers)
    {
        foreach (var name in numbers.Select(number => "B" + number))
        {
            var check = (Action)Delegate.CreateDelegate(typeof(Action), Type.GetType(name, true), "Check");
            for (var round = 0; round < Rounds; round++) check();
            List(name);
        }
    }

    static void List(string name)
    {
        var assemblies = AppDomain.CurrentDomain.GetAssemblies().Where(it => !it.IsDynamic);
        var ours = assemblies.Where(it => new[] { "Behaviours", "Intermediate", "Large" }.Contains(it.GetName().Name));
        foreach (var type in ours.SelectMany(it => it.GetTypes()).Where(it => it.FullName.StartsWith(name, StringComparison.Ordinal)))
            foreach (var method in type.GetMethods(Declared))
                if (method.MethodImplementationFlags == (MethodImplAttributes)Tools.Compiled)
                    Console.WriteLine("hot " + type.FullName.Replace('+', '/') + ":" + method.Name);
    }
}
