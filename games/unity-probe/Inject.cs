// Replaces the body of one of a game's methods with a call to Probe.Begin.
//
// usage: Inject.exe GAME_ASSEMBLY TYPE METHOD PROBE_ASSEMBLY

using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

static class Inject
{
    static void Main(string[] arguments)
    {
        var resolver = new DefaultAssemblyResolver();
        resolver.AddSearchDirectory(Path.GetDirectoryName(arguments[0]));
        var game = ModuleDefinition.ReadModule(arguments[0], new ReaderParameters { AssemblyResolver = resolver, InMemory = true });
        var begin = ModuleDefinition.ReadModule(arguments[3]).GetType("Probe").Methods.Single(m => m.Name == "Begin");

        var method = game.GetType(arguments[1]).Methods.Single(m => m.Name == arguments[2]);
        method.Body = new MethodBody(method);
        method.Body.GetILProcessor().Emit(OpCodes.Call, game.ImportReference(begin));
        method.Body.GetILProcessor().Emit(OpCodes.Ret);
        game.Write(arguments[0]);
    }
}
