//! One socket. Unix and TCP streams are both a pair of channels; a connection is made at once.

use core::net::SocketAddrV4;
use core::time::Duration;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Binding, Connection, Domain, Endpoint, Name, Session, SocketAddress, netlink};
use crate::errno::{Result, ensure};
use crate::file::{CHUNK, Channel, Events, FileOps, Framing, OpenFile, Packet, Patience, transfer};
use crate::fs::{Follow, Kind, Walk};
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, Signal, Task, WaitQueue};

pub const BUFFER_SIZE: usize = 256 << 10;
const LONGEST_BACKLOG: usize = 1024;
/// A guest cannot write to a service while it has left this much unread. It is large because a
/// client may send many requests before it reads any reply.
const SERVICE_BACKLOG: usize = 64 << 20;

/// The values are those of `SOCK_STREAM` and its kin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SocketKind {
    Stream = 1,
    Datagram = 2,
    SequencedPackets = 5,
}

impl SocketKind {
    pub(super) fn port(self, port: u16) -> Name {
        if self == Self::Datagram { Name::Udp(port) } else { Name::Endpoint(Endpoint::Tcp(port)) }
    }
}

pub struct Socket {
    pub domain: Domain,
    pub kind: SocketKind,
    pub options: Mutex<Options>,
    binding: Arc<Binding>,
    address: Mutex<SocketAddress>,
    peer: Mutex<Option<(SocketAddress, Peer)>>,
}

#[derive(Default)]
pub struct Options {
    pub receive_timeout: Option<Duration>,
    pub send_timeout: Option<Duration>,
    /// Whatever has been set, by level and name. Most of it only reads back.
    pub values: BTreeMap<(i32, i32), Vec<u8>>,
}

#[derive(Clone)]
enum Peer {
    /// The inbox of another socket.
    Socket(Arc<Channel>),
    Service(Arc<Mutex<Box<dyn Session>>>),
    /// Whichever datagram socket has the peer's address at the time.
    Addressed,
}

impl Socket {
    pub fn new(domain: Domain, kind: SocketKind) -> Self {
        let framing = if kind == SocketKind::Stream { Framing::Stream } else { Framing::Messages };
        let inbox = Channel::new(framing, BUFFER_SIZE);
        let binding =
            Binding { kind, inbox, backlog: Mutex::default(), arrived: WaitQueue::default() };
        let (options, peer) = Default::default();
        Self {
            domain,
            kind,
            options,
            binding: Arc::new(binding),
            address: Mutex::new(domain.unbound()),
            peer,
        }
    }

    pub fn pair(kind: SocketKind) -> [Self; 2] {
        let pair = [Self::new(Domain::Unix, kind), Self::new(Domain::Unix, kind)];
        pair[0].join(&pair[1]);
        pair
    }

    fn join(&self, other: &Self) {
        for (from, to) in [(self, other), (other, self)] {
            from.peer.replace(Some((to.address(), Peer::Socket(to.binding.inbox.clone()))));
        }
    }

    pub fn address(&self) -> SocketAddress {
        self.address.get()
    }

    pub fn peer_address(&self) -> Result<SocketAddress> {
        self.peer.get().map(|(address, _)| address).ok_or(Errno::ENOTCONN)
    }

    pub fn is_listening(&self) -> bool {
        self.binding.backlog.lock().is_some()
    }

    pub fn bind(&self, task: &Task, mut address: SocketAddress) -> Result<()> {
        let network = &task.system().network;
        let mut own = self.address.lock();
        ensure(address.domain() == self.domain && *own == self.domain.unbound(), Errno::EINVAL)?;
        if let SocketAddress::Path(path) = &address {
            let entry = Walk::for_process(&task.kernel, &task.process).resolve(path, Follow::No)?;
            let permissions = 0o777 & !task.process.umask.load(Relaxed);
            let created = entry
                .vacancy()
                .and_then(|(it, name)| it.create_special(name, Kind::Socket, permissions));
            created
                .map_err(|error| if error == Errno::EEXIST { Errno::EADDRINUSE } else { error })?;
        }
        match &mut address {
            SocketAddress::Unnamed | SocketAddress::Netlink => {}
            SocketAddress::Inet(inet) if !is_local(inet) => return Err(Errno::EADDRNOTAVAIL),
            SocketAddress::Inet(inet) if inet.port() == 0 => {
                inet.set_port(network.claim_any_port(&self.binding)?);
            }
            named => network.claim(self.name_of(task, named)?, &self.binding)?,
        }
        *own = address;
        Ok(())
    }

    /// Gives an internet socket a port if it has none.
    fn ensure_port(&self, task: &Task) -> Result<()> {
        let needs_port = self.domain == Domain::Inet && self.address() == self.domain.unbound();
        if needs_port { self.bind(task, self.domain.unbound()) } else { Ok(()) }
    }

    fn name_of(&self, task: &Task, address: &SocketAddress) -> Result<Name> {
        ensure(address.domain() == self.domain, Errno::EAFNOSUPPORT)?;
        match address {
            SocketAddress::Path(path) => {
                let walk = Walk::for_process(&task.kernel, &task.process);
                let name = Name::Endpoint(Endpoint::UnixPath(walk.canonical(path)));
                if task.system().network.service(&name).is_none() {
                    walk.resolve(path, Follow::Yes)?.metadata()?;
                }
                Ok(name)
            }
            SocketAddress::Abstract(name) => {
                Ok(Name::Endpoint(Endpoint::UnixAbstract(name.clone())))
            }
            SocketAddress::Inet(inet) if is_local(inet) => Ok(self.kind.port(inet.port())),
            SocketAddress::Inet(_) => Err(Errno::ENETUNREACH),
            SocketAddress::Unnamed | SocketAddress::Netlink => Err(Errno::ECONNREFUSED),
        }
    }

    fn find(&self, task: &Task, name: &Name) -> Result<Arc<Binding>> {
        let binding = task.system().network.find(name).ok_or(Errno::ECONNREFUSED)?;
        ensure(binding.kind == self.kind, Errno::EPROTOTYPE).map(|()| binding)
    }

    pub fn listen(&self, task: &Task) -> Result<()> {
        ensure(self.kind != SocketKind::Datagram, Errno::EOPNOTSUPP)?;
        self.ensure_port(task)?;
        ensure(
            self.address() != SocketAddress::Unnamed && self.peer_address().is_err(),
            Errno::EINVAL,
        )?;
        self.binding.backlog.lock().get_or_insert_with(VecDeque::new);
        Ok(())
    }

    pub fn accept(&self, task: &Task, file: &OpenFile) -> Result<Self> {
        let timeout = self.options.lock().receive_timeout;
        patience(task, file, timeout).retry(task, |waiter| {
            waiter.watch(&self.binding.arrived);
            self.binding
                .backlog
                .lock()
                .as_mut()
                .ok_or(Errno::EINVAL)?
                .pop_front()
                .ok_or(Errno::EAGAIN)
        })
    }

    pub fn connect(&self, task: &Task, address: SocketAddress) -> Result<()> {
        let name = self.name_of(task, &address)?;
        self.ensure_port(task)?;
        self.address.replace(self.address().as_source());
        if self.kind == SocketKind::Datagram {
            if self.domain == Domain::Unix {
                self.find(task, &name)?;
            }
            self.peer.replace(Some((address, Peer::Addressed)));
            return Ok(());
        }
        ensure(self.peer_address().is_err() && !self.is_listening(), Errno::EISCONN)?;
        if let Some(service) = task.system().network.service(&name) {
            ensure(self.kind == SocketKind::Stream, Errno::EPROTOTYPE)?;
            let session = service.accept(&task.kernel, Connection(self.binding.inbox.clone()));
            self.peer.replace(Some((address, Peer::Service(Arc::new(Mutex::new(session))))));
            return Ok(());
        }
        let listener = self.find(task, &name)?;
        let mut backlog = listener.backlog.lock();
        let backlog = backlog.as_mut().filter(|backlog| backlog.len() < LONGEST_BACKLOG);
        let server =
            backlog.ok_or(Errno::ECONNREFUSED)?.push_back_mut(Self::new(self.domain, self.kind));
        server.address.replace(address.as_source());
        self.join(server);
        listener.arrived.wake_all();
        Ok(())
    }

    pub fn shut_down(&self, reading: bool, writing: bool) -> Result<()> {
        if self.binding.backlog.replace(None).is_some() {
            self.binding.arrived.wake_all();
            return Ok(());
        }
        let (_, peer) = self.peer.get().ok_or(Errno::ENOTCONN)?;
        if reading {
            self.binding.inbox.set_closed(true);
        }
        if let (true, Peer::Socket(outbox)) = (writing, peer) {
            outbox.set_closed(true);
        }
        Ok(())
    }

    /// Sends `from`, to `destination` if there is one. The caller raises `SIGPIPE`.
    pub fn send(
        &self,
        task: &Task,
        from: &Buffers,
        mut extras: Packet,
        destination: Option<SocketAddress>,
        patience: Patience,
    ) -> Result<usize> {
        if self.domain == Domain::Netlink {
            return self.ask_kernel(task, from);
        }
        let is_datagram = self.kind == SocketKind::Datagram;
        let destination = destination.filter(|_| is_datagram).map(|it| (it, Peer::Addressed));
        let unconnected = if is_datagram { Errno::EDESTADDRREQ } else { Errno::ENOTCONN };
        match destination.or_else(|| self.peer.get()).ok_or(unconnected)? {
            (_, Peer::Socket(outbox)) => outbox.send(task, from, extras, patience),
            (_, Peer::Service(session)) => transfer(from.length(), |done| {
                patience.retry(task, |waiter| match self.poll_service(waiter, Events::OUT) {
                    Events::OUT => Ok(()),
                    Events::NONE => Err(Errno::EAGAIN),
                    _ => Err(Errno::EPIPE),
                })?;
                let bytes = from.gather(task, done, CHUNK)?;
                session.lock().receive(&task.kernel, &bytes);
                Ok(bytes.len())
            }),
            (address, Peer::Addressed) => {
                let name = self.name_of(task, &address)?;
                self.ensure_port(task)?;
                extras.sender = Some(self.address().as_source());
                let is_udp = self.domain == Domain::Inet;
                let patience = if is_udp { Patience::None } else { patience };
                match self
                    .find(task, &name)
                    .and_then(|to| to.inbox.send(task, from, extras, patience))
                {
                    // UDP drops what it cannot deliver.
                    Err(Errno::ECONNREFUSED | Errno::EAGAIN) if is_udp => Ok(from.length()),
                    sent => sent,
                }
            }
        }
    }

    fn ask_kernel(&self, task: &Task, from: &Buffers) -> Result<usize> {
        let inbox = &self.binding.inbox;
        ensure(inbox.unread() < BUFFER_SIZE, Errno::EAGAIN)?;
        for bytes in netlink::answer(&from.gather(task, 0, CHUNK)?) {
            inbox.push_unbounded(Packet {
                bytes,
                files: None,
                sender: Some(SocketAddress::Netlink),
            });
        }
        Ok(from.length())
    }

    /// Takes the next message, or at most `limit` bytes of a stream.
    pub fn receive(
        &self,
        task: &Task,
        limit: usize,
        peek: bool,
        patience: Patience,
    ) -> Result<Packet> {
        ensure(self.kind == SocketKind::Datagram || self.peer_address().is_ok(), Errno::ENOTCONN)?;
        self.binding.inbox.receive(task, limit, peek, patience)
    }

    pub fn send_patience(&self, task: &Task, file: &OpenFile) -> Patience {
        patience(task, file, self.options.lock().send_timeout)
    }

    pub fn receive_patience(&self, task: &Task, file: &OpenFile) -> Patience {
        patience(task, file, self.options.lock().receive_timeout)
    }

    /// The writing side of a connection to a service, which depends on what is left unread.
    fn poll_service(&self, waiter: &mut Waiter, interest: Events) -> Events {
        let inbox = &self.binding.inbox;
        let closed = inbox.poll_writing(waiter, interest) & Events::ERROR;
        closed | Events::OUT.only_if(inbox.unread() < SERVICE_BACKLOG)
    }
}

fn is_local(address: &SocketAddrV4) -> bool {
    address.ip().is_loopback() || address.ip().is_unspecified()
}

fn patience(task: &Task, file: &OpenFile, timeout: Option<Duration>) -> Patience {
    match file.patience() {
        Patience::None => Patience::None,
        Patience::Until(_) => Patience::Until(timeout.map(|timeout| task.now() + timeout)),
    }
}

impl FileOps for Socket {
    fn read(&self, task: &Task, file: &OpenFile, into: &Buffers) -> Result<usize> {
        let packet = self.receive(task, into.length(), false, self.receive_patience(task, file))?;
        into.scatter(task, 0, &packet.bytes).map(|()| packet.bytes.len().min(into.length()))
    }

    fn write(&self, task: &Task, file: &OpenFile, from: &Buffers) -> Result<usize> {
        let sent = self.send(task, from, Packet::default(), None, self.send_patience(task, file));
        if sent == Err(Errno::EPIPE) {
            task.raise(Signal::PIPE);
        }
        sent
    }

    fn poll(&self, waiter: &mut Waiter, interest: Events) -> Events {
        if self.is_listening() {
            waiter.watch(&self.binding.arrived);
            return Events::IN
                .only_if(self.binding.backlog.lock().as_ref().is_none_or(|it| !it.is_empty()));
        }
        let reading = self.binding.inbox.poll_reading(waiter);
        let writing = match self.peer.get() {
            Some((_, Peer::Socket(outbox))) => outbox.poll_writing(waiter, interest),
            Some((_, Peer::Service(_))) => self.poll_service(waiter, interest),
            None if self.kind != SocketKind::Datagram => return Events::OUT | Events::HANG_UP,
            _ => Events::OUT,
        };
        // The end of either direction makes it ready, since the call would not block.
        let (at_end, is_broken) =
            (reading.intersects(Events::PEER_CLOSED), writing.intersects(Events::ERROR));
        reading
            | Events::IN.only_if(at_end)
            | Events::OUT.only_if(writing != Events::NONE)
            | Events::HANG_UP.only_if(at_end && is_broken)
    }

    fn available(&self) -> Result<usize> {
        Ok(self.binding.inbox.unread())
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.binding.inbox.abandon();
        if self.kind != SocketKind::Datagram {
            // It fails only if there is no connection to end.
            let _ = self.shut_down(false, true);
        }
    }
}
