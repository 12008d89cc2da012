//! The seeded scheduler and virtual time.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gex_kernel::Exit;

use crate::machine::Rig;

const NANOSLEEP: u64 = 35;
const FUTEX: u64 = 202;
const GETRANDOM: u64 = 318;

/// What three threads that use up slice after slice see, in the order in which they run.
fn race(seed: u64) -> Vec<(i32, u64, Vec<u8>)> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let shared = seen.clone();
    Rig::new(seed).run(move |guest| {
        for seen in [shared.clone(), shared.clone(), shared] {
            let racer = guest.spawn(move |guest| {
                let buffer = guest.place([]);
                for _ in 0..10 {
                    guest.task.charge(guest.task.budget());
                    guest.call(GETRANDOM, &[buffer, 4]).unwrap();
                    let (tid, time) = (guest.task.tid(), guest.task.timestamp_counter());
                    seen.lock().unwrap().push((tid, time, guest.fetch(buffer, 4)));
                }
            });
            racer.unwrap();
        }
    });
    std::mem::take(&mut seen.lock().unwrap())
}

#[test]
fn a_race_has_one_outcome_for_each_seed() {
    let mut orders = BTreeSet::new();
    for seed in 0..5 {
        let outcome = race(seed);
        assert_eq!(outcome.len(), 30);
        assert_eq!(outcome, race(seed));
        orders.insert(outcome.into_iter().map(|(tid, ..)| tid).collect::<Vec<_>>());
    }
    assert_eq!(orders.len(), 5);
}

#[test]
fn time_starts_near_zero_and_jumps_when_all_sleep() {
    let rig = Rig::new(1);
    let exit =
        rig.run(|guest| assert_eq!(guest.call(NANOSLEEP, &[guest.place_words(&[3600, 0])]), Ok(0)));
    assert_eq!(exit, Exit::Code(0));
    let beyond = rig.kernel.monotonic() - Duration::from_secs(3600);
    assert!(beyond < Duration::from_millis(1), "{beyond:?}");
}

#[test]
fn a_deadlock_is_reported_with_its_threads() {
    let exit = Rig::new(1).run(|guest| {
        let word = guest.place([]);
        guest.spawn(move |guest| assert!(guest.call(FUTEX, &[word]).is_err())).unwrap();
        assert!(guest.call(FUTEX, &[word]).is_err());
    });
    let threads = "  thread 100 (guest) is in futex\n  thread 101 (guest) is in futex";
    assert_eq!(exit, Exit::Deadlock(threads.into()));
}

#[test]
fn time_jumps_to_an_alarm_when_nothing_else_could_wake_anyone() {
    let rig = Rig::new(1);
    let moment = Duration::from_secs(60);
    rig.kernel.at(moment, |kernel| kernel.stop(Exit::Stopped(format!("{:?}", kernel.monotonic()))));
    let exit = rig.run(|guest| assert!(guest.call(FUTEX, &[guest.place([])]).is_err()));
    assert_eq!(exit, Exit::Stopped("60s".into()));
}
