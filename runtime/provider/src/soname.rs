//! An ELF object's soname, from four small reads. Every library that a guest loads is asked for it.

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::dynamic::{DT_SONAME, DT_STRTAB};
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD};
use goblin::elf::{Elf, Header, ProgramHeader};
use std::ffi::CStr;

const MAX_DYNAMIC_SIZE: u64 = 1 << 16;
const MAX_NAME_SIZE: usize = 256;

/// `read` gives up to so many bytes from an offset in the file.
pub fn soname(read: impl Fn(u64, usize) -> Vec<u8>) -> Option<String> {
    let format = Ctx::new(Container::Big, Endian::Little);
    let header = Elf::parse_header(&read(0, Header::size(format))).ok()?;
    let count = usize::from(header.e_phnum);
    let table = read(header.e_phoff, count * ProgramHeader::size(format));
    let segments = ProgramHeader::parse(&table, 0, count, format).ok()?;

    let dynamic = segments.iter().find(|segment| segment.p_type == PT_DYNAMIC)?;
    let entries = read(dynamic.p_offset, dynamic.p_filesz.min(MAX_DYNAMIC_SIZE) as usize);
    let value = |tag: u64| {
        let mut entries = entries.as_chunks().0.iter().copied().map(u128::from_le_bytes);
        entries.find(|&entry| entry as u64 == tag).map(|entry| (entry >> 64) as u64)
    };
    let address = value(DT_STRTAB)?.checked_add(value(DT_SONAME)?)?;
    let offset =
        segments.iter().filter(|segment| segment.p_type == PT_LOAD).find_map(|segment| {
            let within =
                address.checked_sub(segment.p_vaddr).filter(|&at| at < segment.p_filesz)?;
            segment.p_offset.checked_add(within)
        })?;
    let name = read(offset, MAX_NAME_SIZE);
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into())
}
