//! Replaces what the cache has for a run's files by a few large modules, for both hosts.
//!
//! They hold every function that ran at all, and a call within a module is direct.

use crate::cache::{Cache, PageUnits};
use crate::mappings::Mappings;
use gex_machine::Functions;
use gex_x86::abi::Embedding;
use gex_x86::{Image, Unit};
use std::fs;
use wasmtime::{Engine, Module, Result};

/// What has been built for one of the guest's files.
pub struct Precompiled {
    pub path: String,
    pub functions: usize,
}

pub(crate) fn image(
    image: &Image,
    mappings: &Mappings,
    (engine, cache): (&Engine, &Cache),
) -> Result<Option<Precompiled>> {
    let Some((file, offset)) = mappings.source_of(image.code()) else { return Ok(None) };
    let bytes = file.read_all()?;
    let starts: Vec<_> =
        Functions::of(&bytes).starts().filter_map(|it| it.checked_sub(offset)).collect();
    let key = image.code().key();
    let shelf = cache.shelf(&key);

    let (mut outdated, mut functions) = (shelf.files(), 0);
    for translation in image.translate_all(&starts, Embedding::Native) {
        let module = Module::from_binary(engine, &translation.wasm)?;
        let path = shelf.add(&module, &translation.outlines)?;
        outdated.retain(|old| *old != path);
        functions += translation.outlines.len();
    }
    outdated.into_iter().for_each(|path| _ = fs::remove_file(path));

    let translations: Vec<_> = image.translate_all(&starts, Embedding::Page).collect();
    let units =
        translations.iter().map(|it| Unit { outlines: it.outlines.clone(), code: &it.wasm });
    PageUnits::add(cache, &blake3::hash(&bytes).to_hex(), &key, &units.collect::<Vec<_>>())?;
    Ok(Some(Precompiled { path: file.path.to_string(), functions }))
}
