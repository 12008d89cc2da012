//! Mounts: a guest reaches only what was mounted, and changes only what it may.

use std::sync::Arc;
use std::time::Duration;

use gex_kernel::{Access, Directory, Errno, FileData, Kind, Metadata};

use crate::machine::{Guest, OPEN, Rig};

const STAT: u64 = 4;
const RENAME: u64 = 82;
const MKDIR: u64 = 83;
const UNLINK: u64 = 87;
const FCHMOD: u64 = 91;
const GETDENTS64: u64 = 217;
const READ_ONLY: u64 = 0;
const WRITE_OVER: u64 = 0o1101;

/// A host's folder that holds a file, links that point out of it, and itself. It cannot be
/// changed, and it panics at a name that a real host would resolve.
struct Outside;

fn metadata(kind: Kind) -> Metadata {
    let (owner, modified) = (Some((4242, 4242)), Duration::from_secs(4242));
    Metadata {
        kind,
        permissions: 0o600,
        device: 4242,
        inode: 4242 + kind as u64,
        links: 1,
        owner,
        size: 4,
        blocks: Some(4242),
        modified,
        accessed: Some(modified),
        represents: 0,
    }
}

impl Directory for Outside {
    fn metadata(&self, name: &[u8]) -> Result<Metadata, Errno> {
        assert!(name != b".." && !name.contains(&b'/'), "the host was given a path");
        match name {
            b"." | b"folder" => Ok(metadata(Kind::Directory)),
            b"file" => Ok(metadata(Kind::Regular)),
            b"up" | b"absolute" => Ok(metadata(Kind::Symlink)),
            _ => Err(Errno::ENOENT),
        }
    }

    fn open_directory(&self, name: &[u8]) -> Result<Arc<dyn Directory>, Errno> {
        match Directory::metadata(self, name)?.kind {
            Kind::Directory => Ok(Arc::new(Self)),
            _ => Err(Errno::ENOTDIR),
        }
    }

    fn open_file(&self, name: &[u8], write: bool) -> Result<Arc<dyn FileData>, Errno> {
        assert_eq!((name, write), (&b"file"[..], false));
        Ok(Arc::new(Self))
    }

    fn read_link(&self, name: &[u8]) -> Result<Vec<u8>, Errno> {
        match name {
            b"up" => Ok("../../../..".into()),
            b"absolute" => Ok("/secret".into()),
            _ => Err(Errno::EINVAL),
        }
    }

    fn list(&self) -> Result<Vec<Vec<u8>>, Errno> {
        Ok(["up", "file", "absolute", "folder"].map(Vec::from).into())
    }
}

impl FileData for Outside {
    fn metadata(&self) -> Result<Metadata, Errno> {
        Ok(metadata(Kind::Regular))
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        Ok(buffer
            .iter_mut()
            .zip(b"host".iter().skip(offset as usize))
            .map(|(to, from)| *to = *from)
            .count())
    }

    fn change(&self, _: gex_kernel::Change) -> Result<(), Errno> {
        panic!("a host file was changed")
    }
}

fn rig(access: Access) -> Rig {
    let rig = Rig::new(1);
    rig.kernel.mount(b"/mnt/host", Arc::new(Outside), access);
    rig.kernel.write_file(b"/secret", b"guest").unwrap();
    rig
}

fn open(guest: &Guest, path: &str, flags: u64) -> Result<u64, Errno> {
    guest.call(OPEN, &[guest.place(path), flags, 0o644])
}

fn contents(guest: &Guest, path: &str) -> Result<String, Errno> {
    guest.read(open(guest, path, READ_ONLY)?)
}

#[test]
fn every_way_out_of_a_mount_leads_to_the_guests_own_root() {
    rig(Access::ReadOnly).run(|guest| {
        assert_eq!(contents(guest, "/mnt/host/folder/file").unwrap(), "host");
        for path in
            ["absolute", "up/secret", "folder/../../../../secret", "up/proc/self/root/../secret"]
        {
            assert_eq!(contents(guest, &format!("/mnt/host/{path}")).unwrap(), "guest", "{path}");
        }
    });
}

#[test]
fn a_read_only_mount_refuses_every_change() {
    rig(Access::ReadOnly).run(|guest| {
        let file = guest.place("/mnt/host/file");
        let fd = open(guest, "/mnt/host/file", READ_ONLY).unwrap();
        assert_eq!(open(guest, "/mnt/host/file", WRITE_OVER), Err(Errno::EROFS));
        assert_eq!(open(guest, &format!("/proc/self/fd/{fd}"), WRITE_OVER), Err(Errno::EACCES));
        assert_eq!(guest.call(FCHMOD, &[fd, 0o777]), Err(Errno::EROFS));
        assert_eq!(guest.call(UNLINK, &[file]), Err(Errno::EROFS));
        assert_eq!(guest.call(MKDIR, &[guest.place("/mnt/host/new")]), Err(Errno::EROFS));
        assert_eq!(guest.call(RENAME, &[file, guest.place("/taken")]), Err(Errno::EXDEV));
    });
}

#[test]
fn an_overlay_keeps_changes_to_itself() {
    let rig = rig(Access::Overlay);
    rig.run(|guest| {
        let fd = open(guest, "/mnt/host/file", READ_ONLY).unwrap();
        assert_eq!(guest.call(FCHMOD, &[fd, 0o777]), Err(Errno::EROFS));
        guest
            .write(open(guest, "/mnt/host/folder/folder/file", 0o2001).unwrap(), " and more")
            .unwrap();
        guest.call(UNLINK, &[guest.place("/mnt/host/folder/file")]).unwrap();
        guest
            .call(RENAME, &[guest.place("/mnt/host/folder"), guest.place("/mnt/host/moved")])
            .unwrap();
        assert_eq!(contents(guest, "/mnt/host/folder/file"), Err(Errno::ENOENT));
        assert_eq!(contents(guest, "/mnt/host/moved/file"), Err(Errno::ENOENT));
    });
    assert_eq!(rig.kernel.read_file(b"/mnt/host/moved/folder/file").unwrap(), b"host and more");
}

#[test]
fn a_seeded_run_shows_nothing_of_the_hosts_numbers_or_order() {
    rig(Access::ReadOnly).run(|guest| {
        let buffer = guest.place([]);
        guest.call(STAT, &[guest.place("/mnt/host/file"), buffer]).unwrap();
        let stat = guest.fetch(buffer, 144);
        let mut fields = stat.as_chunks().0.iter().map(|field| u32::from_le_bytes(*field));
        assert!(!fields.any(|field| (4242..4260).contains(&field)));

        let length =
            guest.call(GETDENTS64, &[open(guest, "/mnt/host", READ_ONLY).unwrap(), buffer, 4096]);
        let listing = String::from_utf8_lossy(&guest.fetch(buffer, length.unwrap())).into_owned();
        assert!(
            ["absolute", "file", "folder", "up"]
                .map(|name| listing.find(name).unwrap())
                .is_sorted()
        );
    });
}
