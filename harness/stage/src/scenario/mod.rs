//! The scenario file. The doc comments on its keys are also its JSON Schema's descriptions.

mod load;
mod parse;
mod prefs;
mod words;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use load::read_source;
pub use prefs::PlayerPrefs;
pub use words::{Action, Anchor, Moment, Name, Offset, Pattern, Seconds, Text};

use crate::event::Stream;
use crate::peer;

/// The guest's home directory.
pub const HOME: &str = "/home/player";

/// A game, how it is played, and what must come of that.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// The name of the folder that the file is in.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub file: PathBuf,
    #[serde(skip)]
    pub written: Written,
    /// The version of this format, which is 1.
    #[serde(rename = "version")]
    _version: u32,

    /// The guest's `/`.
    pub root: Source,
    /// Further folders, by guest path.
    #[serde(default)]
    pub mounts: BTreeMap<String, Source>,
    pub probe: Option<Probe>,
    /// A folder beside this file, which the home directory starts as.
    pub home: Option<PathBuf>,
    /// Unity's PlayerPrefs, by `COMPANY/PRODUCT`.
    #[serde(default)]
    pub player_prefs: BTreeMap<String, PlayerPrefs>,
    /// The program and its arguments. `{port}` stands for the peer's port.
    pub command: Vec<Text>,
    /// The working directory, if it is not the home directory.
    pub directory: Option<String>,
    #[serde(default)]
    pub environment: BTreeMap<String, Text>,
    #[serde(default)]
    pub seed: u64,
    /// What `time(NULL)` always returns.
    pub fixed_time: Option<i64>,
    /// In real seconds.
    pub time_limit: NonZeroU64,
    #[serde(default)]
    pub matrix: Matrix,

    #[serde(default)]
    pub input: Vec<TimedInput>,
    /// How many of those are in this file, and not from the input script.
    #[serde(skip)]
    pub inline_inputs: usize,
    /// A file beside this one with more input, as lines of `AT: DO`. By default, `input.txt`.
    pub input_file: Option<Name>,
    pub peer: Option<peer::Script>,

    /// A guest file that is searched for milestones, as standard output and error are.
    pub log: Option<String>,
    /// Lines that must come, in this order.
    #[serde(default)]
    pub milestones: Vec<Milestone>,
    /// Regular expressions that no line may match.
    #[serde(default)]
    pub never: Vec<Pattern>,
    /// Regular expressions for the parts of lines that snapshots and comparisons leave out.
    #[serde(default)]
    pub redact: Vec<Pattern>,
    #[serde(default)]
    pub checkpoints: Vec<Checkpoint>,
    /// Puts all of standard output in the snapshot.
    #[serde(default)]
    pub snapshot_stdout: bool,
    /// The exit status. Without it, the run is ended once every milestone and checkpoint has come.
    pub exit: Option<u8>,
    pub native: Option<NativeComparison>,
    /// Why the scenario fails today. It is then an error for it to pass.
    pub known_failure: Option<String>,
    /// Why the page cannot play it. It is then skipped there.
    pub native_only: Option<String>,
}

/// A scenario as its author wrote it, which is how it gets to the page.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Written {
    pub yaml: String,
    pub input_script: String,
}

/// A folder that the guest sees.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a pin's name, or `local: NAME` with `sha256:`")]
pub enum Source {
    /// A pin in the scenario's own `pins.json`, or one of gex's.
    Pin(Name),
    Local(LocalGame),
}

/// A game that cannot be redistributed.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LocalGame {
    /// Its name in `gex.local.yaml`, which says where it is on this machine.
    pub local: String,
    /// The files that tell its versions apart, with their hashes.
    pub sha256: BTreeMap<String, Option<String>>,
}

/// C# that is added to the scenario's own copy of a Unity game.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// A file beside this one, which defines `public static void Begin()` in the class `Probe`.
    pub source: Name,
    /// `TYPE.METHOD`: a method of the game's scripts with no result. It calls `Begin` instead.
    pub replaces: String,
}

/// The scenario is played with every seed and every set of options. All share one snapshot.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Matrix {
    pub seeds: Vec<u64>,
    /// Each is some flags of `gex run`, such as `--tier interpreted`, or empty.
    pub options: Vec<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimedInput {
    pub at: Moment,
    #[serde(rename = "do")]
    pub action: Action,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Milestone {
    pub name: Name,
    /// Part of the line.
    text: Option<Text>,
    /// If it has groups, only what they capture goes into the snapshot.
    regex: Option<Pattern>,
    /// The only place where the line counts.
    #[serde(rename = "in")]
    stream: Option<Stream>,
    /// How much of the guest's time it may take, from the milestone before.
    pub within: Option<Seconds>,
}

impl Milestone {
    pub fn matches(&self, stream: Stream, line: &str) -> bool {
        self.stream.is_none_or(|wanted| wanted == stream)
            && (self.text.as_ref().is_some_and(|Text(text)| line.contains(text))
                || self.regex.as_ref().is_some_and(|Pattern(regex)| regex.is_match(line)))
    }

    /// The values that its groups capture from a line, if it has groups.
    pub fn captured(&self, line: &str) -> Option<String> {
        let Pattern(regex) = self.regex.as_ref().filter(|it| it.0.captures_len() > 1)?;
        let captures = regex.captures(line)?;
        let groups = regex.capture_names().zip(captures.iter()).skip(1).map(|(name, value)| {
            let value = value.map_or("", |value| value.as_str());
            name.map_or_else(|| value.into(), |name| format!("{name}={value}"))
        });
        Some(groups.collect::<Vec<_>>().join(", "))
    }
}

/// A hash of the frame, a file or the sound; or, at a message or the exit, of the peer's record.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub name: Name,
    pub at: Moment,
    /// A guest file.
    pub file: Option<String>,
    /// Hashes all that the game has played so far.
    #[serde(default)]
    pub sound: bool,
    /// Compares the frame with its reference image, not by hash.
    pub tolerance: Option<Tolerance>,
    /// Areas that are not compared, each as x, y, width and height.
    #[serde(default)]
    pub masks: Vec<[u32; 4]>,
}

impl Checkpoint {
    pub fn is_of_frame(&self) -> bool {
        self.file.is_none()
            && !self.sound
            && !matches!(self.at.anchor, Anchor::Message(_) | Anchor::Exit)
    }

    pub fn is_exact(&self) -> bool {
        self.tolerance.is_none() && self.masks.is_empty()
    }
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Tolerance {
    /// By how much red, green and blue may each differ in a pixel that counts as the same.
    pub channel: u8,
    /// How many pixels may differ.
    pub pixels: u64,
}

/// What must agree with a run of the same command on the host itself.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct NativeComparison {
    pub stdout: bool,
    /// The line of each milestone, which must come on standard output.
    pub milestones: bool,
    /// How many of the peer's first recorded messages.
    pub messages: usize,
    /// How far the numbers in them may differ.
    pub tolerance: f64,
}

impl Scenario {
    /// The JSON Schema of a scenario file.
    pub fn schema() -> String {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        format!("{:#}\n", generator.into_root_schema_for::<Self>().as_value())
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    pub fn home_seed(&self) -> Option<PathBuf> {
        self.home.as_ref().map(|home| self.folder().join(home))
    }

    /// The files that are written into the home directory, by their paths in it.
    pub fn home_files(&self) -> impl Iterator<Item = (String, String)> {
        self.player_prefs
            .iter()
            .map(|(game, prefs)| (format!(".config/unity3d/{game}/prefs"), prefs.to_xml()))
    }

    /// The command, for a peer that listens on `port`.
    pub fn command_with_port(&self, port: u16) -> Vec<String> {
        self.command.iter().map(|Text(word)| word.replace("{port}", &port.to_string())).collect()
    }

    pub fn redacted(&self, line: &str) -> String {
        let redact =
            |line: String, Pattern(regex): &Pattern| regex.replace_all(&line, "[redacted]").into();
        self.redact.iter().fold(line.trim_end().to_owned(), redact)
    }
}
