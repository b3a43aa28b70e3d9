//! Writes the function that runs a range of workgroups, a vector of invocations at a time.
//!
//! | Module | Job |
//! |---|---|
//! | [`frame`] | The function and its loop over workgroups |
//! | [`control`], [`edges`], [`joins`] | Walk the schedule, and keep the mask of active lanes |
//! | [`storage`] | Cuts the code into segments at barriers, and carries values across them |
//! | [`locate`], [`guess`], [`clusters`], [`addresses`] | Find where each lane's access goes |
//! | [`range`], [`window`] | Keep it within its buffer |
//! | [`lead`] | Says how far ahead of it to prefetch |
//! | [`memory`], [`load`], [`store`], [`pieces`], [`rows`], [`quads`], [`nearby`], [`table`], [`atomics`], [`counting`] | Make the access |
//! | [`arithmetic`], [`fields`], [`image`], [`matrix`], [`subgroup`], [`registers`], [`reciprocal_root`] | Translate the other instructions |
//!
//! `docs/architecture.md` follows one shader through all of it.

mod addresses;
mod arithmetic;
mod atomics;
mod clusters;
mod control;
mod counting;
mod edges;
mod fields;
mod frame;
mod guess;
mod image;
mod joins;
mod lead;
mod load;
mod locate;
mod matrix;
mod memory;
mod nearby;
mod pieces;
mod quads;
mod range;
mod reciprocal_root;
mod registers;
mod rows;
mod simd;
mod storage;
mod store;
mod subgroup;
mod table;
mod window;

use super::analysis::access::{Access, is_part_of_access};
use super::analysis::groups::Groups;
use super::analysis::hunch::Hunches;
use super::analysis::prefetch::Progress;
use super::analysis::quads::Quads;
use super::analysis::schedule::Schedule;
use super::analysis::shapes::Shapes;
use super::analysis::{tallies, width};
use super::image::calls::Scalar;
use super::matrix::routine::Routine;
use super::runtime::PRINTF_SYMBOL;
use super::{Cpu, costs};
use crate::ir::{
    Call, Cfg, Effects, FenceScope, Function, Opcode, Ordering, Space, Uniformity, Value,
};
use crate::model::{Optimization, Repeated, Unit};
use crate::{Error, Result};
use control::{Flow, Sequel};
use frame::Frame;
use guess::Guesses;
use rustc_hash::{FxHashMap, FxHashSet};
use simd::{Simd, Spread};
use storage::{Sharing, Storage};

/// The state of one translation.
struct Vectorizer<'a, 'c> {
    simd: &'a Simd<'c>,
    /// Whether the code should be short, not fast.
    is_quick: bool,
    cfg: &'a Cfg<'c>,
    shapes: &'a Shapes<'c>,
    hunches: Hunches<'a, 'c>,
    guesses: Guesses<'c>,
    schedule: &'a Schedule,
    routines: &'a [Routine],
    /// Only where barriers cut the code into segments.
    workgroup: Option<Uniformity<'c>>,
    frame: Frame<'a, 'c>,
    storage: Storage<'a, 'c>,
    flow: Flow,
    /// What each phi holds in the lanes that no edge has assigned.
    usual_values: FxHashMap<Value<'c>, Value<'c>>,
    /// The phis of loops and of their exits that share a variable.
    loop_results: FxHashSet<Value<'c>>,
    /// What a dispatch that repeats promises.
    repeated: Option<&'a Repeated>,
    quads: Quads<'c>,
    /// The parts that each broadcast load gives a quad.
    broadcasts: FxHashMap<Value<'c>, [Value<'c>; 4]>,
    /// The rows and windows of each block that is still to come, and of the one being translated.
    later_groups: Vec<Groups<'c>>,
    groups: Groups<'c>,
    panes: Vec<window::Pane<'c>>,
    progress: Progress<'a, 'c>,
    /// The loads that have become permutations of a large table.
    large_look_ups: u32,
    remarks: Vec<String>,
}

/// Replaces the entry function, which must be prepared and in canonical form.
pub fn run(unit: &mut Unit<'_>, scalar: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    let Cpu { launch, ref arenas, isa, .. } = *cpu;
    let cfg = Cfg::new(scalar);
    if !cfg.is_reducible() {
        return Err(Error::internal("vectorize", "the control flow is not reducible"));
    }
    let is_quick = unit.options.optimization == Optimization::Quick;
    let invocations = launch.invocations();
    let shapes = match unit.reflection.uses_subgroups {
        true if is_quick => Shapes::certain(&cfg, launch.subgroup_size, invocations),
        true => Shapes::new(&cfg, launch.subgroup_size, invocations),
        false if is_quick => {
            Shapes::certain(&cfg, width::fitted(isa.lanes(), invocations), invocations)
        }
        false if launch.images.is_some() => width::choose_with_images(&cfg, isa, launch),
        false => width::choose(&cfg, isa, invocations, cpu.walks_by_gathers),
    };
    let schedule = Schedule::new(&cfg, unit.reflection.may_wait);
    let is_cut = schedule.root.has_barrier && invocations > shapes.width;
    let simd = Simd::new(scalar.module(), shapes.width, isa);
    let robust = unit.options.robust_buffer_access;
    let mut frame = Frame::open(&simd, scalar, launch, arenas, &unit.reflection.resources, robust);
    if !is_quick {
        frame.counted = tallies::find(&cfg, frame.resources);
    }
    let group = |&block| match is_quick {
        true => Groups::default(),
        false => Groups::find(block, &shapes, robust),
    };
    let groups: Vec<_> = cfg.blocks.iter().map(group).collect();
    let mut vectorizer = Vectorizer {
        simd: &simd,
        is_quick,
        cfg: &cfg,
        shapes: &shapes,
        hunches: Hunches::new(&cfg, invocations),
        guesses: Guesses::new(&cfg, &shapes),
        schedule: &schedule,
        routines: &cpu.routines,
        workgroup: is_cut.then(|| Uniformity::of_workgroup(&cfg)),
        storage: Storage::new(&simd, launch, frame.live_invocations),
        frame,
        flow: Flow::new(&cfg),
        usual_values: FxHashMap::default(),
        loop_results: FxHashSet::default(),
        repeated: unit.options.bound.repeated.as_ref().filter(|_| !unit.options.coarse),
        quads: Quads::find(&cfg, &shapes, &groups, isa.lanes()),
        broadcasts: FxHashMap::default(),
        later_groups: groups,
        groups: Groups::default(),
        panes: Vec::new(),
        progress: Progress::new(&cfg),
        large_look_ups: 0,
        remarks: Vec::new(),
    };
    vectorizer.run_workgroup()?;
    let Vectorizer { frame, storage, remarks, .. } = vectorizer;
    let saved_bytes = storage.finish(frame.saved);
    // Where barriers cut the code, all subgroups' private memory is live at once.
    frame.close(saved_bytes, if is_cut { invocations } else { shapes.width });

    scalar.erase();
    unit.remarks.extend(remarks);
    unit.statistics.subgroup_size = shapes.width;
    unit.statistics.workgroup_bytes = arenas.workgroup.bytes;
    unit.statistics.private_bytes = arenas.private.bytes;
    Ok(())
}

impl<'c> Vectorizer<'_, 'c> {
    /// Translates a block but for its terminator.
    fn body(&mut self, block: usize, sequel: Sequel) -> Result<()> {
        let source = self.cfg.blocks[block];
        self.groups = std::mem::take(&mut self.later_groups[block]);
        self.read_phis(block);
        self.guesses.recent.clear();
        for instruction in
            source.instructions().skip_while(|instruction| instruction.is(Opcode::Phi))
        {
            self.simd.set_location(instruction.location());
            match instruction.opcode() {
                Some(opcode) if opcode.is_terminator() || is_part_of_access(instruction) => {}
                _ if instruction.intrinsic() == Some("assume") => {}
                _ if Call::of(instruction) == Some(Call::Barrier) => {
                    self.barrier(instruction, sequel)
                }
                _ => self.instruction(instruction)?,
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: Value<'c>) -> Result<()> {
        let sharing = Sharing::workgroup_if(self.is_shared(instruction));
        if sharing == Sharing::PerSubgroup {
            self.storage.open_segment();
        }
        if let Some(call) = Scalar::of(instruction) {
            return self.image(instruction, &call);
        }
        let result = match (Access::of(instruction), Call::of(instruction)) {
            (Some(access), _) => self.access(instruction, &access),
            (_, Some(call)) => self.call(call, instruction)?,
            _ => Some(self.arithmetic(instruction)?),
        };
        if let Some(value) = result {
            self.storage.define(instruction, value, sharing);
        }
        Ok(())
    }

    /// What stands for a value of the scalar function here.
    fn operand(&mut self, source: Value<'c>) -> Spread<'c> {
        if self.storage.is_in_earlier_segment(source)
            && self.is_index(source, costs::RECOMPUTED_DEPTH)
        {
            self.storage.open_segment();
            let resume = self.storage.move_to_preamble();
            // It has been translated once already, so it cannot fail.
            _ = self.instruction(source);
            resume(self.simd);
        }
        Spread { value: self.storage.get(source), shape: self.shapes.of(source) }
    }

    /// Whether a value is a few scalar operations on the local index and on shared values.
    fn is_index(&self, source: Value<'c>, depth: u32) -> bool {
        let is_cheap =
            |opcode: Opcode| opcode.is_cast() || opcode.is_binary() || opcode == Opcode::ICmp;
        let is_at_hand = |&operand: &Value<'c>| {
            self.storage.is_shared(operand) || self.is_index(operand, depth - 1)
        };
        Call::of(source) == Some(Call::LocalIndex)
            || (depth > 0
                && source.opcode().is_some_and(is_cheap)
                && self.shapes.of(source).is_exact()
                && source.operands().iter().all(is_at_hand))
    }

    /// Whether one copy of an instruction's result serves the whole workgroup.
    fn is_shared(&self, instruction: Value<'c>) -> bool {
        let is_ready = |operand: &Value<'c>| match is_part_of_access(*operand) {
            true => operand.operands().into_iter().all(|part| self.storage.is_shared(part)),
            false => self.storage.is_shared(*operand),
        };
        self.runs_whole_workgroup()
            && !instruction.ty().is_void()
            && self.workgroup.as_ref().is_some_and(|analysis| analysis.is_uniform(instruction))
            && self.shapes.of(instruction).is_uniform()
            && instruction.operands().iter().all(is_ready)
    }

    fn call(&mut self, call: Call, instruction: Value<'c>) -> Result<Option<Value<'c>>> {
        let b = self.simd;
        let constant = || instruction.operand(0).as_u64().unwrap_or(0);
        Ok(Some(match call {
            Call::LocalIndex => self.storage.first_invocation(),
            Call::WorkgroupId => {
                // The bound lets LLVM drop tests of ranges.
                let id = self.frame.workgroup_id[constant() as usize];
                let last = self.repeated.map(|it| it.workgroups[constant() as usize].max(1) - 1);
                last.map_or(id, |last| b.math("umin", &[id, b.u32(last)]))
            }
            Call::LocalId => self.frame.row,
            Call::NumWorkgroups => self.frame.group_count(constant() as usize),
            Call::DescriptorCount => self.frame.descriptor_count(constant() as usize),
            Call::Clock => b.call_intrinsic("readcyclecounter", &[], &[]),
            Call::Rsqrt => b.reciprocal_root(self.operand(instruction.operand(0)).value),
            Call::Opaque => self.operand(instruction.operand(0)).value,
            Call::MatrixRoutine => return self.matrix(instruction).map(|()| None),
            Call::Printf => {
                self.printf(instruction);
                return Ok(None);
            }
            Call::Fence | Call::SubgroupBarrier => {
                // One thread runs the whole workgroup, so only other workgroups need an order.
                if call == Call::Fence && constant() == FenceScope::Device as u64 {
                    b.fence(Ordering::AcquireRelease);
                }
                return Ok(None);
            }
            _ => self.subgroup(call, instruction)?,
        }))
    }

    fn printf(&mut self, instruction: Value<'c>) {
        let b = self.simd;
        let operands = instruction.operands();
        let vectors: Vec<_> =
            operands[1..].iter().map(|&value| b.natural(&self.operand(value))).collect();
        let buffer = b.alloca(b.i64().array_of(vectors.len() as u64 + 1), 8);
        let pointer = b.pointer(Space::FLAT);
        let signature = || b.void().function(&[pointer, b.i32(), pointer, b.i32()], false);
        let print = b.declare(PRINTF_SYMBOL, Effects::Synchronizes, signature);
        b.for_each_active(self.storage.mask, &[], |lane, _| {
            for (index, &vector) in (0..).zip(&vectors) {
                let wide = crate::abi::printf::widen(b, b.extract_element(vector, lane));
                b.store(wide, b.offset(buffer, b.u64(8 * index)), 8);
            }
            b.call(
                print,
                &[self.frame.printf_formats, operands[0], buffer, b.u32(vectors.len() as u32)],
            );
            Vec::new()
        });
    }
}
