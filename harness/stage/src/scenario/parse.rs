//! Parsing a scenario, and refusing a wrong one with its file and line before anything runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use anyhow::{Context, Error, Result, anyhow};
use serde::Deserialize;

use super::{Anchor, Checkpoint, Milestone, Moment, Name, Scenario, TimedInput, Written};
use crate::peer;

const VERSION: u32 = 1;

/// The input script that a scenario takes without naming it.
const INPUT_FILE: &str = "input.txt";

/// What is wrong with a scenario, and some text of the line at fault.
pub(super) struct Flaw {
    message: String,
    needle: String,
}

impl Flaw {
    /// The error for a flaw of the scenario `text`, which is from `file`.
    pub fn place(self, file: &Path, text: &str) -> Error {
        let is_at_fault = |line: &str| !line.trim().starts_with('#') && line.contains(&self.needle);
        let lines = text.lines().zip(1..).filter(|(line, _)| is_at_fault(line));
        at_line(file, lines.last().map_or(1, |(_, number)| number), &self.message)
    }
}

pub(super) fn require(holds: bool, needle: &str, message: &str) -> Result<(), Flaw> {
    holds.then_some(()).ok_or_else(|| Flaw { message: message.into(), needle: needle.into() })
}

fn at_line(file: &Path, line: usize, message: &str) -> Error {
    anyhow!("{}:{line}: {message}", file.display())
}

impl Scenario {
    /// Parses a scenario with no look at the files that it names.
    pub fn from_written(written: &Written) -> Result<Self> {
        let mut scenario = Self::parse("scenario.yaml".as_ref(), &written.yaml)?;
        scenario.add_input(INPUT_FILE.as_ref(), &written.input_script)?;
        Ok(scenario)
    }

    /// A scenario that only runs a command. Its caller gives it a root of its own.
    pub fn of_command(command: &[String], environment: &[(String, String)]) -> Result<Self> {
        let environment: BTreeMap<_, _> = environment.iter().cloned().collect();
        let keys = serde_json::json!({
            "version": VERSION, "root": "root", "command": command, "environment": environment,
            "directory": "/", "time_limit": u32::MAX, "exit": 0,
        });
        let written = Written { yaml: serde_yaml::to_string(&keys)?, ..Written::default() };
        let name = command.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        Ok(Self { name: name.into(), ..Self::from_written(&written)? })
    }

    pub fn input_file_name(&self) -> &str {
        self.input_file.as_ref().map_or(INPUT_FILE, |Name(name)| name)
    }

    pub(super) fn parse(file: &Path, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "keys and values")]
        struct Header {
            version: u32,
        }

        let located = |error: serde_yaml::Error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            at_line(file, error.location().map_or(1, |it| it.line()), &with_suggestion(cause))
        };
        let report = |flaw: Flaw| flaw.place(file, text);

        // Another version may have other keys, so it is looked at alone.
        let Header { version } = serde_yaml::from_str(text).map_err(located)?;
        let message = format!("this gex reads scenarios of version {VERSION}, not {version}");
        require(version == VERSION, "version:", &message).map_err(report)?;
        let document = serde_yaml::Deserializer::from_str(text);
        let mut scenario: Self =
            serde_yaml::with::singleton_map_recursive::deserialize(document).map_err(located)?;
        scenario.inline_inputs = scenario.input.len();
        scenario.written.yaml = text.into();
        scenario.check_setting().and_then(|()| scenario.check_goals()).map_err(report)?;
        Ok(scenario)
    }

    /// Adds the lines of an input script.
    pub(super) fn add_input(&mut self, file: &Path, text: &str) -> Result<()> {
        self.written.input_script = text.into();
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            let parse = || {
                let (at, action) =
                    line.split_once(':').context("write a line as `frame 30: tap Enter`")?;
                let input = TimedInput { at: at.parse()?, action: action.parse()? };
                self.check_input(&input).map_err(|flaw| anyhow!(flaw.message)).map(|()| input)
            };
            if !line.is_empty() && !line.starts_with('#') {
                let input = parse().map_err(|error| at_line(file, number, &error.to_string()))?;
                self.input.push(input);
            }
        }
        Ok(())
    }

    fn check_setting(&self) -> Result<(), Flaw> {
        require(!self.command.is_empty(), "command:", "the command is empty")?;
        if let Some(home) = &self.home {
            let is_inside = home.components().all(|part| matches!(part, Component::Normal(_)));
            require(is_inside, "home:", "the home must be a folder inside the scenario's own")?;
        }
        let checked_files = self.checkpoints.iter().flat_map(|checkpoint| &checkpoint.file);
        for path in self.mounts.keys().chain(&self.directory).chain(&self.log).chain(checked_files)
        {
            require(
                path.starts_with('/'),
                path,
                &format!("`{path}` is not an absolute guest path"),
            )?;
        }
        for game in self.player_prefs.keys() {
            let is_pair = game.split('/').count() == 2
                && game.split('/').all(|it| !matches!(it, "" | "." | ".."));
            require(is_pair, game, &format!("`{game}` is not `COMPANY/PRODUCT`"))?;
        }
        self.input.iter().try_for_each(|input| self.check_input(input))?;
        let script = self.peer.as_ref().map_or(Ok(()), peer::Script::check);
        script.map_err(|message| Flaw { message, needle: "script:".into() })
    }

    fn check_goals(&self) -> Result<(), Flaw> {
        let has_goal = self.exit.is_some() || self.milestones.len() + self.checkpoints.len() > 0;
        require(
            has_goal,
            "command:",
            "nothing is checked: add `exit`, `milestones` or `checkpoints`",
        )?;
        let mut names = BTreeSet::new();
        for Milestone { name: Name(name), text, regex, .. } in &self.milestones {
            let needle = format!("name: {name}");
            require(text.is_some() != regex.is_some(), &needle, "give either `text` or `regex`")?;
            require(names.insert(name), &needle, &format!("two milestones are named `{name}`"))?;
        }
        let mut names = BTreeSet::new();
        for checkpoint @ Checkpoint { name: Name(name), at, file, sound, .. } in &self.checkpoints {
            let needle = format!("name: {name}");
            require(names.insert(name), &needle, &format!("two checkpoints are named `{name}`"))?;
            require(
                checkpoint.is_of_frame() || checkpoint.is_exact(),
                &needle,
                "only a frame can have a tolerance or masks",
            )?;
            require(file.is_none() || !sound, &needle, "give either `file` or `sound`")?;
            let has_subject =
                checkpoint.is_of_frame() || file.is_some() || *sound || self.peer.is_some();
            require(
                has_subject,
                &needle,
                "give a `file` to hash, `sound: true`, or a `peer` whose messages are hashed",
            )?;
            require(
                at.anchor != Anchor::Exit || self.exit.is_some(),
                &needle,
                "the game does not exit: add `exit`",
            )?;
            self.check_moment(at)?;
        }
        if let Some(native) = &self.native {
            require(
                native.stdout || native.milestones || native.messages > 0,
                "native:",
                "give `stdout`, `milestones` or `messages` to compare",
            )?;
            require(
                native.messages == 0 || self.peer.is_some(),
                "messages:",
                "there is no `peer`",
            )?;
            require(self.exit.is_some(), "native:", "a native run must end by itself: add `exit`")?;
        }
        Ok(())
    }

    fn check_input(&self, input: &TimedInput) -> Result<(), Flaw> {
        require(input.at.anchor != Anchor::Exit, "at: exit", "input cannot come after the exit")?;
        self.check_moment(&input.at)
    }

    fn check_moment(&self, moment: &Moment) -> Result<(), Flaw> {
        match &moment.anchor {
            Anchor::Start | Anchor::Exit => Ok(()),
            Anchor::Message(number) => require(
                self.peer.is_some(),
                &format!("message {number}"),
                "there is no `peer` to get messages",
            ),
            Anchor::Milestone(name) => {
                let names = || self.milestones.iter().map(|milestone| &*milestone.name.0);
                let message =
                    format!("no milestone is named `{name}`{}", suggestion(name, names()));
                require(names().any(|known| known == name), &format!("milestone {name}"), &message)
            }
        }
    }
}

/// The end of a message, which offers the nearest of `known` if one is near.
pub(super) fn suggestion<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> String {
    let scored =
        known.map(|name| (strsim::jaro(&given.to_lowercase(), &name.to_lowercase()), name));
    let nearest = scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, name)| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Shortens serde's "unknown field `a`, expected one of `b`, `c`" if one of those is near.
fn with_suggestion(message: &str) -> String {
    let shortened = message.split_once("`, expected ").and_then(|(unknown, expected)| {
        let (_, given) = unknown.rsplit_once('`')?;
        let offer = suggestion(given, expected.split('`').skip(1).step_by(2));
        (!offer.is_empty()).then(|| format!("{unknown}`{offer}"))
    });
    shortened.unwrap_or_else(|| message.into())
}
