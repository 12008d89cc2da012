//! Turns bytecode into statements. An opcode is known by the parts of its name.
//!
//! Each submodule answers for some opcodes. Any other is a step: the interpreter runs that one
//! instruction on the frame in memory.

mod arithmetic;
mod calls;
mod control;
mod conversions;
mod memory;
mod objects;

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::mem::take;
use core::ops::Range;

use crate::Refusal;
use crate::bytecode::{Instruction, instructions};
use crate::ir::{
    Access, Act, Action, Block, Exit, Expr, Function, SLOT, Site, Stmt, Type, Var, Wasm, int,
    locals,
};
use crate::mono::{self, Clause, Fault, Method, MethodInfo, Opcode, Position, helper, layout};

/// Two for `pieces`, and two for the translation of one instruction.
const SCRATCH_SLOTS: u32 = 4;

/// `loop_start` is the word at which the function takes over from the interpreter, if it does.
pub fn function(method: Method, loop_start: Option<usize>) -> Result<Function, Refusal> {
    let info = method.info();
    if info.code().len() >= mono::Scope::MAX_WORDS {
        return Err(c"too large");
    }
    let scratch = info.locals_size.next_multiple_of(SLOT);
    let mut function = Function {
        method,
        blocks: [Block::default()].into(),
        locals_size: scratch + SCRATCH_SLOTS * SLOT,
        incoming: if loop_start.is_some() { scratch } else { info.signature.sizes().arguments },
        handler_locals: info.temporaries_start,
        scratch,
        starts_in_loop: loop_start.is_some(),
        has_clauses: info.temporaries_start > 0,
        ..Function::default()
    };
    function.incoming = function.incoming.min(scratch);

    let scope = mono::Scope::new(method, Position::default(), 0..function.locals_size);
    let mut budget = calls::INLINING_BUDGET;
    let mut translator = Translator::new(&mut function, &mut budget, method, scope, 0, None);
    translator.block_starts.extend(loop_start.map(|word| (word, None)));
    let start = translator.block_at(0);
    translator.function.blocks[0].exit = match loop_start {
        None => Exit::Jump(start),
        Some(word) => Exit::Branch(int(1), translator.block_at(word), start),
    };
    translator.run()?;

    if function.starts_in_loop && function.has_stackalloc && function.has_clauses {
        // Its handlers would run in the interpreter's frame, and the memory belongs to this one.
        return Err(c"stackalloc and clauses, entered in a loop");
    }
    // The frame's size lets one check guard the interpreter's stack too.
    function.frame_size =
        (layout::frame_size as u32 + function.locals_size / 2).next_multiple_of(16);
    scope.frame_size.set(function.frame_size);
    Ok(function)
}

/// The call that a method is inlined at.
struct Caller {
    /// The methods that it is within, outermost first.
    methods: Vec<Method>,
    is_protected: bool,
    result: u32,
    next_block: usize,
}

/// Translates one method into a function: its own, or that of a caller.
struct Translator<'a> {
    function: &'a mut Function,
    /// Words of bytecode that may yet be inlined into the function.
    inlining_budget: &'a mut usize,
    method: Method,
    info: MethodInfo,
    clauses: Vec<Clause>,
    scope: &'static mono::Scope,
    /// Where the method's frame starts in the function's.
    base: u32,
    caller: Option<Caller>,
    /// By word, with the block once something has branched there.
    block_starts: BTreeMap<usize, Option<usize>>,
    untranslated: Vec<(usize, usize)>,
    /// The open block, if the last instruction has not ended it.
    block: Option<usize>,
    statements: Vec<Stmt>,
    at: Instruction,
    refusal: Option<Refusal>,
}

impl<'a> Translator<'a> {
    fn new(
        function: &'a mut Function,
        inlining_budget: &'a mut usize,
        method: Method,
        scope: &'static mono::Scope,
        base: u32,
        caller: Option<Caller>,
    ) -> Self {
        let info = method.body();
        let mut block_starts = BTreeMap::from([(0, None)]);
        for instruction in instructions(info.code()) {
            let targets = instruction.targets();
            let end = (!targets.is_empty()).then(|| instruction.end());
            block_starts.extend(targets.into_iter().chain(end).map(|word| (word, None)));
        }
        Translator {
            function,
            inlining_budget,
            method,
            info,
            clauses: method.clauses(),
            scope,
            base,
            caller,
            block_starts,
            untranslated: Vec::new(),
            block: None,
            statements: Vec::new(),
            at: Instruction::at(info.code(), 0).expect("a method that has run has code"),
            refusal: None,
        }
    }

    fn run(mut self) -> Result<(), Refusal> {
        let mut is_translated = vec![false; self.info.code().len()];
        while let Some((mut word, block)) = self.untranslated.pop() {
            self.block = Some(block);
            while self.block.is_some() {
                let Some(instruction) = Instruction::at(self.info.code(), word) else {
                    self.end(Exit::Unreachable);
                    break;
                };
                (self.at, is_translated[word]) = (instruction, true);
                self.instruction();
                word = instruction.end();
                if self.block.is_some() && self.block_starts.contains_key(&word) {
                    self.jump_to_word(word);
                }
            }
        }
        self.pin_locals(&is_translated);
        self.refusal.map_or(Ok(()), Err)
    }

    /// Keeps in memory what the collector or the interpreter uses behind the function's back.
    fn pin_locals(&mut self, is_translated: &[bool]) {
        let mut pinned: Vec<_> = self.info.pinned().map(|offset| offset..offset + SLOT).collect();
        // Native code may use what was marshalled from an argument, such as a delegate's address.
        if self.caller.is_some() && self.info.calls_native_code {
            pinned.push(0..self.info.signature.sizes().arguments);
        }
        // A filter may write a local, and the call that threw may yet return.
        if self.clauses.iter().any(|clause| clause.is_filter) {
            pinned.push(0..self.info.temporaries_start);
        }
        // A handler may have taken an address on its way to the loop.
        if self.caller.is_none() && self.function.starts_in_loop {
            let unseen = instructions(self.info.code()).filter(|it| !is_translated[it.start]);
            let addresses = unseen.filter(|it| it.name() == "LDLOCA_S");
            pinned.extend(addresses.map(|it| it.word(2)..it.word(2) + it.word(3)));
        }
        self.function
            .pinned
            .extend(pinned.iter().map(|it| self.base + it.start..self.base + it.end));
    }

    fn instruction(&mut self) {
        let name: Vec<&str> = self.at.name().split('_').collect();
        let groups = [
            Self::memory,
            Self::control,
            Self::calls,
            Self::arithmetic,
            Self::conversions,
            Self::objects,
        ];
        if !groups.iter().any(|group| group(self, &name).is_some()) {
            self.push(self.step(&name));
        }
    }

    fn step(&self, name: &[&str]) -> Action {
        let frame_end = self.base + self.info.locals_size;
        let mut action = self.runtime(helper::step, []);
        let has_struct =
            |part: &&str| matches!(*part, "VT" | "MKREFANY" | "REFANYTYPE" | "REFANYVAL");
        let slot = |index| self.place(index)..self.place(index) + SLOT;
        let first_source = 1 + usize::from(self.at.opcode.destinations > 0);
        action.reads.extend((first_source..).take(self.at.opcode.sources.into()).map(slot));
        if self.at.opcode.destinations == Opcode::CALL {
            action.writes = self.place(1)..frame_end;
            action.reads.push(action.writes.clone());
        } else if name.iter().any(has_struct) {
            action.writes = self.base..frame_end;
            action.reads.push(action.writes.clone());
        } else if self.at.opcode.destinations == 1 {
            action.writes = slot(1);
        }
        action
    }

    fn refuse(&mut self, refusal: Refusal) {
        self.refusal = Some(refusal);
        self.end(Exit::Unreachable);
    }

    fn new_block(&mut self) -> usize {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    fn block_at(&mut self, word: usize) -> usize {
        if let Some(&Some(block)) = self.block_starts.get(&word) {
            return block;
        }
        let block = self.new_block();
        self.block_starts.insert(word, Some(block));
        self.untranslated.push((word, block));
        block
    }

    fn end(&mut self, exit: Exit) {
        let block = self.block.take().expect("an instruction ends its block only once");
        self.function.blocks[block] = Block { statements: take(&mut self.statements), exit };
    }

    fn jump_to_word(&mut self, word: usize) {
        let block = self.block_at(word);
        self.end(Exit::Jump(block));
    }

    /// Translates both sides of a choice that the bytecode does not have, and goes on after them.
    fn either(&mut self, condition: Expr, yes: impl FnOnce(&mut Self), no: impl FnOnce(&mut Self)) {
        let [yes_block, no_block, after] = [(); 3].map(|()| self.new_block());
        // The side that the layout puts first is the one that is expected.
        self.end(Exit::Branch(condition.map(Wasm::I32Eqz), no_block, yes_block));
        self.block = Some(yes_block);
        yes(self);
        self.end(Exit::Jump(after));
        self.block = Some(no_block);
        no(self);
        self.end(Exit::Jump(after));
        self.block = Some(after);
    }

    fn push(&mut self, statement: impl Into<Stmt>) {
        self.statements.push(statement.into());
    }

    /// The offset in the function's frame that an operand names.
    fn place(&self, operand: usize) -> u32 {
        self.base + self.at.word(operand)
    }

    fn get(&self, operand: usize, ty: Type) -> Expr {
        ty.at(self.place(operand)).get()
    }

    /// The data item that an operand names.
    fn data(&self, operand: usize) -> u64 {
        self.method.data(&self.info, self.at.word(operand))
    }

    /// Gives the instruction its result.
    fn set(&mut self, ty: Type, value: Expr) {
        self.push(Stmt::Set(ty.at(self.place(1)), value));
        self.end_result(ty.size());
    }

    fn load(&mut self, access: Access, pointer: Expr) {
        self.set(access.ty(), pointer.load(access));
    }

    fn copy_result(&mut self, from: Expr, size: u32) {
        self.push(Stmt::Copy(locals(self.place(1)), from, size));
    }

    /// A small local may be a struct's first field; a slot of the evaluation stack never is.
    fn end_result(&mut self, size: u32) {
        if size < SLOT && self.at.word(1) >= self.info.stack_start {
            self.push(Stmt::Extend(self.place(1)));
        }
    }

    /// One of two variables that last until the next instruction, and never across a call.
    fn scratch(&self, index: u32, ty: Type) -> Var {
        ty.at(self.function.scratch + (2 + index) * SLOT)
    }

    fn site(&self) -> Site {
        let is_protected = match &self.caller {
            Some(caller) => caller.is_protected,
            None => self.clauses.iter().any(|clause| clause.protected().contains(&self.at.start)),
        };
        Site { position: self.scope.position(self.at.start), is_protected }
    }

    fn fail_if(&mut self, condition: Expr, fault: Fault) {
        let mut site = self.site();
        site.position = site.position.with(fault);
        self.push(Stmt::FailIf(condition, site));
    }

    /// An operand that is a pointer, after a check that it is not null.
    fn checked(&mut self, operand: usize) -> Expr {
        self.not_null(self.get(operand, Type::I64))
    }

    fn not_null(&mut self, pointer: Expr) -> Expr {
        self.push(Stmt::CheckNull(pointer.clone(), self.site()));
        pointer
    }

    fn runtime<const N: usize>(&self, helper: u64, operands: [Expr; N]) -> Action {
        Action::new(Act::Runtime(helper, self.site()), operands)
    }

    fn runtime_into<const N: usize>(
        &self,
        result: Var,
        helper: u64,
        operands: [Expr; N],
    ) -> Action {
        Action { result: Some(result), ..self.runtime(helper, operands) }
    }

    fn rarely(&mut self, condition: Expr, action: Action) {
        self.push(Stmt::When(condition, [action.into()].into()));
    }

    /// Adds room to the function's frame, for an inlined call.
    fn grow_frame(&mut self, size: u32) -> Range<u32> {
        let start = self.function.locals_size;
        self.function.locals_size += size.next_multiple_of(SLOT);
        start..self.function.locals_size
    }
}

/// The type that ends the name of an arithmetic opcode.
fn number_type(name: &str) -> Option<Type> {
    match name {
        "I4" | "U4" => Some(Type::I32),
        "I8" | "U8" => Some(Type::I64),
        "R4" => Some(Type::F32),
        "R8" => Some(Type::F64),
        _ => None,
    }
}

/// The same, for an opcode that loads or stores.
fn access(name: &str) -> Option<Access> {
    match name {
        "I1" => Some(Access::I8),
        "U1" => Some(Access::U8),
        "I2" => Some(Access::I16),
        "U2" => Some(Access::U16),
        "I" | "O" | "P" | "REF" => Some(Access::Whole(Type::I64)),
        _ => number_type(name).map(Access::Whole),
    }
}
