//! The fragment shader: its built-ins, its quads, and discarding.
//!
//! LLVM turns the helper lanes on for all that a `wqm` call or an implicit sample depends on, and off
//! for stores and exports.

use super::varyings::{self, Packing};
use super::{Registers, export, helpers, registers};
use crate::Result;
use crate::backend::amdgpu::calls::{Lowering, malformed};
use crate::backend::amdgpu::inputs::{Input, Pixel};
use crate::backend::common::dwords::map_dwords;
use crate::ir::{Function, Interpolation, Sampling, StageCall, Type, Value};
use crate::model::Interface;
use spirv::BuiltIn;

/// The first bit and the width of each field of [`Pixel::Ancillary`].
mod ancillary {
    pub const RATE_X: (u32, u32) = (2, 2);
    pub const RATE_Y: (u32, u32) = (4, 2);
    pub const SAMPLE: (u32, u32) = (8, 4);
    pub const LAYER: (u32, u32) = (16, 13);
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn fragment_stage(
        &mut self,
        function: Function<'c>,
        interface: &Interface,
    ) -> Result<Registers> {
        let (b, calls) = (self.b, StageCall::all_in(function));
        let reads = calls.iter().filter_map(|&(call, _)| varyings::read_by(call)).collect();
        let packing = Packing::new(&reads, &self.plan.around.partner)?;
        let mut discards = false;
        for (_, instruction) in calls {
            // An operand may have been replaced by now.
            let Some(call) = StageCall::of(instruction) else { continue };
            let ty = instruction.ty();
            b.move_before(instruction);
            instruction.replace_with(match varyings::as_location(call) {
                StageCall::Output { .. } | StageCall::BuiltInOutput { .. } => continue,
                StageCall::Discard(condition, kind) => {
                    let name =
                        if kind.keeps_helper() { "amdgcn.wqm.demote" } else { "amdgcn.kill" };
                    b.call_intrinsic(name, &[], &[b.not(condition)]);
                    instruction.erase();
                    discards = true;
                    continue;
                }
                StageCall::BuiltIn(which, index) => self.built_in(which, index, ty, interface)?,
                StageCall::Derivative { value, axis, fine } => self.derivative(value, axis, fine),
                StageCall::QuadSwap(value, mask) => {
                    self.with_helpers(self.in_quad(value, |lane| lane ^ mask))
                }
                StageCall::QuadBroadcast { value, lane } => self.quad_broadcast(value, lane),
                StageCall::IsHelper => b.not(b.call_intrinsic("amdgcn.live.mask", &[], &[])),
                varying => self.varying(varying, ty, &packing)?,
            });
        }
        let outputs = export::take_outputs(function);
        let exports = export::end_of(function).map(|end| {
            b.move_before(end);
            self.export_fragment(&outputs, interface, discards)
        });
        let exports = exports.transpose()?.unwrap_or_default().or_placeholder(discards);
        let uses = registers::FragmentUses {
            discards,
            provoking_vertices: self.inputs.is_read(Input::ProvokingVertices),
            coverage: self.inputs.is_read(Input::Pixel(Pixel::Coverage)),
            per_sample: self.runs_per_sample(interface),
        };
        Ok(registers::of_fragment(self.plan, interface, packing, &exports, &uses))
    }

    fn runs_per_sample(&self, interface: &Interface) -> bool {
        interface.per_sample || self.state().sample_shading
    }

    pub(super) fn pixel(&mut self, input: Pixel) -> Value<'c> {
        self.inputs.read(self.b, Input::Pixel(input))
    }

    fn ancillary(&mut self, (first, bits): (u32, u32)) -> Value<'c> {
        let dword = self.pixel(Pixel::Ancillary);
        self.b.bit_field(dword, first, bits)
    }

    fn built_in(
        &mut self,
        built_in: BuiltIn,
        index: u32,
        ty: Type<'c>,
        interface: &Interface,
    ) -> Result<Value<'c>> {
        use Interpolation::{Linear, Smooth};
        use Sampling::{Center, Centroid, Sample};
        let b = self.b;
        let axis = [Pixel::X, Pixel::Y, Pixel::Z, Pixel::W][index as usize % 4];
        let sampling = || Sampling::from_code(index / 4).ok_or_else(|| malformed("sampling"));
        let value = match built_in {
            BuiltIn::FragCoord if axis == Pixel::W => b.math("amdgcn.rcp", &[self.pixel(axis)]),
            BuiltIn::FragCoord => self.pixel(axis),
            // A shader that asks runs for each sample, and has that sample's position.
            BuiltIn::SamplePosition => b.math("amdgcn.fract", &[self.pixel(axis)]),
            BuiltIn::FrontFacing => b.zext(b.is_nonzero(self.pixel(Pixel::FrontFace)), b.i32()),
            BuiltIn::SampleId => self.ancillary(ancillary::SAMPLE),
            BuiltIn::SampleMask if index > 0 => b.u32(0),
            BuiltIn::SampleMask => self.sample_mask(interface),
            BuiltIn::Layer => self.ancillary(ancillary::LAYER),
            BuiltIn::ViewIndex => self.view_index(),
            BuiltIn::HelperInvocation => {
                b.zext(b.not(b.call_intrinsic("amdgcn.ps.live", &[], &[])), b.i32())
            }
            BuiltIn::ShadingRateKHR if self.plan.gpu.shading_rate_shifts().is_some() => {
                let [x, y] = [ancillary::RATE_X, ancillary::RATE_Y]
                    .map(|field| b.zext(b.equal(self.ancillary(field), b.u32(1)), b.i32()));
                b.or(b.shl(x, b.u32(2)), y)
            }
            BuiltIn::BaryCoordKHR => self.barycentric(Smooth, sampling()?, index % 4)?,
            BuiltIn::BaryCoordNoPerspKHR => self.barycentric(Linear, sampling()?, index % 4)?,
            BuiltIn::BaryCoordSmoothAMD => self.barycentric(Smooth, Center, index + 1)?,
            BuiltIn::BaryCoordSmoothCentroidAMD => self.barycentric(Smooth, Centroid, index + 1)?,
            BuiltIn::BaryCoordSmoothSampleAMD => self.barycentric(Smooth, Sample, index + 1)?,
            BuiltIn::BaryCoordNoPerspAMD => self.barycentric(Linear, Center, index + 1)?,
            BuiltIn::BaryCoordNoPerspCentroidAMD => {
                self.barycentric(Linear, Centroid, index + 1)?
            }
            BuiltIn::BaryCoordNoPerspSampleAMD => self.barycentric(Linear, Sample, index + 1)?,
            BuiltIn::BaryCoordPullModelAMD => b.lane(self.pixel(Pixel::PullModel), index % 3),
            other => return Err(self.lacks(other)),
        };
        Ok(b.bitcast(value, ty))
    }

    /// The hardware gives the coverage of the whole pixel, also to the run for one of its samples.
    fn sample_mask(&mut self, interface: &Interface) -> Value<'c> {
        let (b, state, coverage) = (self.b, self.state(), self.pixel(Pixel::Coverage));
        if !self.runs_per_sample(interface) {
            return coverage;
        }
        let runs = if interface.per_sample { 0 } else { state.shaded_samples };
        let of_first_run = (0..state.samples.min(32)).filter(|&it| it.checked_rem(runs) == Some(0));
        let samples = of_first_run.fold(1, |mask, sample| mask | 1 << sample);
        b.and(coverage, b.shl(b.u32(samples), self.ancillary(ancillary::SAMPLE)))
    }

    /// A fine derivative is taken in the lane's own row or column, a coarse one in the first.
    pub(super) fn derivative(&self, value: Value<'c>, axis: u32, is_fine: bool) -> Value<'c> {
        let step = 1 << axis;
        let first = |lane: u32| if is_fine { lane & !step } else { 0 };
        let (from, to) = (self.in_quad(value, first), self.in_quad(value, |it| first(it) | step));
        self.with_helpers(self.b.fsub(to, from))
    }

    fn quad_broadcast(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        let (b, of) = (self.b, |lane| self.with_helpers(self.in_quad(value, |_| lane)));
        match lane.as_u64() {
            Some(lane) => of(lane as u32 % 4),
            None => (1..4).fold(of(0), |rest, it| b.select(b.equal(lane, b.u32(it)), of(it), rest)),
        }
    }

    /// Has the helper lanes compute `value` too.
    fn with_helpers(&self, value: Value<'c>) -> Value<'c> {
        let wqm = |value| self.b.math("amdgcn.wqm", &[value]);
        if value.ty().bits() == 32 { wqm(value) } else { map_dwords(self.b, value, wqm) }
    }

    /// The result of a subgroup operation. LLVM would have helpers take part only in those that a
    /// derivative depends on, and so let two operations disagree about who is there.
    pub fn of_whole_subgroup(&self, value: Value<'c>) -> Value<'c> {
        if helpers::are_needed(self.reflection) { self.with_helpers(value) } else { value }
    }
}
