//! One call between x86 code and a provider, and its place in the System V registers.

use std::array::from_fn;

use gex_x86::{BadAccess, Cpu, Gpr, Gpr::*, Memory};

const ARGUMENT_REGISTERS: [Gpr; 6] = [Rdi, Rsi, Rdx, Rcx, R8, R9];
const WORDS: usize = 20;

/// `struct gex_frame`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub integers: [u64; 6],
    pub floats: [u64; 8],
    /// The arguments that are passed in memory. Only a provider knows their size.
    pub stack: u64,
    pub stack_size: u64,
    pub integer_results: [u64; 2],
    pub float_results: [u64; 2],
}

impl Frame {
    pub const SIZE: u64 = 8 * WORDS as u64;

    /// The arguments of the function that the processor has just entered.
    #[inline]
    pub fn from_arguments(cpu: &Cpu) -> Frame {
        Frame {
            integers: ARGUMENT_REGISTERS.map(|register| cpu[register]),
            floats: from_fn(|number| cpu.xmm[number] as u64),
            stack: cpu[Rsp].wrapping_add(8),
            ..Frame::default()
        }
    }

    /// Loads the argument registers.
    #[inline]
    pub fn pass_arguments(&self, cpu: &mut Cpu) {
        for (register, value) in ARGUMENT_REGISTERS.into_iter().zip(self.integers) {
            cpu[register] = value;
        }
        cpu.xmm[..8].copy_from_slice(&self.floats.map(u128::from));
        // A variadic function is told how many vector registers may hold arguments.
        cpu[Rax] = 8;
    }

    #[inline]
    pub fn take_results(&mut self, cpu: &Cpu) {
        self.integer_results = [cpu[Rax], cpu[Rdx]];
        self.float_results = [cpu.xmm[0] as u64, cpu.xmm[1] as u64];
    }

    #[inline]
    pub fn pass_results(&self, cpu: &mut Cpu) {
        [cpu[Rax], cpu[Rdx]] = self.integer_results;
        [cpu.xmm[0], cpu.xmm[1]] = self.float_results.map(u128::from);
    }

    #[inline]
    pub fn read(memory: &impl Memory, address: u64) -> Result<Frame, BadAccess> {
        let mut words = [[0; 8]; WORDS];
        memory.read(address, words.as_flattened_mut())?;
        let word = |index: usize| u64::from_le_bytes(words[index]);
        Ok(Frame {
            integers: from_fn(word),
            floats: from_fn(|index| word(6 + index)),
            stack: word(14),
            stack_size: word(15),
            integer_results: [word(16), word(17)],
            float_results: [word(18), word(19)],
        })
    }

    #[inline]
    pub fn write(self, memory: &impl Memory, address: u64) -> Result<(), BadAccess> {
        let mut words = [0; WORDS];
        words[..6].copy_from_slice(&self.integers);
        words[6..14].copy_from_slice(&self.floats);
        words[14..16].copy_from_slice(&[self.stack, self.stack_size]);
        words[16..18].copy_from_slice(&self.integer_results);
        words[18..].copy_from_slice(&self.float_results);
        memory.write(address, words.map(u64::to_le_bytes).as_flattened())
    }
}
