//! Turning play into an input script. The game gets input only while it stands still at a frame,
//! so the script replays to the very same frames.

use std::fs::File;
use std::io::{BufRead, Write};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gex_display::Frame;
use gex_stage::{Image, Prompter};

use crate::scenario::{Action, Anchor, Moment, Offset, TimedInput};
use crate::{Performance, Project, Scenario, files};

/// What a person plays with.
pub trait Controls: Send {
    /// Says what is done at a frame, which comes at the guest's time `now`. `folder` is the run's.
    fn at_frame(&mut self, now: Duration, frame: &Frame, folder: &Path) -> Result<Vec<Action>>;
    fn is_over(&self) -> bool;
}

pub struct Recording {
    controls: Box<dyn Controls>,
    script: File,
    folder: PathBuf,
}

impl Recording {
    /// Sets up a performance in which `controls` take the place of the scenario's input and checks.
    /// Returns it with the path of the script, which must not exist unless it is to be replaced.
    pub fn prepare(
        project: &Project,
        mut scenario: Scenario,
        controls: Box<dyn Controls>,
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
        performance.prompter = Some(Box::new(Self { controls, script, folder }));
        Ok((performance, path))
    }
}

impl Prompter for Recording {
    fn is_over(&self) -> bool {
        self.controls.is_over()
    }

    fn at_frame(&mut self, now: Duration, frame: &Frame) -> Result<Vec<TimedInput>> {
        let at = Moment { anchor: Anchor::Start, offset: Some(Offset::Frames(frame.number)) };
        let actions = self.controls.at_frame(now, frame, &self.folder)?;
        actions.iter().try_for_each(|action| writeln!(self.script, "{at}: {}", action.text))?;
        Ok(actions.into_iter().map(|action| TimedInput { at: at.clone(), action }).collect())
    }
}

const HELP: &str = "Give input such as `tap Enter`, `wait FRAMES` to go on, `look` to save the frame, \
                    and `quit` to end.";

/// Play by lines of text.
pub struct Commands {
    lines: Box<dyn BufRead + Send>,
    /// The frame at which they are read next. Absent after the last.
    resume_at: Option<u64>,
}

impl Commands {
    pub fn new(lines: Box<dyn BufRead + Send>) -> Self {
        Self { lines, resume_at: Some(1) }
    }
}

impl Controls for Commands {
    fn is_over(&self) -> bool {
        self.resume_at.is_none()
    }

    fn at_frame(&mut self, _: Duration, frame: &Frame, folder: &Path) -> Result<Vec<Action>> {
        let (number, mut actions) = (frame.number, Vec::new());
        if number == 1 {
            eprintln!("{HELP}");
        }
        while self.resume_at == Some(number) {
            eprint!("frame {number}> ");
            let mut line = String::new();
            let is_at_end = self.lines.read_line(&mut line)? == 0;
            let line = line.trim_start_matches('\u{feff}').trim();
            match line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
                [] if !is_at_end => {}
                [] | ["quit"] => self.resume_at = None,
                ["look"] => {
                    let (file, image) =
                        (folder.join(format!("frame-{number}.png")), Image::of(frame));
                    files::write_whole(&file, &image.to_png()?)?;
                    eprintln!("{} has hash {}", file.display(), image.hash());
                }
                ["wait", count] if let Ok(count) = count.parse::<NonZeroU32>() => {
                    self.resume_at = Some(number + u64::from(count.get()));
                }
                _ => match line.parse() {
                    Ok(action) => actions.push(action),
                    Err(error) => eprintln!("{error}\n{HELP}"),
                },
            }
        }
        Ok(actions)
    }
}
