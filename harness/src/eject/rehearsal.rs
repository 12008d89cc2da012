//! Plays the scenario, and notes what it reads.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};
use gex_display::Frame;
use gex_kernel::{Access, Directory, Errno, FileData, Kernel, Metadata};
use gex_machine::{AheadOfTime, lock};
use gex_stage::Records;
use gex_web::{GuestPath, Methods};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout, stderr, stdout};

use super::{Ejection, PIECE_SIZE};
use crate::Performance;
use crate::run::{RunFolder, check_complete};
use crate::timeline::{self, LOG_FILE, Timeline};

pub struct Rehearsal {
    /// The scenario's root and mounts, by guest path.
    pub(super) folders: Vec<(String, PathBuf)>,
    /// In the order in which they were first read.
    pub(super) pieces: Vec<Piece>,
    /// How many of them were read before the first frame, if there was one.
    pub(super) before_first_frame: Option<usize>,
    pub(super) methods: Option<Methods>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    pub mount: Arc<str>,
    pub path: GuestPath,
    pub index: u64,
}

impl Rehearsal {
    pub(super) fn has_read(&self, mount: &str) -> bool {
        self.pieces.iter().any(|piece| &*piece.mount == mount)
    }
}

impl Ejection {
    /// The kernel has the scenario's [`config`](crate::Scenario::config), and Mono has this `mode`.
    pub fn rehearse(&self, kernel: &Kernel, mode: AheadOfTime) -> Result<Rehearsal> {
        let name = format!("{}.eject", self.scenario.name);
        let (_claim, folder) =
            (self.project.claim_run_folder(&name)?, self.project.run_folder(&name));
        let performance =
            Performance::new(&self.project, self.scenario.clone(), None, Some(folder.clone()))?;
        let (folders, notes) = (performance.folders.clone(), Arc::<Mutex<Notes>>::default());
        let open = |mount: &str, folder: &Path| -> io::Result<Arc<dyn Directory>> {
            let (inner, notes) = ((self.page.open)(folder)?, notes.clone());
            Ok(Arc::new(Watched { inner, mount: mount.into(), path: GuestPath::default(), notes }))
        };
        for (path, folder) in self.page.provided_folders() {
            kernel.mount(path.as_bytes(), open(&path, &folder)?, Access::ReadOnly);
        }
        let place = AheadOfTime::FOLDER;
        match mode {
            AheadOfTime::Read => {
                kernel.mount(place.as_bytes(), open(place, self.methods.path())?, Access::Overlay)
            }
            _ => kernel.mount_memory(place.as_bytes()),
        }

        let log = folder.join(LOG_FILE);
        let audience = Audience { records: performance.records.clone(), notes: notes.clone() };
        let quiet = Quiet::new(&log)?;
        performance.play_through(kernel, open, Arc::new(audience))?;
        drop(quiet);
        check_complete(&self.scenario, &Timeline::read(&folder)?).map_err(|error| {
            anyhow!("the scenario has failed: {error}\n{}", timeline::tail(&log))
        })?;

        let Notes { pieces, before_first_frame, .. } = std::mem::take(&mut *lock(&notes));
        if mode == AheadOfTime::Write {
            self.keep_methods(&*kernel.open_directory(place.as_bytes())?)?;
        }
        let methods = (mode == AheadOfTime::Read).then(|| Methods::of_run(kernel));
        Ok(Rehearsal { folders, pieces, before_first_frame, methods })
    }

    /// The guest could write to the folder too, so only what has the form of Mono's files is taken.
    fn keep_methods(&self, folder: &dyn Directory) -> Result<()> {
        const LARGEST: u64 = 16 << 20;
        for name in folder.list()?.into_iter().filter(|it| it.iter().all(u8::is_ascii_hexdigit)) {
            let Ok(file) = folder.open_file(&name, false) else { continue };
            let mut bytes = vec![0; file.metadata()?.size.min(LARGEST) as usize];
            file.read_at(0, &mut bytes)?;
            fs::write(self.methods.path().join(String::from_utf8(name)?), bytes)?;
        }
        Ok(())
    }
}

/// While it lives the game reads nothing and writes to a log, so that it cannot tell how gex was started.
struct Quiet([OwnedFd; 2]);

impl Quiet {
    fn new(log: &Path) -> io::Result<Self> {
        let this = Self([stdout().try_clone_to_owned()?, stderr().try_clone_to_owned()?]);
        let log = File::create(log)?;
        dup2_stdin(File::open("/dev/null")?)?;
        dup2_stdout(&log)?;
        dup2_stderr(&log)?;
        Ok(this)
    }
}

impl Drop for Quiet {
    fn drop(&mut self) {
        _ = (dup2_stdout(&self.0[0]), dup2_stderr(&self.0[1]));
    }
}

#[derive(Default)]
struct Notes {
    pieces: Vec<Piece>,
    seen: HashSet<Piece>,
    before_first_frame: Option<usize>,
}

struct Audience {
    records: Arc<RunFolder>,
    notes: Arc<Mutex<Notes>>,
}

impl Records for Audience {
    fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.records.write(name, contents)
    }

    fn append(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.records.append(name, contents)
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.records.remove(name)
    }

    fn log(&self, text: &[u8]) -> Result<()> {
        self.records.log(text)
    }

    fn show(&self, _: &Frame) {
        let Notes { pieces, before_first_frame, .. } = &mut *lock(&self.notes);
        before_first_frame.get_or_insert(pieces.len());
    }
}

/// A read-only view of a directory or a file.
struct Watched<T: ?Sized> {
    inner: Arc<T>,
    mount: Arc<str>,
    path: GuestPath,
    notes: Arc<Mutex<Notes>>,
}

impl Watched<dyn Directory> {
    fn child<T: ?Sized>(&self, name: &[u8], inner: Arc<T>) -> Arc<Watched<T>> {
        let (mount, path, notes) = (self.mount.clone(), self.path.join(name), self.notes.clone());
        Arc::new(Watched { inner, mount, path, notes })
    }
}

impl Directory for Watched<dyn Directory> {
    fn metadata(&self, name: &[u8]) -> Result<Metadata, Errno> {
        self.inner.metadata(name)
    }

    fn open_directory(&self, name: &[u8]) -> Result<Arc<dyn Directory>, Errno> {
        Ok(self.child(name, self.inner.open_directory(name)?))
    }

    fn open_file(&self, name: &[u8], write: bool) -> Result<Arc<dyn FileData>, Errno> {
        if write {
            Err(Errno::EROFS)
        } else {
            Ok(self.child(name, self.inner.open_file(name, false)?))
        }
    }

    fn read_link(&self, name: &[u8]) -> Result<Vec<u8>, Errno> {
        self.inner.read_link(name)
    }

    fn list(&self) -> Result<Vec<Vec<u8>>, Errno> {
        self.inner.list()
    }
}

impl FileData for Watched<dyn FileData> {
    fn metadata(&self) -> Result<Metadata, Errno> {
        self.inner.metadata()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        let length @ 1.. = self.inner.read_at(offset, buffer)? else { return Ok(0) };
        let Notes { pieces, seen, .. } = &mut *lock(&self.notes);
        for index in offset / PIECE_SIZE..(offset + length as u64).div_ceil(PIECE_SIZE) {
            let piece = Piece { mount: self.mount.clone(), path: self.path.clone(), index };
            pieces.extend(seen.insert(piece.clone()).then_some(piece));
        }
        Ok(length)
    }
}
