//! Orders a graph's nodes so that wasm's nested `block`s and `loop`s can express its branches.
//!
//! A wasm loop has one way in. An edge into the middle of a loop names its goal in a local and goes
//! to the loop's head, where a gate sends it onward. The loops are those of Havlak's "Nesting of
//! Reducible and Irreducible Loops".

#![no_std]

extern crate alloc;

use alloc::vec;
use alloc::vec::Vec;
use core::mem::replace;
use core::ops::Range;

/// Nodes are numbered from 0, which is the start.
pub trait Graph {
    fn nodes(&self) -> usize;
    fn nodes_after(&self, node: usize) -> impl Iterator<Item = usize>;

    /// A node that is to head the loop that it is in.
    fn preferred_head(&self) -> Option<usize> {
        None
    }

    /// Whether the function can also be entered at this node, if it is in a loop.
    fn is_way_in(&self, _node: usize) -> bool {
        false
    }
}

pub struct Layout {
    /// The reachable nodes. Every edge goes forward, or back to the head of a loop that it is in,
    /// and each loop's nodes stand together.
    pub order: Vec<usize>,
    /// For each node, the head of the innermost loop around it, other than its own.
    pub parent: Vec<Option<usize>>,
    /// For each node, its place in `order`; for a head, the places of its whole loop.
    places: Vec<Range<usize>>,
    pub is_head: Vec<bool>,
    /// For each head, the nodes that are reached through its gate.
    pub gates: Vec<Vec<usize>>,
    /// The other nodes at which the function can be entered.
    pub ways_in: Vec<usize>,
}

impl Layout {
    pub fn new(graph: &impl Graph) -> Layout {
        let search = Search::new(graph);
        let (parent, is_head) = find_loops(graph, &search);
        let (order, places) = nest(&search.postorder, &parent);
        let gates = vec![Vec::new(); graph.nodes()];
        let mut layout = Layout { order, parent, places, is_head, gates, ways_in: Vec::new() };

        let is_way_in = |&node: &usize| graph.is_way_in(node) && layout.loop_of(node).is_some();
        layout.ways_in = layout.order.iter().copied().filter(is_way_in).collect();
        let edges = (layout.order.iter())
            .flat_map(|&from| graph.nodes_after(from).map(move |to| (Some(from), to)))
            .chain(layout.ways_in.iter().chain([&0]).map(|&start| (None, start)));
        for (from, to) in edges.collect::<Vec<_>>() {
            for head in layout.loops_entered(from, to).collect::<Vec<_>>() {
                layout.gates[head].push(to);
            }
        }
        for goals in &mut layout.gates {
            goals.sort_unstable();
            goals.dedup();
        }
        layout
    }

    /// The head of the innermost loop that has this node.
    pub fn loop_of(&self, node: usize) -> Option<usize> {
        if self.is_head[node] { Some(node) } else { self.parent[node] }
    }

    /// The nodes directly within a loop, or outside all loops, in order. A head stands for its loop.
    pub fn members(&self, head: Option<usize>) -> Vec<usize> {
        let mut rest = head.map_or(0..self.order.len(), |head| self.places[head].clone());
        rest.start += usize::from(head.is_some());
        let mut members = Vec::new();
        while !rest.is_empty() {
            members.push(self.order[rest.start]);
            rest.start = self.places[self.order[rest.start]].end;
        }
        members
    }

    /// All the nodes of a head's loop.
    pub fn nodes_of(&self, head: usize) -> &[usize] {
        &self.order[self.places[head].clone()]
    }

    pub fn is_forward(&self, from: usize, to: usize) -> bool {
        self.places[from].start < self.places[to].start
    }

    /// The head whose gate lies between a node, or the function's start, and `to`.
    pub fn gate(&self, from: Option<usize>, to: usize) -> Option<usize> {
        self.loops_entered(from, to).last()
    }

    /// The loops that an edge enters elsewhere than at their heads, innermost first.
    fn loops_entered(&self, from: Option<usize>, to: usize) -> impl Iterator<Item = usize> {
        let place = from.map(|from| self.places[from].start);
        core::iter::successors(self.parent[to], |&head| self.parent[head])
            .take_while(move |&head| place.is_none_or(|at| !self.places[head].contains(&at)))
    }
}

/// A depth-first search.
struct Search {
    postorder: Vec<usize>,
    /// For each node, the postorder numbers of itself and all beneath it. Its own is the last.
    subtrees: Vec<Range<usize>>,
}

impl Search {
    fn new(graph: &impl Graph) -> Search {
        // What the search meets first heads a loop.
        let roots = graph.preferred_head().into_iter().chain([0]);

        let mut visited = vec![false; graph.nodes()];
        let (mut postorder, mut subtrees) = (Vec::new(), vec![0..0; graph.nodes()]);
        let mut path = Vec::new();
        for root in roots {
            if !replace(&mut visited[root], true) {
                path.push((root, postorder.len(), graph.nodes_after(root)));
            }
            while let Some((node, first, successors)) = path.last_mut() {
                match successors.find(|&next| !replace(&mut visited[next], true)) {
                    Some(next) => path.push((next, postorder.len(), graph.nodes_after(next))),
                    None => {
                        postorder.push(*node);
                        subtrees[*node] = *first..postorder.len();
                        path.pop();
                    }
                }
            }
        }
        Search { postorder, subtrees }
    }

    fn is_beneath(&self, node: usize, ancestor: usize) -> bool {
        self.subtrees[ancestor].contains(&(self.subtrees[node].end - 1))
    }
}

/// A loop is a head, and whatever beneath it leads back to it. Inner loops are found first, and
/// from then on count as one node.
fn find_loops(graph: &impl Graph, search: &Search) -> (Vec<Option<usize>>, Vec<bool>) {
    let mut predecessors = vec![Vec::new(); graph.nodes()];
    for &node in &search.postorder {
        graph.nodes_after(node).for_each(|next| predecessors[next].push(node));
    }
    let (mut parent, mut is_head) = (vec![None; graph.nodes()], vec![false; graph.nodes()]);
    for &head in &search.postorder {
        let mut work = core::mem::take(&mut predecessors[head]);
        while let Some(node) = work.pop() {
            if !search.is_beneath(node, head) {
                predecessors[head].push(node);
                continue;
            }
            is_head[head] = true;
            let outermost = core::iter::successors(Some(node), |&inner| parent[inner]).last();
            if let Some(member) = outermost.filter(|&member| member != head) {
                parent[member] = Some(head);
                work.append(&mut predecessors[member]);
            }
        }
    }
    (parent, is_head)
}

/// Reverse postorder, but with each loop drawn together behind its head.
fn nest(postorder: &[usize], parent: &[Option<usize>]) -> (Vec<usize>, Vec<Range<usize>>) {
    let (mut members, mut work) = (vec![Vec::new(); parent.len()], Vec::new());
    for &node in postorder {
        parent[node].map_or(&mut work, |head| &mut members[head]).push(node);
    }
    let (mut order, mut places) = (Vec::new(), vec![0..0; parent.len()]);
    while let Some(node) = work.pop() {
        places[node] = order.len()..order.len() + 1;
        order.push(node);
        work.append(&mut members[node]);
    }
    for &node in order.iter().rev() {
        if let Some(head) = parent[node] {
            places[head].end = places[head].end.max(places[node].end);
        }
    }
    (order, places)
}
