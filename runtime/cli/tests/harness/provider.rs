//! A user's own provider: `gex-cc` and `--provider`, as `docs/providers.md` shows them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::project::{Project, SCENARIO, check, repository};

pub const HOME: &str = "games/small/home";

pub fn shell(project: &Project, script: &str) -> Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_gex-cc")).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(project.path(HOME));
    shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    shell
}

/// Runs the manual's commands on its files, and checks that they print what it says.
fn example() -> Project {
    let project = Project::empty();
    gex_toolchain::files::copy(&repository().join("docs/provider-example"), &project.path(HOME))
        .unwrap();
    let manual = fs::read_to_string(repository().join("docs/providers.md")).unwrap();
    let session = manual.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
    let (commands, printed): (Vec<_>, Vec<_>) =
        session.lines().partition(|it| it.starts_with("$ "));
    let script: Vec<_> = commands.iter().map(|line| &line[2..]).collect();
    let said = check(&mut shell(&project, &script.join("\n")), true, &["on wasm64"]);
    assert_eq!(said.lines().collect::<Vec<_>>(), printed);
    project
}

#[test]
fn gex_cc_takes_a_makefile_s_commands_and_bad_modules_are_named() {
    let project = example();
    let script = "gex-cc -Wall -Werror -fPIC -pthread -c words.c adapters.c
        gex-cc -Werror -shared words.o adapters.o -lm -o linked.wasm
        gex run --mono guest --provider libwords.so.1=words.wasm --provider libwords.so.1=linked.wasm ./main";
    check(&mut shell(&project, script), true, &["on wasm64"]);

    check(&mut shell(&project, "gex-cc words.c -o bare.wasm"), true, &[]);
    for (value, phrase) in [
        ("words.wasm", "expected a library's soname and a module"),
        ("libwords.so.1=absent.wasm", "cannot read the provider absent.wasm"),
        ("libwords.so.1=libwords.so.1", "libwords.so.1 is not a wasm module"),
        ("libwords.so.1=bare.wasm", "with a GEX_GUEST_EXPORT for each function"),
    ] {
        check(
            &mut shell(&project, &format!("gex run --provider {value} ./main")),
            false,
            &[phrase],
        );
    }
}

#[test]
fn a_scenario_s_provider_is_an_input_of_its_run() {
    let project = example();
    let options = "matrix: { options: [--provider libwords.so.1=words.wasm] }";
    let milestone = "milestones: [{ name: provided, text: 2.25 on wasm64 }]";
    let start =
        "version: 1\nroot: base-root\nhome: home\ncommand: [./main]\ntime_limit: 300\nexit: 0";
    project.write(SCENARIO, &format!("{start}\n{options}\n{milestone}\n"));
    fs::rename(project.path(HOME).join("words.wasm"), project.path("words.wasm")).unwrap();
    project.passes("test --accept", &[]);

    let replay = "replay target/runs/small.provider-libwords-so-1-words-wasm";
    project.passes(replay, &["came again"]);
    check(&mut shell(&project, "gex-cc -O0 words.c adapters.c -o ../../../words.wasm"), true, &[]);
    project.fails(replay, &["the provider for libwords.so.1: the run had"]);
}
