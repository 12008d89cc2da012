//! Follows a run through its scenario: finds milestones, takes checkpoints, and gives input.

use std::fs::File;
use std::hash::Hasher;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gex_display::{Frame, Input};
use twox_hash::XxHash3_64;

use crate::Scenario;
use crate::record::{Event, Recorder, STDOUT_FILE};
use crate::scenario::{Checkpoint, Moment, Name};

const LARGEST_LOG: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Stdout,
    Stderr,
    Log,
}

pub struct Player {
    scenario: Scenario,
    folder: PathBuf,
    recorder: Recorder,
    stdout: File,
    /// For each source, the start of a line that has not ended.
    partial_lines: [Vec<u8>; 3],
    bytes_logged: usize,
    /// How many milestones have been seen in the log.
    milestones_seen: usize,
    /// How many milestones and checkpoints have yet to be acted on, and whether the peer is busy.
    goals_left: usize,
    messages: u64,
    /// Covers every recorded message so far.
    transcript: XxHash3_64,
    due_next_frame: Vec<Input>,
}

impl Player {
    pub fn new(scenario: Scenario, folder: PathBuf) -> Result<Self> {
        Ok(Self {
            recorder: Recorder::create(&folder)?,
            stdout: File::create(folder.join(STDOUT_FILE))?,
            partial_lines: Default::default(),
            bytes_logged: 0,
            milestones_seen: 0,
            goals_left: scenario.milestones.len()
                + scenario.checkpoints.len()
                + usize::from(scenario.peer.is_some()),
            messages: 0,
            transcript: XxHash3_64::new(),
            due_next_frame: Vec::new(),
            scenario,
            folder,
        })
    }

    pub fn is_complete(&self) -> bool {
        self.goals_left == 0 && self.scenario.exit.is_none()
    }

    pub fn record(&mut self, event: &Event) -> Result<()> {
        self.recorder.add(event)
    }

    /// Takes some output, and returns the milestones in it.
    pub fn hear(&mut self, source: Source, bytes: &[u8]) -> Result<Vec<Moment>> {
        self.bytes_logged += bytes.len();
        ensure!(self.bytes_logged <= LARGEST_LOG, "the game logged more than 64 MiB");
        if source == Source::Stdout {
            self.stdout.write_all(bytes)?;
        }
        let mut reached = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.partial_lines[source as usize].extend(piece);
            if piece.ends_with(b"\n") {
                reached.extend(self.end_line(source)?);
            }
        }
        Ok(reached)
    }

    /// Looks at the last lines of a run, which may have no line feed.
    pub fn finish_lines(&mut self) -> Result<()> {
        for source in [Source::Stdout, Source::Stderr, Source::Log] {
            if !self.partial_lines[source as usize].is_empty() {
                self.end_line(source)?;
            }
        }
        Ok(())
    }

    fn end_line(&mut self, source: Source) -> Result<Option<Moment>> {
        let line = std::mem::take(&mut self.partial_lines[source as usize]);
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_end_matches(['\r', '\n']);
        let next = self.scenario.milestones.get(self.milestones_seen);
        let Some(milestone) = next.filter(|milestone| milestone.matches(line)) else {
            return Ok(None);
        };
        let name = milestone.name.0.clone();
        self.milestones_seen += 1;
        self.record(&Event::Milestone { name: name.clone(), line: line.into() })?;
        Ok(Some(Moment::Milestone(name)))
    }

    /// Returns how many messages there have been.
    pub fn note_message(&mut self, message: &[u8]) -> Result<u64> {
        self.messages += 1;
        self.transcript.write(&(message.len() as u64).to_le_bytes());
        self.transcript.write(message);
        if self.scenario.native.as_ref().is_some_and(|it| self.messages <= it.messages as u64) {
            self.record(&Event::Message(String::from_utf8_lossy(message).into()))?;
        }
        Ok(self.messages)
    }

    pub fn note_peer_finished(&mut self) -> Result<()> {
        self.goals_left -= 1;
        self.record(&Event::PeerFinished)
    }

    /// Takes the checkpoints of a moment, and returns its input. `frame` is what is on the screen.
    pub fn reach(&mut self, moment: &Moment, frame: Option<&Frame>) -> Result<Vec<Input>> {
        for Checkpoint { name: Name(name), at } in &self.scenario.checkpoints {
            let value = match at {
                _ if at != moment => continue,
                Moment::Message(count) => {
                    format!("messages 1 to {count}, hash {:016x}", self.transcript.finish())
                }
                _ => {
                    let frame = frame.with_context(|| {
                        format!("there was no frame for the checkpoint `{name}`")
                    })?;
                    save_png(&self.folder.join(format!("{name}.png")), frame)?;
                    format!("{at}, {}x{}, hash {:016x}", frame.width, frame.height, frame.hash())
                }
            };
            self.recorder.add(&Event::Checkpoint { name: name.clone(), value })?;
            self.goals_left -= 1;
        }
        let mut inputs = Vec::new();
        match moment {
            Moment::Frame(_) => inputs.append(&mut self.due_next_frame),
            Moment::Milestone(_) => self.goals_left -= 1,
            Moment::Message(_) => {}
        }
        for input in self.scenario.input.iter().filter(|input| input.at == *moment) {
            inputs.push(input.action.now);
            self.due_next_frame.extend(input.action.next_frame);
        }
        Ok(inputs)
    }
}

fn save_png(file: &Path, frame: &Frame) -> Result<()> {
    let mut encoder =
        png::Encoder::new(File::create(file)?, frame.width.into(), frame.height.into());
    encoder.set_color(png::ColorType::Rgb);
    Ok(encoder.write_header()?.write_image_data(&frame.rgb())?)
}
