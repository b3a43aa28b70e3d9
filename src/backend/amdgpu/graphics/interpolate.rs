//! A fragment shader's varyings.
//!
//! The hardware gives each attribute as its value at the first vertex and the differences to the
//! other two. It gives the *weights* of those two, `i` and `j`, for the pixel.

use super::varyings::{self, Packing};
use crate::Result;
use crate::backend::amdgpu::calls::{Lowering, malformed};
use crate::backend::amdgpu::inputs::{Input, Pixel};
use crate::ir::{IntPredicate, Interpolation, Position, Sampling, StageCall, Type, Value};

/// Where the global table has the descriptor of the samples' offsets from the centre.
const SAMPLE_OFFSETS_DWORD: u32 = 48;
const SAMPLE_BYTES: u32 = 16;
/// That table has so many entries for each power of two.
const SAMPLES_IN_PATTERN: u32 = 16;

type Weights<'c> = [Value<'c>; 2];

impl<'c> Lowering<'_, 'c> {
    pub(super) fn varying(
        &mut self,
        call: StageCall<'c>,
        ty: Type<'c>,
        packing: &Packing,
    ) -> Result<Value<'c>> {
        let b = self.b;
        let place = varyings::read_by(call).and_then(|read| packing.places.get(&read));
        let &(attribute, channel) = place.ok_or_else(|| malformed("varying"))?;
        let place = [b.u32(channel), b.u32(attribute), self.inputs.read(b, Input::PrimitiveMask)];
        let value = match varyings::as_location(call) {
            StageCall::Interpolate(_, mode, position) => {
                let weights = self.weights(mode, position);
                self.interpolate(place, weights)
            }
            StageCall::InputOfVertex(_, vertex) => {
                let corners = [0, 1, 2].map(|corner| self.corner_value(place, corner));
                self.of_vertex(corners, vertex)?
            }
            _ => self.corner_value(place, 0),
        };
        Ok(b.bitcast(value, ty))
    }

    fn interpolate(&self, place: [Value<'c>; 3], [i, j]: Weights<'c>) -> Value<'c> {
        let call = |name, arguments: &[Value<'c>]| self.b.call_intrinsic(name, &[], arguments);
        if !self.plan.gpu.has_attribute_ring() {
            let partial = call("amdgcn.interp.p1", &[&[i], &place[..]].concat());
            return call("amdgcn.interp.p2", &[&[partial, j], &place[..]].concat());
        }
        let in_quad = call("amdgcn.lds.param.load", &place);
        let partial = call("amdgcn.interp.inreg.p10", &[in_quad, i, in_quad]);
        call("amdgcn.interp.inreg.p2", &[in_quad, j, partial])
    }

    /// One of the three numbers of an attribute, as it is.
    fn corner_value(&self, place: [Value<'c>; 3], corner: u32) -> Value<'c> {
        let b = self.b;
        if !self.plan.gpu.has_attribute_ring() {
            let which = b.u32((corner + 2) % 3);
            return b.call_intrinsic("amdgcn.interp.mov", &[], &[&[which], &place[..]].concat());
        }
        let in_quad = b.call_intrinsic("amdgcn.lds.param.load", &[], &place);
        // This reads idle lanes too. DPP would need them on, and then a register that nothing else
        // may use for each result.
        let sources = [0x4444_0000, 0xcccc_8888].map(|first| b.u32(first + corner * 0x1111_1111));
        let arguments =
            [&[b.f32().poison(), in_quad], &sources[..], &[b.flag(true), b.flag(false)]];
        b.math("amdgcn.permlane16", &arguments.concat())
    }

    /// Picks for one of Vulkan's vertices. The hardware may have turned the triangle around.
    pub(super) fn of_vertex(&mut self, corners: [Value<'c>; 3], vertex: u32) -> Result<Value<'c>> {
        let (b, turned) = (self.b, |turn: u32| corners[((vertex + turn) % 3) as usize]);
        if self.state().topology.vertices() < 3 {
            return Ok(turned(0));
        }
        if !self.plan.gpu.reports_provoking_vertices() {
            return Err(self.lacks(spirv::BuiltIn::BaryCoordKHR));
        }
        let first_bit = b.shl(b.lshr(self.lane(), b.u32(2)), b.u32(1));
        let turn =
            b.and(b.lshr(self.inputs.read(b, Input::ProvokingVertices), first_bit), b.u32(3));
        let is = |count| b.equal(turn, b.u32(count));
        Ok(b.select(is(1), turned(1), b.select(is(2), turned(2), turned(0))))
    }

    /// The weight of one of Vulkan's vertices.
    pub(super) fn barycentric(
        &mut self,
        mode: Interpolation,
        sampling: Sampling,
        vertex: u32,
    ) -> Result<Value<'c>> {
        let (b, [i, j]) = (self.b, self.weights(mode, Position::Fixed(sampling)));
        let (zero, one) = (b.f32().zero(), b.f32().float(1.0));
        let first = b.fsub(b.fsub(one, i), j);
        let corners = match self.state().topology.vertices() {
            1 => [one, zero, zero],
            2 => [first, b.fadd(i, j), zero],
            _ => [first, i, j],
        };
        self.of_vertex(corners, vertex)
    }

    fn weights(&mut self, mode: Interpolation, position: Position<'c>) -> Weights<'c> {
        let (b, state) = (self.b, self.state());
        let is_per_sample = state.sample_shading && state.samples > 1;
        match position {
            Position::Fixed(_) if is_per_sample => self.given_weights(mode, Sampling::Sample),
            Position::Fixed(Sampling::Centroid) => {
                // The hardware leaves them out for a wave whose pixels are all covered.
                let mask = self.inputs.read(b, Input::PrimitiveMask);
                let is_covered = b.icmp(IntPredicate::SLT, mask, b.u32(0));
                let [center, centroid] =
                    [Sampling::Center, Sampling::Centroid].map(|it| self.given_weights(mode, it));
                [0, 1].map(|axis| b.select(is_covered, center[axis], centroid[axis]))
            }
            Position::Fixed(sampling) => self.given_weights(mode, sampling),
            Position::Sample(_) if state.samples <= 1 => self.given_weights(mode, Sampling::Center),
            Position::Sample(sample) => {
                let offset = self.sample_offset(sample);
                self.weights_at(mode, offset)
            }
            Position::Offset(offset) => self.weights_at(mode, offset),
        }
    }

    fn given_weights(&mut self, mode: Interpolation, sampling: Sampling) -> Weights<'c> {
        let input = match (mode == Interpolation::Linear, sampling) {
            (false, Sampling::Sample) => Pixel::SmoothSample,
            (false, Sampling::Center) => Pixel::SmoothCenter,
            (false, Sampling::Centroid) => Pixel::SmoothCentroid,
            (true, Sampling::Sample) => Pixel::LinearSample,
            (true, Sampling::Center) => Pixel::LinearCenter,
            (true, Sampling::Centroid) => Pixel::LinearCentroid,
        };
        let pair = self.pixel(input);
        [0, 1].map(|axis| self.b.lane(pair, axis))
    }

    fn sample_offset(&mut self, sample: Value<'c>) -> [Value<'c>; 2] {
        let (b, state) = (self.b, self.state());
        let usual = state.samples.ilog2() * SAMPLES_IN_PATTERN;
        let pattern = if state.sample_pattern == 0 { usual } else { state.sample_pattern };
        let entry = b.add(b.and(sample, b.u32(state.samples - 1)), b.u32(pattern));
        let table = self.driver_buffer(SAMPLE_OFFSETS_DWORD);
        let arguments = [table, b.mul(entry, b.u32(SAMPLE_BYTES)), b.u32(0), b.u32(0)];
        let offset = b.call_intrinsic("amdgcn.raw.buffer.load", &[b.f32().vector(2)], &arguments);
        offset.set_metadata("invariant.load", b.metadata_node(&[]));
        [0, 1].map(|axis| b.lane(offset, axis))
    }

    /// Moves along what is linear on the screen: with perspective, `i / w`, `j / w` and `1 / w`.
    fn weights_at(&mut self, mode: Interpolation, offset: [Value<'c>; 2]) -> Weights<'c> {
        let b = self.b;
        let input =
            if mode == Interpolation::Linear { Pixel::LinearCenter } else { Pixel::PullModel };
        // The call may stand where part of its quad is idle, so the slopes are taken at the start.
        let call = b.freeze(b.i32().poison());
        self.inputs.enter_prologue(b);
        let centre = self.pixel(input);
        let plane = |at| (at, [0, 1].map(|axis| self.derivative(at, axis, true)));
        let planes = Vec::from_iter(b.lanes(centre).into_iter().map(plane));
        b.move_before(call);
        let moved =
            Vec::from_iter(planes.into_iter().map(|(centre, slopes): (_, [Value<'c>; 2])| {
                let step = |sum, axis: usize| b.math("fmuladd", &[slopes[axis], offset[axis], sum]);
                step(step(centre, 0), 1)
            }));
        let w = moved.get(2).map(|&inverse| b.math("amdgcn.rcp", &[inverse]));
        [0, 1].map(|axis| w.map_or(moved[axis], |w| b.fmul(moved[axis], w)))
    }
}
