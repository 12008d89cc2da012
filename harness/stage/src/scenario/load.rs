//! Reading a scenario from its folder.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::parse::{Flaw, require, suggestion};
use super::{Name, Scenario};

/// Reads a file that a person wrote, of at most 1 MiB, with no byte order mark or carriage return.
pub fn read_source(file: &Path) -> Result<String> {
    let read = || {
        ensure!(fs::metadata(file)?.len() <= 1 << 20, "it is larger than 1 MiB");
        let text = fs::read_to_string(file)?;
        Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
    };
    read().with_context(|| format!("cannot read {}", file.display()))
}

impl Scenario {
    pub fn load(file: &Path) -> Result<Self> {
        let text = read_source(file)?;
        let mut scenario = Self::parse(file, &text)?;
        scenario.file = file.canonicalize().or_else(|_| std::path::absolute(file))?;
        let name = scenario.folder().file_name().context("a scenario is named by its folder")?;
        scenario.name = name.to_string_lossy().into_owned();
        scenario.check_files().map_err(|flaw| flaw.place(file, &text))?;
        let script = file.with_file_name(scenario.input_file_name());
        if script.exists() {
            scenario.add_input(&script, &read_source(&script)?)?;
        }
        Ok(scenario)
    }

    fn check_files(&self) -> Result<(), Flaw> {
        if let Some(home) = &self.home {
            require(self.folder().join(home).is_dir(), "home:", &self.missing("folder", home))?;
        }
        if let Some(Name(script)) = &self.input_file {
            let message = self.missing("file", script.as_ref());
            require(self.folder().join(script).is_file(), "input_file:", &message)?;
        }
        Ok(())
    }

    fn missing(&self, kind: &str, path: &Path) -> String {
        let beside = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let mut names: Vec<_> = beside.filter_map(|it| it.file_name().into_string().ok()).collect();
        names.sort();
        let path = path.to_string_lossy();
        let offer = suggestion(&path, names.iter().map(String::as_str));
        format!("there is no {kind} `{path}` beside this file{offer}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "version: 1\nroot: base\ncommand: [/bin/true]\ntime_limit: 5\n";

    fn load(scenario: &str, script: &str) -> Result<Scenario> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("scenario.yaml"), scenario)?;
        fs::write(folder.path().join("input.txt"), script)?;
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
            ("checkpoints:\n- { name: a, at: 1 s, sound: true, file: /a }\n", 6, "or `sound`"),
            (
                "checkpoints:\n- { name: a, at: 1 s, sound: true, tolerance: {} }\n",
                6,
                "only a frame",
            ),
            ("exit: 0\ninput:\n- { at: 1 s, do: resize 0 9 }\n", 7, "from 1 to 65535"),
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
            "# keys\n1.5 s: tap Escape\n".into(),
        ];
        let messy = clean.clone().map(|text| {
            let text = text.replace("frame 3", "Frame  3").replace("1.5 s", "1500ms");
            format!(
                "\u{feff}{}",
                text.replace("tap Escape", "TAP escape").replace('\n', "\r\n# a note\r")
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
        let published =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/scenario.schema.json");
        assert!(
            fs::read_to_string(published).unwrap() == Scenario::schema(),
            "run `gex schema > docs/scenario.schema.json`"
        );
    }
}
