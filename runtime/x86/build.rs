//! Hashes the translator's source, so that a cache never serves one translator another's code.

use std::hash::{DefaultHasher, Hash, Hasher};

const SOURCES: [&str; 2] = ["src", "../flow/src"];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for entry in SOURCES.iter().flat_map(|it| walkdir::WalkDir::new(it).sort_by_file_name()) {
        let entry = entry?;
        if entry.file_type().is_file() {
            std::fs::read(entry.path())?.hash(&mut hasher);
        }
    }
    for folder in SOURCES {
        println!("cargo::rerun-if-changed={folder}");
    }
    println!("cargo::rustc-env=GEX_X86_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}
