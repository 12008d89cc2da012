//! Steering by the mouse. The desktop's pointer is put back in the middle of the window after each
//! move, so that it never meets an edge, and the game is told how far it went.

use anyhow::Result;
use x11rb::connection::SequenceNumber;

use crate::desktop::Desktop;

#[derive(Default)]
pub struct Steering {
    /// Where the pointer was last seen.
    last: Option<[i16; 2]>,
    /// The request that moves it back, and where to, until an event shows that it has been handled.
    warp: Option<(SequenceNumber, [i16; 2])>,
}

impl Steering {
    /// Takes the place and the number of a motion event, and says how far the player has moved.
    pub fn follow(&mut self, place: [i16; 2], number: SequenceNumber) -> [i16; 2] {
        let warped = self.warp.take_if(|(request, _)| *request <= number).map(|(_, to)| to);
        let from = warped.or(self.last).unwrap_or(place);
        self.last = Some(place);
        [0, 1].map(|axis| place[axis].saturating_sub(from[axis]))
    }

    pub fn recentre(&mut self, desktop: &Desktop, window: [u16; 2]) -> Result<()> {
        let middle = window.map(|length| (length / 2).cast_signed());
        if self.warp.is_none() && self.last != Some(middle) {
            self.warp = Some((desktop.warp_pointer(middle)?, middle));
        }
        Ok(())
    }
}
