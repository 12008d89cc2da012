//! A window on the player's desktop: frames go in, and input comes out.
//!
//! It speaks X11 itself, so it needs no library. The guest never sees the desktop's server, and
//! reaches it only with pixels and [`Wishes`].

mod desktop;
mod picture;
mod session;
mod steering;

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use anyhow::Result;
use gex_display::{Frame, Input, Wishes};

use self::desktop::Desktop;
use self::picture::Picture;
use self::session::{Message, Session};

pub enum Event {
    Input(Input),
    /// The window is gone, for this reason.
    Lost(anyhow::Error),
}

/// The frame that waits to be shown. A later one takes its place.
type Mailbox = Arc<Mutex<Option<(Picture, Wishes)>>>;

/// It lasts as long as the process.
pub struct Window {
    pub screen_size: [u16; 2],
    mailbox: Mailbox,
    messages: Sender<Message>,
}

impl Window {
    /// Connects to the desktop that `DISPLAY` names. Nothing is seen there until the first frame.
    pub fn open() -> Result<(Self, Receiver<Event>)> {
        let desktop = Arc::new(Desktop::connect()?);
        let ((messages, inbox), (outbox, events)) = (mpsc::channel(), mpsc::channel());
        let window =
            Self { screen_size: desktop.screen_size(), mailbox: Mailbox::default(), messages };

        let (listener, messages) = (desktop.clone(), window.messages.clone());
        thread::spawn(
            move || {
                while messages.send(Message::Events(listener.await_events())).is_ok() {}
            },
        );
        let session = Session::new(desktop, window.mailbox.clone(), outbox.clone());
        thread::spawn(move || session.run(inbox).map_err(|error| outbox.send(Event::Lost(error))));
        Ok((window, events))
    }

    /// Never waits for the desktop.
    pub fn show(&self, frame: &Frame) {
        let next = (Picture::of(frame), frame.wishes());
        if self.mailbox.lock().unwrap_or_else(PoisonError::into_inner).replace(next).is_none() {
            // A window that is lost has said so.
            let _ = self.messages.send(Message::Frame);
        }
    }
}
