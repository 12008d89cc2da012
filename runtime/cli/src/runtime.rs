//! The flags that say how guest code is run, and where gex finds its own files.

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use gex_kernel::{Config, Kernel};
use gex_native::Options;
use std::path::PathBuf;

#[derive(Args, Clone, Debug, Default)]
pub struct Runtime {
    /// Whose Mono runs a game's C#
    #[arg(long, value_enum, default_value_t)]
    pub mono: Mono,
    /// For `gex replay`: the folder of another build of the Mono provider, named `mono`
    #[arg(long, value_name = "DIR", hide = true)]
    provider: Option<PathBuf>,
    /// When x86 code is compiled to wasm; a seeded run does the same at every tier
    #[arg(long, value_enum, default_value_t)]
    tier: Tier,
    /// Let the guest handle a bad memory access in any code, at some cost in speed
    #[arg(long)]
    exact_faults: bool,
    /// Name compiled functions for `perf`
    #[arg(long)]
    perf_map: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Mono {
    /// gex's Mono, compiled to wasm64
    #[default]
    Wasm,
    /// The game's own x86 library
    Guest,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Tier {
    /// Once it is hot
    #[default]
    Adaptive,
    /// Never
    Interpreted,
    /// At once
    Eager,
}

impl Runtime {
    /// Makes a kernel with nothing mounted but the providers' files.
    pub fn boot(&self, config: Config) -> Result<Kernel> {
        let provider = self.provider.clone().or_else(mono_folder);
        let options = Options {
            cache: cache_folder(),
            providers: provider.into_iter().filter(|_| self.mono == Mono::Wasm).collect(),
            tier: match self.tier {
                Tier::Adaptive => gex_native::Tier::Adaptive,
                Tier::Interpreted => gex_native::Tier::Interpreted,
                Tier::Eager => gex_native::Tier::Eager,
            },
            exact_faults: self.exact_faults,
            perf_map: self.perf_map,
        };
        if let Some(missing) = options.providers.iter().find(|folder| !folder.exists()) {
            let remedy = "`cargo xtask build` makes it, and `--mono guest` does without";
            bail!("the Mono provider is not in {}: {remedy}", missing.display());
        }
        gex_native::boot(config, &options).map_err(|error| anyhow!("{error:#}"))
    }
}

fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("GEX_CACHE").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("gex")))
}

/// `lib/gex/mono`, beside the folder that holds this program.
pub fn mono_folder() -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.parent()?.parent()?.join("lib/gex/mono"))
}
