//! The routing netlink, as far as `getifaddrs` uses it. The loopback is the only interface.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::Errno;

const ERROR: u16 = 2;
const DONE: u16 = 3;
const NEW_LINK: u16 = 16;
const GET_LINK: u16 = 18;
const NEW_ADDRESS: u16 = 20;
const GET_ADDRESS: u16 = 22;
const GET_ROUTE: u16 = 26;
const PART_OF_MANY: u16 = 2;

const INDEX: u32 = 1;
const NAME: &[u8] = b"lo\0";

/// `struct nlmsghdr`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    length: u32,
    kind: u16,
    flags: u16,
    sequence: u32,
    port: u32,
}

/// The messages that answer a request. Every socket has the port zero.
pub fn answer(request: &[u8]) -> Vec<Vec<u8>> {
    const INET6: u8 = 10;
    let Ok((asked, body)) = Header::read_from_prefix(request) else { return Vec::new() };
    let message = |kind, flags, body: &[u8]| {
        let length = (size_of::<Header>() + body.len()) as u32;
        [Header { length, kind, flags, port: 0, ..asked }.as_bytes(), body].concat()
    };
    let done = message(DONE, PART_OF_MANY, &[0; 4]);
    match asked.kind {
        GET_LINK => vec![message(NEW_LINK, PART_OF_MANY, &link()), done],
        GET_ADDRESS if body.first() != Some(&INET6) => {
            vec![message(NEW_ADDRESS, PART_OF_MANY, &address()), done]
        }
        GET_ADDRESS | GET_ROUTE => vec![done],
        _ => {
            let error = Errno::EOPNOTSUPP.to_register() as u32;
            vec![message(ERROR, 0, &[error.as_bytes(), asked.as_bytes()].concat())]
        }
    }
}

/// `struct ifinfomsg` and its attributes.
fn link() -> Vec<u8> {
    const LOOPBACK_HARDWARE: u32 = 772;
    const UP_AND_RUNNING_LOOPBACK: u32 = 0x1_0049;
    const HARDWARE_ADDRESS: u16 = 1;
    const LINK_NAME: u16 = 3;
    const MTU: u16 = 4;
    let info = [LOOPBACK_HARDWARE << 16, INDEX, UP_AND_RUNNING_LOOPBACK, 0];
    let mtu = 65_536_u32.to_le_bytes();
    with_attributes(info.as_bytes(), &[(LINK_NAME, NAME), (HARDWARE_ADDRESS, &[0; 6]), (MTU, &mtu)])
}

/// `struct ifaddrmsg` and its attributes.
fn address() -> Vec<u8> {
    const ADDRESS: u16 = 1;
    const LOCAL: u16 = 2;
    const LABEL: u16 = 3;
    let (inet, prefix_length, permanent, host_scope) = (2, 8, 0x80, 254);
    let info = [[inet, prefix_length, permanent, host_scope], INDEX.to_le_bytes()];
    let localhost = [127, 0, 0, 1];
    with_attributes(info.as_bytes(), &[(ADDRESS, &localhost), (LOCAL, &localhost), (LABEL, NAME)])
}

fn with_attributes(start: &[u8], attributes: &[(u16, &[u8])]) -> Vec<u8> {
    let mut body = start.to_vec();
    for (kind, value) in attributes {
        body.extend([4 + value.len() as u16, *kind].as_bytes());
        body.extend(*value);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    body
}
