//! One call between x86 code and a provider, and its place in the System V registers.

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
    pub fn from_arguments(cpu: &Cpu) -> Frame {
        Frame {
            integers: ARGUMENT_REGISTERS.map(|register| cpu[register]),
            floats: std::array::from_fn(|number| cpu.xmm[number] as u64),
            stack: cpu[Rsp].wrapping_add(8),
            ..Frame::default()
        }
    }

    /// Loads the argument registers.
    pub fn pass_arguments(&self, cpu: &mut Cpu) {
        for (register, value) in ARGUMENT_REGISTERS.into_iter().zip(self.integers) {
            cpu[register] = value;
        }
        cpu.xmm[..8].copy_from_slice(&self.floats.map(u128::from));
        // A variadic function is told how many vector registers may hold arguments.
        cpu[Rax] = 8;
    }

    pub fn take_results(&mut self, cpu: &Cpu) {
        self.integer_results = [cpu[Rax], cpu[Rdx]];
        self.float_results = [cpu.xmm[0] as u64, cpu.xmm[1] as u64];
    }

    pub fn pass_results(&self, cpu: &mut Cpu) {
        [cpu[Rax], cpu[Rdx]] = self.integer_results;
        [cpu.xmm[0], cpu.xmm[1]] = self.float_results.map(u128::from);
    }

    pub fn read(memory: &impl Memory, address: u64) -> Result<Frame, BadAccess> {
        let mut words = [[0; 8]; WORDS];
        memory.read(address, words.as_flattened_mut())?;
        let mut frame = Frame::default();
        frame.words().zip(words).for_each(|(field, bytes)| *field = u64::from_le_bytes(bytes));
        Ok(frame)
    }

    pub fn write(mut self, memory: &impl Memory, address: u64) -> Result<(), BadAccess> {
        let mut words = [[0; 8]; WORDS];
        self.words().zip(&mut words).for_each(|(field, bytes)| *bytes = field.to_le_bytes());
        memory.write(address, words.as_flattened())
    }

    /// The fields in the order of the C struct.
    fn words(&mut self) -> impl Iterator<Item = &mut u64> {
        let arguments = self.integers.iter_mut().chain(&mut self.floats);
        let results = self.integer_results.iter_mut().chain(&mut self.float_results);
        arguments.chain([&mut self.stack, &mut self.stack_size]).chain(results)
    }
}
