//! Puts the scripted peer on the guest's loopback.

use std::sync::{Mutex, PoisonError};

use gex_kernel::{Connection, Kernel, Service, Session};

use super::Director;
use super::player::Player;
use crate::peer::{Output, Peer, Script};

pub struct PeerService {
    director: Director,
    /// The first connection takes it.
    peer: Mutex<Option<Peer>>,
}

impl PeerService {
    pub(super) fn new(director: Director, script: &Script) -> Self {
        Self { director, peer: Mutex::new(Some(Peer::new(script))) }
    }
}

impl Service for PeerService {
    fn accept(&self, kernel: &Kernel, connection: Connection) -> Box<dyn Session> {
        let peer = self.peer.lock().unwrap_or_else(PoisonError::into_inner).take();
        if peer.is_none() {
            connection.close();
        }
        let mut session = PeerSession { director: self.director.clone(), connection, peer };
        session.receive(kernel, &[]);
        Box::new(session)
    }
}

struct PeerSession {
    director: Director,
    connection: Connection,
    /// Absent once its script is over.
    peer: Option<Peer>,
}

impl Session for PeerSession {
    fn receive(&mut self, kernel: &Kernel, bytes: &[u8]) {
        let Some(peer) = &mut self.peer else { return };
        for output in self.director.act(kernel, |_| peer.advance(bytes)) {
            match output {
                Output::Send(bytes) => self.connection.send(&bytes),
                Output::Message(bytes) => {
                    self.director.tell(kernel, |player| player.note_message(&bytes))
                }
            }
        }
        if self.peer.take_if(|peer| peer.is_finished()).is_some() {
            self.director.tell(kernel, Player::note_peer_finished);
        }
    }
}
