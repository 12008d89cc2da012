//! Turning play into an input script. The game stands still at a frame while commands are read,
//! so the script replays to the very same frames.

use std::fs::File;
use std::io::{BufRead, Write};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gex_stage::{Image, Prompter};

use crate::scenario::{Anchor, Moment, Offset, TimedInput};
use crate::{Performance, Project, Scenario, files};

const HELP: &str = "Give input such as `tap Enter`, `wait FRAMES` to go on, `look` to save the frame, \
                    and `quit` to end.";

pub struct Recording {
    commands: Box<dyn BufRead + Send>,
    script: File,
    /// Takes the frames that are looked at.
    folder: PathBuf,
    /// The frame at which commands are read next. Absent after the last.
    resume_at: Option<u64>,
}

impl Recording {
    /// Sets up a performance in which `commands` take the place of the scenario's input and checks.
    /// Returns it with the path of the script, which must not exist unless it is to be replaced.
    pub fn prepare(
        project: &Project,
        mut scenario: Scenario,
        commands: Box<dyn BufRead + Send>,
        replace: bool,
    ) -> Result<(Performance, PathBuf)> {
        let path = scenario.folder().join(scenario.input_file_name());
        ensure!(
            replace || !path.exists(),
            "{} exists; give `--replace` to record it anew",
            path.display()
        );
        scenario.input.truncate(scenario.inline_inputs);
        scenario.checkpoints.clear();
        scenario.time_limit = NonZeroU64::MAX;
        let folder = project.run_folder(&format!("{}.recording", scenario.name));
        let mut performance = Performance::new(project, scenario, None, Some(folder.clone()))?;
        let script =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        performance.prompter =
            Some(Box::new(Self { commands, script, folder, resume_at: Some(1) }));
        eprintln!("{HELP}");
        Ok((performance, path))
    }
}

impl Prompter for Recording {
    fn is_over(&self) -> bool {
        self.resume_at.is_none()
    }

    /// Reads commands, if the game is to stand still here, and returns the input among them.
    fn at_frame(&mut self, number: u64, image: &Image) -> Result<Vec<TimedInput>> {
        let at = Moment { anchor: Anchor::Start, offset: Some(Offset::Frames(number)) };
        let mut inputs = Vec::new();
        while self.resume_at == Some(number) {
            eprint!("{at}> ");
            let mut line = String::new();
            let is_at_end = self.commands.read_line(&mut line)? == 0;
            let line = line.trim_start_matches('\u{feff}').trim();
            match line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
                [] if !is_at_end => {}
                [] | ["quit"] => self.resume_at = None,
                ["look"] => {
                    let file = self.folder.join(format!("frame-{number}.png"));
                    files::write_whole(&file, &image.to_png()?)?;
                    eprintln!("{} has hash {}", file.display(), image.hash());
                }
                ["wait", count] if let Ok(count) = count.parse::<NonZeroU32>() => {
                    self.resume_at = Some(number + u64::from(count.get()));
                }
                _ => match line.parse() {
                    Ok(action) => {
                        writeln!(self.script, "{at}: {line}")?;
                        inputs.push(TimedInput { at: at.clone(), action });
                    }
                    Err(error) => eprintln!("{error}\n{HELP}"),
                },
            }
        }
        Ok(inputs)
    }
}
