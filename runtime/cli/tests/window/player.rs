//! A desktop of the test's own, and a player who sits at it.

use std::io::{BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::*;
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::{CURRENT_TIME, NONE};

use crate::xvfb::{self, Process};

const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "{what} never came"),
        }
        thread::sleep(Duration::from_millis(10));
    }
}

pub struct Player {
    gex: Process,
    pub xvfb: Process,
    /// All that gex and the game print.
    lines: Receiver<String>,
    desktop: RustConnection,
    root: Window,
    window: Window,
}

impl Player {
    /// Starts a desktop with no window manager, and `gex` on it. Waits for its window.
    pub fn start(mut gex: Command) -> Self {
        let (xvfb, display) = xvfb::start();
        let (desktop, _) = x11rb::connect(Some(&display)).unwrap();
        let root = desktop.setup().roots[0].root;

        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), mpsc::channel());
        gex.env("DISPLAY", display).stdout(writer.try_clone().unwrap()).stderr(writer);
        let gex = Process(gex.stdin(Stdio::null()).spawn().unwrap());
        thread::spawn(move || {
            let lines = BufReader::new(reader).lines().map(Result::unwrap);
            lines.inspect(|line| println!("{line}")).try_for_each(|line| sender.send(line))
        });
        let window = eventually("the window", || {
            let window = *desktop.query_tree(root).unwrap().reply().unwrap().children.first()?;
            let state = desktop.get_window_attributes(window).unwrap().reply().unwrap().map_state;
            (state == MapState::VIEWABLE).then_some(window)
        });
        let player = Self { gex, xvfb, lines, desktop, root, window };
        player.set_focus(true);
        player
    }

    /// Waits for a line that starts so, and returns those before it.
    #[track_caller]
    pub fn hears(&self, start: &str) -> Vec<String> {
        self.desktop.flush().unwrap();
        let next =
            || self.lines.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("`{start}` never came"));
        std::iter::repeat_with(next).take_while(|line| !line.starts_with(start)).collect()
    }

    fn fake(&self, kind: u8, detail: u8, [x, y]: [i16; 2]) {
        self.desktop.xtest_fake_input(kind, detail, 0, NONE, x, y, 0).unwrap().check().unwrap();
    }

    pub fn key(&self, code: Keycode, is_down: bool) {
        self.fake(if is_down { KEY_PRESS_EVENT } else { KEY_RELEASE_EVENT }, code, [0; 2]);
    }

    pub fn tap(&self, code: Keycode) {
        [true, false].into_iter().for_each(|is_down| self.key(code, is_down));
    }

    pub fn click(&self, button: u8) {
        self.fake(BUTTON_PRESS_EVENT, button, [0; 2]);
        self.fake(BUTTON_RELEASE_EVENT, button, [0; 2]);
    }

    /// The window is in the screen's corner.
    pub fn move_to(&self, place: [i16; 2]) {
        self.fake(MOTION_NOTIFY_EVENT, 0, place);
    }

    pub fn move_by(&self, distance: [i16; 2]) {
        self.fake(MOTION_NOTIFY_EVENT, 1, distance);
    }

    pub fn pointer(&self) -> [i16; 2] {
        let pointer = self.desktop.query_pointer(self.root).unwrap().reply().unwrap();
        [pointer.root_x, pointer.root_y]
    }

    pub fn set_focus(&self, is_on_window: bool) {
        let focus = if is_on_window { self.window } else { NONE };
        self.desktop
            .set_input_focus(InputFocus::NONE, focus, CURRENT_TIME)
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn resize(&self, width: u32, height: u32) {
        let size = ConfigureWindowAux::new().width(width).height(height);
        self.desktop.configure_window(self.window, &size).unwrap().check().unwrap();
    }

    pub fn size(&self) -> [u16; 2] {
        let geometry = self.desktop.get_geometry(self.window).unwrap().reply().unwrap();
        [geometry.width, geometry.height]
    }

    /// The colours along a row of the window, each with how many pixels have it. Green is left out.
    pub fn row(&self, y: i16) -> Vec<(u32, usize)> {
        let image = self.desktop.get_image(
            ImageFormat::Z_PIXMAP,
            self.window,
            0,
            y,
            self.size()[0],
            1,
            0xff_00ff,
        );
        let bytes = image.unwrap().reply().unwrap().data;
        let runs = bytes.as_chunks().0.chunk_by(|one, next| one == next);
        runs.map(|run| (u32::from_le_bytes(run[0]), run.len())).collect()
    }

    #[track_caller]
    pub fn sees(&self, y: i16, row: &[(u32, usize)]) {
        eventually(&format!("the row {row:x?}"), || (self.row(y) == row).then_some(()));
    }

    fn atom(&self, name: &str) -> Atom {
        self.desktop.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    pub fn title(&self) -> String {
        let title =
            self.desktop.get_property(false, self.window, self.atom("_NET_WM_NAME"), NONE, 0, 99);
        String::from_utf8(title.unwrap().reply().unwrap().value).unwrap()
    }

    /// As a window manager does it.
    pub fn close(&self) {
        let data = [self.atom("WM_DELETE_WINDOW"), 0, 0, 0, 0];
        let message = ClientMessageEvent::new(32, self.window, self.atom("WM_PROTOCOLS"), data);
        self.desktop
            .send_event(false, self.window, EventMask::NO_EVENT, message)
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the end of gex", || self.gex.0.try_wait().unwrap())
    }
}
