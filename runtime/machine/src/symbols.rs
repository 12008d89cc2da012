//! The functions of a guest's ELF file, from its symbols and its unwind table.

use goblin::elf::Elf;
use goblin::elf::program_header::{PT_GNU_EH_FRAME, PT_LOAD};
use std::collections::BTreeMap;

/// The `.eh_frame_hdr` that linkers write: version 1, a 32-bit count, and pairs of 32-bit offsets
/// from the header itself.
const USUAL_HEADER: [u8; 4] = [1, 0x1b, 0x03, 0x3b];

/// By offset in the file.
#[derive(Default)]
pub struct Functions(BTreeMap<u64, Option<Symbol>>);

struct Symbol {
    name: String,
    size: u64,
}

impl Functions {
    /// A file that cannot be parsed has none.
    pub fn of(file: &[u8]) -> Functions {
        let Ok(elf) = Elf::parse(file) else { return Functions::default() };
        let offset_of = |address: u64| {
            elf.program_headers.iter().filter(|it| it.p_type == PT_LOAD).find_map(|segment| {
                let within = address.wrapping_sub(segment.p_vaddr);
                (within < segment.p_filesz).then(|| segment.p_offset.wrapping_add(within))
            })
        };
        let unwound = unwind_starts(&elf, file).unwrap_or_default().into_iter();
        let mut all: BTreeMap<_, _> = unwound.filter_map(offset_of).map(|it| (it, None)).collect();
        for (table, names) in [(&elf.syms, &elf.strtab), (&elf.dynsyms, &elf.dynstrtab)] {
            all.extend(table.iter().filter(|it| it.is_function()).filter_map(|symbol| {
                let (name, size) = (names.get_at(symbol.st_name)?.into(), symbol.st_size);
                Some((
                    offset_of(symbol.st_value).filter(|_| size > 0)?,
                    Some(Symbol { name, size }),
                ))
            }));
        }
        Functions(all)
    }

    pub fn starts(&self) -> impl Iterator<Item = u64> {
        self.0.keys().copied()
    }

    /// Names the function that has this offset, in the file at `path`.
    pub fn describe(&self, path: &str, offset: u64) -> String {
        let object = path.rsplit('/').next().unwrap_or(path);
        match self.0.range(..=offset).next_back() {
            Some((start, Some(Symbol { name, size }))) if offset - start < *size => {
                format!("{name} ({object})")
            }
            Some((start, None)) => format!("{object}+{start:#x}"),
            _ => format!("{object}+{offset:#x}"),
        }
    }
}

fn unwind_starts(elf: &Elf, file: &[u8]) -> Option<Vec<u64>> {
    let segment = elf.program_headers.iter().find(|it| it.p_type == PT_GNU_EH_FRAME)?;
    let header = file.get(segment.file_range())?.strip_prefix(&USUAL_HEADER)?;
    let [_frames, count, table @ ..] = header.as_chunks().0 else { return None };
    let starts = table.iter().step_by(2).take(u32::from_le_bytes(*count) as usize);
    let address =
        |it: &[u8; 4]| segment.p_vaddr.wrapping_add_signed(i32::from_le_bytes(*it).into());
    Some(starts.map(address).collect())
}
