//! Follows an indirect jump to one of the targets that have been seen.

use super::Emitter;
use super::calls::Linkage;
use super::edges::PARKED_TARGET;
use crate::emit::abi::{DEPTH_MASK, Service, ThreadState, reentry};
use crate::emit::body::{DEPTH, ENTRY, Label, state};
use crate::emit::region::Successor;
use crate::emit::residence::Residence;
use std::mem::offset_of;

/// Up to this many cases are simply compared in turn.
const FEW: usize = 3;

/// How many hash functions are tried for a switch.
const ATTEMPTS: u32 = 256;

impl Emitter<'_> {
    pub fn switch(&mut self, node: usize) {
        let (now, cases) = (self.plan[node], self.region.successors[node].as_slice());
        self.open_if_out_of_ticks();
        self.body.store_vars(now.dirty);
        // The dispatcher comes back in by the newest translation, at the engine's highest tier.
        self.body.wasm().local_get(self.target).local_get(DEPTH).call(Service::Tick as u32);
        self.resume();
        self.body.close();

        if cases.len() <= FEW {
            self.compare(node, now, cases);
        } else {
            self.hash(node, now, cases);
        }
        self.body.store_vars(now.dirty);
        self.report_miss(node);
        self.call_target(Linkage::Tail);
    }

    fn compare(&mut self, node: usize, now: Residence, cases: &[Successor]) {
        for &case in cases {
            self.body.wasm().local_get(self.target);
            self.body.code_address(case.edge.target);
            self.body.wasm().i64_eq();
            self.follow_if(node, now, case);
        }
    }

    /// Hashes the target to a bucket, which has one case as a rule.
    fn hash(&mut self, node: usize, now: Residence, cases: &[Successor]) {
        let entry = self.region.entry();
        let key = |case: &Successor| case.edge.target.wrapping_sub(entry) as u32;
        let hash = Hash::spreading(&cases.iter().map(key).collect::<Vec<_>>());
        let mut cases = cases.to_vec();
        cases.sort_by_key(|case| hash.of(key(case)));
        let buckets: Vec<_> = cases.chunk_by(|a, b| hash.of(key(a)) == hash.of(key(b))).collect();

        let miss = buckets.len() as u32;
        let mut table = vec![miss; hash.size()];
        (0..).zip(&buckets).for_each(|(label, bucket)| table[hash.of(key(&bucket[0]))] = label);
        (0..=miss).for_each(|_| self.body.open(Label::Inner));
        let mut wasm = self.body.wasm();
        wasm.local_get(self.target).local_get(ENTRY).i64_sub().i32_wrap_i64();
        wasm.i32_const(hash.multiplier as i32).i32_mul().i32_const(hash.shift as i32).i32_shr_u();
        wasm.br_table(table, miss);
        for (bucket, distance_to_miss) in buckets.into_iter().zip((0..miss).rev()) {
            self.body.close();
            let (&last, others) = bucket.split_last().expect("no chunk is empty");
            self.compare(node, now, others);
            self.body.wasm().local_get(self.target);
            self.body.code_address(last.edge.target);
            self.body.wasm().i64_ne();
            self.body.mark_unlikely();
            self.body.wasm().br_if(distance_to_miss);
            self.follow(node, now, last, None);
        }
        self.body.close();
    }

    /// Tells the dispatcher which jump has a target that the switch lacks.
    fn report_miss(&mut self, node: usize) {
        let jump = &self.region.blocks[self.region.jumps[node - self.region.blocks.len()][0]];
        if jump.jump_pointer().is_some() {
            return;
        }
        self.body.state_address();
        self.body.code_address(jump.last_instruction());
        self.body.wasm().i64_store(state(offset_of!(ThreadState, miss.jump)));
        let fields = [offset_of!(ThreadState, miss.entry), offset_of!(ThreadState, miss.target)];
        for (local, field) in [ENTRY, self.target].into_iter().zip(fields) {
            self.body.state_address().local_get(local).i64_store(state(field));
        }
    }

    /// Goes to the switch that the depth names, if it names one.
    pub fn reenter(&mut self) {
        for &node in &self.layout.ways_in {
            let code = reentry(node - self.region.blocks.len()) as i32;
            let mask = DEPTH_MASK as i32;
            self.body.wasm().local_get(DEPTH).i32_const(!mask).i32_and().i32_const(code).i32_eq();
            self.body.open(Label::If);
            self.body.wasm().local_get(DEPTH).i32_const(mask).i32_and().local_set(DEPTH);
            self.body.state_address().i64_load(state(PARKED_TARGET)).local_set(self.target);
            self.go(None, Residence::default(), node, None);
            self.body.close();
        }
    }
}

/// The top bits of a product.
#[derive(Clone, Copy)]
struct Hash {
    multiplier: u32,
    shift: u32,
}

impl Hash {
    /// The one under which the fewest keys collide.
    fn spreading(keys: &[u32]) -> Hash {
        let shift = u32::BITS - (2 * keys.len()).next_power_of_two().ilog2();
        let multipliers = (1..=ATTEMPTS).map(|n| 0x9e37_79b9_u32.wrapping_pow(n));
        let collisions = |hash: &Hash| {
            let mut is_taken = vec![false; hash.size()];
            keys.iter().filter(|&&key| std::mem::replace(&mut is_taken[hash.of(key)], true)).count()
        };
        let hashes = multipliers.map(|multiplier| Hash { multiplier, shift });
        hashes.min_by_key(collisions).expect("there are attempts")
    }

    fn size(self) -> usize {
        1 << (u32::BITS - self.shift)
    }

    fn of(self, key: u32) -> usize {
        (key.wrapping_mul(self.multiplier) >> self.shift) as usize
    }
}
