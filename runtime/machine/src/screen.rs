//! Puts the X11 server behind the kernel's sockets, as display `:0`.

mod gl;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gex_display::{ClientId, Config, Frame, Input, Notice, Server, SharedMemory};
use gex_gl::Graphics;
use gex_gl::backend::Renderer;
use gex_kernel::{Connection, Endpoint, Kernel, Service, Session};

const SOCKET: &[u8] = b"/tmp/.X11-unix/X0";

/// Whoever watches the screen. It is called on the guest's thread with the screen locked, so it
/// must not call [`Screen`] or wait for the guest.
pub trait Viewer: Send {
    /// Sees a frame. The input that it returns reaches the guest before any later reply does.
    fn frame(&mut self, kernel: &Kernel, frame: &Frame) -> Vec<Input>;

    /// Is told of a request that the server lacks, or of a client that it has dropped.
    fn warn(&mut self, message: &str);

    /// If not, what OpenGL draws is not read back, and its frames show what was there before.
    fn wants_pixels(&self) -> bool {
        true
    }

    /// Is told what OpenGL draws with, when a guest first uses it.
    fn use_renderer(&mut self, _: &Kernel, _: &Renderer) {}
}

#[derive(Clone)]
pub struct Screen(Arc<Mutex<State>>);

struct State {
    server: Server,
    connections: BTreeMap<ClientId, Connection>,
    viewer: Box<dyn Viewer>,
}

impl Screen {
    /// The value of `DISPLAY` that leads a guest here.
    pub const DISPLAY: &str = ":0";

    pub fn attach(kernel: &Kernel, config: Config, viewer: Box<dyn Viewer>) -> Self {
        let state = State { server: Server::new(config), connections: BTreeMap::new(), viewer };
        let screen = Self(Arc::new(Mutex::new(state)));
        for endpoint in [Endpoint::UnixAbstract, Endpoint::UnixPath] {
            kernel.listen(endpoint(SOCKET.into()), Arc::new(screen.clone()));
        }
        if let Some(graphics) = kernel.driver::<Graphics>() {
            graphics.show_on(Box::new(screen.clone()));
        }
        screen
    }

    /// Sends input between frames. A seeded run repeats only if a guest's thread calls this.
    pub fn inject(&self, kernel: &Kernel, inputs: impl IntoIterator<Item = Input>) {
        let mut state = self.lock_at(kernel);
        inputs.into_iter().for_each(|input| state.server.inject(input));
        state.flush();
    }

    /// Shows `look` the latest frame, if its window is still there.
    pub fn with_frame<T>(&self, look: impl FnOnce(&Frame) -> T) -> Option<T> {
        self.lock().server.frame().as_ref().map(look)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the screen and sets its clock to the guest's.
    fn lock_at(&self, kernel: &Kernel) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        state.server.set_time(kernel.monotonic().as_millis() as u64);
        state
    }
}

impl State {
    fn show_frame(&mut self, kernel: &Kernel) {
        let inputs = self.server.frame().map(|frame| self.viewer.frame(kernel, &frame));
        inputs.into_iter().flatten().for_each(|input| self.server.inject(input));
    }

    fn flush(&mut self) {
        for (client, bytes) in self.server.take_output() {
            self.connections[&client].send(&bytes);
        }
    }

    fn disconnect(&mut self, client: ClientId) {
        self.server.disconnect(client);
        if let Some(connection) = self.connections.remove(&client) {
            connection.close();
        }
        self.flush();
    }
}

impl Service for Screen {
    fn accept(&self, _: &Kernel, connection: Connection) -> Box<dyn Session> {
        let mut state = self.lock();
        let client = state.server.connect();
        match client {
            Some(client) => drop(state.connections.insert(client, connection)),
            None => {
                state.viewer.warn("an X client was turned away, as there are too many");
                connection.close();
            }
        }
        Box::new(ScreenSession { screen: self.clone(), client })
    }
}

struct ScreenSession {
    screen: Screen,
    /// Absent once the server has no such client.
    client: Option<ClientId>,
}

impl Session for ScreenSession {
    fn receive(&mut self, kernel: &Kernel, bytes: &[u8]) {
        let Some(client) = self.client else { return };
        let state = &mut *self.screen.lock_at(kernel);
        state.server.receive(client, bytes);
        while let Some(notice) = state.server.run(client, &Segments(kernel)) {
            match notice {
                Notice::Frame => state.show_frame(kernel),
                Notice::Unimplemented(name) => {
                    state.viewer.warn(&format!("the X request {name} is not implemented"));
                }
                Notice::Dropped(reason) => {
                    state.viewer.warn(&format!("an X client was dropped because {reason}"));
                    state.disconnect(client);
                    self.client = None;
                }
            }
        }
        state.flush();
    }
}

impl Drop for ScreenSession {
    fn drop(&mut self) {
        if let Some(client) = self.client {
            self.screen.lock().disconnect(client);
        }
    }
}

struct Segments<'a>(&'a Kernel);

impl SharedMemory for Segments<'_> {
    fn exists(&self, id: u32) -> bool {
        self.0.segment_size(id.cast_signed()).is_some()
    }

    fn read(&self, id: u32, offset: u64, buffer: &mut [u8]) -> bool {
        self.0.read_segment(id.cast_signed(), offset, buffer).is_ok()
    }

    fn write(&self, id: u32, offset: u64, bytes: &[u8]) -> bool {
        self.0.write_segment(id.cast_signed(), offset, bytes).is_ok()
    }
}
