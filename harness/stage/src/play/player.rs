//! Follows a run through its scenario: finds milestones, takes checkpoints, and gives input.
//!
//! Whatever the scenario times is a cue. When its anchor comes, a cue is due at once, or waits for
//! a frame or a time.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use gex_display::{Frame, Input};
use gex_kernel::Kernel;
use twox_hash::XxHash3_64;

use super::film::Film;
use super::lines::Lines;
use super::tape::Tape;
use super::{Prompter, Records};
use crate::event::{Ending, Entry, Event, Stream, TIMELINE_FILE, TIMELINE_HEADER, printable};
use crate::scenario::{Anchor, Checkpoint, Name, Offset, Pattern, Seconds, TimedInput};
use crate::{Image, Scenario, hash_bytes};

/// How long a tap or a click lasts, unless it is timed by frames.
const HOLD: Offset = Offset::Time(Seconds(Duration::from_millis(50)));

enum Cue {
    Checkpoint(Checkpoint),
    Input(TimedInput),
    Release(Input),
    /// The milestone with this index must have come.
    Deadline(usize, Seconds),
}

pub struct Player {
    /// The guest's time.
    pub now: Duration,
    pub prompter: Option<Box<dyn Prompter>>,
    pub tape: Tape,
    scenario: Scenario,
    records: Arc<dyn Records>,
    film: Film,
    lines: Lines,
    /// Covers every message that the peer has recorded.
    transcript: XxHash3_64,
    messages: u64,
    frames: u64,
    milestones: usize,
    checkpoints: usize,
    is_peer_busy: bool,

    due: Vec<Cue>,
    by_frame: BTreeMap<u64, Vec<Cue>>,
    by_time: BTreeMap<Duration, Vec<Cue>>,
    /// The times that the kernel has yet to be told of.
    alarms: Vec<Duration>,
}

impl Player {
    pub fn new(scenario: Scenario, records: Arc<dyn Records>) -> Result<Self> {
        records.write(TIMELINE_FILE, format!("{TIMELINE_HEADER}\n").as_bytes())?;
        Ok(Self {
            now: Duration::ZERO,
            prompter: None,
            tape: Tape::new(records.clone()),
            film: Film::new(),
            lines: Lines::default(),
            transcript: XxHash3_64::new(),
            messages: 0,
            frames: 0,
            milestones: 0,
            checkpoints: 0,
            is_peer_busy: scenario.peer.is_some(),
            due: Vec::new(),
            by_frame: BTreeMap::new(),
            by_time: BTreeMap::new(),
            alarms: Vec::new(),
            scenario,
            records,
        })
    }

    pub fn is_complete(&self) -> bool {
        let Scenario { exit, milestones, checkpoints, .. } = &self.scenario;
        let all_came = (self.milestones, self.checkpoints) == (milestones.len(), checkpoints.len());
        self.prompter
            .as_deref()
            .map_or(all_came && !self.is_peer_busy && exit.is_none(), Prompter::is_over)
    }

    pub fn begin(&mut self) -> Result<()> {
        self.await_milestone();
        self.reach(&Anchor::Start);
        Ok(())
    }

    pub fn end(&mut self, ending: Ending) -> Result<()> {
        self.note(Event::Ended(ending))
    }

    pub fn hear(&mut self, stream: Stream, bytes: &[u8]) -> Result<()> {
        self.lines
            .push(stream, bytes)?
            .into_iter()
            .try_for_each(|line| self.read_line(stream, line))
    }

    /// Looks at the last lines of a run, which may have no line feed.
    pub fn finish_lines(&mut self) -> Result<()> {
        [Stream::Stdout, Stream::Stderr, Stream::Log].into_iter().try_for_each(|stream| {
            self.lines.take(stream).map_or(Ok(()), |line| self.read_line(stream, line))
        })
    }

    fn read_line(&mut self, stream: Stream, line: String) -> Result<()> {
        self.note(Event::Line { stream, text: line.clone() })?;
        if let Some(Pattern(regex)) = self.scenario.never.iter().find(|it| it.0.is_match(&line)) {
            bail!("a line matched `{regex}`, which must never come: {}", printable(&line));
        }
        let next = self.scenario.milestones.get(self.milestones);
        let Some(milestone) = next.filter(|it| it.matches(stream, &line)) else { return Ok(()) };
        let name = milestone.name.0.clone();
        self.milestones += 1;
        self.await_milestone();
        self.reach(&Anchor::Milestone(name.clone()));
        self.note(Event::Milestone { name, line })
    }

    fn await_milestone(&mut self) {
        if let Some(time) = self.scenario.milestones.get(self.milestones).and_then(|it| it.within) {
            self.schedule(Some(Offset::Time(time)), Cue::Deadline(self.milestones, time));
        }
    }

    pub fn note_message(&mut self, message: &[u8]) -> Result<()> {
        self.messages += 1;
        self.transcript.write(&(message.len() as u64).to_le_bytes());
        self.transcript.write(message);
        let number = self.messages;
        let is_compared =
            self.scenario.native.as_ref().is_some_and(|it| number <= it.messages as u64);
        let text = is_compared.then(|| String::from_utf8_lossy(message).into());
        self.reach(&Anchor::Message(number));
        self.note(Event::Message { number, hash: hash_bytes(message), text })
    }

    pub fn note_peer_finished(&mut self) -> Result<()> {
        self.is_peer_busy = false;
        self.note(Event::PeerFinished)
    }

    pub fn see(&mut self, frame: &Frame) -> Result<()> {
        let image = Image::of(frame);
        self.frames += 1;
        self.note(Event::Frame { number: self.frames, hash: image.hash() })?;
        self.film.offer(self.frames, &image, &*self.records)?;
        self.due.extend(self.by_frame.remove(&self.frames).unwrap_or_default());
        if let Some(prompter) = &mut self.prompter {
            let inputs = prompter.at_frame(self.now, frame)?;
            self.due.extend(inputs.into_iter().map(Cue::Input));
        }
        Ok(())
    }

    /// Sets going the cues that hang on `anchor`.
    pub fn reach(&mut self, anchor: &Anchor) {
        let Scenario { checkpoints, input, .. } = &self.scenario;
        let checkpoints = checkpoints.iter().filter(|it| it.at.anchor == *anchor);
        let checkpoints = checkpoints.map(|it| (it.at.offset, Cue::Checkpoint(it.clone())));
        let inputs = input.iter().filter(|it| it.at.anchor == *anchor);
        let inputs = inputs.map(|it| (it.at.offset, Cue::Input(it.clone())));
        for (offset, cue) in checkpoints.chain(inputs).collect::<Vec<_>>() {
            self.schedule(offset, cue);
        }
    }

    fn schedule(&mut self, offset: Option<Offset>, cue: Cue) {
        let cues = match offset {
            None => &mut self.due,
            Some(Offset::Frames(count)) => self.by_frame.entry(self.frames + count).or_default(),
            Some(Offset::Time(Seconds(time))) => {
                self.alarms.push(self.now + time);
                self.by_time.entry(self.now + time).or_default()
            }
        };
        // A release goes first, so that a key can be tapped again in the next frame.
        cues.insert(if matches!(cue, Cue::Release(_)) { 0 } else { cues.len() }, cue);
    }

    pub fn take_alarms(&mut self) -> Vec<Duration> {
        std::mem::take(&mut self.alarms)
    }

    pub fn has_cues_due(&self) -> bool {
        !self.due.is_empty() || self.by_time.range(..=self.now).next().is_some()
    }

    /// Acts on the cues that are due, and returns their input. `frame` is what is on the screen.
    pub fn perform(&mut self, kernel: &Kernel, frame: Option<&Frame>) -> Result<Vec<Input>> {
        let timed = self.by_time.extract_if(..=self.now, |_, _| true).flat_map(|(_, cues)| cues);
        let mut inputs = Vec::new();
        for cue in timed.chain(self.due.drain(..)).collect::<Vec<_>>() {
            match cue {
                Cue::Checkpoint(checkpoint) => self.take(&checkpoint, kernel, frame)?,
                Cue::Release(input) => inputs.push(input),
                Cue::Input(TimedInput { at, action }) => {
                    inputs.extend(action.now);
                    let hold = if matches!(at.offset, Some(Offset::Frames(_))) {
                        Offset::Frames(1)
                    } else {
                        HOLD
                    };
                    action
                        .later
                        .into_iter()
                        .for_each(|it| self.schedule(Some(hold), Cue::Release(it)));
                    self.note(Event::Input(action.text))?;
                }
                Cue::Deadline(index, time) => {
                    ensure!(self.milestones > index, "its deadline of {time} passed")
                }
            }
        }
        Ok(inputs)
    }

    fn take(
        &mut self,
        checkpoint: &Checkpoint,
        kernel: &Kernel,
        frame: Option<&Frame>,
    ) -> Result<()> {
        let Checkpoint { name: Name(name), at, file, .. } = checkpoint;
        let value = if let Some(path) = file {
            let contents = kernel
                .read_file(path.as_bytes())
                .with_context(|| format!("{path} could not be read"))?;
            self.records.write(&format!("files/{name}"), &contents)?;
            format!("{path}, {} bytes, hash {}", contents.len(), hash_bytes(&contents))
        } else if checkpoint.sound {
            format!("{at}, {}", self.tape.describe(kernel))
        } else if checkpoint.is_of_frame() {
            let image = Image::of(frame.with_context(|| format!("there was no frame at {at}"))?);
            self.records.write(&format!("{name}.png"), &image.to_png()?)?;
            let content = if checkpoint.is_exact() {
                format!("hash {}", image.hash())
            } else {
                "like its image".into()
            };
            format!("{at}, {}x{}, {content}", image.width, image.height)
        } else {
            format!("messages 1 to {}, hash {:016x}", self.messages, self.transcript.finish())
        };
        self.checkpoints += 1;
        self.note(Event::Checkpoint { name: name.clone(), value })
    }

    pub fn note(&mut self, event: Event) -> Result<()> {
        let entry = Entry { nanoseconds: self.now.as_nanos() as u64, event };
        self.records.append(TIMELINE_FILE, entry.to_line().as_bytes())
    }
}
