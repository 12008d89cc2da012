//! `--window`: joins a window on the desktop to a run.

use std::num::NonZeroU16;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gex_display::{Config, Frame, Input};
use gex_harness::{Action, Controls};
use gex_kernel::{Exit, Kernel, Signal};
use gex_machine::{Screen, Viewer};
use gex_window::{Event, Window};

use crate::run::warn;

/// A seeded game that has fallen further behind the real clock does not hurry to make it up.
const LONGEST_LAG: Duration = Duration::from_millis(100);

/// A window that is not yet any run's.
pub struct Seat {
    window: Window,
    events: Receiver<Event>,
}

impl Seat {
    pub fn open() -> Result<Self> {
        let (window, events) = Window::open().context("cannot open a window")?;
        Ok(Self { window, events })
    }

    /// The guest gets a screen as large as the desktop's, and input as soon as it comes.
    pub fn show_live(self, kernel: &Kernel) {
        let [width, height] =
            self.window.screen_size.map(|it| NonZeroU16::new(it).unwrap_or(NonZeroU16::MIN));
        let config = Config { width, height, ..Config::default() };
        let screen = Screen::attach(kernel, config, Box::new(Live(self.window)));
        forward(self.events, kernel.clone(), move |kernel, input| screen.inject(kernel, [input]));
    }

    pub fn show_seeded(self, kernel: &Kernel) {
        Screen::attach(kernel, Config::default(), Box::new(self.paced(kernel)));
    }

    pub fn paced(self, kernel: &Kernel) -> Paced {
        let (sender, inputs) = mpsc::channel();
        forward(self.events, kernel.clone(), move |_, input| _ = sender.send(input));
        Paced { window: self.window, inputs, last: None, is_closed: false }
    }
}

/// Passes input on from a thread of its own. A game may ignore a request to close, but not two.
fn forward(
    events: Receiver<Event>,
    kernel: Kernel,
    give: impl Fn(&Kernel, Input) + Send + 'static,
) {
    let mut closes = 0;
    let handle = move |event| match event {
        Event::Input(Input::Close) if closes > 0 => kernel.stop(Exit::Signal(Signal::TERM)),
        Event::Input(input) => {
            // A game that asked whether to quit may have been told not to.
            closes = match input {
                Input::Close => 1,
                Input::KeyDown(_) | Input::ButtonDown(_) => 0,
                _ => closes,
            };
            give(&kernel, input);
        }
        Event::Lost(cause) => kernel.stop(Exit::Stopped(format!("the window is lost: {cause:#}"))),
    };
    thread::spawn(move || events.into_iter().for_each(handle));
}

struct Live(Window);

impl Viewer for Live {
    fn frame(&mut self, _: &Kernel, frame: &Frame) -> Vec<Input> {
        self.0.show(frame);
        Vec::new()
    }

    fn warn(&mut self, message: &str) {
        warn(message);
    }
}

/// The window of a seeded run, whose own clock jumps whenever the game sleeps. It holds each frame
/// back until its time has really come, and gives input only there, where a script can repeat it.
pub struct Paced {
    window: Window,
    inputs: Receiver<Input>,
    /// The guest's time at the last frame, and when that frame was due.
    last: Option<(Duration, Instant)>,
    is_closed: bool,
}

impl Paced {
    fn present(&mut self, now: Duration, frame: &Frame) -> Vec<Input> {
        let due = self.last.map(|(then, due)| due + now.saturating_sub(then));
        let due = due.filter(|due| due.elapsed() < LONGEST_LAG).unwrap_or_else(Instant::now);
        self.last = Some((now, due));
        let mut inputs = Vec::new();
        while let Ok(input) =
            self.inputs.recv_timeout(due.saturating_duration_since(Instant::now()))
        {
            add(&mut inputs, input);
            if input == Input::Close {
                break;
            }
        }
        self.window.show(frame);
        inputs
    }
}

/// A mouse reports many times in a frame, and a script needs one line for all of that.
fn add(inputs: &mut Vec<Input>, input: Input) {
    match (inputs.last_mut(), input) {
        (Some(last @ Input::MoveTo { .. }), Input::MoveTo { .. })
        | (Some(last @ Input::Resize { .. }), Input::Resize { .. }) => *last = input,
        (Some(Input::MoveBy { x, y }), Input::MoveBy { x: right, y: down }) => {
            (*x, *y) = (x.saturating_add(right), y.saturating_add(down));
        }
        _ => inputs.push(input),
    }
}

impl Viewer for Paced {
    fn frame(&mut self, kernel: &Kernel, frame: &Frame) -> Vec<Input> {
        self.present(kernel.monotonic(), frame)
    }

    fn warn(&mut self, message: &str) {
        warn(message);
    }
}

/// Closing the window ends a recording, and is not part of it.
impl Controls for Paced {
    fn at_frame(&mut self, now: Duration, frame: &Frame, _: &Path) -> Result<Vec<Action>> {
        let mut inputs = self.present(now, frame);
        self.is_closed |= inputs.pop_if(|input| *input == Input::Close).is_some();
        Ok(inputs.into_iter().map(Action::from).collect())
    }

    fn is_over(&self) -> bool {
        self.is_closed
    }
}
