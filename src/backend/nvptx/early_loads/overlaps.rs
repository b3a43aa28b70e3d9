//! Lets a load pass the stores to other buffers, though they may hold the same memory.
//!
//! The kernel compares their descriptors. Where they do overlap, it runs the old instructions.

use super::plan::{is_barrier, is_plain_load, may_change_memory};
use crate::abi::BufferDescriptor;
use crate::backend::nvptx::copier::Copier;
use crate::backend::nvptx::costs;
use crate::ir::{Block, Builder, Call, Footprint, Function, IntPredicate, Value, Writes};
use crate::lower::constant_buffers;
use crate::model::{Launch, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::mem::offset_of;

#[derive(Default)]
pub struct Overlaps {
    written: Vec<u32>,
    /// For each resource, whether only an overlap with one of those could change it.
    is_comparable: Vec<bool>,
    /// Whether a load should pass only the stores of its own block.
    pub is_local: bool,
}

impl Overlaps {
    /// Code for a repeated dispatch knows the answer, and needs none.
    pub fn new(unit: &Unit<'_>, function: Function<'_>, is_local: bool) -> Self {
        if unit.options.bound.repeated.is_some() {
            return Self::default();
        }
        let resources = (0..).zip(&unit.reflection.resources);
        let single: Vec<u32> =
            resources.filter(|(_, it)| Launch::holds_descriptor(it)).map(|(at, _)| at).collect();
        let written = Writes::of(function).resources;
        let can_compare = written.len() <= costs::MOST_COMPARED_BUFFERS
            && written.iter().all(|resource| single.contains(resource));
        if !can_compare {
            return Self::default();
        }
        let constant = (0..).zip(constant_buffers(unit, function, &single));
        Self {
            written,
            is_local,
            is_comparable: constant.map(|(at, is)| is && single.contains(&at)).collect(),
        }
    }

    pub fn covers(&self, load: Value<'_>) -> bool {
        resource(load).is_some_and(|at| self.is_comparable.get(at as usize) == Some(&true))
    }

    /// Replaces loads of one block that it [covers](Self::covers), each with what was loaded `early`.
    /// They share one branch, so that the stores around them can merge.
    pub fn confirm<'c>(
        &self,
        b: &Builder<'c>,
        block: Block<'c>,
        early: &FxHashMap<Value<'c>, Value<'c>>,
    ) {
        let all: Vec<_> = block.instructions().collect();
        let (is_early, is_store) =
            (|it| early.contains_key(it), |&it: &Value<'c>| may_change_memory(it));
        let Some((first, last)) = all.iter().position(is_early).zip(all.iter().rposition(is_early))
        else {
            return;
        };
        let store = all[..first].iter().rposition(is_store).unwrap_or(first);
        // LLVM sinks the early loads into their arm, and a load before the branch would hold them up.
        let is_passed = |&it: &Value<'c>| is_barrier(it) || early.values().any(|&new| new == it);
        let free = all[..store].iter().rposition(is_passed).map_or(0, |at| at + 1);
        let start = (free..store).find(|&at| is_plain_load(all[at])).unwrap_or(store);
        let run = &all[start..=last + all[last..].iter().position(is_store).unwrap_or(0)];
        let inside: FxHashSet<_> = run.iter().copied().collect();
        let mut results = run.to_vec();
        results.retain(|it| it.users().iter().any(|user| !inside.contains(user)));

        block.function().start().inspect(|&start| b.move_before(start));
        let read: BTreeSet<_> = early.keys().filter_map(|&load| resource(load)).collect();
        let overlaps =
            read.into_iter().fold(b.flag(false), |any, it| b.or(any, self.is_written(b, it)));
        let is_known = |value| !inside.contains(&value);
        let copy = |known: &FxHashMap<Value<'c>, Value<'c>>| {
            let mut copier = Copier::new(b, &is_known);
            copier.copies.clone_from(known);
            run.iter().for_each(|&it| _ = copier.get(it));
            results.iter().map(|&it| copier.get(it)).collect()
        };
        // Without marks, LLVM would take the first and the last store out of both arms.
        let mark = || b.inline_assembly("// in order", "", b.void(), &[]);
        let in_order = || (mark(), copy(&FxHashMap::default()), mark()).1;
        let merged = b.with_control_flow(run[0], || b.if_else(overlaps, in_order, || copy(early)));
        results.iter().zip(merged).for_each(|(old, new)| old.replace_uses(new));
        run.iter().rev().for_each(|it| it.erase());
    }

    fn is_written<'c>(&self, b: &Builder<'c>, resource: u32) -> Value<'c> {
        let (start, end) = bounds(b, resource);
        self.written.iter().fold(b.flag(false), |any, &written| {
            let (other_start, other_end) = bounds(b, written);
            let below = |left, right| b.icmp(IntPredicate::ULT, left, right);
            b.or(any, b.and(below(start, other_end), below(other_start, end)))
        })
    }
}

fn resource(load: Value<'_>) -> Option<u32> {
    Footprint::of(load)?.resource()
}

fn bounds<'c>(b: &Builder<'c>, resource: u32) -> (Value<'c>, Value<'c>) {
    let resource = b.u32(resource);
    let address = b.u32(offset_of!(BufferDescriptor, address) as u32);
    let start = b.llpc(Call::DescriptorLoad, b.i64(), &[resource, b.u32(0), address]);
    let range = b.llpc(Call::BufferRange, b.i32(), &[resource, b.u32(0)]);
    (start, b.add(start, b.zext(range, b.i64())))
}
