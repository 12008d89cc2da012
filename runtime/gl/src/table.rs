//! Every command that is served, as the build script has it from the registry.

use crate::role::{Class, Class::*, Kind, Kind::*, Length::*, Role, Role::*};

include!(concat!(env!("OUT_DIR"), "/table.rs"));

pub mod enums {
    include!(concat!(env!("OUT_DIR"), "/enums.rs"));
}

pub struct Signature {
    pub function: Function,
    /// With `gl`. An extension's command goes by the core one's name, if there is one.
    pub name: &'static str,
    pub class: Class,
    pub has_result: bool,
    /// By the registry's names.
    pub parameters: &'static [(&'static str, Role)],
}

impl Function {
    /// Each function as a `usize` is below this.
    pub const COUNT: usize = SIGNATURES.len();

    pub fn all() -> impl Iterator<Item = Self> {
        SIGNATURES.iter().map(|signature| signature.function)
    }

    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }
}
