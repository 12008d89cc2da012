//! Internet sockets that are the host's own, for a run that has been given its network.

use core::net::SocketAddr;

use super::{Domain, SocketAddress, SocketKind, Transport};
use crate::errno::{Result, ensure};
use crate::file::{CHUNK, Events, Packet, Patience, transfer};
use crate::memory::Buffers;
use crate::wait::Waiter;
use crate::{Errno, Task, WaitQueue};

/// The host's TCP and UDP. See [`Kernel::use_host_network`](crate::Kernel::use_host_network).
pub trait HostNetwork: Send + Sync {
    /// The host wakes `changed` whenever the socket may have become ready for something.
    fn socket(
        &self,
        is_ipv6: bool,
        is_stream: bool,
        changed: WaitQueue,
    ) -> Result<Box<dyn HostSocket>>;
}

/// A socket that never blocks. Each call is Linux's of the same meaning, with its errors.
pub trait HostSocket: Send + Sync {
    fn bind(&self, address: SocketAddr) -> Result<()>;
    fn connect(&self, address: SocketAddr) -> Result<()>;
    fn listen(&self) -> Result<()>;
    fn accept(&self, changed: WaitQueue) -> Result<Box<dyn HostSocket>>;
    fn shut_down(&self, reading: bool, writing: bool) -> Result<()>;
    fn address(&self) -> Result<SocketAddr>;
    fn peer_address(&self) -> Result<SocketAddr>;
    fn send(&self, bytes: &[u8], to: Option<SocketAddr>) -> Result<usize>;
    /// Gives a datagram's sender too.
    fn receive(&self, buffer: &mut [u8], peek: bool) -> Result<(usize, Option<SocketAddr>)>;
    /// What `poll` would say.
    fn readiness(&self) -> u32;
    fn available(&self) -> Result<usize>;
    fn take_error(&self) -> Result<()>;
    fn switch(&self, option: Switch, is_on: bool) -> Result<()>;
}

/// The socket options that act. The others only read back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    ReuseAddress,
    Broadcast,
    KeepAlive,
    NoDelay,
    OnlyIpv6,
}

const LONGEST_DATAGRAM: usize = 64 << 10;

pub struct Outside {
    socket: Box<dyn HostSocket>,
    kind: SocketKind,
    changed: WaitQueue,
}

impl Outside {
    pub fn new(network: &dyn HostNetwork, domain: Domain, kind: SocketKind) -> Result<Self> {
        let changed = WaitQueue::default();
        let (is_ipv6, is_stream) = (domain == Domain::Inet6, kind == SocketKind::Stream);
        Ok(Self { socket: network.socket(is_ipv6, is_stream, changed.clone())?, kind, changed })
    }

    fn retry<T>(
        &self,
        task: &Task,
        patience: Patience,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        patience.retry(task, |waiter| {
            waiter.watch(&self.changed);
            attempt()
        })
    }
}

fn internet(address: SocketAddress) -> Result<SocketAddr> {
    let SocketAddress::Inet(address) = address else { return Err(Errno::EAFNOSUPPORT) };
    Ok(address)
}

impl Transport for Outside {
    fn address(&self) -> Result<SocketAddress> {
        self.socket.address().map(SocketAddress::Inet)
    }

    fn peer_address(&self) -> Result<SocketAddress> {
        self.socket.peer_address().map(SocketAddress::Inet)
    }

    fn bind(&self, _: &Task, address: SocketAddress) -> Result<()> {
        self.socket.bind(internet(address)?)
    }

    fn listen(&self, _: &Task) -> Result<()> {
        self.socket.listen()
    }

    fn accept(&self, task: &Task, patience: Patience) -> Result<Box<dyn Transport>> {
        let changed = WaitQueue::default();
        let socket = self.retry(task, patience, || self.socket.accept(changed.clone()))?;
        Ok(Box::new(Self { socket, kind: self.kind, changed }))
    }

    fn connect(&self, task: &Task, address: SocketAddress, patience: Patience) -> Result<()> {
        match (self.socket.connect(internet(address)?), patience) {
            (Err(Errno::EINPROGRESS | Errno::EALREADY), Patience::Until(_)) => {}
            (done, _) => return done,
        }
        let has_ended = || Events(self.socket.readiness()).intersects(Events::OUT | Events::ERROR);
        match self.retry(task, patience, || ensure(has_ended(), Errno::EAGAIN)) {
            Err(Errno::EAGAIN) => Err(Errno::EINPROGRESS),
            other => other.and_then(|()| self.socket.take_error()),
        }
    }

    fn shut_down(&self, reading: bool, writing: bool) -> Result<()> {
        self.socket.shut_down(reading, writing)
    }

    fn send(
        &self,
        task: &Task,
        from: &Buffers,
        _: Packet,
        destination: Option<SocketAddress>,
        patience: Patience,
    ) -> Result<usize> {
        let destination = destination.map(internet).transpose()?;
        let send = |done| {
            let bytes = from.gather(task, done, CHUNK)?;
            self.retry(task, patience, || self.socket.send(&bytes, destination))
        };
        if self.kind == SocketKind::Stream { transfer(from.length(), send) } else { send(0) }
    }

    fn receive(&self, task: &Task, limit: usize, peek: bool, patience: Patience) -> Result<Packet> {
        let room =
            if self.kind == SocketKind::Stream { limit.min(CHUNK) } else { LONGEST_DATAGRAM };
        let mut bytes = vec![0; room];
        let (length, sender) =
            self.retry(task, patience, || self.socket.receive(&mut bytes, peek))?;
        bytes.truncate(length);
        Ok(Packet { bytes, files: None, sender: sender.map(SocketAddress::Inet) })
    }

    fn poll(&self, waiter: &mut Waiter, _: Events) -> Events {
        waiter.watch(&self.changed);
        Events(self.socket.readiness())
    }

    fn available(&self) -> Result<usize> {
        self.socket.available()
    }

    fn take_error(&self) -> Result<()> {
        self.socket.take_error()
    }

    fn switch(&self, option: Switch, is_on: bool) -> Result<()> {
        self.socket.switch(option, is_on)
    }
}
