//! Advisory file locks among the guest's processes. The host's processes do not see them.

use std::ops::Range;
use std::sync::Arc;

use super::{OpenFile, Patience};
use crate::errno::{Result, ensure};
use crate::fs::FileId;
use crate::process::Pid;
use crate::sync::Mutex;
use crate::{Errno, Task, WaitQueue};

const MOST_LOCKS: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockOwner {
    /// `F_SETLK`.
    Process(Pid),
    /// `F_OFD_SETLK`, by the address of the description.
    Description(usize),
    /// `flock`, likewise. It does not conflict with the others.
    WholeFile(usize),
}

#[derive(Clone)]
pub struct Lock {
    pub owner: LockOwner,
    pub range: Range<u64>,
    pub is_exclusive: bool,
}

impl Lock {
    fn overlaps(&self, other: &Self) -> bool {
        self.range.start < other.range.end && other.range.start < self.range.end
    }

    fn blocks(&self, other: &Self) -> bool {
        let is_flock = |lock: &Self| matches!(lock.owner, LockOwner::WholeFile(_));
        self.owner != other.owner
            && is_flock(self) == is_flock(other)
            && self.overlaps(other)
            && (self.is_exclusive || other.is_exclusive)
    }
}

#[derive(Default)]
pub struct FileLocks {
    held: Mutex<Vec<(FileId, Lock)>>,
    released: WaitQueue,
}

impl OpenFile {
    /// Names this description as the owner of a lock.
    pub fn lock_identity(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl FileLocks {
    pub fn obstacle(&self, file: &OpenFile, wanted: &Lock) -> Option<Lock> {
        obstacle(&self.held.lock(), file.metadata.id(), wanted).cloned()
    }

    pub fn lock(
        self: &Arc<Self>,
        task: &Task,
        file: &OpenFile,
        wanted: &Lock,
        patience: Patience,
    ) -> Result<()> {
        let id = file.metadata.id();
        file.locks.get_or_init(|| self.clone());
        patience.retry(task, |waiter| {
            waiter.watch(&self.released);
            let mut held = self.held.lock();
            ensure(obstacle(&held, id, wanted).is_none(), Errno::EAGAIN)?;
            carve(&mut held, id, wanted)?;
            held.push((id, wanted.clone()));
            Ok(())
        })?;
        // It may have replaced an exclusive lock with a shared one.
        self.released.wake_all();
        Ok(())
    }

    pub fn unlock(&self, file: &OpenFile, lock: &Lock) -> Result<()> {
        carve(&mut self.held.lock(), file.metadata.id(), lock).map(|()| self.released.wake_all())
    }

    /// Releases a process's locks on one file, or on all.
    pub fn release_process(&self, pid: Pid, file: Option<FileId>) {
        self.release(|id, owner| {
            owner == LockOwner::Process(pid) && file.is_none_or(|it| it == id)
        });
    }

    pub(super) fn release_description(&self, file: &OpenFile) {
        let owners =
            [LockOwner::Description, LockOwner::WholeFile].map(|it| it(file.lock_identity()));
        self.release(|_, owner| owners.contains(&owner));
    }

    fn release(&self, matches: impl Fn(FileId, LockOwner) -> bool) {
        if self.held.lock().extract_if(.., |(id, lock)| matches(*id, lock.owner)).count() > 0 {
            self.released.wake_all();
        }
    }
}

fn obstacle<'a>(held: &'a [(FileId, Lock)], file: FileId, wanted: &Lock) -> Option<&'a Lock> {
    held.iter().find(|(id, lock)| *id == file && lock.blocks(wanted)).map(|(_, lock)| lock)
}

/// Cuts the range of `hole` out of its owner's locks on a file.
fn carve(held: &mut Vec<(FileId, Lock)>, file: FileId, hole: &Lock) -> Result<()> {
    ensure(held.len() < MOST_LOCKS, Errno::ENOMEM)?;
    let is_cut =
        |id: FileId, lock: &Lock| id == file && lock.owner == hole.owner && lock.overlaps(hole);
    for (_, lock) in held.extract_if(.., |(id, lock)| is_cut(*id, lock)).collect::<Vec<_>>() {
        let sides = [lock.range.start..hole.range.start, hole.range.end..lock.range.end];
        let sides = sides.into_iter().filter(|side| !side.is_empty());
        held.extend(sides.map(|range| (file, Lock { range, ..lock })));
    }
    Ok(())
}
