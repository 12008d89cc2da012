//! A wasm function under construction: its locals, its labels, and the thread's state.

use super::abi::{Embedding, MAX_OFFSET};
use super::code::Code;
use super::region::Region;
use crate::cpu::{Var, VarSet};
use crate::ir::Type;
use wasm_encoder::{
    BlockType, BranchHint, Encode, Function, Instruction, InstructionSink, MemArg, NameMap, ValType,
};

/// The function's parameters.
pub(super) const ENTRY: u32 = 0;
pub(super) const DEPTH: u32 = 1;
const PARAMETERS: u32 = 2;

const STATE_MEMORY: u32 = 1;
const STATE_ADDRESS_GLOBAL: u32 = 1;

/// What an open wasm construct is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    /// A `block` whose end is the start of this node.
    Before(usize),
    /// A `loop` that starts with this node.
    Loop(usize),
    If,
    /// Any other `block`.
    Inner,
}

pub(super) struct Emitted {
    pub function: Function,
    pub hints: Vec<BranchHint>,
    pub locals: NameMap,
}

pub(super) struct Body {
    code: Vec<u8>,
    locals: Vec<Type>,
    names: NameMap,
    var_locals: [Option<u32>; Var::COUNT],
    /// Locals that hold a block's values, and whether the current block has taken each.
    temporaries: Vec<(u32, Type, bool)>,
    labels: Vec<Label>,
    /// For each node, where in `labels` its latest label is.
    label_places: Vec<usize>,
    /// Where the conditional branches are that are hardly ever taken.
    unlikely: Vec<usize>,
    /// The entry's address, and whether it is the same wherever the translation is used.
    entry: u64,
    fixed: bool,
    pub embedding: Embedding,
}

impl Body {
    pub fn new(region: &Region, Code { fixed, embedding, .. }: Code) -> Body {
        let mut names = NameMap::new();
        names.append(ENTRY, "entry");
        names.append(DEPTH, "depth");
        Body {
            names,
            code: Vec::new(),
            locals: Vec::new(),
            var_locals: [None; Var::COUNT],
            temporaries: Vec::new(),
            labels: Vec::new(),
            label_places: vec![0; region.nodes()],
            unlikely: Vec::new(),
            entry: region.entry(),
            fixed,
            embedding,
        }
    }

    pub fn wasm(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    pub fn emit(&mut self, instruction: Instruction) {
        instruction.encode(&mut self.code);
    }

    pub fn named_local(&mut self, name: &str, ty: Type) -> u32 {
        let local = self.new_local(ty);
        self.names.append(local, name);
        local
    }

    fn new_local(&mut self, ty: Type) -> u32 {
        self.locals.push(ty);
        PARAMETERS + self.locals.len() as u32 - 1
    }

    pub fn local_of(&mut self, var: Var) -> u32 {
        let local = self.var_locals[var.index()]
            .unwrap_or_else(|| self.named_local(&var.to_string(), Type::of_var(var)));
        *self.var_locals[var.index()].insert(local)
    }

    /// A local that is the caller's until [`Body::release_temporaries`].
    pub fn temporary(&mut self, ty: Type) -> u32 {
        if let Some(free) =
            self.temporaries.iter_mut().find(|&&mut (_, t, taken)| t == ty && !taken)
        {
            free.2 = true;
            return free.0;
        }
        let local = self.new_local(ty);
        self.temporaries.push((local, ty, true));
        local
    }

    pub fn release_temporaries(&mut self) {
        self.temporaries.iter_mut().for_each(|temporary| temporary.2 = false);
    }

    /// Pushes an address in the code's own object.
    pub fn code_address(&mut self, address: u64) {
        let distance = address.wrapping_sub(self.entry) as i64;
        if self.fixed {
            self.wasm().i64_const(address as i64);
        } else {
            self.wasm().local_get(ENTRY).i64_const(distance).i64_add();
        }
    }

    /// Pushes the operand of an access to such an address, and returns its offset. Accesses with
    /// one operand share a bounds check.
    pub fn access_base(&mut self, address: u64) -> u64 {
        match address.wrapping_sub(self.entry) {
            distance @ ..MAX_OFFSET if !self.fixed => {
                self.wasm().local_get(ENTRY);
                distance
            }
            _ => {
                let guard = self.embedding.null_guard();
                self.code_address(address.wrapping_sub(guard));
                guard
            }
        }
    }

    /// Pushes what the offset of a [`state`] field is added to.
    pub fn state_address(&mut self) -> InstructionSink<'_> {
        self.emit(match self.embedding {
            Embedding::Native => Instruction::I32Const(0),
            Embedding::Page => Instruction::GlobalGet(STATE_ADDRESS_GLOBAL),
        });
        self.wasm()
    }

    /// Turns the `i32` on the stack into the address that far into the thread's state.
    pub fn within_state(&mut self) -> InstructionSink<'_> {
        if self.embedding == Embedding::Page {
            self.wasm().i64_extend_i32_u();
            self.state_address().i64_add();
        }
        self.wasm()
    }

    pub fn store_vars(&mut self, vars: VarSet) {
        for var in vars.iter() {
            let (local, place) = (self.local_of(var), state(var.offset()));
            self.state_address().local_get(local);
            self.emit(if var.is_vector() {
                Instruction::V128Store(place)
            } else {
                Instruction::I64Store(place)
            });
        }
    }

    pub fn load_vars(&mut self, vars: VarSet) {
        for var in vars.iter() {
            let (local, place) = (self.local_of(var), state(var.offset()));
            self.state_address();
            self.emit(if var.is_vector() {
                Instruction::V128Load(place)
            } else {
                Instruction::I64Load(place)
            });
            self.wasm().local_set(local);
        }
    }

    pub fn open(&mut self, label: Label) {
        if let Label::Before(node) | Label::Loop(node) = label {
            self.label_places[node] = self.labels.len();
        }
        self.labels.push(label);
        self.emit(match label {
            Label::Before(_) | Label::Inner => Instruction::Block(BlockType::Empty),
            Label::Loop(_) => Instruction::Loop(BlockType::Empty),
            Label::If => Instruction::If(BlockType::Empty),
        });
    }

    /// Has engines keep the `if` or `br_if` that comes next off the hot path.
    pub fn mark_unlikely(&mut self) {
        self.unlikely.push(self.code.len());
    }

    pub fn open_unlikely(&mut self) {
        self.mark_unlikely();
        self.open(Label::If);
    }

    pub fn close(&mut self) -> Option<Label> {
        self.wasm().end();
        self.labels.pop()
    }

    /// The operand of a `br` to a node.
    pub fn distance_to(&self, node: usize) -> u32 {
        let (place, open) = (self.label_places[node], &self.labels);
        let is_open = matches!(open[place], Label::Before(it) | Label::Loop(it) if it == node);
        assert!(is_open, "the layout nests every edge");
        (open.len() - 1 - place) as u32
    }

    pub fn finish(mut self) -> Emitted {
        while self.close().is_some() {
            self.wasm().unreachable();
        }
        let mut function = Function::new_with_locals_types(self.locals.iter().map(|ty| match ty {
            Type::I32 => ValType::I32,
            Type::I64 => ValType::I64,
            Type::F32 => ValType::F32,
            Type::F64 => ValType::F64,
            Type::V128 => ValType::V128,
        }));
        let start = function.byte_len();
        function.raw(self.code);
        let hint =
            |at| BranchHint { branch_func_offset: (start + at) as u32, branch_hint_value: 0 };
        Emitted {
            function,
            hints: self.unlikely.into_iter().map(hint).collect(),
            locals: self.names,
        }
    }
}

/// A field of the thread's state.
pub(super) fn state(offset: usize) -> MemArg {
    MemArg { offset: offset as u64, align: 0, memory_index: STATE_MEMORY }
}
