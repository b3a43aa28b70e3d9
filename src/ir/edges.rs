//! Building and changing control flow, with the phis that it needs.

use super::{Block, Builder, Value};
use rustc_hash::FxHashSet;

/// The way from one block to another, be it one case of a branch or several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge<'c> {
    pub from: Block<'c>,
    pub to: Block<'c>,
}

impl<'c> Builder<'c> {
    /// Leads `edges`, which are distinct and not empty, through one new block that goes on to each
    /// one's own target. Gives that block's terminator.
    pub fn funnel(&self, edges: &[Edge<'c>]) -> Value<'c> {
        let hub = edges[0].from.append_after();
        let divert = |edge: &Edge<'c>| {
            let way = edge.from.append_after();
            edge.from.redirect(edge.to, way);
            self.move_to_end(way);
            self.jump(hub);
            way
        };
        let ways: Vec<_> = edges.iter().map(divert).collect();
        let merge = |on_edge: &dyn Fn(Edge<'c>) -> Value<'c>| {
            let incoming: Vec<_> = edges.iter().map(|&e| on_edge(e)).zip(ways.clone()).collect();
            self.move_to_end(hub);
            self.phi(incoming[0].0.ty(), &incoming)
        };
        let mut targets = Vec::new();
        for &Edge { to, .. } in edges {
            if !targets.contains(&to) {
                targets.push(to);
            }
        }
        for &to in &targets {
            let sources = edges.iter().filter(|edge| edge.to == to);
            let sources: FxHashSet<_> = sources.map(|edge| edge.from).collect();
            for phi in to.phis() {
                let (diverted, mut incoming): (Vec<_>, Vec<_>) =
                    phi.incoming().into_iter().partition(|(_, from)| sources.contains(from));
                let on_edge = |edge: Edge<'c>| {
                    let own = diverted.iter().find(|&&(_, from)| Edge { from, to } == edge);
                    own.map_or(phi.ty().zero(), |&(value, _)| value)
                };
                incoming.push((merge(&on_edge), hub));
                self.move_before(phi);
                phi.replace_with(self.phi(phi.ty(), &incoming));
            }
        }
        self.move_to_end(hub);
        match targets[..] {
            [only] => self.jump(only),
            [first, second] => {
                self.branch(merge(&|edge| self.flag(edge.to == first)), first, second)
            }
            _ => {
                let number = |to| self.u32(targets.iter().take_while(|&&t| t != to).count() as u32);
                let cases: Vec<_> = targets[1..].iter().map(|&to| (number(to), to)).collect();
                self.switch(merge(&|edge| number(edge.to)), targets[0], &cases)
            }
        }
    }

    /// Builds an if-else at the end of the current block, and merges the values of its two arms.
    pub fn if_else(
        &self,
        condition: Value<'c>,
        yes: impl FnOnce() -> Vec<Value<'c>>,
        no: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        if let Some(known) = condition.as_u64() {
            return if known != 0 { yes() } else { no() };
        }
        let yes_block = self.block().append_after();
        let no_block = yes_block.append_after();
        let merge = no_block.append_after();
        self.branch(condition, yes_block, no_block);
        self.move_to_end(yes_block);
        let (yes_values, yes_end) = (yes(), self.block());
        self.jump(merge);
        self.move_to_end(no_block);
        let (no_values, no_end) = (no(), self.block());
        self.jump(merge);
        self.move_to_end(merge);
        let merged = |(a, b): (Value<'c>, _)| self.phi(a.ty(), &[(a, yes_end), (b, no_end)]);
        yes_values.into_iter().zip(no_values).map(merged).collect()
    }

    /// Builds code that runs only if `condition` holds, at the end of the current block.
    pub fn only_if(&self, condition: Value<'c>, build: impl FnOnce()) {
        let inside = self.block().append_after();
        let after = inside.append_after();
        self.branch(condition, inside, after);
        self.move_to_end(inside);
        build();
        self.jump(after);
        self.move_to_end(after);
    }

    /// Has code laid out for a branch that takes its first way `odds` times as often as its second.
    pub fn favour_first_way(&self, branch: Value<'c>, odds: u32) {
        let [often, seldom] = [odds, 1].map(|weight| self.u32(weight).as_metadata());
        let weights = [self.metadata_string(b"branch_weights"), often, seldom];
        branch.set_metadata("prof", self.metadata_node(&weights));
    }

    /// Builds a loop that runs at least once, at the end of the current block. `body` gets the
    /// carried values, and gives their next values and whether to go on. Returns the last values.
    pub fn do_while(
        &self,
        initial: &[Value<'c>],
        body: impl FnOnce(&[Value<'c>]) -> (Vec<Value<'c>>, Value<'c>),
    ) -> Vec<Value<'c>> {
        let (before, header) = (self.block(), self.block().append_after());
        self.jump(header);
        self.move_to_end(header);
        let phis: Vec<_> = initial.iter().map(|&v| self.phi(v.ty(), &[(v, before)])).collect();
        let (next, again) = body(&phis);
        let (latch, exit) = (self.block(), self.block().append_after());
        phis.iter().zip(&next).for_each(|(phi, &value)| phi.add_incoming(value, latch));
        self.branch(again, header, exit);
        self.move_to_end(exit);
        next
    }

    /// Builds a loop over the set bits of an integer, lowest first. `body` gets the number of the bit
    /// and the carried values, and gives their next values.
    pub fn for_each_bit(
        &self,
        bits: Value<'c>,
        initial: &[Value<'c>],
        body: impl FnOnce(Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let each = || {
            let last = self.do_while(&[&[bits], initial].concat(), |carried| {
                let next = body(self.lowest_bit(carried[0]), &carried[1..]);
                let rest = self.and(carried[0], self.sub(carried[0], bits.ty().int(1)));
                ([vec![rest], next].concat(), self.is_nonzero(rest))
            });
            last[1..].to_vec()
        };
        self.if_else(self.is_nonzero(bits), each, || initial.to_vec())
    }

    /// The number of the lowest set bit, of which there must be one.
    pub fn lowest_bit(&self, bits: Value<'c>) -> Value<'c> {
        self.math("cttz", &[bits, self.flag(true)])
    }

    /// Runs `build` at the end of a block that leads to `instruction`, so that it may add control
    /// flow. The cost grows with the instructions before `instruction` in its block.
    pub fn with_control_flow<T>(&self, instruction: Value<'c>, build: impl FnOnce() -> T) -> T {
        let tail = instruction.block().expect("the instruction is in no block");
        self.move_to_end(tail.split_before(instruction));
        self.set_location(instruction.location());
        let result = build();
        self.jump(tail);
        self.move_before(instruction);
        result
    }
}
