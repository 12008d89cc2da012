//! A summary for a pull request or a CI job's page.

use std::fmt::{self, Write};

use super::{first_line, headline, label};
use crate::outcome::{Outcome, Verdict};

/// GitHub refuses a job's summary of more than 1 MiB.
const BLOCK_CHARACTERS: usize = 8000;

pub fn summary(outcomes: &[&Outcome]) -> Result<String, fmt::Error> {
    let mut text = format!("## Scenarios: {}\n\n", headline(outcomes));
    text += "| Scenario | Result | Time | |\n|---|---|--:|---|\n";
    for outcome in outcomes {
        let (name, note) = (inline(&outcome.name), inline(first_line(outcome)));
        writeln!(
            text,
            "| {name} | {} | {:.1} s | {note} |",
            label(outcome.verdict),
            outcome.seconds
        )?;
    }
    for outcome in outcomes.iter().filter(|outcome| outcome.verdict == Verdict::Failed) {
        write!(text, "\n### {}\n\n{}", inline(&outcome.name), block("text", &outcome.message))?;
        if let Some(diff) = &outcome.diff {
            write!(text, "\n{}", block("diff", diff))?;
        }
    }
    Ok(text)
}

/// Text on one line. Markdown lets a backslash take the meaning from any ASCII punctuation.
fn inline(text: &str) -> String {
    let escape = |character: char| match character {
        _ if character.is_ascii_punctuation() => format!("\\{character}"),
        _ if character.is_control() => " ".into(),
        _ => character.into(),
    };
    text.chars().map(escape).collect()
}

/// A code block, with a fence longer than any run of backticks in it.
fn block(language: &str, text: &str) -> String {
    let (shown, note) = match text.char_indices().nth(BLOCK_CHARACTERS) {
        Some((end, _)) => (&text[..end], "\n[cut short]"),
        None => (text.trim_end(), ""),
    };
    let longest_run = shown.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}{language}\n{shown}{note}\n{fence}\n")
}
