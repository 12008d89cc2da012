//! The licence texts of the upstream sources and packages that go into `lib/gex`.

use anyhow::{Result, ensure};

use crate::{Job, Step};

/// Each pin with the files in its archives that state its terms.
const TEXTS: [(&str, &[&str]); 8] = [
    ("compiler-rt", &["compiler-rt/LICENSE.TXT"]),
    ("glslang", &["LICENSE.txt"]),
    ("linux-headers", &["usr/share/doc/linux-libc-dev/copyright"]),
    (
        "mono",
        &[
            "LICENSE",
            "external/corefx/LICENSE.TXT",
            "external/corefx/PATENTS.TXT",
            "external/corefx/THIRD-PARTY-NOTICES.TXT",
        ],
    ),
    ("mono-class-library", &["usr/share/doc/mono-libraries/copyright"]),
    ("musl", &["COPYRIGHT"]),
    ("spirv-cross", &["LICENSE"]),
    (
        "wasi-sysroot",
        &["share/doc/libc++-19-dev-wasm32/copyright", "share/doc/wasi-libc/copyright"],
    ),
];

/// Only an archive or a package needs it, and it reads all of LLVM's tarball for one file.
pub fn step() -> Step {
    Step::new("licences", collect).pins(TEXTS.map(|(pin, _)| pin)).on_request()
}

fn collect(job: &Job) -> Result<()> {
    job.for_each("unpacking", &TEXTS, |(pin, texts)| {
        let folder = job.output().join(pin);
        job.unpack_only(pin, texts, &folder)?;
        for text in *texts {
            ensure!(folder.join(text).is_file(), "{pin} has no {text}");
        }
        Ok(())
    })
}
