//! Vertex and fragment shaders: what the metadata says, and what the emulator cannot show.

use super::{Elf, GLOBAL_TABLE, UNMAPPED, settings};
use crate::support::glsl_for;
use ash::vk::Format;
use llpc::amdgpu::{Gpu, Settings};
use llpc::{
    ColorTarget, CompiledGraphics, Emit, GraphicsPipeline, GraphicsShader, GraphicsState,
    Optimization, Stage, Target, VertexAttribute, VertexBinding, VertexInput,
};

const VERTEX_TABLE: u64 = 0x1000_000f;
const BASE_VERTEX: u64 = 0x1000_0003;
const BASE_INSTANCE: u64 = 0x1000_0004;
const VIEW_INDEX: u64 = 0x1000_000b;

const VERTEX: &str = "layout(location = 0) in vec4 place;
    layout(location = 0) out vec4 unread; layout(location = 5) out vec3 read;
    layout(location = 9) flat out int number;
    void main() { gl_Position = place; unread = sin(place); read = place.zyx; number = gl_InstanceIndex; }";

const FRAGMENT: &str = "layout(binding = 0) uniform sampler2D image;
    layout(location = 5) in vec3 read; layout(location = 9) flat in int number;
    layout(location = 0) out vec4 colour;
    void main() { if (number > 9) discard; colour = texture(image, read.xz); }";

/// The modules of a pipeline. An empty text is a stage that it lacks.
struct Pair([Option<Vec<u8>>; 2]);

impl Pair {
    fn new(vertex: &str, fragment: &str) -> Self {
        let stages = [(Stage::Vertex, vertex), (Stage::Fragment, fragment)];
        Self(stages.map(|(stage, text)| (!text.is_empty()).then(|| glsl_for(stage, text))))
    }

    fn pipeline(&self, gpu: &str) -> GraphicsPipeline<'_> {
        let [vertex, fragment] = self.0.each_ref().map(|it| it.as_deref().map(GraphicsShader::new));
        GraphicsPipeline {
            vertex,
            fragment,
            ..GraphicsPipeline::new(Target::Amdgpu(settings(gpu)))
        }
    }

    fn with(&self, gpu: &str, state: GraphicsState) -> Elf {
        elf(&GraphicsPipeline { state, ..self.pipeline(gpu) })
    }

    fn on(&self, gpu: &str) -> Elf {
        elf(&self.pipeline(gpu))
    }
}

fn elf(pipeline: &GraphicsPipeline<'_>) -> Elf {
    let CompiledGraphics { code, vertex, fragment } = llpc::compile_graphics(pipeline).unwrap();
    let mut stage = vertex.or(fragment).unwrap();
    stage.code = code;
    Elf(stage)
}

impl Elf {
    /// The value of a key wherever it stands, in order.
    fn each(&self, key: &str) -> Vec<String> {
        let notes = self.read_with("llvm-readelf-22", "--notes");
        let lines = notes.lines().filter_map(|line| line.split_once(&format!(" {key}:")));
        lines.map(|(_, value)| value.trim().to_owned()).collect()
    }
}

#[test]
fn every_gpu_with_primitive_shaders_gets_both_stages() {
    let pair = Pair::new(VERTEX, FRAGMENT);
    for gpu in Gpu::all().map(|gpu| gpu.to_string()) {
        let Ok(compiled) = llpc::compile_graphics(&pair.pipeline(&gpu)) else {
            let refusal = llpc::compile_graphics(&pair.pipeline(&gpu)).unwrap_err().to_string();
            assert!(gpu.starts_with("gfx9") || gpu == "gfx1012", "{refusal}");
            assert_eq!(refusal, format!("the fragment stage on {gpu} is not supported"));
            continue;
        };
        for stage in compiled.stages() {
            assert!((64..400).contains(&stage.statistics.code_bytes), "{gpu}");
            assert!(stage.statistics.vector_registers > Some(3), "{gpu}");
        }
    }
    for gpu in ["gfx1010", "gfx1030", "gfx1100", "gfx1201"] {
        let elf = pair.on(gpu);
        assert_eq!(elf.each(".entry_point_symbol"), ["_amdgpu_gs_main", "_amdgpu_ps_main"]);
        assert_eq!(elf.each(".type"), ["Ngg"]);
        assert_eq!(elf.user_data(), [GLOBAL_TABLE, VERTEX_TABLE, BASE_VERTEX, BASE_INSTANCE]);
        assert_eq!(elf.each(".kill_enable"), ["true"]);
        assert_eq!(elf.mentions("MSG_GS_ALLOC_REQ"), usize::from(gpu < "gfx11"));
        assert_eq!(elf.mentions("s_barrier"), usize::from(gpu == "gfx1010"));
    }
}

#[test]
fn a_pipeline_gives_the_same_elf_whatever_came_before() {
    let (pair, other) = (Pair::new(VERTEX, FRAGMENT), Pair::new("", "void main() { discard; }"));
    let first = pair.on("gfx1150");
    other.on("gfx1150");
    let again = pair.on("gfx1150");
    assert!(first.0.code == again.0.code);
    assert_eq!(again.each(".persp_center_ena"), ["true"; 2]);
    assert_eq!(again.each(".linear_center_ena"), ["false"; 2]);
}

#[test]
fn only_what_is_read_travels() {
    let elf = Pair::new(VERTEX, FRAGMENT).on("gfx1100");
    assert_eq!((elf.mentions("buffer_store_b128"), elf.mentions("v_sin")), (1, 0));
    assert_eq!(elf.each(".vs_export_count"), ["0"]);
    assert_eq!(elf.each(".offset"), ["0", "0"]);
    assert_eq!(elf.each(".flat_shade"), ["false", "true"]);
    assert!(elf.each(".semantic").is_empty());
}

#[test]
fn a_lone_stage_lists_its_locations() {
    let unlinked = GraphicsState { linked: false, ..Default::default() };
    let vertex = Pair::new(VERTEX, "").with("gfx1030", unlinked.clone());
    assert_eq!(vertex.each(".entry_point_symbol"), ["_amdgpu_gs_main"]);
    assert_eq!(vertex.each(".semantic"), ["0", "5", "9"]);
    assert_eq!(vertex.mentions("exp param"), 3);
    let fragment = Pair::new("", FRAGMENT).with("gfx1030", unlinked);
    assert_eq!(fragment.each(".semantic"), ["5", "9"]);
    assert_eq!((fragment.mentions("attr0.z"), fragment.mentions("attr1.x")), (2, 1));
}

#[test]
fn a_whole_pipeline_gets_an_empty_fragment_shader() {
    let elf = Pair::new(VERTEX, "").on("gfx1100");
    assert_eq!(elf.each(".entry_point_symbol"), ["_amdgpu_gs_main", "_amdgpu_ps_main"]);
    assert_eq!(elf.each(".no_pc_export"), ["true"]);
    assert_eq!((elf.mentions("buffer_store"), elf.mentions("exp mrt")), (0, 0));
}

#[test]
fn each_stage_has_its_own_wave_size() {
    let pair = Pair::new(VERTEX, FRAGMENT);
    assert_eq!(pair.on("gfx1030").each(".wavefront_size"), ["32", "64"]);
    let mut pipeline = pair.pipeline("gfx1100");
    let narrow = Settings { wave_size: Some(32), ..settings("gfx1100") };
    pipeline.fragment.as_mut().unwrap().target = Some(Target::Amdgpu(narrow));
    let elf = elf(&pipeline);
    assert_eq!(elf.each(".wavefront_size"), ["64", "32"]);
    assert_eq!(elf.each(".user_sgprs"), ["4", "16"]);
    assert!(elf.mentions("s_mov_b64 exec, -1") == 1 && elf.mentions("s_wqm_b32") > 0);
    assert_eq!(elf.mentions("s_wqm_b64"), 0);
}

#[test]
fn colours_take_the_smallest_form_that_is_exact() {
    let fragment = |ty: &str| {
        format!("layout(location = 2) out {ty} c; void main() {{ c = {ty}(gl_FragCoord); }}")
    };
    let [floats, integers] = ["vec4", "uvec4"].map(|ty| Pair::new("", &fragment(ty)));
    let plain = ColorTarget::new;
    let blended = |format| ColorTarget { blend: true, blend_reads_alpha: true, ..plain(format) };
    for (pair, target, form, mask) in [
        (&floats, plain(Format::B8G8R8A8_SRGB), 4, 15),
        (&floats, plain(Format::R5G6B5_UNORM_PACK16), 4, 7),
        (&floats, plain(Format::R16G16_UNORM), 5, 3),
        (&floats, plain(Format::R16G16B16A16_SNORM), 6, 15),
        (&floats, blended(Format::R16G16B16A16_SNORM), 9, 15),
        (&floats, plain(Format::R32_SFLOAT), 1, 1),
        (&floats, blended(Format::R32_SFLOAT), 3, 9),
        (&floats, ColorTarget { write_mask: 3, ..plain(Format::R32G32B32A32_SFLOAT) }, 2, 3),
        (&floats, ColorTarget { write_mask: 0, ..plain(Format::R8_UNORM) }, 0, 0),
        (&integers, plain(Format::A2B10G10R10_UINT_PACK32), 7, 15),
    ] {
        let color_targets = Some(vec![plain(Format::R8_UNORM), ColorTarget::default(), target]);
        let elf = pair.with("gfx1100", GraphicsState { color_targets, ..Default::default() });
        let found = [".col_0_export_format", ".output0_enable", ".output2_enable"];
        assert_eq!(found.map(|key| elf.metadata(key)[0]), [form, 0, mask], "{target:?}");
    }
}

#[test]
fn alpha_for_coverage_goes_with_the_depth_from_gfx11_on() {
    let pair = Pair::new(
        "",
        "layout(location = 0) out vec4 c; void main() { c = gl_FragCoord; gl_FragDepth = c.x; }",
    );
    let color_targets = Some(vec![ColorTarget::new(Format::R32_SFLOAT)]);
    let state = GraphicsState { color_targets, alpha_to_coverage: true, ..Default::default() };
    for (gpu, forms) in [("gfx1030", [1, 3]), ("gfx1100", [9, 1])] {
        let elf = pair.with(gpu, state.clone());
        let keys = [".spi_shader_z_format", ".col_0_export_format"];
        assert_eq!(keys.map(|key| elf.metadata(key)[0]), forms, "{gpu}");
        assert_eq!(elf.each(".alpha_to_mask_disable"), ["false"]);
    }
}

#[test]
fn a_view_is_a_layer() {
    let vertex = "#extension GL_ARB_shader_viewport_layer_array : require
        void main() { gl_Position = vec4(gl_VertexIndex); gl_ViewportIndex = 3; }";
    let state = GraphicsState { multiview: true, ..Default::default() };
    let elf = Pair::new(vertex, "").with("gfx1100", state);
    assert_eq!(elf.metadata(".user_data_reg_map")[3..5], [VIEW_INDEX, UNMAPPED]);
    assert_eq!(elf.metadata(".spi_shader_pos_format"), [4, 4, 0, 0, 0]);
    for key in [".use_vtx_render_target_indx", ".use_vtx_viewport_indx", ".vgt_reuse_off"] {
        assert_eq!(elf.each(key), ["true"], "{key}");
    }
    assert_eq!((elf.mentions("0x30000"), elf.mentions("exp pos1 off, off, v")), (1, 1));
}

fn reading(format: Format, divisor: Option<u32>) -> GraphicsState {
    let bindings = vec![VertexBinding { binding: 2, stride: 16, divisor }];
    let attributes = vec![VertexAttribute { location: 0, binding: 2, format, offset: 4 }];
    GraphicsState { vertex_input: Some(VertexInput { bindings, attributes }), ..Default::default() }
}

#[test]
fn narrow_channels_are_fetched_one_by_one() {
    let pair = Pair::new(VERTEX, "");
    for gpu in ["gfx1030", "gfx1100", "gfx1201"] {
        let bytes = pair.with(gpu, reading(Format::R8G8B8_SNORM, None));
        assert_eq!(bytes.mentions("format:[BUF_FMT_8_SNORM]"), 3, "{gpu}");
        let packed = pair.with(gpu, reading(Format::A2R10G10B10_SSCALED_PACK32, None));
        assert_eq!(packed.mentions("format:[BUF_FMT_2_10_10_10_SSCALED]"), 1, "{gpu}");
    }
}

#[test]
fn instances_share_an_element_by_their_divisor() {
    let pair = Pair::new(VERTEX, "");
    let elf = |divisor| pair.with("gfx1100", reading(Format::R32G32B32A32_SFLOAT, divisor));
    let last_vgpr = |divisor| elf(divisor).metadata(".es_vgpr_comp_cnt")[0];
    assert_eq!([None, Some(0), Some(1)].map(last_vgpr), [0, 0, 3]);
    assert_eq!(elf(Some(3)).mentions("0xaaaaaaab"), 1);
}

#[test]
fn what_the_hardware_lacks_is_refused_by_name() {
    let refusal = |pipeline| llpc::compile_graphics(&pipeline).unwrap_err().to_string();
    let vertex = Pair::new(VERTEX, "");
    let state = reading(Format::R8G8B8A8_SRGB, None);
    assert!(
        refusal(GraphicsPipeline { state, ..vertex.pipeline("gfx1100") })
            .contains("the vertex format R8G8B8A8_SRGB at location 0")
    );
    let gather = Pair::new(
        "",
        "#extension GL_AMD_texture_gather_bias_lod : require
        layout(binding = 0) uniform sampler2D image; layout(location = 0) out vec4 c;
        void main() { c = textureGatherLodOffsetAMD(image, gl_FragCoord.xy, 1, ivec2(1)); }",
    );
    assert_eq!(gather.on("gfx1030").mentions("image_gather4_l_o"), 1);
    assert!(refusal(gather.pipeline("gfx1100")).contains("a gather with an offset and a level"));
    let many = Pair::new(
        "layout(location = 0) out float v[33];
        void main() { for (int i = 0; i < 33; i++) v[i] = gl_VertexIndex + i; }",
        "",
    );
    let state = GraphicsState { linked: false, ..Default::default() };
    assert!(
        refusal(GraphicsPipeline { state, ..many.pipeline("gfx1100") }).contains("limit of 32")
    );
}

/// A division goes through a copy, which must not be one that asks for helper lanes.
#[test]
fn helpers_stop_after_the_last_derivative() {
    let fragment = "layout(location = 0) out uint c; void main() {
        c = uint(dFdx(gl_FragCoord.z)) / uint(gl_FragCoord.x); }";
    let pair = Pair::new("", fragment);
    let code = pair.on("gfx1100").disassembly();
    let (with_helpers, without) = code.split_once("s_and_b64 exec, exec").unwrap();
    assert!(with_helpers.contains("quad_perm") && without.contains("v_mul_hi_u32"), "{code}");
    let mut pipeline = pair.pipeline("gfx1100");
    pipeline.options.emit = Emit::LlvmIr;
    assert!(
        !String::from_utf8(elf(&pipeline).0.code)
            .unwrap()
            .contains("call i32 @llvm.amdgcn.softwqm")
    );
}

#[test]
fn every_form_of_output_has_both_stages() {
    let pair = Pair::new(VERTEX, FRAGMENT);
    for (emit, optimization) in
        [(Emit::Assembly, Optimization::Quick), (Emit::LlvmIr, Optimization::Full)]
    {
        let mut pipeline = pair.pipeline("gfx1201");
        (pipeline.options.emit, pipeline.options.optimization) = (emit, optimization);
        let text = String::from_utf8(elf(&pipeline).0.code).unwrap();
        assert!(text.contains("_amdgpu_gs_main") && text.contains("_amdgpu_ps_main"), "{text}");
        assert!(text.contains(".spi_ps_input_ena"), "{text}");
    }
}

#[test]
fn all_varyings_fit_beside_the_least_registers() {
    let pair = Pair::new(
        "",
        "layout(location = 0) flat in vec4 v[32]; layout(location = 0) out vec4 c;
        void main() {
            c = gl_FragCoord;
            for (int k = 0; k < c.w; k++) for (int i = 0; i < 32; i++) c = c.yzwx * v[i];
        }",
    );
    assert!(pair.on("gfx1100").0.statistics.vector_registers < Some(170));
    let target = Target::Amdgpu(Settings { vgpr_limit: Some(32), ..settings("gfx1100") });
    let limited = elf(&GraphicsPipeline { target, ..pair.pipeline("gfx1100") });
    assert_eq!(limited.0.statistics.vector_registers, Some(32));
}

#[test]
fn the_texture_unit_reports_residency() {
    let pair = Pair::new(
        "",
        "#extension GL_ARB_sparse_texture2 : require
        layout(binding = 0) uniform sampler2D image; layout(location = 0) out vec4 c;
        void main() {
            vec4 fetched;
            int code = sparseTextureARB(image, gl_FragCoord.xy, c);
            code |= sparseTexelFetchARB(image, ivec2(3), 1, fetched);
            if (!sparseTexelsResidentARB(code)) c = fetched;
        }",
    );
    for gpu in ["gfx1030", "gfx1100", "gfx1201"] {
        assert_eq!(pair.on(gpu).mentions(" tfe"), 2, "{gpu}");
    }
}
