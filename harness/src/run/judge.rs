//! Whether a run got through its scenario at all, before its snapshot is looked at.

use anyhow::{Result, bail};

use crate::Scenario;
use crate::timeline::{Ending, Event, Timeline};

/// Fails with the first thing that the scenario asks for and the timeline lacks.
pub fn check_complete(scenario: &Scenario, timeline: &Timeline) -> Result<()> {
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
            (None, Some(Ending::Complete | Ending::Exited(0))) => return Ok(()),
            (Some(wanted), Some(Ending::Exited(code))) if wanted == *code => return Ok(()),
            (wanted, Some(Ending::Exited(_))) => bail!("{why}, not {}", wanted.unwrap_or(0)),
            _ => bail!(why),
        }
    };
    bail!("{lack}\nThe run ended because {why}")
}
