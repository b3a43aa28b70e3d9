//! AMD ELFs, as LLVM's own tools read them. The runner's scripts check what the code computes.

mod graphics;
mod quality;

use crate::support::{GENERATIONS, glsl, inspect, text_of};
use llpc::amdgpu::{Gpu, Settings};
use llpc::{
    Compiled, ComputePipeline, Denormals, Error, LayoutNode, NodeContent, NodeKind, ResourceLayout,
    Target,
};

const UNMAPPED: u64 = 0xffff_ffff;
const GLOBAL_TABLE: u64 = 0x1000_0000;
const SPILL_TABLE: u64 = 0x1000_0002;
const NUM_WORKGROUPS: u64 = 0x1000_0006;

const OUTPUT: &str = "layout(local_size_x = 64) in; layout(binding = 0) buffer O { uint o[]; };
    #define ID gl_LocalInvocationIndex\n";

fn settings(gpu: &str) -> Settings {
    Settings { gpu: gpu.parse().unwrap(), ..Default::default() }
}

fn compile(spirv: &[u8], settings: Settings, root: Option<Vec<LayoutNode>>) -> llpc::Result<Elf> {
    let mut pipeline = ComputePipeline::new(spirv, Target::Amdgpu(settings));
    pipeline.layout = root.map(|root| ResourceLayout { root });
    llpc::compile(&pipeline).map(Elf)
}

/// Compiles `text`, which follows [`OUTPUT`], for gfx1101.
fn shader(text: &str) -> Elf {
    compile(&glsl(&format!("{OUTPUT}{text}")), settings("gfx1101"), None).unwrap()
}

fn binding(offset: u32, size: u32, binding: u32, kind: NodeKind) -> LayoutNode {
    let immutable_samplers = Vec::new();
    let content = NodeContent::Binding { set: 0, binding, kind, stride: 0, immutable_samplers };
    LayoutNode { offset, size, content }
}

fn table(offset: u32, nodes: Vec<LayoutNode>) -> LayoutNode {
    LayoutNode { offset, size: 1, content: NodeContent::Table(nodes) }
}

#[derive(Debug)]
struct Elf(Compiled);

impl Elf {
    fn read_with(&self, tool: &str, option: &str) -> String {
        inspect(&self.0.code, tool, &[option])
    }

    fn disassembly(&self) -> String {
        self.read_with("llvm-objdump-22", "--disassemble")
    }

    fn mentions(&self, text: &str) -> usize {
        self.disassembly().matches(text).count()
    }

    /// The value or the list under a key of the metadata. Booleans are 0 and 1.
    fn metadata(&self, key: &str) -> Vec<u64> {
        let notes = self.read_with("llvm-readelf-22", "--notes");
        let (_, rest) = notes.split_once(&format!("{key}:")).expect(key);
        let number = |word: &str| word.parse().or_else(|_| word.parse::<bool>().map(u64::from));
        let words = rest.split_whitespace().filter(|&word| word != "-");
        words.map_while(|word| number(word).ok()).collect()
    }

    fn user_data(&self) -> Vec<u64> {
        let mut map = self.metadata(".user_data_reg_map");
        let unused = map.split_off(self.metadata(".user_sgprs")[0] as usize);
        assert!(map.len() + unused.len() == 32 && unused.iter().all(|&entry| entry == UNMAPPED));
        map
    }
}

#[test]
fn gpus_have_names_and_versions() {
    let name = |text: &str| text.parse::<Gpu>().map(|gpu| gpu.to_string()).ok();
    for (text, expected) in [("11", "gfx1100"), ("10.3", "gfx1030"), ("12.0.1", "gfx1201")] {
        assert_eq!(name(text).as_deref(), Some(expected));
    }
    assert!(Gpu::all().all(|gpu| gpu.to_string().parse() == Ok(gpu)));
    for text in ["", "1", "8.0.3", "11.", "11.0.9", "gfx11", "gfx1250", "gfx1100 "] {
        assert_eq!(name(text), None, "{text:?}");
    }
}

#[test]
fn every_gpu_gets_complete_metadata() {
    let spirv = glsl(
        "layout(local_size_x = 16, local_size_y = 8) in;
        layout(binding = 0) buffer O { uint o[]; };
        layout(push_constant) uniform P { uint unused, n; };
        shared uint s[256];
        void main() {
            s[gl_LocalInvocationIndex] = n + gl_WorkGroupID.y;
            barrier();
            o[gl_LocalInvocationIndex] = s[n] * gl_NumWorkGroups.z;
        }",
    );
    for gpu in Gpu::all() {
        let settings = Settings { gpu, wave_size: Some(64), ..Default::default() };
        let elf = compile(&spirv, settings, None).unwrap();
        assert!(elf.read_with("llvm-readelf-22", "--file-header").contains(&gpu.to_string()));
        assert!(elf.disassembly().contains("<_amdgpu_cs_main>:"), "{gpu}");
        if !GENERATIONS.contains(&&*gpu.to_string()) {
            continue;
        }
        assert_eq!(elf.user_data(), [GLOBAL_TABLE, NUM_WORKGROUPS, UNMAPPED, 0, 2]);
        let expected: [(_, &[u64]); 11] = [
            ("amdpal.version", &[3, 0]),
            (".threadgroup_dimensions", &[16, 8, 1]),
            (".wavefront_size", &[64]),
            (".float_mode", &[0xc0]),
            (".lds_size", &[1024]),
            (".tgid_x_en", &[0]),
            (".tgid_y_en", &[1]),
            (".tidig_comp_cnt", &[1]),
            (".user_data_limit", &[3]),
            (".spill_threshold", &[0xffff]),
            (".vgpr_count", &[elf.0.statistics.vector_registers.unwrap().into()]),
        ];
        for (key, value) in expected {
            assert_eq!(elf.metadata(key), value, "{key} on {gpu}");
        }
    }
}

#[test]
fn wave32_on_gfx1100_fills_all_user_sgprs() {
    let spirv = glsl(&format!("{OUTPUT} void main() {{ o[gl_WorkGroupID.x] = 1; }}"));
    let elf = compile(&spirv, Settings { wave_size: Some(32), ..settings("gfx1100") }, None);
    let elf = elf.unwrap();
    assert_eq!(elf.user_data().len(), 16);
    assert!(elf.disassembly().contains("s16"));
}

#[test]
fn root_dwords_that_do_not_fit_are_spilled() {
    let stores: String = (0..20).map(|i| format!("o[ID * {i}] = p[{i}];")).collect();
    let elf = shader(&format!(
        "layout(push_constant) uniform P {{ uint p[24]; }}; void main() {{ {stores} }}"
    ));
    let expected: Vec<_> = [GLOBAL_TABLE].into_iter().chain(0..14).chain([SPILL_TABLE]).collect();
    assert_eq!(elf.user_data(), expected);
    assert_eq!(elf.metadata(".spill_threshold"), [14]);
    assert_eq!(elf.metadata(".user_data_limit"), [25]);
}

#[test]
fn a_variable_index_reads_push_constants_from_the_spill_table() {
    let elf =
        shader("layout(push_constant) uniform P { uint p[4]; }; void main() { o[0] = p[ID]; }");
    assert_eq!(elf.user_data(), [GLOBAL_TABLE, 0, SPILL_TABLE]);
    assert_eq!(elf.metadata(".spill_threshold"), [1]);
}

#[test]
fn buffers_come_from_every_kind_of_node() {
    let spirv = glsl(&format!(
        "{OUTPUT} layout(binding = 1) uniform U {{ uint u; }}; void main() {{ o[ID] = u; }}"
    ));
    let with = |root| compile(&spirv, settings("gfx1101"), Some(root)).unwrap();
    let compact = binding(9, 2, 1, NodeKind::CompactBuffer);
    let in_root = with(vec![binding(2, 4, 0, NodeKind::Buffer), compact]);
    assert_eq!(in_root.user_data(), [GLOBAL_TABLE, 2, 3, 4, 5, 9, 10]);
    assert!(in_root.disassembly().contains("0x20014fac"));

    let inline = binding(64, 4, 1, NodeKind::InlineBuffer);
    let in_table = with(vec![table(7, vec![binding(8, 8, 0, NodeKind::Mutable), inline])]);
    assert_eq!(in_table.user_data(), [GLOBAL_TABLE, 7]);
    let code = in_table.disassembly();
    assert!(code.contains("], 0x20 ") && code.contains(" 0x100"), "{code}");
}

#[test]
fn an_inline_buffer_is_checked_against_its_size() {
    let spirv = glsl(&format!(
        "{OUTPUT} layout(binding = 1) uniform U {{ uvec4 u[25]; }}; void main() {{ o[ID] = u[ID].x; }}"
    ));
    let formats = ["0x27fac", "0x31014fac", "0x31014fac", "0x30014fac", "0x32014fac"];
    for (gpu, format) in GENERATIONS.into_iter().zip(formats) {
        let nodes =
            vec![binding(0, 4, 0, NodeKind::Buffer), binding(4, 100, 1, NodeKind::InlineBuffer)];
        let code =
            compile(&spirv, settings(gpu), Some(vec![table(0, nodes)])).unwrap().disassembly();
        assert!(code.contains(format) && code.contains("0x190"), "{code}");
    }
}

/// The code of `main`, which has a texture `t`, an image `i`, and multisampled ones `ms` and `mi`.
fn image_code(main: &str, settings: Settings) -> String {
    let spirv = glsl(&format!(
        "{OUTPUT} layout(binding = 1) uniform usampler2D t;
        layout(binding = 2, r32ui) uniform uimage2D i;
        layout(binding = 3) uniform usampler2DMSArray ms[2];
        layout(binding = 4, r32ui) uniform uimage2DMS mi;
        void main() {{ ivec2 p = ivec2(ID); {main} }}"
    ));
    compile(&spirv, settings, None).unwrap().disassembly()
}

/// Whether a scalar instruction clears just this bit.
fn clears_bit(code: &str, bit: u32) -> bool {
    let (mask, number) = (format!("{:#x}", !(1u32 << bit)), format!(", {bit} "));
    let clears = |line: &str| line.contains("s_bitset0_b32") && line.contains(&number);
    code.contains(&mask) || code.lines().any(clears)
}

#[test]
fn only_gathers_stop_the_sampler_from_truncating() {
    for gpu in GENERATIONS {
        let clears = |main| clears_bit(&image_code(main, settings(gpu)), 27);
        assert!(clears("o[ID] = textureGather(t, p).x;"), "{gpu}");
        assert!(!clears("o[ID] = texture(t, p).x;"), "{gpu}");
    }
}

#[test]
fn reads_turn_compressed_writes_off_where_the_hardware_needs_it() {
    let clears = |main, gpu| clears_bit(&image_code(main, settings(gpu)), 20);
    let load = "o[ID] = imageLoad(i, p).x;";
    let gpus = ["gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1100"];
    assert_eq!(gpus.map(|gpu| clears(load, gpu)), [false, true, true, false, true, false]);
    for read in ["texture(t, p)", "textureGather(t, p)", "texelFetch(t, p, 0)"] {
        assert!(clears_bit(&image_code(&format!("o[ID] = {read}.x;"), settings("gfx1032")), 20));
    }
    assert!(!clears("imageStore(i, p, uvec4(1));", "gfx1032"));
}

#[test]
fn gfx10_1_mends_a_buffer_that_is_bound_as_an_image() {
    let mends =
        |gpu| image_code("imageStore(i, p, uvec4(1));", settings(gpu)).contains("0xfffffff ");
    assert_eq!(GENERATIONS.map(mends), [false, true, false, false, false]);
}

#[test]
fn fetches_go_through_the_fmask_before_gfx11() {
    let shadowed = |gpu| Settings { shadow_table: Some(0x1234), ..settings(gpu) };
    let loads = |main, settings| {
        let code = image_code(main, settings);
        (code.matches("image_load").count(), code.contains("0x1234"))
    };
    let fetch = "o[ID] = texelFetch(ms[o[0]], p.xyx, int(o[1])).x;";
    let (with, without) = ((2, true), (1, false));
    assert_eq!(
        GENERATIONS.map(|gpu| loads(fetch, shadowed(gpu))),
        [with, with, with, without, without]
    );
    assert_eq!(loads(fetch, settings("gfx1030")), without);
    assert_eq!(loads("o[ID] = imageLoad(mi, p, 1).x;", shadowed("gfx1030")), without);
}

#[test]
fn no_code_names_half_a_register() {
    let spirv = glsl(&format!(
        "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        {OUTPUT} void main() {{ o[ID] = packFloat2x16(sqrt(unpackFloat2x16(o[ID]))); }}"
    ));
    for gpu in ["gfx1100", "gfx1151", "gfx1201"] {
        let pipeline = ComputePipeline::new(&spirv, Target::Amdgpu(settings(gpu)));
        let code = text_of(&pipeline, llpc::Emit::Assembly);
        assert!(code.contains("v_sqrt_f16") && !code.contains(".h,"), "{code}");
    }
}

#[test]
fn an_immutable_sampler_is_compiled_in() {
    let spirv = glsl(&format!(
        "{OUTPUT} layout(binding = 1) uniform usampler2D t;
        void main() {{ o[ID] = texture(t, vec2(ID)).x; }}"
    ));
    let mut texture = binding(4, 12, 1, NodeKind::CombinedImageSampler);
    if let NodeContent::Binding { immutable_samplers, .. } = &mut texture.content {
        immutable_samplers.push([0x1234_5678, 0, 0, 0]);
    }
    let root = vec![table(0, vec![binding(0, 4, 0, NodeKind::Buffer), texture])];
    let code = compile(&spirv, settings("gfx1030"), Some(root)).unwrap().disassembly();
    assert!(code.contains("0x12345678") && code.contains("image_sample_lz"), "{code}");
}

#[test]
fn the_automatic_layout_packs_sets_in_declaration_order() {
    let elf = shader(
        "layout(set = 3, binding = 0) uniform U { uint u; };
        layout(binding = 7) uniform utexture2D images[2];
        layout(binding = 7) uniform sampler samplers[2];
        layout(binding = 2) uniform utextureBuffer texels;
        layout(push_constant) uniform P { uint a; layout(offset = 20) uint b; };
        void main() {
            o[0] = u + b;
            o[1] = texture(usampler2D(images[1], samplers[0]), vec2(0)).x;
            o[2] = texelFetch(texels, 0).x;
        }",
    );
    let root = ResourceLayout::automatic(&elf.0.reflection).root;
    let set_0 = vec![
        binding(0, 4, 0, NodeKind::Buffer),
        binding(4, 24, 7, NodeKind::CombinedImageSampler),
        binding(28, 8, 2, NodeKind::TexelBuffer),
    ];
    assert_eq!((root.len(), &root[0]), (3, &table(0, set_0)));
    assert_eq!(root[2], LayoutNode { offset: 2, size: 6, content: NodeContent::PushConstants });
}

#[test]
fn uniform_loads_are_scalar_and_neighbours_merge() {
    let elf = shader(
        "layout(binding = 1) readonly buffer I { uint i[]; };
        void main() { o[ID] = i[gl_WorkGroupID.x] + i[2 * ID] * i[2 * ID + 1]; }",
    );
    let code = elf.disassembly();
    assert!(code.contains("s_buffer_load_b32") && code.contains("\tbuffer_load_b64"), "{code}");
}

#[test]
fn no_load_after_an_acquire_goes_through_the_scalar_cache() {
    for (qualifier, data) in [("nonprivate", "address"), ("", "address"), ("nonprivate", "bound")] {
        let spirv = glsl(&format!(
            "#pragma use_vulkan_memory_model
            #extension GL_KHR_memory_scope_semantics : require
            #extension GL_EXT_buffer_reference : require
            {OUTPUT} layout(buffer_reference) {qualifier} buffer Data {{ uint v[]; }};
            layout(push_constant) uniform P {{ Data address; }};
            layout(binding = 1) {qualifier} buffer Bound {{ uint v[]; }} bound;
            void main() {{
                const int acquire = gl_SemanticsAcquire | gl_SemanticsMakeVisible;
                if (atomicLoad(o[0], gl_ScopeDevice, gl_StorageSemanticsBuffer, acquire) != 0)
                    o[ID] = {data}.v[gl_WorkGroupID.x];
            }}"
        ));
        let code = compile(&spirv, settings("gfx1101"), None).unwrap().disassembly();
        let is_scalar = code.contains("s_load_b32") || code.contains("s_buffer_load");
        assert!(!is_scalar && code.contains("buffer_gl1_inv"), "{qualifier} {data}: {code}");
    }
}

#[test]
fn dot_products_of_bytes_are_one_instruction_where_there_is_one() {
    let spirv = glsl(&format!(
        "#extension GL_EXT_integer_dot_product : require
        {OUTPUT} void main() {{
            o[0] = dotPacked4x8EXT(o[ID], o[ID + 1]);
            o[1] = dotPacked4x8EXT(int(o[ID + 2]), int(o[ID + 3]));
            o[2] = dotPacked4x8EXT(int(o[ID + 4]), o[ID + 5]);
        }}"
    ));
    let count = |gpu| compile(&spirv, settings(gpu), None).unwrap().mentions("v_dot4");
    let gpus = ["gfx900", "gfx906", "gfx1010", "gfx1011", "gfx1030", "gfx1100", "gfx1201"];
    assert_eq!(gpus.map(count), [0, 2, 0, 2, 2, 3, 3]);
}

#[test]
fn only_large_indexed_arrays_need_scratch() {
    let scratch = |length: u32| {
        let elf = shader(&format!(
            "void main() {{
                uint a[{length}];
                for (uint i = 0; i < o[0]; i++) a[o[i]] = i;
                o[ID] = a[ID];
            }}"
        ));
        (elf.metadata(".scratch_en")[0], elf.0.statistics.private_bytes / (4 * length))
    };
    assert_eq!([1, 13, 32, 1000].map(scratch), [(0, 0), (0, 0), (0, 0), (1, 1)]);
}

#[test]
fn the_float_mode_follows_the_denormal_setting() {
    let spirv = glsl(&format!("{OUTPUT} void main() {{ o[ID] = 1; }}"));
    let keeping = Settings { f32_denormals: Some(Denormals::Preserve), ..settings("gfx1030") };
    assert_eq!(compile(&spirv, keeping, None).unwrap().metadata(".float_mode"), [0xf0]);
}

#[test]
fn workgroup_memory_bounds_occupancy() {
    let elf = shader("shared uint s[4096]; void main() { s[ID] = 1; barrier(); o[ID] = s[o[0]]; }");
    assert_eq!(elf.0.statistics.workgroup_bytes, 16384);
    assert_eq!(elf.0.statistics.occupancy, Some(2));
}

/// The emulator runs nothing before gfx10.3, and there a missing instruction would end the process.
#[test]
fn every_family_of_calls_compiles_for_every_generation() {
    let spirv = glsl(include_str!("amdgpu_families.comp"));
    for (gpu, wave_size) in GENERATIONS.into_iter().flat_map(|gpu| [(gpu, 32), (gpu, 64)]).skip(1) {
        let settings = Settings { wave_size: Some(wave_size), ..settings(gpu) };
        let code = compile(&spirv, settings, None).unwrap().disassembly();
        let wanted = ["row_shr:8", "image_gather4_c_lz_o", "image_sample_d", "atomic_cmpswap"];
        for instruction in wanted {
            assert!(code.contains(instruction), "no {instruction} on {gpu}, wave{wave_size}");
        }
        assert!(!code.contains("s_swappc") && !code.contains("<unknown>"), "{gpu}");
    }
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let spirv = glsl(include_str!("amdgpu_families.comp"));
    let code = |root| compile(&spirv, settings("gfx1201"), root).unwrap().0;
    let first = code(None);
    let spelled_out = ResourceLayout::automatic(&first.reflection).root;
    let second = std::thread::scope(|scope| scope.spawn(|| code(Some(spelled_out))).join());
    assert!(first.code == second.unwrap().code);
}

#[test]
fn what_the_hardware_lacks_is_an_error() {
    let refusal = |text: &str, settings, root| {
        compile(&glsl(&format!("{OUTPUT}{text}")), settings, root).unwrap_err()
    };
    let plain = "void main() { o[ID] = 1; }";
    let wave32 = Settings { wave_size: Some(32), ..settings("gfx900") };
    let message = refusal(plain, wave32, None).to_string();
    assert_eq!(message, "a wave size of 32 on gfx900 is not supported");

    let message = refusal(plain, settings("gfx1030"), Some(Vec::new())).to_string();
    assert!(message.contains("no set 0, binding 0"), "{message}");

    let pushed = "layout(push_constant) uniform P { uint a, b; }; void main() { o[0] = b; }";
    let short = LayoutNode { offset: 4, size: 1, content: NodeContent::PushConstants };
    let root = vec![binding(0, 4, 0, NodeKind::Buffer), short];
    let message = refusal(pushed, settings("gfx1030"), Some(root)).to_string();
    assert!(message.contains("up to byte 8"), "{message}");

    for large in ["shared uint a[16385];", "uint a[40000];"] {
        let text = format!("{large} void main() {{ a[o[0]] = 1; barrier(); o[ID] = a[ID]; }}");
        let error = refusal(&text, settings("gfx1030"), None);
        assert!(matches!(error, Error::Limit { .. }), "{error}");
    }
}

#[test]
fn hundreds_of_scans_before_a_loop_do_not_run_llvm_out_of_registers() {
    let scans = "sum.xyz += vec3(subgroupInclusiveMin(uvec3(own)));".repeat(120);
    let spirv = glsl(&format!(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_NV_shader_subgroup_partitioned : require
        {OUTPUT} void main() {{
            uint own = o[ID];
            vec4 sum = vec4(0);
            {scans}
            sum.xy += vec2(subgroupPartitionedAddNV(uvec2(own), uvec4(255)));
            o[ID] = uint(dot(sum, sum));
        }}"
    ));
    let Elf(compiled) = compile(&spirv, settings("gfx1100"), None).unwrap();
    assert!(compiled.statistics.code_bytes > 360 * 4);
}
