//! What a command costs.

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Instant;

#[derive(Default)]
pub struct Run {
    /// Seconds of user and system time, on all threads.
    pub cpu: f64,
    pub real: f64,
    /// When the first line of output came.
    pub first_line: f64,
    pub peak_bytes: i64,
    /// What the run is compared by. A run that failed has nothing.
    pub result: Option<String>,
}

/// Also returns the command's output, if it succeeds.
pub fn measure(command: &Command) -> (Run, Option<Vec<u8>>) {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut timed = Command::new("time");
    timed.args(["--quiet", "--format=%U %S %M", "--output"]).arg(report.path());
    timed.arg(command.get_program()).args(command.get_args());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.current_dir(command.get_current_dir().unwrap());

    let start = Instant::now();
    let mut child = timed.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut reader, mut output) = (BufReader::new(child.stdout.take().unwrap()), Vec::new());
    reader.read_until(b'\n', &mut output).unwrap();
    let first_line = start.elapsed().as_secs_f64();
    reader.read_to_end(&mut output).unwrap();
    let (status, real) = (child.wait().unwrap(), start.elapsed().as_secs_f64());

    let report = std::fs::read_to_string(report).unwrap();
    let figures: Vec<f64> = report.split_whitespace().map(|it| it.parse().unwrap()).collect();
    let (cpu, peak_bytes) = (figures[0] + figures[1], figures[2] as i64 * 1024);
    (Run { cpu, real, first_line, peak_bytes, result: None }, status.success().then_some(output))
}

#[derive(Clone, Copy)]
pub struct Spread {
    least: f64,
    pub median: f64,
    most: f64,
}

impl Spread {
    pub fn of(mut figures: Vec<f64>) -> Spread {
        figures.sort_by(f64::total_cmp);
        let count = figures.len();
        Spread { least: figures[0], median: figures[count / 2], most: figures[count - 1] }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2} ({:.1}-{:.1})", self.median, self.least, self.most)
    }
}
