//! Loads the pinned Mesa in place of the host's, set up to draw the same on every machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gex_machine::lock;
use goblin::elf::Elf;

use crate::host::ENVIRONMENT;

const FOLDERS: [&str; 2] = ["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu"];

/// What EGL would load by itself, and then EGL.
const LIBRARIES: [&str; 3] = ["dri/swrast_dri.so", "libEGL_mesa.so.0", "libEGL.so.1"];

/// A process can have only one C library, and gex has loaded the host's.
const THE_HOSTS: [&str; 7] =
    ["ld-linux", "libc.", "libdl.", "libgcc_s.", "libm.", "libpthread.", "librt."];

const SETTINGS: [(&str, &str); 4] = [
    ("LIBGL_ALWAYS_SOFTWARE", "1"),
    ("GALLIUM_DRIVER", "llvmpipe"),
    // Fused multiplication changes the pixels.
    ("GALLIUM_OVERRIDE_CPU_CAPS", "sse4.1"),
    // With vectors that fit a register, sRGB is written with `rsqrtps`, on which processors differ.
    ("LP_NATIVE_VECTOR_WIDTH", "256"),
];

/// The user's own settings for Mesa start with these.
const UNWANTED: [&str; 8] = ["DRAW_", "EGL_", "GALLI", "LIBGL_", "LP_", "MESA_", "ST_", "__EGL_"];

/// Returns the path of its EGL. Compiled shaders are kept under `cache`.
pub fn load(pin: &Path, cache: Option<&Path>) -> Result<PathBuf, String> {
    let vendor = pin.join("usr/share/glvnd/egl_vendor.d");
    let places = [
        ("__EGL_VENDOR_LIBRARY_DIRS", vendor),
        ("LIBGL_DRIVERS_PATH", pin.join(FOLDERS[0]).join("dri")),
    ];
    let shaders = match cache {
        Some(cache) => ("MESA_SHADER_CACHE_DIR", cache.join("shaders")),
        None => ("MESA_SHADER_CACHE_DISABLE", "true".into()),
    };
    let is_unwanted = |name: &str| UNWANTED.iter().any(|start| name.starts_with(start));
    // SAFETY: Mesa takes its settings no other way. Until it is loaded, the environment is read by
    // Rust's own library, which has a lock, and by libasound as it opens a device.
    unsafe {
        let _held = lock(&ENVIRONMENT);
        let names = env::vars_os().map(|(name, _)| name);
        names
            .filter(|name| is_unwanted(&name.to_string_lossy()))
            .for_each(|it| env::remove_var(it));
        SETTINGS.into_iter().for_each(|(name, value)| env::set_var(name, value));
        places.into_iter().chain([shaders]).for_each(|(name, value)| env::set_var(name, value));
    }
    let mut loaded = BTreeSet::new();
    let paths = LIBRARIES.map(|name| load_library(pin, name, &mut loaded));
    paths.into_iter().try_fold(PathBuf::new(), |_, path| path)
}

/// What it needs is loaded first, by path. The loader then finds those by their sonames.
fn load_library(pin: &Path, name: &str, loaded: &mut BTreeSet<String>) -> Result<PathBuf, String> {
    let path = FOLDERS.iter().map(|folder| pin.join(folder).join(name)).find(|path| path.exists());
    let path = path.ok_or_else(|| format!("{} has no {name}", pin.display()))?;
    let failed = |cause: String| format!("cannot load {}: {cause}", path.display());
    for needed in needs(&path).map_err(|error| failed(error.to_string()))? {
        if !THE_HOSTS.iter().any(|start| needed.starts_with(start)) && loaded.insert(needed.clone())
        {
            load_library(pin, &needed, loaded)?;
        }
    }
    // SAFETY: the pin's libraries are trusted as the host's own are. None is ever unloaded.
    let library = unsafe { libloading::Library::new(&path) };
    std::mem::forget(library.map_err(|error| failed(error.to_string()))?);
    Ok(path)
}

fn needs(library: &Path) -> Result<Vec<String>, Box<dyn std::error::Error>> {
    Ok(Elf::parse(&fs::read(library)?)?.libraries.into_iter().map(Into::into).collect())
}
