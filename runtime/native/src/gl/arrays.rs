//! Vertex arrays that are enabled but have no buffer. A driver would take such an array's offset
//! for an address of gex's own, so they are switched off around each draw.
//!
//! The driver itself is asked, since there are too many ways to get there for the decoder to vouch
//! that it has followed them all.

use gex_gl::Function::*;
use gex_gl::backend::Profile;
use gex_gl::enums::*;

use super::context::EglContext;

const FIXED: [(u32, u32); 7] = [
    (GL_COLOR_ARRAY, GL_COLOR_ARRAY_BUFFER_BINDING),
    (GL_EDGE_FLAG_ARRAY, GL_EDGE_FLAG_ARRAY_BUFFER_BINDING),
    (GL_FOG_COORD_ARRAY, GL_FOG_COORD_ARRAY_BUFFER_BINDING),
    (GL_INDEX_ARRAY, GL_INDEX_ARRAY_BUFFER_BINDING),
    (GL_NORMAL_ARRAY, GL_NORMAL_ARRAY_BUFFER_BINDING),
    (GL_SECONDARY_COLOR_ARRAY, GL_SECONDARY_COLOR_ARRAY_BUFFER_BINDING),
    (GL_VERTEX_ARRAY, GL_VERTEX_ARRAY_BUFFER_BINDING),
];

#[derive(Clone, Copy)]
pub enum Loose {
    Generic(u32),
    Fixed(u32),
    TextureCoordinates(u32),
}

impl EglContext {
    /// Gives nothing inside `glBegin`, where nothing may be drawn either.
    pub fn find_loose(&mut self) -> Option<Vec<Loose>> {
        let mut loose = Vec::new();
        for index in 0..self.integer(GL_MAX_VERTEX_ATTRIBS)? {
            let mut get = |state| self.query(GetVertexAttribiv, &[index, state]);
            if get(GL_VERTEX_ATTRIB_ARRAY_ENABLED)? != 0
                && get(GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING)? == 0
            {
                loose.push(Loose::Generic(index));
            }
        }
        if self.profile == Profile::Compatibility {
            let fixed =
                FIXED.into_iter().filter(|&(switch, binding)| self.is_loose(switch, binding));
            loose.extend(fixed.map(|(switch, _)| Loose::Fixed(switch)));
            let selected = self.integer(GL_CLIENT_ACTIVE_TEXTURE)?;
            for unit in GL_TEXTURE0..GL_TEXTURE0 + self.integer(GL_MAX_TEXTURE_COORDS)? {
                self.call_plainly(ClientActiveTexture, &[unit]);
                if self.is_loose(GL_TEXTURE_COORD_ARRAY, GL_TEXTURE_COORD_ARRAY_BUFFER_BINDING) {
                    loose.push(Loose::TextureCoordinates(unit));
                }
            }
            self.call_plainly(ClientActiveTexture, &[selected]);
        }
        Some(loose)
    }

    fn is_loose(&mut self, switch: u32, binding: u32) -> bool {
        self.call_plainly(IsEnabled, &[switch]) as u8 != 0 && self.integer(binding) == Some(0)
    }

    pub fn switch(&mut self, arrays: &[Loose], is_on: bool) {
        let (generic, fixed) = match is_on {
            true => (EnableVertexAttribArray, EnableClientState),
            false => (DisableVertexAttribArray, DisableClientState),
        };
        for &array in arrays {
            match array {
                Loose::Generic(index) => self.call_plainly(generic, &[index]),
                Loose::Fixed(switch) => self.call_plainly(fixed, &[switch]),
                Loose::TextureCoordinates(unit) => {
                    let selected = self.integer(GL_CLIENT_ACTIVE_TEXTURE).unwrap_or(GL_TEXTURE0);
                    self.call_plainly(ClientActiveTexture, &[unit]);
                    self.call_plainly(fixed, &[GL_TEXTURE_COORD_ARRAY]);
                    self.call_plainly(ClientActiveTexture, &[selected])
                }
            };
        }
    }
}
