//! Finds what has changed in the guest's home, and gives it to the page to keep.

use super::outbox;
use crate::{Content, Notice, Tree};
use anyhow::{Result, ensure};
use gex_kernel::Directory;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Every changed file passes through memory whole.
const MOST_BYTES: u64 = 1 << 30;

pub struct Keeper {
    home: Arc<dyn Directory>,
    /// What the page has.
    saved: Tree,
    last_failure: Option<String>,
}

impl Keeper {
    pub fn new(home: Arc<dyn Directory>, saved: Tree) -> Self {
        Self { home, saved, last_failure: None }
    }

    pub fn save(&mut self) {
        let failure =
            self.try_save().err().map(|error| format!("The game is not saved: {error:#}"));
        if let Some(text) = failure.clone().filter(|_| failure != self.last_failure) {
            outbox::send(Notice::Trouble { text });
        }
        self.last_failure = failure;
    }

    fn try_save(&mut self) -> Result<()> {
        let known: BTreeMap<_, _> = self.saved.files().map(|file| (&file.0.path, file)).collect();
        let kept: BTreeSet<_> = self.saved.files().map(|(_, content)| &content.hash).collect();
        let (mut total, mut fresh) = (0u64, BTreeMap::new());
        let tree = Tree::scan(&self.home, |path, file| {
            let metadata = file.metadata()?;
            total = total.saturating_add(metadata.size);
            if let Some(&(entry, content)) = known.get(path)
                && (entry.modified, content.size) == (metadata.modified, metadata.size)
            {
                return Ok(content.clone());
            }
            let mut bytes = vec![0; if total <= MOST_BYTES { metadata.size as usize } else { 0 }];
            let length = file.read_at(0, &mut bytes)?;
            bytes.truncate(length);
            let content = Content::of_bytes(&bytes);
            if !kept.contains(&content.hash) {
                fresh.insert(content.hash.clone(), bytes);
            }
            Ok(content)
        })?;
        ensure!(total <= MOST_BYTES, "its home holds more than {} GiB", MOST_BYTES >> 30);
        if tree != self.saved {
            for (hash, bytes) in fresh {
                outbox::send_with(Notice::Content { hash }, &bytes);
            }
            outbox::send(Notice::Home { tree: tree.clone() });
            self.saved = tree;
        }
        Ok(())
    }
}
