//! Multiplication, and the divisions that fit wasm's.

use super::flags::carries;
use super::{Lifter, Tier};
use crate::Width::{self, *};
use crate::cpu::accumulator;
use crate::ir::Val;
use iced_x86::Mnemonic::*;

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Signed,
    Unsigned,
}
use Sign::*;

pub(super) fn lift(l: &Lifter) -> Option<()> {
    match (l.instruction.mnemonic(), l.instruction.op_count()) {
        (Mul, _) => multiply_accumulator(l, Unsigned),
        (Imul, 1) => multiply_accumulator(l, Signed),
        (Imul, count) => {
            l.write(0, multiply(l, l.read(count - 2), l.read(count - 1), Signed).0);
        }
        (Div, _) if l.tier != Tier::Interpreted => divide(l, Unsigned),
        (Idiv, _) if l.tier != Tier::Interpreted => divide(l, Signed),
        _ => return None,
    }
    Some(())
}

fn multiply_accumulator(l: &Lifter, sign: Sign) {
    let (low, high) = accumulator(l.width(0));
    let product = multiply(l, l.read_register(low), l.read(0), sign);
    l.write_register(low, product.0);
    l.write_register(high, product.1);
}

/// Returns the low and high halves of the product. CF and OF say whether the high one is needed.
fn multiply<'b>(l: &Lifter<'b>, a: Val<'b>, b: Val<'b>, sign: Sign) -> (Val<'b>, Val<'b>) {
    let width = l.width(0);
    let low = (a * b).truncate(width);
    let high = match (width, sign) {
        (W64, Unsigned) => high_product(a, b),
        (W64, Signed) => high_product(a, b) - (a.sar(63) & b) - (b.sar(63) & a),
        (_, Unsigned) => (a.widen() * b) >> width.bits(),
        (_, Signed) => (a.widen_signed(width) * b.widen_signed(width)) >> width.bits(),
    };
    let high = high.truncate(width);
    let overflow = high.ne(extension(l, low, width, sign));
    l.set_flags(low, width, carries(overflow, overflow));
    (low, high)
}

/// The top half of a 128-bit product, by long multiplication: browsers lack wide arithmetic.
fn high_product<'b>(a: Val<'b>, b: Val<'b>) -> Val<'b> {
    let halves = |x: Val<'b>| (x & 0xffff_ffff, x >> 32);
    let ((a_low, a_high), (b_low, b_high)) = (halves(a), halves(b));
    let (middle, carried) = halves(a_high * b_low + ((a_low * b_low) >> 32));
    a_high * b_high + carried + ((a_low * b_high + middle) >> 32)
}

/// The high half that extends `low` to twice its width.
fn extension<'b>(l: &Lifter<'b>, low: Val<'b>, width: Width, sign: Sign) -> Val<'b> {
    match sign {
        Signed => low.signed(width).sar(width.bits() - 1).truncate(width),
        Unsigned => l.int(width, 0),
    }
}

/// The division that compilers emit, of a single-width dividend. A wider one, and anything that
/// could fault, bails out to `special::divide`.
fn divide(l: &Lifter, sign: Sign) {
    let width = l.width(0);
    let (low, high) = accumulator(width);
    let (dividend, divisor) = (l.read_register(low), l.read(0));
    let wide = l.read_register(high).ne(extension(l, dividend, width, sign));
    let quotient = match sign {
        Unsigned => {
            l.bail_if(wide | divisor.is_zero());
            dividend.div_u(divisor)
        }
        Signed => {
            l.bail_if(wide | (divisor.signed(width) + 1).le_u(1));
            dividend.signed(width).div_s(divisor.signed(width))
        }
    };
    l.write_register(low, quotient.truncate(width));
    l.write_register(high, (dividend - quotient * divisor).truncate(width));
}
