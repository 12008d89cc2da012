//! Nests wasm's `block`s and `loop`s so that each branch of a function has a label to go to.

use alloc::vec::Vec;

use wasm_encoder::BlockType;

use super::body::GOAL;
use super::function::Emitter;
use crate::ir::{Exit, Wasm};

#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    /// Ends where a block, or the loop that it heads, begins.
    Before(usize),
    Loop(usize),
    /// Takes a position, and throws its fault.
    Fail,
    Unwind,
    Other,
}

impl Emitter<'_> {
    pub fn open(&mut self, wasm: Wasm, label: Label) {
        self.wasm([wasm]);
        self.labels.push(label);
    }

    pub fn close(&mut self) {
        self.wasm([Wasm::End]);
        self.labels.pop();
    }

    pub fn depth(&self, label: Label) -> u32 {
        let found = self.labels.iter().rev().position(|&open| open == label);
        found.expect("the layout leaves each target's label open") as u32
    }

    pub fn blocks(&mut self) {
        self.sequence(None);
        self.wasm([Wasm::Unreachable]);
    }

    /// What is directly within a loop, or outside all loops.
    fn sequence(&mut self, head: Option<usize>) {
        let members = self.layout.members(head);
        for &member in members.iter().rev() {
            self.open(Wasm::Block(BlockType::Empty), Label::Before(member));
        }
        if let Some(head) = head {
            self.gate(head);
            self.block(head);
        }
        for member in members {
            self.close();
            if self.layout.is_head[member] {
                self.open(Wasm::Loop(BlockType::Empty), Label::Loop(member));
                self.sequence(Some(member));
                self.close();
            } else {
                self.block(member);
            }
        }
    }

    /// Sends on a branch into the middle of this loop. `GOAL` is zero while there is none.
    fn gate(&mut self, head: usize) {
        for &goal in self.layout.gates[head].iter().filter(|&&goal| goal != head) {
            self.wasm([Wasm::LocalGet(GOAL), Wasm::I32Const(goal as i32), Wasm::I32Eq]);
            self.open(Wasm::If(BlockType::Empty), Label::Other);
            if self.layout.gate(Some(head), goal).is_none() {
                self.wasm([Wasm::I32Const(0), Wasm::LocalSet(GOAL)]);
            }
            self.jump(head, goal);
            self.close();
        }
    }

    /// The label for an edge that passes no gate.
    fn plain_label(&self, from: usize, to: usize) -> Option<u32> {
        let label =
            if self.layout.is_forward(from, to) { Label::Before(to) } else { Label::Loop(to) };
        self.layout.gate(Some(from), to).is_none().then(|| self.depth(label))
    }

    fn jump(&mut self, from: usize, to: usize) {
        match self.layout.gate(Some(from), to) {
            Some(head) => {
                self.wasm([Wasm::I32Const(to as i32), Wasm::LocalSet(GOAL)]);
                self.wasm([Wasm::Br(self.depth(Label::Before(head)))]);
            }
            None => self.wasm([Wasm::Br(self.plain_label(from, to).expect("it passes no gate"))]),
        }
    }

    fn block(&mut self, node: usize) {
        let block = &self.function.blocks[node];
        block.statements.iter().for_each(|statement| self.statement(statement));
        match &block.exit {
            Exit::Jump(to) => self.jump(node, *to),
            Exit::Branch(condition, yes, no) => {
                self.value(condition);
                if let Some(depth) = self.plain_label(node, *yes) {
                    self.wasm([Wasm::BrIf(depth)]);
                } else {
                    self.open(Wasm::If(BlockType::Empty), Label::Other);
                    self.jump(node, *yes);
                    self.close();
                }
                self.jump(node, *no);
            }
            Exit::Switch(value, cases) => {
                let is_gated = |&case: &usize| self.layout.gate(Some(node), case).is_some();
                let gated: Vec<usize> = cases.iter().copied().filter(is_gated).collect();
                gated.iter().for_each(|_| self.open(Wasm::Block(BlockType::Empty), Label::Other));
                let depth = |&case: &usize| {
                    let own_block = || gated.iter().position(|&it| it == case).map(|it| it as u32);
                    self.plain_label(node, case).or_else(own_block).expect("it is plain or gated")
                };
                let mut depths: Vec<u32> = cases.iter().map(depth).collect();
                let default = depths.pop().expect("a switch has a default");
                self.value(value);
                self.wasm([Wasm::BrTable(depths.into(), default)]);
                for case in gated {
                    self.close();
                    self.jump(node, case);
                }
            }
            Exit::Return(_) => self.wasm([Wasm::I32Const(0), Wasm::Return]),
            Exit::Unreachable => self.wasm([Wasm::Unreachable]),
        }
    }
}
