//! A folder in which one C program is built for x86-64 and for wasm64, and run in each way.
//!
//! The program's `main` goes into `libprogram.so`, and `main` calls that. So a provider can take the
//! library's place.

use std::path::{Path, PathBuf};
use std::process::Command;

use gex_toolchain::files;

use crate::project::{Project, check, repository};
use crate::tab::{Served, Tab};

pub struct Lab(pub Project);

/// The option of `gex run` that replaces the library with what [`Lab::build_for_wasm`] makes.
pub const PROVIDED: &str = "--provider libprogram.so=program.wasm";

pub fn pin(name: &str) -> PathBuf {
    repository().join("target/pins").join(name)
}

impl Lab {
    /// With a copy of `sources/`.
    pub fn new() -> Self {
        Self::with_copy("runtime/cli/tests/fibers/sources")
    }

    pub fn with_copy(folder: &str) -> Self {
        let lab = Self(Project::empty());
        files::copy(&repository().join(folder), &lab.path("")).unwrap();
        lab
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path("work").join(relative)
    }

    pub fn shell(&self, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_gex-cc")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.path(""));
        shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        shell
    }

    #[track_caller]
    pub fn passes(&self, script: &str) -> String {
        check(&mut self.shell(script), true, &[])
    }

    #[track_caller]
    pub fn fails(&self, script: &str, phrases: &[&str]) -> String {
        check(&mut self.shell(script), false, phrases)
    }

    /// Makes `libprogram.so` and `main` from these files and flags.
    pub fn build_for_x86(&self, words: &str) {
        self.passes(&format!(
            "cc -O2 -Dmain=program_main -Inative -shared -fPIC -pthread {words} -o libprogram.so
             cc launcher.c -L. -lprogram -Wl,-rpath,'$ORIGIN' -o main"
        ));
    }

    /// Makes a `main` for a program that only builds for wasm64.
    pub fn build_launcher(&self) {
        self.0.write("work/empty.c", "int main(void) { return 99; }");
        self.build_for_x86("empty.c");
    }

    /// Makes `program.wasm`.
    pub fn build_for_wasm(&self, words: &str) {
        self.passes(&format!("gex-cc -O2 -Dmain=program_main {words} adapter.c -o program.wasm"));
    }

    /// Compiles Lua's library, and gives the words that build `lua.c` with it.
    pub fn compile_lua(&self, compiler: &str) -> String {
        let (source, folder) = (pin("lua").join("src"), compiler.split(' ').next().unwrap());
        let source = source.display();
        self.passes(&format!(
            "mkdir {folder}; cd {folder}; cp {source}/*.[ch] .; rm lua.c luac.c; {compiler} -c *.c"
        ));
        format!("-I{folder} lua.c {folder}/*.o -lm")
    }

    /// Plays `main` as a person would, with threads in parallel. Gives its output, and the page's
    /// last words.
    pub fn in_page(&self, options: &str, arguments: &str) -> [String; 2] {
        let root = pin("base-root");
        let served = Served::by(self.shell(&format!(
            "exec gex serve --port 0 --mono guest --root {} --mount .:/work {options} /work/main {arguments}",
            root.display()
        )));
        let mut tab = Tab::open(served.port);
        [tab.finish(), tab.text("card")]
    }

    /// Checks that `main` prints on both hosts what it does natively, after `tidy`, with each of
    /// these options. Gives that text.
    #[track_caller]
    pub fn agrees_with(
        &self,
        options: &[&str],
        arguments: &str,
        tidy: fn(&str) -> String,
    ) -> String {
        let expected = tidy(&self.passes(&format!("./main {arguments}")));
        for options in options {
            let said = self.passes(&format!("gex run {options} ./main {arguments}"));
            assert_eq!(tidy(&said), expected, "natively, with `{options}`");
            let [log, card] = self.in_page(options, arguments);
            assert_eq!(tidy(&log), expected, "in the page, with `{options}`: {card}");
        }
        expected
    }
}

/// For [`Lab::agrees_with`]. The page shows no final line break.
pub fn whole(text: &str) -> String {
    text.trim().into()
}
