//! Puts the PulseAudio server behind the kernel's sockets.

use std::sync::{Arc, Mutex};

use gex_kernel::{Connection, Endpoint, Kernel, Service, Session, SoundCard};
use gex_sound::Mixer;
use gex_sound::pulse::Client;

use crate::lock;

/// Where libpulse looks for a server that the whole system shares. One is a link to the other,
/// in a root that has the link.
const SOCKETS: [&str; 2] = ["/run/pulse/native", "/var/run/pulse/native"];

/// Each may hold the start of a long packet.
const MOST_CLIENTS: usize = 64;

pub struct PulseAudio {
    /// Each session holds a clone.
    tickets: Arc<()>,
}

impl PulseAudio {
    /// The value of `PULSE_SERVER` that leads a guest here. One with no such variable finds its way.
    pub const SERVER: &str = "unix:/run/pulse/native";

    pub fn attach(kernel: &Kernel) {
        let server = Arc::new(Self { tickets: Arc::default() });
        for socket in SOCKETS {
            kernel.listen(Endpoint::UnixPath(socket.into()), server.clone());
        }
    }
}

impl Service for PulseAudio {
    fn accept(&self, kernel: &Kernel, connection: Connection) -> Box<dyn Session> {
        if Arc::strong_count(&self.tickets) > MOST_CLIENTS {
            connection.close();
        }
        let link = Link { card: kernel.sound_card(), connection, client: Mutex::default() };
        Box::new(PulseSession { link: Arc::new(link), _ticket: self.tickets.clone() })
    }
}

struct Link {
    card: SoundCard,
    connection: Connection,
    client: Mutex<Client>,
}

impl Link {
    /// Lets the client's side of the server act, and sends what comes of it, now and later.
    fn act(self: &Arc<Self>, action: impl FnOnce(&mut Client, &mut Mixer)) {
        let (mut client, mut mixer) = (lock(&self.client), self.card.mixer());
        action(&mut client, &mut mixer);
        let next = client.update(&mut mixer);
        self.connection.send(&client.take_output());
        if let Some(moment) = next {
            let link = Arc::downgrade(self);
            self.connection.remind(moment, move || {
                link.upgrade().into_iter().for_each(|link| link.act(nothing));
            });
        }
    }
}

fn nothing(_: &mut Client, _: &mut Mixer) {}

struct PulseSession {
    link: Arc<Link>,
    _ticket: Arc<()>,
}

impl Session for PulseSession {
    fn receive(&mut self, kernel: &Kernel, bytes: &[u8]) {
        self.link.act(|client, mixer| {
            if client.receive(mixer, kernel.realtime(), bytes).is_err() {
                client.disconnect(mixer);
                self.link.connection.close();
            }
        });
    }
}

impl Drop for PulseSession {
    fn drop(&mut self) {
        self.link.act(Client::disconnect);
    }
}
