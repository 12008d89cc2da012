//! Setting and testing the status flags, in the encoding that [`Var`] describes.

use super::Lifter;
use crate::Width::{self, *};
use crate::cpu::{Var, VarSet};
use crate::ir::{BinaryOp, Type, UnaryOp, Val};
use iced_x86::{ConditionCode as Cc, Instruction, OpKind};

/// The two sides of a comparison. A branch that follows it compares them directly.
#[derive(Clone, Copy)]
pub(super) enum Comparison<'b> {
    Integer(Val<'b>, Val<'b>, Width),
    Float(Val<'b>, Val<'b>),
}

/// A comparison of registers and constants. Until one of its operands or a flag changes, it can be
/// run again to no effect, which spares a later block from taking the flags apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Repeatable {
    pub(super) instruction: Instruction,
    depends_on: VarSet,
}

impl Repeatable {
    /// What can be repeated after an instruction that wrote these variables.
    pub(super) fn after(
        earlier: Option<Repeatable>,
        instruction: Instruction,
        written: VarSet,
    ) -> Option<Repeatable> {
        use iced_x86::Mnemonic::*;
        if !matches!(instruction.mnemonic(), Cmp | Test | Comiss | Comisd | Ucomiss | Ucomisd) {
            return earlier.filter(|earlier| earlier.depends_on & written == VarSet::NONE);
        }
        let mut depends_on = VarSet::FLAGS;
        for operand in 0..instruction.op_count() {
            let register = instruction.op_register(operand);
            match instruction.op_kind(operand) {
                OpKind::Memory => return None,
                OpKind::Register if register.is_xmm() => {
                    depends_on.insert(Var::xmm(register.number()))
                }
                OpKind::Register => depends_on.insert(Var::locate(register).0),
                _ => {}
            }
        }
        Some(Repeatable { instruction, depends_on })
    }
}

/// CF and the bit beside it. Flipping both changes CF and keeps OF.
const CARRY_PAIR: i64 = 0b11 << 62;

impl<'b> Lifter<'b> {
    pub fn set_flag_var(&self, var: Var, value: Val<'b>) {
        self.comparison.set(None);
        self.set(var, value.widen());
    }

    /// Sets ZF, SF and PF from a result, and the other flags from `carries`.
    pub fn set_flags(&self, result: Val<'b>, width: Width, carries: Val<'b>) {
        self.set_flag_var(Var::ZERO, result);
        self.set_flag_var(Var::SIGN_PARITY, result.widen_signed(width));
        self.set_flag_var(Var::CARRIES, carries);
    }

    pub fn set_logic_flags(&self, result: Val<'b>, width: Width) {
        self.set_flags(result, width, self.int(W64, 0));
    }

    pub fn set_sum_flags(&self, a: Val<'b>, b: Val<'b>, sum: Val<'b>, width: Width) {
        self.set_flags(sum, width, align_carries(a & b | (a | b) & !sum, width));
    }

    pub fn set_difference_flags(&self, a: Val<'b>, b: Val<'b>, difference: Val<'b>, width: Width) {
        let borrows = !a & b | !(a ^ b) & difference;
        self.set_flags(difference, width, align_carries(borrows, width));
    }

    /// Sets the flags as `cmp` does.
    pub fn compare(&self, a: Val<'b>, b: Val<'b>, width: Width) {
        match b.known() {
            Some(0) => self.set_logic_flags(a, width),
            _ => self.set_difference_flags(a, b, (a - b).truncate(width), width),
        }
        self.comparison.set(Some(Comparison::Integer(a, b, width)));
    }

    /// Sets the flags as `ucomiss` does.
    pub fn compare_floats(&self, a: Val<'b>, b: Val<'b>) {
        let below = float_le(b, a).is_zero();
        self.set_flag_var(Var::ZERO, float_lt(a, b) | float_lt(b, a));
        self.set_flag_var(Var::SIGN_PARITY, unordered(a, b).is_zero());
        self.set_flag_var(Var::CARRIES, below.widen() * CARRY_PAIR);
        self.comparison.set(Some(Comparison::Float(a, b)));
    }

    /// Sets ZF if `nonzero` is zero, sets CF, and clears the rest.
    pub fn set_only_zero_and_carry(&self, nonzero: Val<'b>, carry: Val<'b>) {
        self.set_flag_var(Var::ZERO, nonzero);
        self.set_flag_var(Var::SIGN_PARITY, self.int(W64, 1));
        self.set_flag_var(Var::CARRIES, carry.widen() * CARRY_PAIR);
    }

    pub fn carry(&self) -> Val<'b> {
        self.get(Var::CARRIES).lt_s(0)
    }

    /// Changes CF alone.
    pub fn set_carry(&self, carry: Val<'b>) {
        let flip = (self.carry() ^ carry).widen() * CARRY_PAIR;
        self.set_flag_var(Var::CARRIES, self.get(Var::CARRIES) ^ flip);
    }

    /// Keeps the flags that `update` sets only if `condition` holds.
    pub fn set_flags_if(&self, condition: Val<'b>, update: impl FnOnce()) {
        let vars = [Var::ZERO, Var::SIGN_PARITY, Var::CARRIES];
        match condition.known() {
            Some(0) => {}
            Some(_) => update(),
            None => {
                let old = vars.map(|var| self.get(var));
                update();
                for (var, old) in vars.into_iter().zip(old) {
                    self.set_flag_var(var, condition.select(self.get(var), old));
                }
            }
        }
    }

    /// The instruction's own condition, as a truth value.
    pub fn condition(&self) -> Val<'b> {
        self.test(self.instruction.condition_code())
    }

    pub fn test(&self, condition: Cc) -> Val<'b> {
        if let Some(direct) = self.comparison.get().and_then(|sides| sides.test(condition)) {
            return direct;
        }
        let carries = || self.get(Var::CARRIES);
        match condition {
            Cc::None => self.int(W32, 1),
            Cc::o => (carries() ^ carries() << 1).lt_s(0),
            Cc::b => self.carry(),
            Cc::e => self.get(Var::ZERO).is_zero(),
            Cc::s => self.get(Var::SIGN_PARITY).lt_s(0),
            Cc::np => self.get(Var::SIGN_PARITY).truncate(W8).unary(UnaryOp::I32Popcnt) & 1,
            Cc::be => self.test(Cc::e) | self.test(Cc::b),
            Cc::l => self.test(Cc::s) ^ self.test(Cc::o),
            Cc::le => self.test(Cc::e) | self.test(Cc::l),
            Cc::no => self.test(Cc::o).is_zero(),
            Cc::ae => self.test(Cc::b).is_zero(),
            Cc::ne => self.test(Cc::e).is_zero(),
            Cc::ns => self.test(Cc::s).is_zero(),
            Cc::p => self.test(Cc::np).is_zero(),
            Cc::a => self.test(Cc::be).is_zero(),
            Cc::ge => self.test(Cc::l).is_zero(),
            Cc::g => self.test(Cc::le).is_zero(),
        }
    }
}

impl<'b> Comparison<'b> {
    fn test(self, condition: Cc) -> Option<Val<'b>> {
        use Comparison::*;
        Some(match (self, condition) {
            (Integer(a, b, _), Cc::e) => a.eq(b),
            (Integer(a, b, _), Cc::ne) => a.ne(b),
            (Integer(a, b, _), Cc::b) | (Integer(b, a, _), Cc::a) => a.lt_u(b),
            (Integer(a, b, _), Cc::be) | (Integer(b, a, _), Cc::ae) => a.le_u(b),
            (Integer(a, b, w), Cc::l) | (Integer(b, a, w), Cc::g) => a.signed(w).lt_s(b.signed(w)),
            (Integer(a, b, w), Cc::le) | (Integer(b, a, w), Cc::ge) => {
                a.signed(w).le_s(b.signed(w))
            }
            (Float(a, b), Cc::a) => float_lt(b, a),
            (Float(a, b), Cc::be) => float_lt(b, a).is_zero(),
            (Float(a, b), Cc::ae) => float_le(b, a),
            (Float(a, b), Cc::b) => float_le(b, a).is_zero(),
            (Float(a, b), Cc::p) => unordered(a, b),
            _ => return None,
        })
    }
}

/// The carries that give this CF and OF, and a clear AF.
pub(super) fn carries<'b>(carry: Val<'b>, overflow: Val<'b>) -> Val<'b> {
    (carry << 1 | carry ^ overflow).widen() << 62
}

/// Copies a narrow result's carries to the top of the word, and leaves AF where it is.
fn align_carries(carries: Val, width: Width) -> Val {
    match width {
        W64 => carries,
        _ => carries.widen() << (64 - width.bits()) | carries,
    }
}

fn float<'b>(single: BinaryOp, double: BinaryOp, a: Val<'b>, b: Val<'b>) -> Val<'b> {
    a.binary(if a.ty() == Type::F32 { single } else { double }, b)
}

pub(super) fn float_lt<'b>(a: Val<'b>, b: Val<'b>) -> Val<'b> {
    float(BinaryOp::F32Lt, BinaryOp::F64Lt, a, b)
}

fn float_le<'b>(a: Val<'b>, b: Val<'b>) -> Val<'b> {
    float(BinaryOp::F32Le, BinaryOp::F64Le, a, b)
}

fn unordered<'b>(a: Val<'b>, b: Val<'b>) -> Val<'b> {
    let is_nan = |x| float(BinaryOp::F32Ne, BinaryOp::F64Ne, x, x);
    is_nan(a) | is_nan(b)
}
