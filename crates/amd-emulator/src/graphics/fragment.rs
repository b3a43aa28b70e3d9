//! The fragment stage: packs quads into waves, gives those their start state, and passes what they
//! export to the tests and the targets.

use super::attributes::Input;
use super::clip::Placed;
use super::depth::Probe;
use super::raster::{CENTRE, Planes, pixel_of, sample_position};
use super::results::{Fragment, Results};
use super::state::Spot;
use super::vertex::Vertex;
use super::{State, program, require};
use crate::pal::Binary;
use crate::ports::{Attribute, Parameters};
use crate::program::{Code, Program, Stage};
use crate::syntax::EXEC;
use crate::wave::{GARBAGE, Wave, lanes};
use crate::{Error, Memory};
use std::rc::Rc;

const MAX_INPUTS: usize = 32;
/// Where a wave's attributes are in LDS, which is the low half of its primitive mask.
const PARAMETER_OFFSET: u32 = 0x180;
/// In the primitive mask: all samples are covered, and the centre stands for the centroid.
const CENTROID_IS_CENTRE: u32 = 1 << 31;

/// Where in a pixel values are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Site {
    Centre,
    Centroid,
    Sample,
}

/// What the hardware can put in vector registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Preload {
    Perspective(Site),
    PullModel,
    Linear(Site),
    Stipple,
    Position(usize),
    FrontFace,
    Ancillary,
    Coverage,
    Pixel,
}

/// In the order of the registers: the key of each, and how many it takes.
const PRELOADS: [(Preload, &str, usize); 16] = [
    (Preload::Perspective(Site::Sample), ".persp_sample_ena", 2),
    (Preload::Perspective(Site::Centre), ".persp_center_ena", 2),
    (Preload::Perspective(Site::Centroid), ".persp_centroid_ena", 2),
    (Preload::PullModel, ".persp_pull_model_ena", 3),
    (Preload::Linear(Site::Sample), ".linear_sample_ena", 2),
    (Preload::Linear(Site::Centre), ".linear_center_ena", 2),
    (Preload::Linear(Site::Centroid), ".linear_centroid_ena", 2),
    (Preload::Stipple, ".line_stipple_tex_ena", 1),
    (Preload::Position(0), ".pos_x_float_ena", 1),
    (Preload::Position(1), ".pos_y_float_ena", 1),
    (Preload::Position(2), ".pos_z_float_ena", 1),
    (Preload::Position(3), ".pos_w_float_ena", 1),
    (Preload::FrontFace, ".front_face_ena", 1),
    (Preload::Ancillary, ".ancillary_ena", 1),
    (Preload::Coverage, ".sample_coverage_ena", 1),
    (Preload::Pixel, ".pos_fixed_pt_ena", 1),
];

/// What the quads of one polygon share.
struct Surface {
    planes: Planes,
    faces_front: bool,
    provoking: usize,
    /// The ancillary register, but for the sample.
    ancillary: u32,
    attributes: Rc<[Attribute]>,
}

struct Quad {
    surface: Rc<Surface>,
    origin: [u32; 2],
    /// The samples of each pixel that the shader is told are covered.
    coverage: [u8; 4],
    /// Those that its lane shades.
    shaded: [u8; 4],
    /// The one sample that it is for, if samples are shaded apart.
    sample: Option<u32>,
}

/// The quads of a draw that wait for a wave. As in hardware, several primitives share one.
pub struct Queue<'s> {
    state: &'s State,
    user_sgprs: Vec<u32>,
    quads: Vec<Quad>,
}

impl<'s> Queue<'s> {
    pub fn new(state: &'s State, user_sgprs: Vec<u32>) -> Self {
        Self { state, user_sgprs, quads: Vec::new() }
    }
}

pub struct FragmentStage {
    program: Program,
    pub results: Results,
    inputs: Vec<Input>,
    /// What is enabled, with its registers.
    preloads: Vec<(Preload, std::ops::Range<usize>)>,
    position_site: Site,
    has_integer_face: bool,
    has_provoking_vertex: bool,
    shades_samples: bool,
    tests_early: bool,
    has_tested_coverage: bool,
}

impl FragmentStage {
    pub fn new(binary: &Binary, code: Code) -> Result<Self, Error> {
        let registers = &binary.metadata[".graphics_registers"];
        let (mut preloads, mut next) = (Vec::new(), 0);
        for (preload, key, count) in PRELOADS {
            let (is_placed, is_enabled) = (
                registers[".spi_ps_input_addr"][key].flag(),
                registers[".spi_ps_input_ena"][key].flag(),
            );
            require(
                is_placed || !is_enabled,
                "`.spi_ps_input_ena` has more than `.spi_ps_input_addr`",
            )?;
            preloads.extend(is_enabled.then_some((preload, next..next + count)));
            next += if is_placed { count } else { 0 };
        }
        let first = preloads.first().map(|preload| preload.0);
        let has_perspective = matches!(first, Some(Preload::Perspective(_) | Preload::PullModel));
        let has_w = preloads.iter().any(|preload| preload.0 == Preload::Position(3));
        require(
            has_perspective || matches!(first, Some(Preload::Linear(_))) && !has_w,
            "`.spi_ps_input_ena` lacks the barycentrics without which hardware hangs",
        )?;

        let control = &registers[".spi_ps_in_control"];
        let inputs =
            (registers[".spi_ps_input_cntl"].list().get(..control[".num_interps"].count()))
                .filter(|inputs| inputs.len() <= MAX_INPUTS);
        require(inputs.is_some(), "`.num_interps` is beyond `.spi_ps_input_cntl`")?;
        let has_sprites = registers[".spi_interp_control"][".point_sprite_ena"].flag();
        let (depth, barycentrics) =
            (&registers[".db_shader_control"], &registers[".spi_baryc_cntl"]);
        let results = Results::new(registers, binary.gpu.generation())?;
        let prefers_early = depth[".z_order"].number() % 2 == 1;
        Ok(Self {
            program: program(binary, Stage::Fragment, code, control[".ps_w32_en"].flag())?,
            inputs: inputs
                .into_iter()
                .flatten()
                .map(|keys| Input::new(keys, has_sprites))
                .collect(),
            preloads,
            position_site: [Site::Centre, Site::Centroid, Site::Sample]
                [barycentrics[".pos_float_location"].count().min(2)],
            has_integer_face: barycentrics[".front_face_all_bits"].flag(),
            has_provoking_vertex: registers[".ps_load_provoking_vtx"].flag(),
            shades_samples: registers[".ps_iter_sample"].flag(),
            tests_early: depth[".depth_before_shader"].flag()
                || prefers_early && !results.affect_tests(),
            has_tested_coverage: depth[".pre_shader_depth_coverage_enable"].flag(),
            results,
        })
    }

    /// Hardware may start a triangle at any corner. Here that happens where the shader is told of
    /// it, by the primitive's `index`. Gives the place of the provoking vertex.
    pub fn turn(&self, vertices: &mut [Rc<Vertex>], index: usize) -> usize {
        let provoking =
            if self.has_provoking_vertex && vertices.len() == 3 { (index + 1) % 3 } else { 0 };
        vertices.rotate_right(provoking);
        provoking
    }

    /// Queues the quads of a primitive, and runs each wave that they fill.
    pub fn add(
        &mut self,
        memory: &mut Memory,
        queue: &mut Queue<'_>,
        vertices: &[Rc<Vertex>],
        provoking: usize,
        primitive: &Placed,
    ) -> Result<(), Error> {
        let attributes: Rc<[_]> =
            self.inputs.iter().map(|input| input.attribute(vertices, provoking)).collect();
        let ancillary = vertices[provoking].layer << 16 | (vertices.len() as u32 - 1);
        let (state, faces_front) = (queue.state, primitive.faces_front);
        for polygon in &primitive.polygons {
            let (planes, attributes) = (polygon.planes, attributes.clone());
            let surface =
                Rc::new(Surface { planes, faces_front, provoking, ancillary, attributes });
            for (origin, coverage) in polygon.quads(state.extent, state.samples) {
                let surface = surface.clone();
                self.add_quad(
                    memory,
                    queue,
                    Quad { surface, origin, coverage, shaded: coverage, sample: None },
                )?;
            }
        }
        Ok(())
    }

    fn add_quad(
        &mut self,
        memory: &mut Memory,
        queue: &mut Queue<'_>,
        mut quad: Quad,
    ) -> Result<(), Error> {
        if self.tests_early {
            for lane in 0..4 {
                quad.shaded[lane] = quad.test(memory, queue.state, lane, &Fragment::default())?;
            }
        }
        let coverage = if self.has_tested_coverage { quad.shaded } else { quad.coverage };
        for round in 0..if self.shades_samples { queue.state.samples } else { 1 } {
            let sample = self.shades_samples.then_some(round);
            let shaded = quad.shaded.map(|mask| sample.map_or(mask, |sample| mask & 1 << sample));
            if shaded != [0; 4] {
                queue.quads.push(Quad {
                    surface: quad.surface.clone(),
                    coverage,
                    shaded,
                    sample,
                    ..quad
                });
            }
            if 4 * queue.quads.len() == self.program.allocation.wave_size {
                self.flush(memory, queue)?;
            }
        }
        Ok(())
    }

    /// Runs the quads that wait.
    pub fn flush(&mut self, memory: &mut Memory, queue: &mut Queue<'_>) -> Result<(), Error> {
        if queue.quads.is_empty() {
            return Ok(());
        }
        let wave = self.start_wave(queue);
        let started = wave.exec();
        let waves = self.program.finish(memory, vec![wave])?;
        let exported = self.results.read(&waves[0], started, queue.state)?;
        for lane in lanes(exported.survivors) {
            let (quad, fragment) = (&queue.quads[lane / 4], exported.fragment(lane));
            let passed = match self.tests_early {
                true => quad.shaded[lane % 4] & fragment.samples(),
                false => quad.test(memory, queue.state, lane % 4, &fragment)?,
            };
            for colour in &queue.state.colours {
                let Some(sources) = exported.sources(colour.location, lane) else { continue };
                for sample in lanes(passed.into()) {
                    let spot = Spot { pixel: pixel_of(quad.origin, lane), sample: sample as u32 };
                    colour.write(memory, spot, sources)?;
                }
            }
        }
        queue.quads.clear();
        Ok(())
    }

    fn has(&self, preload: Preload) -> bool {
        self.preloads.iter().any(|enabled| enabled.0 == preload)
    }

    /// Only the lanes that shade a sample are on, but all lanes of a quad get their registers.
    fn start_wave(&self, Queue { state, user_sgprs, quads }: &Queue<'_>) -> Wave {
        let mut wave = self.program.new_wave();
        let is_whole = |mask: &u8| *mask == 0 || mask.count_ones() == state.samples;
        let skips_centroid = quads.iter().all(|quad| {
            quad.coverage.iter().all(is_whole) && (quad.sample.is_none() || state.samples == 1)
        });
        let mut primitive_mask =
            PARAMETER_OFFSET | if skips_centroid { CENTROID_IS_CENTRE } else { 0 };
        for (index, pair) in quads.windows(2).enumerate() {
            primitive_mask |=
                u32::from(!Rc::ptr_eq(&pair[0].surface, &pair[1].surface)) << (16 + index);
        }
        let attributes = quads.iter().map(|quad| quad.surface.attributes.clone());
        wave.parameters = Some(Parameters { primitive_mask, quads: attributes.collect() });

        let mut sgprs = [&user_sgprs[..], &[primitive_mask]].concat();
        let turns = quads.iter().rfold(0, |all, quad| all << 2 | quad.surface.provoking as u32);
        sgprs.extend(self.has_provoking_vertex.then_some(turns));
        sgprs.extend(self.program.place_scratch(&mut wave, 0));
        wave.sgprs[..sgprs.len()].copy_from_slice(&sgprs);
        let masks = quads.iter().flat_map(|quad| quad.shaded).rev();
        wave.set_scalar(EXEC, 2, masks.fold(0, |exec, mask| exec << 1 | u64::from(mask != 0)));

        for (preload, registers) in &self.preloads {
            let is_skipped = match preload {
                Preload::Perspective(Site::Centroid) => {
                    self.has(Preload::Perspective(Site::Centre))
                }
                Preload::Linear(Site::Centroid) => self.has(Preload::Linear(Site::Centre)),
                _ => false,
            };
            for lane in (0..4 * quads.len()).filter(|_| !(is_skipped && skips_centroid)) {
                let values = self.preload(*preload, &quads[lane / 4], lane % 4, state.samples);
                registers.clone().zip(values).for_each(|(at, value)| wave.preload(at, lane, value));
            }
        }
        wave
    }

    fn preload(&self, preload: Preload, quad: &Quad, lane: usize, samples: u32) -> [u32; 3] {
        let (surface, pixel) = (&quad.surface, pixel_of(quad.origin, lane));
        let within = |site| quad.position(site, lane, samples);
        let at = |site| surface.planes.at(pixel, within(site));
        let floats = |[a, b]: [f64; 2], c: f64| [a, b, c].map(|value| (value as f32).to_bits());
        let float = |value: f64| (value as f32).to_bits();
        [match preload {
            Preload::Perspective(site) => {
                let values = at(site);
                return floats(values.perspective.map(|weight| weight / values.inverse_w), 0.0);
            }
            Preload::PullModel => {
                return floats(at(Site::Centre).perspective, at(Site::Centre).inverse_w);
            }
            Preload::Linear(site) => return floats(at(site).linear, 0.0),
            Preload::Stipple => GARBAGE,
            Preload::Position(2) => float(at(self.position_site).depth),
            Preload::Position(3) => float(at(self.position_site).inverse_w.recip()),
            Preload::Position(axis) => {
                float(f64::from(pixel[axis]) + within(self.position_site)[axis])
            }
            Preload::FrontFace if self.has_integer_face => surface.faces_front.into(),
            Preload::FrontFace => float(if surface.faces_front { 1.0 } else { -1.0 }),
            Preload::Ancillary => surface.ancillary | quad.sample.unwrap_or(0) << 8,
            Preload::Coverage if quad.shaded[lane] == 0 => 0,
            Preload::Coverage => quad.coverage[lane].into(),
            Preload::Pixel => pixel[1] << 16 | pixel[0],
        }; 3]
    }
}

impl Quad {
    /// Where in the pixel of `lane` a site is.
    fn position(&self, site: Site, lane: usize, samples: u32) -> [f64; 2] {
        let covered = self.coverage[lane];
        let first = (1..samples).contains(&covered.count_ones()).then(|| covered.trailing_zeros());
        let sample = match site {
            Site::Centre => None,
            Site::Centroid => self.sample.or(first),
            Site::Sample => self.sample,
        };
        sample.map_or(CENTRE, |sample| sample_position(samples, sample))
    }

    /// Tests the samples that a lane shades, and gives those that pass.
    fn test(
        &self,
        memory: &mut Memory,
        state: &State,
        lane: usize,
        fragment: &Fragment,
    ) -> Result<u8, Error> {
        let (pixel, mut passed) = (pixel_of(self.origin, lane), 0);
        for sample in lanes((self.shaded[lane] & fragment.samples()).into()).map(|it| it as u32) {
            let interpolate = || {
                self.surface.planes.at(pixel, sample_position(state.samples, sample)).depth as f32
            };
            let probe = Probe {
                spot: Spot { pixel, sample },
                depth: fragment.depth.unwrap_or_else(interpolate),
                reference: fragment.stencil,
                faces_front: self.surface.faces_front,
            };
            passed |= u8::from(state.test(memory, &probe)?) << sample;
        }
        Ok(passed)
    }
}
