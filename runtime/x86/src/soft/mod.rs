//! Floating point in software, for what wasm lacks: 80 bits, directed rounding and exception flags.
//!
//! A [`Format`] unpacks bits into a [`Float`]. A [`Unit`] operates on those with 128-bit precision,
//! and rounds once, when it packs the result.

mod format;
mod real;
pub(crate) mod series;
mod unit;

pub(crate) use format::{Class, Float, Format};
pub(crate) use real::Real;
pub(crate) use unit::{Operator, Rounding, Unit, exception};
