// Replaces the body of one of a game's methods with a call to Probe.Begin. It reads Probe.dll from the
// current folder, and writes the changed assembly there.
//
// usage: Inject.exe GAME_ASSEMBLY TYPE.METHOD

using System;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

static class Inject
{
    static int Main(string[] arguments)
    {
        var resolver = new DefaultAssemblyResolver();
        resolver.AddSearchDirectory(Path.GetDirectoryName(arguments[0]));
        var game = ModuleDefinition.ReadModule(arguments[0], new ReaderParameters { AssemblyResolver = resolver });

        var begin = Find(ModuleDefinition.ReadModule("Probe.dll"), "Probe.Begin", m => m.IsPublic && m.IsStatic && !m.HasParameters);
        var method = Find(game, arguments[1], m => m.HasBody);
        if (begin == null || method == null) return 1;

        method.Body = new MethodBody(method);
        method.Body.GetILProcessor().Emit(OpCodes.Call, game.ImportReference(begin));
        method.Body.GetILProcessor().Emit(OpCodes.Ret);
        game.Write(Path.GetFileName(arguments[0]));
        return 0;
    }

    static MethodDefinition Find(ModuleDefinition module, string name, Func<MethodDefinition, bool> suits)
    {
        var types = module.Types.Where(type => name.StartsWith(type.FullName + ".", StringComparison.Ordinal));
        var found = types.SelectMany(type => type.Methods).FirstOrDefault(method =>
            $"{method.DeclaringType.FullName}.{method.Name}" == name && method.ReturnType.FullName == "System.Void" && suits(method));
        if (found == null) Console.Error.WriteLine($"{module.Name} has no suitable method void {name}");
        return found;
    }
}
