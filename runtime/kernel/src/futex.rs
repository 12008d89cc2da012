//! Futexes.

use core::time::Duration;
use std::sync::{Arc, MutexGuard};

use crate::errno::{Result, ensure};
use crate::memory::{Address, Ptr};
use crate::process::Thread;
use crate::sync::Mutex;
use crate::{Errno, Task};

/// The bitset that matches every sleeper.
pub const ANY: u32 = u32::MAX;

// The word of a robust or priority-inheriting lock.
const WAITERS: u32 = 1 << 31;
const OWNER_DIED: u32 = 1 << 30;
const OWNER: u32 = OWNER_DIED - 1;

/// The sleepers of all processes, oldest first. To wake one is to take it off the list.
#[derive(Default)]
pub struct Futexes(Mutex<Vec<Sleeper>>);

struct Sleeper {
    key: Key,
    bitset: u32,
    thread: Arc<Thread>,
}

/// Which word it is, wherever that is mapped: what it is in, by its address, and where in that.
#[derive(Clone, Copy, PartialEq)]
struct Key(usize, u64);

impl Key {
    fn of(task: &Task, word: Ptr<u32>) -> Self {
        let space = task.space();
        match space.shared_place(word.address()) {
            Some((file, offset)) => Self(Arc::as_ptr(&file).addr(), offset),
            None => Self(Arc::as_ptr(&space).addr(), word.address().0),
        }
    }
}

fn all_sleepers(task: &Task) -> MutexGuard<'_, Vec<Sleeper>> {
    task.system().futexes.0.lock()
}

pub fn wake(task: &Task, word: Ptr<u32>, count: usize, bitset: u32) -> usize {
    wake_among(&mut all_sleepers(task), Key::of(task, word), count, bitset)
}

fn wake_among(sleepers: &mut Vec<Sleeper>, key: Key, count: usize, bitset: u32) -> usize {
    let matching = sleepers.extract_if(.., |it| it.key == key && it.bitset & bitset != 0);
    matching.take(count).map(|sleeper| sleeper.thread.wake()).count()
}

/// Sleeps if `word` holds `expected`.
pub fn wait(
    task: &Task,
    word: Ptr<u32>,
    expected: u32,
    bitset: u32,
    deadline: Option<Duration>,
) -> Result<()> {
    let space = task.space();
    let mut sleepers = all_sleepers(task);
    ensure(space.load(word)? == expected, Errno::EAGAIN)?;
    sleepers.push(Sleeper { key: Key::of(task, word), bitset, thread: task.thread.clone() });
    drop(sleepers);

    let position = |list: &[Sleeper]| list.iter().position(|it| it.thread.tid == task.tid());
    task.wait(deadline, |_| position(&all_sleepers(task)).is_none().then_some(())).or_else(
        |error| {
            let mut sleepers = all_sleepers(task);
            // A wake that came at the last moment wins, or it would be lost.
            let Some(index) = position(&sleepers) else { return Ok(()) };
            sleepers.remove(index);
            Err(error)
        },
    )
}

/// Wakes some sleepers and moves others to `target`. Returns how many of both.
pub fn requeue(
    task: &Task,
    word: Ptr<u32>,
    expected: Option<u32>,
    to_wake: usize,
    target: Ptr<u32>,
    to_move: usize,
) -> Result<usize> {
    let space = task.space();
    let mut sleepers = all_sleepers(task);
    if let Some(expected) = expected {
        ensure(space.load(word)? == expected, Errno::EAGAIN)?;
    }
    let (key, target) = (Key::of(task, word), Key::of(task, target));
    let woken = wake_among(&mut sleepers, key, to_wake, ANY);
    let staying = sleepers.iter_mut().filter(|sleeper| sleeper.key == key);
    Ok(woken + staying.take(to_move).map(|sleeper| sleeper.key = target).count())
}

/// Changes `word` as `FUTEX_WAKE_OP` encodes, and says whether its old value passed the test.
pub fn apply_operation(task: &Task, word: Ptr<u32>, encoded: u32) -> Result<bool> {
    let signed_12_bits = |shift: u32| ((encoded << (20 - shift)) as i32) >> 20;
    let (mut operand, comparand) = (signed_12_bits(12) as u32, signed_12_bits(0));
    if encoded >> 31 != 0 {
        operand = 1 << (operand & 31);
    }
    let operation: fn(u32, u32) -> u32 = match (encoded >> 28) & 7 {
        0 => |_, operand| operand,
        1 => u32::wrapping_add,
        2 => |old, operand| old | operand,
        3 => |old, operand| old & !operand,
        4 => |old, operand| old ^ operand,
        _ => return Err(Errno::ENOSYS),
    };
    let old = task.space().update(word, |old| operation(old, operand))? as i32;
    let tests = [i32::eq, i32::ne, i32::lt, i32::le, i32::gt, i32::ge];
    let test = tests.get((encoded >> 24) as usize & 15).ok_or(Errno::ENOSYS)?;
    Ok(test(&old, &comparand))
}

/// Takes a priority-inheriting lock. There are no priorities, so it is an ordinary lock.
pub fn lock(task: &Task, word: Ptr<u32>, may_wait: bool, deadline: Option<Duration>) -> Result<()> {
    let space = task.space();
    let tid = task.tid() as u32;
    let key = Key::of(task, word);
    loop {
        let sleepers = all_sleepers(task);
        let contended = if sleepers.iter().any(|it| it.key == key) { WAITERS } else { 0 };
        let old = space.update(word, |old| match old & OWNER {
            0 => (old & OWNER_DIED) | contended | tid,
            owner if owner == tid || !may_wait => old,
            _ => old | WAITERS,
        })?;
        drop(sleepers);
        match old & OWNER {
            0 => return Ok(()),
            owner if owner == tid => return Err(Errno::EDEADLK),
            _ => ensure(may_wait, Errno::EAGAIN)?,
        }
        // The C libraries do not expect `EINTR` from this.
        match task.deferring_handlers(|| wait(task, word, old | WAITERS, ANY, deadline)) {
            Ok(()) | Err(Errno::EAGAIN) => {}
            Err(error) => return Err(error),
        }
    }
}

pub fn unlock(task: &Task, word: Ptr<u32>) -> Result<()> {
    let space = task.space();
    let tid = task.tid() as u32;
    let old = space.update(word, |old| if old & OWNER == tid { 0 } else { old })?;
    ensure(old & OWNER == tid, Errno::EPERM)?;
    wake(task, word, 1, ANY);
    Ok(())
}

/// Marks the robust locks that an ending thread holds, and wakes a sleeper of each.
pub fn release_robust_list(task: &Task, head: Address) {
    const MOST_LOCKS: usize = 2048;
    let Ok([mut entry, offset, in_progress]) = head.cast::<[u64; 3]>().read(task) else { return };
    let space = task.space();
    let tid = task.tid() as u32;
    // An entry's low bit says that its lock inherits priority.
    let release = |entry: u64| {
        let word = Address((entry & !1).wrapping_add(offset)).cast();
        let orphan = |old| if old & OWNER == tid { (old & WAITERS) | OWNER_DIED } else { old };
        if space.update(word, orphan).is_ok_and(|old| old & OWNER == tid) {
            wake(task, word, 1, ANY);
        }
    };
    for _ in 0..MOST_LOCKS {
        let next = Address(entry & !1).cast::<u64>().read(task);
        let (true, Ok(next)) = (entry & !1 != head.0, next) else { break };
        release(entry);
        entry = next;
    }
    if in_progress != 0 {
        release(in_progress);
    }
}
