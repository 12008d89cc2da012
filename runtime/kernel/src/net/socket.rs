//! One socket: its options, and the transport that carries its data.

use core::time::Duration;
use std::collections::BTreeMap;

use super::host::Outside;
use super::local::Local;
use super::{Domain, SocketAddress, Switch};
use crate::errno::{Result, ensure};
use crate::file::{Events, FileOps, OpenFile, Packet, Patience};
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, Signal, Task};

/// The values are those of `SOCK_STREAM` and its kin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SocketKind {
    Stream = 1,
    Datagram = 2,
    SequencedPackets = 5,
}

/// The kernel's own network, or the host's.
pub trait Transport: Send + Sync {
    fn address(&self) -> Result<SocketAddress>;
    fn peer_address(&self) -> Result<SocketAddress>;
    fn bind(&self, task: &Task, address: SocketAddress) -> Result<()>;
    fn listen(&self, task: &Task) -> Result<()>;
    fn accept(&self, task: &Task, patience: Patience) -> Result<Box<dyn Transport>>;
    fn connect(&self, task: &Task, address: SocketAddress, patience: Patience) -> Result<()>;
    fn shut_down(&self, reading: bool, writing: bool) -> Result<()>;

    /// Sends `from`, to `destination` if there is one. The caller raises `SIGPIPE`.
    fn send(
        &self,
        task: &Task,
        from: &Buffers,
        extras: Packet,
        destination: Option<SocketAddress>,
        patience: Patience,
    ) -> Result<usize>;

    /// Takes the next message, or at most `limit` bytes of a stream.
    fn receive(&self, task: &Task, limit: usize, peek: bool, patience: Patience) -> Result<Packet>;

    fn poll(&self, waiter: &mut Waiter, interest: Events) -> Events;
    fn available(&self) -> Result<usize>;
    /// Fails with the error that has come since the last call, if any.
    fn take_error(&self) -> Result<()>;
    fn switch(&self, option: Switch, is_on: bool) -> Result<()>;
}

pub struct Socket {
    pub domain: Domain,
    pub kind: SocketKind,
    pub options: Mutex<Options>,
    pub transport: Box<dyn Transport>,
}

#[derive(Default)]
pub struct Options {
    pub receive_timeout: Option<Duration>,
    pub send_timeout: Option<Duration>,
    pub is_listening: bool,
    /// Whatever has been set, by level and name. Most of it only reads back.
    pub values: BTreeMap<(i32, i32), Vec<u8>>,
}

impl Socket {
    pub fn new(task: &Task, domain: Domain, kind: SocketKind) -> Result<Self> {
        let transport: Box<dyn Transport> = match task.system().network.host.get() {
            Some(host) if domain.is_internet() => Box::new(Outside::new(&**host, domain, kind)?),
            _ => Box::new(Local::new(domain, kind)),
        };
        Ok(Self { domain, kind, options: Mutex::default(), transport })
    }

    pub fn pair(kind: SocketKind) -> [Self; 2] {
        let domain = Domain::Unix;
        Local::pair(kind).map(|end| Self {
            domain,
            kind,
            options: Mutex::default(),
            transport: Box::new(end),
        })
    }

    pub fn accept(&self, task: &Task, file: &OpenFile) -> Result<Self> {
        ensure(self.kind != SocketKind::Datagram, Errno::EOPNOTSUPP)?;
        let transport = self.transport.accept(task, self.receive_patience(task, file))?;
        Ok(Self { domain: self.domain, kind: self.kind, options: Mutex::default(), transport })
    }

    pub fn send_patience(&self, task: &Task, file: &OpenFile) -> Patience {
        patience(task, file, self.options.lock().send_timeout)
    }

    pub fn receive_patience(&self, task: &Task, file: &OpenFile) -> Patience {
        patience(task, file, self.options.lock().receive_timeout)
    }
}

fn patience(task: &Task, file: &OpenFile, timeout: Option<Duration>) -> Patience {
    match file.patience() {
        Patience::None => Patience::None,
        Patience::Until(_) => Patience::Until(timeout.map(|timeout| task.now() + timeout)),
    }
}

impl FileOps for Socket {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        let patience = self.receive_patience(task, file);
        let packet = self.transport.receive(task, into.length(), false, patience)?;
        into.scatter(task, 0, &packet.bytes).map(|()| packet.bytes.len().min(into.length()))
    }

    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let patience = self.send_patience(task, file);
        let sent = self.transport.send(task, from, Packet::default(), None, patience);
        if sent == Err(Errno::EPIPE) {
            task.raise(Signal::PIPE);
        }
        sent
    }

    fn poll(&self, waiter: &mut Waiter, interest: Events) -> Events {
        self.transport.poll(waiter, interest)
    }

    fn available(&self) -> Result<usize> {
        self.transport.available()
    }
}
