//! Branches, returns, safepoints and the compiled side of exception clauses.

use alloc::vec::Vec;

use super::arithmetic::comparison;
use super::{Translator, number_type};
use crate::bytecode::{Instruction, instructions};
use crate::ir::{
    Access, Exit, Expr, SLOT, Stmt, Type, Var, Wasm, context, handle, int, locals, long,
};
use crate::mono::{helper, layout};

/// A power of two that divides the number of back edges for which virtual time is charged at once.
const BACK_EDGES_PER_POLL: i32 = 256;

impl Translator<'_> {
    pub(super) fn control(&mut self, name: &[&str]) -> Option<()> {
        let name = name.strip_suffix(&["S"]).unwrap_or(name);
        match name {
            ["NOP"] => {}
            ["BR"] => self.jump(),
            [sense @ ("BRTRUE" | "BRFALSE"), ty] => {
                let ty = number_type(ty)?;
                let zero = match ty {
                    Type::I32 => int(0),
                    Type::I64 => long(0),
                    Type::F32 => int(0).map(Wasm::F32ConvertI32S),
                    Type::F64 => int(0).map(Wasm::F64ConvertI32S),
                };
                let relation = if *sense == "BRTRUE" { "NE" } else { "EQ" };
                self.branch(comparison(relation, false, ty, self.get(1, ty), zero)?);
            }
            [branch @ ("BEQ" | "BNE" | "BGE" | "BGT" | "BLE" | "BLT"), unsigned @ .., ty] => {
                let ty = number_type(ty)?;
                let (left, right) = (self.get(1, ty), self.get(2, ty));
                self.branch(comparison(&branch[1..], !unsigned.is_empty(), ty, left, right)?);
            }
            ["SWITCH"] => {
                let words = self.at.targets().into_iter().chain([self.at.end()]);
                let cases = words.map(|word| self.block_at(word)).collect();
                self.end(Exit::Switch(self.get(1, Type::I32), cases));
            }
            ["RET", kind @ ..] => self.ret(kind),
            ["SAFEPOINT"] => self.back_edge(),
            ["CHECKPOINT"] => self.checkpoint(),
            ["LEAVE"] => self.leave(),
            ["LEAVE", .., "CHECK"] => self.jump(),
            ["RETHROW", "ABORT"] => self.push(self.runtime(helper::leave_handler, [])),
            ["CALL", "HANDLER"] => {
                let return_address = self.return_address(self.at.last_word());
                self.push(Stmt::Set(return_address, self.code_address(self.at.end())));
                self.jump();
            }
            ["START", "ABORT", "PROT"] => self.push(self.runtime(helper::begin_finally, [])),
            ["ENDFINALLY"] => self.end_finally(),
            ["THROW"] => self.throw(false),
            ["RETHROW"] | ["MONO", "RETHROW"] => self.throw(true),
            ["INIT", "ARGLIST"] => self.refuse(c"varargs"),
            ["JMP"] => self.refuse(c"jmp"),
            ["MONO", "RETOBJ"] => self.refuse(c"returns a marshalled struct"),
            ["PROF" | "SDB" | "BREAK" | "BREAKPOINT", ..] => self.refuse(c"instrumented"),
            ["ENDFILTER" | "CALLRUN" | "NIY"] | ["JIT", ..] => {
                self.refuse(c"only the interpreter can")
            }
            _ => return None,
        }
        Some(())
    }

    fn jump(&mut self) {
        self.jump_to_word(self.at.targets()[0]);
    }

    /// An abort is thrown at the target. Within the `try`, it would run each `finally` again.
    fn leave(&mut self) {
        let (leave, target) = (self.at, self.at.targets()[0]);
        self.at = Instruction::at(self.info.code(), target).unwrap_or(leave);
        self.checkpoint();
        self.at = leave;
        self.jump();
    }

    fn branch(&mut self, condition: Expr) {
        let [yes, no] = [self.at.targets()[0], self.at.end()].map(|word| self.block_at(word));
        self.end(Exit::Branch(condition, yes, no));
    }

    fn ret(&mut self, kind: &[&str]) {
        // An inlined method has no `stackalloc`, unless the interpreter has found it dead.
        if kind.last() == Some(&"LOCALLOC") && self.caller.is_none() {
            self.push(self.runtime(helper::free_locals, []));
        }
        let size = match kind.first() {
            Some(&"VOID") => 0,
            Some(&"VT") => self.at.word(2),
            // A string's constructor returns it, whatever its signature says.
            _ if self.info.signature.sizes().result == 4 => 4,
            _ => SLOT,
        };
        let result = self.caller.as_ref().map_or(0, |caller| caller.result);
        if size > 0 {
            self.push(Stmt::Copy(locals(result), locals(self.place(1)), size));
        }
        if size == 4 {
            self.push(Stmt::Extend(result));
        }
        self.end(self.caller.as_ref().map_or(Exit::Return(size), |it| Exit::Jump(it.next_block)));
    }

    fn back_edge(&mut self) {
        let count = self.scratch(0, Type::I32);
        let counter = context().plus(layout::context_back_edges);
        self.push(Stmt::Set(count, counter.clone().field(0).with(Wasm::I32Add, int(1))));
        self.push(Stmt::Store(Access::Whole(Type::I32), counter, count.get()));
        let is_due = count.get().with(Wasm::I32And, int(BACK_EDGES_PER_POLL - 1)).map(Wasm::I32Eqz);
        self.rarely(is_due, self.runtime(helper::poll, []));
    }

    fn checkpoint(&mut self) {
        self.rarely(
            handle(layout::interruption_flag).field(0),
            self.runtime(helper::checkpoint, []),
        );
    }

    fn throw(&mut self, keeps_trace: bool) {
        let operands = [self.get(1, Type::I64), long(keeps_trace.into())];
        self.push(self.runtime(helper::throw_object, operands));
        self.end(Exit::Unreachable);
    }

    fn return_address(&self, clause: u32) -> Var {
        Type::I64.at(self.base + self.clauses[clause as usize].return_address)
    }

    /// As the interpreter has it, since either tier may end a `finally` that the other began.
    fn code_address(&self, word: usize) -> Expr {
        handle(self.info.code().as_ptr() as u64).plus(2 * word as u64)
    }

    fn end_finally(&mut self) {
        self.push(self.runtime(helper::end_finally, []));
        let clause = self.at.word(1);
        let mut returns: Vec<usize> = instructions(self.info.code())
            .filter(|it| it.name().starts_with("CALL_HANDLER") && it.last_word() == clause)
            .map(|call| call.end())
            .collect();
        let Some(last) = returns.pop() else { return self.end(Exit::Unreachable) };
        for word in returns {
            let address = self.return_address(clause).get();
            let (found, next) = (self.block_at(word), self.new_block());
            self.end(Exit::Branch(address.with(Wasm::I64Eq, self.code_address(word)), found, next));
            self.block = Some(next);
        }
        self.jump_to_word(last);
    }
}
