//! The flags that say how guest code is run, and where gex finds its own files.

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use gex_harness::browser::{Page, Settings};
use gex_kernel::Config;
use gex_native::host::HostDirectory;
use gex_native::{
    AheadOfTime, Booted, GlOptions, Options, PageUnits, Precompiled, ProviderSettings, Replacement,
};
use gex_toolchain::Installation;
use gex_toolchain::installation::{LLVMPIPE, user_cache};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Args, Clone, Debug, Default)]
pub struct Runtime {
    /// Whose Mono runs a game's C#
    #[arg(long, value_enum, default_value_t)]
    pub mono: Mono,
    /// Whether gex's Mono compiles hot methods to wasm
    #[arg(long, value_enum, default_value_t)]
    mono_jit: Switch,
    /// How many calls or loop iterations make a method hot
    #[arg(long, value_name = "N")]
    mono_jit_threshold: Option<NonZeroU32>,
    /// For tests of what `gex eject` does with the methods in /gex/compiled
    #[arg(long, value_enum, default_value_t, hide = true)]
    pub mono_aot: Aot,
    /// For `gex replay`: the folder of another build of the Mono provider, named `mono`
    #[arg(long, value_name = "DIR", hide = true)]
    mono_provider: Option<PathBuf>,
    /// Let a module from gex-cc stand in for the guest's library of that soname
    #[arg(long, value_name = "SONAME=MODULE", value_parser = parse_replacement)]
    provider: Vec<Replacement>,
    /// What OpenGL draws with [default: pinned in a seeded run, and otherwise host]
    #[arg(long, value_enum)]
    renderer: Option<Renderer>,
    /// When x86 code is compiled to wasm; a seeded run does the same at every tier
    #[arg(long, value_enum, default_value_t)]
    tier: Tier,
    /// Let the guest handle a bad memory access in any code, at some cost in speed
    #[arg(long)]
    exact_faults: bool,
    /// Keep the processor from reading past the guest's memory speculatively, at some cost in speed
    #[arg(long)]
    spectre_mitigations: bool,
    /// How large the cache of compiled code may grow [default: 4096]
    #[arg(long, value_name = "MIB")]
    cache_limit: Option<u32>,
    /// Log to standard error
    #[arg(long, value_enum, value_name = "WHAT")]
    trace: Vec<Trace>,
    /// Say at a process's end what Mono has compiled, and what it has not
    #[arg(long)]
    stats: bool,
    #[arg(skip)]
    pub profile: bool,
    #[arg(skip)]
    pub precompile: bool,
    #[arg(skip)]
    pub rehearse: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Mono {
    /// gex's Mono, compiled to wasm64
    #[default]
    Wasm,
    /// The game's own x86 library
    Guest,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Renderer {
    /// gex's own llvmpipe, which draws the same on every machine
    Pinned,
    /// The host's driver, with its GPU if it has one
    Host,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Aot {
    #[default]
    Off,
    Write,
    Read,
}

impl From<Aot> for AheadOfTime {
    fn from(flag: Aot) -> Self {
        match flag {
            Aot::Off => Self::Off,
            Aot::Write => Self::Write,
            Aot::Read => Self::Read,
        }
    }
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

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
enum Switch {
    #[default]
    On,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Trace {
    /// Each syscall, signal and exit
    Syscalls,
    /// Each call to Mono's API
    Mono,
    /// Each method that Mono compiles, or refuses to
    Jit,
    /// Each OpenGL call that raises an error
    Gl,
}

impl Runtime {
    /// Makes a kernel with nothing mounted but the providers' files.
    pub fn boot(&self, config: Config) -> Result<Booted> {
        let config = Config { trace_syscalls: self.trace.contains(&Trace::Syscalls), ..config };
        let options = Options { gl: self.gl(config.seed.is_some())?, ..self.options()? };
        gex_native::boot(config, &options).map_err(|error| anyhow!("{error:#}"))
    }

    /// An installation that has not been set up runs what needs no OpenGL.
    fn gl(&self, is_seeded: bool) -> Result<Option<GlOptions>> {
        let installation = Installation::current()?;
        let Ok(library) = installation.part("gl") else { return Ok(None) };
        let is_pinned = self.renderer.map_or(is_seeded, |it| it == Renderer::Pinned);
        let find = move || installation.tool_pin(LLVMPIPE).map_err(|error| format!("{error:#}"));
        let pinned = is_pinned.then(|| Arc::new(find) as _);
        Ok(Some(GlOptions { library, pinned, traces: self.trace.contains(&Trace::Gl) }))
    }

    /// Does what has been asked for once a run has ended.
    pub fn conclude(&self, booted: &Booted) -> Result<()> {
        if self.profile {
            eprintln!("gex: {}", booted.profile());
        }
        if self.precompile {
            let report = |Precompiled { path, functions }| {
                eprintln!("{functions:7} functions of {}", path.escape_debug());
            };
            booted.precompile(report).map_err(|error| anyhow!("cannot precompile: {error:#}"))?;
        }
        Ok(())
    }

    /// The same settings, for the page.
    pub fn page(&self) -> Result<Page> {
        let Options {
            cache, providers, replacements, tier, exact_faults, provider_settings, ..
        } = self.options()?;
        let folder = Installation::current()?.library()?.join("web");
        let remedy = "it comes with the archive and with `cargo xtask build`";
        ensure!(folder.exists(), "the page is not in {}; {remedy}", folder.display());
        Ok(Page {
            folder,
            providers,
            replacements: replacements.into_iter().map(|it| (it.soname, it.module)).collect(),
            gl: Installation::current()?.part("gl")?,
            settings: Settings {
                tier,
                exact_faults,
                trace_syscalls: self.trace.contains(&Trace::Syscalls),
                trace_gl: self.trace.contains(&Trace::Gl),
                providers: provider_settings,
            },
            open: HostDirectory::open,
            units: Box::new(move |hash| {
                cache.iter().flat_map(|it| PageUnits::find(it, hash)).collect()
            }),
        })
    }

    fn options(&self) -> Result<Options> {
        let mono = match (self.mono, &self.mono_provider) {
            (Mono::Guest, _) => None,
            (Mono::Wasm, Some(folder)) => Some(folder.clone()),
            (Mono::Wasm, None) => Some(
                mono_folder()
                    .context("there is no wasm64 Mono, which only `--mono guest` does without")?,
            ),
        };
        Ok(Options {
            cache: cache_folder().ok(),
            cache_limit: u64::from(self.cache_limit.unwrap_or(4096)) << 20,
            spectre_mitigations: self.spectre_mitigations,
            providers: mono.into_iter().collect(),
            replacements: self.provider.clone(),
            tier: match self.tier {
                Tier::Adaptive => gex_native::Tier::Adaptive,
                Tier::Interpreted => gex_native::Tier::Interpreted,
                Tier::Eager => gex_native::Tier::Eager,
            },
            exact_faults: self.exact_faults,
            profile: self.profile,
            precompile: self.precompile,
            gl: None,
            rehearse: self.rehearse,
            provider_settings: ProviderSettings {
                mono_jit: self.mono_jit == Switch::On,
                mono_jit_threshold: self.mono_jit_threshold.map(NonZeroU32::get),
                mono_aot: self.mono_aot.into(),
                stats: self.stats,
                trace_jit: self.trace.contains(&Trace::Jit),
                trace_calls: self.trace.contains(&Trace::Mono),
            },
        })
    }
}

fn parse_replacement(text: &str) -> Result<Replacement> {
    let is_whole = |(soname, module): &(&str, &str)| {
        !soname.is_empty() && !soname.contains('/') && !module.is_empty()
    };
    let (soname, module) = (text.split_once('=').filter(is_whole))
        .context("expected a library's soname and a module, as in `libfoo.so.1=foo.wasm`")?;
    Ok(Replacement { soname: soname.into(), module: module.into() })
}

/// Where compiled code is kept.
pub fn cache_folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("GEX_CACHE").filter(|folder| !folder.is_empty());
    chosen.map_or_else(user_cache, |folder| Ok(folder.into()))
}

pub fn mono_folder() -> Result<PathBuf> {
    Installation::current()?.part("mono")
}
