//! Accepting or rejecting what runs have proposed, and finding snapshots that nothing uses.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::{proposal_for, read_text, text_file, unified_diff};
use crate::{Project, Scenario, files};

/// The changes that a scenario's last run has proposed.
pub struct Pending {
    text: PathBuf,
    /// The reference images that have a proposal.
    images: Vec<PathBuf>,
}

impl Pending {
    pub fn of(project: &Project, scenario: &str) -> Self {
        let beside = files::list(&project.snapshots().join(scenario)).into_iter();
        let proposals = beside.filter(|file| file.extension().is_some_and(|it| it == "new"));
        Self {
            text: text_file(project, scenario),
            images: proposals.map(|it| it.with_extension("")).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.images.is_empty() && !proposal_for(&self.text).exists()
    }

    /// The diff of the text, and the images to look at.
    pub fn describe(&self) -> String {
        let stored = read_text(&self.text).unwrap_or_default();
        let diff = read_text(&proposal_for(&self.text)).map(|new| unified_diff(&stored, &new));
        let images = self.images.iter().map(|image| {
            format!(
                "{} image: {}\n",
                if image.exists() { "changed" } else { "new" },
                image.display()
            )
        });
        diff.into_iter().chain(images).collect()
    }

    pub fn accept(&self) -> Result<()> {
        self.images.iter().try_for_each(|image| fs::rename(proposal_for(image), image))?;
        if let Ok(proposed) = fs::read_to_string(proposal_for(&self.text)) {
            // insta keeps the line of its assertion in a proposal only.
            let lines =
                proposed.split_inclusive('\n').filter(|it| !it.starts_with("assertion_line:"));
            files::write_whole(&self.text, lines.collect::<String>().as_bytes())?;
            fs::remove_file(proposal_for(&self.text))?;
        }
        Ok(())
    }

    pub fn reject(&self) -> Result<()> {
        let proposals = self.images.iter().chain([&self.text]).map(|file| proposal_for(file));
        Ok(proposals.filter(|file| file.exists()).try_for_each(fs::remove_file)?)
    }
}

/// The snapshots and images that none of `all` the project's scenarios uses. Nothing deletes them.
pub fn stale_snapshots(project: &Project, all: &[Scenario]) -> Vec<PathBuf> {
    let used = all.iter().flat_map(|scenario| {
        let frames = scenario.checkpoints.iter().filter(|checkpoint| checkpoint.is_of_frame());
        let images = frames
            .map(|it| project.snapshots().join(format!("{}/{}.png", scenario.name, it.name.0)));
        images.chain([text_file(project, &scenario.name)])
    });
    let used: Vec<_> = used.collect();
    let top = files::list(&project.snapshots());
    let stored = top.iter().cloned().chain(top.iter().flat_map(|folder| files::list(folder)));
    let is_snapshot =
        |file: &PathBuf| file.extension().is_some_and(|it| it == "snap" || it == "png");
    stored.filter(|file| is_snapshot(file) && !used.contains(file)).collect()
}
