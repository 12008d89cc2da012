//! Testing a scenario from outside: starts the child that plays it, and gives the verdict.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use duct::{Expression, cmd};

use crate::record::{self, LOG_FILE, Record};
use crate::snapshot::{self, OnChange};
use crate::{Project, Scenario, judge, native};

/// The subcommand of `gex` that plays one scenario file. It runs in the project's folder.
pub const PLAY_COMMAND: &str = "play-scenario";

/// How long a child has to end by itself after its time limit.
const GRACE: Duration = Duration::from_secs(10);

pub struct Outcome {
    pub name: String,
    pub time: Duration,
    /// What was checked, or why the scenario failed.
    pub result: Result<String>,
}

/// Plays a scenario in a child `gex`, and judges the run.
pub fn test(gex: &Path, project: &Project, scenario: &Scenario, on_change: OnChange) -> Outcome {
    let start = Instant::now();
    let result = play_and_judge(gex, project, scenario, on_change);
    Outcome { name: scenario.name.clone(), time: start.elapsed(), result }
}

fn play_and_judge(
    gex: &Path,
    project: &Project,
    scenario: &Scenario,
    on_change: OnChange,
) -> Result<String> {
    scenario
        .mounts
        .values()
        .chain([&scenario.root])
        .try_for_each(|pin| project.pin(&pin.0).map(drop))?;
    let folder = project.run_folder(&scenario.name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;

    let log = folder.join(LOG_FILE);
    let child = cmd!(gex, PLAY_COMMAND, &scenario.file).dir(project.root()).stdin_null();
    let child = child.stderr_to_stdout().stdout_file(File::create(&log)?);
    run_for(&child, Duration::from_secs(scenario.time_limit.get()).saturating_add(GRACE))
        .with_context(|| format!("cannot run {}", gex.display()))?;
    let record = Record::read(&folder)?;
    judge::check_complete(scenario, &record)
        .map_err(|error| anyhow!("{error}\n{}", record::tail(&log)))?;

    let counts =
        [(record.milestones.len(), "milestones"), (record.checkpoints.len(), "checkpoints")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let mut checked: Vec<_> = counts.map(|(count, what)| format!("{count} {what}")).collect();
    checked.extend(scenario.exit.map(|code| format!("exit {code}")));
    if let Some(comparison) = &scenario.native {
        checked.push(native::compare(
            project,
            scenario,
            comparison,
            &record,
            &folder.join("native"),
        )?);
    }
    snapshot::check(project, &scenario.name, &snapshot::render(scenario, &record), on_change)
        .map_err(|error| anyhow!("{error}\nThe run's files are in {}", folder.display()))?;
    Ok(checked.join(", "))
}

/// Runs a command, and kills it after `limit`. Returns its exit status, if it exited.
pub(crate) fn run_for(command: &Expression, limit: Duration) -> Result<Option<i32>> {
    const LONGEST: Duration = Duration::from_secs(365 * 86_400);
    let child = command.unchecked().start()?;
    if child.wait_timeout(limit.min(LONGEST))?.is_none() {
        child.kill()?;
    }
    Ok(child.wait()?.status.code())
}

/// A row for each outcome.
pub fn table(outcomes: &[Outcome]) -> String {
    let width =
        outcomes.iter().map(|outcome| outcome.name.len()).fold("scenario".len(), usize::max);
    let mut table = format!("{:width$}  result  {:>8}\n", "scenario", "time");
    for Outcome { name, time, result } in outcomes {
        let (verdict, details) = match result {
            Ok(checked) => ("passed", checked.clone()),
            Err(error) => ("FAILED", error.to_string().lines().take(1).collect()),
        };
        let _ =
            writeln!(table, "{name:width$}  {verdict}  {:6.1} s  {details}", time.as_secs_f32());
    }
    table
}
