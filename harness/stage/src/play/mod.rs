//! Playing a scenario: joins a [`Player`] to a kernel, its screen and its network.

mod film;
mod lines;
mod player;
mod service;
mod setting;
mod tape;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use gex_display::{Frame, Input};
use gex_gl::backend::Renderer;
use gex_kernel::{Endpoint, Exit, Kernel, Output};
use gex_machine::{PulseAudio, Screen, Viewer};
use once_cell::sync::OnceCell;

pub use self::film::FILM_FOLDER;
use self::player::Player;
use self::service::PeerService;
pub use self::tape::{SOUND_FILE, wav_header};
use crate::Scenario;
use crate::event::{Ending, Event, Stream};
use crate::scenario::{Anchor, TimedInput};

const COMPLETE: &str = "the scenario is complete";

/// Keeps what a run leaves. A name is a relative path in the run's folder.
pub trait Records: Send + Sync {
    fn write(&self, name: &str, contents: &[u8]) -> Result<()>;
    fn append(&self, name: &str, contents: &[u8]) -> Result<()>;
    fn remove(&self, name: &str) -> Result<()>;
    /// Adds to the run's log, which the game's standard output and error reach by themselves.
    fn log(&self, text: &[u8]) -> Result<()>;
    /// Sees each frame, for a host that has somewhere to show it.
    fn show(&self, _frame: &Frame) {}
}

/// Gives input as the game goes, and decides when the run is over.
pub trait Prompter: Send {
    /// The game stands still until this returns. `now` is its time.
    fn at_frame(&mut self, now: Duration, frame: &Frame) -> Result<Vec<TimedInput>>;
    fn is_over(&self) -> bool;
}

/// A scenario that is ready to be played.
pub struct Stage {
    scenario: Scenario,
    director: Director,
}

impl Stage {
    pub fn new(
        scenario: Scenario,
        records: Arc<dyn Records>,
        prompter: Option<Box<dyn Prompter>>,
    ) -> Result<Self> {
        let mut player = Player::new(scenario.clone(), records.clone())?;
        player.prompter = prompter;
        let player = Arc::new(Mutex::new(player));
        Ok(Self { scenario, director: Director { player, records, screen: Arc::default() } })
    }

    /// Runs the game to its end, and completes the timeline. The kernel must have the scenario's
    /// [`config`](Scenario::config) and [files](Scenario::furnish). The time limit is the caller's
    /// to enforce, with [`Scenario::overtime`].
    pub fn play(self, kernel: &Kernel) -> Result<Ending> {
        let Self { scenario, director, .. } = &self;
        director.screen.get_or_init(|| {
            Screen::attach(kernel, gex_display::Config::default(), Box::new(director.clone()))
        });
        PulseAudio::attach(kernel);
        let tape = director.lock().tape.clone();
        kernel.sound_card().mixer().connect(Box::new(tape.clone()));
        let log = scenario.log.iter().map(|path| (Output::File(path.clone().into()), Stream::Log));
        for (output, stream) in
            log.chain([(Output::Stdout, Stream::Stdout), (Output::Stderr, Stream::Stderr)])
        {
            let director = director.clone();
            kernel.watch(output, move |kernel, bytes| {
                director.tell(kernel, |player| {
                    if stream == Stream::Log {
                        director.records.log(bytes)?;
                    }
                    player.hear(stream, bytes)
                });
            });
        }
        if let Some(script) = &scenario.peer {
            kernel.listen(
                Endpoint::Tcp(script.port),
                Arc::new(PeerService::new(director.clone(), script)),
            );
        }

        director.tell(kernel, Player::begin);
        let ending = scenario.run_on(kernel);
        let mut player = director.lock_at(kernel);
        let after_exit = |player: &mut Player| {
            player.finish_lines()?;
            player.reach(&Anchor::Exit);
            player.perform(kernel, None).map(drop)
        };
        let ending =
            tape.finish(kernel).map_or_else(|it| Ending::Failed(format!("{it:#}")), |()| ending);
        let ending = match ending {
            Ending::Exited(_) => after_exit(&mut player)
                .map_or_else(|it| Ending::Failed(it.to_string()), |()| ending),
            _ => ending,
        };
        player.end(ending.clone()).map(|()| ending)
    }
}

/// Shares the player among the kernel's callbacks, and carries out what it asks for.
/// The screen is locked before the player, never after.
#[derive(Clone)]
struct Director {
    player: Arc<Mutex<Player>>,
    records: Arc<dyn Records>,
    screen: Arc<OnceCell<Screen>>,
}

impl Director {
    fn lock(&self) -> MutexGuard<'_, Player> {
        self.player.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the player and sets its clock to the guest's.
    fn lock_at(&self, kernel: &Kernel) -> MutexGuard<'_, Player> {
        let mut player = self.lock();
        player.now = kernel.monotonic();
        player
    }

    /// Lets the player act, and ends the run if that fails or leaves nothing to wait for.
    fn act<T: Default>(&self, kernel: &Kernel, action: impl FnOnce(&mut Player) -> Result<T>) -> T {
        let mut player = self.lock_at(kernel);
        let result = action(&mut player);
        for moment in player.take_alarms() {
            let director = self.clone();
            kernel.at(moment, move |kernel| director.perform_cues(kernel));
        }
        match &result {
            Err(error) => kernel.stop(Exit::Stopped(format!("{error:#}"))),
            Ok(_) if player.is_complete() => kernel.stop(Exit::Stopped(COMPLETE.into())),
            Ok(_) => {}
        }
        result.unwrap_or_default()
    }

    /// Tells the player of something that happened away from the screen.
    fn tell(&self, kernel: &Kernel, news: impl FnOnce(&mut Player) -> Result<()>) {
        self.act(kernel, news);
        self.perform_cues(kernel);
    }

    fn perform_cues(&self, kernel: &Kernel) {
        let has_cues = self.lock_at(kernel).has_cues_due();
        let Some(screen) = self.screen.get().filter(|_| has_cues) else { return };
        let perform =
            |frame: Option<&Frame>| self.act(kernel, |player| player.perform(kernel, frame));
        let inputs =
            screen.with_frame(|frame| perform(Some(frame))).unwrap_or_else(|| perform(None));
        screen.inject(kernel, inputs);
    }
}

impl Viewer for Director {
    fn frame(&mut self, kernel: &Kernel, frame: &Frame) -> Vec<Input> {
        self.records.show(frame);
        self.act(kernel, |player| {
            player.see(frame).and_then(|()| player.perform(kernel, Some(frame)))
        })
    }

    fn use_renderer(&mut self, kernel: &Kernel, renderer: &Renderer) {
        let Renderer { name, is_pinned } = renderer.clone();
        self.act(kernel, |player| player.note(Event::Renderer { name, is_pinned }));
    }

    fn warn(&mut self, message: &str) {
        _ = self.records.log(format!("gex: {message}\n").as_bytes());
    }
}
