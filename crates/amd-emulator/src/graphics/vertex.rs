//! The vertex stage, as NGG's pass-through mode runs it: the start state of its waves, and what the
//! hardware makes of their exports.

use super::assembly::{Group, Limits, Shape};
use super::clip::Clipping;
use super::{program, require};
use crate::pal::{Binary, Node};
use crate::ports::Target;
use crate::program::{Code, Program, Stage};
use crate::wave::{GARBAGE, Wave, first_lanes, lanes};
use crate::{Error, Generation, Heap, Memory};
use std::rc::Rc;

const MAX_THREADS: usize = 256;
const FIRST_USER_SGPR: usize = 8;
const FOUR_COMPONENTS: u32 = 4;
const NULL_PRIMITIVE: u32 = 1 << 31;

/// The ring has one parameter of this many vertices together, and then their next.
const RING_BLOCK: usize = 32;
const RING_BLOCK_BYTES: usize = 16 * RING_BLOCK;
/// Where a group's part of the ring starts, in such blocks. No other part is mapped.
const RING_START: u32 = 0x4321;

/// What a vertex has exported.
pub struct Vertex {
    pub position: [f32; 4],
    pub point_size: f32,
    pub layer: u32,
    /// Clip distances, then cull distances.
    pub distances: [f32; 8],
    pub parameters: Vec<[u32; 4]>,
}

/// The exports of one thread.
#[derive(Clone)]
struct Thread {
    primitive: u32,
    positions: Vec<[u32; 4]>,
    parameters: Vec<[u32; 4]>,
}

pub struct VertexStage {
    program: Program,
    pub limits: Limits,
    pub clipping: Clipping,
    shape_name: String,
    /// Whether the first wave must ask for room for the group's exports.
    requests_room: bool,
    has_instance_id: bool,
    has_primitive_id: bool,
    /// Which are exported after the position: the vector of point size and layer, and two of distances.
    extra_positions: [bool; 3],
    has_point_size: bool,
    has_layer: bool,
    parameters: usize,
}

fn fault(reason: impl Into<String>) -> Error {
    Error::Export { stage: "vertex", reason: reason.into() }
}

fn check_mode(registers: &Node, generation: Generation) -> Result<(), Error> {
    let (stages, is_gfx12) = (&registers[".vgt_shader_stages_en"], generation == Generation::Rdna4);
    let passes_through =
        stages[".primgen_passthru_en"].flag() && stages[".es_stage_en"].number() == 2;
    require(stages[".primgen_en"].flag() && (passes_through || is_gfx12), "not NGG pass-through")?;
    require(
        registers[".spi_shader_idx_format"].number() == 1,
        "`.spi_shader_idx_format` is not 1",
    )?;
    let transform =
        "x_scale_ena x_offset_ena y_scale_ena y_offset_ena z_scale_ena z_offset_ena vtx_w0_fmt";
    require(
        transform.split(' ').all(|key| registers[".pa_cl_vte_cntl"][&format!(".{key}")].flag()),
        "`.pa_cl_vte_cntl` does not have Vulkan's viewport transform",
    )?;
    let snapping = [".pix_center", ".round_mode", ".quant_mode"];
    require(
        snapping.map(|key| registers[".pa_su_vtx_cntl"][key].number()) == [1, 2, 5],
        "`.pa_su_vtx_cntl` does not have Vulkan's pixel centres, with eight fraction bits",
    )
}

impl VertexStage {
    pub fn new(binary: &Binary, code: Code) -> Result<Self, Error> {
        let (registers, generation) =
            (&binary.metadata[".graphics_registers"], binary.gpu.generation());
        check_mode(registers, generation)?;
        let (stages, sizes) =
            (&registers[".vgt_shader_stages_en"], &registers[".vgt_gs_onchip_cntl"]);
        let limits = Limits {
            vertices: sizes[".es_verts_per_subgroup"].count(),
            primitives: sizes[".gs_prims_per_subgroup"].count(),
            shares_provoking: !registers[".ngg_disable_provok_reuse"].flag(),
        };
        let most_vertices = registers[".max_verts_per_subgroup"].count().min(MAX_THREADS);
        require(
            (3..=most_vertices).contains(&limits.vertices)
                && (1..=MAX_THREADS).contains(&limits.primitives),
            "the sizes of `.vgt_gs_onchip_cntl` are out of range",
        )?;

        let outputs = &registers[".pa_cl_vs_out_cntl"];
        let extra_positions =
            [".vs_out_misc_vec_ena", ".vs_out_cc_dist0_vec_ena", ".vs_out_cc_dist1_vec_ena"]
                .map(|key| outputs[key].flag());
        let formats = registers[".spi_shader_pos_format"].list().iter().map(Node::number);
        require(
            formats.take_while(|&format| format == FOUR_COMPONENTS).count()
                == count_positions(extra_positions),
            "`.spi_shader_pos_format` and `.pa_cl_vs_out_cntl` count other positions",
        )?;
        let enabled = |kind| {
            std::array::from_fn(|index| outputs[&format!(".{kind}_dist_ena_{index}")].flag())
        };
        let discards_all = registers[".pa_cl_clip_cntl"][".rasterization_kill"].flag();

        let config = &registers[".spi_vs_out_config"];
        let (instance_level, primitive_level) =
            if generation == Generation::Rdna4 { (1, 1) } else { (3, 2) };
        Ok(Self {
            program: program(binary, Stage::Vertex, code, stages[".gs_w32_en"].flag())?,
            limits,
            clipping: Clipping { clip: enabled("clip"), cull: enabled("cull"), discards_all },
            shape_name: registers[".vgt_gs_out_prim_type"][".outprim_type"].text().into(),
            requests_room: generation == Generation::Rdna2
                || !stages[".primgen_passthru_no_msg"].flag(),
            has_instance_id: registers[".es_vgpr_comp_cnt"].number() >= instance_level,
            has_primitive_id: registers[".gs_vgpr_comp_cnt"].number() >= primitive_level
                && registers[".vgt_primitive_id_en"].flag(),
            extra_positions,
            has_point_size: outputs[".use_vtx_point_size"].flag(),
            has_layer: outputs[".use_vtx_render_target_indx"].flag(),
            parameters: if config[".no_pc_export"].flag() {
                0
            } else {
                config[".vs_export_count"].count() % 32 + 1
            },
        })
    }

    pub fn check(&self, shape: Shape) -> Result<(), Error> {
        let name = ["PointList", "LineStrip", "TriStrip"][shape as usize - 1];
        let complaint = || Error::Draw(format!("`.outprim_type` is not {name}"));
        (self.shape_name == name).then_some(()).ok_or_else(complaint)
    }

    fn generation(&self) -> Generation {
        self.program.allocation.gpu.generation()
    }

    fn ring_bytes(&self) -> usize {
        self.limits.vertices.div_ceil(RING_BLOCK) * self.parameters * RING_BLOCK_BYTES
    }

    /// The address for the descriptor of the attribute ring.
    pub fn allocate_ring(&self, memory: &mut Memory) -> u64 {
        memory.allocate(Heap::Tables, vec![0; self.ring_bytes()]) - ring_offset()
    }

    /// Runs a group, and gives the vertices of each primitive that it exports.
    pub fn run(
        &mut self,
        memory: &mut Memory,
        user_sgprs: &[u32],
        ring: u64,
        group: &Group,
        shape: Shape,
    ) -> Result<Vec<Vec<Rc<Vertex>>>, Error> {
        let (ring, ring_bytes) = (ring + ring_offset(), self.ring_bytes());
        let lost = |_| fault("has no attribute ring");
        memory.bytes(ring, ring_bytes).map_err(lost)?.fill(GARBAGE as u8);
        let count = group.vertices.len().max(group.primitives.len());
        let waves = count.div_ceil(self.program.allocation.wave_size);
        let waves =
            (0..waves).map(|index| self.start_wave(user_sgprs, group, index, waves)).collect();
        let mut threads = Vec::new();
        for (index, wave) in self.program.finish(memory, waves)?.iter().enumerate() {
            self.check_request(wave, index, group)?;
            threads.extend(self.read_exports(wave, wave_counts(group, index, wave.size))?);
        }
        if self.generation() > Generation::Rdna2 {
            read_ring(
                memory.bytes(ring, ring_bytes).map_err(lost)?,
                &mut threads[..group.vertices.len()],
            );
        }
        let vertices = threads[..group.vertices.len()].iter().map(|it| Rc::new(self.vertex(it)));
        let vertices: Vec<_> = vertices.collect();
        let (bits, step) = self.index_field();
        let corners = |data: u32| {
            let slots = (0..shape as u32).map(|corner| data >> (step * corner) & ((1 << bits) - 1));
            let corners = slots.map(|slot| vertices.get(slot as usize).cloned());
            corners
                .collect::<Option<_>>()
                .ok_or_else(|| fault("exports a primitive with a vertex that its group lacks"))
        };
        let primitives = threads[..group.primitives.len()].iter().map(|thread| thread.primitive);
        primitives.filter(|data| data & NULL_PRIMITIVE == 0).map(corners).collect()
    }

    /// The bits of a vertex's index in a primitive, and the distance to the next. An edge flag lies between.
    fn index_field(&self) -> (u32, u32) {
        if self.generation() == Generation::Rdna4 { (8, 9) } else { (9, 10) }
    }

    /// `EXEC` is garbage too.
    fn start_wave(&self, user_sgprs: &[u32], group: &Group, index: usize, waves: usize) -> Wave {
        let mut wave = self.program.new_wave();
        let [vertices, primitives] = wave_counts(group, index, wave.size);
        wave.sgprs[2] = (group.primitives.len() << 22 | group.vertices.len() << 12) as u32;
        wave.sgprs[3] = (waves << 28 | index << 24 | primitives << 8 | vertices) as u32;
        wave.sgprs[5] = self
            .program
            .place_scratch(&mut wave, index as u32)
            .unwrap_or(GARBAGE << 15 | RING_START);
        wave.sgprs[FIRST_USER_SGPR..][..user_sgprs.len()].copy_from_slice(user_sgprs);

        let [primitive_id, vertex_id, instance_id] =
            if wave.generation == Generation::Rdna4 { [1, 3, 4] } else { [2, 5, 8] };
        let (first, (bits, step)) = (index * wave.size, self.index_field());
        for (lane, primitive) in group.primitives.iter().skip(first).take(primitives).enumerate() {
            let data =
                primitive.slots.iter().rev().fold(0, |data, slot| data << step | 1 << bits | slot);
            wave.preload(0, lane, data);
            wave.preload(
                primitive_id,
                lane,
                if self.has_primitive_id { primitive.id } else { GARBAGE },
            );
        }
        for (lane, id) in group.vertices.iter().skip(first).take(vertices).enumerate() {
            wave.preload(vertex_id, lane, id.vertex);
            wave.preload(
                instance_id,
                lane,
                if self.has_instance_id { id.instance } else { GARBAGE },
            );
        }
        wave
    }

    fn check_request(&self, wave: &Wave, index: usize, group: &Group) -> Result<(), Error> {
        let sizes = (group.primitives.len() << 12 | group.vertices.len()) as u32;
        let expected = (self.requests_room && index == 0).then_some(sizes);
        let requests = &wave.export_requests;
        let complaint = || {
            fault(format!(
                "sends GS_ALLOC_REQ with {requests:x?} in wave {index}, where {:x?} is due",
                expected.as_slice()
            ))
        };
        (requests == expected.as_slice()).then_some(()).ok_or_else(complaint)
    }

    /// Each position and the primitive must come once, from just the lanes that have one.
    fn read_exports(
        &self,
        wave: &Wave,
        [vertices, primitives]: [usize; 2],
    ) -> Result<Vec<Thread>, Error> {
        let positions = count_positions(self.extra_positions);
        let blank = |count| vec![[GARBAGE; 4]; count];
        let thread = Thread {
            primitive: GARBAGE,
            positions: blank(positions),
            parameters: blank(self.parameters),
        };
        let mut threads = vec![thread; wave.size];
        let mut due: Vec<_> =
            (0..positions).rev().filter(|_| vertices > 0).map(Target::Position).collect();
        due.extend((primitives > 0).then_some(Target::Primitive));
        for export in wave.exports.iter().filter(|export| export.lanes != 0) {
            let target = export.target;
            if let Target::Parameter(index) = target
                && index < self.parameters
            {
                lanes(export.lanes)
                    .for_each(|lane| threads[lane].parameters[index] = export.lane(lane));
                continue;
            }
            let place = due.iter().position(|&other| other == target);
            due.remove(place.ok_or_else(|| {
                fault(format!("exports {target:?} again, or with no room for it"))
            })?);
            let (count, is_last) = match target {
                Target::Position(_) => (vertices, due.iter().all(|&it| it == Target::Primitive)),
                _ => (primitives, true),
            };
            if export.lanes != first_lanes(count) {
                return Err(fault(format!(
                    "exports {target:?} from the lanes {:#x}, and not the first {count}",
                    export.lanes
                )));
            } else if export.done != is_last {
                return Err(fault(format!("has a wrong `done` on {target:?}")));
            }
            lanes(export.lanes).for_each(|lane| match target {
                Target::Position(index) => threads[lane].positions[index] = export.lane(lane),
                _ => threads[lane].primitive = export.channels[0][lane],
            });
        }
        due.last().map_or(Ok(threads), |target| Err(fault(format!("does not export {target:?}"))))
    }

    fn vertex(&self, thread: &Thread) -> Vertex {
        let mut exported = thread.positions[1..].iter().copied();
        let [various, low, high] = self
            .extra_positions
            .map(|given| given.then(|| exported.next()).flatten().unwrap_or([GARBAGE; 4]));
        Vertex {
            position: thread.positions[0].map(f32::from_bits),
            point_size: if self.has_point_size { f32::from_bits(various[0]) } else { 1.0 },
            layer: if self.has_layer { various[2] & 0x1fff } else { 0 },
            distances: std::array::from_fn(|index| {
                f32::from_bits([low, high][index / 4][index % 4])
            }),
            parameters: thread.parameters.clone(),
        }
    }
}

fn count_positions(extra: [bool; 3]) -> usize {
    1 + extra.into_iter().filter(|&given| given).count()
}

fn ring_offset() -> u64 {
    u64::from(RING_START) * RING_BLOCK_BYTES as u64
}

/// The vertices and the primitives of a group's wave at `index`.
fn wave_counts(group: &Group, index: usize, size: usize) -> [usize; 2] {
    [group.vertices.len(), group.primitives.len()]
        .map(|all| all.saturating_sub(index * size).min(size))
}

fn read_ring(ring: &[u8], threads: &mut [Thread]) {
    let dwords = ring.as_chunks().0;
    for (index, Thread { parameters, .. }) in threads.iter_mut().enumerate() {
        let first_block = index / RING_BLOCK * parameters.len();
        for (block, parameter) in (first_block..).zip(parameters) {
            let first = 4 * (block * RING_BLOCK + index % RING_BLOCK);
            *parameter = std::array::from_fn(|channel| u32::from_le_bytes(dwords[first + channel]));
        }
    }
}
