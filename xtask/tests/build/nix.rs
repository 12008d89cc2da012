//! The flake, under a real Nix, on the stand-in for nixpkgs in `nixpkgs/`.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use duct::{Expression, cmd};
use gex_toolchain::{Layout, files, manifest, rust};
use serde_json::json;
use tempfile::TempDir;

use crate::checkout::{Checkout, XTASK, fails, passes, repository, xtask};

/// Nix, with a store of its own, and a copy of the flake.
struct Nix {
    home: TempDir,
    flake: Checkout,
}

const SETTINGS: &str = "
    experimental-features = nix-command flakes
    build-hook =
    build-users-group =
    flake-registry =
    sandbox = false
    substituters =";

impl Nix {
    fn new() -> Self {
        passes(&xtask(repository(), "build nix-root"), &[]);
        let flake = Checkout::without_downloads();
        cmd!("sh", "-c", "git init --quiet && git add --all").dir(flake.root()).run().unwrap();
        Self { home: tempfile::tempdir().unwrap(), flake }
    }

    fn run(&self, words: &str) -> Expression {
        self.run_in(self.flake.root(), words)
    }

    /// `FLAKE` among the words stands for the flake's path and the stand-in's.
    fn run_in(&self, folder: &Path, words: &str) -> Expression {
        let layout = Layout::new(repository());
        let (root, home) = (layout.pin("nix-root"), self.home.path());
        let libraries = root.join("usr/lib/x86_64-linux-gnu");
        let mut arguments =
            vec!["--library-path".into(), libraries.clone(), root.join("usr/bin/nix")];
        let stand_in = format!("path:{}/xtask/tests/build/nixpkgs", repository().display());
        for word in words.split(' ') {
            match word.strip_prefix("FLAKE") {
                Some(attribute) => {
                    let flake = format!("{}{attribute}", self.flake.root().display());
                    arguments.extend(
                        [&flake, "--impure", "--override-input", "nixpkgs", &stand_in]
                            .map(Into::into),
                    );
                }
                None => arguments.push(word.into()),
            }
        }

        let search_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap()).collect();
        let machine = json!({
            "searchPath": search_path,
            "downloads": layout.target().join("downloads"),
            "crates": { "gex": [layout.gex(), layout.gex().with_file_name("gex-cc")], "xtask": [XTASK] },
            "rustLibSrc": rust::std_sources(&layout).unwrap(),
            // A builder has no home in which rustup's proxies could find them.
            "rustup": env::vars().filter(|(name, _)| name.starts_with("RUSTUP_")).collect::<BTreeMap<_, _>>(),
            "vendor": {
                "cargo": env!("CARGO"),
                "variables": {
                    "CARGO_HOME": env!("CARGO_HOME"),
                    "RUSTC": Path::new(env!("CARGO")).with_file_name("rustc"),
                    "RUSTC_BOOTSTRAP": "1",
                },
            },
        });
        // No program is at hand but those that the flake brings, and the git that Nix itself runs.
        let git = home.join("bin/git");
        let found = search_path.iter().map(|folder| folder.join("git")).find(|it| it.is_file());
        files::create_parent(&git).unwrap();
        files::remove(&git).unwrap();
        std::os::unix::fs::symlink(found.unwrap(), git).unwrap();
        let folders = [
            ("NIX_CONF_DIR", "etc"),
            ("NIX_LOG_DIR", "log"),
            ("NIX_STATE_DIR", "state"),
            ("NIX_STORE_DIR", "store"),
            ("PATH", "bin"),
            ("XDG_CACHE_HOME", "cache"),
        ];
        let nix = cmd(libraries.join("ld-linux-x86-64.so.2"), arguments).dir(folder);
        let nix = folders.iter().fold(nix, |nix, (name, folder)| nix.env(name, home.join(folder)));
        nix.env("NIX_CONFIG", SETTINGS)
            .env("NIX_REMOTE", "local")
            .env("STAND_IN", machine.to_string())
    }
}

impl Drop for Nix {
    /// Nix makes its store read-only.
    fn drop(&mut self) {
        drop(cmd!("chmod", "-R", "u+w", self.home.path()).run());
    }
}

#[test]
fn nix_accepts_the_lock_only_while_it_fits_the_flake() {
    let nix = Nix::new();
    let metadata = nix.run("flake metadata --offline --no-update-lock-file");
    passes(&metadata, &["github:NixOS/nixpkgs/"]);
    let flake = nix.flake.path("flake.nix");
    let text = std::fs::read_to_string(&flake).unwrap();
    files::write(
        &flake,
        text.replace(
            "inputs.nixpkgs.url",
            "inputs.other.url = \"path:./xtask/tests/build/nixpkgs\"; inputs.nixpkgs.url",
        ),
    )
    .unwrap();
    fails(&metadata, &["requires lock file changes"]);
}

#[test]
fn the_flake_evaluates_and_its_shell_is_enough_to_build() {
    let nix = Nix::new();
    passes(&nix.run("flake check FLAKE --no-build"), &[]);
    let checks = passes(
        &nix.run("eval FLAKE#checks.x86_64-linux --apply builtins.attrNames"),
        &["\"doom\"", "\"unity-3dball\""],
    );
    assert!(!checks.contains("hollow-knight"), "{checks}");

    // Where nothing has been fetched, every file comes from Nix.
    let cold =
        format!("develop FLAKE -c {XTASK} --checkout=. build base-root slm-env-3dball embed");
    passes(&nix.run(&cold), &["3 steps are up to date"]);
    let downloads = files::walk(&nix.flake.path("target/downloads")).unwrap();
    let is_from_nix =
        |file: &&Path| file.read_link().is_ok_and(|it| it.starts_with(nix.home.path()));
    let fetched = downloads.iter().map(|file| &**file).filter(|file| !is_from_nix(file));
    assert!(fetched.into_iter().all(|file| file.extension().is_some_and(|it| it == "lock")));

    // Here the steps are built already, but each still has to find its tools.
    passes(
        &nix.run_in(repository(), "develop FLAKE -c cargo xtask build"),
        &["steps are up to date"],
    );
}

#[test]
fn long_the_flake_builds_its_packages_and_passes_its_checks() {
    let nix = Nix::new();
    passes(&nix.run("flake check FLAKE --print-build-logs"), &["passed"]);
    passes(&nix.run("build FLAKE#gex FLAKE#sysroot"), &[]);
    manifest::verify(&nix.flake.path("result/lib/gex")).unwrap();
    for (ours, nixs) in [("mono/provider.wasm", "result"), ("sysroot/lib/libc.a", "result-1")] {
        let files = [Layout::new(repository()).library(), nix.flake.path(nixs).join("lib/gex")];
        let [ours, nixs] = files.map(|library| files::sha256(&library.join(ours)).unwrap());
        assert_eq!(ours, nixs);
    }
}
