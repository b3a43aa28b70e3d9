//! Draws with a vertex and a fragment shader. A plain rasteriser stands for the fixed hardware
//! around them, and knows of the shaders only what their ELF's metadata says.
//!
//! | Step | Module |
//! |---|---|
//! | Indices become groups of vertices and primitives | `assembly` |
//! | Their waves run, and export both | `vertex` |
//! | A primitive is clipped, and becomes polygons on the screen | `clip` |
//! | A polygon covers quads of pixels | `raster` |
//! | Its vertices' parameters become attributes | `attributes` |
//! | Quads fill waves | `fragment` |
//! | Their exports are read | `results` |
//! | Samples are tested and blended | `depth`, `colour` |

mod assembly;
mod attributes;
mod clip;
mod colour;
mod depth;
mod fragment;
mod raster;
mod results;
mod state;
mod vertex;

pub use state::{ColourTarget, Draw, State, Vertices};

use crate::elf::load_error;
use crate::pal::{self, Binary, GLOBAL_TABLE};
use crate::program::{Code, Program, Stage};
use crate::{Error, Generation, Memory, descriptor};
use assembly::Shape;
use fragment::{FragmentStage, Queue};
use vertex::VertexStage;

const BASE_VERTEX: u32 = 0x1000_0003;
const BASE_INSTANCE: u32 = 0x1000_0004;
const DRAW_INDEX: u32 = 0x1000_0005;
const VIEW_INDEX: u32 = 0x1000_000b;
const VERTEX_TABLE: u32 = 0x1000_000f;

/// The places of descriptors in the global table.
const SCRATCH_DWORD: usize = 0;
const RING_DWORD: usize = 44;
const SAMPLE_POSITIONS_DWORD: usize = 48;

/// A graphics pipeline, loaded from its PAL ELF.
pub struct Pipeline {
    binary: Binary,
    vertex: VertexStage,
    fragment: FragmentStage,
}

impl Pipeline {
    /// Copies the ELF's sections into `memory`, relocates them, and checks the metadata.
    pub fn load(elf: &[u8], memory: &mut Memory) -> Result<Self, Error> {
        let (binary, [vertex, fragment]) =
            Binary::load(elf, memory, [Stage::Vertex, Stage::Fragment]).map_err(load_error)?;
        let vertex = VertexStage::new(&binary, vertex)?;
        Ok(Self { fragment: FragmentStage::new(&binary, fragment)?, vertex, binary })
    }

    /// Runs a draw to its end.
    pub fn draw(&mut self, memory: &mut Memory, draw: &Draw<'_>) -> Result<(), Error> {
        let shape = Shape::of(draw.topology)?;
        draw.state.check()?;
        self.vertex.check(shape)?;
        self.fragment.results.check(draw.state)?;
        memory.with_own_tables(|memory| self.run(memory, draw, shape))?;
        draw.state.colours.iter().try_for_each(|colour| colour.resolve(memory, draw.state.extent))
    }

    fn run(&mut self, memory: &mut Memory, draw: &Draw<'_>, shape: Shape) -> Result<(), Error> {
        let ring = self.vertex.allocate_ring(memory);
        let [vertex_sgprs, fragment_sgprs] = self.user_sgprs(memory, draw, ring);
        let Self { vertex, fragment, .. } = self;
        let mut queue = Queue::new(draw.state, fragment_sgprs?);
        let vertex_sgprs = vertex_sgprs?;
        for group in assembly::groups(draw, shape, vertex.limits) {
            let primitives = vertex.run(memory, &vertex_sgprs, ring, &group, shape)?;
            for (index, mut corners) in primitives.into_iter().enumerate() {
                let provoking = fragment.turn(&mut corners, index);
                let Some(primitive) = clip::place(&corners, &vertex.clipping, draw.state) else {
                    continue;
                };
                fragment.add(memory, &mut queue, &corners, provoking, &primitive)?;
            }
        }
        fragment.flush(memory, &mut queue)
    }

    fn user_sgprs(
        &self,
        memory: &mut Memory,
        draw: &Draw<'_>,
        ring: u64,
    ) -> [Result<Vec<u32>, Error>; 2] {
        let generation = self.binary.gpu.generation();
        let positions = memory.allocate_table(&raster::sample_palette());
        let mut descriptors = vec![
            (SCRATCH_DWORD, pal::scratch_descriptor()),
            (SAMPLE_POSITIONS_DWORD, descriptor::ring(generation, positions, false)),
        ];
        if generation > Generation::Rdna2 {
            descriptors.push((RING_DWORD, descriptor::ring(generation, ring, true)));
        }
        let supplied: [(u32, &[u32]); 6] = [
            (GLOBAL_TABLE, &[pal::global_table(memory, &descriptors)]),
            (VIEW_INDEX, &[0]),
            (VERTEX_TABLE, &[memory.allocate_table(draw.vertex_buffers.as_flattened()) as u32]),
            (BASE_VERTEX, &[draw.base_vertex]),
            (BASE_INSTANCE, &[draw.base_instance]),
            (DRAW_INDEX, &[0]),
        ];
        // PAL gives what changes with each draw to the first stage alone.
        [(Stage::Vertex, &supplied[..]), (Stage::Fragment, &supplied[..2])].map(
            |(stage, supplied)| {
                self.binary.user_sgprs(stage, memory, draw.root, supplied).map_err(load_error)
            },
        )
    }
}

/// The hardware takes a stage's wave size from a register, and PAL from the stage's own key.
fn program(binary: &Binary, stage: Stage, code: Code, is_wave32: bool) -> Result<Program, Error> {
    let allocation = binary.allocation(stage);
    require((allocation.wave_size == 32) == is_wave32, "`.wavefront_size` and `_w32_en` differ")?;
    Program::new(code, stage, allocation)
}

/// Refuses metadata that hardware could not draw with.
fn require(condition: bool, complaint: &str) -> Result<(), Error> {
    condition.then_some(()).ok_or_else(|| Error::Load(complaint.into()))
}
