//! Division of the double-width accumulator. The flags, which are undefined, stay as they were.

use super::Context;
use crate::cpu::accumulator;
use crate::{Event, Exception, Memory};

pub(super) fn unsigned(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let limit = c.width(0).mask();
    divide(c, |dividend, divisor| {
        let quotient = dividend.checked_div(divisor).filter(|&quotient| quotient <= limit)?;
        Some((quotient, dividend - quotient * divisor))
    })
}

pub(super) fn signed(c: &mut Context<impl Memory>) -> Result<(), Event> {
    let bits = c.width(0).bits();
    let extend = |value: u128, bits: i64| (value as i128) << (128 - bits) >> (128 - bits);
    divide(c, |dividend, divisor| {
        let (dividend, divisor) = (extend(dividend, 2 * bits), extend(divisor, bits));
        let quotient = dividend.checked_div(divisor).filter(|&q| extend(q as u128, bits) == q)?;
        Some((quotient as u128, (dividend - quotient * divisor) as u128))
    })
}

fn divide(
    c: &mut Context<impl Memory>,
    quotient_and_remainder: impl FnOnce(u128, u128) -> Option<(u128, u128)>,
) -> Result<(), Event> {
    let width = c.width(0);
    let (low, high) = accumulator(width);
    let dividend = c.cpu.register(high) << width.bits() | c.cpu.register(low);
    let (quotient, remainder) =
        quotient_and_remainder(dividend, c.read(0)?).ok_or(Exception::Divide)?;
    c.cpu.set_register(low, quotient);
    c.cpu.set_register(high, remainder);
    Ok(())
}
