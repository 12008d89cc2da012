//! The instruction forms of x86-64-v2, from iced-x86's tables, and random instances of them.

use crate::state::{self, SCRATCH, State};
use fastrand::Rng;
use iced_x86::{
    Code, CpuidFeature, EncodingKind, FlowControl, Instruction, InstructionInfoFactory, MemorySize,
    Mnemonic, Mnemonic::*, OpCodeOperandKind as Kind, OpKind, Register,
};

#[rustfmt::skip]
pub const FEATURES: &[CpuidFeature] = {
    use CpuidFeature::*;
    &[INTEL8086, INTEL186, INTEL286, INTEL386, INTEL486, X64, FPU, FPU287, FPU387, CMOV, CX8, CLFSH,
      MULTIBYTENOP, PAUSE, FXSR, MMX, SSE, SSE2, SSE3, SSSE3, SSE4_1, SSE4_2, POPCNT, CMPXCHG16B]
};

/// Every unprivileged form that goes on to the next instruction. `sequences` covers branches.
pub fn all() -> impl Iterator<Item = Code> {
    Code::values().filter(|code| {
        let form = code.op_code();
        form.is_instruction()
            && form.mode64()
            && form.encoding() == EncodingKind::Legacy
            && !form.is_privileged()
            && !form.is_reserved_nop()
            && !form.fwait()
            && form.intel_decoder64()
            && form.decoder_option() == 0
            && code.flow_control() == FlowControl::Next
            && code.cpuid_features().iter().all(|feature| FEATURES.contains(feature))
    })
}

/// Why a form is not compared with the host.
pub fn exclusion(code: Code) -> Option<&'static str> {
    let loads_segment = code.mnemonic() != Push
        && matches!(code.op_code().op_kinds(), [Kind::seg_reg | Kind::fs | Kind::gs, ..]);
    Some(match code.mnemonic() {
        _ if loads_segment => "which selectors are valid varies by host; `corners.c` loads some",
        Lar | Lsl | Verr | Verw | Lfs | Lgs | Lss | Sgdt | Sidt | Sldt | Smsw | Str => {
            "gex has no descriptor tables"
        }
        Bswap if code.op_code().operand_size() == 16 => "the result is undefined",
        Fxrstor | Fxrstor64 => "the driver loads every other form's state with them",
        Fldenv | Frstor => "`corners.c` restores what was saved",
        Fnstenv | Fnsave | Fxsave | Fxsave64 => {
            "they store addresses that vary by host; `corners.c` checks the rest"
        }
        _ => return None,
    })
}

/// An instruction of this form, with memory where it may have that and `in_memory` says so.
pub fn instance(code: Code, in_memory: bool, rng: &mut Rng) -> Instruction {
    let mut instruction = Instruction::with(code);
    for (operand, &kind) in (0..).zip(code.op_code().op_kinds()) {
        let name = format!("{kind:?}");
        if name.starts_with("mem") || in_memory && name.ends_with("_or_mem") {
            memory(&mut instruction, operand, kind, rng);
        } else if let Some(register) = register(&name, rng) {
            instruction.set_op_kind(operand, OpKind::Register);
            instruction.set_op_register(operand, register);
        } else {
            other(&mut instruction, operand, kind, rng);
        }
    }
    let form = code.op_code();
    instruction.set_has_lock_prefix(form.can_use_lock_prefix() && in_memory && rng.bool());
    if instruction.is_string_instruction() {
        instruction.set_has_rep_prefix(rng.bool());
        instruction
            .set_has_repne_prefix(form.can_use_repne_prefix() && !instruction.has_rep_prefix());
    }
    instruction
}

/// Any general register but the stack pointer, and often one of the same few.
fn gpr_number(rng: &mut Rng) -> u32 {
    if rng.bool() { rng.u32(0..3) } else { (5 + rng.u32(0..15)) % 16 }
}

fn register(kind: &str, rng: &mut Rng) -> Option<Register> {
    let number = gpr_number(rng);
    Some(match kind.split('_').next()? {
        "r8" if number < 4 && rng.bool() => Register::AH + number,
        "r8" => Register::AL + number + if number < 4 { 0 } else { 4 },
        "r16" => Register::AX + number,
        "r32" => Register::EAX + number,
        "r64" => Register::RAX + number,
        "mm" => Register::MM0 + number % 8,
        "xmm" => Register::XMM0 + number,
        "seg" if kind == "seg_reg" => Register::ES + number % 6,
        "sti" => Register::ST0 + number % 4,
        _ => return Register::values().find(|r| format!("{r:?}").eq_ignore_ascii_case(kind)),
    })
}

fn memory(instruction: &mut Instruction, operand: u32, kind: Kind, rng: &mut Rng) {
    instruction.set_op_kind(operand, OpKind::Memory);
    if kind == Kind::mem_offs {
        instruction.set_memory_displ_size(8);
        return instruction.set_memory_displacement64(SCRATCH);
    }
    // These two are left out of `register`'s favourites, so they are seldom data as well.
    instruction.set_memory_base(Register::RSI);
    instruction.set_memory_displ_size(1);
    instruction.set_memory_displacement64(rng.i64(-300..300) as u64);
    if rng.bool() {
        instruction.set_memory_index(Register::RDI);
        instruction.set_memory_index_scale(1 << rng.u8(0..4));
    }
}

fn other(instruction: &mut Instruction, operand: u32, kind: Kind, rng: &mut Rng) {
    let mut value = if rng.bool() { state::integer(rng) } else { rng.u64(..) };
    let op_kind = match kind {
        Kind::seg_rSI => return instruction.set_op_kind(operand, OpKind::MemorySegRSI),
        Kind::es_rDI => return instruction.set_op_kind(operand, OpKind::MemoryESRDI),
        Kind::seg_rDI => return instruction.set_op_kind(operand, OpKind::MemorySegRDI),
        Kind::seg_rBX_al => {
            instruction.set_memory_base(Register::RBX);
            instruction.set_memory_index(Register::AL);
            return instruction.set_op_kind(operand, OpKind::Memory);
        }
        Kind::imm8 if instruction.mnemonic() == Enter => OpKind::Immediate8_2nd,
        Kind::imm8 | Kind::imm8_const_1 => OpKind::Immediate8,
        Kind::imm8sex16 => OpKind::Immediate8to16,
        Kind::imm8sex32 => OpKind::Immediate8to32,
        Kind::imm8sex64 => OpKind::Immediate8to64,
        Kind::imm16 => OpKind::Immediate16,
        Kind::imm32 => OpKind::Immediate32,
        Kind::imm32sex64 => OpKind::Immediate32to64,
        Kind::imm64 => OpKind::Immediate64,
        _ => panic!("{:?} has an operand of kind {kind:?}", instruction.code()),
    };
    if kind == Kind::imm8_const_1 {
        value = 1;
    } else if is_narrow_double_shift(instruction) || instruction.mnemonic() == Enter {
        value %= 16;
    }
    instruction.set_op_kind(operand, op_kind);
    instruction.set_immediate_u64(operand, value);
}

/// Its result is undefined for a count above 16.
fn is_narrow_double_shift(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Shld | Shrd) && instruction.op1_register().is_gpr16()
}

pub fn is_transcendental(mnemonic: Mnemonic) -> bool {
    matches!(mnemonic, F2xm1 | Fsin | Fcos | Fsincos | Fptan | Fpatan | Fyl2x | Fyl2xp1)
}

/// A state in which the instruction stays within the scratch memory and has a defined result.
/// There is none if the registers that were drawn cannot have both.
pub fn state_for(instruction: &Instruction, rng: &mut Rng) -> Option<State> {
    let mut state = State::random(rng);
    let number = |register: Register| register.full_register().number();
    let mnemonic = instruction.mnemonic();
    if instruction.is_string_instruction() || is_narrow_double_shift(instruction) {
        state.set_gpr(1, rng.u64(0..14));
    }
    match mnemonic {
        Bt | Bts | Btr | Btc if instruction.op0_kind() == OpKind::Memory => {
            match instruction.op1_register() {
                Register::None => {}
                offset if [6, 7].contains(&number(offset)) => return None,
                offset => state.set_gpr(number(offset), rng.i64(-500..500) as u64),
            }
        }
        Div | Idiv if rng.bool() => state.set_gpr(2, if rng.bool() { 0 } else { !0 }),
        Enter | Leave => state.set_gpr(5, SCRATCH + 128),
        // The other flags would single-step, or check alignment.
        Popf | Popfq => state.set_memory(SCRATCH, 8, rng.u128(..) & 0x20_0cd5),
        // These are defined only near zero.
        F2xm1 | Fyl2xp1 if state.get(state::ST + 8, 2) & 0x7fff > 0x3ffc => {
            state.set(state::ST + 8, 2, rng.u128(0x3ff8..0x3ffd) | rng.u128(0..2) << 15);
        }
        _ => {}
    }
    match mnemonic {
        // What the other instructions leave when they are about to trap varies by processor.
        Fadd | Fsubp | Fimul | Fdiv | Fsqrt | Fistp if rng.u8(0..4) == 0 => {
            let unmasked = rng.u128(..) & state::UNMASKABLE;
            state.set(state::X87_CONTROL, 2, state.get(state::X87_CONTROL, 2) ^ unmasked);
        }
        Fstpnce => state.set(state::X87_OCCUPIED, 1, 0xff),
        // How far one step reduces is up to the processor.
        Fprem | Fprem1 => {
            let [x, y] = [0, 16].map(|at| state.get(state::ST + at + 8, 2) & 0x7fff);
            if x < 0x7fff && (x > y + 60 || y == 0) {
                state.set(state::ST + 24, 2, x.saturating_sub(rng.u128(0..60)).max(1));
            }
        }
        _ => {}
    }
    for used in InstructionInfoFactory::new().info(instruction).used_memory() {
        let size = instruction.memory_size().size();
        if matches!(used.base(), Register::None | Register::RSP | Register::RBP) {
            continue;
        }
        let alignment = if size < 16 && rng.u8(0..4) == 0 { 1 } else { 16 };
        let address = SCRATCH - 64 + rng.u64(0..128) / alignment * alignment;
        let index = match used.index() {
            Register::None => 0,
            Register::AL => state.gpr(0) & 0xff,
            index => state.gpr(number(index)).wrapping_mul(used.scale().into()),
        };
        let base = address.wrapping_sub(index).wrapping_sub(used.displacement());
        state.set_gpr(number(used.base()), base);
        match (mnemonic, used.memory_size()) {
            (_, MemorySize::Float80) => state.set_memory(address, 10, state::extended(rng)),
            (Fldcw, _) => state.set_memory(address, 2, rng.u128(..) & 0xf3f | 0x40),
            (Ldmxcsr, _) => state.set_memory(address, 4, rng.u128(..) & 0x1_ffff),
            (Fbld, _) => {
                let digits = (0..rng.u8(0..19)).fold(0, |all, _| all << 4 | rng.u128(0..10));
                state.set_memory(address, 10, u128::from(rng.bool()) << 79 | digits);
            }
            (Cmpxchg | Cmpxchg8b | Cmpxchg16b, _) if rng.bool() => {
                let half = if mnemonic == Cmpxchg { size } else { size / 2 };
                state.set_memory(address, half, state.gpr(0).into());
                state.set_memory(address + half as u64, half, state.gpr(2).into());
            }
            _ => {}
        }
    }
    Some(state)
}
