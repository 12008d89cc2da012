//! `--trace mono`: a line for each call to an adapter, when it ends.

use super::read_string;
use crate::thread::{Guest, Stop};
use crate::{Engine, Platform};
use gex_provider::{Export, Frame};

pub(super) fn traced<E: Engine>(
    guest: &mut Guest<E>,
    provider: usize,
    export: Export,
    call: impl FnOnce(&mut Guest<E>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let (thread, cpu) = guest.parts();
    if !thread.machine.settings.trace_calls {
        return call(guest);
    }
    let (machine, space, tid) = (thread.machine.clone(), thread.space.clone(), thread.task.tid());
    let (name, prototype) = machine.providers[provider].describe(export);
    let read = |address| read_string(&space.memory, address);
    let mut frame = Frame::from_arguments(cpu);
    let arguments = prototype.map_or("...".into(), |known| known.arguments(&frame, read));

    let outcome = call(guest);
    frame.take_results(guest.parts().1);
    let ending = match (outcome, prototype) {
        (Ok(()), Some(known)) => known.result(&frame, read),
        (Ok(()), None) => " does nothing".into(),
        (Err(Stop::Abandoned), _) => " threw".into(),
        (Err(_), _) => " = ?".into(),
    };
    machine.platform.report(&format!("[{tid}] {name}({arguments}){ending}"));
    outcome
}
