//! OpenGL's frames in the harness.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::lab::{Program, root};
use crate::native::{LIBRARIES, mesa_settings};
use crate::project::{Project, SCENARIO, check};
use crate::xvfb;

#[test]
fn glx_windows_show_what_they_do_on_a_real_server() {
    let (program, project) = (Program::build("windows"), Project::empty());
    let (_server, display) = xvfb::start();
    let expected = check(program.natively().env("DISPLAY", display), true, &["90x70"]);
    let keys = "root: glmark2-root\nhome: home\ncommand: [./game]\ntime_limit: 300\nexit: 0\n\
        snapshot_stdout: true\ncheckpoints: [{ name: resized, at: frame 2 }]";
    project.write(SCENARIO, &format!("version: 1\n{keys}"));
    project.write("games/small/home/game", "");
    fs::copy(program.path(), project.path("games/small/home/game")).unwrap();

    project.passes("test --accept", &[]);
    let snapshot = project.read("snapshots/small.snap");
    let said = snapshot.lines().filter_map(|line| line.strip_prefix("stdout: "));
    assert_eq!(Vec::from_iter(said), Vec::from_iter(expected.lines()));
    assert!(snapshot.contains("resized: frame 2, 90x70, hash"), "{snapshot}");
    let manifest = project.read("target/runs/small/manifest.json");
    assert!(manifest.contains(r#""renderer": "llvmpipe (LLVM 15.0.6, 256 bits)"#), "{manifest}");
}

/// The host need not have a Mesa of its own.
fn libraries_but_glibc() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let own = ["ld-", "libc.", "libdl.", "libgcc_s.", "libm.", "libpthread.", "librt."];
    for library in fs::read_dir(root().join(LIBRARIES)).unwrap().map(Result::unwrap) {
        if !own.iter().any(|start| library.file_name().to_string_lossy().starts_with(start)) {
            symlink(library.path(), folder.path().join(library.file_name())).unwrap();
        }
    }
    folder
}

/// Mesa's other software renderer stands in for a GPU.
#[test]
fn another_renderer_is_held_to_the_images_and_not_to_their_hashes() {
    let name = "render-thread";
    let files =
        [format!("games/{name}"), format!("snapshots/{name}"), format!("snapshots/{name}.snap")];
    let project = Project::with_copies(&files.each_ref().map(String::as_str));
    let libraries = libraries_but_glibc();
    let play = |succeeds, phrases: &[&str]| {
        let mut gex = project.gex("test --options=--renderer=host");
        gex.envs(mesa_settings(&root())).env("GALLIUM_DRIVER", "softpipe");
        gex.env("LD_LIBRARY_PATH", libraries.path());
        check(&mut gex, succeeds, phrases)
    };
    // softpipe has 3.3, and the sparks look the same without the geometry shader.
    let scenario = format!("games/{name}/scenario.yaml");
    project.edit(&scenario, "4.1", "3.3");
    project.edit(&files[2], "4.1", "3.3");
    play(true, &[]);

    project.edit(&scenario, "tap Right }", "tap Right }\n  - { at: frame 7, do: tap Right }");
    play(
        false,
        &["`turned` differs from its reference image", "Only a run on the pinned renderer"],
    );
    assert!(!project.has(&format!("snapshots/{name}/turned.png.new")));
}
