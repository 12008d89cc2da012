//! What waits for the desk to pass it to the page. Messages from several Workers could overtake
//! each other.

use super::js;
use crate::Notice;
use gex_display::Frame;
use gex_machine::lock;
use std::sync::Mutex;

static NOTICES: Mutex<Vec<(Notice, Vec<u8>)>> = Mutex::new(Vec::new());

/// Only the latest frame is worth showing. Its pixels are RGB.
static FRAME: Mutex<Option<(Notice, Vec<u8>)>> = Mutex::new(None);

pub fn send(notice: Notice) {
    send_with(notice, &[]);
}

pub fn send_with(notice: Notice, body: &[u8]) {
    let mut notices = lock(&NOTICES);
    match (notices.last_mut(), &notice) {
        (Some((Notice::Log, earlier)), Notice::Log)
        | (Some((Notice::Sound { .. }, earlier)), Notice::Sound { .. }) => earlier.extend(body),
        (Some((Notice::Fetched { bytes }, _)), Notice::Fetched { bytes: more }) => *bytes += more,
        _ => notices.push((notice, body.into())),
    }
}

pub fn show(frame: &Frame) {
    let Frame { number, width, height, holds_pointer, .. } = *frame;
    let shown = (Notice::Frame { number, width, height, holds_pointer }, frame.rgb());
    *lock(&FRAME) = Some(shown);
}

pub fn flush() {
    let (notices, frame) = (std::mem::take(&mut *lock(&NOTICES)), lock(&FRAME).take());
    if let Some((frame, rgb)) = frame {
        let pixels = rgb.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, 255]);
        post(&frame, pixels.collect::<Vec<_>>().as_flattened());
    }
    notices.iter().for_each(|(notice, body)| post(notice, body));
}

/// Tells the page at once.
pub fn post(notice: &Notice, body: &[u8]) {
    let json = serde_json::to_vec(notice).expect("a notice is plain data");
    js::post(&js::bytes(&json), &js::bytes(body));
}
