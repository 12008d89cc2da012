//! The server's state, and the calls that drive it.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;

use x11rb_protocol::protocol::xproto::Atom;
use x11rb_protocol::protocol::{Request, get_request_name};
use x11rb_protocol::x11_utils::{RequestHeader, Serialize};

use crate::atoms::Atoms;
use crate::budget::{Budget, Lease};
use crate::client::{Client, ClientId, Message};
use crate::error::{Error, Result, require};
use crate::frame::Frame;
use crate::geometry::Rect;
use crate::input::Seat;
use crate::monitor::Monitor;
use crate::paint::Gc;
use crate::setup::{self, Extensions, ROOT};
use crate::surface::Surface;
use crate::window::{WindowId, Windows};

const MAX_CLIENTS: u8 = 64;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub width: NonZeroU16,
    pub height: NonZeroU16,
    /// The most bytes that clients' windows, pixmaps, properties and other resources may take.
    pub memory_limit: usize,
}

impl Default for Config {
    fn default() -> Self {
        let size = |pixels| NonZeroU16::new(pixels).expect("the size is not zero");
        Self { width: size(1280), height: size(720), memory_limit: 512 << 20 }
    }
}

/// The System V segments that clients share with the server. Each call returns whether it worked.
pub trait SharedMemory {
    fn exists(&self, id: u32) -> bool;
    fn read(&self, id: u32, offset: u64, buffer: &mut [u8]) -> bool;
    fn write(&self, id: u32, offset: u64, bytes: &[u8]) -> bool;
}

/// Why [`Server::run`] has stopped with work left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The client has presented; see [`Server::frame`].
    Frame,
    /// The client got an error for a request that this server lacks. Each name comes once.
    Unimplemented(String),
    /// The client has to be disconnected, for this reason.
    Dropped(&'static str),
}

/// Everything with an id but windows.
pub(crate) enum Resource {
    Pixmap(Surface),
    Gc(Gc),
    Segment { id: u32, read_only: bool },
    Cursor { is_blank: bool },
    // One visual and one font leave these with nothing to remember.
    Colormap,
    Font,
}

pub struct Server {
    pub(crate) budget: Budget,
    pub(crate) atoms: Atoms,
    pub(crate) windows: Windows,
    pub(crate) monitor: Monitor,
    pub(crate) resources: BTreeMap<u32, (Resource, Lease)>,
    pub(crate) selections: BTreeMap<Atom, WindowId>,
    pub(crate) seat: Seat,
    pub(crate) clients: BTreeMap<ClientId, Client>,
    /// Whose request is being handled.
    pub(crate) requester: ClientId,
    /// Milliseconds, as events carry them.
    pub(crate) time: u32,
    /// The top-level window that has changed since the last frame.
    pub(crate) damage: Option<Damage>,
    frames: u64,
    presented: Option<WindowId>,
    reported: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Damage {
    /// By an image, which is a frame at once.
    Presented(WindowId),
    /// By shapes or text, which are a frame once the client has sent all of them.
    Drawn(WindowId),
}

impl Server {
    pub fn new(config: Config) -> Self {
        let screen = Rect::new(0, 0, config.width.get(), config.height.get());
        let mut server = Self {
            budget: Budget::new(config.memory_limit),
            atoms: Atoms::new(),
            windows: Windows::new(screen),
            monitor: Monitor::new(screen),
            resources: BTreeMap::new(),
            selections: BTreeMap::new(),
            seat: Seat::new(),
            clients: BTreeMap::new(),
            requester: ClientId(0),
            time: 1,
            damage: None,
            frames: 0,
            presented: None,
            reported: BTreeSet::new(),
        };
        server.announce_manager();
        server
    }

    /// Adds a client, unless there are 64 already.
    pub fn connect(&mut self) -> Option<ClientId> {
        let id = (1..=MAX_CLIENTS).map(ClientId).find(|id| !self.clients.contains_key(id))?;
        self.clients.insert(id, Client::default());
        Some(id)
    }

    /// Removes a client and all that it made. Its id may then be given out again.
    pub fn disconnect(&mut self, client: ClientId) {
        self.clients.remove(&client);
        self.resources.retain(|&id, _| !client.owns(id));
        self.seat.release_grabs_of(client);
        for window in self.windows.forget(client) {
            // It fails for a window that has gone with its parent.
            let _ = self.destroy_window(window);
        }
    }

    /// Sets the time on events. Clients compare it with their own `CLOCK_MONOTONIC`.
    pub fn set_time(&mut self, monotonic_milliseconds: u64) {
        // The protocol's time wraps, and 0 means "now".
        self.time = (monotonic_milliseconds as u32).max(1);
    }

    /// Takes bytes that a client wrote. Follow it with [`Self::run`] until that returns nothing.
    pub fn receive(&mut self, client: ClientId, bytes: &[u8]) {
        if let Some(client) = self.clients.get_mut(&client) {
            client.receive(bytes);
        }
    }

    /// Handles the client's requests until there is something to tell, or none is left.
    pub fn run(&mut self, id: ClientId, memory: &dyn SharedMemory) -> Option<Notice> {
        self.requester = id;
        loop {
            let client = self.clients.get_mut(&id)?;
            match (self.damage, client.is_drained()) {
                (Some(Damage::Presented(window)), _) | (Some(Damage::Drawn(window)), true) => {
                    self.damage = None;
                    if self.windows.get(window).is_ok() {
                        self.count_frame(window);
                        return Some(Notice::Frame);
                    }
                }
                _ => {}
            }
            match client.next_message() {
                None => return client.fault.map(Notice::Dropped),
                Some(Message::Hello) => client.send(&setup::greeting(id, self.windows[ROOT].area)),
                Some(Message::Request(header, body)) => {
                    if let Some(name) = self.answer(header, &body, memory) {
                        return Some(Notice::Unimplemented(name));
                    }
                }
            }
        }
    }

    pub(crate) fn count_frame(&mut self, top_level: WindowId) {
        self.frames += 1;
        self.presented = Some(top_level);
    }

    /// Carries out a request or sends its error. Returns its name if it is newly found missing.
    fn answer(
        &mut self,
        header: RequestHeader,
        body: &[u8],
        memory: &dyn SharedMemory,
    ) -> Option<String> {
        let request = Request::parse(header, body, &mut Vec::new(), &Extensions);
        let result = request.or(Err(Error::Length)).and_then(|r| self.dispatch(r, memory));
        let error = result.err()?;
        self.clients.get_mut(&self.requester)?.error(error, header);
        if !matches!(error, Error::Implementation | Error::Request) {
            return None;
        }
        let name = get_request_name(&Extensions, header.major_opcode, header.minor_opcode);
        self.reported.insert(name.to_string()).then(|| name.into_owned())
    }

    /// The top-level window that presented last, as it looks now, unless it is gone.
    pub fn frame(&self) -> Option<Frame<'_>> {
        let window = self.presented.filter(|&window| self.windows.get(window).is_ok())?;
        let holds_pointer = self.seat.pointer_grab.is_some_and(|grab| !grab.is_implicit);
        Some(Frame::new(&self.windows, window, self.frames, holds_pointer))
    }

    /// The bytes that wait for each client.
    pub fn take_output(&mut self) -> impl Iterator<Item = (ClientId, Vec<u8>)> {
        let outputs = self.clients.iter_mut().map(|(&id, client)| (id, client.take_output()));
        outputs.filter(|(_, bytes)| !bytes.is_empty())
    }

    pub(crate) fn reply(&mut self, reply: impl Serialize) -> Result {
        if let Some(client) = self.clients.get_mut(&self.requester) {
            client.reply(&reply);
        }
        Ok(())
    }

    pub(crate) fn send_event(&mut self, client: ClientId, event: &(impl Serialize + ?Sized)) {
        if let Some(client) = self.clients.get_mut(&client) {
            client.event(event);
        }
    }

    /// Sends an event to the client that made `window`.
    pub(crate) fn send_to_owner(&mut self, window: WindowId, event: &(impl Serialize + ?Sized)) {
        if let Some((_, owner)) = self.clients.iter_mut().find(|(id, _)| id.owns(window)) {
            owner.event(event);
        }
    }

    /// Checks that the requester may give `id` to something new.
    pub(crate) fn check_new_id(&self, id: u32) -> Result {
        let is_free = !self.resources.contains_key(&id) && self.windows.get(id).is_err();
        require(self.requester.owns(id) && is_free, Error::IdChoice(id))
    }

    pub(crate) fn add_resource(&mut self, id: u32, resource: Resource) -> Result {
        self.check_new_id(id)?;
        self.resources.insert(id, (resource, self.budget.lease(0)?));
        Ok(())
    }

    pub(crate) fn resource(&self, id: u32) -> Option<&Resource> {
        self.resources.get(&id).map(|(resource, _)| resource)
    }
}
