//! Shifts and rotations. A count of zero leaves the flags alone.

use super::Lifter;
use super::flags::carries;
use crate::Width::{self, *};
use crate::cpu::Var;
use crate::ir::Val;
use iced_x86::Mnemonic::*;

/// An operand on its way through a shift.
#[derive(Clone, Copy)]
struct Shift<'b> {
    value: Val<'b>,
    count: Val<'b>,
    width: Width,
}

/// The result before truncation, and the new CF.
type Shifted<'b> = (Val<'b>, Val<'b>);

/// OF says whether a shift by one changed the sign. For other counts it is undefined.
enum Overflow {
    SignChange,
    Never,
}

pub(super) fn lift(l: &Lifter) -> Option<()> {
    match l.instruction.mnemonic() {
        Shl | Sal => shift(l, Overflow::SignChange, |s| (s.value << s.count, s.out_of_top())),
        Shr => shift(l, Overflow::SignChange, |s| (s.value >> s.count, s.out_of_bottom())),
        Sar => shift(l, Overflow::Never, |s| {
            let signed = Shift { value: s.value.signed(s.width), ..s };
            (signed.value.sar(s.count), signed.out_of_bottom())
        }),
        Shld => shift(l, Overflow::SignChange, |s| {
            (s.value << s.count | l.read(1) >> 1 >> (s.rest() - 1), s.out_of_top())
        }),
        Shrd => shift(l, Overflow::SignChange, |s| {
            (s.value >> s.count | l.read(1) << 1 << (s.rest() - 1), s.out_of_bottom())
        }),
        Rol => rotate(l, |s| {
            let result = s.repeated().rotl(s.count);
            (result, result.bit(0))
        }),
        Ror => rotate(l, |s| {
            let result = s.repeated().rotr(s.count);
            (result, result.bit(s.width.bits() - 1))
        }),
        Rcl => rotate_through_carry(l, |s, carry| {
            let result = s.value << s.count | carry << (s.count - 1) | s.value >> 1 >> s.rest();
            (result, s.out_of_top())
        }),
        Rcr => rotate_through_carry(l, |s, carry| {
            (s.value >> s.count | (s.value << 1 | carry) << s.rest(), s.out_of_bottom())
        }),
        _ => return None,
    }
    Some(())
}

impl<'b> Shift<'b> {
    /// How many bits stay in the operand.
    fn rest(self) -> Val<'b> {
        -self.count + self.width.bits()
    }

    fn out_of_top(self) -> Val<'b> {
        (self.value << (self.count - 1)).bit(self.width.bits() - 1)
    }

    fn out_of_bottom(self) -> Val<'b> {
        self.value.bit(self.count - 1)
    }

    /// Copies of a narrow value side by side, which rotate as it would.
    fn repeated(self) -> Val<'b> {
        match self.width {
            W8 => self.value * 0x0101_0101,
            W16 => self.value * 0x0001_0001,
            _ => self.value,
        }
    }
}

/// Runs a shift. `set_flags` gets the result, CF, and whether the sign changed.
fn apply<'b>(
    l: &Lifter<'b>,
    operation: impl FnOnce(Shift<'b>) -> Shifted<'b>,
    set_flags: impl FnOnce(Val<'b>, Val<'b>, Val<'b>),
) {
    let (place, width) = (l.place(0), l.width(0));
    let count = l.read(l.instruction.op_count() - 1) & if width == W64 { 63 } else { 31 };
    let value = l.read_place(place);
    let (result, carry) = operation(Shift { value, count, width });
    let result = result.truncate(width);
    l.write_place(place, result);
    l.set_flags_if(count, || set_flags(result, carry, (value ^ result).bit(width.bits() - 1)));
}

fn shift<'b>(l: &Lifter<'b>, overflow: Overflow, operation: impl FnOnce(Shift<'b>) -> Shifted<'b>) {
    apply(l, operation, |result, carry, sign_changed| {
        let overflow = match overflow {
            Overflow::SignChange => sign_changed,
            Overflow::Never => l.int(W32, 0),
        };
        l.set_flags(result, l.width(0), carries(carry, overflow));
    });
}

fn rotate<'b>(l: &Lifter<'b>, operation: impl FnOnce(Shift<'b>) -> Shifted<'b>) {
    apply(l, operation, |_, carry, sign_changed| {
        let auxiliary = l.get(Var::CARRIES) & 8;
        l.set_flag_var(Var::CARRIES, carries(carry, sign_changed) | auxiliary);
    });
}

fn rotate_through_carry<'b>(
    l: &Lifter<'b>,
    operation: impl FnOnce(Shift<'b>, Val<'b>) -> Shifted<'b>,
) {
    rotate(l, |s| {
        let period = s.width.bits() + 1;
        let count = s.count - s.count.div_u(period) * period;
        let (result, carry) = operation(Shift { count, ..s }, l.carry().truncate(s.width.max(W32)));
        (count.select(result, s.value), count.select(carry, l.carry()))
    });
}
