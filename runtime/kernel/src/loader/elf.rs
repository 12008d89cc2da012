//! Checking and mapping an ELF file.

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{self, EI_CLASS, ELFCLASS64, EM_X86_64, ET_DYN, ET_EXEC};
use goblin::elf::program_header::{PT_INTERP, PT_LOAD, ProgramHeader};

use super::LoadError;
use crate::Errno;
use crate::errno::Result;
use crate::memory::{
    Address, AddressSpace, MEMORY_SIZE, MappedFile, PAGE_SIZE, Placement, Protection, Request,
    round_up,
};

pub const PROGRAM_HEADER_SIZE: usize = 56;
const HEADER_SIZE: usize = 64;
const LONGEST_PATH: u64 = 4096;
const TRUNCATED: &str = "the file is truncated";

pub struct Elf {
    pub file: MappedFile,
    pub interpreter: Option<Vec<u8>>,
    header: header::Header,
    /// At least one. Each lies within the file and within an address space.
    segments: Vec<ProgramHeader>,
}

/// Where a file has been mapped.
pub struct Placed {
    /// What was added to each of its addresses.
    pub bias: u64,
    pub entry: u64,
    pub headers: u64,
    pub header_count: u64,
    pub end: u64,
}

impl Elf {
    pub fn parse(path: &[u8], file: MappedFile) -> Result<Self, LoadError> {
        Self::check(file).map_err(|reason| LoadError::new(path, Errno::ENOEXEC, reason))
    }

    fn check(file: MappedFile) -> Result<Self, String> {
        let size = file.data.metadata().map_err(|errno| errno.to_string())?.size;
        let read = |offset: u64, length: usize| {
            let mut bytes = vec![0; length];
            let length = file.data.read_at(offset.min(size), &mut bytes);
            bytes.truncate(length.map_err(|errno| errno.to_string())?);
            Ok::<_, String>(bytes)
        };

        let header = identify(&read(0, HEADER_SIZE)?)?;
        let count = usize::from(header.e_phnum);
        let table = read(header.e_phoff, count * PROGRAM_HEADER_SIZE)?;
        let context = Ctx::new(Container::Big, Endian::Little);
        let mut segments =
            ProgramHeader::parse(&table, 0, count, context).map_err(|_| TRUNCATED)?;

        let interpreter = segments.iter().find(|segment| segment.p_type == PT_INTERP);
        let interpreter =
            interpreter.map(|it| read(it.p_offset, it.p_filesz.min(LONGEST_PATH) as usize));
        let until_zero = |path: Vec<u8>| path.into_iter().take_while(|byte| *byte != 0).collect();
        let interpreter = interpreter.transpose()?.map(until_zero);

        segments.retain(|segment| segment.p_type == PT_LOAD && segment.p_memsz > 0);
        if segments.is_empty() {
            return Err("the file has no segment to load".into());
        }
        for segment in &segments {
            if segment.p_filesz > 0 && segment.p_offset.saturating_add(segment.p_filesz) > size {
                return Err(TRUNCATED.into());
            } else if segment.p_vaddr.saturating_add(segment.p_memsz) > MEMORY_SIZE {
                return Err("a segment lies beyond the 16 GiB of an address space".into());
            } else if segment.p_filesz > segment.p_memsz
                || segment.p_vaddr % PAGE_SIZE != segment.p_offset % PAGE_SIZE
            {
                return Err("a segment is malformed".into());
            }
        }
        Ok(Self { file, interpreter, header, segments })
    }

    /// Maps the segments. `placement` applies if the file is position-independent.
    pub fn map(&self, space: &AddressSpace, placement: Placement) -> Result<Placed> {
        let start = self.segments.iter().map(|it| page_of(it.p_vaddr)).min().unwrap_or(0);
        let end =
            round_up(self.segments.iter().map(|it| it.p_vaddr + it.p_memsz).max().unwrap_or(0))?;
        let is_fixed = self.header.e_type == ET_EXEC;
        let placement = if is_fixed { Placement::Exactly(Address(start)) } else { placement };
        let base = space.map(Request::anonymous(placement, end - start, Protection::NONE))?;
        space.unmap(base, end - start)?;
        let bias = base.0.wrapping_sub(start);
        for segment in &self.segments {
            self.map_segment(space, segment, segment.p_vaddr.wrapping_add(bias))?;
        }

        let offset = self.header.e_phoff;
        let headers = self.segments.iter().find_map(|segment| {
            let within = offset.checked_sub(segment.p_offset).filter(|it| *it < segment.p_filesz);
            within.map(|within| (segment.p_vaddr + within).wrapping_add(bias))
        });
        Ok(Placed {
            bias,
            entry: self.header.e_entry.wrapping_add(bias),
            headers: headers.unwrap_or(0),
            header_count: self.header.e_phnum.into(),
            end: end.wrapping_add(bias),
        })
    }

    fn map_segment(
        &self,
        space: &AddressSpace,
        segment: &ProgramHeader,
        address: u64,
    ) -> Result<()> {
        let allow = |allowed, protection| if allowed { protection } else { Protection::NONE };
        let protection = allow(segment.is_read(), Protection::READ)
            | allow(segment.is_write(), Protection::WRITE)
            | allow(segment.is_executable(), Protection::EXECUTE);
        let pages = |start, end: u64| {
            Request::anonymous(Placement::Replacing(Address(start)), end - start, protection)
        };

        let file_end = address + segment.p_filesz;
        let mut zeroes_start = page_of(address);
        if segment.p_filesz > 0 {
            let file = MappedFile { offset: page_of(segment.p_offset), ..self.file.clone() };
            space.map(Request { file: Some(file), ..pages(page_of(address), file_end) })?;
            zeroes_start = round_up(file_end)?;
            if segment.p_memsz > segment.p_filesz && protection.is_writable() {
                space.write(Address(file_end), &vec![0; (zeroes_start - file_end) as usize])?;
            }
        }
        let end = address + segment.p_memsz;
        if end > zeroes_start {
            space.map(pages(zeroes_start, end))?;
        }
        Ok(())
    }
}

fn page_of(address: u64) -> u64 {
    address - address % PAGE_SIZE
}

/// Parses the header of an x86-64 program, or says what else the file is.
fn identify(head: &[u8]) -> Result<header::Header, String> {
    let refuse = |what: &str| Err(format!("{what}; gex runs x86-64 Linux programs"));
    match head {
        [0x7f, b'E', b'L', b'F', ..] => {}
        [b'M', b'Z', ..] => return refuse("this is a Windows or .NET program"),
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => {
            return refuse("this is a macOS program");
        }
        _ => return refuse("this is neither an ELF program nor a script with a #! line"),
    }
    let Ok(header) = goblin::elf::Elf::parse_header(head) else {
        return Err(
            if head.len() < HEADER_SIZE { TRUNCATED } else { "its header is malformed" }.into()
        );
    };
    match (header.e_machine, header.e_ident[EI_CLASS]) {
        (EM_X86_64, ELFCLASS64) => {}
        (EM_X86_64 | header::EM_386, _) => return refuse("this is a 32-bit x86 program"),
        (header::EM_ARM | header::EM_AARCH64, _) => return refuse("this is an ARM program"),
        (other, _) => {
            return refuse(&format!("this is a program for {}", header::machine_to_str(other)));
        }
    }
    if !matches!(header.e_type, ET_EXEC | ET_DYN) {
        return refuse("this ELF file is not a program");
    } else if usize::from(header.e_phentsize) != PROGRAM_HEADER_SIZE {
        return Err("its header is malformed".into());
    }
    Ok(header)
}
