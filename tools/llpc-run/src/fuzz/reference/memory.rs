//! The bytes of each memory, and a history of who touched them that exposes races.

use super::{Mask, Result, Undefined, Value, Values, defined_if, float};
use crate::fuzz::program::{Class, Contents, Memory, Program, Type};
use std::collections::{HashMap, HashSet};

/// With robust access, an index may be this far outside a buffer. Further out, offsets could wrap.
const STRAY_INDICES: std::ops::Range<i32> = -(1 << 16)..1 << 16;

/// Devices check ranges in blocks of up to this many bytes.
const RANGE_ALIGNMENT: usize = 16;

/// A stretch of one workgroup's run between two barriers.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Moment {
    pub group: u32,
    pub barriers: u32,
}

/// A kind of access.
#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Read,
    Write,
    /// A read and a write.
    Modify,
    /// A change that commutes with all others that have the same key.
    Combine(u32),
}

/// Accesses of one kind that no barrier has ordered yet. `None` stands for several.
struct Record {
    touch: Touch,
    group: Option<u32>,
    invocation: Option<usize>,
    barriers: u32,
}

/// Where one invocation's access goes.
#[derive(Clone, Copy)]
pub struct Spot {
    pub ty: Type,
    pub is_inside: bool,
    offset: usize,
    /// The bytes from one component to the next.
    step: usize,
    invocation: usize,
}

pub struct Storage<'p> {
    memory: &'p Memory,
    robust: bool,
    is_writable: bool,
    /// The invocations whose writes reach only their own memory.
    pub helpers: Mask,
    /// The offset and invocation of such writes. A compiler may or may not forward one to a load.
    dropped_writes: HashSet<(usize, usize)>,
    /// Private memory has a copy for each invocation.
    bytes: Vec<u8>,
    /// Elements up to the last one touched.
    used: usize,
    /// By the offset of a component.
    history: HashMap<usize, Vec<Record>, rustc_hash::FxBuildHasher>,
}

impl<'p> Storage<'p> {
    pub fn new(memory: &'p Memory, program: &Program) -> Self {
        let size = memory.length * memory.stride;
        let bytes = match memory.contents {
            _ if memory.class.is_private() => vec![0; size * program.invocations() as usize],
            Contents::Listed(ref words) => bytemuck::pod_collect_to_vec(words),
            Contents::Series { first, step } => {
                let words = 0..size.div_ceil(4) as u32;
                let words: Vec<_> =
                    words.map(|at| first.wrapping_add(step.wrapping_mul(at))).collect();
                bytemuck::pod_collect_to_vec(&words)
            }
        };
        let robust = program.is_robust(memory);
        let is_writable = !memory.class.is_external()
            || program.fragment.as_ref().is_none_or(|it| it.writes_memory);
        Self {
            memory,
            robust,
            is_writable,
            helpers: 0,
            dropped_writes: HashSet::new(),
            bytes,
            used: 1,
            history: HashMap::default(),
        }
    }

    pub fn start_workgroup(&mut self) {
        if !self.memory.class.is_external() {
            self.bytes.fill(0);
            self.history.clear();
        }
    }

    pub fn start_call(&mut self, function: usize) {
        if self.memory.class == Class::Local(function) {
            self.history.clear();
        }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.memory.class.is_storage_buffer() && !self.robust && self.memory.image.is_none() {
            self.bytes.truncate((self.used * self.memory.stride).next_multiple_of(RANGE_ALIGNMENT));
        }
        self.bytes
    }

    /// Follows an access's operands for one invocation.
    pub fn locate(&mut self, field: usize, operands: &[Values], invocation: usize) -> Result<Spot> {
        let mut indices = operands.iter().map(|values| values[invocation][0]);
        let index = indices.next().ok_or(Undefined)?;
        let column = self.memory.fields[field].matrix.and_then(|_| indices.next()).unwrap_or(0);
        self.spot(field, [index, column], indices.next(), invocation)
    }

    /// A column of an element's field, or one component of it. What is no matrix has one column.
    pub fn spot(
        &mut self,
        field: usize,
        [index, column]: [u64; 2],
        component: Option<u64>,
        invocation: usize,
    ) -> Result<Spot> {
        let Memory { class, ref fields, stride, length, .. } = *self.memory;
        let (index, column, field) = (index as usize, column as usize, fields[field]);
        defined_if(column < field.columns())?;
        let (mut ty, (mut offset, step)) = (field.ty.ok_or(Undefined)?, field.column(column));
        if let Some(component) = component {
            defined_if(component < ty.length as u64)?;
            offset += component as usize * step;
            ty.length = 1;
        }
        let is_inside = index < length;
        defined_if(is_inside || (self.robust && STRAY_INDICES.contains(&(index as i32))))?;
        self.used = self.used.max(index + 1);
        let copy = if class.is_private() { invocation } else { 0 };
        offset += (copy * length + index) * stride;
        Ok(Spot { ty, is_inside, offset, step, invocation })
    }

    /// Replaces the value at `spot` by what `change` makes of it, and gives the old value.
    pub fn update(
        &mut self,
        spot: Spot,
        now: Moment,
        touch: Touch,
        change: impl FnOnce(Value) -> Value,
    ) -> Result<Value> {
        defined_if(touch == Touch::Read || self.is_writable)?;
        let size = spot.ty.component_size();
        let components = if spot.is_inside { spot.ty.length } else { 0 };
        let offsets = (spot.offset..).step_by(spot.step).take(components);
        let mut old = Value::default();
        if self.helpers >> spot.invocation & 1 == 1 && self.memory.class.is_external() {
            let mut places = offsets.clone().map(|offset| (offset, spot.invocation));
            if touch != Touch::Read {
                self.dropped_writes.extend(places);
                return Ok(old);
            }
            defined_if(!places.any(|place| self.dropped_writes.contains(&place)))?;
        }
        for (component, offset) in old.iter_mut().zip(offsets.clone()) {
            self.record(offset, spot.invocation, now, touch)?;
            bytemuck::bytes_of_mut(component)[..size]
                .copy_from_slice(&self.bytes[offset..][..size]);
        }
        for (component, offset) in change(old).iter().zip(offsets) {
            defined_if(float::has_known_bits(spot.ty, *component))?;
            self.bytes[offset..][..size].copy_from_slice(&component.to_le_bytes()[..size]);
        }
        Ok(old)
    }

    fn record(
        &mut self,
        offset: usize,
        invocation: usize,
        now: Moment,
        touch: Touch,
    ) -> Result<()> {
        let class = self.memory.class;
        let is_coherent = match class {
            Class::Workgroup | Class::Local(_) => true,
            Class::Output { coherent } => coherent,
            _ => return Ok(()),
        };
        let is_set = class.is_external() || self.history.contains_key(&offset);
        defined_if(is_set || touch == Touch::Write)?;
        let (group, invocation) = (Some(now.group), Some(invocation));
        let records = self.history.entry(offset).or_default();
        let commutes = matches!(touch, Touch::Read | Touch::Combine(_));
        // A record stays after a barrier, since it still races with other workgroups.
        let is_earlier = |record: &Record| {
            record.group == group
                && (record.invocation == invocation
                    || (is_coherent || record.touch == Touch::Read)
                        && record.barriers < now.barriers)
        };
        defined_if(records.iter().all(|old| is_earlier(old) || commutes && old.touch == touch))?;
        let new = Record { touch, group, invocation, barriers: now.barriers };
        match records.iter_mut().find(|record| record.touch == touch) {
            None => records.push(new),
            Some(old) if is_earlier(old) => *old = new,
            Some(old) => {
                *old =
                    Record { group: group.filter(|_| old.group == group), invocation: None, ..new };
            }
        }
        Ok(())
    }
}
