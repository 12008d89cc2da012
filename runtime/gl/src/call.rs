//! One call in a batch, and how it can fail.

use std::fmt;

use crate::enums::*;
use crate::table::SIGNATURES;
use crate::{Function, Role, Signature};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// A GL error.
    Error(u32),
    /// A pointer to memory that is not the guest's.
    Wild(u64),
}

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) const INVALID_ENUM: Failure = Failure::Error(GL_INVALID_ENUM);
pub(crate) const INVALID_VALUE: Failure = Failure::Error(GL_INVALID_VALUE);
pub(crate) const INVALID_OPERATION: Failure = Failure::Error(GL_INVALID_OPERATION);
pub(crate) const OUT_OF_MEMORY: Failure = Failure::Error(GL_OUT_OF_MEMORY);

pub(crate) fn require(condition: bool, otherwise: Failure) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// A count or a size, which may not be negative. A driver that takes only its low half gets no more.
pub(crate) fn count(word: u64) -> Result<u64> {
    require(word.cast_signed() >= 0, INVALID_VALUE).map(|()| word)
}

pub(crate) fn error_name(error: u32) -> String {
    let name = match error {
        GL_INVALID_ENUM => "GL_INVALID_ENUM",
        GL_INVALID_VALUE => "GL_INVALID_VALUE",
        GL_INVALID_OPERATION => "GL_INVALID_OPERATION",
        GL_STACK_OVERFLOW => "GL_STACK_OVERFLOW",
        GL_STACK_UNDERFLOW => "GL_STACK_UNDERFLOW",
        GL_OUT_OF_MEMORY => "GL_OUT_OF_MEMORY",
        GL_INVALID_FRAMEBUFFER_OPERATION => "GL_INVALID_FRAMEBUFFER_OPERATION",
        _ => return format!("the error {error:#x}"),
    };
    name.into()
}

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub signature: &'static Signature,
    /// One for each parameter.
    pub words: &'a [u64],
}

impl<'a> Call<'a> {
    pub fn new(function: Function, words: &'a [u64]) -> Self {
        Self { signature: function.signature(), words }
    }

    /// Takes the first call from a batch, unless that is over or malformed.
    pub fn take(batch: &mut &'a [u64]) -> Option<Self> {
        let signature = SIGNATURES.get(usize::try_from(*batch.split_off_first()?).ok()?)?;
        Some(Self { signature, words: batch.split_off(..signature.parameters.len())? })
    }

    pub fn function(self) -> Function {
        self.signature.function
    }

    /// The argument for the parameter of that name, if the command has one.
    pub fn get(self, name: &str) -> Option<u64> {
        Some(self.words[self.signature.parameters.iter().position(|it| it.0 == name)?])
    }

    /// The same as a 32-bit value, or 0.
    pub fn uint(self, name: &str) -> u32 {
        self.get(name).unwrap_or(0) as u32
    }

    /// The same as a 32-bit count.
    pub fn count(self, name: &str, otherwise: u64) -> Result<u64> {
        self.get(name).map_or(Ok(otherwise), |word| count(word as i32 as u64))
    }

    pub fn first(self) -> u32 {
        self.words[0] as u32
    }

    pub fn last(self) -> u64 {
        self.words[self.words.len() - 1]
    }
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = |(&(name, role), &word): (&(&str, Role), &u64)| match role {
            Role::Float => format!("{name}={}", f32::from_bits(word as u32)),
            Role::Double => format!("{name}={}", f64::from_bits(word)),
            Role::Integer | Role::Name(_) if word.cast_signed() < GL_NEVER.into() => {
                format!("{name}={}", word.cast_signed())
            }
            _ => format!("{name}={word:#x}"),
        };
        let arguments: Vec<_> =
            self.signature.parameters.iter().zip(self.words).map(argument).collect();
        write!(f, "{}({})", self.signature.name, arguments.join(", "))
    }
}
