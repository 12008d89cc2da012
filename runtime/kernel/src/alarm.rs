//! Calls to the embedder at moments of the guest's time. Like a process's timers, they are fired
//! by whichever guest thread first passes the moment, and no thread sleeps past one.

use core::time::Duration;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use crate::Kernel;
use crate::sync::Mutex;
use crate::time::to_nanoseconds;

const NEVER: u64 = u64::MAX;

type Callback = Box<dyn FnOnce(&Kernel) + Send>;

pub struct Alarms {
    by_moment: Mutex<BTreeMap<u64, Vec<Callback>>>,
    /// The first of those moments, so that a checkpoint needs no lock.
    next: AtomicU64,
}

impl Default for Alarms {
    fn default() -> Self {
        Self { by_moment: Mutex::default(), next: AtomicU64::new(NEVER) }
    }
}

impl Alarms {
    pub fn next_deadline(&self) -> Option<Duration> {
        let next = self.next.load(SeqCst);
        (next != NEVER).then(|| Duration::from_nanos(next))
    }
}

impl Kernel {
    /// Calls `callback` on a guest's thread, with no kernel lock held, once the guest's monotonic
    /// clock reads `moment`. While a thread computes, it can be a slice late.
    pub fn at(&self, moment: Duration, callback: impl FnOnce(&Kernel) + Send + 'static) {
        let (alarms, moment) = (&self.0.alarms, to_nanoseconds(moment));
        let mut by_moment = alarms.by_moment.lock();
        by_moment.entry(moment).or_default().push(Box::new(callback));
        alarms.next.fetch_min(moment, SeqCst);
        drop(by_moment);
        let processes = self.0.processes.lock().all();
        processes.iter().flat_map(|process| process.all_threads()).for_each(|thread| thread.wake());
    }

    pub(crate) fn fire_alarms(&self) {
        let alarms = &self.0.alarms;
        if alarms.next_deadline().is_none_or(|next| self.monotonic() < next) {
            return;
        }
        let mut by_moment = alarms.by_moment.lock();
        let now = to_nanoseconds(self.monotonic());
        let due: Vec<_> = by_moment.extract_if(..=now, |_, _| true).collect();
        alarms.next.store(by_moment.keys().next().copied().unwrap_or(NEVER), SeqCst);
        drop(by_moment);
        due.into_iter().flat_map(|(_, callbacks)| callbacks).for_each(|callback| callback(self));
    }
}
