//! The page: the runtime built for wasm64, and the scripts around it.

use std::fs;

use anyhow::Result;
use duct::cmd;
use gex_gl_registry::Registry;

use crate::tools::{RUSTC, WASM_LD};
use crate::{Job, Step, crates, rust};

pub const PAGE: &str = "runtime/web/page";

/// The pin, and the step that unpacks it, of the formatter and linter for the page's files.
pub const BIOME: &str = "biome";

/// The crates that become the page's modules, in cargo's flags.
pub const PACKAGES: [&str; 2] = ["--package=gex-web", "--package=gex-unpacker"];

const RUST_SOURCES: [&str; 16] = [
    "Cargo.lock",
    "Cargo.toml",
    "LICENSE",
    "harness/stage",
    "runtime/display",
    "runtime/flow",
    "runtime/gl",
    "runtime/kernel",
    "runtime/machine",
    "runtime/provider",
    "runtime/sound",
    "runtime/web/Cargo.toml",
    "runtime/web/src",
    "runtime/web/unpacker",
    "runtime/x86",
    "toolchain/src/rust.rs",
];

/// Every Worker instantiates the module on one memory, and sets up its own stack and statics. The
/// memory starts at 2 GiB, as in `page/play.ts`, so that it seldom grows under a running Worker.
const LINK_FLAGS: &str = "--shared-memory --import-memory --initial-memory=2147483648 \
    --max-memory=17179869184 --export-table --growable-table --export=__stack_pointer \
    --export=__wasm_init_tls --export=__tls_size --demangle";

pub fn runtime_step() -> Step {
    Step::new("web-runtime", build_runtime).sources(RUST_SOURCES).tools([RUSTC, WASM_LD])
}

pub fn step() -> Step {
    Step::new("web", build_page)
        .needs(["gl", "shaders", "web-runtime"])
        .pins(["typescript"])
        .sources([PAGE, "runtime/gl/registry"])
        .output("lib/gex/web")
}

pub fn linter_step() -> Step {
    Step::new(BIOME, |job| job.unpack(BIOME, &job.output())).pins([BIOME]).on_request()
}

fn build_runtime(job: &Job) -> Result<()> {
    build_module(job, "web", LINK_FLAGS, "runtime.wasm")?;
    build_module(job, "unpacker", "--strip-all --max-memory=67108864", "unpacker.wasm")?;
    job.write(&job.output().join("licences.txt"), licences(job)?)
}

fn build_module(job: &Job, name: &str, link_flags: &str, file: &str) -> Result<()> {
    job.status("cargo rustc for wasm64");
    let package = format!("--package=gex-{name}");
    // Not every Rust comes with a linker of its own.
    let linker = format!("-Clinker={}", job.tool(WASM_LD)?.display());
    let link = format!("-Clink-args={link_flags}");
    let arguments = [&package, "--profile=page", "--crate-type=cdylib", "--", &linker, &link];
    job.log.run(&rust::cargo_for_wasm64(job.layout(), "rustc", &arguments)?)?;
    let built = rust::wasm64_folder(job.layout()).join(rust::WASM64).join("page");
    job.copy(&built.join(format!("gex_{name}.wasm")), &job.output().join(file))
}

/// For `gex eject`: each work's `NAME: TERMS` and its text, with form feeds between the works.
fn licences(job: &Job) -> Result<String> {
    let own = format!("gex: MIT\n{}", fs::read_to_string(job.source("LICENSE"))?);
    let mut works = vec![own, crates::STANDARD_LIBRARY.into()];
    for it in crates::linked(job.layout(), &PACKAGES.join(" "), rust::WASM64)? {
        let mut work = format!("{} {}: {}\n", it.name, it.version, it.terms);
        for text in it.texts.iter().filter(|it| it.is_file()) {
            work += &String::from_utf8_lossy(&fs::read(text)?).replace('\x0c', "");
        }
        works.push(work);
    }
    Ok(works.join("\x0c"))
}

fn build_page(job: &Job) -> Result<()> {
    let (page, compiler) = (job.work().join("page"), job.work().join("typescript"));
    job.unpack("typescript", &compiler)?;
    job.copy(&job.source(PAGE), &page)?;
    job.write(&page.join("webgl/enums.d.ts"), Registry::load().typescript_enums())?;
    job.run(cmd!(compiler.join("lib/tsc"), "--project", &page, "--outDir", job.output()))?;
    job.copy(&job.output_of("shaders")?, &job.output().join("webgl"))?;
    job.copy(&job.output_of("web-runtime")?, &job.output())?;
    ["index.html", "style.css"]
        .into_iter()
        .try_for_each(|name| job.copy(&page.join(name), &job.output().join(name)))
}
