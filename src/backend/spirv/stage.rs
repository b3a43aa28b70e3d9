//! The calls of vertex and fragment shaders, and the variables behind them.
//!
//! Each [`Varying`] is a variable of its own, with numbers of 32 or 64 bits.

use super::emitter::{Emitter, unexpected};
use super::scalar::{Kind, Scalar, U32, U64, operands};
use super::writer::{Writer, ids};
use crate::ir::{BuiltInShape, Discard, Interpolation, Position, Sampling, Slot, StageCall, Value};
use crate::model::{DepthBound, Interface, Number, Stage, Varying};
use crate::{Error, Result};
use rspirv::dr::Operand;
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, GlslStd450Op, Op, StorageClass, Word};

/// The variable of a varying.
#[derive(Clone, Copy)]
struct Port<'w> {
    varying: &'w Varying,
    variable: Word,
    /// The type of one of its numbers, which may be signed.
    number: Word,
    kind: Kind,
}

/// The variables of a graphics stage.
#[derive(Default)]
pub struct Ports<'w> {
    /// By class, slot and blend index: the port, and which of its 32 bits the slot is.
    slots: FxHashMap<(StorageClass, Slot, u32), (Port<'w>, u32)>,
    built_ins: FxHashMap<(StorageClass, BuiltIn), Word>,
    /// The first half of a 64-bit output, until the second follows.
    low_half: Option<Scalar>,
    /// What each output vector of 64-bit numbers holds so far.
    wide_vectors: FxHashMap<Word, Word>,
}

impl<'w> Port<'w> {
    fn declare(w: &Writer, varying: &'w Varying, class: StorageClass, stage: Stage) -> Self {
        let bits = varying.bits.max(32);
        let (kind, number) = match varying.number {
            Number::Float => (Kind::Float(bits), w.ty(Kind::Float(bits))),
            other => (Kind::Int(bits), w.integer_type(bits, other == Number::Signed)),
        };
        let mut ty = w.vector_type(number, varying.components as usize);
        if varying.interpolation == Interpolation::PerVertex && class == StorageClass::Input {
            ty = w.array_type(ty, Some(3));
        }
        let variable = w.variable(class, ty, None);
        w.decorate(variable, Decoration::Location, Some(varying.location.into()));
        for (decoration, number) in
            [(Decoration::Component, varying.component), (Decoration::Index, varying.index)]
        {
            if number != 0 {
                w.decorate(variable, decoration, Some(number.into()));
            }
        }
        if (stage, class) == (Stage::Fragment, StorageClass::Input) {
            decorate_interpolation(w, variable, varying);
        }
        Self { varying, variable, number, kind }
    }

    /// The number that holds some 32 bits, by its place in the vector if there is one.
    fn lane(self, word: u32) -> Option<u32> {
        (self.varying.components > 1).then_some(word / (self.kind.bits() / 32))
    }

    /// Picks 32 bits from a value of the whole vector.
    fn pick(self, w: &Writer, whole: Word, word: u32) -> Scalar {
        let mut id = match self.lane(word) {
            Some(lane) => w.compute(
                Op::CompositeExtract,
                self.number,
                vec![Operand::IdRef(whole), lane.into()],
            ),
            None => whole,
        };
        if self.number != w.ty(self.kind) {
            id = w.compute(Op::Bitcast, w.ty(self.kind), ids(&[id]));
        }
        let number = Scalar { id, kind: self.kind };
        if self.kind.bits() == 64 { w.repack(&[number], U32, 2)[word as usize % 2] } else { number }
    }
}

fn decorate_interpolation(w: &Writer, variable: Word, varying: &Varying) {
    let add = |decoration| w.decorate(variable, decoration, None);
    match varying.interpolation {
        Interpolation::Smooth => {}
        Interpolation::Linear => add(Decoration::NoPerspective),
        Interpolation::Flat => add(Decoration::Flat),
        Interpolation::PerVertex => {
            w.require(Capability::FragmentBarycentricKHR);
            add(Decoration::PerVertexKHR)
        }
    }
    match varying.sampling {
        Sampling::Center => {}
        Sampling::Centroid => add(Decoration::Centroid),
        Sampling::Sample => {
            w.require(Capability::SampleRateShading);
            add(Decoration::Sample)
        }
    }
}

impl<'w, 'c> Emitter<'w, 'c> {
    /// Declares the variables and the modes of a graphics stage.
    pub fn begin_stage(&mut self, interface: &'w Interface) -> Result<()> {
        let w = self.w;
        let sides =
            [(StorageClass::Input, &interface.inputs), (StorageClass::Output, &interface.outputs)];
        for (class, varying) in
            sides.into_iter().flat_map(|(class, all)| all.iter().map(move |it| (class, it)))
        {
            let port = Port::declare(w, varying, class, interface.stage);
            self.keep_invariant(port.variable, class);
            for (word, (location, component)) in (0..).zip(varying.slots()) {
                let key = (class, Slot { location, component }, varying.index);
                self.ports.slots.entry(key).or_insert((port, word));
            }
        }
        if interface.post_depth_coverage {
            w.require(Capability::SampleMaskPostDepthCoverage);
        }
        if interface.full_quads {
            w.require(Capability::QuadControlKHR);
        }
        let modes = [
            (interface.stage == Stage::Fragment, ExecutionMode::OriginUpperLeft),
            (interface.early_tests, ExecutionMode::EarlyFragmentTests),
            (interface.post_depth_coverage, ExecutionMode::PostDepthCoverage),
            (interface.depth == DepthBound::Greater, ExecutionMode::DepthGreater),
            (interface.depth == DepthBound::Less, ExecutionMode::DepthLess),
            (interface.depth == DepthBound::Unchanged, ExecutionMode::DepthUnchanged),
            (interface.full_quads, ExecutionMode::RequireFullQuadsKHR),
            (interface.full_quads, ExecutionMode::QuadDerivativesKHR),
        ];
        modes.into_iter().filter(|&(is_on, _)| is_on).for_each(|(_, mode)| w.add_mode(mode));
        if interface.maximal_reconvergence {
            w.require_reconvergence();
        }
        // What asked for it may have been dead code.
        if interface.per_sample {
            self.read_built_in(BuiltIn::SampleId, 0)?;
        }
        Ok(())
    }

    fn keep_invariant(&self, variable: Word, class: StorageClass) {
        let is_invariant =
            self.memories.reflection.graphics.as_ref().is_some_and(|it| it.invariant);
        if is_invariant && class == StorageClass::Output {
            self.w.decorate(variable, Decoration::Invariant, None);
        }
    }

    pub fn stage_call(
        &mut self,
        call: StageCall<'c>,
        instruction: Value<'c>,
    ) -> Result<Option<Scalar>> {
        let w = self.w;
        let port = |class, slot, index| {
            self.ports
                .slots
                .get(&(class, slot, index))
                .copied()
                .ok_or_else(|| unexpected(instruction))
        };
        let input = |slot| port(StorageClass::Input, slot, 0);
        let read = match call {
            StageCall::Input(slot) => self.read_input(input(slot)?, None, None)?,
            StageCall::InputOfVertex(slot, vertex) => {
                self.read_input(input(slot)?, Some(vertex), None)?
            }
            StageCall::Interpolate(slot, _, at) => self.read_input(input(slot)?, None, Some(at))?,
            StageCall::BuiltIn(built_in, index) => self.read_built_in(built_in, index)?,
            StageCall::Output { slot, index, value } => {
                return self
                    .write_output(port(StorageClass::Output, slot, index)?, value)
                    .map(|()| None);
            }
            StageCall::BuiltInOutput { built_in, index, value } => {
                let (_, pointer, _) = self.built_in_part(StorageClass::Output, built_in, index)?;
                w.perform(Op::Store, ids(&[pointer, self.scalar(value)?.id]));
                return Ok(None);
            }
            StageCall::Derivative { value, axis, fine } => {
                w.require(Capability::DerivativeControl);
                let ops = if fine {
                    [Op::DPdxFine, Op::DPdyFine]
                } else {
                    [Op::DPdxCoarse, Op::DPdyCoarse]
                };
                w.op(ops[axis as usize], Kind::Float(32), &[self.scalar(value)?])
            }
            StageCall::QuadSwap(value, mask) => {
                self.in_quad(Op::GroupNonUniformQuadSwap, value, w.u32(mask - 1))?
            }
            StageCall::QuadBroadcast { value, lane } => {
                let lane = self.scalar(lane)?;
                self.in_quad(Op::GroupNonUniformQuadBroadcast, value, lane)?
            }
            StageCall::Discard(condition, kind) => {
                discard(w, self.scalar(condition)?, kind);
                return Ok(None);
            }
            StageCall::IsHelper => {
                w.require(Capability::DemoteToHelperInvocation);
                w.op(Op::IsHelperInvocationEXT, Kind::Bool, &[])
            }
        };
        // Inputs of different types may lie over each other.
        Ok(Some(w.repack(&[read], Kind::of(instruction.ty()), 1)[0]))
    }

    fn in_quad(&mut self, op: Op, value: Value<'c>, which: Scalar) -> Result<Scalar> {
        let (w, value) = (self.w, self.scalar(value)?);
        Ok(w.op(op, value.kind, &[w.subgroup(Capability::GroupNonUniformQuad), value, which]))
    }

    fn read_input(
        &mut self,
        (port, word): (Port<'w>, u32),
        vertex: Option<u32>,
        position: Option<Position<'c>>,
    ) -> Result<Scalar> {
        let (w, mut pointer) = (self.w, port.variable);
        let ty = w.vector_type(port.number, port.varying.components as usize);
        if let Some(vertex) = vertex {
            let pointer_type = w.pointer_type(StorageClass::Input, ty);
            pointer = w.compute(Op::AccessChain, pointer_type, ids(&[pointer, w.u32(vertex).id]));
        }
        let whole = match position.filter(|&it| it != Position::Fixed(port.varying.sampling)) {
            Some(position) => self.interpolate(ty, pointer, position)?,
            None => w.compute(Op::Load, ty, ids(&[pointer])),
        };
        Ok(port.pick(w, whole, word))
    }

    fn interpolate(&mut self, ty: Word, pointer: Word, position: Position<'c>) -> Result<Word> {
        use GlslStd450Op::*;
        let w = self.w;
        let (function, place) = match position {
            Position::Fixed(Sampling::Centroid) => (InterpolateAtCentroid, None),
            Position::Fixed(Sampling::Sample) => {
                (InterpolateAtSample, Some(self.read_built_in(BuiltIn::SampleId, 0)?.id))
            }
            Position::Fixed(Sampling::Center) => {
                (InterpolateAtOffset, Some(w.compose(&[w.constant(Kind::Float(32), 0); 2])))
            }
            Position::Sample(sample) => (InterpolateAtSample, Some(self.scalar(sample)?.id)),
            Position::Offset([x, y]) => {
                (InterpolateAtOffset, Some(w.compose(&[self.scalar(x)?, self.scalar(y)?])))
            }
        };
        w.require(Capability::InterpolationFunction);
        Ok(w.extended(function, ty, [ids(&[pointer]), ids(place.as_slice())].concat()))
    }

    fn write_output(&mut self, (port, word): (Port<'w>, u32), value: Value<'c>) -> Result<()> {
        let (w, mut value) = (self.w, self.scalar(value)?);
        if port.kind.bits() == 64 {
            let Some(low) = self.ports.low_half.take() else {
                self.ports.low_half = Some(value);
                return Ok(());
            };
            value = w.repack(&[low, value], U64, 1)[0];
        }
        if port.number != w.ty(value.kind) {
            value.id = w.compute(Op::Bitcast, port.number, operands(&[value]));
        }
        // NVIDIA's driver 580 misplaces a store to one 64-bit component of an output.
        if let Some(lane) = port.lane(word).filter(|_| port.kind.bits() == 64) {
            let ty = w.vector_type(port.number, port.varying.components as usize);
            let unset = || w.compute(Op::Undef, ty, Vec::new());
            let whole = self.ports.wide_vectors.entry(port.variable).or_insert_with(unset);
            let parts = [ids(&[value.id, *whole]), vec![lane.into()]].concat();
            *whole = w.compute(Op::CompositeInsert, ty, parts);
            w.perform(Op::Store, ids(&[port.variable, *whole]));
            return Ok(());
        }
        let pointer = part_of(w, StorageClass::Output, port.variable, port.number, port.lane(word));
        w.perform(Op::Store, ids(&[pointer, value.id]));
        Ok(())
    }

    fn read_built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Scalar> {
        let w = self.w;
        let is_barycentric = BuiltInShape::is_barycentric(built_in);
        let (index, sampling) = if is_barycentric { (index % 4, index / 4) } else { (index, 0) };
        let (variable, pointer, kind) = self.built_in_part(StorageClass::Input, built_in, index)?;
        Ok(match Sampling::from_code(sampling).filter(|&it| it != Sampling::Center) {
            Some(sampling) => {
                let ty = w.vector_type(w.ty(kind), 3);
                w.extract(kind, self.interpolate(ty, variable, Position::Fixed(sampling))?, index)
            }
            None if kind == Kind::Bool => w.bits_of(w.load_variable(kind, pointer)).relabel(U32),
            None => w.load_variable(kind, pointer),
        })
    }

    /// The variable of a built-in, a pointer to one of its scalars, and their kind.
    fn built_in_part(
        &mut self,
        class: StorageClass,
        built_in: BuiltIn,
        index: u32,
    ) -> Result<(Word, Word, Kind)> {
        let (w, interface) = (self.w, self.memories.reflection.graphics.as_ref());
        let known = BuiltInShape::of(built_in).zip(interface).filter(|_| !is_of_amd(built_in));
        let (shape, interface) = known.ok_or_else(|| {
            Error::unsupported(format!("the built-in {built_in:?} on the spirv target"))
        })?;
        let kind = if shape.is_bool {
            Kind::Bool
        } else if shape.is_float {
            Kind::Float(32)
        } else {
            U32
        };
        if !self.ports.built_ins.contains_key(&(class, built_in)) {
            let ty = match built_in {
                BuiltIn::ClipDistance => w.array_type(w.ty(kind), Some(interface.clip_distances)),
                BuiltIn::CullDistance => w.array_type(w.ty(kind), Some(interface.cull_distances)),
                _ if shape.is_array => w.array_type(w.ty(kind), Some(shape.count)),
                _ => w.vector_type(w.ty(kind), shape.count as usize),
            };
            let variable = self.built_in_variable(class, built_in, ty, kind == U32);
            self.keep_invariant(variable, class);
            require_built_in(w, built_in, interface.stage);
            self.ports.built_ins.insert((class, built_in), variable);
        }
        let variable = self.ports.built_ins[&(class, built_in)];
        let index = (shape.is_array || shape.count > 1).then_some(index);
        Ok((variable, part_of(w, class, variable, w.ty(kind), index), kind))
    }
}

fn part_of(w: &Writer, class: StorageClass, variable: Word, ty: Word, index: Option<u32>) -> Word {
    let step = |index| {
        w.compute(Op::AccessChain, w.pointer_type(class, ty), ids(&[variable, w.u32(index).id]))
    };
    index.map_or(variable, step)
}

fn is_of_amd(built_in: BuiltIn) -> bool {
    (BuiltIn::BaryCoordNoPerspAMD as u32..=BuiltIn::BaryCoordPullModelAMD as u32)
        .contains(&(built_in as u32))
}

fn require_built_in(w: &Writer, built_in: BuiltIn, stage: Stage) {
    use BuiltIn::*;
    w.require(match built_in {
        BaseVertex | BaseInstance | DrawIndex => Capability::DrawParameters,
        ViewIndex => Capability::MultiView,
        Layer if stage == Stage::Vertex => Capability::ShaderLayer,
        ViewportIndex if stage == Stage::Vertex => Capability::ShaderViewportIndex,
        ViewportIndex => Capability::MultiViewport,
        Layer | PrimitiveId => Capability::Geometry,
        ClipDistance => Capability::ClipDistance,
        CullDistance => Capability::CullDistance,
        SampleId | SamplePosition => Capability::SampleRateShading,
        PrimitiveShadingRateKHR | ShadingRateKHR => Capability::FragmentShadingRateKHR,
        FullyCoveredEXT => Capability::FragmentFullyCoveredEXT,
        BaryCoordKHR | BaryCoordNoPerspKHR => Capability::FragmentBarycentricKHR,
        FragStencilRefEXT => Capability::StencilExportEXT,
        _ => Capability::Shader,
    });
    match built_in {
        FragDepth => w.add_mode(ExecutionMode::DepthReplacing),
        FragStencilRefEXT => w.add_mode(ExecutionMode::StencilRefReplacingEXT),
        _ => {}
    }
}

/// A selection of its own, since two of the instructions end a block.
fn discard(w: &Writer, condition: Scalar, kind: Discard) {
    let [inside, merge] = [w.id(), w.id()];
    w.begin_selection(condition.id, [inside, merge], merge);
    w.begin_block(inside);
    match kind {
        Discard::Kill | Discard::KillAsHelper => w.perform(Op::Kill, Vec::new()),
        Discard::Terminate => {
            w.require_extension("SPV_KHR_terminate_invocation");
            w.perform(Op::TerminateInvocation, Vec::new())
        }
        Discard::Demote => {
            w.require(Capability::DemoteToHelperInvocation);
            w.perform(Op::DemoteToHelperInvocation, Vec::new());
            w.perform(Op::Branch, ids(&[merge]))
        }
    }
    w.begin_block(merge);
}
