// mcs.exe compiles these workloads. It is a large program, in which few methods are hot.

using System;
using System.IO;
using System.Linq;
using System.Reflection;

static class Compiler
{
    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic |
        BindingFlags.Static | BindingFlags.Instance;

    public static long Round(int number)
    {
        var folder = AppDomain.CurrentDomain.BaseDirectory;
        var sources = Directory.GetFiles(Path.Combine(folder, "workloads")).OrderBy(it => it, StringComparer.Ordinal);
        var output = Path.GetTempFileName();
        var arguments = new[] { "-noconfig", "-r:System.dll", "-r:System.Core.dll", "-out:" + output }.Concat(sources);
        var mcs = Assembly.LoadFrom(Path.Combine(folder, "mcs.exe")).GetType("Mono.CSharp.CompilerCallableEntryPoint");
        if (!(bool)mcs.GetMethod("InvokeCompiler").Invoke(null, new object[] { arguments.ToArray(), Console.Error }))
            throw new InvalidOperationException("mcs has failed");

        // The file has a time and a GUID in it, so only its code is compared.
        var compiled = Assembly.Load(File.ReadAllBytes(output));
        File.Delete(output);
        var bodies = compiled.GetTypes().SelectMany(type => type.GetMethods(Declared)).Select(it => it.GetMethodBody());
        return bodies.Where(body => body != null).SelectMany(body => body.GetILAsByteArray()).Aggregate(0L, (sum, next) => sum * 31 + next);
    }
}
