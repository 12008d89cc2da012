//! The connection to the desktop, and the requests that concern the one window there.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use gex_display::Wishes;
use x11rb::connection::{Connection, SequenceNumber};
use x11rb::errors::ConnectionError;
use x11rb::image::{BitsPerPixel, Image, ImageOrder, ScanlinePad};
use x11rb::properties::WmSizeHints;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::*;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT, CURRENT_TIME, NONE};

const DEPTH: u8 = 24;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        UTF8_STRING, WM_DELETE_WINDOW, WM_PROTOCOLS, _NET_WM_NAME, _NET_WM_STATE,
        _NET_WM_STATE_FULLSCREEN,
    }
}

/// Each comes with the number of the last request that the server had handled.
pub type Events = Result<Vec<(Event, SequenceNumber)>, ConnectionError>;

pub struct Desktop {
    connection: RustConnection,
    screen: Screen,
    atoms: Atoms,
    window: Window,
    context: Gcontext,
    blank_cursor: Cursor,
}

impl Desktop {
    pub fn connect() -> Result<Self> {
        let name = std::env::var("DISPLAY").ok().filter(|name| !name.is_empty());
        let name = name.context("DISPLAY is not set; it needs an X server, or Xwayland")?;
        let (connection, screen) = x11rb::connect(Some(&name))
            .with_context(|| format!("the X display `{name}` does not answer"))?;
        let screen = connection.setup().roots[screen].clone();
        let mut visuals = screen.allowed_depths.iter().flat_map(|depth| &depth.visuals);
        let is_usual =
            |it: &Visualtype| it.visual_id == screen.root_visual && it.red_mask == 0xff_0000;
        ensure!(
            screen.root_depth == DEPTH && visuals.any(is_usual),
            "the X display `{name}` does not have 24-bit true colour"
        );
        let atoms = Atoms::new(&connection)?.reply()?;
        let [window, context, blank_cursor] = [(); 3].map(|()| connection.generate_id());
        let (window, context, blank_cursor) = (window?, context?, blank_cursor?);
        let desktop = Self { connection, screen, atoms, window, context, blank_cursor };
        desktop.create_window().and_then(|()| desktop.create_blank_cursor()).map(|()| desktop)
    }

    fn create_window(&self) -> Result<()> {
        let Self { connection, screen, atoms, window, .. } = self;
        let events = EventMask::KEY_PRESS
            | EventMask::KEY_RELEASE
            | EventMask::BUTTON_PRESS
            | EventMask::BUTTON_RELEASE
            | EventMask::POINTER_MOTION
            | EventMask::EXPOSURE
            | EventMask::STRUCTURE_NOTIFY
            | EventMask::FOCUS_CHANGE;
        let values = CreateWindowAux::new().event_mask(events);
        let (depth, class, visual) =
            (COPY_DEPTH_FROM_PARENT, WindowClass::INPUT_OUTPUT, COPY_FROM_PARENT);
        connection.create_window(
            depth,
            *window,
            screen.root,
            0,
            0,
            1,
            1,
            0,
            class,
            visual,
            &values,
        )?;
        connection.create_gc(self.context, *window, &CreateGCAux::new())?;
        self.set_atoms(atoms.WM_PROTOCOLS, &[atoms.WM_DELETE_WINDOW])?;
        self.set_text(AtomEnum::WM_CLASS, AtomEnum::STRING, "gex\0gex\0")
    }

    fn create_blank_cursor(&self) -> Result<()> {
        let connection = &self.connection;
        let mask = PixmapWrapper::create_pixmap(connection, 1, self.window, 1, 1)?;
        let (mask, zero) = (mask.pixmap(), CreateGCAux::new().foreground(0));
        let eraser = GcontextWrapper::create_gc(connection, mask, &zero)?;
        connection.poly_point(CoordMode::ORIGIN, mask, eraser.gcontext(), &[Point::default()])?;
        connection.create_cursor(self.blank_cursor, mask, mask, 0, 0, 0, 0, 0, 0, 0, 0)?;
        Ok(())
    }

    fn set_atoms(&self, name: Atom, atoms: &[Atom]) -> Result<()> {
        self.connection.change_property32(
            PropMode::REPLACE,
            self.window,
            name,
            AtomEnum::ATOM,
            atoms,
        )?;
        Ok(())
    }

    fn set_text(&self, name: impl Into<Atom>, kind: impl Into<Atom>, text: &str) -> Result<()> {
        self.connection.change_property8(
            PropMode::REPLACE,
            self.window,
            name,
            kind,
            text.as_bytes(),
        )?;
        Ok(())
    }

    pub fn screen_size(&self) -> [u16; 2] {
        [self.screen.width_in_pixels, self.screen.height_in_pixels]
    }

    /// Waits for an event, and takes any that came with it.
    pub fn await_events(&self) -> Events {
        let mut events = vec![self.connection.wait_for_event_with_sequence()?];
        loop {
            // If the key is only repeating, its next press comes before this reply does.
            if matches!(events.last(), Some((Event::KeyRelease(_), _))) {
                self.connection.get_input_focus()?.reply_unchecked()?;
            }
            match self.connection.poll_for_event_with_sequence()? {
                Some(event) => events.push(event),
                None => return Ok(events),
            }
        }
    }

    pub fn asks_to_close(&self, message: &ClientMessageEvent) -> bool {
        message.type_ == self.atoms.WM_PROTOCOLS
            && message.data.as_data32()[0] == self.atoms.WM_DELETE_WINDOW
    }

    /// Passes on the wishes that have changed. The first show the window.
    pub fn grant(&self, old: Option<&Wishes>, new: &Wishes) -> Result<()> {
        let Self { connection, atoms, window, .. } = self;
        if old.is_none_or(|old| old.title != new.title) {
            let title = if new.title.is_empty() { "gex" } else { &new.title };
            self.set_text(AtomEnum::WM_NAME, atoms.UTF8_STRING, title)?;
            self.set_text(atoms._NET_WM_NAME, atoms.UTF8_STRING, title)?;
        }
        // A window that the game keeps at one size is scaled instead, so only the least is passed on.
        let least = self.within_screen(new.size_limits[0]);
        if old.is_none_or(|old| old.size_limits != new.size_limits) {
            let min_size = Some((least[0].into(), least[1].into()));
            WmSizeHints { min_size, ..WmSizeHints::new() }.set_normal_hints(connection, *window)?;
        }
        if old.is_some_and(|old| old.fills_screen != new.fills_screen) {
            let data = [new.fills_screen.into(), atoms._NET_WM_STATE_FULLSCREEN, 0, 1, 0];
            let message = ClientMessageEvent::new(32, *window, atoms._NET_WM_STATE, data);
            let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
            connection.send_event(false, self.screen.root, to_manager, message)?;
        }
        if old.is_none_or(|old| old.hides_pointer != new.hides_pointer) {
            let cursor = if new.hides_pointer { self.blank_cursor } else { NONE };
            let values = ChangeWindowAttributesAux::new().cursor(cursor);
            connection.change_window_attributes(*window, &values)?;
        }
        if old.is_none() {
            let state = new.fills_screen.then_some(atoms._NET_WM_STATE_FULLSCREEN);
            self.set_atoms(atoms._NET_WM_STATE, state.as_slice())?;
            connection.map_window(*window)?;
        }
        Ok(())
    }

    /// Asks for the nearest size that the screen holds, and returns that.
    pub fn resize(&self, size: [u16; 2]) -> Result<[u16; 2]> {
        let size @ [width, height] = self.within_screen(size);
        let values = ConfigureWindowAux::new().width(u32::from(width)).height(u32::from(height));
        self.connection.configure_window(self.window, &values)?;
        Ok(size)
    }

    fn within_screen(&self, size: [u16; 2]) -> [u16; 2] {
        [0, 1].map(|axis| size[axis].min(self.screen_size()[axis]))
    }

    pub fn paint(&self, [width, height]: [u16; 2], pixels: Vec<u8>) -> Result<()> {
        let (pad, bits, order) = (ScanlinePad::Pad32, BitsPerPixel::B32, ImageOrder::LsbFirst);
        let image = Image::new(width, height, pad, DEPTH, bits, order, Cow::Owned(pixels))?;
        let image = image.native(self.connection.setup())?;
        image.put(&self.connection, self.window, self.context, 0, 0)?;
        Ok(())
    }

    /// Keeps the pointer in the window, unless another program has it. Says whether it does.
    pub fn grab_pointer(&self) -> Result<bool> {
        let (window, mode) = (self.window, GrabMode::ASYNC);
        let events =
            EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE | EventMask::POINTER_MOTION;
        let grab = self.connection.grab_pointer(
            false,
            window,
            events,
            mode,
            mode,
            window,
            NONE,
            CURRENT_TIME,
        )?;
        Ok(grab.reply()?.status == GrabStatus::SUCCESS)
    }

    pub fn release_pointer(&self) -> Result<()> {
        self.connection.ungrab_pointer(CURRENT_TIME)?;
        Ok(())
    }

    pub fn warp_pointer(&self, [x, y]: [i16; 2]) -> Result<SequenceNumber> {
        Ok(self.connection.warp_pointer(NONE, self.window, 0, 0, 0, 0, x, y)?.sequence_number())
    }

    pub fn flush(&self) -> Result<()> {
        Ok(self.connection.flush()?)
    }
}
