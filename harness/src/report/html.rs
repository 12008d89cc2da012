//! A static page for reviewing runs by eye. It has no script, and allows none.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Escaped, first_line, headline, label, log_tail};
use crate::outcome::{Outcome, Verdict};

const POLICY: &str = "default-src 'none'; img-src 'self' file:; style-src 'unsafe-inline'";

/// This folder is replaced each time, so its name must not be one that a user has.
const PICTURES: &str = "gex-pictures";

/// Makes the page, and copies its pictures under `folder`.
pub fn page(outcomes: &[&Outcome], folder: &Path) -> Result<String> {
    let mut page = Page { html: String::new(), pictures: folder.join(PICTURES), copied: 0 };
    if page.pictures.exists() {
        fs::remove_dir_all(&page.pictures)?;
    }
    fs::create_dir(&page.pictures)?;
    page.overview(outcomes)?;
    for (index, outcome) in outcomes.iter().enumerate() {
        page.run(index, outcome)?;
    }
    Ok(page.html)
}

struct Page {
    html: String,
    pictures: PathBuf,
    copied: usize,
}

impl Page {
    fn overview(&mut self, outcomes: &[&Outcome]) -> Result<()> {
        let (headline, style) = (headline(outcomes), include_str!("style.css"));
        writeln!(
            self.html,
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
             <meta name=viewport content=\"width=device-width\">\n\
             <title>gex: {headline}</title>\n<style>\n{style}</style>\n<h1>{headline}</h1>\n\
             <table>\n<tr><th>Scenario<th>Result<th>Time<th>"
        )?;
        for (index, outcome) in outcomes.iter().enumerate() {
            let (name, verdict) = (Escaped(&outcome.name), label(outcome.verdict));
            writeln!(
                self.html,
                "<tr><td><a href=#run-{index}>{name}</a><td class=\"{verdict}\">{verdict}\
                 <td class=time>{:.1} s<td>{}",
                outcome.seconds,
                Escaped(first_line(outcome))
            )?;
        }
        self.html += "</table>\n";
        Ok(())
    }

    fn run(&mut self, index: usize, outcome: &Outcome) -> Result<()> {
        let (name, verdict) = (Escaped(&outcome.name), label(outcome.verdict));
        writeln!(
            self.html,
            "<section id=run-{index}>\n<h2>{name} <span class=\"{verdict}\">{verdict}</span></h2>\n\
             <pre class=message>\n{}</pre>",
            Escaped(&outcome.message)
        )?;
        if let Some(diff) = &outcome.diff {
            self.diff(diff)?;
        }
        self.checkpoints(outcome)?;
        if !outcome.film.is_empty() {
            self.html += "<h3>Film</h3>\n<div class=film>\n";
            for (number, file) in &outcome.film {
                self.figure(outcome, file, &format!("frame {number}"))?;
            }
            self.html += "</div>\n";
        }
        self.milestones(outcome)?;
        if let Some(log) = log_tail(outcome) {
            let open = if outcome.verdict == Verdict::Failed { " open" } else { "" };
            let log = Escaped(&log);
            writeln!(
                self.html,
                "<details{open}><summary>Log</summary><pre class=log>\n{log}</pre></details>"
            )?;
        }
        self.html += "</section>\n";
        Ok(())
    }

    fn diff(&mut self, diff: &str) -> Result<()> {
        self.html += "<h3>Snapshot</h3>\n<pre class=diff>\n";
        for line in diff.lines() {
            match line.chars().next() {
                Some('+') => write!(self.html, "<ins>{}</ins>", Escaped(line))?,
                Some('-') => write!(self.html, "<del>{}</del>", Escaped(line))?,
                _ => writeln!(self.html, "{}", Escaped(line))?,
            }
        }
        self.html += "</pre>\n";
        Ok(())
    }

    /// Each mismatch gets a row of its own, and the pictures that match share the last.
    fn checkpoints(&mut self, outcome: &Outcome) -> Result<()> {
        if outcome.pictures.is_empty() {
            return Ok(());
        }
        self.html += "<h3>Checkpoints</h3>\n";
        let (changed, same): (Vec<_>, Vec<_>) =
            outcome.pictures.iter().partition(|picture| picture.expected.is_some());
        for picture in changed {
            self.html += "<div class=pictures>\n";
            let views = [
                ("expected", picture.expected.as_ref()),
                ("actual", Some(&picture.actual)),
                ("difference", picture.difference.as_ref()),
            ];
            for (view, file) in views.into_iter().filter_map(|(view, file)| Some((view, file?))) {
                self.figure(outcome, file, &format!("{}: {view}", picture.name))?;
            }
            self.html += "</div>\n";
        }
        self.html += "<div class=pictures>\n";
        for picture in same {
            self.figure(outcome, &picture.actual, &picture.name)?;
        }
        self.html += "</div>\n";
        Ok(())
    }

    fn milestones(&mut self, outcome: &Outcome) -> Result<()> {
        let Some(last) = outcome.milestones.last() else { return Ok(()) };
        self.html += "<h3>Milestones</h3>\n<table>\n";
        for reached in &outcome.milestones {
            let (seconds, end) = (reached.seconds, last.seconds.max(0.001));
            writeln!(
                self.html,
                "<tr><td>{}<td>{seconds:.3} s<td><progress value={seconds} max={end}></progress>\
                 <td><code>{}</code>",
                Escaped(&reached.name),
                Escaped(&reached.line)
            )?;
        }
        self.html += "</table>\n";
        Ok(())
    }

    fn figure(&mut self, outcome: &Outcome, file: &str, caption: &str) -> Result<()> {
        self.copied += 1;
        let (copy, caption) = (format!("{}.png", self.copied), Escaped(caption));
        // A run's folder may come from another machine, so its names must not lead out of it.
        let original = outcome.folder.join(file).canonicalize().ok();
        let folder = outcome.folder.canonicalize().ok();
        match original.zip(folder).filter(|(original, folder)| original.starts_with(folder)) {
            Some((original, _)) => {
                fs::copy(original, self.pictures.join(&copy))?;
                let image = format!("<img src={PICTURES}/{copy} alt=\"{caption}\">");
                writeln!(
                    self.html,
                    "<figure><a href={PICTURES}/{copy}>{image}</a><figcaption>{caption}</figcaption></figure>"
                )?;
            }
            None => writeln!(self.html, "<figure>{caption}: its picture is missing</figure>")?,
        }
        Ok(())
    }
}
