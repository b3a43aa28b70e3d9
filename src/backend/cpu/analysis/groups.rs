//! Finds the accesses of a block that lie close together, and so can share work.
//!
//! A *row* is loads, or stores, whose bytes lie side by side for each lane. Four such words are one
//! 128-bit access for each lane and a transposition, which is several times faster than four
//! gathers or scatters. A *window* is loads that share one test of a buffer's range.

use super::access::{Access, Memory};
use super::shape::{Pattern, Shape};
use super::shapes::Shapes;
use crate::backend::cpu::costs::{WINDOW_BYTES, WINDOW_SPREAD};
use crate::backend::cpu::image::calls::Scalar;
use crate::ir::{Block, Call, Effects, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

/// Loads from one term with a pattern, with no store to their bytes between them.
pub struct Window<'c> {
    /// The bytes that they read in all lanes, counted from the first lane's term.
    pub reach: Range<i64>,
    /// The bytes that are in range or out of it together. Every load starts at a multiple of it.
    pub unit: u32,
    pub last: Value<'c>,
    pub loads: usize,
}

/// The most bytes in a row. Only those with a pattern have more than 16.
pub const LONGEST_ROW: u32 = 32;

/// Accesses that tile 1, 2, 3, 4 or 8 words, lowest first.
pub struct Row<'c> {
    pub members: Vec<(Value<'c>, Access<'c>)>,
    /// The member at whose place in the block the whole row is done: the first load or the last
    /// store.
    pub leader: Value<'c>,
}

/// The row and the window of each access that is in one.
#[derive(Default)]
pub struct Groups<'c> {
    pub rows: FxHashMap<Value<'c>, Rc<Row<'c>>>,
    pub windows: FxHashMap<Value<'c>, Rc<Window<'c>>>,
}

/// Accesses of one kind from one term, in program order, that may be reordered among themselves.
type Run<'c> = Vec<(Value<'c>, Access<'c>)>;

/// So many runs are open at most, which bounds the work for each access.
const MAX_OPEN_RUNS: usize = 32;
const MAX_PASSED: usize = 32;
const MAX_WINDOWS_OF_A_RUN: usize = 4;

impl<'c> Groups<'c> {
    pub fn find(block: Block<'c>, shapes: &Shapes<'c>, robust: bool) -> Self {
        let mut groups = Self::default();
        for run in runs(block) {
            let first = run[0].1;
            let is_buffer = matches!(first.memory, Memory::Buffer { .. });
            let shape = shapes.of_address(&first);
            let parts = match shape.pattern().filter(|_| is_buffer && first.is_load()) {
                Some(lanes) => groups.add_windows(run, lanes, shape.is_uniform()),
                None => vec![run],
            };
            for part in parts.into_iter().filter(|_| !shape.is_uniform()) {
                // Robust access checks each value alone: loads by their own size, stores by the word.
                let sizes: &[_] = match (robust && is_buffer, first.is_load()) {
                    (false, _) => &[1..=4],
                    (true, true) => &[1..=1, 2..=2, 4..=4],
                    (true, false) => &[4..=4],
                };
                for sizes in sizes {
                    let alike =
                        part.iter().filter(|(_, access)| sizes.contains(&access.ty.bytes()));
                    for row in tile(alike.copied().collect(), &shape).into_iter().map(Rc::new) {
                        groups
                            .rows
                            .extend(row.members.iter().map(|member| (member.0, row.clone())));
                    }
                }
            }
        }
        groups
    }

    /// Cuts a run into parts that fit a window each.
    fn add_windows(&mut self, run: Run<'c>, pattern: &Pattern, is_uniform: bool) -> Vec<Run<'c>> {
        let lanes = pattern.bounds();
        let reach = |access: &Access<'c>| {
            access.displacement + lanes.0
                ..access.displacement + lanes.1 + i64::from(access.ty.bytes())
        };
        let union = |a: &Range<i64>, b: Range<i64>| a.start.min(b.start)..a.end.max(b.end);
        let longest = (lanes.1 - lanes.0 + WINDOW_SPREAD).min(WINDOW_BYTES);
        let fits = |reach: &Range<i64>| reach.end - reach.start <= longest;
        if !fits(&reach(&run[0].1)) {
            return vec![run];
        }
        let mut parts = Vec::<(Range<i64>, Run<'c>)>::new();
        for (instruction, access) in run {
            let has_room = |(known, part): &&mut (_, Run<'c>)| {
                let (first, bytes) = (part[0].1, access.ty.bytes());
                let is_in_step = (access.displacement - first.displacement) % i64::from(bytes) == 0;
                first.ty.bytes() == bytes && is_in_step && fits(&union(known, reach(&access)))
            };
            match parts.iter_mut().rev().take(MAX_WINDOWS_OF_A_RUN).find(has_room) {
                Some((known, part)) => {
                    *known = union(known, reach(&access));
                    part.push((instruction, access));
                }
                None => parts.push((reach(&access), vec![(instruction, access)])),
            }
        }
        // One scalar load is tested without a branch.
        for (reach, part) in
            parts.iter().filter(|(r, part)| fits(r) && (!is_uniform || part.len() > 1))
        {
            let (last, access) = part[part.len() - 1];
            let window = Rc::new(Window {
                reach: reach.clone(),
                unit: pattern.alignment(access.ty.bytes()),
                last,
                loads: part.len(),
            });
            self.windows.extend(part.iter().map(|member| (member.0, window.clone())));
        }
        parts.into_iter().map(|(_, part)| part).collect()
    }
}

/// A run that may still grow.
struct OpenRun<'c> {
    members: Run<'c>,
    /// The stores from its term that may be done after its first load. No later load of it may read
    /// their bytes.
    passed: Vec<Access<'c>>,
}

fn runs<'c>(block: Block<'c>) -> Vec<Run<'c>> {
    let (mut open, mut closed) = (Vec::<OpenRun<'_>>::new(), Vec::new());
    for instruction in block.instructions() {
        let Some(access) = Access::of(instruction) else {
            if Scalar::is(instruction)
                || Call::of(instruction).is_some_and(|call| call.effects() == Effects::Synchronizes)
            {
                closed.append(&mut open);
            }
            continue;
        };
        closed.extend(open.extract_if(.., |run| !run.outlasts(&access)));
        if !access.is_plain() || access.memory == Memory::Private {
            continue;
        }
        match open.iter_mut().find(|run| is_same_kind(&run.members[0].1, &access)) {
            Some(run) => run.members.push((instruction, access)),
            None => {
                let members = open.iter().flat_map(|run| &run.members).map(|member| member.1);
                let is_pending = |other: &Access<'c>| !other.is_load() && other.term == access.term;
                let passed = members.filter(is_pending).collect();
                open.push(OpenRun { members: vec![(instruction, access)], passed });
            }
        }
        if open.len() > MAX_OPEN_RUNS {
            closed.push(open.remove(0));
        }
    }
    closed.into_iter().chain(open).map(|run| run.members).collect()
}

fn is_same_kind<'c>(a: &Access<'c>, b: &Access<'c>) -> bool {
    (a.memory, a.term, a.is_load(), a.invariant) == (b.memory, b.term, b.is_load(), b.invariant)
        && a.indices() == b.indices()
}

impl<'c> OpenRun<'c> {
    /// Whether the run may go on after `access`. Loads move up to the first, and stores down to the
    /// last. Only an invocation's own order counts, so accesses from one term pass each other unless
    /// their bytes meet.
    fn outlasts(&mut self, access: &Access<'c>) -> bool {
        let first = self.members[0].1;
        if first.invariant || access.invariant || !first.memory.overlaps(access.memory) {
            return true;
        }
        let end = |a: &Access<'c>| a.displacement + i64::from(a.ty.bytes());
        let is_beside =
            |a: &Access<'c>| end(a) <= access.displacement || end(access) <= a.displacement;
        let is_from_term =
            (first.memory, first.term) == (access.memory, access.term) && access.is_plain();
        match (first.is_load(), access.is_load()) {
            (true, true) => {
                !access.coherent
                    && (!is_same_kind(&first, access) || self.passed.iter().all(is_beside))
            }
            (true, false) => {
                self.passed.push(*access);
                is_from_term && self.passed.len() <= MAX_PASSED
            }
            (false, _) => is_from_term && self.members.iter().all(|(_, member)| is_beside(member)),
        }
    }
}

/// Cuts a run into the longest rows that it holds.
fn tile<'c>(run: Run<'c>, shape: &Shape) -> Vec<Row<'c>> {
    // Where neighbouring lanes' rows would overlap, plain vector accesses are better.
    let spacing = shape.pattern().map_or(0, |pattern| pattern.spacing());
    let are_loads = run.iter().all(|(_, access)| access.is_load());
    let longest = if spacing == 0 { 16 } else { spacing };
    let fits = |&bytes: &u32| u64::from(bytes) <= longest && (bytes != 12 || are_loads);
    let lengths = [LONGEST_ROW, 16, 12, 8, 4].into_iter().filter(fits);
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
