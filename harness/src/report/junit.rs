//! JUnit XML, which CI systems turn into their own lists of tests.

use std::fmt::{self, Write};

use super::{Escaped, count, first_line, log_tail};
use crate::outcome::{Outcome, Verdict};

pub fn document(outcomes: &[&Outcome]) -> Result<String, fmt::Error> {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    writeln!(
        xml,
        r#"<testsuite name="gex" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3}">"#,
        outcomes.len(),
        count(outcomes, Verdict::Failed),
        count(outcomes, Verdict::Skipped) + count(outcomes, Verdict::KnownFailure),
        outcomes.iter().map(|outcome| outcome.seconds).sum::<f64>(),
    )?;
    for outcome in outcomes {
        let (name, seconds, summary) =
            (Escaped(&outcome.name), outcome.seconds, Escaped(first_line(outcome)));
        writeln!(xml, r#"<testcase classname="gex" name="{name}" time="{seconds:.3}">"#)?;
        match outcome.verdict {
            Verdict::Passed => {}
            // JUnit has no verdict for a known failure, and it is not a pass.
            Verdict::Skipped | Verdict::KnownFailure => {
                writeln!(xml, r#"<skipped message="{summary}"/>"#)?
            }
            Verdict::Failed => {
                let (message, diff) =
                    (Escaped(&outcome.message), outcome.diff.as_deref().unwrap_or_default());
                writeln!(
                    xml,
                    "<failure message=\"{summary}\">{message}\n{}</failure>",
                    Escaped(diff)
                )?;
                if let Some(log) = log_tail(outcome) {
                    writeln!(xml, "<system-out>{}</system-out>", Escaped(&log))?;
                }
            }
        }
        xml += "</testcase>\n";
    }
    Ok(xml + "</testsuite>\n</testsuites>\n")
}
