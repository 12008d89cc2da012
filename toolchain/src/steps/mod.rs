//! The recipes, one file for each thing that is built.

mod builtins;
mod class_library;
mod embed;
mod gl;
pub(crate) mod guest_root;
mod jit;
mod licences;
mod mono;
mod mono_bench;
mod mono_jit_tests;
mod mono_suite;
mod mono_tests;
mod musl;
mod n64_rom;
mod provider;
mod render_thread;
mod runtime;
mod shaders;
mod sysroot;
mod unpacked;
pub(crate) mod wasm_c;
pub mod web;

use crate::Step;
use crate::fibers::BINARYEN;

/// Every step, each after those it needs.
pub fn all() -> Vec<Step> {
    vec![
        runtime::step(),
        musl::step(),
        builtins::step(),
        sysroot::step(),
        mono::step(),
        class_library::step(),
        jit::step(),
        provider::step(),
        gl::step(),
        mono_tests::step(),
        mono_suite::step(),
        mono_jit_tests::step(),
        mono_bench::step().on_request(),
        licences::step(),
        unpacked::step(BINARYEN),
        unpacked::step(crate::installation::LLVMPIPE),
        unpacked::step("lua").on_request(),
        unpacked::step("pth").on_request(),
        unpacked::step("qemu-tests").on_request(),
        embed::step(),
        n64_rom::step(),
        render_thread::step(),
        guest_root::step("base-root"),
        guest_root::step("bench-root").on_request(),
        guest_root::step("doom-root"),
        guest_root::step("glmark2-root"),
        guest_root::step("mupen64plus-root"),
        guest_root::step("neverball-root"),
        guest_root::step("scummvm-root"),
        guest_root::step("nix-root").on_request(),
        guest_root::step("sound-root").on_request(),
        unpacked::step("sound-headers").on_request(),
        unpacked::step("slm-env-3dball"),
        unpacked::step("slm-env-tennis"),
        unpacked::step("unity-2022"),
        unpacked::step("unity-6"),
        shaders::step(),
        web::runtime_step(),
        web::step(),
        web::linter_step(),
    ]
}
