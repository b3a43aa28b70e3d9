//! What becomes of cooperative matrices. The operation tests check the values.

use crate::cpu;
use crate::support::{assembly, compile, glsl, targets, text_of};
use llpc::cpu::{Isa, Settings};
use llpc::{ComputePipeline, Emit, Error, Options, Target, amdgpu};

const TYPES: &str = "
    %zero = OpConstant %u32 0
    %two = OpConstant %u32 2
    %three = OpConstant %u32 3
    %eight = OpConstant %u32 8
    %twelve = OpConstant %u32 12
    %size = OpConstant %u32 16
    %huge = OpConstant %u32 65536
    %A = OpTypeCooperativeMatrixKHR %f32 %three %size %size %zero
    %B = OpTypeCooperativeMatrixKHR %f32 %three %size %size %one
    %C = OpTypeCooperativeMatrixKHR %f32 %three %size %size %two
    %Narrow = OpTypeCooperativeMatrixKHR %f32 %three %size %eight %two
    %Integers = OpTypeCooperativeMatrixKHR %u32 %three %size %size %two
    %a = OpConstantComposite %A %half
    %b = OpConstantComposite %B %half
    %c = OpConstantComposite %C %half
    %narrow = OpConstantComposite %Narrow %half
    %integers = OpConstantComposite %Integers %one
    %to_private = OpTypePointer Private %u32
    %private = OpVariable %to_private Private";

/// Declares the type `%T` and gives the error for `body`, and whether it says that it is invalid.
fn fault(ty: &str, body: &str) -> (bool, String) {
    let spirv = assembly("", &format!("{TYPES}\n%T = OpTypeCooperativeMatrixKHR {ty}"), body);
    match compile(&spirv).map(|_| ()).expect_err(body) {
        error @ Error::Invalid { .. } => (true, error.to_string()),
        error @ Error::Unsupported { .. } => (false, error.to_string()),
        error => panic!("{ty}, {body}: {error}"),
    }
}

#[test]
fn a_bad_type_is_refused() {
    let cases = [
        ("%bool %three %size %size %two", true, "no number"),
        ("%C %three %size %size %two", true, "no number"),
        ("%f32 %three %size %size %three", true, "no known use"),
        ("%f32 %two %size %size %two", false, "without subgroups of 32"),
        ("%f32 %three %twelve %size %two", false, "12 by 16"),
        ("%f32 %three %zero %size %two", false, "0 by 16"),
        ("%f32 %three %huge %huge %two", false, "65536 by 65536"),
    ];
    for (ty, is_invalid, words) in cases {
        let fault = fault(ty, "%m = OpCooperativeMatrixLoadKHR %T %word %zero %size");
        assert!(fault.0 == is_invalid && fault.1.contains(words), "{ty}: {fault:?}");
    }
}

#[test]
fn a_bad_instruction_is_refused() {
    let cases = [
        (
            "%m = OpCooperativeMatrixLoadKHR %f32 %word %zero %size",
            true,
            "not a cooperative matrix",
        ),
        ("%m = OpCooperativeMatrixLoadKHR %C %private %zero %size", true, "only in a buffer"),
        ("%m = OpCooperativeMatrixLoadKHR %C %word %size %size", false, "layout 16"),
        ("%m = OpCooperativeMatrixLoadKHR %C %word %unknown %size", true, "constant"),
        ("%m = OpCooperativeMatrixLoadKHR %C %word %zero %half", true, "integer"),
        ("OpCooperativeMatrixStoreKHR %word %half %zero %size", true, "not a cooperative matrix"),
        ("%m = OpCooperativeMatrixLengthKHR %u32 %f32", true, "not a cooperative matrix"),
        ("%m = OpCooperativeMatrixMulAddKHR %C %b %a %c", true, "another use"),
        ("%m = OpCooperativeMatrixMulAddKHR %Narrow %a %b %narrow", true, "sizes do not match"),
        ("%m = OpCooperativeMatrixMulAddKHR %Integers %a %b %integers", false, "component types"),
        ("%m = OpCooperativeMatrixMulAddKHR %Integers %a %b %c", false, "component types"),
        ("%m = OpCooperativeMatrixMulAddKHR %Narrow %a %b %c", true, "another shape"),
        ("%m = OpConvertFToU %Integers %a", false, "another shape"),
        ("%m = OpMatrixTimesScalar %C %c %one", true, "type"),
    ];
    for (body, is_invalid, words) in cases {
        let fault = fault("%u32 %three %size %eight %two", body);
        assert!(fault.0 == is_invalid && fault.1.contains(words), "{body}: {fault:?}");
    }
}

/// Four products of 16 by 16 tiles, whose sum is stored as 8-bit floats.
fn product(factor: &str, sum: &str) -> Vec<u8> {
    glsl(&format!(
        "#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_bfloat16 : require
        #extension GL_EXT_float_e5m2 : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Data {{ uvec4 data[]; }};
        void main() {{
            coopmat<{factor}, gl_ScopeSubgroup, 32, 32, gl_MatrixUseA> a;
            coopmat<{factor}, gl_ScopeSubgroup, 32, 16, gl_MatrixUseB> b;
            coopmat<{sum}, gl_ScopeSubgroup, 32, 16, gl_MatrixUseAccumulator> c;
            coopMatLoad(a, data, 0, 4, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, data, 128, 4, gl_CooperativeMatrixLayoutColumnMajor);
            coopMatLoad(c, data, 256, 4, gl_CooperativeMatrixLayoutRowMajor);
            coopmat<floate5m2_t, gl_ScopeSubgroup, 32, 16, gl_MatrixUseAccumulator> small;
            saturatedConvertEXT(small, coopMatMulAdd(a, b, c));
            coopMatStore(small, data, 256, 1, gl_CooperativeMatrixLayoutRowMajor);
        }}"
    ))
}

/// The GLSL types of each kind of product, and AMD's instruction for it.
const KINDS: [[&str; 3]; 5] = [
    ["float16_t", "float16_t", "v_wmma_f16_16x16x16_f16"],
    ["float16_t", "float", "v_wmma_f32_16x16x16_f16"],
    ["bfloat16_t", "float", "v_wmma_f32_16x16x16_bf16"],
    ["int8_t", "int", "v_wmma_i32_16x16x16_iu8"],
    ["uint8_t", "uint", "v_wmma_i32_16x16x16_iu8"],
];

fn listing(spirv: &[u8], target: Target) -> String {
    text_of(&ComputePipeline::new(spirv, target), Emit::Assembly)
}

#[test]
fn amd_multiplies_each_tile_in_one_instruction() {
    for [factor, sum, instruction] in KINDS {
        let spirv = product(factor, sum);
        for (gpu, wave_size) in [("gfx1100", 32), ("gfx1100", 64), ("gfx1200", 32), ("gfx1200", 64)]
        {
            let (gpu, wave_size) = (gpu.parse().unwrap(), Some(wave_size));
            let target = Target::Amdgpu(amdgpu::Settings { gpu, wave_size, ..Default::default() });
            assert_eq!(target.matrix_kinds().len(), KINDS.len());
            let text = listing(&spirv, target);
            assert_eq!(text.matches(instruction).count(), 4, "{text}");
        }
    }
    assert_eq!(targets()[0].matrix_kinds(), []);
}

#[test]
fn amd_keeps_an_unrolled_array_of_sums_in_registers() {
    let spirv = glsl(
        "#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_control_flow_attributes : require
        #define EACH(i, count) [[unroll]] for (uint i = 0; i < count; i++)
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Data { uvec4 data[]; };
        void main() {
            coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
            coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
            coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sums[16];
            EACH(i, 16) coopMatLoad(sums[i], data, 64 * i, 4, gl_CooperativeMatrixLayoutRowMajor);
            EACH(k, 2) EACH(row, 4) {
                coopMatLoad(a, data, 32 * (row + k), 2, gl_CooperativeMatrixLayoutRowMajor);
                EACH(column, 4) {
                    coopMatLoad(b, data, 32 * (column + k), 2, gl_CooperativeMatrixLayoutColumnMajor);
                    sums[4 * column + row] = coopMatMulAdd(a, b, sums[4 * column + row]);
                }
            }
            EACH(i, 16) coopMatStore(sums[i], data, 64 * i, 4, gl_CooperativeMatrixLayoutRowMajor);
        }",
    );
    let (gpu, wave_size) = ("gfx1100".parse().unwrap(), Some(32));
    let text =
        listing(&spirv, Target::Amdgpu(amdgpu::Settings { gpu, wave_size, ..Default::default() }));
    assert!(text.matches("v_wmma").count() == 32 && !text.contains("scratch_store"), "{text}");
}

#[test]
fn the_spirv_target_passes_each_instruction_on() {
    for [factor, sum, _] in KINDS.into_iter().chain([["floate5m2_t", "float", ""]]) {
        let code = llpc::compile(&ComputePipeline::new(&product(factor, sum), Target::Spirv))
            .unwrap()
            .code;
        llpc_source::validate(&code, "vulkan1.2".parse().unwrap(), &[]).unwrap();
        let text = llpc_source::disassemble(&code).unwrap();
        let count = |name| text.matches(name).count();
        let names = ["MatrixLoadKHR", "MatrixMulAddKHR", "MatrixStoreKHR", "SaturatedToLargest"];
        assert_eq!(names.map(count), [3, 1, 1, 1], "{text}");
    }
}

#[test]
fn the_cpu_multiplies_with_the_best_instruction_of_its_level() {
    let cases = [
        (Isa::Avx2, ["float16_t", "float"], "vfmadd"),
        (Isa::Avx2, ["int8_t", "int"], "vpmaddwd"),
        (Isa::Avx512Vnni, ["uint8_t", "uint"], "vpdpwssd"),
        (Isa::Avx512Vnni, ["bfloat16_t", "float"], "vfmadd"),
        (Isa::Avx512Bf16, ["bfloat16_t", "float"], "vdpbf16ps"),
    ];
    for (isa, [factor, sum], instruction) in cases {
        let text = listing(&product(factor, sum), Target::Cpu(Settings { isa }));
        // One for each sum of a block, however large the matrices are.
        assert_eq!(text.matches(instruction).count() as u32, isa.lanes(), "{isa:?}: {text}");
    }
}

const UNSIGNED: &str = "#extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #define Matrix coopmat<uint, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
    layout(local_size_x = 32) in;";

#[test]
fn wild_places_of_matrices_harm_nothing_on_the_cpu() {
    let body = "shared uint tile[256];
        void main() {
            Matrix own[2];
            for (uint bit = 0; bit < 32; bit++) {
                uint far = (words[64] - 63) << bit;
                coopMatLoad(own[far], tile, far, -far, gl_CooperativeMatrixLayoutRowMajor);
                coopMatStore(own[-far], tile, -far, far, gl_CooperativeMatrixLayoutColumnMajor);
            }
            words[0] = 7 + min(tile[0], words[64] - 64);
        }";
    cpu::check(
        &format!("{UNSIGNED}{body}"),
        &Options::default(),
        [1; 3],
        [7].into_iter().chain(1..=64),
    );
}

#[test]
fn robust_access_drops_the_lines_beyond_a_buffer_on_the_cpu() {
    let body = "void main() {
            Matrix half_outside, outside;
            coopMatLoad(half_outside, words, 256, 16, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(outside, words, 400, 1 << 28, gl_CooperativeMatrixLayoutColumnMajor);
            coopMatStore(half_outside + outside, words, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
            coopMatStore(Matrix(9), words, 320, 16, gl_CooperativeMatrixLayoutColumnMajor);
        }";
    let options = Options { robust_buffer_access: true, ..Options::default() };
    let expected = (256..384).chain([0; 128]).chain(256..320).chain([9; 64]);
    cpu::check(&format!("{UNSIGNED}{body}"), &options, [1; 3], expected);
}

#[test]
fn the_cpu_sums_halves_as_floats_only_in_the_smaller_size() {
    for isa in llpc::cpu::Isa::ALL.into_iter().skip(1) {
        let kinds = Target::Cpu(llpc::cpu::Settings { isa }).matrix_kinds().into_iter();
        let of_halves = kinds.filter(|kind| kind.factor == llpc::Component::F16);
        let sizes: Vec<_> = of_halves.map(|kind| (kind.size[0], kind.sum == kind.factor)).collect();
        assert_eq!(sizes, [(32, true), (16, false), (16, true)]);
    }
}
