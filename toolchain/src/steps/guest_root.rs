//! A guest's root file system: Debian packages and their alternatives, unpacked with none of their
//! scripts run, and the little that an installer would add.

use std::os::unix::fs::symlink;

use anyhow::Result;

use crate::{Job, Step, files};

/// Packages of this age install on both sides of these links.
const MERGED_INTO_USR: [&str; 4] = ["bin", "lib", "lib64", "sbin"];

const EMPTY_FOLDERS: [&str; 7] = ["dev", "home", "proc", "run", "sys", "tmp", "var/tmp"];

const ETC: [(&str, &str); 6] = [
    ("group", "root:x:0:\nplayer:x:1000:\n"),
    ("hostname", "gex\n"),
    ("hosts", "127.0.0.1 localhost gex\n::1 localhost\n"),
    ("machine-id", "00000000000000000000000000000001\n"),
    ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"),
    ("passwd", "root:x:0:0::/root:/bin/sh\nplayer:x:1000:1000::/home/player:/bin/sh\n"),
];

pub fn step(pin: &'static str) -> Step {
    Step::new(pin, assemble).pins([pin]).output(format!("pins/{pin}"))
}

fn assemble(job: &Job) -> Result<()> {
    let root = job.output();
    for name in MERGED_INTO_USR {
        files::create_dir(&root.join("usr").join(name))?;
        symlink(format!("usr/{name}"), root.join(name))?;
    }
    job.unpack(job.name(), &root)?;
    EMPTY_FOLDERS.iter().try_for_each(|name| files::create_dir(&root.join(name)))?;
    ETC.iter().try_for_each(|(name, text)| job.write(&root.join("etc").join(name), text))
}
