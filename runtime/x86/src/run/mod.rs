//! Finds the code at an address, and runs it at the right tier.

mod code_map;
mod compiler;
mod dispatch;
mod growth;
mod image;
mod pool;
mod site;
mod thread_cache;

pub use code_map::{CodeKind, CodeMap};
pub use compiler::Compiler;
pub use dispatch::{Core, Dispatcher, Environment, Interpreted, run, serve};
pub use image::Image;
pub use pool::ImagePool;
pub use site::{Function, ModuleId};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What these locks guard is only a cache, and is whole after every statement.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
