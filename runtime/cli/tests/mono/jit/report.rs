//! What `--stats` and `--trace jit` have said.

use std::process::Output;

use crate::text;

/// The lines, less their common start.
pub struct Report(Vec<String>);

impl Report {
    pub fn of(output: &Output) -> Report {
        Report::in_log(&text(&output.stderr))
    }

    pub fn in_log(log: &str) -> Report {
        let lines = log.lines().filter_map(|line| line.split_once("gex: jit: "));
        Report(lines.map(|(_, line)| line.into()).collect())
    }

    /// The methods, the modules and the invalid modules of all processes.
    pub fn totals(&self) -> [u64; 3] {
        let lines = self.0.iter().filter(|line| line.contains(" methods compiled in "));
        let numbers: Vec<u64> =
            lines.flat_map(|line| line.split(' ')).filter_map(|word| word.parse().ok()).collect();
        [0, 1, 2].map(|column| numbers.iter().skip(column).step_by(3).sum())
    }

    /// Something was compiled, and no module was invalid.
    #[track_caller]
    pub fn assert_sound(&self) {
        let [methods, _, invalid] = self.totals();
        assert!(methods > 0 && invalid == 0, "{methods} methods, {invalid} invalid modules");
    }

    /// What follows the name in each line of the trace that has `verb` and `Class:Method`.
    pub fn traced(&self, verb: &str, method: &str) -> Vec<&str> {
        let start = format!("{verb} {method}");
        let rests = self.0.iter().filter_map(|line| line.strip_prefix(&start));
        rests.filter(|rest| rest.starts_with([' ', '<'])).collect()
    }

    #[track_caller]
    pub fn assert_compiled(&self, method: &str) {
        let refusals = self.traced("refused", method);
        let is_compiled = !self.traced("compiled", method).is_empty();
        assert!(is_compiled, "{method} was not compiled: {refusals:?}");
    }

    /// The lines of the statistics that are a count, `words` and a name.
    pub fn tallies(&self, words: &str) -> Vec<(u64, &str)> {
        let lines = self.0.iter().filter_map(|line| line.split_once(&format!(" {words} ")));
        lines.filter_map(|(count, name)| Some((count.parse().ok()?, name))).collect()
    }

    /// The calls from compiled code that found `Class:Method` in the interpreter.
    pub fn crossings_to(&self, method: &str) -> u64 {
        let tallies = self.tallies("crossings to").into_iter();
        tallies.filter(|(_, name)| name.starts_with(&format!("{method} ("))).map(|it| it.0).sum()
    }

    /// The reason for each refusal in the trace.
    pub fn reasons(&self) -> impl Iterator<Item = &str> {
        let refusals = self.0.iter().filter(|line| line.starts_with("refused "));
        refusals.filter_map(|line| Some(line.rsplit_once("): ")?.1))
    }
}
