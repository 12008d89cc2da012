//! gex as a user has it: installed, away from the checkout, and not as root.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use duct::{Expression, cmd};
use gex_toolchain::{Layout, files, reproduce, tools};
use serde_json::Value;
use tempfile::TempDir;

use crate::checkout::{fails, passes, repository, xtask};

const NOBODY: u32 = 65534;

/// A home folder with a `project`, which has this checkout's scenarios, and a `prefix` to fill.
struct User {
    home: TempDir,
    variables: BTreeMap<&'static str, OsString>,
}

impl User {
    fn new() -> Self {
        let user = Self {
            home: tempfile::tempdir().unwrap(),
            variables: [("PATH", std::env::var_os("PATH").unwrap())].into(),
        };
        for folder in ["games", "snapshots"] {
            files::copy(&repository().join(folder), &user.path("project").join(folder)).unwrap();
        }
        fs::create_dir(user.path("prefix")).unwrap();
        user.own_home();
        user
    }

    /// Whoever runs `cargo install` has a Rust, and ours may be out of this user's reach.
    fn with_rust() -> Self {
        let mut user = Self::new();
        let checkout = Layout::new(repository());
        user.variables.extend(reproduce::lend_rust(&checkout, user.home.path()).unwrap());
        user.own_home();
        user
    }

    fn own_home(&self) {
        if tools::is_root() {
            cmd!("chown", "-R", format!("{NOBODY}:{NOBODY}"), self.home.path()).run().unwrap();
        }
    }

    fn with_archive() -> Self {
        let user = Self::new();
        let archive = xtask(repository(), "dist").read().unwrap();
        cmd!("tar", "-xf", archive, "--strip-components=1", "-C", user.path("prefix"))
            .run()
            .unwrap();
        user
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    /// A shell command in the project, with the installed programs at hand.
    fn shell(&self, script: &str) -> Expression {
        let search_path =
            format!("{}:{}", self.path("prefix/bin").display(), self.variables["PATH"].display());
        let shell = cmd!("bash", "-ec", script).dir(self.path("project")).env("PATH", search_path);
        // duct keeps the first value that a variable is given.
        let shell =
            self.variables.iter().fold(shell, |shell, (name, value)| shell.env(name, value));
        let shell = shell
            .env("HOME", self.home.path())
            .env_remove("XDG_CACHE_HOME")
            .env_remove("GEX_CACHE");
        shell.before_spawn(|command| {
            if tools::is_root() {
                command.uid(NOBODY).gid(NOBODY);
            }
            Ok(())
        })
    }

    /// The pins come from their registries, into the user's cache.
    fn plays(&self, filters: &[&str]) {
        for filter in filters {
            let said = passes(&self.shell(&format!("gex test {filter}")), &["passed"]);
            assert!(!said.to_lowercase().contains("skipped"), "{said}");
        }
    }
}

fn json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn the_archive_holds_a_working_gex() {
    let user = User::with_archive();
    user.plays(&["doom", "unity-3dball", "doom --host browser"]);

    let manifest = user.path("prefix/lib/gex/manifest.json");
    let run = json(&user.path("project/target/runs/doom/manifest.json"));
    assert_eq!(run["build"], files::sha256(&manifest).unwrap());
    let provider = user.path("prefix/lib/gex/mono/provider.wasm");
    let recorded = &json(&manifest)["steps"]["provider"]["files"]["provider.wasm"];
    assert!(recorded.as_str().unwrap().starts_with(&files::sha256(&provider).unwrap()));

    let licences = user.path("prefix/share/doc/gex/third-party");
    let texts = [
        ("musl/COPYRIGHT", "Rich Felker"),
        ("mono/LICENSE", "MIT"),
        ("crates/README.txt", "\nwasmtime "),
    ];
    for (file, phrase) in texts {
        assert!(fs::read_to_string(licences.join(file)).unwrap().contains(phrase), "{file}");
    }
    let completions = ". ../prefix/share/bash-completion/completions/gex; complete -p gex";
    passes(&user.shell(completions), &["-F _gex"]);

    passes(&user.shell("gex setup"), &["gex is ready"]);
    fails(&user.shell("gex setup doom"), &["no pin `doom`", "doom-root"]);
    passes(&user.shell("gex doctor"), &["match the manifest", "a managed program ran"]);
    fails(&user.shell("ulimit -v 4000000; gex doctor"), &["ulimit -v unlimited"]);
    fs::write(&provider, "damaged").unwrap();
    fails(&user.shell("gex doctor"), &["provider.wasm is not as it was built; install gex again"]);
}

#[test]
fn long_the_archive_plays_every_unity_scenario() {
    User::with_archive().plays(&["unity"]);
}

#[test]
fn long_the_archive_s_compiler_fetches_binaryen_for_fibers() {
    let script = "cp ../prefix/share/doc/gex/docs/fiber-example/* .
        cc -shared -fPIC hanoi.c -o libhanoi.so
        cc main.c -L. -lhanoi -Wl,-rpath,'$ORIGIN' -o main
        gex-cc --fibers hanoi.c adapters.c -o hanoi.wasm
        gex run --provider libhanoi.so=hanoi.wasm ./main";
    passes(&User::with_archive().shell(script), &["B>C A>C on wasm64"]);
}

/// This installs the last commit, not the files as they are.
#[test]
fn long_cargo_installs_a_gex_that_sets_itself_up() {
    let user = User::with_rust();
    let (clone, prefix) = (user.path("clone"), user.path("prefix"));
    cmd!("git", "clone", "--quiet", repository(), &clone).run().unwrap();
    let (url, objects) =
        (format!("file://{}", clone.display()), repository().join("target/installed"));
    let install = cmd!("cargo", "install", "--locked", "--git", url, "gex", "--root", prefix);
    passes(&install.env("CARGO_TARGET_DIR", objects), &["gex-cc"]);
    fs::remove_dir_all(clone).unwrap();

    fails(&user.shell("gex test doom"), &["run `gex setup`"]);
    fails(&user.shell("gex doctor"), &["run `gex setup`"]);
    passes(&user.shell("gex setup"), &["gex is ready"]);
    passes(&user.shell("gex doctor"), &["a managed program ran"]);
    user.plays(&["doom", "unity"]);
}
