//! Calls on their way to the Worker that draws. `page/webgl/server.ts` reads them in place.
//!
//! A call is a row of doubles: its command, its context, how many operands it has, and two for each
//! of those. The second is a length if the first is an address, and otherwise negative.

#![expect(unsafe_code)]

use crate::host::{js, workers};

const NUMBER: f64 = -1.0;
const NULL: f64 = -2.0;

/// A batch is posted at these sizes, so that the Worker draws while the guest goes on.
const MOST_WORDS: usize = 1 << 13;
const MOST_BYTES: usize = 1 << 20;

/// The script's typed arrays want this.
const ALIGNMENT: usize = 8;

pub enum Operand<'a> {
    Number(f64),
    Null,
    Bytes(&'a [u8]),
    /// For the Worker to fill.
    Room(&'a mut [u8]),
}

struct Batch {
    words: Vec<f64>,
    /// It never grows beyond its capacity, so what is in it stays where it is.
    bytes: Vec<u8>,
}

pub struct Queue {
    /// The address of four doubles, which `page/mailbox.ts` lays out.
    mailbox: usize,
    filling: Batch,
    /// The Worker may still be reading it.
    posted: Batch,
}

impl Queue {
    /// Starts the Worker. `commands` has a line for each command's name.
    pub fn start(commands: String) -> Self {
        let mailbox = Box::into_raw(Box::new([0.0_f64; 4])).expose_provenance();
        // SAFETY: the mailbox is never freed, and Rust does not touch it.
        let serve = move || unsafe { js::serve_graphics(mailbox, &js::bytes(&commands)) };
        workers::spawn("graphics", None, serve);
        let batch = || Batch { words: Vec::new(), bytes: Vec::with_capacity(MOST_BYTES) };
        Self { mailbox, filling: batch(), posted: batch() }
    }

    /// Makes a call without waiting for it, unless it is too large to copy or has room to fill.
    pub fn send(&mut self, command: usize, context: u32, operands: &mut [Operand]) {
        let size = |operand: &Operand| match operand {
            Operand::Number(_) | Operand::Null => 0,
            Operand::Bytes(bytes) => bytes.len().next_multiple_of(ALIGNMENT),
            Operand::Room(_) => MOST_BYTES + 1,
        };
        let size: usize = operands.iter().map(size).sum();
        if size > MOST_BYTES {
            self.ask(command, context, operands);
            return;
        }
        if self.filling.bytes.len() + size > MOST_BYTES || self.filling.words.len() > MOST_WORDS {
            self.post();
        }
        self.filling.add(command, context, operands, true);
    }

    /// Makes a call, and waits for its result.
    pub fn ask(&mut self, command: usize, context: u32, operands: &mut [Operand]) -> f64 {
        self.filling.add(command, context, operands, false);
        self.post();
        self.wait()
    }

    pub fn post(&mut self) {
        if self.filling.words.is_empty() {
            return;
        }
        self.wait();
        std::mem::swap(&mut self.filling, &mut self.posted);
        self.filling.words.clear();
        self.filling.bytes.clear();
        let words = &self.posted.words;
        // SAFETY: the batch is left alone until the next wait, and what it points to outside itself
        // is borrowed by `ask`, which waits.
        unsafe { js::post_graphics(self.mailbox, words.as_ptr().expose_provenance(), words.len()) }
    }

    fn wait(&self) -> f64 {
        // SAFETY: it is the mailbox.
        unsafe { js::await_graphics(self.mailbox) }
    }
}

impl Drop for Queue {
    /// The posted batch must outlive the Worker's reading of it.
    fn drop(&mut self) {
        self.wait();
    }
}

impl Batch {
    fn add(&mut self, command: usize, context: u32, operands: &mut [Operand], copies: bool) {
        let span = |start: *const u8, length| [start.expose_provenance() as f64, length as f64];
        self.words.extend([command as f64, context.into(), operands.len() as f64]);
        for operand in operands {
            self.words.extend(match operand {
                Operand::Number(number) => [*number, NUMBER],
                Operand::Null => [0.0, NULL],
                Operand::Bytes(bytes) if copies => {
                    let start = self.bytes.len();
                    self.bytes.extend_from_slice(bytes);
                    self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
                    span(self.bytes[start..].as_ptr(), bytes.len())
                }
                Operand::Bytes(bytes) => span(bytes.as_ptr(), bytes.len()),
                Operand::Room(room) => span(room.as_mut_ptr(), room.len()),
            });
        }
    }
}
