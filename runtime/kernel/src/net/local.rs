//! A socket within the kernel. Unix and TCP streams are both a pair of channels, and a connection is
//! made at once.

use core::net::SocketAddr;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{
    BUFFER_SIZE, Binding, Connection, Domain, Endpoint, Name, Session, SocketAddress, SocketKind,
    Switch, Transport, netlink,
};
use crate::errno::{Result, ensure};
use crate::file::{CHUNK, Channel, Events, Framing, Packet, Patience, transfer};
use crate::fs::{Follow, Kind, Walk};
use crate::memory::Buffers;
use crate::sync::Mutex;
use crate::wait::Waiter;
use crate::{Errno, Task, WaitQueue};

const LONGEST_BACKLOG: usize = 1024;
/// A guest cannot write to a service while it has left this much unread. It is large because a
/// client may send many requests before it reads any reply.
const SERVICE_BACKLOG: usize = 64 << 20;

pub struct Local {
    domain: Domain,
    kind: SocketKind,
    binding: Arc<Binding>,
    address: Mutex<SocketAddress>,
    peer: Mutex<Option<(SocketAddress, Peer)>>,
    is_only_ipv6: AtomicBool,
}

#[derive(Clone)]
enum Peer {
    /// The inbox of another socket.
    Socket(Arc<Channel>),
    Service(Arc<Mutex<Box<dyn Session>>>),
    /// Whichever datagram socket has the peer's address at the time.
    Addressed,
}

impl Local {
    pub fn new(domain: Domain, kind: SocketKind) -> Self {
        let framing = if kind == SocketKind::Stream { Framing::Stream } else { Framing::Messages };
        let inbox = Channel::new(framing, BUFFER_SIZE);
        let (backlog, arrived) = (Mutex::default(), WaitQueue::default());
        let binding = Arc::new(Binding { domain, kind, inbox, backlog, arrived });
        let (peer, is_only_ipv6) = Default::default();
        Self { domain, kind, binding, address: Mutex::new(domain.unbound()), peer, is_only_ipv6 }
    }

    pub fn pair(kind: SocketKind) -> [Self; 2] {
        let pair = [Self::new(Domain::Unix, kind), Self::new(Domain::Unix, kind)];
        pair[0].join(&pair[1]);
        pair
    }

    fn join(&self, other: &Self) {
        for (from, to) in [(self, other), (other, self)] {
            let address = to.address.get().seen_in(from.domain);
            from.peer.replace(Some((address, Peer::Socket(to.binding.inbox.clone()))));
        }
    }

    fn is_listening(&self) -> bool {
        self.binding.backlog.lock().is_some()
    }

    /// Gives an internet socket a port if it has none.
    fn ensure_port(&self, task: &Task) -> Result<()> {
        let needs_port = self.domain.is_internet() && self.address.get() == self.domain.unbound();
        if needs_port { self.bind(task, self.domain.unbound()) } else { Ok(()) }
    }

    /// The names that binding to an internet address takes. IPv6's wildcard covers IPv4 too.
    fn ports(&self, address: SocketAddr) -> Vec<Name> {
        let ip = address.ip().to_canonical();
        let has_ipv4 = ip.is_ipv4() || ip.is_unspecified() && !self.is_only_ipv6.load(Relaxed);
        let families = [has_ipv4.then_some(false), ip.is_ipv6().then_some(true)];
        families.into_iter().flatten().map(|v6| Name::port(self.kind, v6, address.port())).collect()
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
            SocketAddress::Inet(inet) if is_local(inet) => {
                Ok(Name::port(self.kind, inet.ip().to_canonical().is_ipv6(), inet.port()))
            }
            SocketAddress::Inet(_) => Err(Errno::ENETUNREACH),
            SocketAddress::Unnamed | SocketAddress::Netlink => Err(Errno::ECONNREFUSED),
        }
    }

    fn find(&self, task: &Task, name: &Name) -> Result<Arc<Binding>> {
        let binding = task.system().network.find(name).ok_or(Errno::ECONNREFUSED)?;
        ensure(binding.kind == self.kind, Errno::EPROTOTYPE).map(|()| binding)
    }

    fn connect_stream(&self, task: &Task, name: &Name, address: SocketAddress) -> Result<()> {
        if let Some(service) = task.system().network.service(name) {
            ensure(self.kind == SocketKind::Stream, Errno::EPROTOTYPE)?;
            let session = service.accept(&task.kernel, Connection(self.binding.inbox.clone()));
            self.peer.replace(Some((address, Peer::Service(Arc::new(Mutex::new(session))))));
            return Ok(());
        }
        let listener = self.find(task, name)?;
        let mut backlog = listener.backlog.lock();
        let backlog = backlog.as_mut().filter(|backlog| backlog.len() < LONGEST_BACKLOG);
        let backlog = backlog.ok_or(Errno::ECONNREFUSED)?;
        let server = backlog.push_back_mut(Self::new(listener.domain, self.kind));
        server.address.replace(address.source_towards(&address).seen_in(listener.domain));
        self.join(server);
        listener.arrived.wake_all();
        Ok(())
    }

    fn ask_kernel(&self, task: &Task, from: &Buffers) -> Result<usize> {
        let inbox = &self.binding.inbox;
        ensure(inbox.unread() < BUFFER_SIZE, Errno::EAGAIN)?;
        for bytes in netlink::answer(&from.gather(task, 0, CHUNK)?) {
            let sender = Some(SocketAddress::Netlink);
            inbox.push_unbounded(Packet { bytes, files: None, sender });
        }
        Ok(from.length())
    }

    /// The writing side of a connection to a service, which depends on what is left unread.
    fn poll_service(&self, waiter: &mut Waiter, interest: Events) -> Events {
        let inbox = &self.binding.inbox;
        let closed = inbox.poll_writing(waiter, interest) & Events::ERROR;
        closed | Events::OUT.only_if(inbox.unread() < SERVICE_BACKLOG)
    }
}

fn is_local(address: &SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    ip.is_loopback() || ip.is_unspecified()
}

impl Transport for Local {
    fn address(&self) -> Result<SocketAddress> {
        Ok(self.address.get())
    }

    fn peer_address(&self) -> Result<SocketAddress> {
        self.peer.get().map(|(address, _)| address).ok_or(Errno::ENOTCONN)
    }

    fn bind(&self, task: &Task, mut address: SocketAddress) -> Result<()> {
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
                let names = |port| self.ports(SocketAddr::new(inet.ip(), port));
                inet.set_port(network.claim_any_port(names, &self.binding)?);
            }
            SocketAddress::Inet(inet) => network.claim(self.ports(*inet), &self.binding)?,
            named => network.claim(vec![self.name_of(task, named)?], &self.binding)?,
        }
        *own = address;
        Ok(())
    }

    fn listen(&self, task: &Task) -> Result<()> {
        ensure(self.kind != SocketKind::Datagram, Errno::EOPNOTSUPP)?;
        self.ensure_port(task)?;
        let is_named = self.address.get() != SocketAddress::Unnamed;
        ensure(is_named && self.peer_address().is_err(), Errno::EINVAL)?;
        self.binding.backlog.lock().get_or_insert_with(VecDeque::new);
        Ok(())
    }

    fn accept(&self, task: &Task, patience: Patience) -> Result<Box<dyn Transport>> {
        patience.retry(task, |waiter| {
            waiter.watch(&self.binding.arrived);
            let first = self.binding.backlog.lock().as_mut().ok_or(Errno::EINVAL)?.pop_front();
            Ok(Box::new(first.ok_or(Errno::EAGAIN)?) as _)
        })
    }

    fn connect(&self, task: &Task, address: SocketAddress, patience: Patience) -> Result<()> {
        let name = self.name_of(task, &address)?;
        let is_datagram = self.kind == SocketKind::Datagram;
        ensure(
            is_datagram || self.peer_address().is_err() && !self.is_listening(),
            Errno::EISCONN,
        )?;
        self.ensure_port(task)?;
        self.address.replace(self.address.get().source_towards(&address).seen_in(self.domain));
        if is_datagram {
            if self.domain == Domain::Unix {
                self.find(task, &name)?;
            }
            self.peer.replace(Some((address, Peer::Addressed)));
            return Ok(());
        }
        self.connect_stream(task, &name, address)?;
        // The connection is made, but on Linux a TCP handshake never ends within the call.
        let would_wait = self.domain.is_internet() && matches!(patience, Patience::None);
        ensure(!would_wait, Errno::EINPROGRESS)
    }

    fn shut_down(&self, reading: bool, writing: bool) -> Result<()> {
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

    fn send(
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
                let is_udp = self.domain.is_internet();
                let patience = if is_udp { Patience::None } else { patience };
                let sent = self.find(task, &name).and_then(|to| {
                    let source = self.address.get().source_towards(&address);
                    extras.sender = Some(source.seen_in(to.domain));
                    to.inbox.send(task, from, extras, patience)
                });
                match sent {
                    // UDP drops what it cannot deliver.
                    Err(Errno::ECONNREFUSED | Errno::EAGAIN) if is_udp => Ok(from.length()),
                    sent => sent,
                }
            }
        }
    }

    fn receive(&self, task: &Task, limit: usize, peek: bool, patience: Patience) -> Result<Packet> {
        ensure(self.kind == SocketKind::Datagram || self.peer_address().is_ok(), Errno::ENOTCONN)?;
        self.binding.inbox.receive(task, limit, peek, patience)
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

    /// Every error is given by the call that causes it.
    fn take_error(&self) -> Result<()> {
        Ok(())
    }

    fn switch(&self, option: Switch, is_on: bool) -> Result<()> {
        if option == Switch::OnlyIpv6 {
            self.is_only_ipv6.store(is_on, Relaxed);
        }
        Ok(())
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.binding.inbox.abandon();
        if self.kind != SocketKind::Datagram {
            // It fails only if there is no connection to end.
            let _ = self.shut_down(false, true);
        }
    }
}
