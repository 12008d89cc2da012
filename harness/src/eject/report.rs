//! A site's `coverage.txt`: the size of its download, and what is left to compile.

use std::collections::BTreeMap;

use gex_web::Coverage;

use super::contents::Part;
use super::layout::{Layout, Phase};

/// Bytes, in the order of the phases.
type Row = [u64; 3];

/// `chunks` has the name and size of each that is in the layout, and `page` the other files' sizes.
pub fn sizes(
    layout: &Layout,
    chunks: &[(String, u64)],
    page: impl Iterator<Item = (Phase, u64)>,
) -> String {
    let mut rows = BTreeMap::<Part, Row>::new();
    for (phase, size) in page {
        rows.entry(Part::Runtime).or_default()[phase as usize] += size;
    }
    for (chunk, (_, size)) in layout.chunks.iter().zip(chunks) {
        rows.entry(chunk.part).or_default()[chunk.phase as usize] += size;
    }
    let total = std::array::from_fn(|phase| rows.values().map(|row| row[phase]).sum());
    let line = |name: &str, row: Row| {
        let [starting, later, on_demand] = row.map(|bytes| bytes as f64 / 1e6);
        format!("{name:24}{starting:13.2}{later:13.2}{on_demand:13.2}\n")
    };
    let lines: String = rows.iter().map(|(&part, &row)| line(name(part), row)).collect();
    let heads = ["to start", "afterwards", "on demand"].map(|it| format!("{it:>13}")).concat();
    format!("{:24}{heads}\n{lines}{}", "Download, in MB", line("all", total))
}

fn name(part: Part) -> &'static str {
    match part {
        Part::Runtime => "page and runtime",
        Part::Providers => "providers",
        Part::Functions => "x86 code, as wasm",
        Part::Methods => "managed code, as wasm",
        Part::Files => "the game's files",
    }
}

pub fn text(sizes: &str, functions: usize, methods: Option<usize>, coverage: &Coverage) -> String {
    let methods = methods.map(|it| format!("Managed methods compiled ahead of time: {it}\n"));
    let methods = methods.unwrap_or_default();
    format!("{sizes}\nx86 functions translated ahead of time: {functions}\n{methods}{coverage}")
}

/// The report without its lists, which can be long.
pub fn without_names(report: &str) -> String {
    report.split_inclusive('\n').filter(|line| !line.starts_with(' ')).collect()
}
