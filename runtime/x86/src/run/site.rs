//! An address at which the dispatcher has entered an image.

use super::lock;
use crate::interpret::Program;
use once_cell::sync::OnceCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// The host's name for a compiled module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub u32);

/// A compiled function: the one for `outlines[index]` of its module's [`Translation`](crate::Translation).
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub module: ModuleId,
    pub index: u32,
}

/// How compiled code runs an address.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub function: Function,
    /// For a case of a switch, the function's entry and the switch's number.
    pub switch: Option<(u64, usize)>,
    /// See [`Outline::rank`](crate::Outline::rank).
    pub rank: u32,
}

#[derive(Default)]
pub(super) struct Site {
    pub program: OnceCell<Option<Program>>,
    pub heat: AtomicU32,
    pub called: AtomicBool,
    /// How often its block has been interpreted, if that ends in a call or is a PLT stub.
    pub calls: AtomicU32,
    way: Mutex<Option<Way>>,
    /// Saves the interpreter the lock.
    has_way: AtomicBool,
}

impl Site {
    #[inline]
    pub fn way(&self) -> Option<Way> {
        if self.has_way.load(Relaxed) { *lock(&self.way) } else { None }
    }

    /// Keeps the better way. Says whether that has displaced a function that threads may have linked.
    pub fn offer(&self, new: Way) -> bool {
        let mut way = lock(&self.way);
        self.has_way.store(true, Relaxed);
        way.is_none_or(|old| old.rank <= new.rank)
            && way.replace(new).is_some_and(|old| old.switch.is_none())
    }
}
