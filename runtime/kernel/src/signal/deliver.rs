//! Sending signals and acting on them.

use super::{Action, Signal, SignalInfo, SignalSet, frame};
use crate::errno::Result;
use crate::memory::Address;
use crate::process::{Process, Thread};
use crate::{Cpu, Diversion, Errno, Exit, Fault, Registers, Task};

impl Process {
    /// Sends a signal to whichever thread does not block it.
    pub fn send(&self, info: SignalInfo) {
        let signal = info.signal();
        if signal == Signal::KILL {
            self.kill(Exit::Signal(signal));
            return;
        }
        self.apply_job_signal(signal);
        let is_blocked = || self.all_threads().iter().any(|it| it.mask.get().contains(signal));
        if !self.actions.get(signal).ignores(signal) || is_blocked() {
            self.pending.push(info);
            self.signalled.wake_all();
            self.wake_for_pending_signals();
        }
    }

    pub fn send_to_thread(&self, thread: &Thread, info: SignalInfo) {
        if info.signal() == Signal::KILL {
            return self.send(info);
        }
        self.apply_job_signal(info.signal());
        thread.pending.push(info);
        self.signalled.wake_all();
        thread.wake();
    }

    /// Wakes one thread for each signal that is pending for the whole process.
    pub fn wake_for_pending_signals(&self) {
        let mut unclaimed = self.pending.signals();
        if unclaimed.is_empty() {
            return;
        }
        for thread in self.all_threads() {
            let mask = thread.mask.get();
            if !(unclaimed & !mask).is_empty() {
                thread.wake();
                unclaimed = unclaimed & mask;
            }
        }
    }

    pub fn set_action(&self, signal: Signal, action: Action) {
        self.actions.set(signal, action);
        if action.ignores(signal) {
            self.discard_pending(SignalSet::of(signal));
        }
    }

    pub(super) fn discard_pending(&self, signals: SignalSet) {
        let threads = self.all_threads();
        for pending in threads.iter().map(|thread| &thread.pending).chain([&self.pending]) {
            while pending.take(signals).is_some() {}
        }
    }

    /// Whether the signal would end or stop the process at once.
    pub fn leaves_to_default(&self, signal: Signal) -> bool {
        let action = self.actions.get(signal);
        let is_heard = self.all_threads().iter().any(|it| !it.mask.get().contains(signal));
        is_heard && !action.is_handler() && !action.ignores(signal)
    }
}

impl Task {
    pub(crate) fn pending_signals(&self) -> SignalSet {
        self.thread.pending.signals() | self.process.pending.signals()
    }

    pub(crate) fn take_signal(&self, wanted: SignalSet) -> Option<SignalInfo> {
        self.thread.pending.take(wanted).or_else(|| self.process.pending.take(wanted))
    }

    pub(crate) fn set_mask(&self, mask: SignalSet) {
        self.thread.mask.set(mask & !SignalSet::UNBLOCKABLE);
        self.process.wake_for_pending_signals();
    }

    /// Runs a wait under another mask. If a signal ends the wait, its handler runs under that mask
    /// too, and the old one comes back when the handler returns.
    pub(crate) fn with_mask<T>(
        &self,
        mask: Option<SignalSet>,
        wait: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(mask) = mask else { return wait() };
        let old = self.thread.mask.get();
        self.set_mask(mask);
        let result = wait();
        match result {
            Err(error) if error.is_restart() => self.saved_mask.set(Some(old)),
            _ => self.set_mask(old),
        }
        result
    }

    /// Whether the signal is blocked or ignored.
    pub(crate) fn disregards(&self, signal: Signal) -> bool {
        self.thread.mask.get().contains(signal) || self.process.actions.get(signal).ignores(signal)
    }

    /// Acts on the unblocked signals that have no handler. It sleeps while the process is stopped.
    pub(crate) fn take_default_actions(&self) {
        self.wait_while_stopped();
        let unhandled = !self.thread.mask.get() & !self.process.actions.handled.get();
        while let Some(info) = self.take_signal(unhandled) {
            let signal = info.signal();
            let action = self.process.actions.get(signal);
            if action.is_handler() {
                // Another thread has just installed it.
                return self.thread.pending.push(info);
            }
            self.trace(|| format!("--- {signal} ---"));
            match () {
                () if action.ignores(signal) => {}
                () if SignalSet::STOPPING.contains(signal) => self.stop_process(signal),
                () => self.die(signal),
            }
        }
    }

    fn deliverable(&self) -> SignalSet {
        !self.thread.mask.get() & self.process.actions.handled.get()
    }

    pub fn handler_is_due(&self) -> bool {
        !self.handlers_deferred.get() && !(self.pending_signals() & self.deliverable()).is_empty()
    }

    pub(crate) fn deliver_signals(&self, cpu: &mut dyn Cpu) -> Result<(), Diversion> {
        if !self.handler_is_due() {
            return Ok(());
        }
        let registers = cpu.registers();
        Err(self.resume(cpu, registers))
    }

    /// Finishes a syscall during which a handler became due, restarting it if it was interrupted.
    pub(crate) fn deliver_after_syscall(
        &self,
        cpu: &mut dyn Cpu,
        number: u64,
        result: Result<u64>,
    ) -> Diversion {
        const SYSCALL_LENGTH: u64 = 2;
        let first = self.take_signal(self.deliverable());
        let asks_restart =
            |info: SignalInfo| self.process.actions.get(info.signal()).has(Action::RESTART);
        let restarts = match result {
            Err(Errno::ERESTARTSYS) => first.is_none_or(asks_restart),
            Err(Errno::ERESTARTNOHAND) => first.is_none(),
            _ => false,
        };
        let mut registers = cpu.registers();
        registers.gpr[Registers::RAX] = match result {
            Ok(value) => value,
            Err(_) if restarts => number,
            Err(error) if error.is_restart() => Errno::EINTR.to_register(),
            Err(error) => error.to_register(),
        };
        if restarts {
            registers.rip = registers.rip.wrapping_sub(SYSCALL_LENGTH);
        }
        if let Some(info) = first {
            self.enter_handler(&mut registers, info, None);
        }
        if let Some(mask) = self.saved_mask.take() {
            self.set_mask(mask);
        }
        self.resume(cpu, registers)
    }

    /// Goes on from `registers`, by way of every handler that is due.
    pub(crate) fn resume(&self, cpu: &mut dyn Cpu, mut registers: Registers) -> Diversion {
        while let Some(info) = self.take_signal(self.deliverable()) {
            self.enter_handler(&mut registers, info, None);
        }
        self.take_default_actions();
        if self.check_alive().is_err() {
            return Diversion::Exit;
        }
        cpu.set_registers(&registers);
        Diversion::Jump
    }

    pub(crate) fn deliver_fault(&self, cpu: &mut dyn Cpu, fault: Fault) -> Diversion {
        let mut registers = cpu.registers();
        let (signal, code, address) = match fault {
            Fault::Read(address) | Fault::Write(address) | Fault::Execute(address) => {
                let is_mapped = self.space().mapping_at(Address(address)).is_some();
                (Signal::SEGV, if is_mapped { SEGV_ACCERR } else { SEGV_MAPERR }, address)
            }
            Fault::GeneralProtection => (Signal::SEGV, SignalInfo::FROM_KERNEL, 0),
            Fault::IllegalInstruction => (Signal::ILL, ILL_ILLOPN, registers.rip),
            Fault::Divide => (Signal::FPE, FPE_INTDIV, registers.rip),
            Fault::Float { exceptions, .. } => {
                let code = FPE_CODES.get(exceptions.trailing_zeros() as usize);
                (Signal::FPE, code.copied().unwrap_or_default(), registers.rip)
            }
            Fault::Breakpoint => (Signal::TRAP, SignalInfo::FROM_KERNEL, 0),
        };
        if self.deliverable().contains(signal) {
            self.enter_handler(
                &mut registers,
                SignalInfo::new(signal, code, address, 0),
                Some(fault),
            );
        } else {
            self.die(signal);
        }
        self.resume(cpu, registers)
    }

    fn enter_handler(&self, registers: &mut Registers, info: SignalInfo, fault: Option<Fault>) {
        let signal = info.signal();
        let action = self.process.actions.get(signal);
        if !action.is_handler() {
            // Another thread has just removed it.
            return self.thread.pending.push(info);
        }
        self.trace(|| format!("--- {signal} ---"));
        let mask = self.thread.mask.get();
        let mask_on_return = self.saved_mask.take().unwrap_or(mask);
        if frame::enter_handler(self, registers, &action, info, mask_on_return, fault).is_err() {
            return self.die(Signal::SEGV);
        }
        let own = if action.has(Action::NO_DEFER) { mask } else { SignalSet::of(signal) };
        self.set_mask(mask | own | action.mask);
        if action.has(Action::ONCE) {
            self.process.actions.set(signal, Action::default());
        }
    }
}

const SEGV_MAPERR: i32 = 1;
const SEGV_ACCERR: i32 = 2;
const ILL_ILLOPN: i32 = 2;
const FPE_INTDIV: i32 = 1;
/// For an invalid operation, a denormal, a division by zero, an overflow, an underflow and a rounding.
const FPE_CODES: [i32; 6] = [7, 5, 3, 4, 5, 6];
