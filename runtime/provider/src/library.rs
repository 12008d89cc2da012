//! The dynamic symbols of a guest's ELF object.

use goblin::elf::dynamic::{DT_FINI, DT_FINI_ARRAY, DT_INIT, DT_INIT_ARRAY};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::sym::{STT_FUNC, STT_GNU_IFUNC, STT_TLS};
use goblin::elf::{Elf, ProgramHeader};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    /// The address at which the object was linked to have it.
    pub address: u64,
    pub is_function: bool,
    /// The address is that of a function which returns the real one.
    pub is_indirect: bool,
}

pub struct Library {
    /// The default version of each symbol that it defines.
    pub symbols: FxHashMap<String, Symbol>,
    /// The functions that the dynamic linker calls when it loads and unloads the object.
    pub initializers: Vec<u64>,
    segments: Vec<ProgramHeader>,
}

impl Library {
    pub fn parse(file: &[u8]) -> Option<Library> {
        let elf = Elf::parse(file).ok()?;
        let is_hidden = |index| {
            let version = elf.versym.as_ref().and_then(|versions| versions.get_at(index));
            version.is_some_and(|version| version.is_hidden())
        };
        let defined = elf.dynsyms.iter().enumerate().filter(|&(index, symbol)| {
            symbol.st_shndx != 0 && symbol.st_type() != STT_TLS && !is_hidden(index)
        });
        let symbols = defined.filter_map(|(_, symbol)| {
            let name = elf.dynstrtab.get_at(symbol.st_name)?.to_owned();
            let is_function = symbol.st_type() == STT_FUNC;
            let is_indirect = symbol.st_type() == STT_GNU_IFUNC;
            Some((name, Symbol { address: symbol.st_value, is_function, is_indirect }))
        });
        Some(Library {
            symbols: symbols.collect(),
            initializers: initializers(&elf),
            segments: elf.program_headers.iter().filter(|p| p.p_type == PT_LOAD).cloned().collect(),
        })
    }

    /// What is added to the object's addresses, given that its code at `offset` is at `address`.
    pub fn load_bias(&self, address: u64, offset: u64) -> Option<u64> {
        const PAGE_MASK: u64 = !0xfff;
        let segment = self.segments.iter().find(|segment| {
            let end = segment.p_offset.saturating_add(segment.p_filesz);
            segment.is_executable() && (segment.p_offset & PAGE_MASK..end).contains(&offset)
        })?;
        let linked_at = segment.p_vaddr.wrapping_sub(segment.p_offset).wrapping_add(offset);
        Some(address.wrapping_sub(linked_at))
    }
}

fn initializers(elf: &Elf) -> Vec<u64> {
    let Some(dynamic) = &elf.dynamic else { return Vec::new() };
    let info = &dynamic.info;
    let single = dynamic.dyns.iter().filter(|entry| matches!(entry.d_tag, DT_INIT | DT_FINI));
    // `info` has these two as file offsets, and relocations name addresses.
    let address = |tag| dynamic.dyns.iter().find(|entry| entry.d_tag == tag).map_or(0, |e| e.d_val);
    let arrays =
        [(address(DT_INIT_ARRAY), info.init_arraysz), (address(DT_FINI_ARRAY), info.fini_arraysz)];
    // In a shared object the arrays are filled by relocation.
    let listed = elf.dynrelas.iter().filter(|relocation| {
        arrays.iter().any(|&(start, size)| relocation.r_offset.wrapping_sub(start) < size as u64)
    });
    let target = |relocation: goblin::elf::Reloc| {
        let base = elf.dynsyms.get(relocation.r_sym).map_or(0, |symbol| symbol.st_value);
        base.wrapping_add_signed(relocation.r_addend.unwrap_or(0))
    };
    single.map(|entry| entry.d_val).chain(listed.map(target)).collect()
}
