//! `struct sockaddr`.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::fmt;

use crate::Errno;
use crate::errno::{Result, ensure};

/// The values are the address families' numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Unix = 1,
    Inet = 2,
    Inet6 = 10,
    /// For the list of interfaces, and for device events, of which there are none.
    Netlink = 16,
}

impl Domain {
    pub fn new(family: u32) -> Result<Self> {
        let mut all = [Self::Unix, Self::Inet, Self::Inet6, Self::Netlink].into_iter();
        all.find(|domain| *domain as u32 == family).ok_or(Errno::EAFNOSUPPORT)
    }

    pub fn is_internet(self) -> bool {
        matches!(self, Self::Inet | Self::Inet6)
    }

    /// The address of a socket that has not been bound.
    pub(super) fn unbound(self) -> SocketAddress {
        match self {
            Self::Unix => SocketAddress::Unnamed,
            Self::Inet => SocketAddress::Inet((Ipv4Addr::UNSPECIFIED, 0).into()),
            Self::Inet6 => SocketAddress::Inet((Ipv6Addr::UNSPECIFIED, 0).into()),
            Self::Netlink => SocketAddress::Netlink,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum SocketAddress {
    Unnamed,
    Path(Vec<u8>),
    Abstract(Vec<u8>),
    Inet(SocketAddr),
    Netlink,
}

impl SocketAddress {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        const LONGEST_PATH: usize = 108;
        let (family, rest) = bytes.split_first_chunk().ok_or(Errno::EINVAL)?;
        ensure(rest.len() <= LONGEST_PATH || *family != [1, 0], Errno::EINVAL)?;
        Ok(match (Domain::new(u16::from_le_bytes(*family).into())?, rest) {
            (Domain::Unix, []) => Self::Unnamed,
            (Domain::Unix, [0, name @ ..]) => Self::Abstract(name.to_vec()),
            (Domain::Unix, path) => {
                Self::Path(path.iter().copied().take_while(|it| *it != 0).collect())
            }
            (Domain::Inet, &[high, low, a, b, c, d, ..]) => {
                Self::Inet(([a, b, c, d], u16::from_be_bytes([high, low])).into())
            }
            (Domain::Inet6, &[high, low, _, _, _, _, ref rest @ ..]) => {
                let (ip, scope) = rest.split_first_chunk::<16>().ok_or(Errno::EINVAL)?;
                let scope = scope.first_chunk().map_or(0, |scope| u32::from_le_bytes(*scope));
                let port = u16::from_be_bytes([high, low]);
                Self::Inet(SocketAddrV6::new((*ip).into(), port, 0, scope).into())
            }
            (Domain::Inet | Domain::Inet6, _) => return Err(Errno::EINVAL),
            (Domain::Netlink, _) => Self::Netlink,
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let body = match self {
            Self::Unnamed => Vec::new(),
            Self::Path(path) => [path, &[0][..]].concat(),
            Self::Abstract(name) => [&[0][..], name].concat(),
            Self::Inet(SocketAddr::V4(it)) => {
                [&it.port().to_be_bytes()[..], &it.ip().octets(), &[0; 8]].concat()
            }
            Self::Inet(SocketAddr::V6(it)) => {
                let (port, scope) = (it.port().to_be_bytes(), it.scope_id().to_le_bytes());
                [&port[..], &[0; 4], &it.ip().octets(), &scope].concat()
            }
            Self::Netlink => vec![0; 10],
        };
        [&(self.domain() as u16).to_le_bytes()[..], &body].concat()
    }

    pub(super) fn domain(&self) -> Domain {
        match self {
            Self::Inet(SocketAddr::V4(_)) => Domain::Inet,
            Self::Inet(SocketAddr::V6(_)) => Domain::Inet6,
            Self::Netlink => Domain::Netlink,
            _ => Domain::Unix,
        }
    }

    /// Where a peer sees this address's traffic come from: 127.0.0.1 or ::1, as it was addressed.
    pub(super) fn source_towards(&self, peer: &Self) -> Self {
        let (Self::Inet(own), Self::Inet(peer)) = (self, peer) else { return self.clone() };
        Self::Inet(match peer.ip().to_canonical() {
            IpAddr::V4(_) => (Ipv4Addr::LOCALHOST, own.port()).into(),
            IpAddr::V6(_) => (Ipv6Addr::LOCALHOST, own.port()).into(),
        })
    }

    /// An IPv6 socket knows IPv4 addresses in their mapped form.
    pub(super) fn seen_in(mut self, domain: Domain) -> Self {
        if let Self::Inet(address) = &mut self {
            address.set_ip(match address.ip().to_canonical() {
                IpAddr::V4(ip) if domain == Domain::Inet6 => ip.to_ipv6_mapped().into(),
                ip => ip,
            });
        }
        self
    }
}

impl fmt::Display for SocketAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unnamed => f.write_str("AF_UNIX"),
            Self::Path(path) => write!(f, "AF_UNIX, \"{}\"", path.escape_ascii()),
            Self::Abstract(name) => write!(f, "AF_UNIX, @\"{}\"", name.escape_ascii()),
            Self::Inet(SocketAddr::V4(address)) => write!(f, "AF_INET, {address}"),
            Self::Inet(SocketAddr::V6(address)) => write!(f, "AF_INET6, {address}"),
            Self::Netlink => f.write_str("AF_NETLINK"),
        }
    }
}
