//! Lets a load pass the stores to other buffers, though they may hold the same memory.
//!
//! The kernel compares their descriptors. Where they do overlap, it loads again in the old place.

use crate::abi::BufferDescriptor;
use crate::backend::nvptx::costs;
use crate::ir::{Builder, Call, Footprint, Function, IntPredicate, Value, Writes};
use crate::lower::constant_buffers;
use crate::model::{Launch, Unit};
use std::mem::offset_of;

#[derive(Default)]
pub struct Overlaps {
    written: Vec<u32>,
    /// For each resource, whether only an overlap with one of those could change it.
    is_comparable: Vec<bool>,
}

impl Overlaps {
    /// Code for a repeated dispatch knows the answer, and needs none.
    pub fn new(unit: &Unit<'_>, function: Function<'_>) -> Self {
        let resources = (0..).zip(&unit.reflection.resources);
        let single: Vec<u32> =
            resources.filter(|(_, it)| Launch::holds_descriptor(it)).map(|(at, _)| at).collect();
        let written = Writes::of(function).resources;
        let can_compare = unit.options.bound.repeated.is_none()
            && written.len() <= costs::MOST_COMPARED_BUFFERS
            && written.iter().all(|resource| single.contains(resource));
        if !can_compare {
            return Self::default();
        }
        let constant = (0..).zip(constant_buffers(unit, function, &single));
        Self {
            written,
            is_comparable: constant.map(|(at, is)| is && single.contains(&at)).collect(),
        }
    }

    pub fn covers(&self, load: Value<'_>) -> bool {
        let resource = Footprint::of(load).and_then(Footprint::resource);
        resource.is_some_and(|at| self.is_comparable.get(at as usize) == Some(&true))
    }

    /// What a load that it [covers](Self::covers) gives in its own place, knowing what it gave earlier.
    pub fn confirm<'c>(&self, b: &Builder<'c>, load: Value<'c>, early: Value<'c>) -> Value<'c> {
        let function = load.block().expect("nothing has been erased").function();
        function.start().inspect(|&start| b.move_before(start));
        let (start, end) = bounds(b, load.operand(0));
        let overlaps = self.written.iter().fold(b.flag(false), |so_far, &resource| {
            let (other_start, other_end) = bounds(b, b.u32(resource));
            let below = |left, right| b.icmp(IntPredicate::ULT, left, right);
            b.or(so_far, b.and(below(start, other_end), below(other_start, end)))
        });
        let again = || vec![b.insert(load.duplicate())];
        b.with_control_flow(load, || b.if_else(overlaps, again, || vec![early])[0])
    }
}

fn bounds<'c>(b: &Builder<'c>, resource: Value<'c>) -> (Value<'c>, Value<'c>) {
    let address = b.u32(offset_of!(BufferDescriptor, address) as u32);
    let start = b.llpc(Call::DescriptorLoad, b.i64(), &[resource, b.u32(0), address]);
    let range = b.llpc(Call::BufferRange, b.i32(), &[resource, b.u32(0)]);
    (start, b.add(start, b.zext(range, b.i64())))
}
