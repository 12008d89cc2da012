//! The page's shader translator: glslang and SPIRV-Cross, as a wasm32 module with its own memory.

use std::path::PathBuf;

use anyhow::Result;
use duct::cmd;

use super::wasm_c::{self, Compiler, Flags};
use crate::tools::{CLANG, WASM_LD};
use crate::{Job, Step};

const SOURCES: &str = "runtime/web/shaders";
const PINS: [&str; 3] = ["glslang", "spirv-cross", "wasi-sysroot"];

/// Upstream's files, by folder. Each group is compiled as one, which halves the time.
const GROUPS: [(&str, &str); 6] = [
    ("spirv-cross", "spirv_glsl"),
    ("spirv-cross", "spirv_cfg spirv_cross spirv_cross_parsed_ir spirv_parser"),
    ("glslang/SPIRV", "GlslangToSpv InReadableOrder Logger SpvBuilder SpvPostProcess"),
    (
        "glslang/glslang/MachineIndependent",
        "Constant InfoSink IntermTraverse Intermediate ParseContextBase ParseHelper PoolAlloc
        RemoveTree SpirvIntrinsics SymbolTable Versions attribute intermOut limits linkValidate
        parseConst propagateNoContraction",
    ),
    (
        "glslang/glslang/MachineIndependent",
        "Initialize ShaderLang iomapper reflection ../GenericCodeGen/CodeGen ../GenericCodeGen/Link
        ../ResourceLimits/ResourceLimits preprocessor/Pp preprocessor/PpAtom preprocessor/PpContext
        preprocessor/PpScanner preprocessor/PpTokens",
    ),
    ("glslang/glslang/MachineIndependent", "Scan glslang_tab"),
];

/// glslang's build would write this from its list of changes. Only messages use it.
const BUILD_INFO: &str = "#define GLSLANG_VERSION_MAJOR 0\n#define GLSLANG_VERSION_MINOR 0\n\
    #define GLSLANG_VERSION_PATCH 0\n#define GLSLANG_VERSION_FLAVOR \"\"\n";

const FLAGS: &str = "--target=wasm32-wasip1 -nostdlibinc -std=c++17 -Oz -fno-exceptions -fno-rtti \
    -DENABLE_SPIRV -DENABLE_OPT=0 -DSPV_ENABLE_UTILITY_CODE -DSPIRV_CROSS_EXCEPTIONS_TO_ASSERTIONS";

/// The stack comes first, so that a shader that nests too deeply traps.
const LINK_FLAGS: &str = "--no-entry --strip-all --stack-first -zstack-size=2097152 \
    --max-memory=1073741824 --export=__wasm_call_ctors --export=malloc --export=free \
    -Lwasi-sysroot/lib/wasm32-wasi -lc++ -lc++abi -lc \
    wasi-sysroot/lib/llvm-19/lib/clang/19/lib/wasi/libclang_rt.builtins-wasm32.a";

pub fn step() -> Step {
    Step::new("shaders", build)
        .pins(PINS)
        .sources([SOURCES, wasm_c::RECIPE])
        .tools([CLANG, WASM_LD])
}

fn build(job: &Job) -> Result<()> {
    let work = job.work();
    job.for_each("unpacking", &PINS, |pin| job.unpack(pin, &work.join(pin)))?;
    job.write(&work.join("glslang/glslang/build_info.h"), BUILD_INFO)?;
    let headers = ["include/wasm32-wasi/c++/v1", "include/wasm32-wasi"];
    let headers = headers.map(|folder| work.join("wasi-sysroot").join(folder));
    let headers = headers.into_iter().chain([work.join("glslang"), work.clone()]);
    let flags = headers.fold(Flags::bare().with(FLAGS), Flags::include_system);
    let flags = flags.with("-include").with_path(job.source(SOURCES).join("wasi.h"));

    let mut units = Vec::new();
    for (index, (folder, names)) in GROUPS.iter().enumerate() {
        let unit = work.join(format!("group-{index}.cpp"));
        let include = |name| format!("#include <{folder}/{name}.cpp>\n");
        job.write(&unit, names.split_whitespace().map(include).collect::<String>())?;
        // Without assertions, SPIRV-Cross would not say why it gives up.
        let assertions = if folder.starts_with("glslang") { "-DNDEBUG" } else { "" };
        units.push((unit, flags.clone().with(assertions)));
    }
    let mut own = job.files_in(&job.source(SOURCES))?;
    own.retain(|file| file.extension() == Some("cpp".as_ref()));
    units.extend(own.into_iter().map(|file| (file, flags.clone().with("-Wall -Wextra -Werror"))));

    let objects = Compiler::new(job)?.compile_all(&units)?;
    let output = ["-o".into(), job.output().join("shaders.wasm")];
    let flags = LINK_FLAGS.split_whitespace().map(PathBuf::from);
    job.run(cmd(job.tool(WASM_LD)?, objects.into_iter().chain(flags).chain(output)))
}
