//! Code that is as short as it should be. The runner's scripts check what it computes.

use super::{Elf, OUTPUT, compile, settings, shader};
use crate::support::{glsl, in_project, load};
use llpc::{ComputePipeline, Target};

fn case(name: &str) -> Elf {
    let spirv = load(format!("shaders/cases/offline/{name}.comp"));
    compile(&spirv, settings("gfx1101"), None).unwrap()
}

#[test]
fn tables_copied_structs_and_indexed_vectors_need_no_scratch() {
    for name in ["scratch_computed_table", "scratch_struct_copy", "scratch_vector_index"] {
        assert_eq!(case(name).0.statistics.private_bytes, 0, "{name}");
    }
    assert_eq!(case("scratch_computed_table").mentions("global_load_b128"), 2);
    // One member of each of the eight elements.
    assert!(case("scratch_struct_copy").mentions("v_cndmask") <= 7);
}

#[test]
fn arrays_that_are_never_live_together_all_get_registers() {
    let elf = shader(
        "uint pick(uint first) {
            uint a[32];
            for (int i = 0; i < 32; i++) a[i] = first * i;
            return a[o[ID]];
        }
        void main() { o[ID] = pick(pick(pick(pick(pick(pick(ID)))))); }",
    );
    assert_eq!(elf.0.statistics.private_bytes, 0);
}

#[test]
fn an_access_that_unrolling_leaves_out_of_range_costs_no_scratch() {
    let elf = shader(
        "void main() {
            uint a[6];
            for (int i = 0; i < 8; i++) if (i < o[0]) a[i] = o[ID + i];
            o[ID] = a[o[ID]];
        }",
    );
    assert_eq!(elf.0.statistics.private_bytes, 0);
}

#[test]
fn zeros_fold_unless_the_shader_forbids_it() {
    assert_eq!(case("no_float_folds").mentions("_f32"), 0);
    let arithmetic = |mode: &str, qualifier: &str| {
        let text = format!(
            "#extension GL_EXT_spirv_intrinsics : require\n{OUTPUT}{mode}
            void main() {{
                {qualifier} float x = uintBitsToFloat(o[ID]) * 0.0;
                o[ID] = floatBitsToUint(x);
            }}"
        );
        compile(&glsl(&text), settings("gfx1101"), None).unwrap().mentions("v_mul_f32")
    };
    let preserving = "spirv_execution_mode(capabilities = [4466], 4461, 32);";
    assert_eq!(
        [arithmetic("", ""), arithmetic("", "precise"), arithmetic(preserving, "")],
        [0, 1, 1]
    );
}

#[test]
fn divisions_share_a_reciprocal_and_none_takes_the_long_way() {
    let elf = shader(
        "void main() {
            vec4 x = unpackUnorm4x8(o[ID]);
            o[ID] = floatBitsToUint((x.x / x.w) * (x.y / x.w) * -(x.z / (4 * x.y)) + mod(x.z, 0.3));
        }",
    );
    assert_eq!([elf.mentions("v_rcp_f32"), elf.mentions("v_div_")], [2, 0]);
}

#[test]
fn bytes_of_one_dword_are_one_load_unless_access_is_robust() {
    let spirv = glsl(&format!(
        "#extension GL_EXT_shader_8bit_storage : require\n{OUTPUT}
        struct Bytes {{ uint first; uint8_t a, b, c, d; }};
        layout(binding = 1) buffer I {{ Bytes all[]; }};
        void main() {{ o[ID] = uint(all[ID].a) * uint(all[ID].b) + uint(all[ID].d); }}"
    ));
    let loads = |is_robust| {
        let mut pipeline = ComputePipeline::new(&spirv, Target::Amdgpu(settings("gfx1101")));
        pipeline.options.robust_buffer_access = is_robust;
        Elf(llpc::compile(&pipeline).unwrap()).mentions("buffer_load")
    };
    assert_eq!([false, true].map(loads), [1, 3]);
}

#[test]
fn a_store_sends_only_the_channels_of_its_format() {
    let elf = shader(
        "layout(binding = 1, rg16f) uniform image2D image;
        void main() { imageStore(image, ivec2(ID), vec4(ID)); }",
    );
    assert_eq!(elf.mentions("dmask:0x3"), 1);
}

#[test]
fn quad_broadcasts_and_uniform_shuffles_stay_out_of_the_lds_unit() {
    let text = format!(
        "#extension GL_KHR_shader_subgroup_quad : require
        #extension GL_KHR_shader_subgroup_shuffle : require\n{OUTPUT}
        void main() {{
            o[ID] = subgroupQuadBroadcast(o[ID], 0) * subgroupQuadBroadcast(ID, 2) + subgroupShuffle(ID, o[99]);
        }}"
    );
    assert_eq!(compile(&glsl(&text), settings("gfx1101"), None).unwrap().mentions("ds_"), 0);
}

#[test]
fn a_shader_leaves_nothing_behind_in_the_code_generator() {
    let options = llpc_source::Options { debug_info: true, ..Default::default() };
    let text = |name| std::fs::read_to_string(in_project(name)).unwrap();
    let table = text("shaders/cases/offline/scratch_computed_table.comp");
    let spirv = llpc_source::compile(llpc_source::Language::Glsl, &table, &options).unwrap().spirv;
    let other = glsl(include_str!("../amdgpu_families.comp"));
    // No other test takes this GPU in this wave size, so the first code is from new passes.
    let code = |spirv: &[u8]| {
        let settings = llpc::amdgpu::Settings { wave_size: Some(32), ..settings("gfx1153") };
        let mut pipeline = ComputePipeline::new(spirv, Target::Amdgpu(settings));
        pipeline.options.line_tables = true;
        llpc::compile(&pipeline).unwrap().code
    };
    let first = [code(&spirv), code(&other)];
    assert!([code(&spirv), code(&other)] == first);
}
