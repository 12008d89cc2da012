//! What the kernel sees of a guest thread's processor.

/// The user-visible state of one x86-64 thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registers {
    /// In encoding order: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15.
    pub gpr: [u64; 16],
    pub rip: u64,
    pub rflags: u64,
    pub fs_base: u64,
    pub gs_base: u64,
    /// The x87 and SSE state, as `fxsave64` lays it out. It may come from the guest's memory.
    pub fxsave: [u8; 512],
}

impl Registers {
    pub const RAX: usize = 0;
    pub const RDX: usize = 2;
    pub const RSP: usize = 4;
    pub const RSI: usize = 6;
    pub const RDI: usize = 7;

    /// The state in which Linux starts a program.
    pub fn at_entry(rip: u64, rsp: u64) -> Self {
        const X87_CONTROL: u16 = 0x37f;
        const MXCSR: u32 = 0x1f80;
        let mut gpr = [0; 16];
        gpr[Self::RSP] = rsp;
        let mut fxsave = [0; 512];
        fxsave[..2].copy_from_slice(&X87_CONTROL.to_le_bytes());
        fxsave[24..28].copy_from_slice(&MXCSR.to_le_bytes());
        Self { gpr, rip, rflags: 0x202, fs_base: 0, gs_base: 0, fxsave }
    }
}

/// Access to a thread's registers. Only signals and a few syscalls use it.
pub trait Cpu {
    /// During a syscall `rip` is past the instruction; during a fault it is at it.
    fn registers(&mut self) -> Registers;
    fn set_registers(&mut self, registers: &Registers);
}

/// Why a thread does not go on with its next instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diversion {
    /// The kernel has set every register: go on from the new `rip`.
    Jump,
    /// The same, in a new address space: see [`Task::memory`](crate::Task::memory).
    Exec,
    /// The thread is over: unwind and drop the [`Task`](crate::Task).
    Exit,
}

/// An exception that the processor raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Read(u64),
    Write(u64),
    Execute(u64),
    /// A privileged instruction or a misaligned SSE operand.
    GeneralProtection,
    IllegalInstruction,
    Divide,
    /// Unmasked floating-point exceptions, by their bits in the x87's status word or in MXCSR.
    Float {
        exceptions: u8,
        is_x87: bool,
    },
    /// `int3`. Unlike the others, it is raised with `rip` past the instruction.
    Breakpoint,
}
