//! Devices that the embedder adds to `/dev`.

use std::any::Any;
use std::sync::Arc;

use super::{FileOps, OpenFile};
use crate::errno::Result;
use crate::memory::Address;
use crate::{Errno, Kernel, Task};

/// Linux keeps the major number 240 for local use.
const FIRST_NUMBER: u64 = 240 << 8;

pub trait Driver: Any + Send + Sync {
    fn open(self: Arc<Self>, task: &Task) -> Result<Box<dyn Handle>, Errno>;
}

/// A driver's state for one open file. It is dropped with the last descriptor.
pub trait Handle: Send + Sync {
    /// Runs on the guest's thread, with no kernel lock held.
    fn ioctl(&self, task: &Task, request: u32, argument: u64) -> Result<(), Errno>;
}

impl Kernel {
    /// Puts `driver` behind `/dev/NAME`.
    pub fn add_driver(&self, name: &str, driver: Arc<dyn Driver>) -> Result<(), Errno> {
        let mut drivers = self.0.drivers.lock();
        self.0.files.devices.add_device(name, FIRST_NUMBER + drivers.len() as u64)?;
        drivers.push(driver);
        Ok(())
    }

    /// The driver of that type, if one has been added.
    pub fn driver<T: Driver>(&self) -> Option<Arc<T>> {
        let downcast = |driver: Arc<dyn Any + Send + Sync>| driver.downcast().ok();
        self.0.drivers.lock().iter().find_map(|driver| downcast(driver.clone()))
    }
}

/// Opens the device that has this number, if it is a driver's.
pub(super) fn open(task: &Task, number: u64) -> Option<Result<Box<dyn FileOps>>> {
    let index = number.checked_sub(FIRST_NUMBER)? as usize;
    let driver = task.system().drivers.lock().get(index)?.clone();
    Some(driver.open(task).map(|handle| Box::new(Opened(handle)) as _))
}

struct Opened(Box<dyn Handle>);

impl FileOps for Opened {
    fn ioctl(&self, task: &Task, _: &OpenFile, request: u32, argument: Address) -> Result<()> {
        self.0.ioctl(task, request, argument.0)
    }
}
