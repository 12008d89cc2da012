//! The side of the page's back end.

use crate::Registry;

impl Registry {
    /// Declares `GL.TEXTURE_2D` and the rest.
    pub fn typescript_enums(&self) -> String {
        let member = |(name, value): (&String, _)| {
            Some(format!("{:?} = {value},\n", name.strip_prefix("GL_")?))
        };
        let members: String = self.enums.iter().filter_map(member).collect();
        format!("declare const enum GL {{\n{members}}}\n")
    }
}
