//! Finds loads, or stores, whose bytes lie side by side for each lane.
//!
//! Four such words are one 128-bit access for each lane and a transposition, which is several times
//! faster than four gathers or scatters.

use super::access::{Access, Memory, Operation};
use super::shapes::Shapes;
use crate::ir::{Block, Call, Effects, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Accesses that tile 4, 8 or 16 bytes, lowest first.
pub struct Row<'c> {
    pub members: Vec<(Value<'c>, Access<'c>)>,
    /// The member at whose place in the block the whole row is done: the first load or the last
    /// store.
    pub leader: Value<'c>,
}

/// The row of each access that is in one.
pub type Rows<'c> = FxHashMap<Value<'c>, Rc<Row<'c>>>;

/// Accesses of one kind from one term, in program order, that may be reordered among themselves.
type Run<'c> = Vec<(Value<'c>, Access<'c>)>;

/// So many runs are open at most, which bounds the work for each access.
const MAX_OPEN_RUNS: usize = 32;

/// Under robust access each word is checked alone, so smaller values are not put together.
pub fn find<'c>(block: Block<'c>, shapes: &Shapes<'c>, robust: bool) -> Rows<'c> {
    let (mut open, mut closed) = (Vec::<Run<'c>>::new(), Vec::new());
    for instruction in block.instructions() {
        let Some(access) = Access::of(instruction) else {
            if Call::of(instruction).is_some_and(|call| call.effects() == Effects::Synchronizes) {
                closed.append(&mut open);
            }
            continue;
        };
        closed.extend(open.extract_if(.., |run| ends(run, &access)));
        if !may_join_row(&access, shapes, robust) {
            continue;
        }
        match open.iter_mut().find(|run| is_same_kind(&run[0].1, &access)) {
            Some(run) => run.push((instruction, access)),
            None => open.push(vec![(instruction, access)]),
        }
        if open.len() > MAX_OPEN_RUNS {
            closed.push(open.remove(0));
        }
    }
    let rows = closed.into_iter().chain(open).flat_map(|run| tile(run, shapes)).map(Rc::new);
    rows.flat_map(|row| {
        row.members.iter().map(|member| (member.0, row.clone())).collect::<Vec<_>>()
    })
    .collect()
}

fn may_join_row<'c>(access: &Access<'c>, shapes: &Shapes<'c>, robust: bool) -> bool {
    let is_checked = robust && matches!(access.memory, Memory::Buffer { .. });
    matches!(access.operation, Operation::Load | Operation::Store(_))
        && (access.ty.bytes() == 4 || (access.ty.bytes() < 4 && !is_checked))
        && access.memory != Memory::Private
        && !access.coherent
        && !shapes.of_address(access).is_uniform()
}

fn is_same_kind<'c>(a: &Access<'c>, b: &Access<'c>) -> bool {
    (a.memory, a.term, a.is_load(), a.invariant) == (b.memory, b.term, b.is_load(), b.invariant)
}

/// Whether the members of `run` must not move across `access`.
fn ends<'c>(run: &Run<'c>, access: &Access<'c>) -> bool {
    let first = &run[0].1;
    if first.invariant || access.invariant || !first.memory.overlaps(access.memory) {
        return false;
    }
    let end = |a: &Access<'c>| a.displacement + i64::from(a.ty.bytes());
    let is_beside =
        |(_, a): &(_, Access<'c>)| end(a) <= access.displacement || end(access) <= a.displacement;
    match (first.is_load(), access.operation) {
        _ if access.coherent => true,
        (true, Operation::Load) => false,
        (false, Operation::Store(_)) => !(is_same_kind(first, access) && run.iter().all(is_beside)),
        _ => true,
    }
}

/// Cuts a run into the longest rows that it holds.
fn tile<'c>(run: Run<'c>, shapes: &Shapes<'c>) -> Vec<Row<'c>> {
    // Where neighbouring lanes' rows would overlap, plain vector accesses are better.
    let spacing = shapes.of_address(&run[0].1).pattern().map_or(0, |pattern| pattern.spacing());
    let lengths = [16, 8, 4].into_iter().filter(|&bytes| spacing == 0 || bytes as u64 <= spacing);
    let mut order: Vec<_> = (0..run.len()).collect();
    order.sort_by_key(|&index| run[index].1.displacement);
    let (mut rest, mut rows) = (order.as_slice(), Vec::new());
    while !rest.is_empty() {
        let count =
            lengths.clone().find_map(|bytes| count_tiling(rest.iter().map(|&i| &run[i].1), bytes));
        let members;
        (members, rest) = rest.split_at(count.unwrap_or(1));
        let leader = if run[0].1.is_load() { members.iter().min() } else { members.iter().max() };
        if let (Some(&leader), 2..) = (leader, members.len()) {
            rows.push(Row {
                members: members.iter().map(|&i| run[i]).collect(),
                leader: run[leader].0,
            });
        }
    }
    rows
}

/// How many of the first accesses fill exactly `bytes`, none of them across two words.
fn count_tiling<'a, 'c: 'a>(
    sorted: impl Iterator<Item = &'a Access<'c>>,
    bytes: u32,
) -> Option<usize> {
    let (mut start, mut filled) = (None, 0u32);
    for (index, access) in sorted.enumerate() {
        let at = access.displacement - *start.get_or_insert(access.displacement);
        if at != i64::from(filled) || !filled.is_multiple_of(access.ty.bytes()) {
            return None;
        }
        filled += access.ty.bytes();
        if filled == bytes {
            return Some(index + 1);
        }
    }
    None
}
