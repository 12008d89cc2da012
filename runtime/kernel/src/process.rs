//! Processes and threads: what they share, and how they begin and end.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64};

use crate::errno::{Result, ensure};
use crate::file::{self, FileTable};
use crate::fs::Location;
use crate::loader::{Image, Loaded};
use crate::memory::AddressSpace;
use crate::scheduler::{Scheduler, Seat};
use crate::signal::{Actions, AtomicSignalSet, ChildEvent, Pending, SignalInfo, Timers};
use crate::sync::Mutex;
use crate::terminal::Tty;
use crate::{Errno, Exit, Kernel, NewTask, Registers, Signal, Task, WaitQueue, syscall};

/// The id of a process or a thread.
pub type Pid = i32;

/// The parent of the first process and of orphans. It is not a guest process.
pub const INIT: Pid = 1;
pub const FIRST_PID: Pid = 100;

/// The part of a thread that other threads reach.
pub struct Thread {
    pub tid: Pid,
    pub name: Mutex<Vec<u8>>,
    pub mask: AtomicSignalSet,
    pub pending: Pending,
    /// Set when the thread must unwind.
    pub ended: AtomicBool,
    /// Set when a provider wants the thread out of its present or next blocking syscall.
    pub interrupted: AtomicBool,
    /// The number of its latest syscall, for the report of a deadlock.
    pub syscall: AtomicU64,
    pub seat: Seat,
    scheduler: Arc<Scheduler>,
}

impl Thread {
    pub fn wake(&self) {
        self.scheduler.wake(self);
    }

    pub fn end(&self) {
        self.ended.store(true, SeqCst);
        self.wake();
    }

    pub fn display_name(&self) -> String {
        String::from_utf8_lossy(&self.name.lock()).into_owned()
    }
}

pub struct Process {
    pub pid: Pid,
    pub parent: AtomicI32,
    pub group: AtomicI32,
    pub session: AtomicI32,
    /// It counts only while the terminal still belongs to the process's session.
    pub terminal: Mutex<Option<Arc<Tty>>>,
    pub threads: Mutex<BTreeMap<Pid, Arc<Thread>>>,
    pub files: Mutex<FileTable>,
    pub directory: Mutex<Arc<Location>>,
    pub umask: AtomicU32,
    /// Soft and hard limits that the guest has set, by resource.
    pub limits: Mutex<BTreeMap<u32, [u64; 2]>>,
    pub image: Mutex<Image>,
    /// Absent before the first program is loaded and after the end.
    pub space: Mutex<Option<Arc<AddressSpace>>>,
    pub actions: Actions,
    pub pending: Pending,
    pub timers: Timers,
    pub ticks: AtomicU64,
    /// It changes with `unreported` locked.
    pub is_stopped: AtomicBool,
    /// That it has stopped or continued, until its parent has waited for that.
    pub unreported: Mutex<Option<ChildEvent>>,
    /// What it has asked to be sent when its parent ends.
    pub parent_death_signal: Mutex<Option<Signal>>,
    /// Set when the process begins to end.
    pub exit: Mutex<Option<Exit>>,
    /// Set when it has ended, and only its status is left.
    pub is_zombie: AtomicBool,
    /// Set when it has run `execve` or ended, which releases the parent of a `vfork`.
    pub has_left_parent: AtomicBool,
    /// Woken when one of its threads ends, when a child ends, stops or continues, and when it runs `execve`.
    pub changed: WaitQueue,
    /// Woken when a signal is sent to it or to one of its threads.
    pub signalled: WaitQueue,
}

#[derive(Default)]
pub struct ProcessTable {
    pub by_pid: BTreeMap<Pid, Arc<Process>>,
    pub live_threads: usize,
    ids_used: Pid,
}

impl ProcessTable {
    pub fn all(&self) -> Vec<Arc<Process>> {
        self.by_pid.values().cloned().collect()
    }

    pub fn get(&self, pid: Pid) -> Result<Arc<Process>> {
        self.by_pid.get(&pid).cloned().ok_or(Errno::ESRCH)
    }

    /// Ids are never used again.
    fn new_id(&mut self) -> Result<Pid> {
        ensure(self.ids_used < 1 << 29, Errno::EAGAIN)?;
        self.ids_used += 1;
        Ok(FIRST_PID + self.ids_used)
    }
}

impl Process {
    fn new(pid: Pid, directory: Arc<Location>, files: FileTable) -> Self {
        Self {
            pid,
            parent: AtomicI32::new(INIT),
            group: AtomicI32::new(pid),
            session: AtomicI32::new(INIT),
            terminal: Mutex::default(),
            threads: Mutex::default(),
            files: Mutex::new(files),
            directory: Mutex::new(directory),
            umask: AtomicU32::new(0o022),
            limits: Mutex::default(),
            image: Mutex::default(),
            space: Mutex::default(),
            actions: Actions::default(),
            pending: Pending::default(),
            timers: Timers::default(),
            ticks: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
            unreported: Mutex::default(),
            parent_death_signal: Mutex::default(),
            exit: Mutex::default(),
            is_zombie: AtomicBool::new(false),
            has_left_parent: AtomicBool::new(false),
            changed: WaitQueue::default(),
            signalled: WaitQueue::default(),
        }
    }

    pub fn first(kernel: &Kernel, directory: Arc<Location>) -> Arc<Self> {
        let first = Arc::new(Self::new(FIRST_PID, directory, file::standard_files(&kernel.0)));
        kernel.0.console.iter().for_each(|console| console.give_to(&first));
        first
    }

    pub fn start_first_thread(self: &Arc<Self>, kernel: &Kernel, loaded: Loaded) -> Result<()> {
        let task = self.add_thread(kernel, self.pid, loaded.space.clone())?;
        let registers = task.adopt(loaded);
        task.start(registers)
    }

    /// Makes a thread. With the first, the process enters the process table.
    fn add_thread(
        self: &Arc<Self>,
        kernel: &Kernel,
        tid: Pid,
        space: Arc<AddressSpace>,
    ) -> Result<Task> {
        let system = &kernel.0;
        let thread = Arc::new(Thread {
            tid,
            name: Mutex::default(),
            mask: AtomicSignalSet::default(),
            pending: Pending::default(),
            ended: AtomicBool::new(false),
            interrupted: AtomicBool::new(false),
            syscall: AtomicU64::new(0),
            seat: Seat::new(system.host.new_parker()),
            scheduler: system.scheduler.clone(),
        });
        let mut table = system.processes.lock();
        let mut threads = self.threads.lock();
        // These are read under the locks that `Kernel::stop` and `kill` take after setting them,
        // so that no new thread escapes either.
        let ending = system.ending.get().is_some() || self.exit.lock().is_some();
        ensure(!ending && table.live_threads < system.config.limits.threads, Errno::EAGAIN)?;
        table.live_threads += 1;
        table.by_pid.insert(self.pid, self.clone());
        threads.insert(tid, thread.clone());
        Ok(Task::new(kernel.clone(), self.clone(), thread, space))
    }

    pub fn all_threads(&self) -> Vec<Arc<Thread>> {
        self.threads.lock().values().cloned().collect()
    }

    /// Makes every thread end. Says whether this is the first reason given.
    pub fn kill(&self, exit: Exit) -> bool {
        let mut current = self.exit.lock();
        let is_first = current.is_none();
        current.get_or_insert(exit);
        drop(current);
        for thread in self.all_threads() {
            thread.end();
        }
        is_first
    }

    pub fn remove_thread(&self, task: &Task) {
        let system = task.system();
        let mut threads = self.threads.lock();
        threads.remove(&task.tid());
        let was_last = threads.is_empty();
        drop(threads);
        if was_last {
            self.finish(task);
        }
        self.changed.wake_all();
        self.wake_for_pending_signals();
        system.processes.lock().live_threads -= 1;
        if system.scheduler.remove(&task.thread).is_err() {
            task.kernel.stop_deadlocked();
        }
        system.finished.unpark();
    }

    /// Releases what the process holds and tells its parent.
    fn finish(&self, last: &Task) {
        let system = last.system();
        let exit = self.exit.lock().get_or_insert(Exit::Code(last.exit_code.get())).clone();
        last.trace(|| format!("+++ {exit} +++"));
        // A signal to a whole group must reach the next in a pipeline before the end of its input does.
        drop(system.processes.lock());
        last.space().write_back_all();
        self.leave_terminal(system);
        self.space.replace(None);
        self.files.replace(FileTable::new(0));
        system.locks.release_process(self.pid, None);
        self.has_left_parent.store(true, SeqCst);
        if self.pid == FIRST_PID {
            return last.kernel.stop(exit);
        }

        let mut table = system.processes.lock();
        let stopped_jobs = table.stopped_jobs();
        let mut orphans = table.all();
        orphans.retain(|it| it.parent.compare_exchange(self.pid, INIT, SeqCst, SeqCst).is_ok());
        for zombie in orphans.iter().filter(|orphan| orphan.is_zombie.load(SeqCst)) {
            table.by_pid.remove(&zombie.pid);
        }
        let parent = table.get(self.parent.load(SeqCst)).ok();
        if parent.is_none_or(|parent| parent.actions.reaps_children()) {
            table.by_pid.remove(&self.pid);
        }
        self.is_zombie.store(true, SeqCst);
        let abandoned: Vec<_> =
            stopped_jobs.into_iter().filter(|it| table.is_orphaned(*it)).collect();
        drop(table);

        abandoned.into_iter().for_each(|job| system.hang_up(job));
        for orphan in orphans {
            let signal = orphan.parent_death_signal.get();
            signal.into_iter().for_each(|signal| orphan.send(SignalInfo::from_kernel(signal)));
        }
        self.tell_parent(system, &ChildEvent::Ended(exit));
    }
}

impl Task {
    /// Makes another thread of this process, which has yet to be started.
    pub(crate) fn new_sibling(&self) -> Result<Task> {
        let tid = self.system().processes.lock().new_id()?;
        let task = self.process.add_thread(&self.kernel, tid, self.space())?;
        // A thread that `execve` has ended must not leave a new one behind.
        self.check_alive().map_err(|_| Errno::EAGAIN)?;
        task.inherit_from(self);
        Ok(task)
    }

    /// Makes a child process that runs in `space`, and returns its thread.
    pub(crate) fn new_child(&self, space: Arc<AddressSpace>) -> Result<Task> {
        let system = self.system();
        let mut table = system.processes.lock();
        ensure(table.by_pid.len() < system.config.limits.processes, Errno::EAGAIN)?;
        let pid = table.new_id()?;
        drop(table);

        let parent = &self.process;
        let child = Arc::new(Process {
            parent: AtomicI32::new(parent.pid),
            group: AtomicI32::new(parent.group.load(Relaxed)),
            session: AtomicI32::new(parent.session.load(Relaxed)),
            terminal: Mutex::new(parent.terminal.get()),
            umask: AtomicU32::new(parent.umask.load(Relaxed)),
            limits: Mutex::new(parent.limits.get()),
            image: Mutex::new(parent.image.get()),
            space: Mutex::new(Some(space.clone())),
            actions: parent.actions.duplicate(),
            ..Process::new(pid, parent.directory.get(), parent.files.get())
        });
        let task = child.add_thread(&self.kernel, pid, space)?;
        task.inherit_from(self);
        task.alternate_stack.set(self.alternate_stack.get());
        Ok(task)
    }

    fn inherit_from(&self, creator: &Task) {
        self.thread.name.replace(creator.thread.name.get());
        self.thread.mask.set(creator.thread.mask.get());
    }

    pub(crate) fn start(self, registers: Registers) -> Result<()> {
        let kernel = self.kernel.clone();
        kernel.0.scheduler.add(&self.thread);
        kernel.0.embedder.start_thread(NewTask::new(self, registers)).map_err(|_| Errno::EAGAIN)
    }

    /// Replaces the process's program, and returns the registers to start it with.
    pub(crate) fn exec(&self, loaded: Loaded) -> Result<Registers> {
        let process = &self.process;
        self.check_alive().map_err(|_| Errno::EINTR)?;
        let alone = || {
            let mut others = process.all_threads();
            others.retain(|thread| thread.tid != self.tid());
            others.iter().for_each(|thread| thread.end());
            others.is_empty()
        };
        self.wait_until(&process.changed, alone).map_err(|_| Errno::EINTR)?;

        self.release_futexes();
        self.space().write_back_all();
        let closed = process.files.lock().take_close_on_exec();
        closed.into_iter().for_each(|file| self.close(file));
        process.actions.reset_handlers();
        process.timers.delete_posix_timers();
        self.alternate_stack.take();
        let registers = self.adopt(loaded);
        process.has_left_parent.store(true, SeqCst);
        process.changed.wake_all();
        Ok(registers)
    }

    fn adopt(&self, loaded: Loaded) -> Registers {
        let registers = Registers::at_entry(loaded.entry.0, loaded.image.stack_pointer.0);
        self.thread.name.replace(loaded.name);
        self.process.image.replace(loaded.image);
        self.process.space.replace(Some(loaded.space.clone()));
        self.space.replace(loaded.space);
        registers
    }

    /// Sends a signal to this thread, as the kernel does for a broken pipe.
    pub(crate) fn raise(&self, signal: Signal) {
        let info = SignalInfo::from_process(signal, self.pid(), self.system().config.uid);
        self.process.send_to_thread(&self.thread, info);
    }
}

impl Kernel {
    pub(crate) fn stop_deadlocked(&self) {
        let processes = self.0.processes.lock().all();
        let mut report = String::new();
        for thread in processes.iter().flat_map(|process| process.all_threads()) {
            let syscall = syscall::name(thread.syscall.load(Relaxed)).unwrap_or("?");
            let (tid, name) = (thread.tid, thread.display_name());
            let _ = writeln!(report, "  thread {tid} ({name}) is in {syscall}");
        }
        self.stop(Exit::Deadlock(report.trim_end().to_owned()));
    }
}
