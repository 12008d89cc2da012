//! OpenGL, with the same Mesa run natively as the oracle.

mod lab;
mod native;
mod page;
#[path = "../harness/project.rs"]
#[expect(dead_code, reason = "other tests use the rest")]
mod project;
mod snapshots;
#[path = "../window/xvfb.rs"]
mod xvfb;

use std::process::Command;

use lab::{Program, gex_run, root};
use native::natively;
use project::check;

fn agrees_with_mesa(name: &str) {
    let program = Program::build(name);
    let expected = check(&mut program.natively(), true, &[]);
    for flags in ["", "--seed=1"] {
        assert_eq!(check(&mut program.on_gex(flags), true, &[]), expected);
    }
}

#[test]
fn the_compatibility_profile_draws_what_mesa_does() {
    agrees_with_mesa("compatibility");
}

#[test]
fn the_core_profile_draws_what_mesa_does() {
    agrees_with_mesa("core");
}

#[test]
fn opengl_es_draws_what_mesa_does() {
    agrees_with_mesa("es");
}

/// gex is the other processor: its approximate instructions give other bits than any real one's.
#[test]
fn long_the_pinned_renderer_draws_the_same_on_another_processor() {
    let program = Program::build("core");
    let native = program.natively();
    let mut translated = Command::new(env!("CARGO_BIN_EXE_gex"));
    translated.arg("run");
    for (name, value) in native.get_envs() {
        translated.arg(format!("--env={}={}", name.display(), value.unwrap().display()));
    }
    translated.arg("--env=MESA_SHADER_CACHE_DISABLE=true");
    translated.arg(native.get_program()).args(native.get_args());
    let expected = check(&mut program.on_gex(""), true, &["sRGB"]);
    assert_eq!(check(&mut translated, true, &[]), expected);
}

#[test]
fn a_command_that_is_not_served_can_be_linked_to_and_names_itself() {
    let said = check(&mut Program::build("unserved").on_gex(""), true, &[]);
    assert_eq!(said, "gex: glMatrixLoadIdentityEXT is not implemented, and does nothing\n");
}

#[test]
fn names_that_were_never_generated_work_though_mesa_refuses_them() {
    let program = Program::build("invented");
    check(&mut program.natively(), false, &["error 502"]);
    check(&mut program.on_gex(""), true, &["pixel ffff00ff, error 0"]);
}

#[test]
fn wild_pointers_and_sizes_end_in_an_error_or_a_fault() {
    let program = Program::build("wild");
    let warning = "raised GL_INVALID_OPERATION, as it runs into bad memory from 0x7fff00000000";
    check(&mut program.on_gex(""), true, &["all refused", warning]);
    check(program.on_gex("").arg("copied"), false, &["SIGSEGV", "libGL.so.1"]);
}

fn survives_random_calls(seeds: std::ops::Range<u32>, calls: u32) {
    let program = Program::build("random");
    for seed in seeds {
        let arguments = [seed % 3, seed, calls].map(|it| it.to_string());
        check(program.on_gex("--seed=1").args(arguments), true, &["survived"]);
    }
}

#[test]
fn random_calls_do_gex_no_harm() {
    survives_random_calls(0..3, 20_000);
}

#[test]
fn long_random_calls_do_gex_no_harm() {
    survives_random_calls(3..33, 100_000);
}

#[test]
fn the_trace_names_each_call_that_raises_an_error() {
    let said = check(&mut Program::build("core").on_gex("--trace=gl"), true, &["own error: 502"]);
    let traced: Vec<_> = said.lines().filter(|line| line.starts_with("gex: ")).collect();
    let expected = [
        "gex: glMapBuffer(target=0x8892, access=0x88b8) raised GL_INVALID_OPERATION",
        "gex: glBindTexture(target=0x806f, texture=2) raised GL_INVALID_OPERATION",
    ];
    assert_eq!(traced, expected);
}

/// Returns each scene's verdict.
fn validates_as_natively(program: &str, scenes: &[&str]) -> Vec<String> {
    let verdicts = |said: String| -> Vec<_> {
        said.lines().filter(|line| line.contains("Validation: ")).map(String::from).collect()
    };
    let arguments = ["--validate"].into_iter().chain(scenes.iter().flat_map(|&it| ["-b", it]));
    let (_server, display) = xvfb::start();
    let mut native = natively(&root(), root().join("usr/bin").join(program));
    native.env("DISPLAY", display).arg("--data-path").arg(root().join("usr/share/glmark2"));
    let expected = verdicts(check(native.args(arguments.clone()), true, &["Validation: Success"]));
    assert_eq!(verdicts(check(gex_run("").arg(program).args(arguments), true, &[])), expected);
    expected
}

#[test]
fn glmark2_validates_through_glx_and_egl() {
    let scenes =
        ["build:use-vbo=false", "texture", "buffer:update-method=map", "desktop:effect=shadow"];
    for program in ["glmark2", "glmark2-es2"] {
        assert_eq!(validates_as_natively(program, &scenes).len(), scenes.len());
    }
}

#[test]
fn long_glmark2_validates_every_scene_that_it_does_natively() {
    for program in ["glmark2", "glmark2-es2"] {
        assert!(validates_as_natively(program, &[]).len() > 30);
    }
}
