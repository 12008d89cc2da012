//! Sockets: Unix, and IPv4 on a loopback that exists only inside the kernel.

mod address;
mod netlink;
mod service;
mod socket;

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

pub use address::{Domain, SocketAddress};
pub use service::{Connection, Endpoint, Service, Session};
pub use socket::{BUFFER_SIZE, Socket, SocketKind};

use crate::errno::{Result, ensure};
use crate::file::Channel;
use crate::sync::Mutex;
use crate::{Errno, WaitQueue};

const EPHEMERAL_PORTS: RangeInclusive<u16> = 32_768..=60_999;

/// How many unread messages may carry descriptors. It bounds how deeply sockets hold sockets.
const MOST_IN_FLIGHT: usize = 256;

#[derive(Default)]
pub struct Network {
    bindings: Mutex<BTreeMap<Name, Weak<Binding>>>,
    services: Mutex<BTreeMap<Endpoint, Arc<dyn Service>>>,
    in_flight: Arc<()>,
}

/// What a socket is found by. TCP and UDP have separate ports.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Endpoint(Endpoint),
    Udp(u16),
}

/// The part of a bound socket that others reach.
struct Binding {
    kind: SocketKind,
    inbox: Arc<Channel>,
    /// The connections that wait to be accepted, once the socket listens.
    backlog: Mutex<Option<VecDeque<Socket>>>,
    arrived: WaitQueue,
}

impl Network {
    pub fn serve(&self, endpoint: Endpoint, service: Arc<dyn Service>) {
        self.services.lock().insert(endpoint, service);
    }

    /// A token for a message that carries descriptors.
    pub fn flight_ticket(&self) -> Result<Arc<()>> {
        let has_room = Arc::strong_count(&self.in_flight) <= MOST_IN_FLIGHT;
        ensure(has_room, Errno::ENOMEM).map(|()| self.in_flight.clone())
    }

    fn service(&self, name: &Name) -> Option<Arc<dyn Service>> {
        let Name::Endpoint(endpoint) = name else { return None };
        self.services.lock().get(endpoint).cloned()
    }

    fn find(&self, name: &Name) -> Option<Arc<Binding>> {
        self.bindings.lock().get(name)?.upgrade()
    }

    /// Takes a name if it is free. For a path the file system has decided that already.
    fn claim(&self, name: Name, binding: &Arc<Binding>) -> Result<()> {
        ensure(self.service(&name).is_none(), Errno::EADDRINUSE)?;
        let mut bindings = self.bindings.lock();
        bindings.retain(|_, binding| binding.strong_count() > 0);
        let is_path = matches!(name, Name::Endpoint(Endpoint::UnixPath(_)));
        ensure(is_path || !bindings.contains_key(&name), Errno::EADDRINUSE)?;
        bindings.insert(name, Arc::downgrade(binding));
        Ok(())
    }

    fn claim_any_port(&self, binding: &Arc<Binding>) -> Result<u16> {
        let mut free =
            EPHEMERAL_PORTS.filter(|port| self.find(&binding.kind.port(*port)).is_none());
        free.find(|port| self.claim(binding.kind.port(*port), binding).is_ok())
            .ok_or(Errno::EADDRINUSE)
    }
}
