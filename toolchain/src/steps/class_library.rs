//! The files that a guest sees at `/gex/mono`: the class library that matches our Mono exactly.
//! Beside them are that release's compiler, assembler, libraries and x86 runtime, for the tests.

use anyhow::Result;

use crate::{Job, Step};

/// The assemblies that Unity copies into a game from its own class library. Each of ours replaces
/// a game's, so libraries that games bring for themselves, such as SharpZipLib, must not match.
const PREFIXES: [&str; 8] = [
    "I18N",
    "Microsoft.CSharp.",
    "Mono.Data.",
    "Mono.Posix.",
    "Mono.Security.",
    "SMDiagnostics.",
    "System.",
    "mscorlib.",
];

/// Third-party libraries that Mono bundles under a system name.
const EXCLUDED_PREFIXES: [&str; 2] = ["System.Json", "System.Reactive."];

const TOOLS: [&str; 5] = [
    "mcs.exe",
    "ilasm.exe",
    "PEAPI.dll",
    "Mono.CompilerServices.SymbolWriter.dll",
    "Mono.Simd.dll",
];

pub fn step() -> Step {
    Step::new("class-library", assemble).pins(["mono-class-library"])
}

fn assemble(job: &Job) -> Result<()> {
    let (packages, output) = (job.work(), job.output().join("files"));
    job.unpack("mono-class-library", &packages)?;
    let (from, to) = (packages.join("usr/lib/mono/4.5"), output.join("lib/mono/4.5"));
    for file in job.files_in(&from)? {
        let name = file.strip_prefix(&from)?.to_string_lossy();
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if name.ends_with(".dll") && has_prefix(&PREFIXES) && !has_prefix(&EXCLUDED_PREFIXES) {
            job.copy(&file, &to.join(&*name))?;
        }
    }
    job.copy(&from.join("Facades"), &to.join("Facades"))?;
    for tool in TOOLS {
        job.copy(&from.join(tool), &job.output().join("tools").join(tool))?;
    }
    let cecil =
        packages.join("usr/lib/mono/gac/Mono.Cecil/0.11.1.0__0738eb9f132ed756/Mono.Cecil.dll");
    job.copy(&cecil, &job.output().join("tools/Mono.Cecil.dll"))?;
    for native in ["usr/bin/mono-sgen", "usr/lib/libmono-native.so.0.0.0"] {
        job.copy(&packages.join(native), &job.output().join("native").join(native))?;
    }
    let settings = ["etc/mono/config", "etc/mono/4.5/machine.config"];
    settings.iter().try_for_each(|file| job.copy(&packages.join(file), &output.join(file)))
}
