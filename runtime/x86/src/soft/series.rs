//! The transcendental functions, by power series, to about 80 bits.

use super::Real;

pub(crate) const PI: Real = Real::new(false, 0xc90f_daa2_2168_c234_c4c6_628b_80dc_1cd1, -126);
pub(crate) const LN_2: Real = Real::new(false, 0xb172_17f7_d1cf_79ab_c9e3_b398_03f2_f6af, -128);
pub(crate) const LOG2_E: Real = Real::new(false, 0xb8aa_3b29_5c17_f0bb_be87_fed0_691d_3e89, -127);
pub(crate) const LOG2_10: Real = Real::new(false, 0xd49a_784b_cd1b_8afe_492b, -78);
pub(crate) const LOG10_2: Real = Real::new(false, 0x9a20_9a84_fbcf_f798_8f89, -81);

const PRECISION: i32 = 80;

/// Adds terms, from number 1, until they no longer matter. One that is too small to change the sum
/// still says which way to round it.
fn sum(mut total: Real, mut term: impl FnMut(i64) -> Real) -> Real {
    for term in (1..).map(&mut term) {
        total = total + term;
        if term.is_zero() || term.exponent < total.exponent - PRECISION {
            break;
        }
    }
    total
}

/// A series in which `ratio` and `divisor` lead from each term to the next.
fn product_series(mut term: Real, ratio: Real, divisor: impl Fn(i64) -> i64) -> Real {
    sum(term, |n| {
        term = term * ratio / divisor(n).into();
        term
    })
}

/// `x + x r / 3 + x r² / 5 + ...`, which is the arctangent or the hyperbolic one.
fn odd_series(mut power: Real, ratio: Real) -> Real {
    sum(power, |n| {
        power = power * ratio;
        power / (2 * n + 1).into()
    })
}

/// For a magnitude of at most one.
pub(crate) fn exp2_minus_one(x: Real) -> Real {
    product_series(x * LN_2, x * LN_2, |n| n + 1)
}

/// For a positive number.
pub(crate) fn log2(x: Real) -> Real {
    // This leaves between three quarters and one and a half.
    let whole = x.exponent + (x.significand >> 126 & 1) as i32;
    Real::from(i64::from(whole)) + log2_near_one(x.scaled(-whole) - Real::ONE)
}

/// The logarithm of one more than `x`, whose magnitude is at most a half.
pub(crate) fn log2_near_one(x: Real) -> Real {
    let z = x / (x + 2.into());
    (odd_series(z, z * z) * LOG2_E).scaled(1)
}

/// The angle of a point with two positive coordinates.
pub(crate) fn angle(y: Real, x: Real) -> Real {
    let arctangent = |z: Real| odd_series(z, -(z * z));
    if y.compare_magnitude(x.scaled(-1)).is_lt() {
        arctangent(y / x)
    } else if x.compare_magnitude(y.scaled(-1)).is_lt() {
        PI.scaled(-1) - arctangent(x / y)
    } else {
        PI.scaled(-2) + arctangent((y - x) / (y + x))
    }
}

/// The sine of an operand below 2⁶³, plus some right angles. As in the processor, the operand is
/// reduced with a π of 66 bits.
pub(crate) fn sine(x: Real, right_angles: u128) -> Real {
    const RIGHT_ANGLE: u128 = PI.significand >> 62;
    let (turns, rest) = match u32::try_from(x.exponent + 2) {
        Err(_) => (0, x),
        Ok(shift) => {
            let fixed = x.leading_bits() << shift;
            let turns = fixed / RIGHT_ANGLE + u128::from(fixed % RIGHT_ANGLE > RIGHT_ANGLE / 2);
            let rest = fixed.wrapping_sub(turns.wrapping_mul(RIGHT_ANGLE)) as i128;
            let rest = Real::new((rest < 0) != x.negative, rest.unsigned_abs(), -65);
            (if x.negative { turns.wrapping_neg() } else { turns }, rest)
        }
    };
    let quadrant = turns.wrapping_add(right_angles);
    let value = match quadrant % 2 {
        0 => product_series(rest, -(rest * rest), |n| 2 * n * (2 * n + 1)),
        _ => product_series(Real::ONE, -(rest * rest), |n| 2 * n * (2 * n - 1)),
    };
    if quadrant & 2 == 0 { value } else { -value }
}
