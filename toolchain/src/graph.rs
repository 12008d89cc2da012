//! Runs the steps that are stale, each as soon as those it needs are done.
//!
//! A step's stamp is removed before its recipe starts and written only after it succeeds, under a
//! file lock. So neither a killed build nor a second one at the same time can leave half an output
//! that a later build would trust.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::log::Log;
use crate::stamp::Stamp;
use crate::step::Inputs;
use crate::tools::{self, Tool, Tools};
use crate::{Job, Step, Toolchain, fetch, files, manifest};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Fresh,
    Built,
}

/// Builds the steps named in `goals`, or the usual ones if there are none, and what they need.
pub fn build(
    toolchain: &Toolchain,
    steps: &[Step],
    goals: &[String],
) -> Result<BTreeMap<&'static str, Outcome>> {
    let steps = &plan(steps, goals)?;
    let tools = Tools::require(tools_for(toolchain, steps.iter().copied())?)?;

    let mut inputs = BTreeMap::<_, Inputs>::new();
    for step in steps {
        let needs = step.needs.iter().map(|&name| (name.to_owned(), inputs[name].key()));
        let own = step.inputs(toolchain, &tools, needs.collect());
        inputs
            .insert(step.name, own.with_context(|| format!("step {} lacks an input", step.name))?);
    }
    let results = steps.iter().map(|step| (step.name, OnceLock::new())).collect();
    Build { toolchain, steps, tools, inputs, results, display: MultiProgress::new() }.run()
}

/// The host tools that building `steps` would take now.
pub fn tools_for<'a>(
    toolchain: &Toolchain,
    steps: impl IntoIterator<Item = &'a Step>,
) -> Result<Vec<Tool>> {
    let mut wanted = Vec::new();
    for step in steps {
        wanted.extend(&step.tools);
        for pin in &step.pins {
            wanted.extend(fetch::tools_for(toolchain, pin)?);
            wanted.extend(toolchain.layout.patches(pin).exists().then_some(tools::GIT));
        }
    }
    Ok(wanted)
}

/// The goals and all that they need, each after its needs. A step may need only earlier ones, which
/// rules out cycles.
pub(crate) fn plan<'a>(steps: &'a [Step], goals: &[String]) -> Result<Vec<&'a Step>> {
    let names: Vec<_> = steps.iter().map(|step| step.name).collect();
    let mut wanted: Vec<_> = goals.iter().map(String::as_str).collect();
    for goal in &wanted {
        ensure!(
            names.contains(goal),
            "there is no step {goal}; the steps are {}",
            names.join(", ")
        );
    }
    let mut plan = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        for need in &step.needs {
            ensure!(
                names[..index].contains(need),
                "{} needs {need}, not an earlier step",
                step.name
            );
        }
        if (goals.is_empty() && !step.on_request) || wanted.contains(&step.name) {
            wanted.extend(&step.needs);
            plan.insert(0, step);
        }
    }
    Ok(plan)
}

struct Build<'a> {
    toolchain: &'a Toolchain,
    steps: &'a [&'a Step],
    tools: Tools,
    inputs: BTreeMap<&'static str, Inputs>,
    /// `None` for a step that was skipped because one that it needs has failed.
    results: BTreeMap<&'static str, OnceLock<Option<Result<Outcome>>>>,
    display: MultiProgress,
}

impl Build<'_> {
    fn run(self) -> Result<BTreeMap<&'static str, Outcome>> {
        thread::scope(|scope| {
            for step in self.steps {
                scope.spawn(|| self.results[step.name].get_or_init(|| self.when_ready(step)));
            }
        });
        let mut outcomes = BTreeMap::new();
        let mut failures = Vec::new();
        for (name, result) in self.results {
            match result.into_inner().flatten() {
                Some(Ok(outcome)) => drop(outcomes.insert(name, outcome)),
                Some(Err(error)) => failures.push(format!("step {name} failed: {error:#}")),
                None => {}
            }
        }
        let recorded = manifest::update(&self.toolchain.layout);
        ensure!(failures.is_empty(), failures.join("\n\n"));
        recorded.map(|()| outcomes)
    }

    fn when_ready(&self, step: &Step) -> Option<Result<Outcome>> {
        let succeeded = |name: &&str| matches!(self.results[name].wait(), Some(Ok(_)));
        step.needs.iter().all(succeeded).then(|| self.refresh(step))
    }

    fn refresh(&self, step: &Step) -> Result<Outcome> {
        let layout = &self.toolchain.layout;
        let (stamp_file, inputs) = (Stamp::path(layout, step.name), &self.inputs[step.name]);
        let lock = files::lock(&stamp_file.with_added_extension("lock"))?;
        if !step.always && Stamp::is_fresh(layout, step, inputs) {
            return Ok(Outcome::Fresh);
        }
        let (staging, output) = (step.staging_folder(layout), step.output_folder(layout));
        files::remove(&stamp_file)?;
        files::remove(&output)?;
        let result = self.run_recipe(step, lock.try_clone()?);
        result
            .and_then(|()| self.check_unchanged(step))
            .inspect_err(|_| drop(files::remove(&staging)))?;
        fs::rename(&staging, &output)
            .with_context(|| format!("cannot write {}", output.display()))?;
        Stamp::take(layout, step, inputs)?.write(&stamp_file)?;
        if step.is_installed() {
            manifest::update(layout)?;
        }
        // A server that the recipe started, such as a compiler's cache, may have the file open.
        lock.unlock()?;
        Ok(Outcome::Built)
    }

    /// Fails if a source was edited, or another build replaced a step that this one needs, while the
    /// recipe ran. Its output would then be recorded under inputs that it was not made from.
    fn check_unchanged(&self, step: &Step) -> Result<()> {
        // The tool of such a step knows what is stale, and nothing is trusted.
        if step.always {
            return Ok(());
        }
        let needs = step.needs.iter().map(|&name| {
            let stamp = Stamp::read(&Stamp::path(&self.toolchain.layout, name));
            (name.to_owned(), stamp.map(|stamp| stamp.record.inputs.key()).unwrap_or_default())
        });
        let now = step.inputs(self.toolchain, &self.tools, needs.collect())?;
        ensure!(now == self.inputs[step.name], "its inputs changed while it ran; build again");
        Ok(())
    }

    fn run_recipe(&self, step: &Step, lock: File) -> Result<()> {
        let style = ProgressStyle::with_template("{spinner} {prefix:16} {elapsed:>4} {wide_msg}")?;
        let spinner = ProgressBar::new_spinner().with_style(style).with_prefix(step.name);
        let spinner = self.display.add(spinner);
        spinner.enable_steady_tick(Duration::from_millis(120));
        if self.display.is_hidden() {
            eprintln!("  {:16} started", step.name);
        }

        let log = &Log::create(&self.toolchain.layout, step.name, spinner.clone())?.sharing(lock);
        let job =
            Job { toolchain: self.toolchain, steps: self.steps, step, tools: &self.tools, log };
        files::reset_dir(&job.output())?;
        files::reset_dir(&job.work())?;
        let start = Instant::now();
        // A panic must become a result too, or the steps that need this one would wait for ever.
        let result = panic::catch_unwind(AssertUnwindSafe(|| (step.recipe)(&job)))
            .unwrap_or_else(|_| Err(anyhow!("its recipe panicked")));

        spinner.finish_and_clear();
        let verdict = if result.is_ok() { "done in" } else { "FAILED after" };
        let seconds = start.elapsed().as_secs_f32();
        self.display.suspend(|| eprintln!("  {:16} {verdict} {seconds:.1} s", step.name));
        result.map_err(|error| log.explain(&error))
    }
}
