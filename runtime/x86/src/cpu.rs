//! The processor's state, laid out so that emitted wasm can address it.

use crate::Width;
use crate::special::X87;
use iced_x86::Register;
use std::mem::offset_of;

/// A general-purpose register, in encoding order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Gpr { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15 }

/// A piece of state that the IR reads and writes, and that emitted code keeps in a wasm local.
///
/// The six status flags are three variables which hold the raw material of the last result. Setting
/// them is nearly free, and a flag is worked out only where something reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Var(u8);

impl Var {
    /// ZF is set when this is zero.
    pub const ZERO: Var = Var(16);
    /// SF is bit 63; PF is the parity of the low byte.
    pub const SIGN_PARITY: Var = Var(17);
    /// Carries out of the result's bits: CF is bit 63, OF is bit 63 xor bit 62, and AF is bit 3.
    pub const CARRIES: Var = Var(18);
    pub const FS_BASE: Var = Var(19);
    pub const GS_BASE: Var = Var(20);
    pub const MXCSR: Var = Var(21);
    /// The x87 register that is ST(0).
    pub const X87_TOP: Var = Var(22);
    /// One bit for each x87 register that holds a value, and above those [`Var::written_by_mmx`].
    pub const X87_OCCUPIED: Var = Var(23);
    const FIRST_MMX: u8 = 24;
    const WORDS: u8 = 32;
    pub const COUNT: usize = 48;

    pub fn gpr(number: usize) -> Var {
        Var(number as u8)
    }

    /// An MMX register, which is the significand of the x87 register with the same number.
    pub fn mmx(number: usize) -> Var {
        Var(Self::FIRST_MMX + number as u8)
    }

    /// The bit that stands in for a sign and an exponent of all ones, which an MMX write leaves.
    pub fn written_by_mmx(number: usize) -> u64 {
        0x100 << number
    }

    pub fn xmm(number: usize) -> Var {
        Var(Self::WORDS + number as u8)
    }

    /// The variable that holds a general register, and the register's position and width in it.
    pub fn locate(register: Register) -> (Var, i64, Width) {
        use Register::{AH, BH, CH, DH};
        let shift = if matches!(register, AH | CH | DH | BH) { 8 } else { 0 };
        (Var::gpr(register.full_register().number()), shift, Width::from_bytes(register.size()))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_vector(self) -> bool {
        self.0 >= Self::WORDS
    }

    /// Where the variable lies in a [`Cpu`].
    pub fn offset(self) -> usize {
        match self.0.checked_sub(Self::WORDS) {
            Some(number) => offset_of!(Cpu, xmm) + 16 * usize::from(number),
            None => offset_of!(Cpu, words) + 8 * self.index(),
        }
    }
}

impl std::fmt::Display for Var {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const NAMES: &str = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 \
            zero sign_parity carries fs_base gs_base mxcsr x87_top x87_occupied";
        match NAMES.split(' ').nth(self.index()) {
            Some(name) => f.write_str(name),
            None if self.is_vector() => write!(f, "xmm{}", self.0 - Self::WORDS),
            None => write!(f, "mm{}", self.0 - Self::FIRST_MMX),
        }
    }
}

impl From<Gpr> for Var {
    fn from(register: Gpr) -> Var {
        Var(register as u8)
    }
}

/// A set of [`Var`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct VarSet(u64);

impl VarSet {
    pub const NONE: VarSet = VarSet(0);
    pub const ALL: VarSet = VarSet((1 << Var::COUNT) - 1);
    pub const FLAGS: VarSet = VarSet(0b111 << Var::ZERO.0);

    pub fn contains(self, var: Var) -> bool {
        self.0 >> var.0 & 1 != 0
    }

    pub fn insert(&mut self, var: Var) {
        self.0 |= 1 << var.0;
    }

    pub fn remove(&mut self, var: Var) {
        self.0 &= !(1 << var.0);
    }

    pub const fn without(self, other: VarSet) -> VarSet {
        VarSet(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Var> {
        (0..Var::COUNT as u8).map(Var).filter(move |&var| self.contains(var))
    }
}

impl std::ops::BitOr for VarSet {
    type Output = VarSet;

    fn bitor(self, other: VarSet) -> VarSet {
        VarSet(self.0 | other.0)
    }
}

impl std::ops::BitAnd for VarSet {
    type Output = VarSet;

    fn bitand(self, other: VarSet) -> VarSet {
        VarSet(self.0 & other.0)
    }
}

/// The low and high halves of the double-width accumulator.
pub(crate) fn accumulator(width: Width) -> (Register, Register) {
    match width {
        Width::W8 => (Register::AL, Register::AH),
        Width::W16 => (Register::AX, Register::DX),
        Width::W32 => (Register::EAX, Register::EDX),
        _ => (Register::RAX, Register::RDX),
    }
}

/// The bits of RFLAGS.
pub(crate) mod flag {
    pub const CARRY: u64 = 1;
    pub const PARITY: u64 = 1 << 2;
    pub const AUXILIARY: u64 = 1 << 4;
    pub const ZERO: u64 = 1 << 6;
    pub const SIGN: u64 = 1 << 7;
    pub const DIRECTION: u64 = 1 << 10;
    pub const OVERFLOW: u64 = 1 << 11;
    /// Programs toggle this bit to learn that `cpuid` exists.
    pub const ID: u64 = 1 << 21;
    /// The reserved bit 1 and the interrupt flag.
    pub const ALWAYS_SET: u64 = 0x202;
    pub const STATUS: u64 = CARRY | PARITY | AUXILIARY | ZERO | SIGN | OVERFLOW;
}

/// One thread's registers. Every bit pattern is a valid state.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Cpu {
    words: [u64; Var::WORDS as usize],
    pub xmm: [u128; 16],
    /// Exact whenever the dispatcher raises an event; emitted code does not keep it up to date.
    pub rip: u64,
    /// What is left of the time slice. A call, a backward branch and an indirect jump cost one each.
    pub ticks: i64,
    /// DF and ID, at their places in RFLAGS.
    pub(crate) control_flags: u64,
    /// How many more instructions run with SSE's exceptions worked out.
    pub(crate) watch: u32,
    /// These two are truth values.
    pub(crate) has_loaded_mxcsr: u8,
    pub(crate) checks_alignment: u8,
    /// What has been loaded into each segment register.
    pub(crate) selectors: [u16; 6],
    pub(crate) x87: X87,
}

impl Default for Cpu {
    /// The state in which Linux starts a program.
    fn default() -> Cpu {
        let mut cpu = Cpu {
            words: [0; Var::WORDS as usize],
            xmm: [0; 16],
            rip: 0,
            ticks: 0,
            control_flags: 0,
            watch: 0,
            has_loaded_mxcsr: 0,
            checks_alignment: 0,
            selectors: [0; 6],
            x87: X87::default(),
        };
        cpu.set_rflags(0);
        cpu[Var::MXCSR] = 0x1f80;
        cpu
    }
}

impl Cpu {
    #[inline]
    pub fn gprs(&self) -> [u64; 16] {
        std::array::from_fn(|number| self.words[number])
    }

    #[inline]
    pub fn set_gprs(&mut self, values: [u64; 16]) {
        self.words[..16].copy_from_slice(&values);
    }

    /// The bases of FS and GS.
    pub fn segment_bases(&self) -> (u64, u64) {
        (self[Var::FS_BASE], self[Var::GS_BASE])
    }

    pub fn set_segment_bases(&mut self, fs: u64, gs: u64) {
        self[Var::FS_BASE] = fs;
        self[Var::GS_BASE] = gs;
    }

    pub fn rflags(&self) -> u64 {
        let (sign_parity, carries) = (self[Var::SIGN_PARITY], self[Var::CARRIES]);
        let bit = |flag: u64, set: bool| if set { flag } else { 0 };
        flag::ALWAYS_SET
            | self.control_flags
            | bit(flag::CARRY, carries >> 63 != 0)
            | bit(flag::PARITY, (sign_parity as u8).count_ones().is_multiple_of(2))
            | bit(flag::AUXILIARY, carries & 8 != 0)
            | bit(flag::ZERO, self[Var::ZERO] == 0)
            | bit(flag::SIGN, sign_parity >> 63 != 0)
            | bit(flag::OVERFLOW, (carries ^ carries << 1) >> 63 != 0)
    }

    pub fn set_rflags(&mut self, rflags: u64) {
        let bit = |flag: u64| u64::from(rflags & flag != 0);
        let (carry, overflow) = (bit(flag::CARRY), bit(flag::OVERFLOW));
        self[Var::ZERO] = 1 - bit(flag::ZERO);
        self[Var::SIGN_PARITY] = (bit(flag::SIGN) << 63) | (1 - bit(flag::PARITY));
        self[Var::CARRIES] = carry << 63 | (carry ^ overflow) << 62 | bit(flag::AUXILIARY) << 3;
        self.control_flags = rflags & (flag::DIRECTION | flag::ID);
    }

    /// Replaces the flags in `mask` and keeps the others.
    pub(crate) fn update_flags(&mut self, mask: u64, flags: u64) {
        self.set_rflags(self.rflags() & !mask | flags & mask);
    }

    pub(crate) fn get(&self, var: Var) -> u128 {
        match var.0.checked_sub(Var::WORDS) {
            Some(number) => self.xmm[usize::from(number) % 16],
            None => self[var].into(),
        }
    }

    pub(crate) fn set(&mut self, var: Var, value: u128) {
        match var.0.checked_sub(Var::WORDS) {
            Some(number) => self.xmm[usize::from(number) % 16] = value,
            None => self[var] = value as u64,
        }
    }
}

macro_rules! index_words_by {
    ($($key:ty),*) => {$(
        impl std::ops::Index<$key> for Cpu {
            type Output = u64;

            fn index(&self, key: $key) -> &u64 {
                &self.words[Var::from(key).index()]
            }
        }

        impl std::ops::IndexMut<$key> for Cpu {
            fn index_mut(&mut self, key: $key) -> &mut u64 {
                &mut self.words[Var::from(key).index()]
            }
        }
    )*};
}
index_words_by!(Gpr, Var);
