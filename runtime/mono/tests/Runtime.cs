// What the port to wasm64 could break and Mono's own regression tests do not reach. Each test is a
// method that throws if it fails. The argument names the one to run.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Linq.Expressions;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Serialization.Formatters.Binary;
using System.Security.Cryptography;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

static class Runtime
{
    static string argument;

    static int Main(string[] arguments)
    {
        argument = arguments.Last();
        if (arguments[0] == "exit") return int.Parse(argument);
        var test = typeof(Runtime).GetMethod(arguments[0], BindingFlags.Static | BindingFlags.NonPublic);
        ((Action)Delegate.CreateDelegate(typeof(Action), test))();
        Console.WriteLine("passed");
        return 0;
    }

    static void Equal<T>(T expected, T actual)
    {
        if (!Equals(expected, actual)) throw new Exception($"expected {expected}, got {actual}");
    }

    static void Throws<T>(Action action) where T : Exception
    {
        try { action(); } catch (T) { return; }
        throw new Exception($"no {typeof(T).Name} was thrown");
    }

    static void Unhandled() { throw new InvalidOperationException("nobody catches this"); }

    static void ThreadsAllocateWhileOthersCollect()
    {
        var total = 0;
        var gate = new object();
        var threads = Enumerable.Range(0, 4).Select(index => new Thread(() =>
        {
            var kept = new List<string>();
            for (var i = 0; i < 300; i++)
            {
                kept.Add(i.ToString());
                if (i % 100 == index) GC.Collect();
            }
            lock (gate) total += kept.Sum(int.Parse);
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Equal(4 * 299 * 150, total);
    }

    // An idle worker waits at least 5 s for more work, and the exit must not wait with it.
    static void LeaveIdleWorker()
    {
        Task.Run(() => { }).Wait();
        Thread.Sleep(100);
        AppDomain.CurrentDomain.ProcessExit += delegate { GC.KeepAlive(new ExitTimer()); };
    }

    class ExitTimer
    {
        readonly Stopwatch watch = Stopwatch.StartNew();

        ~ExitTimer() { if (watch.ElapsedMilliseconds > 2000) Console.WriteLine("the exit was slow"); }
    }

    static void ThreadPoolAndTimers()
    {
        var squares = Enumerable.Range(1, 8).Select(async n => { await Task.Delay(n); return n * n; });
        Equal(204, Task.WhenAll(squares).Result.Sum());
        Func<int, int> twice = n => 2 * n;
        Equal(42, twice.EndInvoke(twice.BeginInvoke(21, null, null)));
    }

    static volatile bool spinning;

    static void AbortStopsASpinningThread()
    {
        var aborted = false;
        var thread = new Thread(() =>
        {
            try { while (true) spinning = true; } catch (ThreadAbortException) { aborted = true; }
        });
        thread.Start();
        while (!spinning) { }
        thread.Abort();
        thread.Join();
        Equal(true, aborted);
    }

    static int finalized;

    class Finalizable { ~Finalizable() { Interlocked.Increment(ref finalized); } }

    static void FinalizersRun()
    {
        for (var i = 0; i < 100; i++) new Finalizable();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Equal(true, finalized > 90);
    }

    static unsafe long AddressOf(int[] array) { fixed (int* first = array) return (long)first; }

    static void NothingMoves()
    {
        // Sparse survivors are what a compacting collector would move.
        var kept = Enumerable.Range(0, 2000).Select(_ => new int[4]).Where((_, i) => i % 50 == 0).ToList();
        var before = kept.Select(array => ~AddressOf(array)).ToList();
        for (var generation = 0; generation < 4; generation++) GC.Collect(generation % 2);
        Equal(true, kept.Select(array => ~AddressOf(array)).SequenceEqual(before));
    }

    static void AllocationTriggersCollections()
    {
        var before = GC.CollectionCount(0);
        for (var i = 0; i < 50000; i++) GC.KeepAlive(new byte[2000]);
        Equal(true, GC.CollectionCount(0) > before);
        Equal(true, GC.GetTotalMemory(false) < 50 << 20);
    }

    static int Recurse(int depth) { return Recurse(depth + 1) + 1; }

    static void RecurseWithNoLocals() { RecurseWithNoLocals(); }

    static void RunawayRecursionThrows()
    {
        Throws<StackOverflowException>(() => Recurse(0));
        Throws<StackOverflowException>(RecurseWithNoLocals);
    }

    static void Files()
    {
        var folder = Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), Guid.NewGuid().ToString()));
        var path = Path.Combine(folder.FullName, "save.txt");
        File.WriteAllText(path, "level 3");
        File.Copy(path, path + ".old");
        Equal("level 3", File.ReadAllText(path + ".old"));
        Equal(2, folder.GetFiles().Length);
        folder.Delete(true);
        Throws<DirectoryNotFoundException>(() => File.ReadAllText(path));
    }

    static void Sockets()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        var accepted = listener.AcceptTcpClientAsync();
        using (var client = new TcpClient())
        {
            client.Connect((IPEndPoint)listener.LocalEndpoint);
            var line = new StreamReader(accepted.Result.GetStream()).ReadLineAsync();
            client.GetStream().Write(Encoding.ASCII.GetBytes("ping\n"), 0, 5);
            Equal("ping", line.Result);
        }
        listener.Stop();
    }

    // The last thread is still blocked when Main returns, and must not keep the process alive.
    static void BlockedThreadsCanBeStopped()
    {
        Action<Action<Thread, UdpClient>> whileReceiving = stop =>
        {
            var socket = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
            var thread = new Thread(() =>
            {
                IPEndPoint sender = null;
                try { socket.Receive(ref sender); }
                catch (SocketException) { }
                catch (ObjectDisposedException) { }
            }) { IsBackground = true };
            thread.Start();
            Thread.Sleep(50);
            stop(thread, socket);
        };
        whileReceiving((thread, socket) => { socket.Close(); thread.Join(); });
        whileReceiving((thread, socket) => { thread.Abort(); thread.Join(); });
        whileReceiving((thread, socket) => Equal(true, thread.IsAlive));
    }

    static void ClassLibrary()
    {
        var stream = new MemoryStream();
        new BinaryFormatter().Serialize(stream, new Dictionary<string, decimal> { ["gold"] = 1.5m });
        stream.Position = 0;
        Equal(1.5m, ((Dictionary<string, decimal>)new BinaryFormatter().Deserialize(stream))["gold"]);

        var digest = SHA256.Create().ComputeHash(Encoding.ASCII.GetBytes("abc"));
        Equal("BA-78-16-BF", BitConverter.ToString(digest, 0, 4));
        Equal("1.234,50", 1234.5.ToString("N2", new System.Globalization.CultureInfo("de-DE")));
    }

    static void Cryptography()
    {
        var secret = Encoding.ASCII.GetBytes("level 3");
        var aes = Aes.Create();
        aes.Key = aes.IV = new byte[16];
        var block = aes.CreateEncryptor().TransformFinalBlock(new byte[16], 0, 16);
        Equal("66-E9-4B-D4", BitConverter.ToString(block, 0, 4));

        var rsa = new RSACryptoServiceProvider(512);
        Equal(true, rsa.VerifyData(secret, "SHA1", rsa.SignData(secret, "SHA1")));
        Equal(false, Guid.NewGuid() == Guid.NewGuid());
    }

    static void CulturesAndEncodings()
    {
        var french = new System.Globalization.CultureInfo("fr-FR");
        Equal("lundi 1 janvier 2024", new DateTime(2024, 1, 1).ToString("D", french));
        Equal("\u0130", "i".ToUpper(new System.Globalization.CultureInfo("tr-TR")));
        Equal(-1, string.Compare("\u00e9", "f", false, french));
        Equal("82-A0", BitConverter.ToString(Encoding.GetEncoding("shift_jis").GetBytes("\u3042")));
    }

    // The argument is the local zone's offset in minutes.
    static void TimeZones()
    {
        var noon = new DateTime(2024, 1, 1, 12, 0, 0, DateTimeKind.Utc);
        Equal(double.Parse(argument), (noon.ToLocalTime() - noon).TotalMinutes);
    }

    static void Processes()
    {
        var shell = Process.Start(new ProcessStartInfo("/bin/sh", "-c \"pwd; exit 3\"")
        {
            UseShellExecute = false, RedirectStandardOutput = true, WorkingDirectory = "/usr",
        });
        Equal("/usr\n", shell.StandardOutput.ReadToEnd());
        var managed = Process.Start(new ProcessStartInfo(typeof(Runtime).Assembly.Location, "exit 4") { UseShellExecute = false });
        shell.WaitForExit();
        managed.WaitForExit();
        Equal("3 4", $"{shell.ExitCode} {managed.ExitCode}");
    }

    // The argument is the file. mcs cannot compile against it, since it refers to netstandard 2.1.
    static void UnityCoreModule()
    {
        var core = Assembly.LoadFrom(argument);
        Func<string, Type> type = name => core.GetType("UnityEngine." + name, true);
        Func<string, object[], dynamic> make = (name, values) => Activator.CreateInstance(type(name), values);
        Func<string, string, object[], dynamic> call = (name, method, values) =>
            type(name).GetMethod(method, values.Select(value => value.GetType()).ToArray()).Invoke(null, values);

        dynamic x = make("Vector3", new object[] { 2f, 0f, 0f }), y = make("Vector3", new object[] { 0f, 3f, 0f });
        Equal<string>("(0.00, 0.00, 6.00)", call("Vector3", "Cross", new object[] { x, y }).ToString());
        Equal<float>(90, call("Vector3", "Angle", new object[] { x, y }));
        Equal<bool>(true, call("Matrix4x4", "Translate", new object[] { x }).MultiplyPoint(y) == x + y);
        Equal<bool>(true, make("Rect", new object[] { 0f, 0f, 4f, 4f }).Contains(y));
        Equal<string>("RGBA(0.000, 1.000, 1.000, 1.000)", call("Color", "HSVToRGB", new object[] { 0.5f, 1f, 1f }).ToString());

        var heard = 0;
        var unityEvent = make("Events.UnityEvent", new object[0]);
        unityEvent.AddListener((dynamic)Delegate.CreateDelegate(type("Events.UnityAction"), (Action)(() => heard++), "Invoke"));
        unityEvent.Invoke();
        Equal(1, heard);
    }

    static void GeneratedCode()
    {
        Expression<Func<int, double, double>> product = (a, b) => a * b;
        Equal(7.5, product.Compile()(3, 2.5));

        var assembly = AppDomain.CurrentDomain.DefineDynamicAssembly(
            new AssemblyName("Saved"), AssemblyBuilderAccess.Save, Path.GetTempPath());
        var file = Guid.NewGuid() + ".dll";
        assembly.DefineDynamicModule("Saved", file).DefineType("Empty").CreateType();
        assembly.Save(file);
        file = Path.Combine(Path.GetTempPath(), file);
        Equal("Saved", AssemblyName.GetAssemblyName(file).Name);
        File.Delete(file);
    }

    static void Compression()
    {
        var text = string.Concat(Enumerable.Range(0, 5000).Select(n => n % 7));
        var packed = new MemoryStream();
        using (var writer = new StreamWriter(new GZipStream(packed, CompressionMode.Compress, true))) writer.Write(text);
        Equal(true, packed.Length < 200);
        packed.Position = 0;
        Equal(text, new StreamReader(new GZipStream(packed, CompressionMode.Decompress)).ReadToEnd());
    }

    static void CorruptAssembliesThrow()
    {
        var whole = File.ReadAllBytes(typeof(Runtime).Assembly.Location);
        foreach (var length in new[] { 1, 64, 300, 600, whole.Length / 2 })
            Throws<BadImageFormatException>(() => Assembly.Load(whole.Take(length).ToArray()));
    }

    static void HostNames() { Equal(true, Dns.GetHostAddresses("localhost").Contains(IPAddress.Loopback)); }

    class Remote : MarshalByRefObject
    {
        public string Domain(int suffix) { return AppDomain.CurrentDomain.FriendlyName + suffix; }
    }

    static void AppDomains()
    {
        var domain = AppDomain.CreateDomain("child");
        var remote = (Remote)domain.CreateInstanceAndUnwrap(typeof(Remote).Assembly.FullName, typeof(Remote).FullName);
        Equal("child7", remote.Domain(7));
        AppDomain.Unload(domain);
        Throws<AppDomainUnloadedException>(() => remote.Domain(8));
    }

    [DllImport("absent")] static extern void Absent();

    [DllImport("libm.so.6")] static extern double cbrt(double x);

    static void NativeLibraries() { Equal(2, cbrt(8)); }

    [DllImport("libc")] static extern IntPtr calloc(long count, long size);
    [DllImport("libc")] static extern void free(IntPtr block);
    [DllImport("libc")] static extern IntPtr realloc(IntPtr block, long size);

    // The provider has a malloc of its own, and each allocator aborts on the other's blocks.
    static void NativeMemoryChangesSides()
    {
        free(Marshal.AllocHGlobal(9));
        free(Marshal.AllocCoTaskMem(9));
        free(Marshal.StringToHGlobalUni("sword"));
        free(Marshal.StringToCoTaskMemAnsi("sword"));
        free(Marshal.StringToBSTR("sword") - 4);
        var grown = realloc(Marshal.StringToHGlobalAnsi("sword"), 5000);
        Equal("sword", Marshal.PtrToStringAnsi(grown));
        Marshal.FreeHGlobal(grown);
        Marshal.FreeCoTaskMem(calloc(1, 9));
        Marshal.FreeBSTR(calloc(1, 9) + 4);
    }

    static void MissingLibraryThrows() { Throws<DllNotFoundException>(Absent); }
}
