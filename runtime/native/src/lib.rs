//! gex on wasmtime.

mod cache;
mod compiler;
mod engine;
mod extension;
mod faults;
mod gl;
pub mod host;
mod mappings;
mod memory;
mod platform;
mod precompile;
mod profile;
mod provider;

pub use cache::PageUnits;
pub use gex_machine::{AheadOfTime, ProviderSettings, Tier};
pub use gl::GlOptions;
pub use precompile::{PageCode, Precompiled};

use gex_gl::Graphics;
use gex_kernel::{Access, Config, Kernel};
use gex_machine::Machine;
use gex_x86::Image;
use platform::Native;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use wasmtime::error::Context;

/// How guest code is run. None of this changes what a seeded guest does, but for the providers.
#[derive(Clone, Default)]
pub struct Options {
    /// Where compiled code is kept between runs.
    pub cache: Option<PathBuf>,
    /// How many bytes that may take.
    pub cache_limit: u64,
    /// Folders that each hold a `provider.wasm`, and the `files` that it sees at `/gex/FOLDER`.
    pub providers: Vec<PathBuf>,
    /// Further providers. They go before the others' own claims.
    pub replacements: Vec<Replacement>,
    pub tier: Tier,
    /// Lets a guest's handler catch a bad access in any compiled code, which makes that slower.
    pub exact_faults: bool,
    /// Keeps the host's processor from reading past the guest's memory speculatively.
    pub spectre_mitigations: bool,
    /// Samples the process, for [`Booted::profile`].
    pub profile: bool,
    /// Keeps what is learned about the guest's files, for [`Booted::precompile`].
    pub precompile: bool,
    /// Makes that the same for each seeded run: x86 code is compiled in place, with no cache.
    pub rehearse: bool,
    pub provider_settings: ProviderSettings,
    /// Without it, guests keep their own libraries for OpenGL, which find no GLX.
    pub gl: Option<GlOptions>,
}

/// A provider's module, and a guest library that it is to stand in for.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub soname: String,
    pub module: PathBuf,
}

/// A kernel whose guests run on wasmtime.
pub struct Booted {
    pub kernel: Kernel,
    machine: Arc<Machine<Native>>,
}

impl Booted {
    /// Ends the profile that [`Options::profile`] asks for, and returns it as text.
    pub fn profile(&self) -> String {
        let Native { compiler, providers, extensions, mappings, .. } = &self.machine.platform;
        let providers = providers.iter().filter_map(provider::Provider::compiled);
        let providers = providers.chain(extensions.kept_modules()).map(|it| (it, Vec::new()));
        let compiled = profile::Compiled::new(compiler.modules().into_iter().chain(providers));
        profile::finish(&compiled, mappings.as_deref().unwrap_or(&Default::default()))
    }

    /// Compiles all that has run, as [`Options::precompile`] allows, a file at a time.
    pub fn precompile(&self, mut report: impl FnMut(Precompiled)) -> wasmtime::Result<()> {
        let Native { engine, cache, compiler, mappings, .. } = &self.machine.platform;
        let (cache, mappings) =
            cache.as_ref().zip(mappings.as_ref()).context("there is no cache")?;
        for image in compiler.take_images() {
            precompile::image(&image, mappings, (engine, cache))?.map(&mut report);
        }
        Ok(())
    }

    /// Translates for the page all that has run, as [`Options::precompile`] allows.
    pub fn page_code(&self) -> wasmtime::Result<Vec<PageCode>> {
        let Native { compiler, mappings, .. } = &self.machine.platform;
        let mappings = mappings.as_ref().context("the run has not kept its mappings")?;
        // Two processes may have a library at different addresses, and run different parts of it.
        let mut images = BTreeMap::new();
        for image in compiler.take_images() {
            let merged = images
                .entry(image.code().key())
                .and_modify(|it: &mut Arc<Image>| it.absorb(&image));
            merged.or_insert(image);
        }
        let images = images.into_par_iter();
        images.filter_map(|(_, image)| precompile::for_page(&image, mappings).transpose()).collect()
    }

    /// The addresses of the functions that have been compiled from code that is in no file.
    pub fn generated_functions(&self) -> Vec<u64> {
        self.machine.platform.compiler.generated_functions()
    }
}

impl Drop for Booted {
    /// Without this, a short program would never be warm.
    fn drop(&mut self) {
        self.machine.platform.compiler.finish();
    }
}

/// Makes a kernel whose guests run on wasmtime. Only the providers' files are mounted.
pub fn boot(config: Config, options: &Options) -> wasmtime::Result<Booted> {
    if options.profile {
        profile::sampler::start();
    }
    let (providers, manifests) = provider::open_all(options)?.into_iter().unzip();
    let machine =
        Machine::new(Native::new(options, providers)?, manifests, options.provider_settings);
    let kernel = Kernel::new(config, Arc::new(host::NativeHost::new()), machine.clone());
    for folder in options.providers.iter().filter(|folder| folder.join("files").exists()) {
        let files = host::HostDirectory::open(&folder.join("files"))
            .with_context(|| format!("cannot open {}/files", folder.display()))?;
        let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
        kernel.mount(&[b"/gex/", name].concat(), files, Access::ReadOnly);
    }
    if let Some(GlOptions { library, pinned, traces }) = options.gl.clone() {
        let files = host::HostDirectory::open(&library)
            .with_context(|| format!("cannot open {}", library.display()))?;
        kernel.mount(Graphics::FOLDER.as_bytes(), files, Access::ReadOnly);
        Graphics::install(&kernel, Box::new(gl::Egl::new(pinned, options.cache.clone())), traces)?;
    }
    Ok(Booted { kernel, machine })
}
