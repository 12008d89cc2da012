//! Every name of the API and what becomes of it. The adapters and the manual's page come from this.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::api::{Api, Signature};

const API_PREFIXES: [&str; 3] = ["GC_", "mono_", "unity_mono_"];

const NAMES_PER_LINE: usize = 3;

pub enum Entry {
    Bound {
        origin: Origin,
        callee: String,
        signature: Signature,
    },
    NoOp {
        reason: String,
    },
    /// Declared, but not defined in this configuration of Mono.
    Absent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Mono,
    Override,
    Unity,
}

/// The functions that are defined in Mono's own library, and in `runtime/mono`.
pub struct Defined {
    pub by_mono: BTreeSet<String>,
    pub by_us: BTreeSet<String>,
}

pub struct Table(pub BTreeMap<String, Entry>);

impl Table {
    /// `no_ops` has a paragraph for each reason, with the names indented beneath it.
    pub fn new(api: &Api, defined: &Defined, no_ops: &str) -> Result<Self> {
        let mut entries = BTreeMap::new();
        for paragraph in no_ops.split("\n\n") {
            let (names, reason): (Vec<_>, Vec<_>) =
                paragraph.lines().partition(|line| line.starts_with(' '));
            ensure!(!reason.is_empty(), "a no-op has no reason:\n{paragraph}");
            for name in names {
                entries.insert(name.trim().to_owned(), Entry::NoOp { reason: reason.join(" ") });
            }
        }
        let is_api = |name: &&str| API_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let mut refused = Vec::new();
        for name in api.function_names().filter(is_api) {
            match bind(api, defined, name) {
                _ if entries.contains_key(name) => {}
                Some(entry) => drop(entries.insert(name.to_owned(), entry)),
                None => refused.push(name),
            }
        }
        ensure!(refused.is_empty(), "these cannot be adapted; override them: {refused:?}");
        Ok(Self(entries))
    }

    /// The names that a guest can call.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        self.names(|entry| !matches!(entry, Entry::Absent))
    }

    fn names(&self, wanted: impl Fn(&Entry) -> bool) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(_, entry)| wanted(entry)).map(|(name, _)| name.as_str())
    }

    /// `docs/mono-api.md`.
    pub fn page(&self) -> String {
        let mut page = format!(
            "# Mono's API\n\n\
             The [Mono provider](mono.md#the-api) binds {} names. The build writes this page, from \
             the table that it\nmakes the adapters from.\n\n\
             ## No-ops\n\nThese do nothing and give 0.\n\n| Names | Why |\n|---|---|\n",
            self.exports().count()
        );
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for (name, entry) in &self.0 {
            if let Entry::NoOp { reason } = entry {
                by_reason.entry(reason).or_default().push(format!("`{name}`"));
            }
        }
        page.extend(by_reason.iter().map(|(why, all)| format!("| {} | {why} |\n", all.join(", "))));

        for (heading, wanted) in [
            ("Unity's additions", Some(Origin::Unity)),
            (
                "Mono's, with changes that `runtime/mono/src/overrides.h` leads to",
                Some(Origin::Override),
            ),
            ("Mono's, unchanged", Some(Origin::Mono)),
            ("Not bound: in Mono's headers, but not in this configuration of it", None),
        ] {
            let names = self.names(|entry| match entry {
                Entry::Bound { origin, .. } => wanted == Some(*origin),
                Entry::NoOp { .. } => false,
                Entry::Absent => wanted.is_none(),
            });
            let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
            let lines: Vec<_> = names.chunks(NAMES_PER_LINE).map(|line| line.join(", ")).collect();
            page += &format!("\n## {heading}\n\n{}\n", lines.join(",\n"));
        }
        page
    }
}

fn bind(api: &Api, defined: &Defined, name: &str) -> Option<Entry> {
    let overridden = format!("gex_{name}");
    let (origin, callee) = if defined.by_us.contains(&overridden) {
        (Origin::Override, overridden)
    } else if defined.by_us.contains(name) {
        (Origin::Unity, name.to_owned())
    } else if defined.by_mono.contains(name) {
        (Origin::Mono, name.to_owned())
    } else {
        return Some(Entry::Absent);
    };
    Some(Entry::Bound { origin, signature: api.signature(&callee)?, callee })
}
