//! One connection: cutting its bytes into requests, and queueing what goes back.

use std::mem;

use x11rb_protocol::errors::ParseError;
use x11rb_protocol::protocol::xproto::{KEYMAP_NOTIFY_EVENT, SetupRequest};
use x11rb_protocol::x11_utils::{
    BigRequests, RequestHeader, Serialize, TryParse, parse_request_header,
};

use crate::error::Error;

/// The longest request, in units of four bytes: 16 MiB.
pub const MAX_REQUEST_LENGTH: u32 = (1 << 22) - 1;

/// The most that is sent to a client between two of its writes. Whoever owns the socket can stop
/// a client's writes while it leaves too much unread, and so bound its whole backlog.
const MAX_OUTPUT: usize = 64 << 20;

const PACKET_SIZE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClientId(pub(crate) u8);

impl ClientId {
    /// The bits of a resource's id that its owner chooses.
    pub(crate) const ID_MASK: u32 = (1 << 21) - 1;

    pub(crate) fn first_id(self) -> u32 {
        u32::from(self.0) * (Self::ID_MASK + 1)
    }

    pub(crate) fn owns(self, id: u32) -> bool {
        id & !Self::ID_MASK == self.first_id()
    }
}

pub enum Message {
    Hello,
    Request(RequestHeader, Vec<u8>),
}

#[derive(Default)]
pub struct Client {
    input: Vec<u8>,
    /// How much of `input` has been handled.
    consumed: usize,
    output: Vec<u8>,
    sent_since_last_write: usize,
    greeted: bool,
    sequence: u16,
    pub big_requests: bool,
    /// Why the connection cannot go on.
    pub fault: Option<&'static str>,
}

impl Client {
    pub fn receive(&mut self, bytes: &[u8]) {
        if self.fault.is_none() {
            self.input.drain(..mem::take(&mut self.consumed));
            self.input.extend_from_slice(bytes);
            self.sent_since_last_write = 0;
        }
    }

    /// Whether everything received has been handled, with no request cut short.
    pub fn is_drained(&self) -> bool {
        self.consumed == self.input.len()
    }

    /// The next message, if all of it has come.
    pub fn next_message(&mut self) -> Option<Message> {
        if self.fault.is_some() {
            return None;
        }
        let pending = &self.input[self.consumed..];
        let parsed = if self.greeted {
            parse_request(pending, self.big_requests)
        } else {
            parse_hello(pending)
        };
        let (message, rest) = parsed.inspect_err(|&fault| self.fault = Some(fault)).ok()??;
        self.consumed = self.input.len() - rest.len();
        self.sequence = self.sequence.wrapping_add(self.greeted.into());
        self.greeted = true;
        Some(message)
    }

    pub fn reply(&mut self, reply: &impl Serialize) {
        let mut packet = self.packet(reply);
        let extra_units = ((packet.len() - PACKET_SIZE) / 4) as u32;
        packet[4..8].copy_from_slice(&extra_units.to_le_bytes());
        self.send(&packet);
    }

    pub fn event(&mut self, event: &(impl Serialize + ?Sized)) {
        self.send(&self.packet(event));
    }

    pub fn error(&mut self, error: Error, request: RequestHeader) {
        let (code, value) = error.code_and_value();
        // A core request keeps an argument where an extension's has its minor opcode.
        let minor = if request.major_opcode < 128 { 0 } else { u16::from(request.minor_opcode) };
        self.event(&(0u8, code, 0u16, value, minor, request.major_opcode));
    }

    /// Pads a reply, event or error, and gives it the number of the last request.
    fn packet(&self, contents: &(impl Serialize + ?Sized)) -> Vec<u8> {
        let mut packet = Vec::with_capacity(PACKET_SIZE);
        contents.serialize_into(&mut packet);
        packet.resize(packet.len().next_multiple_of(4).max(PACKET_SIZE), 0);
        if packet[0] & 0x7f != KEYMAP_NOTIFY_EVENT {
            packet[2..4].copy_from_slice(&self.sequence.to_le_bytes());
        }
        packet
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.sent_since_last_write = self.sent_since_last_write.saturating_add(bytes.len());
        if self.sent_since_last_write.max(self.output.len()) > MAX_OUTPUT {
            self.fault = Some("more than 64 MiB of replies and events wait for it");
        }
        if self.fault.is_none() {
            self.output.extend_from_slice(bytes);
        }
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        mem::take(&mut self.output)
    }
}

/// A message and the bytes after it, or nothing yet, or why there will never be one.
type Parsed<'a> = Result<Option<(Message, &'a [u8])>, &'static str>;

fn parse_hello(bytes: &[u8]) -> Parsed<'_> {
    if bytes.first().is_some_and(|&order| order != b'l') {
        return Err("it does not speak little-endian X11");
    }
    // Any credentials will do: only guests can reach this server.
    Ok(SetupRequest::try_parse(bytes).ok().map(|(_, rest)| (Message::Hello, rest)))
}

fn parse_request(bytes: &[u8], big_requests: bool) -> Parsed<'_> {
    let mode = if big_requests { BigRequests::Enabled } else { BigRequests::NotEnabled };
    match parse_request_header(bytes, mode) {
        Ok((header, rest)) if header.remaining_length <= MAX_REQUEST_LENGTH => Ok(rest
            .split_at_checked(header.remaining_length as usize * 4)
            .map(|(body, rest)| (Message::Request(header, body.to_vec()), rest))),
        Err(ParseError::InsufficientData) => Ok(None),
        _ => Err("it sent a request of no length, or of more than 16 MiB"),
    }
}
