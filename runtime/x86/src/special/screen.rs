//! The checks that an SSE instruction gets, before it runs, in a [`FloatMode`] that asks for them.

use super::Context;
use crate::cpu::{Cpu, Var};
use crate::float_mode::FloatMode;
use crate::soft::Operator::{Add, Divide, Multiply, Subtract};
use crate::soft::exception::{ALL, DENORMAL, INEXACT, OF_OPERANDS};
use crate::soft::{Class, Float, Format, Operator, Real, Rounding, Unit};
use crate::{Event, Exception, Memory, Width};
use iced_x86::CpuidFeature::{SSE, SSE2, SSE3, SSE4_1, SSE4_2, SSSE3};
use iced_x86::{Code, Instruction, Mnemonic::*, OpKind};

/// What an instruction does to each lane, as far as its exceptions go.
#[derive(Clone, Copy)]
enum Effect {
    Arithmetic(Operator),
    Horizontal(Operator),
    Alternating,
    DotProduct,
    SquareRoot,
    Compare { signals: bool },
    Round,
    Convert(Format),
    FromInteger(Format),
    ToInteger { truncates: bool },
}

fn effect(instruction: &Instruction) -> Option<Effect> {
    use Effect::*;
    Some(match instruction.mnemonic() {
        Addps | Addpd | Addss | Addsd => Arithmetic(Add),
        Subps | Subpd | Subss | Subsd => Arithmetic(Subtract),
        Mulps | Mulpd | Mulss | Mulsd => Arithmetic(Multiply),
        Divps | Divpd | Divss | Divsd => Arithmetic(Divide),
        Haddps | Haddpd => Horizontal(Add),
        Hsubps | Hsubpd => Horizontal(Subtract),
        Addsubps | Addsubpd => Alternating,
        Dpps | Dppd => DotProduct,
        Sqrtps | Sqrtpd | Sqrtss | Sqrtsd => SquareRoot,
        Minps | Minpd | Minss | Minsd | Maxps | Maxpd | Maxss | Maxsd | Comiss | Comisd => {
            Compare { signals: true }
        }
        Ucomiss | Ucomisd => Compare { signals: false },
        Cmpps | Cmppd | Cmpss | Cmpsd if instruction.code() != Code::Cmpsd_m32_m32 => {
            Compare { signals: matches!(instruction.immediate8() & 3, 1 | 2) }
        }
        Roundps | Roundpd | Roundss | Roundsd => Round,
        Cvtps2pd | Cvtss2sd => Convert(Format::DOUBLE),
        Cvtpd2ps | Cvtsd2ss => Convert(Format::SINGLE),
        Cvtsi2ss | Cvtdq2ps | Cvtpi2ps => FromInteger(Format::SINGLE),
        Cvtsi2sd => FromInteger(Format::DOUBLE),
        Cvtss2si | Cvtsd2si | Cvtps2dq | Cvtpd2dq | Cvtps2pi | Cvtpd2pi => {
            ToInteger { truncates: false }
        }
        Cvttss2si | Cvttsd2si | Cvttps2dq | Cvttpd2dq | Cvttps2pi | Cvttpd2pi => {
            ToInteger { truncates: true }
        }
        _ => return None,
    })
}

/// The operand that has to lie on a 16-byte boundary, if the mode enforces that.
pub(crate) fn aligned_operand(instruction: &Instruction, mode: FloatMode) -> Option<u32> {
    let demands_it = mode.checks_alignment()
        && matches!(instruction.cpuid_features(), [SSE | SSE2 | SSE3 | SSSE3 | SSE4_1 | SSE4_2])
        && instruction.memory_size().size() == 16
        && !matches!(instruction.mnemonic(), Movups | Movupd | Movdqu | Lddqu)
        && !matches!(instruction.mnemonic(), Pcmpistri | Pcmpistrm | Pcmpestri | Pcmpestrm)
        && !matches!(instruction.mnemonic(), Pcmpestri64 | Pcmpestrm64);
    (0..instruction.op_count()).find(|&at| demands_it && instruction.op_kind(at) == OpKind::Memory)
}

/// Whether [`screen`] has anything to do.
pub(crate) fn needs_screening(instruction: &Instruction, mode: FloatMode) -> bool {
    aligned_operand(instruction, mode).is_some()
        || mode.is_watched() && effect(instruction).is_some()
}

/// Raises the faults that an instruction is about to cause, and sets its flags in MXCSR.
pub(crate) fn screen(
    cpu: &mut Cpu,
    memory: &impl Memory,
    instruction: &Instruction,
) -> Result<(), Event> {
    let mode = FloatMode::of(cpu);
    let c = Context { cpu, memory, instruction };
    if let Some(operand) = aligned_operand(instruction, mode) {
        c.aligned_address(operand)?;
    }
    let Some(effect) = effect(instruction).filter(|_| mode.is_watched()) else { return Ok(()) };
    let unmasked = !(c.cpu[Var::MXCSR] >> 7) as u8 & ALL;
    let mut lanes = Lanes { instruction, mode, unmasked, raised: 0, raised_earlier: 0 };
    lanes.run(effect, c.read(0)?, c.read(1)?);

    let is_abandoned = lanes.raised & unmasked & OF_OPERANDS != 0;
    let raised = lanes.raised_earlier | lanes.raised & if is_abandoned { OF_OPERANDS } else { ALL };
    c.cpu[Var::MXCSR] |= u64::from(raised);
    if raised & unmasked == 0 {
        return Ok(());
    } else if instruction.op0_register().is_mm() || instruction.op1_register().is_mm() {
        c.cpu.enter_mmx();
    }
    Err(Exception::Float { exceptions: raised & unmasked, is_x87: false }.into())
}

/// Gathers the exceptions of an instruction's lanes. They have the shape of its source operand.
struct Lanes<'a> {
    instruction: &'a Instruction,
    mode: FloatMode,
    unmasked: u8,
    raised: u8,
    /// By the stages of a dot product that have been completed.
    raised_earlier: u8,
}

impl Lanes<'_> {
    fn width(&self) -> Width {
        Width::from_bytes(self.instruction.memory_size().element_size())
    }

    fn split(&self, vector: u128) -> Vec<u128> {
        let (count, width) = (self.instruction.memory_size().element_count(), self.width());
        (0..count as i64).map(|lane| vector >> (lane * width.bits()) & width.mask()).collect()
    }

    fn float(&self, bits: u128) -> Float {
        match Format::of(self.width()).unpack(bits) {
            x if x.class == Class::Denormal && self.mode.flushes_operands() => {
                Real::ZERO.with_sign(x.is_negative()).into()
            }
            x => x,
        }
    }

    /// Runs one operation, and keeps those of its exceptions that are `reported`.
    fn note<T>(&mut self, reported: u8, operation: impl FnOnce(&mut Unit) -> T) -> T {
        let mut unit = Unit {
            flushes_results: self.mode.flushes_results(),
            unmasked: self.unmasked,
            ..Unit::rounding(Rounding::decode(self.mode.rounding()))
        };
        let result = operation(&mut unit);
        self.raised |= unit.raised & reported;
        result
    }

    fn produce(&mut self, format: Format, operation: impl FnOnce(&mut Unit) -> Float) -> u128 {
        self.note(ALL, |unit| {
            let result = operation(unit);
            unit.pack(result, format)
        })
    }

    fn apply(&mut self, operator: Operator, a: u128, b: u128) -> u128 {
        let (a, b) = (self.float(a), self.float(b));
        self.produce(Format::of(self.width()), |unit| unit.apply(operator, a, b))
    }

    fn run(&mut self, effect: Effect, a: u128, b: u128) {
        let (a, b, width) = (self.split(a), self.split(b), self.width());
        let (immediate, both) = (self.instruction.immediate8(), [&a[..], &b].concat());
        let mut products = Vec::new();
        for (lane, (&a, &b)) in a.iter().zip(&b).enumerate() {
            let (x, y) = (self.float(a), self.float(b));
            match effect {
                Effect::Arithmetic(operator) => _ = self.apply(operator, a, b),
                Effect::Horizontal(it) => _ = self.apply(it, both[2 * lane], both[2 * lane + 1]),
                Effect::Alternating => _ = self.apply([Subtract, Add][lane % 2], a, b),
                Effect::DotProduct if immediate >> 4 >> lane & 1 == 0 => products.push(0),
                Effect::DotProduct => products.push(self.apply(Multiply, a, b)),
                Effect::SquareRoot => _ = self.produce(Format::of(width), |it| it.square_root(y)),
                Effect::Compare { signals } => _ = self.note(ALL, |it| it.compare(x, y, signals)),
                Effect::Round => {
                    let hidden = DENORMAL | if immediate & 8 == 0 { 0 } else { INEXACT };
                    self.note(!hidden, |unit| unit.round_to_whole(y));
                }
                Effect::Convert(format) => _ = self.produce(format, |unit| unit.convert(y)),
                Effect::FromInteger(format) => {
                    let unused = 64 - width.bits();
                    self.produce(format, |_| Real::from((b as i64) << unused >> unused).into());
                }
                Effect::ToInteger { truncates } => {
                    let bits = if self.instruction.op0_register().is_gpr64() { 64 } else { 32 };
                    self.note(ALL, |unit| {
                        unit.rounding =
                            if truncates { Rounding::TowardZero } else { unit.rounding };
                        unit.signed_integer(y, bits)
                    });
                }
            }
        }
        while products.len() > 1 && self.raised & self.unmasked == 0 {
            self.raised_earlier = self.raised;
            products = products.chunks(2).map(|pair| self.apply(Add, pair[0], pair[1])).collect();
        }
    }
}
