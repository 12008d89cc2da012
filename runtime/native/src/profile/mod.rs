//! Says where a run's processor time went.

pub(crate) mod sampler;

use crate::mappings::Mappings;
use gex_machine::Functions;
use sampler::{Activity, Sample};
use std::collections::HashMap;
use std::fmt::Write;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use wasmtime::Module;

const LISTED_FUNCTIONS: usize = 25;

/// What a function of a compiled module stands for.
pub(crate) enum Origin {
    /// The guest's code at this address.
    Guest(u64),
    Provider(String),
}

/// Host code, in order of address.
pub(crate) struct Compiled(Vec<(Range<usize>, Origin)>);

impl Compiled {
    /// Each module comes with its functions' guest addresses, unless it is a provider.
    pub fn new(modules: impl Iterator<Item = (Module, Vec<u64>)>) -> Compiled {
        let mut all = Vec::new();
        for (module, entries) in modules {
            for (index, function) in module.functions().enumerate() {
                let start = module.text().as_ptr().addr() + function.offset;
                let origin = match entries.get(index) {
                    Some(&entry) => Origin::Guest(entry),
                    None => Origin::Provider(function.name.unwrap_or_default()),
                };
                all.push((start..start + function.len, origin));
            }
        }
        all.sort_by_key(|(range, _)| range.start);
        Compiled(all)
    }

    fn origin(&self, address: usize) -> Option<&Origin> {
        let (range, origin) = self.0.get(self.0.partition_point(|it| it.0.end <= address))?;
        range.contains(&address).then_some(origin)
    }
}

/// Names guest code.
struct Names<'a> {
    mappings: &'a Mappings,
    files: HashMap<(u64, u64), Functions>,
}

impl Names<'_> {
    fn of(&mut self, space: Option<u32>, address: u64) -> String {
        let Some((file, offset)) = self.mappings.find(space, address) else {
            return "generated code".into();
        };
        let read = || Functions::of(&file.read_all().unwrap_or_default());
        let name = self.files.entry(file.id()).or_insert_with(read).describe(&file.path, offset);
        name.escape_debug().to_string()
    }
}

/// Ends the profile, and returns it as text.
pub(crate) fn finish(compiled: &Compiled, mappings: &Mappings) -> String {
    let mut names = Names { mappings, files: HashMap::new() };
    let (mut total, mut tiers, mut functions) = (0, HashMap::new(), HashMap::new());
    for Sample { host_address, activity, guest } in sampler::stop() {
        let space = guest.map(|(space, _)| space);
        let (tier, function) = match (compiled.origin(host_address), activity) {
            (Some(&Origin::Guest(entry)), _) => ("translated", Some(names.of(space, entry))),
            (Some(Origin::Provider(name)), _) => ("provider", Some(name.clone())),
            (_, Activity::Interpreting) => ("interpreted", guest.map(|it| names.of(space, it.1))),
            (_, Activity::Kernel) => ("kernel", None),
            (_, Activity::Compiling) => ("compilation", None),
            (_, Activity::Hosting) => ("host", None),
        };
        total += 1;
        *tiers.entry(tier.to_owned()).or_default() += 1;
        if let Some(function) = function {
            *functions.entry(format!("{tier:12} {function}")).or_default() += 1;
        }
    }
    let (tiers, functions) = (shares(tiers, total), shares(functions, total));
    let map = match write_perf_map(compiled, &mut names) {
        Ok(path) => format!("The perf map is {}.", path.display()),
        Err(error) => format!("The perf map could not be written: {error}"),
    };
    format!("Processor time, in {total} samples:\n{tiers}\n{functions}\n{map}")
}

/// The largest, a line each.
fn shares(counts: HashMap<String, u32>, total: u32) -> String {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    counts.into_iter().take(LISTED_FUNCTIONS).fold(String::new(), |mut text, (name, count)| {
        _ = writeln!(text, "{:6.1}%  {name}", 100.0 * f64::from(count) / f64::from(total));
        text
    })
}

/// `perf report` looks for it in this very place.
fn write_perf_map(compiled: &Compiled, names: &mut Names) -> io::Result<PathBuf> {
    let mut text = String::new();
    for (range, origin) in &compiled.0 {
        let name = match origin {
            Origin::Guest(entry) => &names.of(None, *entry),
            Origin::Provider(name) => name,
        };
        _ = writeln!(text, "{:x} {:x} {name}", range.start, range.len());
    }
    let path = PathBuf::from(format!("/tmp/perf-{}.map", std::process::id()));
    // A rename follows no link that another user has left there.
    let file = tempfile::NamedTempFile::new_in("/tmp")?;
    std::fs::write(&file, text)?;
    file.persist(&path)?;
    Ok(path)
}
