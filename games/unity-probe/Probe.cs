// Takes over a Unity game to exercise the parts of the engine's scripting that the game does not.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using UnityEngine;
using UnityEngine.SceneManagement;

[Serializable]
public class Save
{
    public Vector3 position;
    public List<string> items;
    public bool[] flags;
}

public class Listener : MonoBehaviour
{
    public string heard;
    public List<int> numbers = new List<int>();

    void Hear(string word) { heard += word; }
}

public class Probe : MonoBehaviour
{
    static Mesh heldByStatic;
    static List<Mesh> heldByList = new List<Mesh>();

    public static void Begin()
    {
        foreach (var root in SceneManager.GetActiveScene().GetRootGameObjects()) Destroy(root);
        new GameObject("probe").AddComponent<Probe>();
    }

    static void Say(string what, object result) { Console.WriteLine($"probe: {what}: {result}"); }

    static string Thrown(Action action)
    {
        try { action(); return "nothing"; }
        catch (Exception error) { return error.GetType().Name; }
    }

    IEnumerator Start()
    {
        var frame = Time.frameCount;
        yield return StartCoroutine(WaitFrames(3));
        Say("coroutine", Time.frameCount - frame);

        Messages();
        Json();
        Icalls();

        MakeMeshes();
        yield return null;
        yield return Resources.UnloadUnusedAssets();
        var meshes = Resources.FindObjectsOfTypeAll<Mesh>().Select(mesh => mesh.name).Where(name => name.StartsWith("probe"));
        Say("meshes", $"{string.Join(" ", meshes.OrderBy(name => name).ToArray())} {heldByStatic.vertexCount}");

        Say("done", true);
        Application.Quit();
    }

    static IEnumerator WaitFrames(int count)
    {
        while (count-- > 0) yield return null;
    }

    static void Messages()
    {
        var listener = new GameObject("listener").AddComponent<Listener>();
        listener.numbers.AddRange(new[] { 4, 5, 6 });
        listener.SendMessage("Hear", "ping");
        Say("message", listener.heard);

        var copy = Instantiate(listener, new Vector3(1, 2, 3), Quaternion.Euler(0, 90, 0));
        GC.Collect();
        Say("instantiate", $"{copy.name} {copy.heard} {copy.numbers.Sum()} {copy.transform.position} {copy.transform.forward}");

        DestroyImmediate(listener.gameObject);
        Say("destroyed", $"{listener == null} {Thrown(() => listener.transform.Translate(Vector3.up))}");
    }

    static void Json()
    {
        var save = JsonUtility.FromJson<Save>(
            @"{""position"":{""x"":1.5},""items"":[""key"",""map""],""flags"":[true,false]}");
        Say("json", JsonUtility.ToJson(save));
        Say("bad json", Thrown(() => JsonUtility.FromJson<Save>("{")));
    }

    static void Icalls()
    {
        var box = new GameObject("box", typeof(BoxCollider));
        Say("no child", Thrown(() => box.transform.GetChild(1)));

        var turned = Vector3.zero;
        var thread = new Thread(() => turned = Quaternion.AngleAxis(90, Vector3.up) * Vector3.right);
        thread.Start();
        thread.Join();
        Say("thread", turned);

        RaycastHit hit;
        Physics.Raycast(new Vector3(0, 5, 0), Vector3.down, out hit);
        Say("raycast", $"{hit.collider.name} {hit.point} {hit.distance}");

        // The engine fills this list by writing its fields.
        var components = new List<Component>();
        box.GetComponents(components);
        GC.Collect();
        Say("list", string.Join(" ", components.Select(component => component.GetType().Name).ToArray()));
    }

    static void MakeMeshes()
    {
        heldByStatic = new Mesh { name = "probe-static", vertices = new Vector3[3] };
        heldByList.Add(new Mesh { name = "probe-list" });
        new Mesh { name = "probe-unused" };
    }
}
