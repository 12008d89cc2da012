//! What a context says of itself, in guest memory that lasts as long as the process.

use super::Run;
use crate::backend::{Description, Profile, Version};
use crate::call::{INVALID_ENUM, INVALID_VALUE, Result, require};
use crate::enums::*;
use crate::table::EXTENSIONS;

/// Each by its address.
pub struct Strings {
    named: [(u32, u64); 6],
    pub extensions: Vec<u64>,
}

impl Run<'_> {
    pub fn get_string(&mut self, name: u32) -> Result<u64> {
        require(name != GL_EXTENSIONS || self.target.profile != Profile::Core, INVALID_ENUM)?;
        self.strings()?.named.iter().find(|it| it.0 == name).map(|it| it.1).ok_or(INVALID_ENUM)
    }

    pub fn get_extension(&mut self, name: u32, index: u32) -> Result<u64> {
        require(name == GL_EXTENSIONS, INVALID_ENUM)?;
        self.strings()?.extensions.get(index as usize).copied().ok_or(INVALID_VALUE)
    }

    pub fn strings(&mut self) -> Result<&Strings> {
        let strings = self.state.strings.take().map_or_else(|| self.publish_strings(), Ok)?;
        Ok(self.state.strings.insert(strings))
    }

    fn publish_strings(&mut self) -> Result<Strings> {
        let Description { vendor, renderer, mut extensions } = self.target.driver.describe();
        extensions.retain(|name| EXTENSIONS.binary_search(&&**name).is_ok());
        let (version, language) = versions(self.target.profile, self.target.version);

        let mut bytes = Vec::new();
        let mut add = |text: &str| {
            bytes.extend(text.bytes().chain([0]));
            (bytes.len() - text.len() - 1) as u64
        };
        let named = [
            (GL_VENDOR, add(&vendor)),
            (GL_RENDERER, add(&renderer)),
            (GL_VERSION, add(&version)),
            (GL_SHADING_LANGUAGE_VERSION, add(&language)),
            (GL_EXTENSIONS, add(&(extensions.join(" ") + " "))),
            (GL_PROGRAM_ERROR_STRING_ARB, add("")),
        ];
        let extensions: Vec<_> = extensions.iter().map(|name| add(name)).collect();
        let start = self.guest.allocate(bytes.len() as u64)?;
        self.guest.write(start, &bytes)?;
        Ok(Strings {
            named: named.map(|(name, offset)| (name, start + offset)),
            extensions: extensions.into_iter().map(|offset| start + offset).collect(),
        })
    }
}

/// Of OpenGL and of its shading language.
fn versions(profile: Profile, version @ Version(major, minor): Version) -> (String, String) {
    let language = match (profile, version) {
        (Profile::Es, Version(2, _)) => "1.00".into(),
        (Profile::Es, _) | (_, Version(4.., _) | Version(3, 3)) => format!("{major}.{minor}0"),
        (_, Version(3, _)) => format!("1.{}0", minor + 3),
        _ => format!("1.{}0", minor + 1),
    };
    match profile {
        Profile::Compatibility => {
            (format!("{major}.{minor} (Compatibility Profile) gex"), language)
        }
        Profile::Core => (format!("{major}.{minor} (Core Profile) gex"), language),
        Profile::Es => {
            (format!("OpenGL ES {major}.{minor} gex"), format!("OpenGL ES GLSL ES {language}"))
        }
    }
}
