//! A `finally` holds off aborts, at the price of two atomic operations. One that cannot be aborted
//! anyway, as at the end of most `foreach` loops, does without.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use crate::ir::{Act, Function, Stmt};
use crate::mono::helper;

/// A block, and a statement in it.
type Place = (usize, usize);

pub fn drop_needless_protection(function: &mut Function) {
    let mut needless = BTreeSet::new();
    for (node, block) in function.blocks.iter().enumerate() {
        for (index, statement) in block.statements.iter().enumerate() {
            if calls(statement, helper::begin_finally)
                && let Some(ends) = quiet_ends(function, (node, index + 1))
            {
                needless.extend(ends.into_iter().chain([(node, index)]));
            }
        }
    }
    for (node, index) in needless.into_iter().rev() {
        function.blocks[node].statements.remove(index);
    }
}

fn calls(statement: &Stmt, helper: u64) -> bool {
    matches!(statement, Stmt::Action(action) if matches!(action.act, Act::Runtime(it, _) if it == helper))
}

fn is_quiet(statement: &Stmt) -> bool {
    match statement {
        Stmt::Action(_) | Stmt::When(..) => false,
        // After a `catch` within the handler, the interpreter would end a protection never begun.
        Stmt::CheckNull(_, site) | Stmt::FailIf(_, site) => !site.is_protected,
        _ => true,
    }
}

/// Where a handler ends, if all on the way is quiet.
fn quiet_ends(function: &Function, start: Place) -> Option<Vec<Place>> {
    let (mut work, mut seen, mut ends) = (Vec::from([start]), BTreeSet::new(), Vec::new());
    while let Some((node, first)) = work.pop() {
        let block = &function.blocks[node];
        let mut rest = block.statements.iter().enumerate().skip(first);
        match rest.find(|(_, statement)| !is_quiet(statement)) {
            Some((index, statement)) if calls(statement, helper::end_finally) => {
                ends.push((node, index))
            }
            Some(_) => return None,
            None => {
                work.extend(block.exit.successors().filter(|&it| seen.insert(it)).map(|it| (it, 0)))
            }
        }
    }
    Some(ends)
}
