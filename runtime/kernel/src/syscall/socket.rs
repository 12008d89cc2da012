//! Making, naming and connecting sockets, and their options.

use zerocopy::IntoBytes;

use super::descriptor::{install_anonymous, install_pair};
use crate::errno::{Result, ensure};
use crate::file::{Fd, O_CLOEXEC, O_NONBLOCK, O_RDWR, OpenFile};
use crate::fs::Kind;
use crate::memory::{Address, Ptr};
use crate::net::{BUFFER_SIZE, Domain, Socket, SocketAddress, SocketKind, Switch};
use crate::time::Timeval;
use crate::{Errno, Task};

pub const SOL_SOCKET: i32 = 1;
const SO_TYPE: i32 = 3;
const SO_ERROR: i32 = 4;
const SO_SNDBUF: i32 = 7;
const SO_RCVBUF: i32 = 8;
const SO_PEERCRED: i32 = 17;
const SO_RCVTIMEO: i32 = 20;
const SO_SNDTIMEO: i32 = 21;
const SO_ACCEPTCONN: i32 = 30;
const SO_DOMAIN: i32 = 39;

/// By level and name.
const SWITCHES: [((i32, i32), Switch); 5] = [
    ((SOL_SOCKET, 2), Switch::ReuseAddress),
    ((SOL_SOCKET, 6), Switch::Broadcast),
    ((SOL_SOCKET, 9), Switch::KeepAlive),
    ((6, 1), Switch::NoDelay),
    ((41, 26), Switch::OnlyIpv6),
];

const ROUTING: u32 = 0;

/// The size of `struct sockaddr_storage`, and the most that is kept of an option.
const LONGEST: u32 = 128;

pub fn with_socket<T>(
    task: &Task,
    fd: Fd,
    body: impl FnOnce(&Socket, &OpenFile) -> Result<T>,
) -> Result<T> {
    let file = task.file(fd)?;
    body(file.get().ok_or(Errno::ENOTSOCK)?, &file)
}

pub fn read_address(task: &Task, address: Address, length: u32) -> Result<SocketAddress> {
    ensure(length <= LONGEST, Errno::EINVAL)?;
    SocketAddress::parse(&address.read(task, length as usize)?)
}

/// Writes as much of `bytes` as `length` has room for, and sets `length` to their whole length.
pub fn write_sized(task: &Task, bytes: &[u8], out: Address, length: Ptr<u32>) -> Result<()> {
    if out.is_null() {
        return Ok(());
    }
    out.write(task, &bytes[..bytes.len().min(length.read(task)? as usize)])?;
    length.write(task, &(bytes.len() as u32))
}

fn parse_kind(domain: Domain, kind: u32, protocol: u32) -> Result<SocketKind> {
    const TCP: u32 = 6;
    const UDP: u32 = 17;
    const DEVICE_EVENTS: u32 = 15;
    match (domain, kind & !(O_CLOEXEC | O_NONBLOCK), protocol) {
        (Domain::Unix, 1, 0) | (Domain::Inet | Domain::Inet6, 1, 0 | TCP) => Ok(SocketKind::Stream),
        (Domain::Unix, 2, 0) | (Domain::Inet | Domain::Inet6, 2, 0 | UDP) => {
            Ok(SocketKind::Datagram)
        }
        (Domain::Unix, 5, 0) => Ok(SocketKind::SequencedPackets),
        (Domain::Netlink, 2 | 3, ROUTING | DEVICE_EVENTS) => Ok(SocketKind::Datagram),
        _ => Err(Errno::EPROTONOSUPPORT),
    }
}

pub fn socket(task: &Task, family: u32, kind: u32, protocol: u32) -> Result<Fd> {
    let domain = Domain::new(family)?;
    // It would list only the loopback, and glibc would then look no name up.
    let hides_host = task.system().network.host.get().is_some() && protocol == ROUTING;
    ensure(!(domain == Domain::Netlink && hides_host), Errno::EAFNOSUPPORT)?;
    let socket = Socket::new(task, domain, parse_kind(domain, kind, protocol)?)?;
    install_anonymous(task, socket, Kind::Socket, kind)
}

pub fn socketpair(
    task: &Task,
    family: u32,
    kind: u32,
    protocol: u32,
    out: Ptr<[Fd; 2]>,
) -> Result<()> {
    ensure(Domain::new(family)? == Domain::Unix, Errno::EOPNOTSUPP)?;
    let pair = Socket::pair(parse_kind(Domain::Unix, kind, protocol)?);
    let open =
        |it| OpenFile::anonymous(task.system(), it, Kind::Socket, O_RDWR | (kind & O_NONBLOCK));
    install_pair(task, pair.map(open), kind, out)
}

pub fn bind(task: &Task, fd: Fd, address: Address, length: u32) -> Result<()> {
    with_socket(task, fd, |socket, _| {
        socket.transport.bind(task, read_address(task, address, length)?)
    })
}

pub fn connect(task: &Task, fd: Fd, address: Address, length: u32) -> Result<()> {
    with_socket(task, fd, |socket, file| {
        let address = read_address(task, address, length)?;
        socket.transport.connect(task, address, socket.send_patience(task, file))
    })
}

pub fn listen(task: &Task, fd: Fd) -> Result<()> {
    with_socket(task, fd, |socket, _| {
        socket.transport.listen(task).map(|()| socket.options.lock().is_listening = true)
    })
}

pub fn accept(task: &Task, fd: Fd, out: Address, length: Ptr<u32>) -> Result<Fd> {
    accept4(task, fd, out, length, 0)
}

pub fn accept4(task: &Task, fd: Fd, out: Address, length: Ptr<u32>, flags: u32) -> Result<Fd> {
    let accepted = with_socket(task, fd, |socket, file| socket.accept(task, file))?;
    // The peer may be gone already.
    let peer = accepted.transport.peer_address().map(|peer| peer.encode()).unwrap_or_default();
    write_sized(task, &peer, out, length)?;
    install_anonymous(task, accepted, Kind::Socket, flags)
}

pub fn shutdown(task: &Task, fd: Fd, how: u32) -> Result<()> {
    const READING: u32 = 0;
    const WRITING: u32 = 1;
    ensure(how <= 2, Errno::EINVAL)?;
    with_socket(task, fd, |socket, _| socket.transport.shut_down(how != WRITING, how != READING))
}

pub fn getsockname(task: &Task, fd: Fd, out: Address, length: Ptr<u32>) -> Result<()> {
    with_socket(task, fd, |socket, _| {
        write_sized(task, &socket.transport.address()?.encode(), out, length)
    })
}

pub fn getpeername(task: &Task, fd: Fd, out: Address, length: Ptr<u32>) -> Result<()> {
    with_socket(task, fd, |socket, _| {
        write_sized(task, &socket.transport.peer_address()?.encode(), out, length)
    })
}

pub fn setsockopt(
    task: &Task,
    fd: Fd,
    level: i32,
    name: i32,
    value: Address,
    length: u32,
) -> Result<()> {
    let timeout =
        || value.cast::<Timeval>().read(task)?.duration().map(|it| (!it.is_zero()).then_some(it));
    with_socket(task, fd, |socket, _| {
        ensure((0..64).contains(&level) && (0..128).contains(&name), Errno::ENOPROTOOPT)?;
        if let Some((_, option)) = SWITCHES.into_iter().find(|(key, _)| *key == (level, name)) {
            socket.transport.switch(option, value.cast::<i32>().read(task)? != 0)?;
        }
        let mut options = socket.options.lock();
        match (level, name) {
            (SOL_SOCKET, SO_RCVTIMEO) => options.receive_timeout = timeout()?,
            (SOL_SOCKET, SO_SNDTIMEO) => options.send_timeout = timeout()?,
            _ => {}
        }
        options.values.insert((level, name), value.read(task, length.min(LONGEST) as usize)?);
        Ok(())
    })
}

pub fn getsockopt(
    task: &Task,
    fd: Fd,
    level: i32,
    name: i32,
    out: Address,
    length: Ptr<u32>,
) -> Result<()> {
    let config = &task.system().config;
    let mut value = with_socket(task, fd, |socket, _| {
        let words: &[u32] = match (level, name) {
            (SOL_SOCKET, SO_TYPE) => &[socket.kind as u32],
            (SOL_SOCKET, SO_ERROR) => {
                &[socket.transport.take_error().err().map_or(0, |it| it.0.into())]
            }
            (SOL_SOCKET, SO_DOMAIN) => &[socket.domain as u32],
            (SOL_SOCKET, SO_ACCEPTCONN) => &[socket.options.lock().is_listening.into()],
            (SOL_SOCKET, SO_SNDBUF | SO_RCVBUF) => &[BUFFER_SIZE as u32],
            (SOL_SOCKET, SO_PEERCRED) => &[task.pid() as u32, config.uid, config.gid],
            (SOL_SOCKET, SO_RCVTIMEO | SO_SNDTIMEO) => &[0; 4],
            _ => &[0],
        };
        let stored = socket.options.lock().values.get(&(level, name)).cloned();
        Ok(stored.unwrap_or_else(|| words.as_bytes().to_vec()))
    })?;
    value.truncate(length.read(task)? as usize);
    write_sized(task, &value, out, length)
}
