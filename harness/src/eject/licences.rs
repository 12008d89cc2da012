//! Whose work a site hands out, and on what terms. It is a list to start from, not legal advice.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};
use gex_toolchain::Installation;
use gex_web::Plan;
use regex_lite::Regex;

use crate::browser::{Page, Site};
use crate::files;

/// In a site, and in the built page for the runtime's own.
pub const FILE: &str = "licences.txt";

/// A pin whose code is in a provider, its terms, and whether only Mono's has it.
const IN_PROVIDERS: [(&str, &str, bool); 4] = [
    ("musl", "MIT", false),
    ("compiler-rt", "Apache-2.0 WITH LLVM-exception", false),
    ("mono", "MIT, BSD-3-Clause", true),
    ("mono-class-library", "MIT, Apache-2.0, MS-PL", true),
];

/// The pins whose code is in the shader translator, and their terms.
const IN_TRANSLATOR: [(&str, &str); 3] = [
    ("glslang", "BSD-3-Clause, BSD-2-Clause, MIT, Apache-2.0, GPL-3.0 WITH Bison-exception"),
    ("spirv-cross", "Apache-2.0"),
    ("wasi-sysroot", "Apache-2.0 WITH LLVM-exception, MIT"),
];

/// A longer file is taken for something other than a licence.
const LONGEST_TEXT: u64 = 1 << 20;

const UNNAMED: &str = "see its text";

struct Work {
    name: String,
    terms: String,
    text: String,
}

/// Groups of works, each under a heading.
pub struct Licences(Vec<(&'static str, Vec<Work>)>);

pub fn gather(page: &Page, site: &Site, plan: &Plan) -> Result<Licences> {
    Ok(Licences(vec![
        ("gex and the Rust crates in its runtime", of_runtime(page)?),
        ("The shader translator", of_pins(IN_TRANSLATOR.into_iter())?),
        ("The providers", of_providers(page)?),
        ("The game's files", of_files(site, plan)?),
    ]))
}

/// The build has left `NAME: TERMS`, a line break and the text for each, with form feeds between.
fn of_runtime(page: &Page) -> Result<Vec<Work>> {
    let file = page.folder.join(FILE);
    let all =
        fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let work = |entry: &str| {
        let (head, text) = entry.split_once('\n')?;
        let (name, terms) = head.split_once(": ")?;
        Some(Work { name: name.into(), terms: terms.into(), text: text.into() })
    };
    Ok(all.split('\x0c').filter_map(work).collect())
}

fn of_providers(page: &Page) -> Result<Vec<Work>> {
    let has_mono = !page.providers.is_empty();
    let is_involved =
        |&(_, _, is_monos): &(_, _, bool)| has_mono || !is_monos && !page.replacements.is_empty();
    of_pins(IN_PROVIDERS.into_iter().filter(is_involved).map(|(pin, terms, _)| (pin, terms)))
}

fn of_pins<'a>(pins: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Vec<Work>> {
    let texts = Installation::current()?.third_party_texts();
    let work = |(pin, terms): (&str, &str)| {
        let files = texts.iter().flat_map(|it| gex_toolchain::walk(&it.join(pin))).flatten();
        let text = files.map(|file| files::read_output(&file)).collect();
        Work { name: pin.into(), terms: terms.into(), text }
    };
    Ok(pins.map(work).collect())
}

fn of_files(site: &Site, plan: &Plan) -> Result<Vec<Work>> {
    let is_licence = Regex::new(
        r"(?i)/(copyright|[^/]*(licen[cs]es?|copying|notices?|eula)([-._](txt|md|rtf|html|mit|apache|lesser|lib))*)$",
    )?;
    // Debian names a licence in a field, or by its place on the system.
    let named = Regex::new(r"(?m)^License: *(\S.*\S)|/usr/share/common-licenses/([\w.-]*\w)")?;
    let home = plan.home.iter().map(|tree| (crate::scenario::HOME, tree));
    let mut works = Vec::new();
    for (mount, tree) in plan.folders.iter().map(|(path, tree)| (&**path, tree)).chain(home) {
        for (entry, content) in tree.files().filter(|(_, it)| it.size <= LONGEST_TEXT) {
            let path = format!("{}{}", mount.trim_end_matches('/'), entry.path);
            if !is_licence.is_match(&path) {
                continue;
            }
            let text = String::from_utf8_lossy(&site.files[&content.hash].read(0..content.size)?)
                .into_owned();
            let names = |group| -> BTreeSet<_> {
                named.captures_iter(&text).filter_map(|it| Some(it.get(group)?.as_str())).collect()
            };
            let names = [1, 2].map(names).into_iter().find(|it| !it.is_empty());
            let terms = names.map_or(UNNAMED.into(), |it| Vec::from_iter(it).join("; "));
            let package =
                path.strip_prefix("/usr/share/doc/").and_then(|it| it.strip_suffix("/copyright"));
            let name = package.unwrap_or(&path).escape_debug().to_string();
            works.push(Work { name, terms: terms.replace(char::is_control, " "), text });
        }
    }
    Ok(works)
}

impl Licences {
    /// A line for each work.
    pub fn summary(&self) -> String {
        let mut summary = format!("Third-party licences, which {FILE} has in full:\n");
        for (heading, works) in self.0.iter().filter(|(_, works)| !works.is_empty()) {
            _ = writeln!(summary, "{heading}");
            for Work { name, terms, text } in works {
                let lack = if text.is_empty() { " (its text is not included)" } else { "" };
                _ = writeln!(summary, "  {name}: {terms}{lack}");
            }
        }
        summary + "The game itself may have terms that are in none of these files.\n"
    }

    pub fn text(&self) -> String {
        let works = self.0.iter().flat_map(|(_, works)| works).filter(|it| !it.text.is_empty());
        let texts =
            works.map(|Work { name, text, .. }| format!("\n\n======== {name} ========\n\n{text}"));
        self.summary() + &texts.collect::<String>()
    }
}
