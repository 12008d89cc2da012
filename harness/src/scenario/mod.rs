//! The scenario file: its keys, and the checks that it passes before anything runs.

mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

pub use words::{Action, Moment, Name, Pattern};

use crate::peer;

const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;

/// The guest's home directory.
pub const HOME: &str = "/home/player";

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// The name of the folder that the file is in.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub(crate) file: PathBuf,
    #[serde(rename = "version")]
    _version: u32,

    /// The pin that is the guest's `/`.
    pub(crate) root: Name,
    /// Further pins, by guest path.
    #[serde(default)]
    pub(crate) mounts: BTreeMap<String, Name>,
    /// A folder beside the file that the home directory starts as.
    pub(crate) home: Option<PathBuf>,
    pub(crate) command: Vec<String>,
    pub(crate) directory: Option<String>,
    #[serde(default)]
    pub(crate) environment: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) seed: u64,
    pub(crate) fixed_time: Option<i64>,
    /// In real seconds.
    pub(crate) time_limit: NonZeroU64,

    #[serde(default)]
    pub(crate) input: Vec<TimedInput>,
    pub(crate) peer: Option<peer::Script>,

    /// A guest file that is searched for milestones, as standard output and error are.
    pub(crate) log: Option<String>,
    #[serde(default)]
    pub(crate) milestones: Vec<Milestone>,
    #[serde(default)]
    pub(crate) redact: Vec<Pattern>,
    #[serde(default)]
    pub(crate) checkpoints: Vec<Checkpoint>,
    #[serde(default)]
    pub(crate) snapshot_stdout: bool,
    /// Without it, the run is ended once every milestone and checkpoint has come.
    pub(crate) exit: Option<u8>,
    pub(crate) native: Option<NativeComparison>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimedInput {
    pub at: Moment,
    #[serde(rename = "do")]
    pub action: Action,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Milestone {
    pub name: Name,
    text: Option<String>,
    regex: Option<Pattern>,
}

impl Milestone {
    pub fn matches(&self, line: &str) -> bool {
        self.text.as_ref().is_some_and(|text| line.contains(text))
            || self.regex.as_ref().is_some_and(|Pattern(regex)| regex.is_match(line))
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub name: Name,
    pub at: Moment,
}

/// What must agree with a run of the same command on the host itself.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NativeComparison {
    #[serde(default)]
    pub stdout: bool,
    /// How many of the peer's first recorded messages.
    #[serde(default)]
    pub messages: usize,
    /// How far the numbers in them may differ.
    #[serde(default)]
    pub tolerance: f64,
}

/// What is wrong with a scenario, and some text of the line at fault.
struct Flaw(String, String);

impl Scenario {
    pub fn load(file: &Path) -> Result<Self> {
        let read = || {
            ensure!(fs::metadata(file)?.len() <= LARGEST_FILE, "it is larger than 1 MiB");
            Ok(fs::read_to_string(file)?)
        };
        Self::parse(file, &read().with_context(|| format!("cannot read {}", file.display()))?)
    }

    pub(crate) fn parse(file: &Path, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }

        let text = text.trim_start_matches('\u{feff}');
        let at_line = |line: usize, message: &str| anyhow!("{}:{line}: {message}", file.display());
        let located = |error: serde_yaml::Error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            at_line(error.location().map_or(1, |location| location.line()), cause)
        };
        let report = |Flaw(message, needle)| {
            let is_at_fault = |line: &&str| !line.trim().starts_with('#') && line.contains(&needle);
            let lines = text.lines().zip(1..).filter(|(line, _)| is_at_fault(line));
            at_line(lines.last().map_or(1, |(_, number)| number), &message)
        };

        // Another version may have other keys, so it is looked at alone.
        let Header { version } = serde_yaml::from_str(text).map_err(located)?;
        if version != VERSION {
            let message = format!("this gex reads scenarios of version {VERSION}, not {version}");
            return Err(report(Flaw(message, "version:".into())));
        }
        let document = serde_yaml::Deserializer::from_str(text);
        let mut scenario: Self =
            serde_yaml::with::singleton_map_recursive::deserialize(document).map_err(located)?;
        scenario.file = std::path::absolute(file)?;
        let Some(folder) = scenario.file.parent().filter(|folder| folder.file_name().is_some())
        else {
            bail!("{} must be in a folder, which names it", file.display());
        };
        scenario.name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        scenario.home = scenario.home.map(|home| folder.join(home));
        scenario.check().map_err(report)?;
        Ok(scenario)
    }

    fn check(&self) -> Result<(), Flaw> {
        let require = |holds: bool, needle: &str, message: &str| {
            holds.then_some(()).ok_or_else(|| Flaw(message.into(), needle.into()))
        };
        require(!self.command.is_empty(), "command:", "the command is empty")?;
        require(
            self.home.as_ref().is_none_or(|it| it.is_dir()),
            "home:",
            "there is no such folder beside this file",
        )?;
        for path in self.mounts.keys().chain(&self.directory).chain(&self.log) {
            require(path.starts_with('/'), path, &format!("`{path}` is not an absolute path"))?;
        }
        let has_goal = self.exit.is_some() || self.milestones.len() + self.checkpoints.len() > 0;
        require(
            has_goal,
            "command:",
            "nothing is checked: add `exit`, `milestones` or `checkpoints`",
        )?;

        let mut milestones = BTreeSet::new();
        for Milestone { name: Name(name), text, regex } in &self.milestones {
            let needle = format!("name: {name}");
            require(text.is_some() != regex.is_some(), &needle, "give either `text` or `regex`")?;
            require(
                milestones.insert(name),
                &needle,
                &format!("two milestones are named `{name}`"),
            )?;
        }
        let mut checkpoints = BTreeSet::new();
        for Checkpoint { name: Name(name), .. } in &self.checkpoints {
            let message = format!("two checkpoints are named `{name}`");
            require(checkpoints.insert(name), &format!("name: {name}"), &message)?;
        }
        let moments =
            self.input.iter().map(|it| &it.at).chain(self.checkpoints.iter().map(|it| &it.at));
        for moment in moments {
            let (holds, message) = match moment {
                Moment::Frame(_) => continue,
                Moment::Message(_) => {
                    (self.peer.is_some(), "there is no `peer` to get messages".into())
                }
                Moment::Milestone(name) => {
                    (milestones.contains(name), format!("no milestone is named `{name}`"))
                }
            };
            require(holds, &moment.to_string(), &message)?;
        }
        if let Some(native) = &self.native {
            require(
                native.stdout || native.messages > 0,
                "native:",
                "give `stdout` or `messages` to compare",
            )?;
            require(
                native.messages == 0 || self.peer.is_some(),
                "messages:",
                "there is no `peer`",
            )?;
            require(self.exit.is_some(), "native:", "a native run must end by itself: add `exit`")?;
        }
        self.peer
            .as_ref()
            .map_or(Ok(()), peer::Script::check)
            .map_err(|it| Flaw(it, "script:".into()))
    }

    /// The command, for a peer that listens on `port`.
    pub(crate) fn command_with_port(&self, port: u16) -> Vec<String> {
        self.command.iter().map(|word| word.replace("{port}", &port.to_string())).collect()
    }

    pub(crate) fn redacted(&self, line: &str) -> String {
        let redact =
            |line: String, Pattern(regex): &Pattern| regex.replace_all(&line, "[redacted]").into();
        self.redact.iter().fold(line.trim_end().to_owned(), redact)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "version: 1\nroot: base\ncommand: [/bin/true]\ntime_limit: 5\n";

    fn parse(text: &str) -> Result<Scenario> {
        Scenario::parse(Path::new("games/test/scenario.yaml"), text)
    }

    #[track_caller]
    fn check_refused(rest: &str, line: usize, words: &str) {
        let error = parse(&format!("{START}{rest}")).err().expect("it was accepted").to_string();
        assert!(error.starts_with(&format!("games/test/scenario.yaml:{line}: ")), "{error}");
        assert!(error.contains(words), "{error}");
    }

    #[test]
    fn mistakes_are_refused_with_their_line() {
        check_refused("exit: 0\nsead: 1\n", 6, "unknown field `sead`");
        check_refused("exit: 0\ninput:\n- { at: frame 1, do: tap Entre }\n", 7, "Entre");
        check_refused("exit: 0\ninput:\n- { at: 1 s, do: close }\n", 7, "`frame N`");
        check_refused("milestones:\n- name: a\n  regex: '('\n", 7, "regular expression");
        check_refused("milestones:\n- name: a\n", 6, "either `text` or `regex`");
        check_refused(
            "checkpoints:\n- { name: a, at: milestone b }\n",
            6,
            "no milestone is named `b`",
        );
        check_refused("checkpoints:\n- { name: ../a, at: frame 1 }\n", 6, "letters, digits");
        check_refused(
            "checkpoints:\n- { name: a, at: frame 1 }\n- { name: a, at: frame 2 }\n",
            7,
            "two",
        );
        check_refused("exit: 0\nhome: missing\n", 6, "no such folder");
        check_refused("exit: 0\npeer:\n  script:\n  - sned: x\n", 8, "unknown variant `sned`");
        check_refused("", 3, "nothing is checked");
    }

    #[test]
    fn another_version_is_named_before_its_keys_are_judged() {
        let error = parse("future: key\nversion: 2\n").err().expect("it was accepted").to_string();
        assert!(error.ends_with(":2: this gex reads scenarios of version 1, not 2"), "{error}");
    }

    #[test]
    fn line_endings_a_bom_and_letter_case_make_no_difference() {
        let clean = format!("{START}exit: 0\ninput:\n- {{ at: frame 3, do: tap Escape }}\n");
        let messy = clean.replace("frame 3", "Frame  3").replace("tap Escape", "TAP escape");
        let messy = format!("\u{feff}{}", messy.replace('\n', "\r\n\r\n"));
        let [clean, messy] = [clean, messy].map(|text| parse(&text).unwrap().input.remove(0));
        assert_eq!((clean.at, clean.action), (messy.at, messy.action));
    }

    #[test]
    fn volatile_parts_are_redacted() {
        let scenario = parse(&format!("{START}exit: 0\nredact: ['\\d+ ms']\n")).unwrap();
        assert_eq!(scenario.redacted("took 12 ms of 3\r"), "took [redacted] of 3");
    }
}
