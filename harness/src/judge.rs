//! Whether a run got through its scenario at all, before its snapshot is looked at.

use anyhow::{Result, bail};

use crate::Scenario;
use crate::record::{Ending, Record};

/// Fails with the first thing that the scenario asks for and the record lacks.
pub fn check_complete(scenario: &Scenario, record: &Record) -> Result<()> {
    let why = match &record.ending {
        Some(Ending::Exited(code)) => format!("the game exited with status {code}"),
        Some(Ending::Complete) => "the scenario was complete".into(),
        Some(Ending::Failed(reason)) => reason.clone(),
        None => "gex itself failed or hung".into(),
    };
    let last = |reached: &[(String, String)]| match reached.last() {
        Some((name, _)) => format!("the last one reached was `{name}`"),
        None => "none was reached".into(),
    };
    let is_taken = |name: &str| record.checkpoints.iter().any(|(taken, _)| taken == name);

    let lack = if let Some(milestone) = scenario.milestones.get(record.milestones.len()) {
        format!("the milestone `{}` never came; {}", milestone.name.0, last(&record.milestones))
    } else if let Some(checkpoint) = scenario.checkpoints.iter().find(|it| !is_taken(&it.name.0)) {
        let (name, at) = (&checkpoint.name.0, &checkpoint.at);
        format!("the checkpoint `{name}` at {at} never came; {}", last(&record.checkpoints))
    } else if scenario.peer.is_some() && !record.peer_finished {
        "the peer did not get to the end of its script".into()
    } else {
        match (scenario.exit, &record.ending) {
            (None, Some(Ending::Complete | Ending::Exited(0))) => return Ok(()),
            (Some(wanted), Some(Ending::Exited(code))) if wanted == *code => return Ok(()),
            (wanted, _) => format!("the game did not exit with status {}", wanted.unwrap_or(0)),
        }
    };
    bail!("{lack}\nThe run ended because {why}")
}
