// Checks behaviours, each often enough for its methods to be compiled. The numbers are patches/README.md's.
// After each it lists the methods that have to have been: those marked `Compiled` in the classes whose
// names start with the behaviour's.
//
// usage: Behaviours.exe (NUMBER | CLASS)...

using System;
using System.Linq;
using System.Reflection;

static class Program
{
    const int Rounds = 30;

    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic |
        BindingFlags.Static | BindingFlags.Instance;

    static void Main(string[] behaviours)
    {
        foreach (var name in behaviours.Select(it => char.IsDigit(it[0]) ? "B" + it : it))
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
