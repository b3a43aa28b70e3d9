//! The vertex shader, as a primitive shader that passes its primitives through (NGG).
//!
//! The waves of a group share its vertices and its primitives, and a lane has at most one of each. It
//! exports its primitive as it got it, and then runs the shader for its vertex.

use super::export::{self, Channels, Export, target};
use super::varyings::{self, Parameter, Partner};
use super::{GROUP_THREADS, Registers, registers};
use crate::backend::amdgpu::calls::{Lowering, malformed};
use crate::backend::amdgpu::inputs::Input;
use crate::ir::{Builder, Function, IntPredicate, Opcode, Ordering, Slot, Space, StageCall, Value};
use crate::model::Interface;
use crate::{Error, Result};
use spirv::BuiltIn;
use std::collections::BTreeMap;

/// The counts of the whole group: vertices from bit 12, primitives from bit 22.
const GROUP_COUNTS: Input = Input::System(2);
/// The wave's vertices from bit 0, its primitives from bit 8, and its place in the group from bit 24.
const WAVE_COUNTS: Input = Input::System(3);
/// The group's place in the attribute ring, in units of 512 bytes.
const RING_OFFSET: Input = Input::System(5);
/// The threads that have the primitive's vertices.
const PRIMITIVE: Input = Input::Vertex(0);

/// Where the global table has the descriptor of the attribute ring.
const RING_DWORD: u32 = 44;
const STRIDE_BITS: u32 = 0x3fff << 16;
const PARAMETER_BYTES: u32 = 16;

/// The message that asks for room for a group's exports.
const ALLOCATE: u32 = 9;

const MAX_DISTANCES: usize = 8;

/// What a vertex hands on, beside its position.
#[derive(Default)]
pub struct Outputs {
    pub point_size: bool,
    pub layer: bool,
    pub viewport: bool,
    pub shading_rate: bool,
    pub clip_distances: usize,
    pub cull_distances: usize,
    pub primitive_id: bool,
    pub parameters: Vec<Parameter>,
}

impl Outputs {
    /// Whether there is a vector for the point size, the shading rate, the layer and the viewport.
    pub fn has_miscellany(&self) -> bool {
        self.point_size || self.layer || self.viewport || self.shading_rate
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn vertex_stage(
        &mut self,
        function: Function<'c>,
        interface: &Interface,
    ) -> Result<Registers> {
        let b = self.b;
        let parameters = match &self.plan.around.partner {
            Partner::Reads(parameters) => parameters.clone(),
            _ => {
                let calls = StageCall::all_in(function).into_iter();
                varyings::by_location(calls.filter_map(|it| Some(varyings::written_by(it.0)?.0)))?
            }
        };
        let id_slot = varyings::slot_of(BuiltIn::PrimitiveId, 0);
        let primitive_id = parameters.as_flattened().contains(&Some(id_slot));
        let mut summary = Outputs { primitive_id, parameters, ..Outputs::default() };

        let [start, shader] = self.inputs.part_prologue().ok_or_else(|| malformed("prologue"))?;
        let (end, exit) = (export::end_of(function), function.append_block());
        Builder::at_end(exit).ret(None);
        b.move_to_end(start);
        let (has_vertex, id) = self.pass_primitives(primitive_id);
        b.branch(has_vertex, shader, exit);
        b.move_to_start(shader);
        self.read_vertex_inputs(function)?;

        let outputs = export::take_outputs(function);
        if let Some(end) = end {
            b.move_before(end);
            let mut values =
                BTreeMap::from_iter(outputs.iter().copied().filter_map(varyings::written_by));
            values.extend(id.map(|id| (id_slot, id)));
            let positions = self.positions(&outputs, &mut summary)?;
            self.export_vertex(&positions, &summary.parameters, &values, interface.writes_memory);
            b.jump(exit);
            end.erase();
        }
        let reads_instance = self.inputs.is_read(Input::Vertex(self.plan.gpu.instance_id_vgpr()));
        Ok(registers::of_vertex(self.plan, &summary, reads_instance))
    }

    /// What comes before the shader. Gives whether the lane has a vertex, and perhaps the id of the
    /// primitive that the vertex provokes.
    fn pass_primitives(&mut self, needs_id: bool) -> (Value<'c>, Option<Value<'c>>) {
        let (b, gpu) = (self.b, self.plan.gpu);
        b.call_intrinsic("amdgcn.init.exec", &[], &[b.i64().ones()]);
        // PAL's indirect draws write both.
        for input in [Input::BaseVertex, Input::BaseInstance] {
            self.inputs.read(b, input);
        }
        let (counts, lane) = (self.inputs.read(b, WAVE_COUNTS), self.lane());
        let [has_vertex, has_primitive] =
            [0, 8].map(|first| b.icmp(IntPredicate::ULT, lane, b.bit_field(counts, first, 8)));
        let id = needs_id.then(|| self.deal_primitive_ids(has_primitive));
        if gpu.needs_export_room() {
            if gpu.has_allocation_hazard() && !needs_id {
                b.call_intrinsic("amdgcn.s.barrier", &[], &[]);
            }
            let group = self.inputs.read(b, GROUP_COUNTS);
            b.only_if(b.equal(b.bit_field(counts, 24, 4), b.u32(0)), || {
                let primitives = b.shl(b.bit_field(group, 22, 9), b.u32(12));
                let room = b.or(primitives, b.bit_field(group, 12, 9));
                b.call_intrinsic("amdgcn.s.sendmsg", &[], &[b.u32(ALLOCATE), room]);
            });
        }
        let primitive = [Some(self.inputs.read(b, PRIMITIVE)), None, None, None];
        b.only_if(has_primitive, || Export::new(target::PRIMITIVE, primitive).build(b, true));
        (has_vertex, id)
    }

    /// Each primitive leaves its id in LDS for its provoking vertex, which is then its own.
    fn deal_primitive_ids(&mut self, has_primitive: Value<'c>) -> Value<'c> {
        let (b, gpu, state) = (self.b, self.plan.gpu, self.state());
        let bytes = b.i8().array_of(u64::from(GROUP_THREADS) * 4).poison();
        let ids = b.add_global("primitive.ids", bytes, Space::WORKGROUP, 4);
        let of_thread = |thread| b.offset(ids, b.mul(thread, b.u32(4)));
        let corner = if state.provoking_last { state.topology.vertices() - 1 } else { 0 };
        let (primitive, bits) = (self.inputs.read(b, PRIMITIVE), gpu.corner_bits());
        let id = self.inputs.read(b, Input::Vertex(gpu.primitive_id_vgpr()));
        b.only_if(has_primitive, || {
            b.store(id, of_thread(b.bit_field(primitive, corner * (bits + 1), bits)), 4);
        });
        b.fence(Ordering::Release).set_sync_scope("workgroup");
        b.call_intrinsic("amdgcn.s.barrier", &[], &[]);
        b.fence(Ordering::Acquire).set_sync_scope("workgroup");
        b.load(b.i32(), of_thread(self.thread()), 4)
    }

    /// The lane's place in its group.
    fn thread(&mut self) -> Value<'c> {
        let b = self.b;
        let wave = b.bit_field(self.inputs.read(b, WAVE_COUNTS), 24, 4);
        b.add(b.mul(wave, b.u32(self.plan.wave_size)), self.lane())
    }

    /// Fetches the attributes where the builder stands.
    fn read_vertex_inputs(&mut self, function: Function<'c>) -> Result<()> {
        let (b, calls) = (self.b, StageCall::all_in(function));
        let attribute = |&(call, instruction)| match call {
            StageCall::Input(slot) => Some((slot, instruction)),
            _ => None,
        };
        self.fetch(&Vec::from_iter(calls.iter().filter_map(attribute)))?;
        for (call, instruction) in calls {
            let built_in = match call {
                StageCall::BuiltIn(built_in, _) => built_in,
                StageCall::Input(_)
                | StageCall::Output { .. }
                | StageCall::BuiltInOutput { .. } => {
                    continue;
                }
                _ => return Err(malformed("call of a fragment shader")),
            };
            b.move_before(instruction);
            instruction.replace_with(match built_in {
                BuiltIn::VertexIndex => self.vertex_index(),
                BuiltIn::InstanceIndex => self.instance_index(1),
                BuiltIn::BaseVertex => self.inputs.read(b, Input::BaseVertex),
                BuiltIn::BaseInstance => self.inputs.read(b, Input::BaseInstance),
                BuiltIn::DrawIndex => self.inputs.read(b, Input::DrawIndex),
                BuiltIn::ViewIndex => self.view_index(),
                other => return Err(self.lacks(other)),
            });
        }
        Ok(())
    }

    pub(super) fn vertex_index(&mut self) -> Value<'c> {
        let (b, id) = (self.b, Input::Vertex(self.plan.gpu.vertex_id_vgpr()));
        b.add(self.inputs.read(b, id), self.inputs.read(b, Input::BaseVertex))
    }

    /// The index of the element that `divisor` instances share. 0 is all of them.
    pub(super) fn instance_index(&mut self, divisor: u32) -> Value<'c> {
        let (b, base) = (self.b, self.inputs.read(self.b, Input::BaseInstance));
        if divisor == 0 {
            return base;
        }
        let id = self.inputs.read(b, Input::Vertex(self.plan.gpu.instance_id_vgpr()));
        b.add(b.with_constant(Opcode::UDiv, id, divisor.into()), base)
    }

    /// The vectors for the rasteriser. Notes in `summary` what they hold.
    fn positions(
        &mut self,
        outputs: &[StageCall<'c>],
        summary: &mut Outputs,
    ) -> Result<Vec<Export<'c>>> {
        let b = self.b;
        let mut position = [0.0, 0.0, 0.0, 1.0].map(|axis| Some(b.f32().float(axis)));
        for (axis, value) in export::elements(outputs, BuiltIn::Position) {
            position[axis as usize % 4] = Some(value);
        }

        let written = |built_in| export::written(outputs, built_in);
        let rate = written(BuiltIn::PrimitiveShadingRateKHR);
        let rate = rate.map(|rate| self.hardware_shading_rate(rate)).transpose()?;
        let layer = self.state().multiview.then(|| self.view_index()).or(written(BuiltIn::Layer));
        let viewport = written(BuiltIn::ViewportIndex).map(|index| b.shl(index, b.u32(16)));
        let surface = layer.into_iter().chain(viewport).reduce(|low, high| b.or(low, high));
        let miscellany = [written(BuiltIn::PointSize), rate, surface, None];
        (summary.point_size, summary.shading_rate) = (miscellany[0].is_some(), rate.is_some());
        (summary.layer, summary.viewport) = (layer.is_some(), viewport.is_some());

        // A plane that was never written clips nothing, and the order of the others does not matter.
        let [clip, cull] = [BuiltIn::ClipDistance, BuiltIn::CullDistance]
            .map(|built_in| export::elements(outputs, built_in));
        (summary.clip_distances, summary.cull_distances) = (clip.len(), cull.len());
        let distances = [clip, cull].concat();
        if distances.len() > MAX_DISTANCES {
            let what = format!("the need for {} clip and cull distances", distances.len());
            return Err(Error::Limit { what, limit: MAX_DISTANCES as u64 });
        }

        let mut vectors = vec![position];
        vectors.extend(summary.has_miscellany().then_some(miscellany));
        let vector = |four: &[(u32, _)]| std::array::from_fn(|at| Some(four.get(at)?.1));
        vectors.extend(distances.chunks(4).map(vector));
        Ok((target::POSITION..).zip(vectors).map(|(to, it)| Export::new(to, it)).collect())
    }

    /// Vulkan has the logarithm of the width in bits 3:2, and that of the height in bits 1:0.
    fn hardware_shading_rate(&self, rate: Value<'c>) -> Result<Value<'c>> {
        let (b, gpu) = (self.b, self.plan.gpu);
        let shifts = gpu.shading_rate_shifts();
        let shifts = shifts.ok_or_else(|| self.lacks(BuiltIn::PrimitiveShadingRateKHR))?;
        let [x, y] = [2, 0].map(|first| b.zext(b.is_nonzero(b.bit_field(rate, first, 2)), b.i32()));
        Ok(b.or(b.shl(x, b.u32(shifts[0])), b.shl(y, b.u32(shifts[1]))))
    }

    fn export_vertex(
        &mut self,
        positions: &[Export<'c>],
        parameters: &[Parameter],
        values: &BTreeMap<Slot, Value<'c>>,
        writes_memory: bool,
    ) {
        let (b, gpu) = (self.b, self.plan.gpu);
        let channels = |slots: &Parameter| slots.map(|slot| values.get(&slot?).copied());
        let parameters = Vec::from_iter(parameters.iter().map(channels));
        let stores_first = gpu.has_attribute_order_bug() && !parameters.is_empty();
        if stores_first {
            self.store_parameters(&parameters);
        }
        // The last position may start fragments, which must see these stores.
        if stores_first || writes_memory {
            b.fence(Ordering::Release).set_sync_scope("agent");
        }
        export::build_all(b, positions);
        if !gpu.has_attribute_ring() {
            let exports = (target::PARAMETER..).zip(parameters);
            exports.for_each(|(to, channels)| Export::new(to, channels).build(b, false));
        } else if !stores_first && !parameters.is_empty() {
            self.store_parameters(&parameters);
        }
    }

    /// Whole vectors fill the ring's cache lines, so that nothing is read back.
    fn store_parameters(&mut self, parameters: &[Channels<'c>]) {
        let b = self.b;
        let mut ring = self.driver_buffer(RING_DWORD);
        if parameters.len() > 1 {
            let stride = (parameters.len() as u32 * PARAMETER_BYTES) << 16;
            let dword = b.or(b.and(b.lane(ring, 1), b.u32(!STRIDE_BITS)), b.u32(stride));
            ring = b.insert_element(ring, dword, b.u32(1));
        }
        let start = b.shl(b.bit_field(self.inputs.read(b, RING_OFFSET), 0, 15), b.u32(9));
        let (thread, policy) = (self.thread(), b.u32(self.plan.gpu.attribute_store_policy()));
        for (index, channels) in (0..).zip(parameters) {
            let float = |channel: Option<_>| b.bitcast(channel.unwrap_or(b.f32().undef()), b.f32());
            let (vector, offset) = (b.vector(&channels.map(float)), b.u32(index * PARAMETER_BYTES));
            b.math("amdgcn.struct.buffer.store", &[vector, ring, thread, offset, start, policy]);
        }
    }
}
