// The managed half of `gex scan`. It asks the runtime that would run a game to resolve everything that
// the game's assemblies refer to, and runs none of their code.
//
// usage: Scan.exe MANAGED_FOLDER
// Each line of output is a kind, an assembly's file name and a detail, separated by tabs.

using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

static class Scan
{
    const int TypeReferences = 0x01000000, Methods = 0x06000000, MemberReferences = 0x0a000000;

    static void Main(string[] arguments)
    {
        var ours = Path.GetDirectoryName(typeof(object).Assembly.Location);
        var files = Directory.GetFiles(arguments[0]).OrderBy(path => path, StringComparer.Ordinal);
        foreach (var path in files.Where(path => path.EndsWith(".dll", StringComparison.OrdinalIgnoreCase)))
        {
            var file = Path.GetFileName(path);
            if (File.Exists(Path.Combine(ours, file)) || File.Exists(Path.Combine(ours, "Facades", file)))
                Report("replaced", file, "");
            else
                ScanFile(path, file);
        }
    }

    static void Report(string kind, string file, string detail)
    {
        Console.WriteLine($"{kind}\t{file}\t{detail.Replace('\n', ' ')}");
    }

    static void ScanFile(string path, string file)
    {
        Module module;
        try { module = Assembly.LoadFrom(path).ManifestModule; }
        catch (Exception error)
        {
            Report("unresolved", file, "it cannot be loaded: " + error.Message);
            return;
        }
        Report("assembly", file, "");

        Action<Exception> unresolved = error => Report("unresolved", file, error.Message);
        ForEachToken(TypeReferences, token => module.ResolveType(token), unresolved);
        ForEachToken(MemberReferences, token => module.ResolveMember(token), unresolved);

        // A method that does not load has a reference that was reported above.
        ForEachToken(Methods, token => ReportIfNative(file, module.ResolveMethod(token)), _ => { });
    }

    static void ReportIfNative(string file, MethodBase method)
    {
        if ((method.MethodImplementationFlags & MethodImplAttributes.InternalCall) != 0)
            Report("icall", file, "");
        else if ((method.Attributes & MethodAttributes.PinvokeImpl) != 0)
            Report("pinvoke", file, method.GetCustomAttribute<DllImportAttribute>().Value);
    }

    static void ForEachToken(int table, Action<int> action, Action<Exception> failed)
    {
        for (var row = 1; row <= 0xffffff; row++)
        {
            try { action(table | row); }
            catch (ArgumentOutOfRangeException) { return; }
            catch (Exception error) { failed(error); }
        }
    }
}
