//! `gex scan`, on a real game and on games with planted faults.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{built, gex, stdout_of, text};

fn scan(game: &Path) -> (Option<i32>, Value) {
    let output = gex("scan", &["--json"]).arg(game).output().unwrap();
    let report = serde_json::from_slice(&output.stdout);
    (output.status.code(), report.unwrap_or_else(|_| panic!("{}", text(&output.stderr))))
}

fn game_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let game = tempfile::tempdir().unwrap();
    for (name, contents) in [("G_Data/globalgamemanagers", "\x016000.0.1f1\0")].iter().chain(files)
    {
        let path = game.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    game
}

#[test]
fn a_real_game_lacks_nothing() {
    let (status, report) = scan(&built("pins/slm-env-3dball"));
    assert_eq!(status, Some(0), "{report:#}");
    assert_eq!(report["unity_version"], "2017.2.0f3");
    assert_eq!(report["absent_native_libraries"], json!([]));
    // The player builds a few of its 214 names in code, and those are not seen.
    assert!(report["mono_names"].as_u64() > Some(180) && report["icalls"].as_u64() > Some(5000));
}

#[test]
fn newer_unitys_lack_nothing() {
    for (pin, version) in [("pins/unity-2022", "2022.3.33f1"), ("pins/unity-6", "6000.0.30f1")] {
        let (status, report) = scan(&built(pin));
        assert_eq!(status, Some(0), "{report:#}");
        assert_eq!(report["unity_version"], version);
        assert!(report["mono_names"].as_u64() > Some(300), "{report:#}");
        assert!(report["assemblies"].as_u64() > Some(80), "{report:#}");
    }
}

#[test]
fn planted_faults_are_found() {
    let names = "\0mono_jit_init\0mono_from_the_future\0";
    let game = game_of(&[
        ("UnityPlayer.so", names),
        ("G_Data/libmonobdwgc-2.0.so", names),
        ("G_Data/Managed/Cut.dll", "MZ"),
        (
            "old.cs",
            "public class Lib { public static void Kept() {} public static void Gone() {} }",
        ),
        ("new.cs", "public class Lib { public static void Kept() {} }"),
        (
            "game.cs",
            r#"class G {
                [System.Runtime.InteropServices.DllImport("steam_api")] static extern void Init();
                void F() { Lib.Kept(); Lib.Gone(); }
            }"#,
        ),
    ]);
    let compile = |arguments: &str| {
        let mut mcs = Command::new("mcs");
        let mcs = mcs.current_dir(game.path().join("G_Data/Managed")).arg("-target:library");
        stdout_of(mcs.args(arguments.split(' ')).output().unwrap());
    };
    compile("-out:Lib.dll ../../old.cs");
    compile("-out:Game.dll -r:Lib.dll ../../game.cs");
    compile("-out:Lib.dll ../../new.cs");

    let (status, report) = scan(game.path());
    assert_eq!(status, Some(1));
    assert_eq!(report["missing_mono_names"], json!(["mono_from_the_future"]));
    assert_eq!(report["absent_native_libraries"], json!(["steam_api"]));
    let unresolved = &report["unresolved_references"];
    assert_eq!(unresolved["Game.dll"], json!(["Method not found: void .Lib.Gone()"]));
    assert!(unresolved["Cut.dll"].is_array(), "{report:#}");
}

#[test]
fn il2cpp_is_recognised() {
    let game = game_of(&[("G_Data/il2cpp_data/Metadata/global-metadata.dat", "")]);
    let report = stdout_of(gex("scan", &[]).arg(game.path()).output().unwrap());
    assert!(report.starts_with("Unity 6000.0.1f1, with the IL2CPP back end\n"), "{report}");
}

#[test]
fn a_folder_with_no_game_is_named() {
    let output = gex("scan", &[]).arg(built("pins/embed")).output().unwrap();
    assert!(text(&output.stderr).contains("embed is not a Unity game"));
}
