//! OpenGL in Chromium, whose WebGL draws with SwiftShader.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::lab::Program;
use crate::project::{Project, SCENARIO, check};

const IN_PAGE: &str = "test --host browser";
const RUN: &str = "target/runs/small.host-browser";

fn project_with(keys: &str) -> Project {
    let project = Project::empty();
    project.write(SCENARIO, &format!("version: 1\nroot: glmark2-root\ntime_limit: 900\n{keys}\n"));
    project
}

/// Returns the log of a run in the page, which has to succeed.
fn run(program: &Program, arguments: &str, keys: &str) -> String {
    let project =
        project_with(&format!("home: home\ncommand: [./game, {arguments}]\nexit: 0\n{keys}"));
    project.write("snapshots/small.snap", "---\nsource: page.rs\n---\nexit: 0\n");
    project.write("games/small/home/game", "");
    fs::copy(program.path(), project.path("games/small/home/game")).unwrap();
    project.passes(IN_PAGE, &[]);
    project.read(&format!("{RUN}/log.txt"))
}

fn agrees_with_mesa(name: &str) {
    let program = Program::build(name);
    assert_eq!(run(&program, "", ""), check(&mut program.natively(), true, &[]));
}

#[test]
fn desktop_shaders_do_in_the_page_what_they_do_on_mesa() {
    agrees_with_mesa("desktop_shaders");
}

#[test]
fn desktop_images_do_in_the_page_what_they_do_on_mesa() {
    agrees_with_mesa("desktop_images");
}

#[test]
fn desktop_draws_do_in_the_page_what_they_do_on_mesa() {
    agrees_with_mesa("desktop_draws");
}

#[test]
fn opengl_es_3_does_in_the_page_what_it_does_on_mesa() {
    agrees_with_mesa("es3");
}

#[test]
fn long_a_browser_without_webgl_says_so() {
    let project = project_with("command: [glmark2-es2]\nexit: 0");
    let wrapper = project.path("chromium");
    let flags = "--disable-software-rasterizer --use-gl=disabled";
    project.write("chromium", &format!("#!/bin/sh\nexec chromium \"$@\" {flags}"));
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755)).unwrap();
    project.write("gex.local.yaml", &format!("version: 1\nchromium: {}", wrapper.display()));
    let cause = "there is no OpenGL: this browser gives the page no WebGL 2";
    project.fails(IN_PAGE, &[cause, "eglInitialize() failed"]);
}

#[test]
fn long_names_that_were_never_generated_work_in_the_page() {
    assert_eq!(run(&Program::build("invented"), "", ""), "pixel ffff00ff, error 0\n");
}

#[test]
fn a_guest_that_asks_for_more_than_the_page_has_is_told() {
    let log = run(&Program::build("beyond_the_page"), "", "");
    let phrases = [
        "3.3 (Core Profile)",
        "OpenGL in the page has no geometry shaders",
        "A rectangle texture can only be sampled plainly",
        "afterwards: ffff ffff ffff ffff, error 0",
        "gex: OpenGL in the page lacks glDispatchCompute\n",
        "compute: error 502",
        "core 3.3: made\ncore 4.1: refused\ncompatibility 2.1: refused",
        "ES 3.0: made\nES 3.1: refused",
        "4 samples: 3366ff",
        "8 errors at once, and then 500",
    ];
    for phrase in phrases {
        assert!(log.contains(phrase), "`{phrase}` is not in:\n{log}");
    }
}

#[test]
fn wild_pointers_and_sizes_end_in_an_error_in_the_page() {
    let log = run(&Program::build("wild"), "", "environment: { ES: yes }");
    let warning = "raised GL_INVALID_OPERATION, as it runs into bad memory from 0x7fff00000000";
    assert!(log.contains("all refused") && log.contains(warning), "{log}");
}

/// The script survives its own exceptions, but each is a check that it lacks.
fn survives_random_calls(seeds: std::ops::Range<u32>, calls: u32) {
    let program = Program::build("random");
    for seed in seeds {
        let log = run(&program, &format!("{}, {seed}, {calls}", 1 + seed % 2), "");
        assert!(log.contains("survived") && !log.contains("has failed in the page"), "{log}");
    }
}

#[test]
fn random_calls_do_the_page_no_harm() {
    survives_random_calls(0..1, 10_000);
}

#[test]
fn long_random_calls_do_the_page_no_harm() {
    survives_random_calls(1..7, 50_000);
}

/// Has the page play two frames of each scene, and holds the second to the pinned renderer's.
fn glmark2_draws_as_natively(scenes: &[&str], tolerances: &[u32]) -> Project {
    let scenes: String = scenes.iter().map(|scene| format!(", -b, '{scene}'")).collect();
    let checkpoint = |(pixels, scene): (_, u32)| {
        let tolerance = format!("tolerance: {{ pixels: {pixels} }}");
        format!("- {{ name: scene-{scene}, at: frame {}, {tolerance} }}\n", 2 * scene)
    };
    let checkpoints: String = tolerances.iter().zip(1..).map(checkpoint).collect();
    let project = project_with(&format!(
        "command: [glmark2-es2, --size, 320x240, -b, ':nframes=2'{scenes}]\nexit: 0\n\
         checkpoints:\n{checkpoints}"
    ));
    project.passes("test --accept", &[]);
    project.passes(IN_PAGE, &[]);
    project
}

#[test]
fn glmark2_draws_in_the_page_where_a_black_frame_or_a_missing_object_is_caught() {
    // At its own speed, `ideas` has drawn next to nothing by its second frame.
    let scenes = ["build:use-vbo=false", "ideas:speed=20000", "jellyfish"];
    let project = glmark2_draws_as_natively(&scenes, &[0; 3]);
    let manifest = project.read(&format!("{RUN}/manifest.json"));
    assert!(manifest.contains(r#""renderer": "WebGL 2 on ANGLE"#), "{manifest}");

    // The first frame of `jellyfish` has only its water.
    project.edit(SCENARIO, scenes[0], "clear");
    project.edit(SCENARIO, "'jellyfish'", "'jellyfish:nframes=1', -b, 'jellyfish:nframes=1'");
    project.fails(IN_PAGE, &["`scene-1` differs from its reference image"]);
    let differs = |scene| project.has(&format!("{RUN}/scene-{scene}.difference.png"));
    assert_eq!([1, 2, 3].map(differs), [true, false, true]);
}

#[test]
fn long_glmark2_draws_every_scene_in_the_page() {
    // These two magnify how renderers round: one is built on noise, and one looks through glass.
    let mut tolerances = [0; 33];
    let (terrain, refract) = (22, 24);
    (tolerances[terrain], tolerances[refract]) = (2500, 600);
    glmark2_draws_as_natively(&[], &tolerances);
}

#[test]
fn long_glmark2_validates_in_the_page_as_it_does_natively() {
    let project = project_with("command: [glmark2-es2, --validate]\nexit: 0");
    project.passes("test --accept", &[]);
    project.passes(IN_PAGE, &[]);
    let [native, page] = ["target/runs/small", RUN].map(|run| -> Vec<_> {
        let log = project.read(&format!("{run}/log.txt"));
        log.lines().filter(|line| line.contains("Validation: ")).map(String::from).collect()
    });
    assert!(native.iter().filter(|line| line.ends_with("Success")).count() > 25);
    assert_eq!(page, native);
}
