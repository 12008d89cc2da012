//! Compresses a chunk, as xz. `runtime/web/unpacker` undoes it.

use std::io::Write;

use anyhow::Result;
use lzma_rust2::{CheckType, DICT_SIZE_MIN, FilterType, XzOptions, XzWriter};

use super::contents::Part;
use super::layout::{Chunk, Phase};

pub fn pack(chunk: &Chunk, bytes: &[u8]) -> Result<Vec<u8>> {
    // Most of a game is on demand, and much of that is never fetched.
    let mut options = XzOptions::with_preset(if chunk.phase == Phase::OnDemand { 0 } else { 6 });
    options.lzma_options.dict_size = DICT_SIZE_MIN.max(bytes.len() as u32);
    // Its name is its hash.
    options.set_check_sum_type(CheckType::None);
    if chunk.part == Part::Files {
        // It makes the targets of calls absolute, so that they repeat.
        options.prepend_pre_filter(FilterType::BcjX86, 0);
    }
    let mut packer = XzWriter::new(Vec::new(), options)?;
    packer.write_all(bytes)?;
    Ok(packer.finish()?)
}
