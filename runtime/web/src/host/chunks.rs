//! A file's bytes, fetched a chunk at a time as they are read.

use super::{js, outbox};
use crate::{Content, Notice};
use gex_machine::lock;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The plan sets it before anything is read.
static CHUNK_SIZE: AtomicU64 = AtomicU64::new(0);

/// The browser's own cache is behind these bytes.
const MOST_KEPT: u64 = 128 << 20;

/// A request takes milliseconds whatever its size, so a long read asks for this much at once.
const MOST_IN_A_REQUEST: u64 = 8 << 20;

/// How long is waited after each failure but the last.
const PAUSES: [u64; 3] = [100, 500, 2000];

/// A content's hash, and an offset in it.
type Key = (String, u64);

struct Kept {
    chunks: BTreeMap<Key, Arc<[u8]>>,
    oldest_first: VecDeque<Key>,
}

static KEPT: Mutex<Kept> =
    Mutex::new(Kept { chunks: BTreeMap::new(), oldest_first: VecDeque::new() });

pub fn set_size(bytes: u64) {
    CHUNK_SIZE.store(bytes, Relaxed);
}

/// Reads less than was asked for only at the end. An error is why the last attempt failed.
pub fn read(content: &Content, offset: u64, buffer: &mut [u8]) -> Result<usize, String> {
    let length = content.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
    let (size, mut done) = (CHUNK_SIZE.load(Relaxed), 0);
    while done < length {
        let at = offset + done as u64;
        let chunk = chunk(content, at - at % size, offset + length as u64)?;
        let part = &chunk[(at % size) as usize..];
        let count = part.len().min(length - done);
        buffer[done..][..count].copy_from_slice(&part[..count]);
        done += count;
    }
    Ok(length)
}

pub fn read_all(content: &Content) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; content.size as usize];
    read(content, 0, &mut bytes).map(|_| bytes)
}

/// The chunk at `start`. If it has to be fetched, so are the missing ones after it, as far as `wanted`.
fn chunk(content: &Content, start: u64, wanted: u64) -> Result<Arc<[u8]>, String> {
    let key = |offset| (content.hash.clone(), offset);
    let size = CHUNK_SIZE.load(Relaxed);
    let offsets = (start..wanted.min(start + MOST_IN_A_REQUEST)).step_by(size as usize);
    let kept = lock(&KEPT);
    if let Some(chunk) = kept.chunks.get(&key(start)) {
        return Ok(chunk.clone());
    }
    let missing = offsets.clone().take_while(|&at| !kept.chunks.contains_key(&key(at))).count();
    drop(kept);

    let bytes = download(content, start, missing as u64 * size)?;
    let chunks: Vec<Arc<[u8]>> = bytes.chunks(size as usize).map(Arc::from).collect();
    let mut kept = lock(&KEPT);
    for (offset, chunk) in offsets.zip(&chunks) {
        kept.oldest_first.push_back(key(offset));
        kept.chunks.insert(key(offset), chunk.clone());
        if kept.oldest_first.len() as u64 * size > MOST_KEPT
            && let Some(oldest) = kept.oldest_first.pop_front()
        {
            kept.chunks.remove(&oldest);
        }
    }
    Ok(chunks[0].clone())
}

fn download(content: &Content, offset: u64, length: u64) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; length.min(content.size - offset) as usize];
    let mut pauses = PAUSES.into_iter();
    while !js::download(&js::bytes(&content.hash), offset, &js::buffer(&mut bytes)) {
        let cause = js::failure().cause;
        std::thread::sleep(Duration::from_millis(pauses.next().ok_or(cause)?));
    }
    outbox::send(Notice::Fetched { bytes: bytes.len() });
    Ok(bytes)
}
