//! Methods that one run compiles for another, as `gex eject` has it done.

use std::fs;

use tempfile::TempDir;

use super::{INTERPRETED, natively, on_gex, program};
use crate::{built, check_suite, gex, stdout_of};

struct Store(TempDir);

impl Store {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Gives `run` the options that write to the store or read from it. Only writing has a seed, so
    /// that reading meets other addresses.
    fn with<T>(&self, mode: &str, run: impl FnOnce(&[&str]) -> T) -> T {
        _ = fs::remove_file(self.0.path().join("log"));
        let mount = format!("--mount={}:/gex/compiled:rw", self.0.path().display());
        let other = if mode == "write" { "--seed=1" } else { "--stats" };
        run(&[&mount, "--mono-aot", mode, other])
    }

    /// The methods that the last run has `linked`, or `compiled`.
    fn noted(&self, verb: &str) -> Vec<String> {
        let log = fs::read_to_string(self.0.path().join("log")).unwrap();
        log.lines().filter_map(|line| Some(line.strip_prefix(verb)?.trim().into())).collect()
    }
}

#[test]
fn workloads_run_on_stored_methods_with_native_mono_s_checksums() {
    let program = built("pins/mono-bench/Workloads.exe");
    let checksum = |output| stdout_of(output).rsplit_once(' ').unwrap().0.to_owned();
    for name in ["collections", "dispatch", "exceptions"] {
        let (store, arguments) = (Store::new(), [program.to_str().unwrap(), name, "2"]);
        for mode in ["write", "read"] {
            let output = store.with(mode, |options| on_gex(options, &arguments));
            assert_eq!(checksum(output), checksum(natively(&arguments)));
        }
        let (linked, compiled) = (store.noted("linked"), store.noted("compiled"));
        assert!(linked.len() > 4 * compiled.len(), "{name}: {linked:#?} {compiled:#?}");
    }
}

#[test]
fn a_long_loop_switches_over_to_a_stored_entry() {
    let (store, program) = (Store::new(), program("Loop"));
    store.with("write", |options| stdout_of(on_gex(options, &[&program])));
    let output =
        store.with("read", |options| on_gex(&[options, &["--seed=2"]].concat(), &[&program]));
    assert_eq!(stdout_of(output), stdout_of(natively(&[&program])));
    let linked = store.noted("linked");
    assert!(linked.iter().any(|it| it.starts_with("Loop:Run") && it.ends_with(" from a loop")));
}

/// Between the two editions, each `Use` method keeps its IL, and something behind it changes.
const EDITIONS: &str = r#"
    using System; using System.Runtime.CompilerServices;
    class Middle {}
    #if SECOND
    class Leaf : Middle {}
    class Boxed { public long a, b, c, d, e, f; }
    #else
    class Leaf {}
    class Boxed { public long a; }
    #endif
    class Shape { public virtual int Sides() { return 3; } }
    class Square : Shape { public override int Sides() { return 4; } }
    static class Late { public static int value; static Late() { value = 5; } }
    class P {
        const MethodImplOptions Apart = MethodImplOptions.NoInlining;
        static int Callee(int n) {
            int sum = 0;
    #if SECOND
            for (int i = 0; i < 3; i++) sum += n * 7 + i * i + (n >> 2);
    #else
            for (int i = 0; i < 3; i++) sum += n * 9 + i * i + (n >> 2);
    #endif
            return sum;
        }
    #if SECOND
        const string Text = "the second edition";
    #else
        const string Text = "first";
    #endif
        [MethodImpl(Apart)] static int UseCallee(int n) { return Callee(n) + 1; }
        [MethodImpl(Apart)] static int UseCast(object it) { return it is Leaf ? 1 : 0; }
        [MethodImpl(Apart)] static Boxed UseSize() { return new Boxed(); }
        [MethodImpl(Apart)] static string UseText() { return Text; }
        [MethodImpl(Apart)] static int UseTarget(Shape it) { return it.Sides(); }
        [MethodImpl(Apart)] static int UseStatic(bool wanted) { return wanted ? Late.value : 0; }
        static void Main(string[] arguments) {
            bool second = arguments.Length > 0;
            long[] sums = new long[6];
            Shape[] shapes = { new Shape(), new Square() };
            for (int i = 0; i < 200000; i++) {
                sums[0] += UseCallee(i);
                sums[1] += UseCast(new Leaf());
                sums[2] += UseSize().a++;
                sums[3] += UseText().Length;
                sums[4] += UseTarget(shapes[second ? i % 2 : 0]);
                sums[5] += UseStatic(!second || i > 190000);
            }
            Console.WriteLine(string.Join(" ", sums));
        }
    }"#;

#[test]
fn a_stored_method_is_linked_only_where_it_is_right() {
    let (store, scratch) = (Store::new(), tempfile::tempdir().unwrap());
    fs::write(scratch.path().join("p.cs"), EDITIONS).unwrap();
    let run = |options: &[&str], words: &str| {
        let mut command = gex("mono", options);
        stdout_of(command.args(words.split(' ')).current_dir(&scratch).output().unwrap())
    };
    let uses = |verb| {
        let names = store.noted(verb).into_iter();
        let mut uses: Vec<String> = names
            .filter_map(|it| Some(it.strip_prefix("P:Use")?.split(' ').next()?.into()))
            .collect();
        uses.sort();
        uses.join(" ")
    };
    let read = |words| {
        let output = store.with("read", |options| run(&[options, &["--seed=2"]].concat(), words));
        assert_eq!(output, run(&INTERPRETED, words));
        [uses("linked"), uses("compiled")]
    };
    run(&[], "/gex/mono/tools/mcs.exe p.cs");
    store.with("write", |options| run(options, "p.exe"));
    assert_eq!(read("p.exe"), ["Callee Cast Size Static Target Text", ""]);

    run(&[], "/gex/mono/tools/mcs.exe -d:SECOND p.cs");
    assert_eq!(read("p.exe second"), ["Target Text", "Callee Cast Size Static"]);

    for file in gex_toolchain::walk(store.0.path()).unwrap() {
        let bytes = fs::read(&file).unwrap();
        fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
    }
    assert_eq!(read("p.exe second")[0], "");
}

/// At this threshold each method is stored, and later linked, before its first call goes on.
#[test]
fn long_mono_s_suites_pass_on_stored_methods() {
    for suite in
        ["arrays", "basic-calls", "exceptions", "generics", "gshared", "iltests", "objects"]
    {
        let store = Store::new();
        for mode in ["write", "read"] {
            let eagerly = "--mono-jit-threshold=1";
            store.with(mode, |options| check_suite(&[options, &[eagerly]].concat(), suite));
        }
        assert!(store.noted("linked").len() > 4 * store.noted("compiled").len(), "{suite}");
    }
}
