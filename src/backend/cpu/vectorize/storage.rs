//! Segments, and the values and variables that outlive them.
//!
//! A segment is a loop over the subgroups of a workgroup. A barrier ends one, so that all subgroups
//! finish it before any starts the next. What one segment defines and another uses is saved for
//! each subgroup in working memory, unless it is *shared*: the same for the whole workgroup. Shared
//! values stay in registers, and are computed outside any segment when none is open.

use super::simd::{Mask, Simd};
use crate::backend::cpu::launch::Launch;
use crate::ir::{Block, Builder, IntPredicate, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// A place that is written more than once: a phi, or whether lanes have reached a block.
#[derive(Clone, Copy)]
pub struct Variable(usize);

/// How many copies of a value there are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    PerSubgroup,
    Workgroup,
}

impl Sharing {
    pub fn workgroup_if(is_same_for_all: bool) -> Self {
        if is_same_for_all { Self::Workgroup } else { Self::PerSubgroup }
    }
}

struct Slot<'c> {
    /// It stays an `alloca`, and so becomes a register, unless two segments use it.
    alloca: Value<'c>,
    ty: Type<'c>,
    sharing: Sharing,
    /// Each load or store, with its segment.
    uses: Vec<(Value<'c>, usize)>,
}

#[derive(Clone, Copy)]
enum Home<'c> {
    Shared(Value<'c>),
    /// Defined in `block` of `segment`, and not needed elsewhere so far.
    Local {
        value: Value<'c>,
        segment: usize,
        block: Block<'c>,
    },
    /// In a variable, with the segment that has read it last and what it read.
    Saved(Variable, Option<(usize, Value<'c>)>),
}

struct Segment<'c> {
    header: Block<'c>,
    /// Runs before the rest, for the loads of saved values.
    preamble: Block<'c>,
    latch: Block<'c>,
    /// Whether it touches memory that other subgroups use.
    communicates: bool,
}

pub struct Storage<'a, 'c> {
    simd: &'a Simd<'c>,
    launch: Launch,
    live_invocations: Option<Value<'c>>,
    homes: FxHashMap<Value<'c>, Home<'c>>,
    slots: Vec<Slot<'c>>,
    /// The local index of the first lane, in each segment so far.
    firsts: Vec<Value<'c>>,
    open: Option<Segment<'c>>,
    /// The lanes that segments run for, where control flow around a barrier may have lost some.
    pub scope: Option<Variable>,
    /// The active lanes in the open segment. At least one is.
    pub mask: Mask<'c>,
}

impl<'a, 'c> Storage<'a, 'c> {
    pub fn new(simd: &'a Simd<'c>, launch: Launch, live_invocations: Option<Value<'c>>) -> Self {
        let (homes, slots, firsts) = Default::default();
        Self {
            simd,
            launch,
            live_invocations,
            homes,
            slots,
            firsts,
            open: None,
            scope: None,
            mask: None,
        }
    }

    pub fn first_invocation(&self) -> Value<'c> {
        self.firsts[self.segment()]
    }

    fn segment(&self) -> usize {
        self.firsts.len() - 1
    }

    /// Opens a segment for the lanes of the scope, unless one is open.
    pub fn open_segment(&mut self) {
        if self.open.is_none() {
            self.begin(self.scope);
        }
    }

    /// Runs `action` in a segment of its own, for every subgroup whatever its lanes.
    pub fn for_every_subgroup(&mut self, action: impl FnOnce(&mut Self)) {
        self.close_segment();
        self.begin(None);
        action(self);
        self.close_segment();
    }

    fn begin(&mut self, scope: Option<Variable>) {
        let b = self.simd;
        let (before, header) = (b.block(), b.block().append_after());
        let preamble = header.append_after();
        let (body, latch) = (preamble.append_after(), header.function().append_block());
        b.jump(header);
        b.move_to_end(header);
        let repeats = self.launch.invocations() > b.width;
        let first = if repeats { b.phi(b.i32(), &[(b.u32(0), before)]) } else { b.u32(0) };
        self.firsts.push(first);
        self.open = Some(Segment { header, preamble, latch, communicates: false });
        if let Some(scope) = scope {
            let lanes = self.read(scope);
            self.mask = Some(lanes);
            b.branch(b.any(lanes), preamble, latch);
        } else {
            let is_live = |live| {
                let left = b.sub(live, first);
                b.icmp(IntPredicate::SLT, b.lane_numbers(), b.splat(left, b.width))
            };
            let fills_vectors =
                self.launch.row.is_some() && self.launch.size[0].is_multiple_of(b.width);
            let live = self.live_invocations.filter(|_| !fills_vectors);
            self.mask = live.map(|live| b.keep(is_live(live)));
            b.jump(preamble);
        }
        b.move_to_end(preamble);
        b.jump(body);
        b.move_to_end(body);
    }

    pub fn close_segment(&mut self) {
        let Some(Segment { header, latch, .. }) = self.open.take() else { return };
        let (b, first) = (self.simd, self.first_invocation());
        latch.move_after(b.block());
        b.jump(latch);
        b.move_to_end(latch);
        if first.is(Opcode::Phi) {
            let (next, exit) = (b.add(first, b.u32(b.width)), latch.append_after());
            // Stores to one address rely on an active lane, so no subgroup may run without one.
            let end = self.live_invocations.unwrap_or(b.u32(self.launch.invocations()));
            first.add_incoming(next, latch);
            b.branch(b.icmp(IntPredicate::UGE, next, end), exit, header);
            b.move_to_end(exit);
        }
    }

    /// Notes an access to memory that other subgroups use.
    pub fn communicate(&mut self) {
        if let Some(segment) = &mut self.open {
            segment.communicates = true;
        }
    }

    pub fn has_communicated(&self) -> bool {
        self.open.as_ref().is_some_and(|segment| segment.communicates)
    }

    pub fn variable(&mut self, ty: Type<'c>, sharing: Sharing) -> Variable {
        self.slots.push(Slot { alloca: self.simd.alloca(ty, 1), ty, sharing, uses: Vec::new() });
        Variable(self.slots.len() - 1)
    }

    pub fn type_of(&self, variable: Variable) -> Type<'c> {
        self.slots[variable.0].ty
    }

    pub fn read(&mut self, variable: Variable) -> Value<'c> {
        self.use_slot(variable, |b, slot| b.load(slot.ty, slot.alloca, 1))
    }

    pub fn write(&mut self, variable: Variable, value: Value<'c>) {
        self.use_slot(variable, |b, slot| b.store(value, slot.alloca, 1));
    }

    /// Ends the life of the variable's old value, which would otherwise be kept around loops.
    pub fn forget(&mut self, variable: Variable) {
        let slot = &self.slots[variable.0];
        self.simd.store(slot.ty.undef(), slot.alloca, 1);
    }

    fn use_slot(
        &mut self,
        variable: Variable,
        access: impl FnOnce(&Builder<'c>, &Slot<'c>) -> Value<'c>,
    ) -> Value<'c> {
        if self.slots[variable.0].sharing == Sharing::Workgroup {
            return access(self.simd, &self.slots[variable.0]);
        }
        self.open_segment();
        let instruction = access(self.simd, &self.slots[variable.0]);
        self.record(variable, instruction, self.segment())
    }

    fn record(&mut self, variable: Variable, instruction: Value<'c>, segment: usize) -> Value<'c> {
        self.slots[variable.0].uses.push((instruction, segment));
        instruction
    }

    pub fn define(&mut self, source: Value<'c>, value: Value<'c>, sharing: Sharing) {
        let home = match sharing {
            Sharing::Workgroup => Home::Shared(value),
            Sharing::PerSubgroup => {
                Home::Local { value, segment: self.segment(), block: self.simd.block() }
            }
        };
        self.homes.insert(source, home);
    }

    /// Defines a phi as what its variable holds now. Nothing writes that while the phi is in use.
    pub fn define_phi(&mut self, phi: Value<'c>, variable: Variable) {
        let home = match self.slots[variable.0].sharing {
            Sharing::Workgroup => Home::Shared(self.read(variable)),
            Sharing::PerSubgroup => {
                let current = self.open.is_some().then(|| (self.segment(), self.read(variable)));
                Home::Saved(variable, current)
            }
        };
        self.homes.insert(phi, home);
    }

    pub fn is_shared(&self, source: Value<'c>) -> bool {
        matches!(self.homes.get(&source), None | Some(Home::Shared(_)))
    }

    pub fn is_in_earlier_segment(&self, source: Value<'c>) -> bool {
        let is_current = |segment| self.open.is_some() && segment == self.segment();
        matches!(self.homes.get(&source), Some(&Home::Local { segment, .. }) if !is_current(segment))
    }

    /// Moves the builder to where a definition serves the whole segment. The result moves it back.
    pub fn move_to_preamble(&self) -> impl FnOnce(&Builder<'c>) + use<'c> {
        let (from, preamble) = (self.simd.block(), self.preamble());
        if let Some(end) = preamble.terminator() {
            self.simd.move_before(end);
        }
        move |builder| {
            if from != preamble {
                builder.move_to_end(from)
            }
        }
    }

    fn preamble(&self) -> Block<'c> {
        self.open.as_ref().map_or(self.simd.block(), |open| open.preamble)
    }

    /// What stands for a value of the scalar function here. A constant stands for itself.
    pub fn get(&mut self, source: Value<'c>) -> Value<'c> {
        let Some(&home) = self.homes.get(&source) else { return source };
        if !self.is_shared(source) {
            self.open_segment();
        }
        let variable = match home {
            Home::Shared(value) => return value,
            Home::Local { value, segment, .. } | Home::Saved(_, Some((segment, value)))
                if segment == self.segment() || value.is_constant() =>
            {
                return value;
            }
            Home::Local { value, segment, block } => {
                let variable = self.variable(value.ty(), Sharing::PerSubgroup);
                let store = Self::before_end(block).store(value, self.slots[variable.0].alloca, 1);
                self.record(variable, store, segment);
                variable
            }
            Home::Saved(variable, _) => variable,
        };
        let (slot, segment) = (&self.slots[variable.0], self.segment());
        let load = Self::before_end(self.preamble()).load(slot.ty, slot.alloca, 1);
        self.homes.insert(source, Home::Saved(variable, Some((segment, load))));
        self.record(variable, load, segment)
    }

    fn before_end(block: Block<'c>) -> Builder<'c> {
        block.terminator().map_or_else(|| Builder::at_end(block), Builder::before)
    }

    /// Moves each variable that two segments use to `saved`, as an array over the subgroups.
    /// Returns the bytes that they take there.
    pub fn finish(self, saved: Value<'c>) -> u64 {
        let b = Builder::new(***self.simd);
        let width = u64::from(self.simd.width);
        let subgroups = u64::from(self.launch.invocations()).div_ceil(width);
        let mut bytes = 0;
        for slot in
            self.slots.iter().filter(|slot| slot.uses.iter().any(|used| used.1 != slot.uses[0].1))
        {
            let size = u64::from(slot.ty.bytes().next_power_of_two());
            for &(access, segment) in &slot.uses {
                b.move_before(access);
                let first = b.zext(self.firsts[segment], b.i64());
                let own = match size.checked_div(width) {
                    Some(per_lane @ 1..) => b.with_constant(Opcode::Mul, first, per_lane),
                    _ => b.with_constant(Opcode::LShr, first, (width / size).ilog2().into()),
                };
                let pointer = b.offset(b.offset(saved, own), b.u64(bytes));
                access.set_address(pointer);
            }
            // An odd number of cache lines keeps the arrays out of each other's cache sets.
            bytes += ((size * subgroups).div_ceil(64) | 1) * 64;
        }
        bytes
    }
}
