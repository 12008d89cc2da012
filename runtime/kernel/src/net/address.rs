//! `struct sockaddr`.

use core::net::{Ipv4Addr, SocketAddrV4};

use crate::Errno;
use crate::errno::{Result, ensure};

/// The values are the address families' numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Unix = 1,
    Inet = 2,
    /// For the list of interfaces, and for device events, of which there are none.
    Netlink = 16,
}

impl Domain {
    pub fn new(family: u32) -> Result<Self> {
        let mut all = [Self::Unix, Self::Inet, Self::Netlink].into_iter();
        all.find(|domain| *domain as u32 == family).ok_or(Errno::EAFNOSUPPORT)
    }

    /// The address of a socket that has not been bound.
    pub(super) fn unbound(self) -> SocketAddress {
        match self {
            Self::Unix => SocketAddress::Unnamed,
            Self::Inet => SocketAddress::Inet(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0)),
            Self::Netlink => SocketAddress::Netlink,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum SocketAddress {
    Unnamed,
    Path(Vec<u8>),
    Abstract(Vec<u8>),
    Inet(SocketAddrV4),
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
                Self::Inet(SocketAddrV4::new([a, b, c, d].into(), u16::from_be_bytes([high, low])))
            }
            (Domain::Inet, _) => return Err(Errno::EINVAL),
            (Domain::Netlink, _) => Self::Netlink,
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let body = match self {
            Self::Unnamed => Vec::new(),
            Self::Path(path) => [path, &[0][..]].concat(),
            Self::Abstract(name) => [&[0][..], name].concat(),
            Self::Inet(it) => [&it.port().to_be_bytes()[..], &it.ip().octets(), &[0; 8]].concat(),
            Self::Netlink => vec![0; 10],
        };
        [&(self.domain() as u16).to_le_bytes()[..], &body].concat()
    }

    pub(super) fn domain(&self) -> Domain {
        match self {
            Self::Inet(_) => Domain::Inet,
            Self::Netlink => Domain::Netlink,
            _ => Domain::Unix,
        }
    }

    /// The address as a peer sees it: everything on the loopback comes from 127.0.0.1.
    pub(super) fn as_source(&self) -> Self {
        match self {
            Self::Inet(it) => Self::Inet(SocketAddrV4::new(Ipv4Addr::LOCALHOST, it.port())),
            other => other.clone(),
        }
    }
}
