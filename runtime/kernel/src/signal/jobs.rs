//! Job control: stopping and continuing processes, and what their parents hear of it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::{Signal, SignalInfo, SignalSet};
use crate::kernel::System;
use crate::process::{Pid, Process, ProcessTable};
use crate::{Exit, Task};

/// What `wait` reports of a child.
#[derive(Clone, PartialEq)]
pub enum ChildEvent {
    Ended(Exit),
    Stopped(Signal),
    Continued,
}

impl ChildEvent {
    pub fn wait_status(&self) -> i32 {
        match self {
            Self::Ended(exit) => exit.wait_status(),
            Self::Stopped(signal) => i32::from(signal.number()) << 8 | 0x7f,
            Self::Continued => 0xffff,
        }
    }

    pub fn info(&self, child: Pid, uid: u32) -> SignalInfo {
        const EXITED: i32 = 1;
        const KILLED: i32 = 2;
        const STOPPED: i32 = 5;
        const CONTINUED: i32 = 6;
        let (code, status) = match self {
            Self::Ended(Exit::Code(code)) => (EXITED, (*code).into()),
            Self::Ended(killed) => (KILLED, killed.wait_status() as u64),
            Self::Stopped(signal) => (STOPPED, signal.number().into()),
            Self::Continued => (CONTINUED, Signal::CONT.number().into()),
        };
        let mut info = SignalInfo::from_process(Signal::CHLD, child, uid).with_code(code);
        info.details[1] = status;
        info
    }
}

impl Process {
    /// Does what a stop signal or `SIGCONT` does as it is sent, whatever its action.
    pub(super) fn apply_job_signal(&self, signal: Signal) {
        if SignalSet::STOPPING.contains(signal) {
            self.discard_pending(SignalSet::of(Signal::CONT));
        } else if signal == Signal::CONT {
            self.discard_pending(SignalSet::STOPPING);
            let mut unreported = self.unreported.lock();
            if self.is_stopped.swap(false, SeqCst) {
                *unreported = Some(ChildEvent::Continued);
                drop(unreported);
                self.all_threads().iter().for_each(|thread| thread.wake());
            }
        }
    }

    pub fn tell_parent(&self, system: &System, event: &ChildEvent) {
        let Ok(parent) = system.processes.lock().get(self.parent.load(SeqCst)) else { return };
        if matches!(event, ChildEvent::Ended(_)) || parent.actions.hears_of_stops() {
            parent.send(event.info(self.pid, system.config.uid));
        }
        parent.changed.wake_all();
    }
}

impl ProcessTable {
    pub fn members_of(&self, group: Pid) -> Vec<Arc<Process>> {
        self.by_pid.values().filter(|it| it.group.load(SeqCst) == group).cloned().collect()
    }

    /// Whether no shell in the group's session is left to continue it.
    pub fn is_orphaned(&self, group: Pid) -> bool {
        !self.members_of(group).iter().any(|member| {
            !member.is_zombie.load(SeqCst)
                && self.get(member.parent.load(SeqCst)).is_ok_and(|parent| {
                    parent.group.load(SeqCst) != group
                        && parent.session.load(SeqCst) == member.session.load(SeqCst)
                })
        })
    }

    /// The groups that have a stopped member and could still be continued.
    pub fn stopped_jobs(&self) -> Vec<Pid> {
        let stopped = self.by_pid.values().filter(|process| process.is_stopped.load(SeqCst));
        stopped.map(|it| it.group.load(SeqCst)).filter(|group| !self.is_orphaned(*group)).collect()
    }
}

impl System {
    /// The table stays locked, so that no member ends before all have the signal.
    pub fn signal_group(&self, group: Pid, signal: Signal) {
        let table = self.processes.lock();
        table.members_of(group).iter().for_each(|it| it.send(SignalInfo::from_kernel(signal)));
    }

    /// Tells a group that its terminal or its shell is gone.
    pub fn hang_up(&self, group: Pid) {
        self.signal_group(group, Signal::HUP);
        self.signal_group(group, Signal::CONT);
    }
}

impl Task {
    /// The default action of the signals that stop a process.
    pub(super) fn stop_process(&self, signal: Signal) {
        let (process, system) = (&self.process, self.system());
        let group = process.group.load(SeqCst);
        if signal != Signal::STOP && system.processes.lock().is_orphaned(group) {
            return;
        }
        let mut unreported = process.unreported.lock();
        if process.is_stopped.swap(true, SeqCst) {
            return;
        }
        *unreported = Some(ChildEvent::Stopped(signal));
        drop(unreported);
        process.all_threads().iter().for_each(|thread| thread.wake());
        process.tell_parent(system, &ChildEvent::Stopped(signal));
        self.wait_while_stopped();
        if self.check_alive().is_ok() {
            process.tell_parent(system, &ChildEvent::Continued);
        }
    }

    pub(super) fn wait_while_stopped(&self) {
        if self.process.is_stopped.load(SeqCst) {
            while self.process.is_stopped.load(SeqCst) && self.check_alive().is_ok() {
                self.sleep(None);
            }
            // This may have used up a wake that was meant for a wait further out.
            self.thread.wake();
        }
    }
}
