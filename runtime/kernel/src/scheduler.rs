//! Who runs. Without a seed everyone does; with one, the holder of a baton.
//!
//! The baton moves only when its holder sleeps, yields, ends, or has used up a slice of ticks, and
//! every choice comes from the seed. When all threads sleep, time jumps to the first deadline.

use core::time::Duration;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::Parker;
use crate::process::{Pid, Thread};
use crate::random::Random;
use crate::sync::Mutex;
use crate::time::Clocks;

/// The mean length of a slice, about a millisecond. Without a seed it bounds a signal's delay.
const SLICE_TICKS: u64 = 1 << 18;

pub struct Scheduler {
    clocks: Arc<Clocks>,
    baton: Option<Mutex<Baton>>,
}

/// The scheduler's part of a thread.
pub struct Seat {
    parker: Box<dyn Parker>,
    has_baton: AtomicBool,
}

impl Seat {
    pub fn new(parker: Box<dyn Parker>) -> Self {
        Self { parker, has_baton: AtomicBool::new(false) }
    }
}

/// Every thread sleeps, and none has a deadline.
pub struct Deadlock;

struct Baton {
    holder: Option<Pid>,
    /// The holder was woken before it could sleep.
    holder_woken: bool,
    /// The ticks that the holder may run.
    slice: u64,
    ready: Vec<Arc<Thread>>,
    asleep: BTreeMap<Pid, (Arc<Thread>, Option<Duration>)>,
    deadlines: BTreeSet<(Duration, Pid)>,
    random: Random,
}

impl Scheduler {
    pub fn new(clocks: Arc<Clocks>, seed: Option<u64>) -> Self {
        let baton = seed.map(|seed| Baton {
            holder: None,
            holder_woken: false,
            slice: 0,
            ready: Vec::new(),
            asleep: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            random: Random::new(seed),
        });
        Self { clocks, baton: baton.map(Mutex::new) }
    }

    /// Makes a new thread ready.
    pub fn add(&self, thread: &Arc<Thread>) {
        let Some(baton) = &self.baton else { return };
        let mut baton = baton.lock();
        baton.ready.push(thread.clone());
        if baton.holder.is_none() {
            baton.pass(&self.clocks);
        }
    }

    /// Forgets a thread that has ended or could not start.
    pub fn remove(&self, thread: &Thread) -> Result<(), Deadlock> {
        let Some(baton) = &self.baton else { return Ok(()) };
        let mut baton = baton.lock();
        baton.ready.retain(|other| other.tid != thread.tid);
        if baton.holder == Some(thread.tid) {
            baton.pass(&self.clocks);
        }
        baton.check_progress()
    }

    /// Waits until `thread` may run, and returns its slice.
    pub fn await_turn(&self, thread: &Thread) -> u64 {
        let Some(baton) = &self.baton else { return SLICE_TICKS };
        while !thread.seat.has_baton.swap(false, Acquire) {
            thread.seat.parker.park(None);
        }
        baton.lock().slice
    }

    /// Lets another thread run, if one is ready. Returns the next slice.
    pub fn end_slice(&self, thread: &Arc<Thread>) -> u64 {
        if let Some(baton) = &self.baton {
            let mut baton = baton.lock();
            baton.rouse_expired(self.clocks.monotonic());
            let next = baton.pick();
            if next.is_some() {
                baton.ready.push(thread.clone());
            }
            baton.give(next.as_ref().unwrap_or(thread));
        }
        self.await_turn(thread)
    }

    /// Sleeps until a wake or the deadline, or for no reason. Follow it with `await_turn`.
    pub fn sleep(&self, thread: &Arc<Thread>, deadline: Option<Duration>) -> Result<(), Deadlock> {
        let Some(baton) = &self.baton else {
            let timeout = deadline.map(|deadline| deadline.saturating_sub(self.clocks.monotonic()));
            thread.seat.parker.park(timeout);
            return Ok(());
        };
        let mut baton = baton.lock();
        if baton.holder_woken {
            baton.give(thread);
            return Ok(());
        }
        baton.asleep.insert(thread.tid, (thread.clone(), deadline));
        baton.deadlines.extend(deadline.map(|deadline| (deadline, thread.tid)));
        baton.pass(&self.clocks);
        baton.check_progress()
    }

    pub fn wake(&self, thread: &Thread) {
        let Some(baton) = &self.baton else { return thread.seat.parker.unpark() };
        let mut baton = baton.lock();
        baton.rouse(thread.tid);
        match baton.holder {
            None => baton.pass(&self.clocks),
            Some(holder) => baton.holder_woken |= holder == thread.tid,
        }
    }
}

impl Baton {
    /// Hands the baton on from a holder that cannot run.
    fn pass(&mut self, clocks: &Clocks) {
        if self.ready.is_empty()
            && let Some(&(first, _)) = self.deadlines.first()
        {
            clocks.jump_to(first);
        }
        self.rouse_expired(clocks.monotonic());
        match self.pick() {
            Some(next) => self.give(&next),
            None => self.holder = None,
        }
    }

    fn pick(&mut self) -> Option<Arc<Thread>> {
        let count = self.ready.len() as u64;
        (count > 0).then(|| self.ready.remove(self.random.below(count) as usize))
    }

    fn give(&mut self, thread: &Thread) {
        self.holder_woken = false;
        self.slice = SLICE_TICKS / 2 + self.random.below(SLICE_TICKS);
        thread.seat.has_baton.store(true, Release);
        if self.holder.replace(thread.tid) != Some(thread.tid) {
            thread.seat.parker.unpark();
        }
    }

    fn rouse(&mut self, tid: Pid) {
        let Some((thread, deadline)) = self.asleep.remove(&tid) else { return };
        if let Some(deadline) = deadline {
            self.deadlines.remove(&(deadline, tid));
        }
        self.ready.push(thread);
    }

    fn rouse_expired(&mut self, now: Duration) {
        while let Some(&(_, tid)) = self.deadlines.first().filter(|(deadline, _)| *deadline <= now)
        {
            self.rouse(tid);
        }
    }

    fn check_progress(&self) -> Result<(), Deadlock> {
        if self.holder.is_none() && !self.asleep.is_empty() { Err(Deadlock) } else { Ok(()) }
    }
}
