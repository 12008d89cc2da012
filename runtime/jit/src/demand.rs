//! Finds, backwards, the views in which each slot is still needed, and has each assignment make
//! just those. Afterwards a variable is a wasm local, and what nobody needs is gone.
//!
//! The collector does not see wasm locals. It moves nothing, though, so it is enough that each
//! `i64` that outlives a chance to collect is also in the frame's memory.

use alloc::vec;
use alloc::vec::Vec;
use core::mem::{replace, take};
use core::ops::Range;

use gex_flow::Layout;

use crate::ir::{
    Access, Action, Exit, Expr, Function, Op, SLOT, Site, Stmt, Type, Var, Wasm, locals, slots,
};
use crate::views::{self, Views};

pub fn apply(function: &mut Function, layout: &Layout) {
    let mut pass = Pass {
        demand: Vec::new(),
        is_pinned: vec![false; function.slots()],
        handler_slots: slots(&(0..function.handler_locals)).end,
        output: None,
    };
    function.pinned.iter().for_each(|local| pass.is_pinned[slots(local)].fill(true));
    let mut in_memory = vec![false; function.slots()];
    let at_start = loop {
        if in_memory != pass.is_pinned {
            in_memory.clone_from(&pass.is_pinned);
            for block in &mut function.blocks {
                move_to_memory(&mut block.statements, &in_memory);
                block.exit.expression().into_iter().for_each(|it| load_pinned(it, &in_memory));
            }
        }
        // Stores to memory are never dropped, so they may pin more.
        let at_start = pass.solve(function, layout);
        if in_memory == pass.is_pinned {
            break at_start;
        }
    };

    for &node in &layout.order {
        pass.output = Some(Vec::new());
        pass.block(function, node, &at_start);
        if node == 0 {
            pass.reload(slots(&(0..function.incoming)));
        }
        function.blocks[node].statements = pass.finish();
    }
}

fn load_pinned(value: &mut Expr, is_pinned: &[bool]) {
    value.rewrite(&mut |node| match node.op {
        Op::Var(var) if is_pinned[var.slot()] => load(var),
        _ => node,
    });
}

fn move_to_memory(statements: &mut Vec<Stmt>, is_pinned: &[bool]) {
    statements.retain_mut(|statement| {
        statement.expressions(|value| load_pinned(value, is_pinned));
        match statement {
            Stmt::Set(var, value) if is_pinned[var.slot()] => {
                *statement = store(*var, value.clone());
            }
            Stmt::Extend(offset) => return !is_pinned[(*offset / SLOT) as usize],
            Stmt::When(_, body) => move_to_memory(body, is_pinned),
            _ => {}
        }
        true
    });
}

fn load(var: Var) -> Expr {
    locals(var.offset).load(Access::Whole(var.ty))
}

fn store(var: Var, value: Expr) -> Stmt {
    Stmt::Store(Access::Whole(var.ty), locals(var.offset), value)
}

struct Pass {
    /// By slot, at the point that the pass has come back to.
    demand: Vec<Views>,
    /// The slots to which a pointer really exists.
    is_pinned: Vec<bool>,
    handler_slots: usize,
    /// In the last round, the block's new statements, last first.
    output: Option<Vec<Stmt>>,
}

impl Pass {
    /// Returns the demand at the start of each block.
    fn solve(&mut self, function: &mut Function, layout: &Layout) -> Vec<Vec<Views>> {
        let mut at_start = vec![Vec::new(); function.blocks.len()];
        let mut has_changed = true;
        while take(&mut has_changed) {
            for &node in layout.order.iter().rev() {
                self.block(function, node, &at_start);
                if self.demand != at_start[node] {
                    // Only a back edge can have brought a stale demand to a block.
                    has_changed |= layout.is_head[node];
                    at_start[node] = take(&mut self.demand);
                }
            }
        }
        at_start
    }

    fn block(&mut self, function: &mut Function, node: usize, at_start: &[Vec<Views>]) {
        self.demand = vec![Views::NONE; function.slots()];
        let block = &mut function.blocks[node];
        block.exit.successors().for_each(|next| self.merge(&at_start[next]));
        match &block.exit {
            Exit::Branch(value, ..) | Exit::Switch(value, _) => self.need(value),
            Exit::Return(size) => self.need_in_memory(slots(&(0..*size))),
            Exit::Jump(_) | Exit::Unreachable => {}
        }
        self.statements(&mut block.statements, false);
    }

    fn merge(&mut self, other: &[Views]) {
        self.demand.iter_mut().zip(other).for_each(|(views, &other)| *views |= other);
    }

    fn need(&mut self, value: &Expr) {
        value.visit(&mut |op| match op {
            Op::Var(var) => self.demand[var.slot()] |= Views::of(*var),
            Op::Address(address) => self.is_pinned[slots(&address.local)].fill(true),
            _ => {}
        });
    }

    fn need_in_memory(&mut self, slots: Range<usize>) {
        self.demand[slots].iter_mut().for_each(|views| *views |= Views::MEMORY);
    }

    fn emit(&mut self, statement: impl FnOnce() -> Stmt) {
        if let Some(output) = &mut self.output {
            output.push(statement());
        }
    }

    fn finish(&mut self) -> Vec<Stmt> {
        let mut statements = self.output.take().unwrap_or_default();
        statements.reverse();
        statements
    }

    fn statements(&mut self, statements: &mut [Stmt], is_rare: bool) {
        for statement in statements.iter_mut().rev() {
            match statement {
                Stmt::Set(var, value) => self.set(*var, value),
                Stmt::Extend(offset) => self.extend(*offset),
                Stmt::When(condition, body) => {
                    let skipped = self.demand.clone();
                    let outer = self.output.as_mut().map(take);
                    self.statements(body, true);
                    let body = self.finish();
                    self.output = outer;
                    self.merge(&skipped);
                    self.need(condition);
                    self.emit(|| Stmt::When(condition.clone(), body));
                }
                Stmt::Action(action) => {
                    self.after_action(action);
                    self.emit(|| Stmt::Action(action.clone()));
                    self.before_action(action, is_rare);
                }
                Stmt::FailIf(condition, site) => {
                    self.need(condition);
                    self.may_throw(*site);
                    self.emit(|| Stmt::FailIf(condition.clone(), *site));
                }
                Stmt::Store(access, to, value) => {
                    self.need(to);
                    self.need(value);
                    self.emit(|| Stmt::Store(*access, to.clone(), value.clone()));
                }
                Stmt::Copy(..) | Stmt::Zero(..) | Stmt::CheckNull(..) => {
                    unreachable!("`facts` has taken these apart")
                }
            }
        }
    }

    fn may_throw(&mut self, site: Site) {
        if site.is_protected {
            self.need_in_memory(0..self.handler_slots);
        }
    }

    /// Takes away, and returns, the demand that an assignment meets.
    fn take_within(&mut self, var: Var) -> Views {
        let (slot, mut views) = (var.slot(), self.demand[var.slot()]);
        if !var.ty.is_wide() && views.any(Views::WIDE) {
            for wide in (views & Views::WIDE).vars(slot) {
                self.emit(|| Stmt::Set(wide, views::join(wide)));
            }
            views = (views - Views::WIDE) | Views::INTEGER_HALVES;
        }
        self.demand[slot] = views - Views::within(var);
        views & Views::within(var)
    }

    fn set(&mut self, var: Var, value: &Expr) {
        let wanted = self.take_within(var);
        let is_stored = wanted.any(Views::MEMORY);
        let wanted_vars = || wanted.vars(var.slot());
        match value.op {
            _ if wanted == Views::NONE => {}
            // A copy passes its demand on, so that no view is made only to be converted.
            Op::Var(source) => {
                for view in wanted_vars() {
                    let from = view.ty.at(source.offset + (view.offset - var.offset));
                    self.demand[from.slot()] |= Views::of(from);
                    self.emit(|| Stmt::Set(view, from.get()));
                }
                if is_stored {
                    self.need(value);
                    self.emit(|| store(var, value.clone()));
                }
            }
            // So does a load, as long as it reads no byte twice.
            Op::Load(Access::Whole(_)) if !is_stored && can_split(wanted_vars(), value) => {
                let pointer = &value.operands[0];
                for view in wanted_vars() {
                    let part = || pointer.clone().plus(view.offset - var.offset);
                    self.emit(|| Stmt::Set(view, part().load(Access::Whole(view.ty))));
                }
                self.need(pointer);
            }
            _ => {
                self.spread(var, wanted);
                self.emit(|| Stmt::Set(var, value.clone()));
                self.need(value);
            }
        }
    }

    /// Makes the wanted views from a variable's own.
    fn spread(&mut self, var: Var, wanted: Views) {
        for view in (wanted - Views::of(var)).vars(var.slot()) {
            self.emit(|| Stmt::Set(view, views::derive(view, var)));
        }
        if wanted.any(Views::MEMORY) {
            self.emit(|| store(var, var.get()));
        }
    }

    fn extend(&mut self, offset: u32) {
        let low = Type::I32.at(offset);
        let views = self.demand[low.slot()];
        self.demand[low.slot()] = views & Views::within(low);
        for wide in (views & Views::WIDE).vars(low.slot()) {
            self.demand[low.slot()] |= Views::of(low);
            let extended = || low.get().map(Wasm::I64ExtendI32S);
            self.emit(|| Stmt::Set(wide, views::from_bits(extended(), wide.ty)));
        }
    }

    fn reload(&mut self, slots: Range<usize>) {
        for slot in slots {
            for view in take(&mut self.demand[slot]).vars(slot) {
                self.emit(|| Stmt::Set(view, load(view)));
            }
        }
    }

    fn after_action(&mut self, action: &Action) {
        if let Some(result) = action.result {
            let wanted = self.take_within(result);
            self.spread(result, wanted);
        }
        self.reload(slots(&action.writes));
    }

    fn before_action(&mut self, action: &Action, is_rare: bool) {
        action.operands.iter().for_each(|operand| self.need(operand));
        action.reads.iter().for_each(|bytes| self.need_in_memory(slots(bytes)));
        let Some(site) = action.site() else { return };
        self.may_throw(site);
        for slot in 0..self.demand.len() {
            let views = self.demand[slot];
            if !views.any(Views::I64) || views & Views::MEMORY == Views::MEMORY {
                continue;
            }
            if is_rare {
                let var = Type::I64.at(slot as u32 * SLOT);
                self.emit(|| store(var, var.get()));
            } else {
                self.demand[slot] |= Views::MEMORY;
            }
        }
    }
}

/// Whether a load can be one for each view: they do not overlap, and none is part of the pointer.
fn can_split(views: impl Iterator<Item = Var> + Clone, load: &Expr) -> bool {
    let (mut end, mut is_operand) = (0, false);
    let is_one_of = |var: &Var| views.clone().any(|view| view == *var);
    load.visit(&mut |op| is_operand |= matches!(op, Op::Var(var) if is_one_of(var)));
    let are_apart = views.clone().all(|view| replace(&mut end, view.bytes().end) <= view.offset);
    views.count() == 1 || are_apart && !is_operand
}
