//! Control flow that LLVM cannot simplify away. It never copies or removes an `llpc.opaque` call,
//! so it cannot thread a jump past one, merge two loops across one, or drop an edge under one.

use crate::ir::{Block, Builder, Call, Edge, Value};

/// Pins the place where `b` stands, and gives a true that LLVM does not know.
pub fn pin<'c>(b: &Builder<'c>) -> Value<'c> {
    b.llpc(Call::Opaque, b.bool(), &[b.flag(true)])
}

/// Leads `edges` through one pinned block, where invocations meet. Gives its terminator.
pub fn meet<'c>(b: &Builder<'c>, edges: &[Edge<'c>]) -> Value<'c> {
    let end = b.funnel(edges);
    b.move_before(end);
    pin(b);
    end
}

/// Leads a loop's back edges, which start at `branches`, through one pinned latch.
pub fn add_latch<'c>(
    b: &Builder<'c>,
    header: Block<'c>,
    branches: impl Iterator<Item = Value<'c>>,
) -> Block<'c> {
    let branches: Vec<_> = branches.collect();
    let sources = branches.iter().filter_map(|branch| branch.block());
    let back_edge = meet(b, &sources.map(|from| Edge { from, to: header }).collect::<Vec<_>>());
    if let Some(hints) = branches.iter().find_map(|branch| branch.metadata("llvm.loop")) {
        back_edge.set_metadata("llvm.loop", hints);
    }
    b.block()
}

/// Makes all that leads to `instruction` part of the loop of `latch`, by an edge that is never
/// taken. The loop's header must dominate it.
pub fn extend_loop<'c>(b: &Builder<'c>, latch: Block<'c>, instruction: Value<'c>) {
    let Some(rest) = instruction.block() else { return };
    let head = rest.split_before(instruction);
    b.move_to_end(head);
    b.branch(pin(b), rest, latch);
    latch.phis().into_iter().for_each(|phi| phi.add_incoming(phi.ty().zero(), head));
}
