//! Sizes that are no pointer's, but that a driver takes on trust or spends for ever on.

use crate::Function::*;
use crate::call::{Call, INVALID_OPERATION, INVALID_VALUE, OUT_OF_MEMORY, Result, require};
use crate::{Class, names};

/// More than any driver has of units, binding points or viewports.
const MOST_UNITS: u32 = 1 << 16;

/// In one draw, over all its instances, or in one mesh.
const MOST_VERTICES: u64 = 1 << 27;

pub fn check(call: Call) -> Result {
    let span = |from, to| u64::from((call.uint(to) as i32).abs_diff(call.uint(from) as i32)) + 1;
    match call.function() {
        // Mesa adds the count to the first in 32 bits.
        BindBuffersBase
        | BindBuffersRange
        | BindImageTextures
        | BindSamplers
        | BindTextures
        | BindVertexBuffers
        | VertexArrayVertexBuffers => require(call.uint("first") < MOST_UNITS, INVALID_OPERATION),
        DepthRangeArrayv | ScissorArrayv | ViewportArrayv => {
            require(call.uint("first") < MOST_UNITS, INVALID_VALUE)
        }
        DeleteLists | GenLists => require(call.count("range", 0)? <= names::MOST, OUT_OF_MEMORY),
        EvalMesh1 | EvalMesh2 => {
            require(span("i1", "i2").saturating_mul(span("j1", "j2")) <= names::MOST, OUT_OF_MEMORY)
        }
        MultiDrawArrays | MultiDrawElements | MultiDrawElementsBaseVertex => Ok(()),
        _ if call.signature.class == Class::Draws => {
            require(call.count("count", 1)? * instances(call)? <= MOST_VERTICES, OUT_OF_MEMORY)
        }
        _ => Ok(()),
    }
}

pub fn instances(call: Call) -> Result<u64> {
    call.count("instancecount", call.count("primcount", 1)?)
}
