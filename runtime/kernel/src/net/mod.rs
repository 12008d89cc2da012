//! Sockets: Unix, and TCP and UDP on a loopback that exists only inside the kernel, or on the host's.

mod address;
mod host;
mod local;
mod netlink;
mod service;
mod socket;

use once_cell::sync::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

pub use address::{Domain, SocketAddress};
pub use host::{HostNetwork, HostSocket, Switch};
pub use service::{Connection, Endpoint, Service, Session};
pub use socket::{Socket, SocketKind, Transport};

use crate::errno::{Result, ensure};
use crate::file::Channel;
use crate::sync::Mutex;
use crate::{Errno, WaitQueue};

pub const BUFFER_SIZE: usize = 256 << 10;

const EPHEMERAL_PORTS: RangeInclusive<u16> = 32_768..=60_999;

/// How many unread messages may carry descriptors. It bounds how deeply sockets hold sockets.
const MOST_IN_FLIGHT: usize = 256;

#[derive(Default)]
pub struct Network {
    pub host: OnceCell<Box<dyn HostNetwork>>,
    bindings: Mutex<BTreeMap<Name, Weak<Binding>>>,
    services: Mutex<BTreeMap<Endpoint, Arc<dyn Service>>>,
    in_flight: Arc<()>,
}

/// What a socket is found by. TCP and UDP have separate ports, and so have IPv4 and IPv6.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Endpoint(Endpoint),
    Port { is_udp: bool, is_ipv6: bool, number: u16 },
}

impl Name {
    fn port(kind: SocketKind, is_ipv6: bool, number: u16) -> Self {
        match kind == SocketKind::Datagram {
            false if !is_ipv6 => Self::Endpoint(Endpoint::Tcp(number)),
            is_udp => Self::Port { is_udp, is_ipv6, number },
        }
    }
}

/// The part of a bound socket that others reach.
struct Binding {
    domain: Domain,
    kind: SocketKind,
    inbox: Arc<Channel>,
    /// The connections that wait to be accepted, once the socket listens.
    backlog: Mutex<Option<VecDeque<local::Local>>>,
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

    /// Takes some names if they are all free. For a path the file system has decided that already.
    fn claim(&self, names: Vec<Name>, binding: &Arc<Binding>) -> Result<()> {
        let mut bindings = self.bindings.lock();
        bindings.retain(|_, binding| binding.strong_count() > 0);
        for name in &names {
            let is_path = matches!(name, Name::Endpoint(Endpoint::UnixPath(_)));
            let is_free = is_path || !bindings.contains_key(name);
            ensure(is_free && self.service(name).is_none(), Errno::EADDRINUSE)?;
        }
        bindings.extend(names.into_iter().map(|name| (name, Arc::downgrade(binding))));
        Ok(())
    }

    fn claim_any_port(
        &self,
        names: impl Fn(u16) -> Vec<Name>,
        binding: &Arc<Binding>,
    ) -> Result<u16> {
        let is_free = |port: &u16| names(*port).iter().all(|name| self.find(name).is_none());
        let mut free = EPHEMERAL_PORTS.filter(is_free);
        free.find(|port| self.claim(names(*port), binding).is_ok()).ok_or(Errno::EADDRINUSE)
    }
}
