//! The fixed contents of `/dev` and `/sys`. They describe the guest's machine, never the host's.

use std::sync::Arc;

use super::{Directory, MemoryDirectory, Storage};
use crate::errno::Result;
use crate::file::Device;
use crate::sound;
use crate::terminal::{CONTROLLING, MULTIPLEXER};

/// The memory that the guest is told its machine has.
pub const TOTAL_MEMORY: u64 = 8 << 30;

pub fn devices(storage: &Arc<Storage>) -> Arc<MemoryDirectory> {
    populate(storage, |root| {
        let terminals = [("ptmx", MULTIPLEXER), ("tty", CONTROLLING)];
        let simple = Device::ALL.map(|(name, device)| (name, device as u64));
        simple.into_iter().chain(terminals).try_for_each(|(name, it)| root.add_device(name, it))?;
        for (name, target) in [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")] {
            root.create_symlink(name.as_bytes(), format!("/proc/self/fd{target}").as_bytes())?;
        }
        Ok(())
    })
}

pub fn sound_devices(storage: &Arc<Storage>) -> Arc<MemoryDirectory> {
    populate(storage, |root| {
        sound::DEVICES.iter().try_for_each(|(name, it)| root.add_device(name, *it))
    })
}

pub fn hardware(storage: &Arc<Storage>, processors: u32) -> Arc<MemoryDirectory> {
    populate(storage, |root| {
        let all = format!("0-{}", processors - 1);
        for name in ["online", "possible", "present"] {
            add_file(root, &format!("devices/system/cpu/{name}"), &all)?;
        }
        for index in 0..processors {
            let topology = format!("devices/system/cpu/cpu{index}/topology");
            add_file(root, &format!("{topology}/core_id"), &index.to_string())?;
            add_file(root, &format!("{topology}/physical_package_id"), "0")?;
        }
        ["bus", "class"].iter().try_for_each(|name| root.create_directory(name.as_bytes(), 0o755))
    })
}

fn populate(
    storage: &Arc<Storage>,
    fill: impl FnOnce(&MemoryDirectory) -> Result<()>,
) -> Arc<MemoryDirectory> {
    let root = MemoryDirectory::root(storage, None);
    // Only a limit on file memory too small for these few files can make this fail.
    let _ = fill(&root);
    root
}

fn add_file(directory: &dyn Directory, path: &str, line: &str) -> Result<()> {
    let Some((first, rest)) = path.split_once('/') else {
        let file = directory.create_file(path.as_bytes(), 0o444)?;
        return file.write_at(0, format!("{line}\n").as_bytes());
    };
    if directory.metadata(first.as_bytes()).is_err() {
        directory.create_directory(first.as_bytes(), 0o755)?;
    }
    add_file(&*directory.open_directory(first.as_bytes())?, rest, line)
}
