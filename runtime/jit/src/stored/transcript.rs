//! The questions that went into one function, in order, with no address in them.
//!
//! Handles are numbered as they first come in an answer. One that comes again keeps its number, and has
//! to come again in a replay too.
//!
//! A call's target is only a guess, which the code checks. If the replaying run has none for that
//! call, the handle is *absent*, and so is all that would have been learned from it.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::questions::Answer;
use super::{Fit, Question};
use crate::mono::{Method, SEEN_MANY, Scope, layout};

/// It has numbers in place of handles.
#[derive(Deserialize, Serialize)]
pub struct Exchange {
    question: Question,
    subject: u64,
    facts: Vec<u8>,
    handles: Vec<u64>,
}

pub struct Transcript {
    numbers: BTreeMap<u64, u64>,
    asked: BTreeSet<(Question, u64)>,
    /// There are none once a question could not be noted.
    exchanges: Option<Vec<Exchange>>,
    pub scopes: Vec<&'static Scope>,
}

/// The handles that are known without asking.
fn given(method: Method) -> [u64; 4] {
    [0, method.0, layout::answers, layout::interruption_flag]
}

impl Transcript {
    pub fn new(method: Method) -> Self {
        let numbers = given(method).into_iter().zip(0..).collect();
        Self { numbers, asked: BTreeSet::new(), exchanges: Some(Vec::new()), scopes: Vec::new() }
    }

    pub fn number_of(&self, handle: u64) -> Option<u64> {
        self.numbers.get(&handle).copied()
    }

    pub fn into_exchanges(self) -> Option<Vec<Exchange>> {
        self.exchanges
    }

    pub fn note(&mut self, question: Question, subject: u64) {
        if self.asked.insert((question, subject)) {
            match (self.exchange(question, subject), &mut self.exchanges) {
                (Some(exchange), Some(exchanges)) => exchanges.push(exchange),
                _ => self.exchanges = None,
            }
        }
    }

    fn exchange(&mut self, question: Question, subject: u64) -> Option<Exchange> {
        let Answer { facts, mut handles } = question.ask(subject)?;
        let subject = self.number_of(subject)?;
        let question = match question {
            Question::Override(vtable) => Question::Override(self.number_of(vtable)?),
            other => other,
        };
        for handle in &mut handles {
            let next = self.numbers.len() as u64;
            *handle = *self.numbers.entry(*handle).or_insert(next);
        }
        Some(Exchange { question, subject, facts, handles })
    }
}

/// Asks everything again, starting from another method. Returns this run's handles, by number.
pub fn replay(
    exchanges: &[Exchange],
    method: Method,
    is_hot: bool,
) -> Result<Vec<Option<u64>>, Fit> {
    let mut known = given(method).map(Some).to_vec();
    for exchange in exchanges {
        let handle = |number: u64| known.get(number as usize).copied().ok_or(Fit::No);
        let question = match exchange.question {
            Question::Override(vtable) => handle(vtable)?.map(Question::Override),
            other => Some(other),
        };
        let Some((question, subject)) = question.zip(handle(exchange.subject)?) else {
            for &number in &exchange.handles {
                known.extend((number == known.len() as u64).then_some(None));
            }
            continue;
        };
        let found = match (question, question.ask(subject)) {
            (Question::Seen(_), Some(answer)) if answer.handles == [SEEN_MANY] => [None].into(),
            (Question::Seen(_), None) if is_hot => [None].into(),
            (_, None) => return Err(Fit::NotYet),
            (_, Some(answer)) if answer.facts != exchange.facts => return Err(Fit::No),
            (_, Some(answer)) => answer.handles.into_iter().map(Some).collect::<Vec<_>>(),
        };
        for (&number, handle) in exchange.handles.iter().zip(found) {
            match known.get(number as usize) {
                Some(&earlier) if earlier == handle => {}
                // Code takes any handle but the first to be other than null.
                None if handle != Some(0) => known.push(handle),
                _ => return Err(Fit::No),
            }
        }
    }
    Ok(known)
}
