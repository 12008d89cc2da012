//! Servers that live in the embedder and do no I/O of their own.

use core::time::Duration;
use std::sync::Arc;

use crate::Kernel;
use crate::file::{Channel, Packet};

/// Where a [`Service`] listens for stream connections.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Endpoint {
    /// An absolute guest path. No file need be there.
    UnixPath(Vec<u8>),
    /// An abstract name, without its leading zero byte.
    UnixAbstract(Vec<u8>),
    /// A port on the loopback interface.
    Tcp(u16),
}

/// A server. It runs on the thread of the guest that talks to it, with no kernel lock held.
pub trait Service: Send + Sync {
    fn accept(&self, kernel: &Kernel, connection: Connection) -> Box<dyn Session>;
}

/// A service's state for one connection. It is dropped when the guest closes its end.
pub trait Session: Send {
    /// Takes what the guest has just written. Stream sockets do not keep message boundaries.
    fn receive(&mut self, kernel: &Kernel, bytes: &[u8]);
}

/// The way back to a connected guest. It may be used at any time, from any thread.
#[derive(Clone)]
pub struct Connection(pub(super) Arc<Channel>);

impl Connection {
    /// Queues bytes for the guest, and never waits. A guest that leaves too much unread cannot
    /// write until it has caught up.
    pub fn send(&self, bytes: &[u8]) {
        self.0.push_unbounded(Packet { bytes: bytes.to_vec(), ..Packet::default() });
    }

    /// Calls `callback` when the guest first waits for the connection or reads it, once its
    /// monotonic clock has reached `moment`. It takes the place of any earlier such call.
    ///
    /// Unlike [`Kernel::at`] this wakes no other thread, so it suits what comes many times a second.
    /// The callback may use the connection and the sound card, but nothing else of the kernel's.
    pub fn remind(&self, moment: Duration, callback: impl FnOnce() + Send + 'static) {
        self.0.set_reminder((moment, Box::new(callback)));
    }

    /// Gives the guest end-of-file after what is queued, and makes its writes fail.
    pub fn close(&self) {
        self.0.set_closed(true);
    }
}
