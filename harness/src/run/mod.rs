//! Testing a case from outside: starts the child that plays it, and gives the verdict.

mod case;
mod folder;
mod judge;
mod manifest;

use std::ffi::OsString;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use duct::{Expression, cmd};
use gex_toolchain::Installation;

pub use self::case::Case;
pub(crate) use self::folder::RunFolder;
pub(crate) use self::judge::check_complete;
use self::manifest::Manifest;
use crate::snapshot::{Comparison, Pending};
use crate::timeline::{self, LOG_FILE, Timeline};
use crate::{Outcome, Project, Scenario, Verdict, native};

/// The subcommand of `gex` that plays one case. It runs in the project's folder.
pub const PLAY_COMMAND: &str = "play-scenario";

/// How long a child has to end by itself after its time limit.
const GRACE: Duration = Duration::from_secs(10);

/// What a run is held against.
#[derive(Clone)]
pub enum Check {
    Snapshot,
    /// The snapshot, after accepting whatever the run proposes.
    Accepted,
    /// A second run, which must be the same in every event and its time, and the snapshot.
    Repetition,
    /// Not the snapshot, but a run with these further options, which must log and draw the same.
    Options(String),
}

#[derive(Clone)]
pub struct Runner {
    gex: PathBuf,
    project: Project,
}

/// The folders that a scenario mounts, by guest path.
type Mounts = [(String, PathBuf)];

impl Runner {
    pub fn new(gex: PathBuf, project: Project) -> Self {
        Self { gex, project }
    }

    /// Plays a case, judges it, and leaves the outcome in the run's folder.
    pub fn test(&self, case: &Case, check: &Check) -> Outcome {
        let name = case.name();
        let folder = self.project.run_folder(&name);
        let mut outcome = Outcome { name, folder, ..Outcome::default() };
        if let Err(error) = self.try_test(case, check, &mut outcome) {
            (outcome.verdict, outcome.message) = (Verdict::Failed, format!("{error:#}"));
        }
        outcome
    }

    /// Fails only if the run's folder cannot be written.
    fn try_test(&self, case: &Case, check: &Check, outcome: &mut Outcome) -> Result<()> {
        let _claim = self.project.claim_run_folder(&outcome.name)?;
        let start = Instant::now();
        let locate = || self.project.folders(&case.scenario, &self.gex);
        let folders = case.exclusion().map_or_else(locate, |reason| Ok(Err(reason)));
        (outcome.verdict, outcome.message) = match folders {
            Err(error) => (Verdict::Failed, format!("{error:#}")),
            Ok(Err(absence)) => (Verdict::Skipped, absence),
            Ok(Ok(mounts)) => {
                judge::verdict(&case.scenario, self.examine(case, &mounts, check, outcome))
            }
        };
        outcome.seconds = start.elapsed().as_secs_f64();
        outcome.save()
    }

    /// Returns what was checked.
    fn examine(
        &self,
        case: &Case,
        mounts: &Mounts,
        check: &Check,
        outcome: &mut Outcome,
    ) -> Result<String> {
        let (scenario, folder) = (&*case.scenario, outcome.folder.clone());
        let timeline = self.play(case, mounts, &folder)?;
        outcome.film = folder::film_strip(&folder);
        outcome.milestones = judge::reached(&timeline);
        // This comes first, since it may be why the rest fails.
        let agreement =
            self.check_second_run(case, mounts, check, &timeline, &folder.join("second"))?;

        let comparison = Comparison { project: &self.project, scenario, proposes: false };
        let mut checked = judge::check_complete(scenario, &timeline).map_err(|error| {
            // The frames that were reached often show what went wrong.
            drop(comparison.check(&timeline, outcome));
            anyhow!("{error}\n{}", timeline::tail(&folder.join(LOG_FILE)))
        })?;
        checked.extend(agreement);
        if matches!(check, Check::Options(_)) {
            return Ok(checked.join(", "));
        }
        if let Some(wanted) = &scenario.native {
            let folder = folder.join("native");
            checked.push(native::compare(scenario, mounts, wanted, &timeline, &folder)?);
        }

        let accepts = case.proposes && matches!(check, Check::Accepted);
        if accepts {
            drop(
                Comparison { proposes: true, ..comparison }.check(&timeline, &mut outcome.clone()),
            );
            Pending::of(&self.project, &scenario.name).accept()?;
        }
        // A scenario that has never passed has no snapshot, which must not keep it failing.
        if scenario.known_failure.is_none() || comparison.has_snapshot() {
            Comparison { proposes: case.proposes && !accepts, ..comparison }
                .check(&timeline, outcome)
                .map_err(|error| anyhow!("{error}\nThe run's files are in {}", folder.display()))?;
        }
        Ok(checked.join(", "))
    }

    /// Makes the second run that `check` may ask for, and says how it agrees with the first.
    fn check_second_run(
        &self,
        case: &Case,
        mounts: &Mounts,
        check: &Check,
        first: &Timeline,
        folder: &Path,
    ) -> Result<Option<String>> {
        let (difference, agreement) = match check {
            Check::Snapshot | Check::Accepted => return Ok(None),
            Check::Repetition => {
                let second = self.play(case, mounts, folder)?;
                let agreement = format!("all {} events twice alike", first.0.len());
                (first.first_divergence(&second, ["first", "second"]), agreement)
            }
            Check::Options(options) => {
                let second = self.play(&case.with_options(options), mounts, folder)?;
                let agreement = format!("the same with {options}");
                (first.first_parting(&second, ["without", "with"], &case.scenario), agreement)
            }
        };
        difference.map_or(Ok(Some(agreement)), |difference| Err(anyhow!(difference)))
    }

    /// Repeats the run in `recorded`, with the scenario and the provider that it kept.
    pub fn replay(&self, recorded: &Path) -> Result<String> {
        let then = Manifest::load(recorded)?;
        let scenario = Scenario::load(&recorded.join(&then.scenario))?;
        let mounts = self.project.required_folders(&scenario, &self.gex)?;
        let case = Case {
            scenario: Arc::new(scenario),
            seed: then.seed,
            options: then.options.clone(),
            proposes: false,
        };
        let name = format!("{}.replay", case.name());
        let folder = self.project.run_folder(&name);
        ensure!(
            folder.canonicalize().ok() != recorded.canonicalize().ok(),
            "that is a replay: move it, or name the first run"
        );
        let _claim = self.project.claim_run_folder(&name)?;
        let now =
            Manifest::create(self, &folder, &case, &mounts, &recorded.join(manifest::LIBRARY))?;
        now.check_same_inputs(&then)?;

        let (before, again) = (Timeline::read(recorded)?, self.start_child(&case, &folder)?);
        let build = if now.gex == then.gex { "the same" } else { "another" };
        let tail = || timeline::tail(&folder.join(LOG_FILE));
        let ending =
            again.ending().with_context(|| format!("gex itself failed or hung\n{}", tail()))?;
        match before.first_divergence(&again, ["recorded", "replayed"]) {
            Some(divergence) => {
                bail!("{divergence}\nThe run was recorded by {build} build of gex.")
            }
            None => Ok(format!(
                "All {} events came again, on {build} build of gex, until {ending}.\nThe files are in {}.",
                again.0.len(),
                folder.display()
            )),
        }
    }

    fn play(&self, case: &Case, mounts: &Mounts, folder: &Path) -> Result<Timeline> {
        let installation = Installation::of(&self.gex);
        installation.part("mono")?;
        Manifest::create(self, folder, case, mounts, &installation.library()?)?;
        self.start_child(case, folder)
    }

    /// Plays a case in a folder that has its manifest, and waits for the end.
    fn start_child(&self, case: &Case, folder: &Path) -> Result<Timeline> {
        let mut arguments: Vec<OsString> =
            vec![PLAY_COMMAND.into(), case.scenario.file.clone().into()];
        arguments.extend([
            "--seed".into(),
            case.seed.to_string().into(),
            "--folder".into(),
            folder.into(),
        ]);
        arguments
            .extend(["--mono-provider".into(), folder.join(manifest::LIBRARY).join("mono").into()]);
        arguments.extend(case.options.iter().map(OsString::from));
        let child = cmd(&self.gex, arguments).dir(self.project.root()).stdin_null();
        let child = child.stderr_to_stdout().stdout_file(File::create(folder.join(LOG_FILE))?);
        run_for(&child, Duration::from_secs(case.scenario.time_limit.get()).saturating_add(GRACE))
            .with_context(|| format!("cannot run {}", self.gex.display()))?;
        let timeline = Timeline::read(folder)?;
        fs::write(folder.join("timed-log.txt"), timeline.timed_log())?;
        if let Some((name, _)) = timeline.renderer() {
            Manifest::name_renderer(folder, name)?;
        }
        Ok(timeline)
    }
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
    let mut table = format!("{:width$}  {:7}  {:>8}\n", "scenario", "result", "time");
    for Outcome { name, verdict, seconds, message, .. } in outcomes {
        let verdict = match verdict {
            Verdict::Passed => "passed",
            Verdict::Failed => "FAILED",
            Verdict::Skipped => "skipped",
            Verdict::KnownFailure => "known",
        };
        let summary = message.lines().next().unwrap_or_default();
        let _ = writeln!(table, "{name:width$}  {verdict:7}  {seconds:6.1} s  {summary}");
    }
    table
}
