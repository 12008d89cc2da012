//! The window's own thread: shows the latest frame, and turns the desktop's events into input.

use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, PoisonError};

use anyhow::{Context, Result, bail};
use gex_display::{Button, Input, Key, Wishes};
use x11rb::connection::SequenceNumber;
use x11rb::protocol::Event as XEvent;
use x11rb::protocol::xproto::{NotifyDetail, NotifyMode};

use crate::desktop::{Desktop, Events};
use crate::picture::Picture;
use crate::steering::Steering;
use crate::{Event, Mailbox};

pub enum Message {
    /// There is one in the mailbox.
    Frame,
    Events(Events),
}

pub struct Session {
    desktop: Arc<Desktop>,
    mailbox: Mailbox,
    outbox: Sender<Event>,
    shown: Option<(Picture, Wishes)>,
    is_stale: bool,
    size: [u16; 2],
    /// The game's own wish, which must not come back to it as the player's.
    asked_size: Option<[u16; 2]>,
    is_mapped: bool,
    /// With no window manager, a window gets the keys and is never told so.
    has_focus: bool,
    has_pointer: bool,
    steering: Option<Steering>,
    /// What would let go of each key and button that is down.
    releases: Vec<Input>,
}

impl Session {
    pub fn new(desktop: Arc<Desktop>, mailbox: Mailbox, outbox: Sender<Event>) -> Self {
        Self {
            desktop,
            mailbox,
            outbox,
            shown: None,
            is_stale: false,
            size: [1, 1],
            asked_size: None,
            is_mapped: false,
            has_focus: true,
            has_pointer: false,
            steering: None,
            releases: Vec::new(),
        }
    }

    pub fn run(mut self, inbox: Receiver<Message>) -> Result<()> {
        while let Ok(first) = inbox.recv() {
            for message in [first].into_iter().chain(inbox.try_iter().take(100)) {
                match message {
                    Message::Frame => self.take_frame()?,
                    Message::Events(events) => {
                        self.hear(&events.context("the X display has gone")?)?;
                    }
                }
            }
            self.update_pointer()?;
            let is_due = self.is_mapped && std::mem::take(&mut self.is_stale);
            if let Some((picture, _)) = self.shown.as_ref().filter(|_| is_due) {
                self.desktop.paint(self.size, picture.fitted(self.size))?;
            }
            self.desktop.flush()?;
        }
        Ok(())
    }

    fn take_frame(&mut self) -> Result<()> {
        let next = self.mailbox.lock().unwrap_or_else(PoisonError::into_inner).take();
        let Some((picture, wishes)) = next else { return Ok(()) };
        let old = self.shown.as_ref().map(|(_, old)| old);
        let is_new_size = |old: &Wishes| {
            (wishes.size.is_some() && wishes.size != old.size)
                || (wishes.fills_screen && !old.fills_screen)
        };
        if old.is_none_or(is_new_size) {
            self.asked_size = Some(self.desktop.resize(picture.size)?);
        }
        self.desktop.grant(old, &wishes)?;
        (self.shown, self.is_stale) = (Some((picture, wishes)), true);
        Ok(())
    }

    /// A game that holds the pointer has it only while it has the keyboard, so the player can leave.
    fn update_pointer(&mut self) -> Result<()> {
        let Some((_, wishes)) = &self.shown else { return Ok(()) };
        let is_wanted = wishes.holds_pointer && self.has_focus && self.is_mapped;
        self.has_pointer = match (self.has_pointer, is_wanted) {
            (false, true) => self.desktop.grab_pointer()?,
            (true, false) => self.desktop.release_pointer().map(|()| false)?,
            (unchanged, _) => unchanged,
        };
        if self.has_pointer && wishes.hides_pointer {
            self.steering.get_or_insert_default().recentre(&self.desktop, self.size)
        } else {
            self.steering = None;
            Ok(())
        }
    }

    fn hear(&mut self, mut events: &[(XEvent, SequenceNumber)]) -> Result<()> {
        while let Some((event, number)) = events.split_off_first() {
            match (event, events.first()) {
                // This is how X repeats a key that is held.
                (XEvent::KeyRelease(up), Some((XEvent::KeyPress(down), _)))
                    if (up.detail, up.time) == (down.detail, down.time) => {}
                _ => self.handle(event, *number)?,
            }
        }
        Ok(())
    }

    fn handle(&mut self, event: &XEvent, number: SequenceNumber) -> Result<()> {
        match event {
            XEvent::KeyPress(it) | XEvent::KeyRelease(it) => {
                let is_down = matches!(event, XEvent::KeyPress(_));
                if let Some(key) = Key::from_code(it.detail) {
                    self.set(Input::KeyDown(key), Input::KeyUp(key), is_down);
                }
            }
            XEvent::ButtonPress(it) => {
                self.point([it.event_x, it.event_y], number);
                self.click(it.detail, true);
            }
            XEvent::ButtonRelease(it) => self.click(it.detail, false),
            XEvent::MotionNotify(it) => self.point([it.event_x, it.event_y], number),
            XEvent::ConfigureNotify(it) => self.resize([it.width, it.height]),
            XEvent::Expose(_) => self.is_stale = true,
            XEvent::MapNotify(_) => self.is_mapped = true,
            XEvent::UnmapNotify(_) => self.is_mapped = false,
            XEvent::FocusIn(it) => self.has_focus |= it.mode != NotifyMode::GRAB,
            XEvent::FocusOut(it) if it.detail != NotifyDetail::POINTER => {
                self.has_focus = false;
                // The release of what is down now will go to another window.
                std::mem::take(&mut self.releases).into_iter().for_each(|it| self.give(it));
            }
            XEvent::ClientMessage(it) if self.desktop.asks_to_close(it) => self.give(Input::Close),
            XEvent::DestroyNotify(_) => bail!("another program has destroyed it"),
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, press: Input, release: Input, is_down: bool) {
        if is_down != self.releases.contains(&release) {
            self.releases.retain(|other| *other != release);
            self.releases.extend(is_down.then_some(release));
            self.give(if is_down { press } else { release });
        }
    }

    fn click(&mut self, number: u8, is_down: bool) {
        const WHEEL: [(i8, i8); 4] = [(0, -1), (0, 1), (-1, 0), (1, 0)];
        match usize::from(number) {
            number @ 1..=3 => {
                let button = [Button::Left, Button::Middle, Button::Right][number - 1];
                self.set(Input::ButtonDown(button), Input::ButtonUp(button), is_down);
            }
            number @ 4..=7 if is_down => {
                let (right, down) = WHEEL[number - 4];
                self.give(Input::Wheel { right, down });
            }
            _ => {}
        }
    }

    fn point(&mut self, place: [i16; 2], number: SequenceNumber) {
        let Some((picture, wishes)) = &self.shown else { return };
        match self.steering.as_mut().map(|steering| steering.follow(place, number)) {
            Some([0, 0]) => {}
            Some([x, y]) => self.give(Input::MoveBy { x, y }),
            // The game would take a place for a move from the middle.
            None if wishes.holds_pointer && wishes.hides_pointer => {}
            None => {
                let [x, y] = picture.pixel_at(self.size, place);
                self.give(Input::MoveTo { x, y });
            }
        }
    }

    fn resize(&mut self, size @ [width, height]: [u16; 2]) {
        if size != self.size && self.asked_size.take() != Some(size) {
            self.give(Input::Resize { width, height });
        }
        (self.size, self.is_stale) = (size, true);
    }

    fn give(&self, input: Input) {
        // Nobody listens once the run is over.
        let _ = self.outbox.send(Event::Input(input));
    }
}
