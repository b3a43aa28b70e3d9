//! Patterns that an access may have although the shapes show none.
//!
//! In `image[y * width + x]`, a vector that spans several rows has no pattern, but each *cluster* of
//! lanes with one `y` has. The shapes of a narrower vector show that. They are also taken boldly:
//! an unknown factor of a consecutive index is taken to be 1. The access tests whatever is guessed.

use super::access::{Access, Memory};
use super::shape::Pattern;
use super::shapes::Shapes;
use crate::backend::cpu::costs;
use crate::ir::{Cfg, Opcode, Value};
use rustc_hash::FxHashSet;
use std::cell::OnceCell;

#[derive(Clone)]
pub struct Hunch {
    /// How many neighbouring lanes follow the pattern from their own first address.
    pub cluster: u32,
    pub pattern: Pattern,
    /// Whether only lanes that are inactive can spoil it.
    pub is_firm: bool,
}

pub struct Hunches<'a, 'c> {
    cfg: &'a Cfg<'c>,
    invocations: u32,
    /// By the logarithm of their width.
    shapes: [OnceCell<Shapes<'c>>; costs::WIDEST.ilog2() as usize + 1],
}

impl<'a, 'c> Hunches<'a, 'c> {
    pub fn new(cfg: &'a Cfg<'c>, invocations: u32) -> Self {
        Self { cfg, invocations, shapes: Default::default() }
    }

    /// The widest clusters of a vector of `width` in which `bytes` for each lane lie close.
    pub fn about(&self, access: &Access<'c>, bytes: u32, width: u32) -> Option<Hunch> {
        matches!(access.memory, Memory::Buffer { .. } | Memory::Workgroup | Memory::Global)
            .then_some(())?;
        (costs::NARROWEST_CLUSTER.ilog2()..=width.ilog2()).rev().find_map(|power| {
            let cluster = 1 << power;
            let shapes = || Shapes::bold(self.cfg, cluster, self.invocations);
            let shape = self.shapes[power as usize].get_or_init(shapes).of_address(access);
            let widest = u64::from(costs::SPARSEST_CLUSTER * cluster * bytes);
            let is_plausible = |pattern: &&Pattern| {
                let overlaps = (1..bytes.into()).contains(&pattern.spacing());
                pattern.span() < widest && (shape.is_exact() || !overlaps)
            };
            let pattern = shape.pattern().filter(is_plausible)?.clone();
            Some(Hunch { cluster, pattern, is_firm: shape.is_exact() })
        })
    }
}

/// Whether a value comes from the invocation's number, by no unknown stride and no data that differs
/// by lane.
pub fn is_computed<'c>(value: Value<'c>, shapes: &Shapes<'c>) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if shapes.of(value).pattern().is_none() && seen.insert(value) {
            let is_strided = value.is(Opcode::Mul) && !value.operand(1).is_constant();
            if is_strided || Access::of(value).is_some() || seen.len() > costs::LONGEST_NEAR_INDEX {
                return false;
            }
            pending.extend(value.operands());
        }
    }
    true
}
