//! One pass forward, which learns what slots hold. It drops null checks that cannot fail, and turns
//! loads and stores through a local's address into variables, so that structs can live in registers.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::mem::take;
use core::ops::Range;

use gex_flow::Layout;

use crate::ir::{Address, Expr, Function, Op, SLOT, Stmt, Type, Var, Wasm, slots};
use crate::mono::Fault;
use crate::pieces::{self, Shape};

#[derive(Clone, PartialEq)]
enum Fact {
    NotNull,
    Points(Address),
}

#[derive(Clone)]
struct State {
    /// By slot. Nothing is known of one whose address is taken, since any store may change it.
    facts: BTreeMap<usize, Fact>,
    shapes: Vec<Shape>,
}

impl State {
    fn meet(&mut self, other: &State) {
        self.facts.retain(|slot, fact| other.facts.get(slot) == Some(fact));
        for (shape, other) in self.shapes.iter_mut().zip(&other.shapes) {
            if shape != other {
                *shape = Shape::UNKNOWN;
            }
        }
    }

    fn forget(&mut self, bytes: &Range<u32>) {
        let slots = slots(bytes);
        self.facts.retain(|slot, _| !slots.contains(slot));
    }

    fn fact(&self, value: &Expr) -> Option<Fact> {
        match &value.op {
            Op::Var(var) if var.ty == Type::I64 => self.facts.get(&var.slot()).cloned(),
            Op::Address(address) => Some(Fact::Points(address.clone())),
            Op::Offset(_) | Op::Locals(_) => Some(Fact::NotNull),
            Op::Wasm(Wasm::I64Const(value)) if *value != 0 => Some(Fact::NotNull),
            Op::Handle(1..) => Some(Fact::NotNull),
            _ => None,
        }
    }

    fn simplify(&self, value: &mut Expr) {
        value.rewrite(&mut |mut node| match (&node.op, self.fact(&node)) {
            (Op::Var(_), Some(Fact::Points(address))) => Op::Address(address).of([]),
            (&Op::Offset(bytes), _) => node.operands.remove(0).plus(bytes),
            (&Op::Load(access), _) => pieces::read(access, node.operands.remove(0)),
            _ => node,
        });
    }
}

pub fn apply(function: &mut Function, layout: &Layout) {
    let mut is_exposed = vec![false; function.slots()];
    function
        .exposed
        .iter()
        .chain(&function.pinned)
        .for_each(|local| is_exposed[slots(local)].fill(true));
    let nothing = State { facts: BTreeMap::new(), shapes: vec![Shape::UNKNOWN; function.slots()] };

    let mut incoming: Vec<Option<State>> = vec![None; function.blocks.len()];
    for &node in &layout.order {
        let mut state = incoming[node].take().unwrap_or_else(|| nothing.clone());
        if !layout.gates[node].is_empty() {
            state.facts.clear();
        } else if layout.is_head[node] {
            for &member in layout.nodes_of(node) {
                forget_written(&function.blocks[member].statements, &mut state);
            }
        }

        let block = &mut function.blocks[node];
        let mut pass = Pass { state, is_exposed: &is_exposed, scratch: function.scratch };
        block.statements = pass.statements(take(&mut block.statements));
        if let Some(value) = block.exit.expression() {
            pass.state.simplify(value);
        }
        for next in block.exit.successors().filter(|&next| layout.is_forward(node, next)) {
            match &mut incoming[next] {
                Some(state) => state.meet(&pass.state),
                first => *first = Some(pass.state.clone()),
            }
        }
    }
}

fn forget_written(statements: &[Stmt], state: &mut State) {
    for statement in statements {
        match statement {
            Stmt::Set(var, _) => state.forget(&var.bytes()),
            Stmt::Copy(to, _, size) | Stmt::Zero(to, size) => {
                if let Op::Locals(offset) = to.op {
                    state.forget(&(offset..offset + size));
                }
            }
            Stmt::Action(action) => {
                state.forget(&action.writes);
                action.result.iter().for_each(|result| state.forget(&result.bytes()));
            }
            Stmt::When(_, body) => forget_written(body, state),
            _ => {}
        }
    }
}

struct Pass<'a> {
    state: State,
    is_exposed: &'a [bool],
    scratch: u32,
}

impl Pass<'_> {
    fn statements(&mut self, statements: Vec<Stmt>) -> Vec<Stmt> {
        let mut output = Vec::with_capacity(statements.len());
        for mut statement in statements {
            statement.expressions(|value| self.state.simplify(value));
            let start = output.len();
            match statement {
                Stmt::Store(access, to, value) => output.push(pieces::write(access, to, value)),
                Stmt::Copy(to, from, size) => {
                    pieces::copy(to, from, size, &self.state.shapes, self.scratch, &mut output);
                }
                Stmt::Zero(to, size) => pieces::zero(to, size, &mut output),
                Stmt::CheckNull(pointer, _) if self.state.fact(&pointer).is_some() => {}
                Stmt::CheckNull(pointer, mut site) => {
                    if let Op::Var(var) = pointer.op {
                        self.learn(var, Some(Fact::NotNull));
                    }
                    site.position = site.position.with(Fault::NullReference);
                    output.push(Stmt::FailIf(pointer.equals_null(), site));
                }
                Stmt::When(condition, body) => {
                    let skipped = self.state.clone();
                    output.push(Stmt::When(condition, self.statements(body)));
                    self.state.meet(&skipped);
                }
                other => output.push(other),
            }
            output[start..].iter().for_each(|statement| self.note(statement));
        }
        output
    }

    fn note(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Set(var, value) => self.assign(*var, self.state.fact(value)),
            Stmt::Extend(offset) => self.state.shapes[(offset / SLOT) as usize].drop_high_half(),
            Stmt::Action(action) => {
                self.state.forget(&action.writes);
                self.state.shapes[slots(&action.writes)].fill(Shape::UNKNOWN);
                action.result.iter().for_each(|&result| self.assign(result, None));
            }
            _ => {}
        }
    }

    fn assign(&mut self, var: Var, fact: Option<Fact>) {
        self.state.shapes[var.slot()].assign(var);
        self.learn(var, fact);
    }

    fn learn(&mut self, var: Var, fact: Option<Fact>) {
        match fact.filter(|_| !self.is_exposed[var.slot()]) {
            Some(fact) => self.state.facts.insert(var.slot(), fact),
            None => self.state.facts.remove(&var.slot()),
        };
    }
}
