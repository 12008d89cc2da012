//! Playing a scenario in this process: joins a [`Player`] to a kernel, its screen and its network.

mod film;
mod lines;
mod player;
mod recording;
mod service;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use gex_display::{Frame, Input};
use gex_kernel::{Access, Config, Directory, Endpoint, Exit, Kernel, Output, Program};
use gex_machine::{Screen, Viewer};

pub use self::film::film_strip;
use self::player::Player;
pub use self::recording::Recording;
use self::service::PeerService;
use crate::scenario::{Anchor, HOME, Text};
use crate::timeline::{Ending, Stream};
use crate::{Project, Scenario};

const COMPLETE: &str = "the scenario is complete";

const DEFAULT_ENVIRONMENT: [(&str, &str); 4] = [
    ("DISPLAY", Screen::DISPLAY),
    ("HOME", HOME),
    ("PATH", "/usr/bin:/bin:/usr/games"),
    ("USER", "player"),
];

/// A scenario that is ready to be played.
pub struct Stage {
    scenario: Scenario,
    folders: Vec<(String, PathBuf)>,
    director: Director,
}

impl Stage {
    /// `folder` takes the run's files. A seed or a folder that is not given is the scenario's own.
    pub fn new(
        project: &Project,
        mut scenario: Scenario,
        seed: Option<u64>,
        folder: Option<PathBuf>,
    ) -> Result<Self> {
        scenario.seed = seed.unwrap_or(scenario.seed);
        let folders = scenario.folders(project)?.map_err(|absence| anyhow!(absence))?;
        let folder = folder.unwrap_or_else(|| project.run_folder(&scenario.name));
        fs::create_dir_all(&folder)?;
        let player = Mutex::new(Player::new(scenario.clone(), folder)?);
        Ok(Self {
            scenario,
            folders,
            director: Director { player: Arc::new(player), screen: Arc::default() },
        })
    }

    /// The settings that the kernel must be made with.
    pub fn config(&self) -> Config {
        Config {
            seed: Some(self.scenario.seed),
            fixed_time: self.scenario.fixed_time,
            ..Config::default()
        }
    }

    /// Gives the guest its files. `open` opens a folder of the host's, which is never written to.
    pub fn mount(
        &self,
        kernel: &Kernel,
        open: fn(&Path) -> io::Result<Arc<dyn Directory>>,
    ) -> Result<()> {
        let home = self.scenario.home_seed().map(|seed| (HOME.to_owned(), seed));
        for (path, folder) in self.folders.iter().chain(&home) {
            let directory =
                open(folder).with_context(|| format!("cannot open {}", folder.display()))?;
            kernel.mount(path.as_bytes(), directory, Access::Overlay);
        }
        kernel.mount_memory(b"/tmp");
        if home.is_none() {
            kernel.mount_memory(HOME.as_bytes());
        }
        self.scenario.home_files().try_for_each(|(path, text)| {
            let path = format!("{HOME}/{path}");
            kernel
                .write_file(path.as_bytes(), text.as_bytes())
                .with_context(|| format!("cannot write {path}"))
        })
    }

    /// Runs the game to its end, or to the time limit, and completes the timeline.
    pub fn play(self, kernel: &Kernel) -> Result<Ending> {
        let Self { scenario, director, .. } = &self;
        director.screen.get_or_init(|| {
            Screen::attach(kernel, gex_display::Config::default(), Box::new(director.clone()))
        });
        let log = scenario.log.iter().map(|path| (Output::File(path.clone().into()), Stream::Log));
        for (output, stream) in
            log.chain([(Output::Stdout, Stream::Stdout), (Output::Stderr, Stream::Stderr)])
        {
            let director = director.clone();
            kernel.watch(output, move |kernel, bytes| {
                director.tell(kernel, |player| {
                    // The other two reach the run's log by themselves.
                    if stream == Stream::Log {
                        io::stderr().write_all(bytes)?;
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
        if let Err(error) = kernel.start(&self.program()) {
            kernel.stop(Exit::Stopped(error.to_string()));
        }
        let ending = match wait(kernel, scenario.time_limit.get()) {
            Exit::Code(code) => Ending::Exited(code),
            Exit::Stopped(reason) if reason == COMPLETE => Ending::Complete,
            Exit::Stopped(reason) => Ending::Failed(reason),
            Exit::Signal(signal) => Ending::Failed(format!("the game was killed by {signal}")),
            Exit::Deadlock(threads) => {
                Ending::Failed(format!("every thread waits for another:\n{threads}"))
            }
        };
        let mut player = director.lock_at(kernel);
        let after_exit = |player: &mut Player| {
            player.finish_lines()?;
            player.reach(&Anchor::Exit);
            player.perform(kernel, None).map(drop)
        };
        let ending = match ending {
            Ending::Exited(_) => after_exit(&mut player)
                .map_or_else(|it| Ending::Failed(it.to_string()), |()| ending),
            _ => ending,
        };
        player.end(ending.clone()).map(|()| ending)
    }

    fn program(&self) -> Program {
        let scenario = &self.scenario;
        let command =
            scenario.command_with_port(scenario.peer.as_ref().map_or(0, |peer| peer.port));
        let mut environment = scenario.environment.clone();
        for (key, value) in DEFAULT_ENVIRONMENT {
            environment.entry(key.into()).or_insert_with(|| Text(value.into()));
        }
        Program {
            path: command[0].clone().into(),
            arguments: command.into_iter().map(Vec::from).collect(),
            environment: environment
                .iter()
                .map(|(key, Text(value))| format!("{key}={value}").into())
                .collect(),
            directory: scenario.directory.as_deref().unwrap_or(HOME).into(),
        }
    }
}

/// Waits for the run to end, and ends it after `limit` real seconds.
fn wait(kernel: &Kernel, limit: u64) -> Exit {
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(Duration::from_secs(limit))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                kernel.stop(Exit::Stopped(format!("the time limit of {limit} s passed")));
            }
        });
        kernel.wait()
    })
}

/// Shares the player among the kernel's callbacks, and carries out what it asks for.
/// The screen is locked before the player, never after.
#[derive(Clone)]
struct Director {
    player: Arc<Mutex<Player>>,
    screen: Arc<OnceLock<Screen>>,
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
        self.act(kernel, |player| {
            player.see(frame).and_then(|()| player.perform(kernel, Some(frame)))
        })
    }

    fn warn(&mut self, message: &str) {
        eprintln!("gex: {message}");
    }
}
