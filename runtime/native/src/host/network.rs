//! The host's network. One thread tells the kernel when sockets become ready.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::net::{Shutdown, SocketAddr, TcpStream, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex};

use gex_kernel::{Errno, HostNetwork, HostSocket, Switch, WaitQueue};
use gex_machine::lock;
use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::event::{PollFd, PollFlags, Timespec};
use socket2::{Domain, SockAddr, SockRef, Socket, Type};

use super::{errno, io_errno};

type Result<T> = std::result::Result<T, Errno>;

#[derive(Clone)]
pub struct Network(Arc<Watch>);

struct Watch {
    set: OwnedFd,
    /// By descriptor. An entry lasts until its descriptor is used for another socket.
    queues: Mutex<BTreeMap<u64, WaitQueue>>,
}

impl Network {
    pub fn new() -> io::Result<Self> {
        let set = epoll::create(CreateFlags::CLOEXEC)?;
        let network = Self(Arc::new(Watch { set, queues: Mutex::default() }));
        let watch = network.0.clone();
        std::thread::Builder::new().name("network".into()).spawn(move || watch.run())?;
        Ok(network)
    }

    fn adopt(
        &self,
        socket: Socket,
        is_stream: bool,
        changed: WaitQueue,
    ) -> Result<Box<dyn HostSocket>> {
        socket.set_nonblocking(true).map_err(io_errno)?;
        let key = socket.as_raw_fd() as u64;
        lock(&self.0.queues).insert(key, changed);
        let events = EventFlags::IN | EventFlags::OUT | EventFlags::RDHUP | EventFlags::ET;
        epoll::add(&self.0.set, &socket, EventData::new_u64(key), events).map_err(errno)?;
        let end = if is_stream { End::Tcp(socket.into()) } else { End::Udp(socket.into()) };
        Ok(Box::new(Watched { end, network: self.clone() }))
    }
}

impl Watch {
    fn run(&self) {
        let mut buffer = [MaybeUninit::uninit(); 64];
        loop {
            // It fails only when a signal interrupts it.
            let Ok((events, _)) = epoll::wait(&self.set, &mut buffer, None) else { continue };
            let queues = lock(&self.queues);
            events
                .iter()
                .filter_map(|it| queues.get(&{ it.data }.u64()))
                .for_each(WaitQueue::wake_all);
        }
    }
}

impl HostNetwork for Network {
    fn socket(
        &self,
        is_ipv6: bool,
        is_stream: bool,
        changed: WaitQueue,
    ) -> Result<Box<dyn HostSocket>> {
        let domain = if is_ipv6 { Domain::IPV6 } else { Domain::IPV4 };
        let kind = if is_stream { Type::STREAM } else { Type::DGRAM };
        self.adopt(Socket::new(domain, kind, None).map_err(io_errno)?, is_stream, changed)
    }
}

struct Watched {
    end: End,
    network: Network,
}

/// The standard types can receive into initialised bytes, which `socket2` cannot.
enum End {
    Tcp(TcpStream),
    Udp(UdpSocket),
}

impl AsFd for Watched {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match &self.end {
            End::Tcp(socket) => socket.as_fd(),
            End::Udp(socket) => socket.as_fd(),
        }
    }
}

impl Watched {
    fn with<T>(&self, call: impl FnOnce(&Socket) -> io::Result<T>) -> Result<T> {
        call(&SockRef::from(self)).map_err(io_errno)
    }
}

fn internet(address: SockAddr) -> Result<SocketAddr> {
    address.as_socket().ok_or(Errno::EAFNOSUPPORT)
}

impl HostSocket for Watched {
    fn bind(&self, address: SocketAddr) -> Result<()> {
        self.with(|socket| socket.bind(&address.into()))
    }

    fn connect(&self, address: SocketAddr) -> Result<()> {
        self.with(|socket| socket.connect(&address.into()))
    }

    fn listen(&self) -> Result<()> {
        self.with(|socket| socket.listen(libc::SOMAXCONN))
    }

    fn accept(&self, changed: WaitQueue) -> Result<Box<dyn HostSocket>> {
        self.network.adopt(self.with(Socket::accept)?.0, true, changed)
    }

    fn shut_down(&self, reading: bool, writing: bool) -> Result<()> {
        let how = match (reading, writing) {
            (true, true) => Shutdown::Both,
            (true, false) => Shutdown::Read,
            (false, _) => Shutdown::Write,
        };
        self.with(|socket| socket.shutdown(how))
    }

    fn address(&self) -> Result<SocketAddr> {
        internet(self.with(Socket::local_addr)?)
    }

    fn peer_address(&self) -> Result<SocketAddr> {
        internet(self.with(Socket::peer_addr)?)
    }

    fn send(&self, bytes: &[u8], to: Option<SocketAddr>) -> Result<usize> {
        self.with(|socket| match to {
            Some(to) => socket.send_to(bytes, &to.into()),
            None => socket.send(bytes),
        })
    }

    fn receive(&self, buffer: &mut [u8], peek: bool) -> Result<(usize, Option<SocketAddr>)> {
        let addressed = |(length, sender)| (length, Some(sender));
        match &self.end {
            End::Tcp(socket) if peek => socket.peek(buffer).map(|length| (length, None)),
            End::Tcp(socket) => { socket }.read(buffer).map(|length| (length, None)),
            End::Udp(socket) if peek => socket.peek_from(buffer).map(addressed),
            End::Udp(socket) => socket.recv_from(buffer).map(addressed),
        }
        .map_err(io_errno)
    }

    fn readiness(&self) -> u32 {
        let mut polled = [PollFd::new(self, PollFlags::all())];
        let now = || rustix::event::poll(&mut polled, Some(&Timespec::default()));
        rustix::io::retry_on_intr(now).map_or(PollFlags::ERR, |_| polled[0].revents()).bits().into()
    }

    fn available(&self) -> Result<usize> {
        rustix::io::ioctl_fionread(self).map(|count| count as usize).map_err(errno)
    }

    fn take_error(&self) -> Result<()> {
        self.with(|socket| socket.take_error()?.map_or(Ok(()), Err))
    }

    fn switch(&self, option: Switch, is_on: bool) -> Result<()> {
        self.with(|socket| match option {
            Switch::ReuseAddress => socket.set_reuse_address(is_on),
            Switch::Broadcast => socket.set_broadcast(is_on),
            Switch::KeepAlive => socket.set_keepalive(is_on),
            Switch::NoDelay => socket.set_tcp_nodelay(is_on),
            Switch::OnlyIpv6 => socket.set_only_v6(is_on),
        })
    }
}
