//! Calls, and small functions that stand in for them.

use anyhow::{Result, bail};
use wasm_encoder::{InstructionSink, ValType};
use wasmparser::Operator;

use super::module::{Module, Signature};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callee {
    Direct(u32),
    /// Any function of this signature whose address is taken.
    Indirect(u32),
}

impl Callee {
    pub fn of(operator: &Operator) -> Result<Option<Self>> {
        Ok(match *operator {
            Operator::Call { function_index } => Some(Self::Direct(function_index)),
            Operator::CallIndirect { type_index, .. } => Some(Self::Indirect(type_index)),
            Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. } => {
                bail!("Asyncify cannot take tail calls; compile without -mtail-call")
            }
            _ => None,
        })
    }

    /// The signature of a function that takes the call's operands, and gives its results.
    pub fn signature(self, module: &Module) -> Signature {
        match self {
            Self::Direct(function) => module.signature_of(function).clone(),
            Self::Indirect(signature) => {
                let mut signature = module.signatures[signature as usize].clone();
                signature.params.push(ValType::I64);
                signature
            }
        }
    }

    /// Makes the call, from a function of that signature.
    pub fn forward(self, module: &Module, wasm: &mut InstructionSink) {
        (0..self.signature(module).params.len() as u32).for_each(|at| _ = wasm.local_get(at));
        match self {
            Self::Direct(function) => wasm.call(function),
            Self::Indirect(signature) => wasm.call_indirect(0, signature),
        };
    }
}
