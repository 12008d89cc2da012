//! Whether a run got through its scenario at all, before its snapshot is looked at.

use anyhow::{Result, bail};

use crate::outcome::Reached;
use crate::timeline::{Ending, Event, Timeline};
use crate::{Scenario, Verdict};

/// Fails with the first thing that the scenario asks for and the timeline lacks.
/// Otherwise returns what it asks for, in a few words each.
pub fn check_complete(scenario: &Scenario, timeline: &Timeline) -> Result<Vec<String>> {
    let (milestones, checkpoints) = (timeline.milestones(), timeline.checkpoints());
    let last = |reached: &[(&str, &str)]| match reached.last() {
        Some((name, _)) => format!("the last one reached was `{name}`"),
        None => "none was reached".into(),
    };
    let is_taken = |name: &str| checkpoints.iter().any(|(taken, _)| *taken == name);
    let peer_finished = timeline.0.iter().any(|entry| entry.event == Event::PeerFinished);
    let why = timeline.ending().map_or("gex itself failed or hung".into(), Ending::to_string);

    let lack = if let Some(milestone) = scenario.milestones.get(milestones.len()) {
        format!("the milestone `{}` never came; {}", milestone.name.0, last(&milestones))
    } else if let Some(checkpoint) = scenario.checkpoints.iter().find(|it| !is_taken(&it.name.0)) {
        let (name, at) = (&checkpoint.name.0, &checkpoint.at);
        format!("the checkpoint `{name}` at {at} never came; {}", last(&checkpoints))
    } else if scenario.peer.is_some() && !peer_finished {
        "the peer did not get to the end of its script".into()
    } else {
        match (scenario.exit, timeline.ending()) {
            (None, Some(Ending::Complete | Ending::Exited(0))) => return Ok(goals(scenario)),
            (Some(wanted), Some(Ending::Exited(code))) if wanted == *code => {
                return Ok(goals(scenario));
            }
            (wanted, Some(Ending::Exited(_))) => bail!("{why}, not {}", wanted.unwrap_or(0)),
            _ => bail!(why),
        }
    };
    bail!("{lack}\nThe run ended because {why}")
}

fn goals(scenario: &Scenario) -> Vec<String> {
    let counted = |count: usize, noun: &str| match count {
        0 => None,
        1 => Some(format!("1 {noun}")),
        _ => Some(format!("{count} {noun}s")),
    };
    let milestones = counted(scenario.milestones.len(), "milestone");
    let checkpoints = counted(scenario.checkpoints.len(), "checkpoint");
    let exit = scenario.exit.map(|code| format!("exit {code}"));
    [milestones, checkpoints, exit].into_iter().flatten().collect()
}

pub fn reached(timeline: &Timeline) -> Vec<Reached> {
    let milestones = timeline.0.iter().filter_map(|entry| {
        let Event::Milestone { name, line } = &entry.event else { return None };
        Some(Reached { name: name.clone(), line: line.clone(), seconds: entry.seconds() })
    });
    milestones.collect()
}

/// A known failure turns the result of the checks around.
pub fn verdict(scenario: &Scenario, checked: Result<String>) -> (Verdict, String) {
    match (checked, &scenario.known_failure) {
        (Ok(checked), None) => (Verdict::Passed, checked),
        (Ok(_), Some(_)) => (Verdict::Failed, "it passes now: remove its `known_failure`".into()),
        (Err(error), None) => (Verdict::Failed, format!("{error:#}")),
        (Err(error), Some(reason)) => (Verdict::KnownFailure, format!("{reason}\n{error:#}")),
    }
}
