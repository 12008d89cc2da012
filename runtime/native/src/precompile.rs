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

/// The page's units for the code in one of the guest's files.
pub struct PageCode {
    /// BLAKE3 of the whole file, in hexadecimal.
    pub file_hash: String,
    pub key: String,
    /// That key and the units, as the page reads them.
    pub bytes: Vec<u8>,
    pub functions: usize,
}

/// The file that an image is from.
struct Source {
    path: String,
    hash: String,
    /// The offsets in the image at which the file says that functions start.
    starts: Vec<u64>,
}

fn source_of(image: &Image, mappings: &Mappings) -> Result<Option<Source>> {
    let Some((file, offset)) = mappings.source_of(image.code()) else { return Ok(None) };
    let bytes = file.read_all()?;
    let starts = Functions::of(&bytes).starts().filter_map(|it| it.checked_sub(offset)).collect();
    Ok(Some(Source { path: file.path.to_string(), hash: blake3::hash(&bytes).to_string(), starts }))
}

pub(crate) fn image(
    image: &Image,
    mappings: &Mappings,
    (engine, cache): (&Engine, &Cache),
) -> Result<Option<Precompiled>> {
    let Some(source) = source_of(image, mappings)? else { return Ok(None) };
    let shelf = cache.shelf(&image.code().key());

    let (mut outdated, mut functions) = (shelf.files(), 0);
    for translation in image.translate_all(&source.starts, Embedding::Native) {
        let module = Module::from_binary(engine, &translation.wasm)?;
        let path = shelf.add(&module, &translation.outlines)?;
        outdated.retain(|old| *old != path);
        functions += translation.outlines.len();
    }
    outdated.into_iter().for_each(|path| _ = fs::remove_file(path));

    PageUnits::add(cache, &translate_for_page(image, &source)?)?;
    Ok(Some(Precompiled { path: source.path, functions }))
}

pub(crate) fn for_page(image: &Image, mappings: &Mappings) -> Result<Option<PageCode>> {
    source_of(image, mappings)?.map(|source| translate_for_page(image, &source)).transpose()
}

fn translate_for_page(image: &Image, source: &Source) -> Result<PageCode> {
    let translations: Vec<_> = image.translate_all(&source.starts, Embedding::Page).collect();
    let units =
        translations.iter().map(|it| Unit { outlines: it.outlines.clone(), code: &it.wasm });
    let key = image.code().key();
    let bytes = postcard::to_allocvec(&(&key, units.collect::<Vec<_>>()))?;
    let functions = translations.iter().map(|it| it.outlines.len()).sum();
    Ok(PageCode { file_hash: source.hash.clone(), key, bytes, functions })
}
