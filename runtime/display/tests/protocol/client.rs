//! A client that speaks to the server in memory, with x11rb's encoding.

use std::cell::RefCell;
use std::num::NonZeroU16;

use gex_display::{ClientId, Config, Notice, Server, SharedMemory};
use x11rb_protocol::protocol::xproto::*;
use x11rb_protocol::x11_utils::{ReplyRequest, Request, Serialize, TryParse};

pub const SEGMENT_ID: u32 = 7;

// The extensions' opcodes.
pub const SHM: u8 = 129;
pub const RANDR: u8 = 130;

pub struct Segment(pub RefCell<Vec<u8>>);

impl Segment {
    fn access(&self, id: u32, offset: u64, length: usize, work: impl FnOnce(&mut [u8])) -> bool {
        let mut bytes = self.0.borrow_mut();
        self.exists(id)
            && bytes.get_mut(offset as usize..offset as usize + length).map(work).is_some()
    }
}

impl SharedMemory for Segment {
    fn exists(&self, id: u32) -> bool {
        id == SEGMENT_ID
    }

    fn read(&self, id: u32, offset: u64, buffer: &mut [u8]) -> bool {
        self.access(id, offset, buffer.len(), |bytes| buffer.copy_from_slice(bytes))
    }

    fn write(&self, id: u32, offset: u64, new: &[u8]) -> bool {
        self.access(id, offset, new.len(), |bytes| bytes.copy_from_slice(new))
    }
}

pub struct Client {
    pub server: Server,
    pub id: ClientId,
    pub segment: Segment,
    pub notices: Vec<Notice>,
    pub root: Window,
    pub first_id: u32,
    last_id: u32,
}

impl Client {
    /// Connects to a new server with a screen of 64 by 48 pixels.
    pub fn connect(memory_limit: usize) -> Self {
        Self::with_screen([64, 48], memory_limit)
    }

    pub fn with_screen(size: [u16; 2], memory_limit: usize) -> Self {
        let [width, height] = size.map(|pixels| NonZeroU16::new(pixels).unwrap());
        let mut server = Server::new(Config { width, height, memory_limit });
        let id = server.connect().unwrap();
        let segment = Segment(vec![0; 4096].into());
        let mut client =
            Self { server, id, segment, notices: Vec::new(), root: 0, first_id: 0, last_id: 0 };
        client.write(&SetupRequest { byte_order: b'l', ..Default::default() }.serialize());
        let (_, greeting) = client.server.take_output().next().unwrap();
        let (setup, _) = Setup::try_parse(&greeting).unwrap();
        let first_id = setup.resource_id_base;
        Self { root: setup.roots[0].root, first_id, last_id: first_id, ..client }
    }

    pub fn new() -> Self {
        Self::connect(4 << 20)
    }

    pub fn new_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.server.receive(self.id, bytes);
        while let Some(notice) = self.server.run(self.id, &self.segment) {
            self.notices.push(notice.clone());
            if matches!(notice, Notice::Dropped(_)) {
                break;
            }
        }
    }

    pub fn send(&mut self, request: impl Request) {
        self.write(&encode(request));
    }

    /// Sends a request and returns its reply. Events that were waiting are discarded.
    pub fn call<R: ReplyRequest>(&mut self, request: R) -> R::Reply {
        self.send(request);
        let reply = self.packets().into_iter().find(|packet| packet[0] <= 1).unwrap();
        assert_eq!(reply[0], 1, "the server answered with error {}", reply[1]);
        R::Reply::try_parse(&reply).unwrap().0
    }

    /// The replies, errors and events that have come since the last call.
    pub fn packets(&mut self) -> Vec<Vec<u8>> {
        let output: Vec<_> = self.server.take_output().flat_map(|(_, bytes)| bytes).collect();
        let (mut packets, mut rest) = (Vec::new(), &output[..]);
        while !rest.is_empty() {
            let extra_units = if rest[0] == 1 { u32::try_parse(&rest[4..]).unwrap().0 } else { 0 };
            packets.push(rest.split_off(..32 + 4 * extra_units as usize).unwrap().to_vec());
        }
        packets
    }

    pub fn event_codes(&mut self) -> Vec<u8> {
        self.packets().iter().map(|packet| packet[0]).collect()
    }

    pub fn error_codes(&mut self) -> Vec<u8> {
        self.packets().iter().filter(|packet| packet[0] == 0).map(|packet| packet[1]).collect()
    }

    pub fn atom(&mut self, name: &str) -> Atom {
        self.call(InternAtomRequest { only_if_exists: false, name: name.as_bytes().into() }).atom
    }

    /// Makes and maps a black window.
    pub fn window(
        &mut self,
        parent: Window,
        [x, y, width, height]: [u16; 4],
        events: EventMask,
    ) -> Window {
        let (wid, x, y) = (self.new_id(), x as i16, y as i16);
        let values = CreateWindowAux::new().event_mask(events).background_pixel(0);
        let value_list = std::borrow::Cow::Owned(values);
        self.send(CreateWindowRequest {
            wid,
            parent,
            x,
            y,
            width,
            height,
            value_list,
            ..Default::default()
        });
        self.send(MapWindowRequest { window: wid });
        wid
    }

    pub fn gc(&mut self, values: CreateGCAux) -> Gcontext {
        let (cid, value_list) = (self.new_id(), std::borrow::Cow::Owned(values));
        self.send(CreateGCRequest { cid, drawable: self.root, value_list });
        cid
    }

    /// The last frame, with `#` for each pixel that is not black.
    pub fn picture(&self) -> Vec<String> {
        let frame = self.server.frame().unwrap();
        let rgb = frame.rgb();
        let row = |row: &[u8]| row.chunks(3).map(|p| if p == [0; 3] { '.' } else { '#' }).collect();
        rgb.chunks(3 * usize::from(frame.width)).map(row).collect()
    }
}

pub fn encode<R: Request>(request: R) -> Vec<u8> {
    request.serialize(if R::EXTENSION_NAME == Some("RANDR") { RANDR } else { SHM }).0
}
