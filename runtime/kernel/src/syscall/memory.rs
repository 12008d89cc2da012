//! Mapping memory, and System V shared memory.

use super::system::address_space_limit;
use crate::errno::{Result, ensure};
use crate::file::{Device, Fd};
use crate::fs::{FileData, Kind, MemoryFile};
use crate::memory::{
    Address, MEMORY_SIZE, MappedFile, PAGE_SIZE, Placement, Protection, Ptr, Request, SharedFile,
    Sharing,
};
use crate::{Errno, Task};

const MAP_SHARED: u32 = 1;
const MAP_PRIVATE: u32 = 2;
const MAP_FIXED: u32 = 0x10;
const MAP_ANONYMOUS: u32 = 0x20;
const MAP_32BIT: u32 = 0x40;
const MAP_FIXED_NOREPLACE: u32 = 0x10_0000;

pub fn mmap(
    task: &Task,
    address: Address,
    length: u64,
    protection: u32,
    flags: u32,
    fd: Fd,
    offset: i64,
) -> Result<Address> {
    let has = |flag| flags & flag != 0;
    let offset = u64::try_from(offset).map_err(|_| Errno::EINVAL)?;
    ensure(offset.is_multiple_of(PAGE_SIZE) && has(MAP_SHARED | MAP_PRIVATE), Errno::EINVAL)?;
    let placement = match () {
        () if has(MAP_FIXED_NOREPLACE) => Placement::Exactly(address),
        () if has(MAP_FIXED) => Placement::Replacing(address),
        () if has(MAP_32BIT) => Placement::Low,
        () => Placement::Near(address),
    };
    let mut request = Request::anonymous(placement, length, Protection(protection as u8 & 7));
    if has(MAP_SHARED) {
        request.sharing = Sharing::WriteBack;
    }
    if !has(MAP_FIXED) {
        check_growth(task, length)?;
    }
    let system = task.system();
    let file = (!has(MAP_ANONYMOUS)).then(|| task.file(fd)).transpose()?;
    if let Some(file) = file.filter(|file| file.get() != Some(&Device::Zero)) {
        ensure(file.is_readable(), Errno::EACCES)?;
        if has(MAP_SHARED) && !file.is_writable() {
            ensure(!request.protection.is_writable(), Errno::EACCES)?;
            request.sharing = Sharing::ReadOnly;
        }
        let data = file.data().ok().cloned().or_else(|| file.ops().mapped_at(offset));
        let data = data.ok_or(Errno::ENODEV)?;
        let mut mapped = MappedFile { offset, ..MappedFile::new(&file.path, data)? };
        task.settle_file(mapped.id, offset..offset.saturating_add(length))?;
        if has(MAP_SHARED) {
            system.shared_files.share(&*system.host, &mut mapped, request.sharing)?;
        }
        request.file = Some(mapped);
    } else if has(MAP_SHARED) {
        request.file = Some(zeroes(task, "/dev/zero", 0)?).filter(MappedFile::is_aliased);
    }
    task.space().map(request)
}

/// A file with no name, to be mapped shared.
fn zeroes(task: &Task, label: &str, size: u64) -> Result<MappedFile> {
    let system = task.system();
    let contents = MemoryFile::new(&system.files.storage, Kind::Regular, 0o600);
    contents.set_size(size)?;
    let file = MappedFile::new(format!("{label} (deleted)").as_bytes(), contents)?;
    Ok(MappedFile { shared: SharedFile::new(&*system.host)?, ..file })
}

fn check_growth(task: &Task, growth: u64) -> Result<()> {
    let fits = |limit| growth == 0 || task.space().size().saturating_add(growth) <= limit;
    ensure(address_space_limit(task).is_none_or(fits), Errno::ENOMEM)
}

pub fn munmap(task: &Task, address: Address, length: u64) -> Result<()> {
    task.space().unmap(address, length)
}

pub fn mprotect(task: &Task, address: Address, length: u64, protection: u32) -> Result<()> {
    const GROWS_DOWN: u32 = 0x0100_0000;
    ensure(protection & !GROWS_DOWN <= 7, Errno::EINVAL)?;
    task.space().protect(address, length, Protection(protection as u8))
}

pub fn mremap(
    task: &Task,
    address: Address,
    old_length: u64,
    length: u64,
    flags: u32,
    target: Address,
) -> Result<Address> {
    const MAY_MOVE: u32 = 1;
    const MOVE_TO_TARGET: u32 = MAY_MOVE | 2;
    let placement = match flags {
        0 => None,
        MAY_MOVE => Some(Placement::Anywhere),
        MOVE_TO_TARGET => Some(Placement::Replacing(target)),
        _ => return Err(Errno::EINVAL),
    };
    check_growth(task, length.saturating_sub(old_length))?;
    task.space().remap(address, old_length, length, placement)
}

pub fn brk(task: &Task, address: Address) -> Result<Address> {
    let end = task.space().heap.get().end;
    let fits = check_growth(task, address.0.saturating_sub(end)).is_ok();
    Ok(if fits { task.space().set_break(address) } else { Address(end) })
}

pub fn madvise(task: &Task, address: Address, length: u64, advice: u32) -> Result<()> {
    const DO_NOT_NEED: u32 = 4;
    const REMOVE: u32 = 9;
    const WIPE_ON_FORK: u32 = 18;
    match advice {
        DO_NOT_NEED => task.space().discard(address, length),
        // These are not mere advice, so a program must learn that they did not happen.
        REMOVE | WIPE_ON_FORK => Err(Errno::EINVAL),
        _ => task.space().check_mapped(address, length).map(drop),
    }
}

pub fn msync(task: &Task, address: Address, length: u64) -> Result<()> {
    let space = task.space();
    space.write_back_range(&space.check_mapped(address, length)?)
}

pub fn mincore(task: &Task, address: Address, length: u64, out: Address) -> Result<()> {
    let range = task.space().check_mapped(address, length)?;
    out.write(task, &vec![1; ((range.end - range.start) / PAGE_SIZE) as usize])
}

pub fn shmget(task: &Task, key: i32, size: u64, flags: u32) -> Result<i32> {
    const PRIVATE: i32 = 0;
    const CREATE: u32 = 0o1000;
    const MUST_CREATE: u32 = CREATE | 0o2000;
    let system = task.system();
    if let Some(id) = system.segments.find(key) {
        ensure(flags & MUST_CREATE != MUST_CREATE, Errno::EEXIST)?;
        return ensure(size <= system.segments.get(id)?.size, Errno::EINVAL).map(|()| id);
    }
    ensure(key == PRIVATE || flags & CREATE != 0, Errno::ENOENT)?;
    ensure((1..=MEMORY_SIZE).contains(&size), Errno::EINVAL)?;
    system.segments.create(key, flags & 0o777, zeroes(task, &format!("/SYSV{key:08x}"), size)?)
}

pub fn shmat(task: &Task, id: i32, address: Address, flags: u32) -> Result<Address> {
    const READ_ONLY: u32 = 0o10_000;
    let placement =
        if address.is_null() { Placement::Anywhere } else { Placement::Exactly(address) };
    let protection = if flags & READ_ONLY != 0 { Protection::READ } else { Protection::READ_WRITE };
    task.system().segments.attach(id, &task.space(), placement, protection)
}

pub fn shmdt(task: &Task, address: Address) -> Result<()> {
    task.system().segments.detach(&task.space(), address)
}

pub fn shmctl(task: &Task, id: i32, command: u32, out: Ptr<[u32; 28]>) -> Result<()> {
    const REMOVE: u32 = 0;
    const STAT: u32 = 2;
    const IS_REMOVED: u32 = 0o1000;
    let system = task.system();
    match command {
        REMOVE => system.segments.remove(id),
        STAT => {
            let segment = system.segments.get(id)?;
            let (uid, gid) = (system.config.uid, system.config.gid);
            let mode = segment.permissions | if segment.is_removed { IS_REMOVED } else { 0 };
            // `struct shmid_ds`: the permissions, and at bytes 48 and 88 the size and the count.
            let mut words = [0; 28];
            words[..6].copy_from_slice(&[segment.key as u32, uid, gid, uid, gid, mode]);
            words[12..14].copy_from_slice(&[segment.size as u32, (segment.size >> 32) as u32]);
            words[22] = segment.attachment_count() as u32;
            out.write(task, &words)
        }
        _ => Err(Errno::EINVAL),
    }
}
