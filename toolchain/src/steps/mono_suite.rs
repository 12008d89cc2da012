//! What it takes to build and judge the programs of `mono/tests`: their sources, upstream's rules,
//! their x86 library, and the same release of Mono for the host. The tests compile what they run.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use duct::cmd;

use super::mono::CONFIG;
use crate::tools::{CC, MAKE, MCS, MONO};
use crate::{Job, Step};

const OURS: &str = "runtime/mono/suite";

/// The part of Mono's glib that `libtest` uses.
const EGLIB: &str = "gerror giconv gmem gmodule-unix goutput gstr gstring gunicode gutf8";

pub fn step() -> Step {
    Step::new("mono-suite", build)
        .needs(["class-library"])
        .pins(["mono-suite", "native-libc"])
        .sources([CONFIG, "runtime/mono/suite/Makefile", "runtime/mono/suite/config.h"])
        .tools([CC, MAKE, MCS, MONO])
        .output("pins/mono-suite")
}

fn build(job: &Job) -> Result<()> {
    let output = job.output();
    job.unpack("mono-suite", &output)?;
    let tests = output.join("mono/tests");
    let rules = plain_makefile(&fs::read_to_string(tests.join("Makefile.am"))?);
    job.write(&tests.join("upstream.mk"), rules)?;
    job.copy(&job.source(OURS).join("Makefile"), &tests.join("Makefile"))?;
    build_libtest(job, &output.join("mono"))?;

    // Debian's build of this Mono needs a newer libc than the host may have.
    let class_library = job.output_of("class-library")?;
    job.unpack("native-libc", &output.join("native"))?;
    for folder in ["files", "native", "tools"] {
        job.copy(&class_library.join(folder), &output.join("native"))?;
    }
    let config = output.join("native/etc/mono/config");
    let dllmaps = fs::read_to_string(&config)?;
    job.write(&config, dllmaps.replace("$mono_libdir/libmono-native.so", "libmono-native.so.0.0.0"))
}

/// Turns automake's conditions into make's.
fn plain_makefile(automake: &str) -> String {
    let convert = |line: &str| match (line.strip_prefix("if !"), line.strip_prefix("if ")) {
        (Some(condition), _) => format!("ifndef {condition}\n"),
        (None, Some(condition)) => format!("ifdef {condition}\n"),
        _ if line.starts_with("endif") => "endif\n".into(),
        _ => format!("{line}\n"),
    };
    automake.lines().map(convert).collect()
}

fn build_libtest(job: &Job, mono: &Path) -> Result<()> {
    let mut arguments: Vec<OsString> =
        ["-shared", "-fPIC", "-w", "-pthread", "-D_GNU_SOURCE"].map(Into::into).into();
    let includes = [job.source(OURS), job.source(CONFIG), mono.join("eglib"), mono.join("..")];
    arguments.extend(includes.into_iter().flat_map(|folder| ["-I".into(), folder.into()]));
    arguments.extend(EGLIB.split(' ').map(|name| mono.join(format!("eglib/{name}.c")).into()));
    let [source, library] = ["libtest.c", "libtest.so"].map(|name| mono.join("tests").join(name));
    arguments.extend([source.into(), "-lm".into(), "-o".into(), library.into()]);
    job.run(cmd(job.tool(CC)?, arguments))
}
