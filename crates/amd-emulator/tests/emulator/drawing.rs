//! Makes the PAL ELFs of graphics pipelines from assembly text, and draws with them.

use crate::assembly::{assemble, dwords};
use amd_emulator::descriptor::{self, Image, ImageKind, Texels};
use amd_emulator::graphics::{ColourTarget, Draw, Pipeline, State, Vertices};
use amd_emulator::{Error, Format, Gpu, Heap, Memory, Numeric};
use ash::vk;

pub const WIDTH: usize = 64;
pub const HEIGHT: usize = 16;

/// The registers that all pipelines here have.
const COMMON_REGISTERS: &str = ".spi_shader_idx_format: 1, .max_verts_per_subgroup: 128, \
    .vgt_gs_onchip_cntl: { .es_verts_per_subgroup: 100, .gs_prims_per_subgroup: 90 }, \
    .vgt_gs_out_prim_type: { .outprim_type: TriStrip }, \
    .pa_su_vtx_cntl: { .pix_center: 1, .round_mode: 2, .quant_mode: 5 }, \
    .pa_cl_vte_cntl: { .x_scale_ena: true, .x_offset_ena: true, .y_scale_ena: true, \
    .y_offset_ena: true, .z_scale_ena: true, .z_offset_ena: true, .vtx_w0_fmt: true }";

/// Pairs are for the vertex stage and then the fragment stage. Metadata is in YAML.
pub struct Shaders<'s> {
    pub gpu: &'static str,
    pub wave_size: u32,
    pub code: [&'s str; 2],
    pub user_data: [&'s str; 2],
    pub registers: &'s str,
    pub attributes: u32,
    /// The start values of the fragment stage's vector registers.
    pub preloads: &'s str,
}

impl Shaders<'_> {
    /// `change` gets the whole text.
    pub fn elf(&self, change: impl FnOnce(String) -> String) -> Vec<u8> {
        let Self { gpu, wave_size, registers, attributes, .. } = *self;
        let functions = ["gs", "ps"].into_iter().zip(self.code).map(|(stage, code)| {
            let name = format!("_amdgpu_{stage}_main");
            format!("{name}:\n{code}\ns_endpgm\n.size {name}, . - {name}\n")
        });
        let [vertex, fragment] = self.user_data.map(|map| {
            format!(
                "{{ .user_sgprs: {}, .user_data_reg_map: [{map}], .wavefront_size: {wave_size}, \
                .vgpr_count: 32, .float_mode: 192 }}",
                map.split(',').count()
            )
        });
        let preloads = self.preloads.split(' ').map(|name| format!(".{name}_ena: true"));
        let (preloads, is_32) = (preloads.collect::<Vec<_>>().join(", "), wave_size == 32);
        let text = format!(
            ".text\n{}.amdgpu_pal_metadata
            {{ amdpal.version: [3, 0], amdpal.pipelines: [{{ .user_data_limit: 1, \
            .hardware_stages: {{ .gs: {vertex}, .ps: {fragment} }}, \
            .graphics_registers: {{ {COMMON_REGISTERS}, {registers}, \
            .vgt_shader_stages_en: {{ .primgen_en: true, .es_stage_en: 2, .gs_w32_en: {is_32}, \
            .primgen_passthru_en: true, .primgen_passthru_no_msg: true }}, \
            .spi_ps_in_control: {{ .num_interps: {attributes}, .ps_w32_en: {is_32} }}, \
            .spi_ps_input_addr: {{ {preloads} }}, .spi_ps_input_ena: {{ {preloads} }} }} }}] }}
            .end_amdgpu_pal_metadata",
            functions.collect::<String>()
        );
        assemble(&change(text), gpu, wave_size)
    }
}

/// Device memory with targets in it.
pub struct Canvas {
    pub gpu: Gpu,
    pub memory: Memory,
    pub state: State,
}

impl Canvas {
    pub fn new(gpu: &str) -> Self {
        let viewport =
            vk::Viewport::default().width(WIDTH as f32).height(HEIGHT as f32).max_depth(1.0);
        let extent = [WIDTH as u32, HEIGHT as u32];
        let mut state = State { extent, samples: 1, viewport, ..State::default() };
        state.rasterization.line_width = 1.0;
        Self { gpu: gpu.parse().unwrap(), memory: Memory::default(), state }
    }

    fn upload(&mut self, dwords: &[u32]) -> u64 {
        let bytes: Vec<_> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
        self.memory.allocate(Heap::Data, bytes)
    }

    pub fn vertex_buffer(&mut self, dwords: &[u32], stride: u16) -> [u32; 4] {
        let (generation, bytes) = (self.gpu.generation(), 4 * dwords.len() as u32);
        descriptor::vertex_buffer(generation, self.upload(dwords), bytes, stride)
    }

    /// An image of the canvas's size, with `fill` in each dword.
    pub fn image(&mut self, widths: &[u32], numeric: Numeric, fill: u32) -> Image {
        let (format, samples) = (Format::new(widths, numeric).unwrap(), self.state.samples);
        let address =
            self.upload(&vec![fill; WIDTH * HEIGHT * samples as usize * format.bytes() / 4]);
        let (texels, extent) = (Texels::rgba(format), [WIDTH as u32, HEIGHT as u32, 1]);
        Image { address, kind: ImageKind::D2, texels, extent, levels: 1, samples }
    }

    /// Adds a colour target of zeros.
    pub fn target(&mut self, location: usize, widths: &[u32], numeric: Numeric) -> Image {
        let image = self.image(widths, numeric, 0);
        let blend = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        self.state.colours.push(ColourTarget {
            location,
            image,
            resolved: None,
            blend,
            constant: [0.0; 4],
        });
        image
    }

    pub fn draw(&mut self, elf: &[u8], draw: &Draw<'_>) -> Result<(), Error> {
        Pipeline::load(elf, &mut self.memory)?.draw(&mut self.memory, draw)
    }

    pub fn read(&mut self, image: &Image) -> Vec<u32> {
        let bytes = WIDTH * HEIGHT * image.samples as usize * image.texels.format().bytes();
        dwords(&mut self.memory, image.address, bytes / 4)
    }
}

/// One instance of `count` vertices.
pub fn draw<'d>(
    state: &'d State,
    vertex_buffers: &'d [[u32; 4]],
    topology: vk::PrimitiveTopology,
    count: u32,
) -> Draw<'d> {
    let (root, vertices) = (&[], Vertices::Count(count));
    Draw {
        state,
        root,
        vertex_buffers,
        topology,
        vertices,
        base_vertex: 0,
        instances: 1,
        base_instance: 0,
    }
}

/// All pixels, in the order of an image's.
pub fn pixels() -> impl Iterator<Item = [usize; 2]> {
    (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| [x, y]))
}
