//! Random programs of integer instructions with branches, loops and calls between them.
//!
//! They check what single instructions cannot: that registers and flags survive from block to block,
//! out of a function, and through the end of a time slice.

use crate::compare::Latitude;
use crate::{encode, forms};
use fastrand::Rng;
use iced_x86::{Code, Instruction, InstructionInfoFactory, Mnemonic::*, Register};

const CONDITIONS_READ: [Code; 8] = {
    use Code::*;
    [
        Jo_rel8_64,
        Jb_rel8_64,
        Je_rel8_64,
        Jbe_rel8_64,
        Js_rel8_64,
        Jp_rel8_64,
        Jl_rel8_64,
        Jle_rel8_64,
    ]
};

/// R15 counts a loop's rounds, and is kept out of everything else.
const COUNTER: Register = Register::R15;

pub struct Sequence<'a> {
    rng: &'a mut Rng,
    forms: &'a [Code],
    /// The flags that may be undefined at this point.
    undefined: u32,
    pub listing: String,
}

/// The forms that work on general registers and flags alone, and cannot fault.
pub fn register_forms() -> Vec<Code> {
    let suits = |&code: &Code| {
        let instruction = forms::instance(code, false, &mut Rng::with_seed(0));
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(&instruction);
        info.used_memory().is_empty()
            && info.used_registers().iter().all(|used| used.register().is_gpr())
            && !matches!(code.mnemonic(), Div | Idiv | Wait | Shld | Shrd)
            && !format!("{:?}", code.mnemonic()).starts_with('F')
    };
    forms::all().filter(|&code| forms::exclusion(code).is_none()).filter(suits).collect()
}

impl<'a> Sequence<'a> {
    pub fn new(forms: &'a [Code], rng: &'a mut Rng) -> Self {
        Sequence { rng, forms, undefined: 0, listing: String::new() }
    }

    pub fn latitude(&self) -> Latitude {
        Latitude::with_undefined(self.undefined)
    }

    /// Returns position-independent machine code.
    pub fn generate(&mut self, depth: u32, in_loop: bool) -> Vec<u8> {
        let pieces = (0..self.rng.u8(1..6)).map(|_| match self.rng.u8(0..8) {
            0 | 1 if depth > 0 => self.conditional(depth - 1, in_loop),
            2 if depth > 0 => self.call(depth - 1, in_loop),
            3 if depth > 0 && !in_loop => self.repeated(depth - 1),
            _ => self.instruction(),
        });
        pieces.collect::<Vec<_>>().concat()
    }

    fn instruction(&mut self) -> Vec<u8> {
        loop {
            let code = self.forms[self.rng.usize(..self.forms.len())];
            let instruction = forms::instance(code, false, self.rng);
            let uses_counter = (0..instruction.op_count())
                .any(|operand| instruction.op_register(operand).full_register() == COUNTER);
            if instruction.rflags_read() & self.undefined != 0 || uses_counter {
                continue;
            }
            let Some(bytes) = encode(&instruction) else { continue };
            // A shift by CL may change nothing, and so cannot be relied on to define a flag.
            if !matches!(code.mnemonic(), Shl | Sal | Shr | Sar | Rol | Ror | Rcl | Rcr) {
                self.undefined &= !instruction.rflags_modified();
            }
            self.undefined |= Latitude::of(&instruction).undefined;
            self.listing += &format!("{}; ", crate::text(&instruction));
            return bytes;
        }
    }

    fn nested(&mut self, opening: &str, depth: u32, in_loop: bool) -> Vec<u8> {
        self.listing += &format!("{opening} {{ ");
        let body = self.generate(depth, in_loop);
        self.listing += "} ";
        body
    }

    fn conditional(&mut self, depth: u32, in_loop: bool) -> Vec<u8> {
        let condition = self.rng.u8(0..16);
        let reads = Instruction::with(CONDITIONS_READ[usize::from(condition / 2)]).rflags_read();
        if reads & self.undefined != 0 {
            return Vec::new();
        }
        let if_skipped = self.undefined;
        let body = self.nested(&format!("unless cc{condition}"), depth, in_loop);
        self.undefined |= if_skipped;
        [with_offset(&[0x0f, 0x80 + condition], body.len() as i32), body].concat()
    }

    fn call(&mut self, depth: u32, in_loop: bool) -> Vec<u8> {
        let function = [self.nested("call", depth, in_loop), vec![0xc3]].concat();
        let jump_over = with_offset(&[0xe9], function.len() as i32);
        [with_offset(&[0xe8], jump_over.len() as i32), jump_over, function].concat()
    }

    /// A loop whose own bookkeeping leaves the flags alone.
    fn repeated(&mut self, depth: u32) -> Vec<u8> {
        const SET_COUNTER: [u8; 2] = [0x41, 0xbf];
        const SWAP_WITH_RCX: [u8; 3] = [0x4c, 0x87, 0xf9];
        // `loop` over the next jump, which leaves past the swap and the jump back.
        const COUNT_DOWN: [u8; 4] = [0xe2, 0x02, 0xeb, 0x08];
        // The body must cope with whatever its last round left undefined.
        self.undefined = !0;
        let body = self.nested("repeat", depth, true);
        let round = [&body[..], &SWAP_WITH_RCX, &COUNT_DOWN, &SWAP_WITH_RCX].concat();
        let back = with_offset(&[0xe9], -(round.len() as i32) - 5);
        [with_offset(&SET_COUNTER, self.rng.i32(1..200)), round, back, SWAP_WITH_RCX.into()]
            .concat()
    }
}

fn with_offset(opcode: &[u8], offset: i32) -> Vec<u8> {
    [opcode, &offset.to_le_bytes()].concat()
}
