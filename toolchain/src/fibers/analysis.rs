//! Which functions can be on a fiber's stack when it switches.
//!
//! Such a function is reached from a fiber's entry, and reaches a switch. An indirect call can reach
//! only the functions of its type whose address is taken.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Result, ensure};

use super::Options;
use super::calls::Callee;
use super::module::Module;

/// What the names of libfibers' own functions start with. No pattern matches them: some must be
/// instrumented, and others run in the middle of a switch and must not be.
const LIBRARY: [&str; 4] = ["__gex_fiber_", "gex_fiber_", "setcontext", "swapcontext"];

/// A call graph in which all the indirect calls of a type pass through one node.
type Graph = BTreeMap<Callee, BTreeSet<Callee>>;

pub struct Analysis {
    /// What can switch, each with its next step on a shortest way to a switch. The switch itself has
    /// none, and neither has a function that the user added.
    pub switching: BTreeMap<Callee, Option<Callee>>,
    /// The functions that would be instrumented, had the user not removed them.
    pub left_out: BTreeSet<u32>,
}

impl Analysis {
    pub fn of(module: &Module, options: &Options) -> Result<Self> {
        let added = matching(module, &options.add, "--fibers-add")?;
        let removed = &matching(module, &options.remove, "--fibers-remove")? - &added;

        let mut callees = call_graph(module)?;
        // Unwinding ends here.
        callees.remove(&Callee::Direct(module.hook("run")?));
        let added = added.iter().copied().map(Callee::Direct);
        let entry = Callee::Direct(module.hook("main")?);
        let mut callers = Graph::new();
        for caller in search(&callees, added.clone().chain([entry]), |_| true).into_keys() {
            for &callee in callees.get(&caller).into_iter().flatten() {
                callers.entry(callee).or_default().insert(caller);
            }
        }

        let mut left_out = BTreeSet::new();
        let switch = Callee::Direct(module.hook("suspend")?);
        let switching = search(&callers, added.chain([switch]), |caller| match caller {
            Callee::Direct(function) if removed.contains(&function) => {
                left_out.insert(function);
                false
            }
            _ => true,
        });
        Ok(Self { switching, left_out })
    }

    pub fn can_switch(&self, callee: Callee) -> bool {
        self.switching.contains_key(&callee)
    }

    pub fn instrumented(&self) -> impl Iterator<Item = u32> {
        self.switching.keys().filter_map(|&callee| match callee {
            Callee::Direct(function) => Some(function),
            Callee::Indirect(_) => None,
        })
    }
}

fn call_graph(module: &Module) -> Result<Graph> {
    let mut graph = Graph::new();
    for function in module.indices() {
        for (operator, _) in module.function(function).decode()?.1 {
            let callee = Callee::of(&operator)
                .map_err(|error| error.context(format!("in {}", module.function(function).name)))?;
            graph.entry(Callee::Direct(function)).or_default().extend(callee);
        }
    }
    for &function in &module.table {
        let signature = Callee::Indirect(module.function(function).signature);
        graph.entry(signature).or_default().insert(Callee::Direct(function));
    }
    Ok(graph)
}

/// The nodes that can be reached through those that `may_enter`, each with the one before it.
fn search(
    graph: &Graph,
    starts: impl Iterator<Item = Callee>,
    mut may_enter: impl FnMut(Callee) -> bool,
) -> BTreeMap<Callee, Option<Callee>> {
    let mut found: BTreeMap<_, _> = starts.map(|start| (start, None)).collect();
    let mut queue: VecDeque<_> = found.keys().copied().collect();
    while let Some(node) = queue.pop_front() {
        for &next in graph.get(&node).into_iter().flatten() {
            if let Entry::Vacant(place) = found.entry(next)
                && may_enter(next)
            {
                place.insert(Some(node));
                queue.push_back(next);
            }
        }
    }
    found
}

fn matching(module: &Module, patterns: &[String], option: &str) -> Result<BTreeSet<u32>> {
    let is_library = |name: &str| LIBRARY.iter().any(|prefix| name.starts_with(prefix));
    let mut all = BTreeSet::new();
    for pattern in patterns {
        let defined = module.indices().skip(module.imports.len());
        let defined = defined.filter(|&it| !is_library(&module.function(it).name));
        let found: Vec<_> =
            defined.filter(|&it| matches(pattern, &module.function(it).name)).collect();
        ensure!(
            !found.is_empty(),
            "{option} names `{pattern}`, but the module has no such function; it may have been inlined"
        );
        all.extend(found);
    }
    Ok(all)
}

/// `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|name| {
        (0..=name.len()).filter_map(|skipped| name.get(skipped..)).any(|tail| matches(rest, tail))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_matches_any_text() {
        for pattern in ["lua_call", "lua_*", "*call", "*", "l*_*l", "lua_call*"] {
            assert!(matches(pattern, "lua_call"), "{pattern}");
        }
        for pattern in ["lua", "lua_calls", "*_cal", "luaL*", ""] {
            assert!(!matches(pattern, "lua_call"), "{pattern}");
        }
    }
}
