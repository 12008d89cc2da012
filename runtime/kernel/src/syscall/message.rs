//! Sending and receiving on sockets, with addresses and descriptors.

use std::mem::offset_of;
use std::sync::Arc;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::socket::{SOL_SOCKET, read_address, with_socket, write_sized};
use crate::errno::{Result, ensure};
use crate::file::{Fd, O_CLOEXEC, OpenFile, Packet, Patience, transfer};
use crate::memory::{Address, Buffers, Ptr};
use crate::net::{SocketAddress, SocketKind};
use crate::{Errno, Signal, Task};

const MSG_OOB: u32 = 1;
const MSG_PEEK: u32 = 2;
const MSG_CTRUNC: u32 = 8;
const MSG_TRUNC: u32 = 0x20;
const MSG_DONTWAIT: u32 = 0x40;
const MSG_WAITALL: u32 = 0x100;
const MSG_NOSIGNAL: u32 = 0x4000;
const MSG_WAITFORONE: u32 = 0x1_0000;
const MSG_CMSG_CLOEXEC: u32 = 0x4000_0000;
const SCM_RIGHTS: i32 = 1;
const LONGEST_CONTROL: usize = 2048;

/// `struct msghdr`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Message {
    name: Address,
    name_length: [u32; 2],
    ranges: Address,
    range_count: u64,
    control: Address,
    control_length: u64,
    flags: [u32; 2],
}

impl Message {
    fn buffers(&self, task: &Task) -> Result<Buffers<'static>> {
        Buffers::vector(task, self.ranges.cast(), self.range_count as usize)
    }
}

/// `struct cmsghdr`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Control {
    length: u64,
    level: i32,
    kind: i32,
}

pub fn sendto(
    task: &Task,
    fd: Fd,
    buffer: Address,
    length: u64,
    flags: u32,
    to: Address,
    to_length: u32,
) -> Result<usize> {
    send(task, fd, &Buffers::single(buffer, length), Packet::default(), (to, to_length), flags)
}

pub fn sendmsg(task: &Task, fd: Fd, message: Ptr<Message>, flags: u32) -> Result<usize> {
    let message = message.read(task)?;
    let files = read_rights(task, &message)?;
    let ticket = (!files.is_empty()).then(|| task.system().network.flight_ticket()).transpose()?;
    let extras = Packet { files: ticket.map(|ticket| (files, ticket)), ..Packet::default() };
    send(task, fd, &message.buffers(task)?, extras, (message.name, message.name_length[0]), flags)
}

fn send(
    task: &Task,
    fd: Fd,
    from: &Buffers,
    extras: Packet,
    (to, length): (Address, u32),
    flags: u32,
) -> Result<usize> {
    ensure(flags & MSG_OOB == 0, Errno::EOPNOTSUPP)?;
    let to = (!to.is_null() && length > 0).then(|| read_address(task, to, length)).transpose()?;
    let sent = with_socket(task, fd, |socket, file| {
        socket.transport.send(
            task,
            from,
            extras,
            to,
            patience(socket.send_patience(task, file), flags),
        )
    });
    if sent == Err(Errno::EPIPE) && flags & MSG_NOSIGNAL == 0 {
        task.raise(Signal::PIPE);
    }
    sent
}

fn patience(usual: Patience, flags: u32) -> Patience {
    if flags & MSG_DONTWAIT != 0 { Patience::None } else { usual }
}

fn read_rights(task: &Task, message: &Message) -> Result<Vec<Arc<OpenFile>>> {
    ensure(message.control_length <= LONGEST_CONTROL as u64, Errno::EINVAL)?;
    let bytes = message.control.read(task, message.control_length as usize)?;
    let (mut rest, mut files) = (&bytes[..], Vec::new());
    while let Ok((header, _)) = Control::read_from_prefix(rest) {
        let body = rest.get(size_of::<Control>()..header.length as usize).ok_or(Errno::EINVAL)?;
        if (header.level, header.kind) == (SOL_SOCKET, SCM_RIGHTS) {
            for fd in body.as_chunks().0 {
                files.push(task.file(Fd(i32::from_le_bytes(*fd)))?);
            }
        }
        rest = rest.get((header.length as usize).next_multiple_of(8)..).unwrap_or_default();
    }
    Ok(files)
}

struct Received {
    /// What the syscall returns.
    count: usize,
    was_truncated: bool,
    sender: Vec<u8>,
    files: Vec<Arc<OpenFile>>,
}

fn receive(task: &Task, fd: Fd, into: &Buffers, flags: u32) -> Result<Received> {
    ensure(flags & MSG_OOB == 0, Errno::EOPNOTSUPP)?;
    with_socket(task, fd, |socket, file| {
        let (room, peek) = (into.length(), flags & MSG_PEEK != 0);
        let patience = patience(socket.receive_patience(task, file), flags);
        let Packet { bytes, files, sender } =
            socket.transport.receive(task, room, peek, patience)?;
        into.scatter(task, 0, &bytes)?;
        let mut count = if flags & MSG_TRUNC != 0 { bytes.len() } else { bytes.len().min(room) };
        if flags & MSG_WAITALL != 0 && socket.kind == SocketKind::Stream && !peek && count > 0 {
            let more = transfer(room - count, |done| {
                let bytes =
                    socket.transport.receive(task, room - count - done, false, patience)?.bytes;
                into.scatter(task, count + done, &bytes).map(|()| bytes.len())
            });
            count += more.unwrap_or(0);
        }
        Ok(Received {
            count,
            was_truncated: bytes.len() > room,
            sender: sender.as_ref().map(SocketAddress::encode).unwrap_or_default(),
            files: files.map(|(files, _)| files).unwrap_or_default(),
        })
    })
}

pub fn recvfrom(
    task: &Task,
    fd: Fd,
    buffer: Address,
    length: u64,
    flags: u32,
    from: Address,
    from_length: Ptr<u32>,
) -> Result<usize> {
    let received = receive(task, fd, &Buffers::single(buffer, length), flags)?;
    write_sized(task, &received.sender, from, from_length).map(|()| received.count)
}

pub fn recvmsg(task: &Task, fd: Fd, pointer: Ptr<Message>, flags: u32) -> Result<usize> {
    let mut message = pointer.read(task)?;
    let received = receive(task, fd, &message.buffers(task)?, flags)?;

    let room = message.control_length.saturating_sub(size_of::<Control>() as u64) as usize / 4;
    let open_flags = if flags & MSG_CMSG_CLOEXEC != 0 { O_CLOEXEC } else { 0 };
    let files = received.files.iter().take(room);
    let fds: Vec<Fd> = files.map_while(|file| task.install(file, open_flags).ok()).collect();
    let length = if fds.is_empty() { 0 } else { (size_of::<Control>() + 4 * fds.len()) as u64 };
    if length > 0 {
        let header = Control { length, level: SOL_SOCKET, kind: SCM_RIGHTS };
        message.control.write(task, &[header.as_bytes(), fds.as_bytes()].concat())?;
    }
    message.control_length = message.control_length.min(length.next_multiple_of(8));
    message.flags[0] = if received.was_truncated { MSG_TRUNC } else { 0 }
        | if fds.len() < received.files.len() { MSG_CTRUNC } else { 0 };
    pointer.write(task, &message)?;
    let name_length = pointer.address().plus(offset_of!(Message, name_length) as u64).cast();
    write_sized(task, &received.sender, message.name, name_length).map(|()| received.count)
}

/// `struct mmsghdr`.
#[repr(C)]
pub struct CountedMessage {
    message: Message,
    length: u32,
}

pub fn sendmmsg(
    task: &Task,
    fd: Fd,
    messages: Ptr<CountedMessage>,
    count: u32,
    flags: u32,
) -> Result<usize> {
    for_each_message(task, messages, count, |message, _| sendmsg(task, fd, message, flags))
}

pub fn recvmmsg(
    task: &Task,
    fd: Fd,
    messages: Ptr<CountedMessage>,
    count: u32,
    flags: u32,
) -> Result<usize> {
    for_each_message(task, messages, count, |message, index| {
        let has_enough = index > 0 && flags & MSG_WAITFORONE != 0;
        recvmsg(task, fd, message, flags | if has_enough { MSG_DONTWAIT } else { 0 })
    })
}

fn for_each_message(
    task: &Task,
    messages: Ptr<CountedMessage>,
    count: u32,
    step: impl Fn(Ptr<Message>, usize) -> Result<usize>,
) -> Result<usize> {
    const MOST_MESSAGES: u32 = 1024;
    transfer(count.min(MOST_MESSAGES) as usize, |index| {
        let entry = messages.at(index).address();
        let length = step(entry.cast(), index)? as u32;
        entry.plus(offset_of!(CountedMessage, length) as u64).cast().write(task, &length)?;
        Ok(1)
    })
}
