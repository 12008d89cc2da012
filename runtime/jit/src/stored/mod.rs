//! A function in a form that another run can use, where every address is different.
//!
//! All that the compiler knows of a method, it has asked of Mono. So a function is stored with a
//! [`transcript`] of those questions, and with a handle's number in place of each handle. A later run
//! asks them again, of its own method. If the answers agree, the compiler could have written this
//! same function there, and the handles that came with the answers fill its gaps.

mod questions;
mod transcript;

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

pub use self::questions::Question;
use self::transcript::Exchange;
pub use self::transcript::Transcript;
use crate::emit::{Body, Item};
use crate::mono::{self, Method, Position, SEEN_MANY, Scope, Unit};

const VERSION: u8 = 1;

/// It has the slots of the provider's helpers, so only the build that wrote it can read it.
#[derive(Deserialize, Serialize)]
struct Stored {
    version: u8,
    loop_start: Option<usize>,
    exchanges: Vec<Exchange>,
    /// A caller comes before what is inlined into it. Their numbers start at 1.
    scopes: Vec<Scope>,
    body: Body,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Fit {
    No,
    /// Something that the function relies on has yet to run.
    NotYet,
    Yes,
}

pub fn write(unit: &Unit) -> Option<Vec<u8>> {
    let (transcript, body) = mono::transcribe(Transcript::new(unit.method), || crate::body(unit));
    let (mut body, mut scopes) = (body.ok()?, Vec::new());
    let number = |handle| transcript.number_of(handle);
    let addresses: Vec<_> =
        [0].into_iter().chain(transcript.scopes.iter().map(|it| it.address())).collect();
    let renumbered = |position: Position| {
        let scope = addresses.iter().position(|&address| address == position.scope())?;
        Some(position.in_scope(scope as u64))
    };
    for mut scope in transcript.scopes.iter().map(|&scope| scope.clone()) {
        (scope.method, scope.caller) = (Method(number(scope.method.0)?), renumbered(scope.caller)?);
        scopes.push(scope);
    }
    for item in &mut body.items {
        match item {
            Item::Handle(handle) | Item::CallMethod(Some(Method(handle))) => {
                *handle = number(*handle)?
            }
            Item::Position(position) => *position = renumbered(*position)?,
            _ => {}
        }
    }
    let (loop_start, exchanges) = (unit.loop_start(), transcript.into_exchanges()?);
    postcard::to_allocvec(&Stored { version: VERSION, loop_start, exchanges, scopes, body }).ok()
}

/// A hot method does not wait for a call to have had a target.
pub fn read(unit: &Unit, bytes: &[u8], is_hot: bool) -> Result<Body, Fit> {
    let stored: Stored = postcard::from_bytes(bytes).map_err(|_| Fit::No)?;
    if (stored.version, stored.loop_start) != (VERSION, unit.loop_start()) {
        return Err(Fit::No);
    }
    let handles = transcript::replay(&stored.exchanges, unit.method, is_hot)?;
    bind(stored.body, stored.scopes, &handles).ok_or(Fit::No)
}

/// A handle that is absent is only in code behind a check for it. What stands in for it fails that check.
fn bind(mut body: Body, scopes: Vec<Scope>, handles: &[Option<u64>]) -> Option<Body> {
    let found = |number: u64| handles.get(number as usize).copied();
    let handle = |number| Some(found(number)?.unwrap_or(SEEN_MANY));
    let placed = |position: Position, addresses: &[u64]| {
        Some(position.in_scope(*addresses.get(position.scope() as usize)?))
    };
    let mut addresses = Vec::from([0]);
    for mut scope in scopes {
        (scope.method, scope.caller) =
            (Method(handle(scope.method.0)?), placed(scope.caller, &addresses)?);
        addresses.push(scope.leak().address());
    }
    for item in &mut body.items {
        match item {
            Item::Handle(number) => *number = handle(*number)?,
            Item::CallMethod(method @ Some(_)) => *method = found((*method)?.0)?.map(Method),
            Item::Position(position) => *position = placed(*position, &addresses)?,
            _ => {}
        }
    }
    Some(body)
}
