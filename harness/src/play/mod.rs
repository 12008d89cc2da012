//! Playing a scenario in this process: joins a [`Player`] to a kernel, its screen and its network.

mod player;

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use gex_display::{Frame, Input};
use gex_kernel::{
    Access, Config, Connection, Directory, Endpoint, Exit, Kernel, Output, Program, Service,
    Session,
};
use gex_machine::{Screen, Viewer};

use self::player::{Player, Source};
use crate::peer::{self, Peer};
use crate::record::{Ending, Event};
use crate::scenario::{HOME, Moment, Name};
use crate::{Project, Scenario};

/// A scenario that is ready to be played.
pub struct Stage {
    project: Project,
    scenario: Scenario,
    player: SharedPlayer,
}

impl Stage {
    pub fn new(project: Project, scenario: Scenario) -> Result<Self> {
        let player = Player::new(scenario.clone(), project.run_folder(&scenario.name))?;
        Ok(Self { project, scenario, player: SharedPlayer(Arc::new(Mutex::new(player))) })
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
        let overlay = |path: &str, folder: &Path| {
            let directory =
                open(folder).with_context(|| format!("cannot open {}", folder.display()))?;
            kernel.mount(path.as_bytes(), directory, Access::Overlay);
            anyhow::Ok(())
        };
        overlay("/", &self.project.pin(&self.scenario.root.0)?)?;
        kernel.mount_memory(b"/tmp");
        match &self.scenario.home {
            Some(seed) => overlay(HOME, seed)?,
            None => kernel.mount_memory(HOME.as_bytes()),
        }
        self.scenario
            .mounts
            .iter()
            .try_for_each(|(path, Name(pin))| overlay(path, &self.project.pin(pin)?))
    }

    /// Runs the game to its end, or to the time limit, and completes the record.
    pub fn play(self, kernel: &Kernel) -> Result<()> {
        let Self { scenario, player, .. } = &self;
        let screen =
            Screen::attach(kernel, gex_display::Config::default(), Box::new(player.clone()));
        let audience = Audience { player: player.clone(), screen };
        let log = scenario.log.iter().map(|path| (Output::File(path.clone().into()), Source::Log));
        for (output, source) in
            log.chain([(Output::Stdout, Source::Stdout), (Output::Stderr, Source::Stderr)])
        {
            let audience = audience.clone();
            kernel.watch(output, move |kernel, bytes| audience.hear(kernel, source, bytes));
        }
        if let Some(script) = &scenario.peer {
            let peer = Mutex::new(Some(Peer::new(script)));
            kernel.listen(
                Endpoint::Tcp(script.port),
                Arc::new(PeerService { audience: audience.clone(), peer }),
            );
        }

        kernel.start(&self.program())?;
        let exit = thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let limit = scenario.time_limit.get();
            scope.spawn(move || {
                if ended.recv_timeout(Duration::from_secs(limit))
                    == Err(mpsc::RecvTimeoutError::Timeout)
                {
                    kernel.stop(Exit::Stopped(format!("the time limit of {limit} s passed")));
                }
            });
            kernel.wait()
        });
        let mut player = player.lock();
        player.finish_lines()?;
        let ending = match exit {
            Exit::Code(code) => Ending::Exited(code),
            Exit::Stopped(reason) if reason == COMPLETE => Ending::Complete,
            Exit::Stopped(reason) => Ending::Failed(reason),
            Exit::Signal(signal) => Ending::Failed(format!("the game was killed by {signal}")),
            Exit::Deadlock(threads) => {
                Ending::Failed(format!("every thread waits for another:\n{threads}"))
            }
        };
        player.record(&Event::Ended(ending))
    }

    fn program(&self) -> Program {
        let scenario = &self.scenario;
        let command =
            scenario.command_with_port(scenario.peer.as_ref().map_or(0, |peer| peer.port));
        let mut environment = scenario.environment.clone();
        let defaults = [
            ("DISPLAY", Screen::DISPLAY),
            ("HOME", HOME),
            ("PATH", "/usr/bin:/bin:/usr/games"),
            ("USER", "player"),
        ];
        for (key, value) in defaults {
            environment.entry(key.into()).or_insert_with(|| value.into());
        }
        Program {
            path: command[0].clone().into(),
            arguments: command.into_iter().map(Vec::from).collect(),
            environment: environment
                .iter()
                .map(|(key, value)| format!("{key}={value}").into())
                .collect(),
            directory: scenario.directory.as_deref().unwrap_or(HOME).into(),
        }
    }
}

const COMPLETE: &str = "the scenario is complete";

/// The screen is locked before the player, never after.
#[derive(Clone)]
struct SharedPlayer(Arc<Mutex<Player>>);

impl SharedPlayer {
    fn lock(&self) -> MutexGuard<'_, Player> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets the player act, and ends the run if that fails or leaves nothing to wait for.
    fn act<T: Default>(&self, kernel: &Kernel, action: impl FnOnce(&mut Player) -> Result<T>) -> T {
        let mut player = self.lock();
        let result = action(&mut player);
        match &result {
            Err(error) => kernel.stop(Exit::Stopped(format!("{error:#}"))),
            Ok(_) if player.is_complete() => kernel.stop(Exit::Stopped(COMPLETE.into())),
            Ok(_) => {}
        }
        result.unwrap_or_default()
    }
}

impl Viewer for SharedPlayer {
    fn frame(&mut self, kernel: &Kernel, frame: &Frame) -> Vec<Input> {
        self.act(kernel, |player| player.reach(&Moment::Frame(frame.number), Some(frame)))
    }

    fn warn(&mut self, message: &str) {
        eprintln!("gex: {message}");
    }
}

/// Reacts to what happens away from the screen.
#[derive(Clone)]
struct Audience {
    player: SharedPlayer,
    screen: Screen,
}

impl Audience {
    fn hear(&self, kernel: &Kernel, source: Source, bytes: &[u8]) {
        let reached = self.player.act(kernel, |player| {
            // The other two reach the run's log by themselves.
            if source == Source::Log {
                io::stderr().write_all(bytes)?;
            }
            player.hear(source, bytes)
        });
        reached.iter().for_each(|moment| self.reach(kernel, moment));
    }

    fn reach(&self, kernel: &Kernel, moment: &Moment) {
        let reach =
            |frame: Option<&Frame>| self.player.act(kernel, |player| player.reach(moment, frame));
        let inputs =
            self.screen.with_frame(|frame| reach(Some(frame))).unwrap_or_else(|| reach(None));
        self.screen.inject(kernel, inputs);
    }
}

struct PeerService {
    audience: Audience,
    /// The first connection takes it.
    peer: Mutex<Option<Peer>>,
}

impl Service for PeerService {
    fn accept(&self, kernel: &Kernel, connection: Connection) -> Box<dyn Session> {
        let peer = self.peer.lock().unwrap_or_else(PoisonError::into_inner).take();
        if peer.is_none() {
            connection.close();
        }
        let mut session = PeerSession { audience: self.audience.clone(), connection, peer };
        session.receive(kernel, &[]);
        Box::new(session)
    }
}

struct PeerSession {
    audience: Audience,
    connection: Connection,
    /// Absent once its script is over.
    peer: Option<Peer>,
}

impl Session for PeerSession {
    fn receive(&mut self, kernel: &Kernel, bytes: &[u8]) {
        let Some(peer) = &mut self.peer else { return };
        let player = &self.audience.player;
        for output in player.act(kernel, |_| peer.advance(bytes)) {
            match output {
                peer::Output::Send(bytes) => self.connection.send(&bytes),
                peer::Output::Message(bytes) => {
                    let count = player.act(kernel, |player| player.note_message(&bytes));
                    self.audience.reach(kernel, &Moment::Message(count));
                }
            }
        }
        if self.peer.take_if(|peer| peer.is_finished()).is_some() {
            player.act(kernel, Player::note_peer_finished);
        }
    }
}
