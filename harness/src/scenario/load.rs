//! Reading a scenario, and refusing a wrong one with its file and line before anything runs.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::{Context, Error, Result, anyhow};
use serde::Deserialize;

use super::{Anchor, Checkpoint, Milestone, Moment, Name, Scenario, TimedInput};
use crate::{files, peer};

const VERSION: u32 = 1;

/// The input script that a scenario takes without naming it.
const INPUT_FILE: &str = "input.txt";

/// What is wrong with a scenario, and some text of the line at fault.
struct Flaw {
    message: String,
    needle: String,
}

fn require(holds: bool, needle: &str, message: &str) -> Result<(), Flaw> {
    holds.then_some(()).ok_or_else(|| Flaw { message: message.into(), needle: needle.into() })
}

fn at_line(file: &Path, line: usize, message: &str) -> Error {
    anyhow!("{}:{line}: {message}", file.display())
}

impl Scenario {
    pub fn load(file: &Path) -> Result<Self> {
        let mut scenario = Self::parse(file, &files::read_source(file)?)?;
        scenario.inline_inputs = scenario.input.len();
        let script = file.with_file_name(scenario.input_file_name());
        if script.exists() {
            scenario.add_input(&script, &files::read_source(&script)?)?;
        }
        Ok(scenario)
    }

    pub(crate) fn input_file_name(&self) -> &str {
        self.input_file.as_ref().map_or(INPUT_FILE, |Name(name)| name)
    }

    fn parse(file: &Path, text: &str) -> Result<Self> {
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
        let report = |Flaw { message, needle }| {
            let is_at_fault = |line: &&str| !line.trim().starts_with('#') && line.contains(&needle);
            let lines = text.lines().zip(1..).filter(|(line, _)| is_at_fault(line));
            at_line(file, lines.last().map_or(1, |(_, number)| number), &message)
        };

        // Another version may have other keys, so it is looked at alone.
        let Header { version } = serde_yaml::from_str(text).map_err(located)?;
        let message = format!("this gex reads scenarios of version {VERSION}, not {version}");
        require(version == VERSION, "version:", &message).map_err(report)?;
        let document = serde_yaml::Deserializer::from_str(text);
        let mut scenario: Self =
            serde_yaml::with::singleton_map_recursive::deserialize(document).map_err(located)?;
        scenario.file = file.canonicalize().or_else(|_| std::path::absolute(file))?;
        let name = scenario.folder().file_name().context("a scenario is named by its folder")?;
        scenario.name = name.to_string_lossy().into_owned();
        scenario.check_setting().and_then(|()| scenario.check_goals()).map_err(report)?;
        Ok(scenario)
    }

    /// Adds the lines of an input script.
    fn add_input(&mut self, file: &Path, text: &str) -> Result<()> {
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
            require(self.folder().join(home).is_dir(), "home:", &self.missing("folder", home))?;
        }
        if let Some(Name(script)) = &self.input_file {
            require(
                self.folder().join(script).is_file(),
                "input_file:",
                &self.missing("file", script.as_ref()),
            )?;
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
        for checkpoint @ Checkpoint { name: Name(name), at, file, .. } in &self.checkpoints {
            let needle = format!("name: {name}");
            require(names.insert(name), &needle, &format!("two checkpoints are named `{name}`"))?;
            require(
                checkpoint.is_of_frame() || checkpoint.is_exact(),
                &needle,
                "only a frame can have a tolerance or masks",
            )?;
            let has_subject = checkpoint.is_of_frame() || file.is_some() || self.peer.is_some();
            require(
                has_subject,
                &needle,
                "give a `file` to hash, or a `peer` whose messages are hashed",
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

    fn missing(&self, kind: &str, path: &Path) -> String {
        let beside = files::list(self.folder());
        let names = beside.iter().filter_map(|path| path.file_name()?.to_str());
        let path = path.to_string_lossy();
        format!("there is no {kind} `{path}` beside this file{}", suggestion(&path, names))
    }
}

/// The end of a message, which offers the nearest of `known` if one is near.
fn suggestion<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> String {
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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const START: &str = "version: 1\nroot: base\ncommand: [/bin/true]\ntime_limit: 5\n";

    fn load(scenario: &str, script: &str) -> Result<Scenario> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("scenario.yaml"), scenario)?;
        fs::write(folder.path().join(INPUT_FILE), script)?;
        Scenario::load(&folder.path().join("scenario.yaml"))
    }

    #[track_caller]
    fn check_refused(rest: &str, script: &str, place: &str, words: &str) {
        let error =
            load(&format!("{START}{rest}"), script).err().expect("it was accepted").to_string();
        assert!(error.contains(&format!("{place}: ")) && error.contains(words), "{error}");
    }

    #[test]
    fn mistakes_are_refused_with_their_line() {
        for (rest, line, words) in [
            ("exit: 0\nsead: 1\n", 6, "unknown field `sead`; did you mean `seed`?"),
            ("exit: 0\ninput:\n- { at: frame 1, do: tap Entre }\n", 7, "Entre"),
            ("exit: 0\ninput:\n- { at: soon, do: close }\n", 7, "`frame N`"),
            ("exit: 0\ninput:\n- { at: -1 s, do: close }\n", 7, "not a time"),
            ("milestones:\n- name: a\n  regex: '('\n", 7, "regular expression"),
            ("milestones:\n- name: a\n", 6, "either `text` or `regex`"),
            (
                "milestones: [{ name: menu, text: x }]\ncheckpoints:\n- { name: a, at: milestone menus }\n",
                7,
                "did you mean `menu`?",
            ),
            ("checkpoints:\n- { name: ../a, at: frame 1 }\n", 6, "letters, digits"),
            ("checkpoints:\n- { name: a, at: frame 1 }\n- { name: a, at: frame 2 }\n", 7, "two"),
            ("exit: 0\nhome: missing\n", 6, "no folder `missing`"),
            ("exit: 0\nhome: ..\n", 6, "inside"),
            ("exit: 0\ninput_file: inptu.txt\n", 6, "did you mean `input.txt`?"),
            ("exit: 0\npeer:\n  script:\n  - sned: x\n", 8, "did you mean `send`?"),
            ("", 3, "nothing is checked"),
        ] {
            check_refused(rest, "", &format!("scenario.yaml:{line}"), words);
        }
        check_refused("exit: 0", "# first\n\nframe 2: jump", "input.txt:3", "`tap KEY`");
        check_refused("exit: 0", "milestone x: close", "input.txt:1", "no milestone");
    }

    #[test]
    fn another_version_is_named_before_its_keys_are_judged() {
        let error =
            load("future: key\nversion: 2\n", "").err().expect("it was accepted").to_string();
        assert!(error.ends_with(":2: this gex reads scenarios of version 1, not 2"), "{error}");
    }

    #[test]
    fn line_endings_a_bom_and_letter_case_make_no_difference() {
        let clean = [
            format!("{START}exit: 0\ninput:\n- {{ at: frame 3, do: tap Escape }}\n"),
            "1.5 s: tap Escape\n".into(),
        ];
        let messy = clean.clone().map(|text| {
            let text = text.replace("frame 3", "Frame  3").replace("1.5 s", "1500ms");
            format!(
                "\u{feff}{}",
                text.replace("tap Escape", "TAP escape").replace('\n', "\r\n\r\n")
            )
        });
        let [clean, messy] = [clean, messy].map(|[scenario, script]| {
            let inputs = load(&scenario, &script).unwrap().input.into_iter();
            inputs.map(|input| (input.at, input.action.now, input.action.later)).collect::<Vec<_>>()
        });
        assert_eq!((clean.len(), &clean), (2, &messy));
    }

    /// The copy under `docs/` is the one that editors are pointed at.
    #[test]
    fn the_published_schema_is_current() {
        let published = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/scenario.schema.json");
        assert!(
            files::read_output(&published) == Scenario::schema(),
            "run `gex schema > docs/scenario.schema.json`"
        );
    }
}
