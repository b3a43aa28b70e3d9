//! Unrolls loops in which each invocation walks a run of elements of its own, as in `a[row * n + k]`.
//!
//! One round of such a loop is a gather. Four rounds are a row, and so a transposition.

use crate::Result;
use crate::backend::common::saturate::stride_and_start;
use crate::backend::cpu::analysis::access::{Access, Memory};
use crate::backend::cpu::analysis::shapes::Shapes;
use crate::backend::cpu::analysis::table::Terms;
use crate::backend::cpu::{Cpu, costs};
use crate::ir::{Affine, Call, Cfg, Function, KEEP_ROLLED, Loop, Value};
use crate::model::Unit;
use std::cell::LazyCell;

const UNROLL: &str = "function(loop-unroll<O1;runtime;no-partial;no-peeling;no-upperbound>)";

/// Needs a scalarized function whose offsets are not yet split.
pub fn run<'c>(unit: &mut Unit<'_>, function: Function<'c>, cpu: &mut Cpu) -> Result<()> {
    let cfg = Cfg::new(function);
    let invocations = cpu.launch.invocations();
    let shapes = LazyCell::new(|| Shapes::new(&cfg, costs::NARROWEST_HALF, invocations));
    let is_scattered = |access: &Access<'c>, terms: Terms<'c>| {
        terms.into_iter().any(|(value, factor)| {
            let row = u64::from(costs::WALKED_ROUNDS * access.ty.bytes());
            let is_far = |spacing: u64| spacing.saturating_mul(factor.unsigned_abs()) >= row;
            shapes.of(value).pattern().is_none_or(|pattern| is_far(pattern.spacing()))
        })
    };
    let mut chosen = Vec::new();
    for (id, cycle) in cfg.loops.iter().enumerate() {
        let instructions = || cfg.instructions_in(cycle);
        if cycle.blocks.len() > 1 || instructions().count() > costs::LONGEST_WALKING_LOOP {
            continue;
        }
        let accesses: Vec<_> = instructions().filter_map(Access::of).collect();
        let walks = |access: &&Access<'c>| {
            walked_terms(&cfg, cycle, access).is_some_and(|terms| is_scattered(access, terms))
        };
        let mut walking = accesses.iter().filter(walks).peekable();
        if walking.peek().is_none() || shapes.divergence.loops[id] {
            continue;
        }
        match walking.any(|access| stands_alone(access, &accesses)) {
            true => chosen.push(id),
            false => cpu.walks_by_gathers = true,
        }
    }
    chosen.truncate(costs::MOST_WALKING_LOOPS);
    if !chosen.is_empty() {
        cfg.loops.iter().for_each(|cycle| cfg.hint(cycle, &[KEEP_ROLLED]));
        chosen.into_iter().for_each(|id| cfg.hint_rounds(&cfg.loops[id], costs::WALKED_ROUNDS));
        unit.follow_up = Some(UNROLL);
    }
    Ok(())
}

/// Whether no other access keeps those of several rounds from being done together.
fn stands_alone<'c>(access: &Access<'c>, all: &[Access<'c>]) -> bool {
    let rivals = || all.iter().filter(|other| other.memory.overlaps(access.memory));
    matches!(access.memory, Memory::Buffer { .. } | Memory::Workgroup | Memory::Global)
        && access.is_plain()
        && (access.invariant || rivals().all(Access::is_load) || rivals().count() == 1)
}

/// The terms of an offset that moves on by one element in each round.
fn walked_terms<'c>(cfg: &Cfg<'c>, cycle: &Loop, access: &Access<'c>) -> Option<Terms<'c>> {
    let terms = terms_of(access.term);
    let step = |&(value, factor): &(Value<'c>, i64)| {
        if !cfg.holds(cycle, value) {
            return Some(0);
        }
        value.counter_step()?.as_i64()?.checked_mul(factor)
    };
    let bytes = terms.iter().map(step).try_fold(0i64, |sum, step| sum.checked_add(step?))?;
    (bytes == i64::from(access.ty.bytes()) && bytes <= 4).then_some(terms)
}

fn terms_of(offset: Value<'_>) -> Terms<'_> {
    let mut terms = Terms::new();
    for (value, factor) in Affine::of(offset).terms {
        if Call::of(value) == Some(Call::BufferOffset) {
            let stride = stride_and_start(value).0 as i64;
            let scaled = |(index, own): (_, i64)| (index, own.wrapping_mul(stride));
            terms.extend(terms_of(value.operand(0)));
            terms.extend(terms_of(value.operand(1)).into_iter().map(scaled));
        } else {
            terms.push((value, factor));
        }
    }
    terms
}
