//! The code cache.

use crate::{Lab, stderr, stdout};
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

impl Lab {
    fn cached(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let files = walkdir::WalkDir::new(self.cache()).sort_by_file_name().into_iter();
        let paths = files.map(|file| file.unwrap().into_path()).filter(|path| path.is_file());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }
}

#[test]
fn a_damaged_entry_is_made_again() {
    let lab = Lab::new();
    let program = lab.compile("bytecode", &[]);
    let expected = stdout(lab.gex(&[], &program, &[]));
    let mut damaged = lab.cached();
    assert!(!damaged.is_empty(), "nothing was cached");
    for (path, bytes) in &mut damaged {
        bytes.iter_mut().skip(4096).take(4096).for_each(|byte| *byte = 0xcc);
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(stdout(lab.gex(&[], &program, &[])), expected);
    let now = lab.cached();
    assert!(!now.is_empty() && !now.iter().any(|file| damaged.contains(file)));
}

#[test]
fn runs_share_a_cache_while_others_are_killed() {
    let lab = Lab::new();
    let program = lab.compile("bytecode", &[]);
    let expected = stdout(std::process::Command::new(&program).output().unwrap());
    let start = || lab.command(&[], &program, &[]).stdout(Stdio::piped()).spawn().unwrap();
    let survivors = [start(), start()];
    for pause in [50, 100, 200, 400] {
        let mut victim = start();
        std::thread::sleep(Duration::from_millis(pause));
        victim.kill().and_then(|()| victim.wait()).unwrap();
    }
    for run in survivors.into_iter().chain([start()]) {
        assert_eq!(stdout(run.wait_with_output().unwrap()), expected);
    }
}

#[test]
fn what_was_used_least_recently_makes_room() {
    let lab = Lab::new();
    let shelves = ["v1-0123456789abcdef/old", "v1-0123456789abcdef/new", "downloads/kept"];
    for (shelf, age) in shelves.map(|it| lab.cache().join(it)).iter().zip([2000, 1000, 3000]) {
        fs::create_dir_all(shelf).unwrap();
        fs::File::create(shelf.join("unit")).unwrap().set_len(10 << 20).unwrap();
        let used = SystemTime::now() - Duration::from_secs(age);
        fs::File::open(shelf).unwrap().set_modified(used).unwrap();
    }
    stdout(lab.gex(&["--cache-limit", "16"], &lab.compile("bytecode", &[]), &[]));
    assert_eq!(shelves.map(|shelf| lab.cache().join(shelf).exists()), [false, true, true]);
}

#[test]
fn a_precompiled_program_compiles_nothing_more() {
    let lab = Lab::new();
    let program = lab.compile("bytecode", &[]);
    let output = lab.gex(&["--precompile"], &program, &[]);
    let expected = String::from_utf8(output.stdout.clone()).unwrap();
    let report = stderr(output, 0);
    for object in ["/bytecode\n", "/libc.so.6\n", "/ld-linux-x86-64.so.2\n"] {
        assert!(report.contains(object), "{report}");
    }
    let before = lab.cached();
    assert_eq!(stdout(lab.gex(&[], &program, &[])), expected);
    assert!(lab.cached() == before, "the cache has changed");
}
