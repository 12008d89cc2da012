//! The commands that work on scenarios, and the child that plays one.

use std::io::{self, BufReader};
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, panic, thread};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, Parser, ValueEnum};
use gex_harness::{
    Case, Check, Commands, Controls, Ending, Outcome, Pending, Performance, Project, Recording,
    Runner, Scenario, Verdict,
};
use gex_native::host::{HostDirectory, Loudspeaker};

use crate::run::warn;
use crate::runtime::Runtime;
use crate::window::Seat;

#[derive(Args)]
pub struct Test {
    /// Part of a scenario's name, or the path of one
    filter: Option<String>,
    /// Keep the snapshot of each run that gets through its scenario
    #[arg(long, conflicts_with_all = ["verify", "compare", "seeds", "options", "host"])]
    accept: bool,
    /// Run twice, and name the first event that differs
    #[arg(long, conflicts_with = "compare")]
    verify: bool,
    /// Run again with these further flags, and find the first frame or line that differs
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    compare: Option<String>,
    /// Run with each of these seeds, such as `7`, `1,5` or `1..50`
    #[arg(long, value_parser = parse_seeds)]
    seeds: Option<Seeds>,
    /// Run with these flags of `gex run`, such as `--mono guest`
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    options: Option<String>,
    /// How many runs there are at a time; by default, one for each processor
    #[arg(long, short)]
    jobs: Option<NonZeroUsize>,
    /// Where the games run; `native,browser` plays each on both
    #[arg(long, value_enum, value_delimiter = ',', default_value = "native")]
    host: Vec<Host>,
    /// Leave a CPU profile of each Worker in the folder of a run in the browser
    #[arg(long)]
    profile: bool,
    /// Play one scenario in its ejected site, which is served at this address on 127.0.0.1
    #[arg(long, value_name = "URL", value_parser = parse_site, conflicts_with_all = ["accept", "compare", "seeds", "options", "host"])]
    site: Option<String>,
}

/// The browser that gex starts resolves no name.
fn parse_site(text: &str) -> Result<String> {
    let rest = text.strip_prefix("http://").map(|it| it.replacen("localhost:", "127.0.0.1:", 1));
    let is_plain = |it: &String| !it.contains(|c: char| c.is_whitespace() || "?#@".contains(c));
    let rest = rest.filter(|it| it.starts_with("127.0.0.1:")).filter(is_plain);
    Ok(format!("http://{}", rest.context("expected an address such as http://127.0.0.1:8000/")?))
}

/// Those flags as options of one case, where they also name its run and are kept for a replay.
#[derive(Args, Clone)]
struct Hosting {
    #[arg(long, value_enum, default_value_t)]
    host: Host,
    #[arg(long)]
    profile: bool,
    #[arg(long, value_parser = parse_site)]
    site: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Host {
    /// On wasmtime
    #[default]
    Native,
    /// In headless Chromium
    Browser,
}

#[derive(Clone)]
struct Seeds(Vec<u64>);

fn parse_seeds(text: &str) -> Result<Seeds> {
    const MOST: usize = 10_000;
    let mut seeds = Vec::new();
    for part in text.split(',') {
        let (first, last) = part.split_once("..").unwrap_or((part, part));
        let [first, last] = [first, last].map(|it| it.trim().parse::<u64>());
        let range = first.and_then(|first| Ok(first..=last?)).ok().filter(|it| !it.is_empty());
        seeds.extend(
            range.context("expected a number or a rising range, as in `1..50`")?.take(MOST + 1),
        );
        ensure!(seeds.len() <= MOST, "that is more than {MOST} seeds");
    }
    Ok(Seeds(seeds))
}

/// What a scenario's options may be.
#[derive(Parser)]
#[command(
    name = "options",
    no_binary_name = true,
    args_override_self = true,
    disable_help_flag = true
)]
struct Options {
    #[command(flatten)]
    _runtime: Runtime,
    #[command(flatten)]
    _hosting: Hosting,
}

pub fn current_project() -> Result<Project> {
    Project::containing(&env::current_dir()?)
}

fn load(project: &Project, filter: Option<&str>) -> Result<Vec<Scenario>> {
    project.scenarios(filter)?.iter().map(|file| Scenario::load(file)).collect()
}

pub fn load_one(project: &Project, filter: &str) -> Result<Scenario> {
    let mut scenarios = load(project, Some(filter))?;
    if scenarios.len() > 1 {
        scenarios.retain(|scenario| scenario.name == filter);
    }
    scenarios.pop().with_context(|| format!("several scenarios match `{filter}`"))
}

pub fn test(arguments: Test) -> Result<ExitCode> {
    let Test { filter, accept, verify, compare, seeds, options, jobs, mut host, profile, site } =
        arguments;
    let project = current_project()?;
    let scenarios = match site {
        Some(_) => vec![load_one(&project, filter.as_deref().unwrap_or_default())?],
        None => load(&project, filter.as_deref())?,
    };
    let cases_of =
        |it: &Scenario| Case::all(it.clone(), seeds.clone().map(|it| it.0), options.as_deref());
    let is_in_browser = site.is_some() || host.contains(&Host::Browser);
    ensure!(!profile || is_in_browser, "`--profile` needs `--host browser`");
    let in_browser = if profile { "--host browser --profile" } else { "--host browser" };
    let mut cases = Vec::new();
    if let Some(url) = site {
        // The site has its own seed and options.
        let (scenario, flag) = (&scenarios[0], if profile { "--profile" } else { "" });
        let options = format!("--site {url} {flag}");
        cases = Case::all(scenario.clone(), Some(vec![scenario.seed]), Some(&options));
        host.clear();
    }
    for case in scenarios.iter().flat_map(cases_of) {
        cases.extend(host.contains(&Host::Native).then(|| case.clone()));
        cases.extend(host.contains(&Host::Browser).then(|| case.with_options(in_browser)));
    }
    for case in &cases {
        Options::try_parse_from(case.with_options(compare.as_deref().unwrap_or_default()).options)
            .map_err(|error| {
                anyhow!("the options for {} are wrong\n{error}", case.scenario.name)
            })?;
    }
    let check = match compare {
        Some(options) => Check::Options(options),
        None if verify => Check::Repetition,
        None if accept => Check::Accepted,
        None => Check::Snapshot,
    };

    hide_snapshot_panics();
    let runner = Runner::new(env::current_exe()?, project.clone());
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    // A scenario's other cases are held against the snapshot that its first has just left.
    let (first, then): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.proposes || !accept);
    let outcomes = [first, then].map(|cases| run_all(&runner, &cases, &check, jobs)).concat();

    print!("\n{}", gex_harness::table(&outcomes));
    gex_harness::report::write(&outcomes, &project.report_folder())?;
    println!("The report is {}.", project.report_folder().join("index.html").display());
    if filter.is_none() {
        for file in gex_harness::stale_snapshots(&project, &scenarios) {
            println!("No scenario uses {}; delete it if it is stale.", file.display());
        }
    }
    let any_failed = outcomes.iter().any(|outcome| outcome.verdict == Verdict::Failed);
    Ok(if any_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// insta fails by panicking, after it has shown the difference. The harness says the rest.
fn hide_snapshot_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !panic.payload_as_str().is_some_and(gex_harness::is_expected_panic) {
            report(panic);
        }
    }));
}

/// Tells of each failure as it comes, and returns the outcomes in the order of the cases.
fn run_all(runner: &Runner, cases: &[&Case], check: &Check, jobs: usize) -> Vec<Outcome> {
    let next = AtomicUsize::new(0);
    let outcomes = Mutex::new(vec![Outcome::default(); cases.len()]);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (index, case) in indices.map_while(|index| Some((index, cases.get(index)?))) {
            eprintln!("Playing {}", case.name());
            let outcome = runner.test(case, check);
            if outcome.verdict == Verdict::Failed {
                let Outcome { name, message, .. } = &outcome;
                eprintln!("{name}: {message}\nRun it alone with: {}", case.command());
            }
            outcomes.lock().unwrap_or_else(PoisonError::into_inner)[index] = outcome;
        }
    };
    thread::scope(|scope| (0..jobs.min(cases.len())).for_each(|_| drop(scope.spawn(work))));
    outcomes.into_inner().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Args)]
pub struct Review {
    /// Part of a scenario's name, or the path of one
    filter: Option<String>,
    /// Accept every change, without asking
    #[arg(long, conflicts_with = "reject")]
    accept: bool,
    /// Reject every change, without asking
    #[arg(long)]
    reject: bool,
}

pub fn review(Review { filter, accept, reject }: Review) -> Result<ExitCode> {
    let project = current_project()?;
    let scenarios = load(&project, filter.as_deref())?;
    let changes = scenarios.iter().map(|it| (&it.name, Pending::of(&project, &it.name)));
    let changes: Vec<_> = changes.filter(|(_, pending)| !pending.is_empty()).collect();
    if changes.is_empty() {
        println!("There is nothing to review.");
    }
    for (name, pending) in changes {
        println!("{name}\n{}", pending.describe());
        let mut answer = String::from(if accept {
            "a"
        } else if reject {
            "r"
        } else {
            ""
        });
        if answer.is_empty() {
            println!(
                "The pictures are in {}.",
                project.report_folder().join("index.html").display()
            );
            eprint!("[a]ccept, [r]eject or [s]kip? ");
            io::stdin().read_line(&mut answer)?;
        }
        let done = match &*answer.trim().to_lowercase() {
            "a" | "accept" => pending.accept().map(|()| "Accepted")?,
            "r" | "reject" => pending.reject().map(|()| "Rejected")?,
            _ => "Skipped",
        };
        println!("{done} {name}.");
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Args)]
pub struct Replay {
    /// The folder of a run, such as target/runs/doom
    run: PathBuf,
}

pub fn replay(Replay { run }: Replay) -> Result<ExitCode> {
    match Runner::new(env::current_exe()?, current_project()?).replay(&std::path::absolute(run)?) {
        Ok(agreement) => println!("{agreement}"),
        Err(error) => {
            eprintln!("gex: {error:#}");
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Args)]
pub struct Record {
    /// The name or the path of a scenario
    scenario: String,
    /// Write over the scenario's input script
    #[arg(long)]
    replace: bool,
    /// Play in a window, instead of by commands on standard input
    #[arg(long)]
    window: bool,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn record(Record { scenario: filter, replace, window, runtime }: Record) -> Result<ExitCode> {
    let project = current_project()?;
    let scenario = load_one(&project, &filter)?;
    // The game gets an empty input, as it does when the script is played.
    let commands = fs::File::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(fs::File::open("/dev/null")?)?;

    let booted = runtime.boot(scenario.config())?;
    let kernel = &booted.kernel;
    let controls: Box<dyn Controls> = match window {
        true => Box::new(Seat::open()?.paced(kernel)),
        false => Box::new(Commands::new(Box::new(BufReader::new(commands)))),
    };
    let _loudspeaker = window.then(|| Loudspeaker::attach(kernel, warn));
    let (performance, script) = Recording::prepare(&project, scenario, controls, replace)?;
    let ending = performance.play(kernel, HostDirectory::open)?;
    runtime.conclude(&booted)?;
    eprintln!("\nThe input is in {}.", script.display());
    ensure!(!matches!(ending, Ending::Failed(_)), "the run ended because {ending}");
    Ok(ExitCode::SUCCESS)
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Play {
    file: PathBuf,
    #[arg(long)]
    seed: Option<u64>,
    /// Where the run's files go
    #[arg(long)]
    folder: Option<PathBuf>,
    #[command(flatten)]
    hosting: Hosting,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn play(Play { file, seed, folder, hosting, runtime }: Play) -> Result<ExitCode> {
    // However `gex test` ends, it leaves no game behind.
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    let project = current_project()?;
    let performance = Performance::new(&project, Scenario::load(&file)?, seed, folder)?;
    match (hosting.site, hosting.host) {
        (Some(url), _) => performance.play_ejected(&project, &url, hosting.profile)?,
        (None, Host::Native) => drop(perform(performance, &runtime)?),
        (None, Host::Browser) => {
            performance.play_in_browser(&project, &runtime.page()?, hosting.profile)?
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Args)]
pub struct Precompile {
    /// The name or the path of a scenario
    scenario: String,
    #[command(flatten)]
    runtime: Runtime,
}

pub fn precompile(Precompile { scenario, mut runtime }: Precompile) -> Result<ExitCode> {
    let (project, folder) = (current_project()?, tempfile::tempdir()?);
    let scenario = load_one(&project, &scenario)?;
    runtime.precompile = true;
    let performance = Performance::new(&project, scenario, None, Some(folder.path().join("run")))?;
    let ending = perform(performance, &runtime)?;
    ensure!(!matches!(ending, Ending::Failed(_)), "the run ended early, because {ending}");
    Ok(ExitCode::SUCCESS)
}

fn perform(performance: Performance, runtime: &Runtime) -> Result<Ending> {
    let booted = runtime.boot(performance.scenario.config())?;
    let ending = performance.play(&booted.kernel, HostDirectory::open)?;
    runtime.conclude(&booted)?;
    Ok(ending)
}

pub fn schema() -> Result<ExitCode> {
    print!("{}", Scenario::schema());
    Ok(ExitCode::SUCCESS)
}
