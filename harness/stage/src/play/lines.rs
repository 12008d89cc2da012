//! Cuts what a game writes into lines, and stops one that writes without end.

use anyhow::{Result, ensure};

use crate::event::Stream;

const MOST_BYTES: usize = 32 << 20;
const MOST_LINES: usize = 250_000;

#[derive(Default)]
pub struct Lines {
    /// For each stream, the start of a line that has not ended.
    partial: [Vec<u8>; 3],
    bytes: usize,
    lines: usize,
}

impl Lines {
    /// Returns the lines that `bytes` complete.
    pub fn push(&mut self, stream: Stream, bytes: &[u8]) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.partial[stream as usize].extend(piece);
            if piece.ends_with(b"\n") {
                lines.extend(self.take(stream));
            }
        }
        self.bytes += bytes.len();
        self.lines += lines.len();
        ensure!(self.bytes <= MOST_BYTES, "the game logged more than {} MiB", MOST_BYTES >> 20);
        ensure!(self.lines <= MOST_LINES, "the game logged more than {MOST_LINES} lines");
        Ok(lines)
    }

    /// Takes the line so far, if there is any of it.
    pub fn take(&mut self, stream: Stream) -> Option<String> {
        let line = std::mem::take(&mut self.partial[stream as usize]);
        (!line.is_empty())
            .then(|| String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).into())
    }
}
