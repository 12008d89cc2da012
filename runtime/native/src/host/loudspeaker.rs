//! Plays a run's sound on the host, from a thread that starts when the guest first opens a stream.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use gex_kernel::{Kernel, SoundCard};
use gex_machine::lock;
use gex_sound::{RATE, Sample, Speaker};

use super::asound::Device;

const LATENCY: Duration = Duration::from_millis(60);
const PERIOD: Duration = Duration::from_millis(5);

/// The guest's clock and the device's drift apart. Past this many frames, the oldest are dropped.
const LONGEST_BACKLOG: usize = RATE as usize / 2;

/// A device that has hung must not keep gex from ending.
const LONGEST_FAREWELL: Duration = Duration::from_secs(2);

/// Dropping it waits for the last of the sound.
pub struct Loudspeaker(Arc<Shared>);

struct Shared {
    backlog: Mutex<VecDeque<Sample>>,
    is_over: AtomicBool,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Loudspeaker {
    /// `warn` is told once if the host cannot play. The guest notices nothing.
    pub fn attach(kernel: &Kernel, warn: fn(&str)) -> Self {
        let (backlog, is_over, thread) = Default::default();
        let shared = Arc::new(Shared { backlog, is_over, thread });
        let card = kernel.sound_card();
        let intake = Intake { shared: shared.clone(), card: Some(card.clone()), warn };
        card.mixer().connect(Box::new(intake));
        Self(shared)
    }
}

impl Drop for Loudspeaker {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
        let (thread, start) = (lock(&self.0.thread).take(), Instant::now());
        while thread.as_ref().is_some_and(|it| !it.is_finished())
            && start.elapsed() < LONGEST_FAREWELL
        {
            thread::sleep(PERIOD);
        }
    }
}

struct Intake {
    shared: Arc<Shared>,
    /// The thread takes it.
    card: Option<SoundCard>,
    warn: fn(&str),
}

impl Speaker for Intake {
    fn prepare(&mut self) {
        let Some(card) = self.card.take() else { return };
        let (shared, warn) = (self.shared.clone(), self.warn);
        let complain = move |cause: String| warn(&format!("there is no sound, because {cause}"));
        let feed = move || shared.feed(&card).unwrap_or_else(complain);
        let thread = thread::Builder::new().name("loudspeaker".into()).spawn(feed);
        *lock(&self.shared.thread) = thread.map_err(|error| complain(error.to_string())).ok();
    }

    fn play(&mut self, _: u64, samples: &[Sample]) {
        let mut backlog = lock(&self.shared.backlog);
        backlog.extend(samples);
        let excess = backlog.len().saturating_sub(LONGEST_BACKLOG);
        backlog.drain(..excess);
    }
}

impl Shared {
    fn feed(&self, card: &SoundCard) -> Result<(), String> {
        let mut device = Device::open(LATENCY)?;
        let mut last_write = None;
        loop {
            let is_over = self.is_over.load(SeqCst);
            card.catch_up();
            let samples = Vec::from(std::mem::take(&mut *lock(&self.backlog)));
            if !samples.is_empty() {
                device.write(&samples)?;
                last_write = Some(Instant::now());
            }
            if last_write.take_if(|it| is_over || it.elapsed() > LATENCY).is_some() {
                device.drain()?;
            }
            if is_over {
                return Ok(());
            }
            thread::sleep(PERIOD);
        }
    }
}
