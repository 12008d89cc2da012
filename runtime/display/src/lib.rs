//! An X11 server and window manager with no I/O: bytes go in, and bytes and frames come out.
//!
//! Whoever owns the sockets drives it:
//!
//! ```text
//! server.set_time(now);
//! server.receive(client, bytes);
//! while let Some(notice) = server.run(client, shared_memory) {
//!     on a frame: look at server.frame(), and perhaps server.inject(input)
//! }
//! write out server.take_output()
//! ```
//!
//! [`Server::run`] stops right after the request that presents a frame, so input that is injected
//! then reaches the client before the reply to anything it asked later.

mod atoms;
mod budget;
mod client;
mod error;
mod frame;
mod geometry;
mod input;
mod keyboard;
mod manager;
mod monitor;
mod paint;
mod requests;
mod server;
mod setup;
mod surface;
mod swap;
mod window;
mod wishes;

pub use client::ClientId;
pub use frame::Frame;
pub use input::{Button, Input};
pub use keyboard::{Key, UnknownName};
pub use server::{Config, Notice, Server, SharedMemory};
pub use wishes::Wishes;
