//! `epoll`. A wait polls every member, so it costs as much as `poll` does.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{Events, Fd, FileOps, OpenFile};
use crate::errno::{Result, ensure};
use crate::fs::Kind;
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, WaitQueue};

const ONE_SHOT: u32 = 1 << 30;
const EDGE_TRIGGERED: u32 = 1 << 31;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C, packed)]
pub struct EpollEvent {
    events: u32,
    data: u64,
}

#[derive(Default)]
pub struct Epoll {
    members: Mutex<BTreeMap<Fd, Member>>,
    changed: WaitQueue,
    // A set may hold sets or be held by them, but not both. That rules out cycles.
    holds_sets: AtomicBool,
    is_held: AtomicBool,
}

struct Member {
    file: Weak<OpenFile>,
    wanted: EpollEvent,
    /// The file's activity when it was last reported.
    reported: Option<u64>,
}

impl Epoll {
    pub fn add(&self, fd: Fd, file: &Arc<OpenFile>, wanted: EpollEvent) -> Result<()> {
        ensure(!matches!(file.metadata.kind, Kind::Regular | Kind::Directory), Errno::EPERM)?;
        if let Some(inner) = file.get::<Self>() {
            ensure(!std::ptr::eq(inner, self), Errno::EINVAL)?;
            self.holds_sets.store(true, SeqCst);
            inner.is_held.store(true, SeqCst);
            ensure(!self.is_held.load(SeqCst) && !inner.holds_sets.load(SeqCst), Errno::ELOOP)?;
        }
        ensure(!self.contains(fd, file), Errno::EEXIST)?;
        self.set(fd, file, wanted);
        Ok(())
    }

    pub fn modify(&self, fd: Fd, file: &Arc<OpenFile>, wanted: EpollEvent) -> Result<()> {
        ensure(self.contains(fd, file), Errno::ENOENT).map(|()| self.set(fd, file, wanted))
    }

    pub fn remove(&self, fd: Fd, file: &Arc<OpenFile>) -> Result<()> {
        ensure(self.contains(fd, file), Errno::ENOENT)
            .map(|()| drop(self.members.lock().remove(&fd)))
    }

    fn contains(&self, fd: Fd, file: &Arc<OpenFile>) -> bool {
        self.members.lock().get(&fd).is_some_and(|member| member.file.as_ptr() == Arc::as_ptr(file))
    }

    fn set(&self, fd: Fd, file: &Arc<OpenFile>, wanted: EpollEvent) {
        self.members
            .lock()
            .insert(fd, Member { file: Arc::downgrade(file), wanted, reported: None });
        self.changed.wake_all();
    }

    /// Takes up to `limit` events.
    pub fn take_ready(&self, waiter: &mut Waiter, limit: usize) -> Vec<EpollEvent> {
        let mut ready = Vec::new();
        self.for_each_ready(waiter, |member, events, activity| {
            if ready.len() < limit {
                member.reported = Some(activity);
                ready.push(EpollEvent { events: events.0, data: member.wanted.data });
            }
        });
        ready
    }

    fn for_each_ready(&self, waiter: &mut Waiter, mut visit: impl FnMut(&mut Member, Events, u64)) {
        waiter.watch(&self.changed);
        // Any of these may be the last reference, which must not be dropped under the lock.
        let mut files = Vec::new();
        for member in self.members.lock().values_mut() {
            let flags = member.wanted.events;
            let is_spent = flags & ONE_SHOT != 0 && member.reported.is_some();
            let Some(file) = member.file.upgrade().filter(|_| !is_spent) else { continue };
            let interest = Events(flags) | Events::ERROR | Events::HANG_UP;
            let before = waiter.activity;
            let events = file.ops().poll(waiter, interest) & interest;
            let activity = waiter.activity - before;
            let is_stale = flags & EDGE_TRIGGERED != 0 && member.reported == Some(activity);
            if events != Events::NONE && !is_stale {
                visit(member, events, activity);
            }
            files.push(file);
        }
    }
}

impl FileOps for Epoll {
    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        let mut events = Events::NONE;
        self.for_each_ready(waiter, |_, _, _| events = Events::IN);
        events
    }
}
