//! What the embedder hears from a guest, and says to it.

use std::any::Any;
use std::sync::{Arc, Mutex};

use gex_kernel::{Connection, Endpoint, Errno, Exit, Kernel, Output, PAGE_SIZE, Service, Session};

use crate::machine::{Memory, OPEN, READ, Rig};

const POLL: u64 = 7;
const MMAP: u64 = 9;
const MPROTECT: u64 = 10;
const MUNMAP: u64 = 11;
const SHMGET: u64 = 29;
const SHMAT: u64 = 30;
const SOCKET: u64 = 41;
const CONNECT: u64 = 42;

/// Answers a segment's id with the segment's first bytes, and anything else with a flood.
struct Reader;

impl Service for Reader {
    fn accept(&self, _: &Kernel, connection: Connection) -> Box<dyn Session> {
        Box::new(Reading(connection))
    }
}

struct Reading(Connection);

impl Session for Reading {
    fn receive(&mut self, kernel: &Kernel, bytes: &[u8]) {
        let Ok(id) = str::from_utf8(bytes).unwrap().parse() else {
            return self.0.send(&vec![0; 65 << 20]);
        };
        let mut start = [0; 6];
        kernel.read_segment(id, 0, &mut start).unwrap();
        self.0.send(&start);
    }
}

#[test]
fn a_service_reads_segments_and_holds_back_a_guest_that_does_not_read() {
    let rig = Rig::new(1);
    rig.kernel.listen(Endpoint::UnixPath("/tmp/service".into()), Arc::new(Reader));
    rig.run(|guest| {
        let socket = guest.call(SOCKET, &[1, 1]).unwrap();
        guest.call(CONNECT, &[socket, guest.place("\x01\0/tmp/service"), 110]).unwrap();
        let id = guest.call(SHMGET, &[0, 100, 0o600]).unwrap();
        guest.task.write_memory(guest.call(SHMAT, &[id]).unwrap(), b"pixels").unwrap();
        guest.write(socket, &id.to_string()).unwrap();
        assert_eq!(guest.read(socket).unwrap(), "pixels");

        let can_write = || guest.call(POLL, &[guest.place_words(&[socket | 4 << 32]), 1]) == Ok(1);
        assert!(can_write());
        guest.write(socket, "flood").unwrap();
        assert!(!can_write());
        guest.call(READ, &[socket, guest.place(vec![0; 2 << 20]), 2 << 20]).unwrap();
        assert!(can_write());
    });
}

#[test]
fn a_watcher_sees_its_file_and_can_end_the_run() {
    let rig = Rig::new(1);
    let seen = Arc::new(Mutex::new(Vec::<u8>::new()));
    let shared = seen.clone();
    rig.kernel.watch(Output::File("/log".into()), move |kernel, bytes| {
        shared.lock().unwrap().extend(bytes);
        if bytes == b"end" {
            kernel.stop(Exit::Stopped("enough".into()));
        }
    });
    let exit = rig.run(|guest| {
        let log = guest.call(OPEN, &[guest.place("./log"), 0o101]).unwrap();
        guest.write(1, "elsewhere").unwrap();
        guest.write(log, "the ").unwrap();
        assert_eq!(guest.write(log, "end"), Err(Errno::EINTR));
    });
    assert_eq!(
        (exit, &seen.lock().unwrap()[..]),
        (Exit::Stopped("enough".into()), &b"the end"[..])
    );
}

#[test]
fn the_embedder_hears_of_code_that_comes_and_goes() {
    Rig::new(1).run(|guest| {
        let (first, second, end) = (0x10_0000, 0x10_0000 + PAGE_SIZE, 0x10_0000 + 2 * PAGE_SIZE);
        let map =
            |address, length, protection| guest.call(MMAP, &[address, length, protection, 0x32]);
        map(first, 2 * PAGE_SIZE, 5).unwrap();
        map(second, PAGE_SIZE, 3).unwrap();
        guest.call(MPROTECT, &[second, PAGE_SIZE, 7]).unwrap();
        guest.call(MUNMAP, &[first, 2 * PAGE_SIZE]).unwrap();
        let memory: Arc<dyn Any + Send + Sync> = guest.task.memory();
        let expected = [
            ("mapped", first..end),
            ("unmapped", second..end),
            ("mapped", second..end),
            ("unmapped", first..second),
            ("unmapped", second..end),
        ];
        assert_eq!(*memory.downcast::<Memory>().unwrap().code_changes.lock().unwrap(), expected);
        assert_eq!(map(PAGE_SIZE, PAGE_SIZE, 3), Err(Errno::EPERM));
    });
}

#[test]
fn a_missing_syscall_is_reported_once_by_name() {
    let rig = Rig::new(1);
    rig.run(|guest| {
        for number in [321, 321, 999] {
            assert_eq!(guest.call(number, &[]), Err(Errno::ENOSYS));
        }
    });
    assert_eq!(*rig.machine.unknown_syscalls.lock().unwrap(), [(321, Some("bpf")), (999, None)]);
}
