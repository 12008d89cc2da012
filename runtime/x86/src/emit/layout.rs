//! Orders a region's blocks so that wasm's nested `block`s and `loop`s can express its branches.

use super::region::Region;

pub(super) struct Layout {
    /// The reachable blocks. Every edge goes forward, or back to the head of a loop that it is in,
    /// and each loop's blocks stand together.
    pub order: Vec<usize>,
    /// For each block, the heads of the loops around it, outermost first. A head is in its own loop.
    pub loops: Vec<Vec<usize>>,
}

impl Layout {
    /// wasm has no loops with a second way in. An edge that would close one is made to leave the
    /// region instead; if it is hot, its target becomes an entry of its own.
    pub fn new(region: &mut Region) -> Layout {
        let mut order = reverse_postorder(region);
        let mut rank = vec![usize::MAX; region.blocks.len()];
        let mut predecessors = vec![Vec::new(); region.blocks.len()];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position;
            for next in region.successors[block].iter().filter_map(|successor| successor.block) {
                predecessors[next].push(block);
            }
        }

        let mut loops = vec![Vec::new(); region.blocks.len()];
        for &head in &order {
            for &latch in predecessors[head].iter().filter(|&&latch| rank[latch] >= rank[head]) {
                let Some(body) = natural_loop(head, latch, &predecessors) else {
                    let edges = region.successors[latch].iter_mut();
                    edges
                        .filter(|edge| edge.block == Some(head))
                        .for_each(|edge| edge.block = None);
                    continue;
                };
                for block in body {
                    if loops[block].last() != Some(&head) {
                        loops[block].push(head);
                    }
                }
            }
        }
        order.sort_by_cached_key(|&block| {
            loops[block].iter().chain([&block]).map(|&step| rank[step]).collect::<Vec<_>>()
        });
        Layout { order, loops }
    }

    pub fn is_loop_head(&self, block: usize) -> bool {
        self.loops[block].last() == Some(&block)
    }

    /// The innermost loop from within which branches come forward to this block.
    pub fn entered_within(&self, block: usize) -> Option<usize> {
        self.loops[block].iter().rev().copied().find(|&head| head != block)
    }
}

fn reverse_postorder(region: &Region) -> Vec<usize> {
    let mut visited = vec![false; region.blocks.len()];
    let mut finished = Vec::new();
    let mut path = vec![(0, region.successors[0].iter())];
    visited[0] = true;
    while let Some((block, successors)) = path.last_mut() {
        match successors.find_map(|successor| successor.block.filter(|&next| !visited[next])) {
            Some(next) => {
                visited[next] = true;
                path.push((next, region.successors[next].iter()));
            }
            None => {
                finished.push(*block);
                path.pop();
            }
        }
    }
    finished.reverse();
    finished
}

/// The blocks between `head` and `latch`, unless the entry can reach the latch around the head.
fn natural_loop(head: usize, latch: usize, predecessors: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut in_loop = vec![false; predecessors.len()];
    in_loop[head] = true;
    let (mut body, mut work) = (vec![head], vec![latch]);
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut in_loop[block], true) {
            if block == 0 {
                return None;
            }
            body.push(block);
            work.extend(&predecessors[block]);
        }
    }
    Some(body)
}
