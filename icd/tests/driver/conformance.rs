//! One small case for each kind of fault that the Khronos suite or a real program has found.

use crate::harness::{Gpu, STORAGE, binding, glsl};
use ash::vk;

/// What one workgroup of `body` makes of `words`, which it sees under that name.
fn run(body: &str, words: &[u32]) -> Vec<u32> {
    let shader = glsl(&format!(
        "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Words {{ uint words[]; }};
        {body}"
    ));
    run_spirv(&shader, words)
}

fn run_spirv(shader: &[u8], words: &[u32]) -> Vec<u32> {
    let gpu = Gpu::new();
    let (program, buffer) = (gpu.program(shader, &[binding(0, STORAGE, 1)]), gpu.buffer(words));
    gpu.dispatch(&program, gpu.set(&program, &[&buffer]), &[], 1);
    buffer.read()
}

#[test]
fn the_lanes_of_a_boolean_vector_variable_stay_apart() {
    let body = "
        bool same(bvec3 a, bvec3 b) { return a == b; }
        void main() {
            bvec3 read = bvec3(words[0], words[1], words[2]);
            words[0] = uint(same(bvec3(true, false, true), read));
            words[1] = uint(same(bvec3(false, false, true), read));
        }";
    assert_eq!(run(body, &[1, 0, 1]), [1, 0, 1]);
}

#[test]
fn a_single_half_has_a_minimum_and_a_maximum() {
    let body = "
        void main() {
            float16_t a = float16_t(words[0]), b = float16_t(words[1]);
            words[0] = uint(min(a, b));
            words[1] = uint(max(a, b));
        }";
    assert_eq!(run(body, &[9, 4]), [4, 9]);
}

#[test]
fn the_largest_half_scales_all_the_way_to_zero() {
    let body = "
        void main() {
            float16_t scaled = ldexp(float16_t(words[0]), -int(words[1]));
            words[0] = float16BitsToUint16(scaled);
        }";
    assert_eq!(run(body, &[65504, 1000]), [0, 1000]);
}

#[test]
fn a_float_out_of_range_becomes_the_nearest_unsigned_word() {
    let body = "
        layout(local_size_x = 4) in;
        void main() {
            uint lane = gl_LocalInvocationIndex;
            words[lane] = uint(uintBitsToFloat(words[lane]));
        }";
    let floats = [-1e20, 7.9, 3e9, 1e20].map(f32::to_bits);
    assert_eq!(run(body, &floats), [0, 7, 3_000_000_000, u32::MAX]);
}

#[test]
fn choosing_the_smaller_float_keeps_a_denormal() {
    let body = "
        layout(local_size_x = 2) in;
        uint smaller(uint at) {
            float a = uintBitsToFloat(words[at]), b = uintBitsToFloat(words[at + 1]);
            return floatBitsToUint(a > b ? b : a);
        }
        void main() { words[3 + gl_LocalInvocationIndex] = smaller(gl_LocalInvocationIndex) + smaller(0); }";
    assert_eq!(run(body, &[5, 1f32.to_bits(), 70, 0, 0])[3..], [10, 75]);
}

#[test]
fn the_sign_of_a_nan_is_a_number() {
    let body = "void main() { words[0] = floatBitsToUint(sign(uintBitsToFloat(words[0]))); }";
    assert_eq!(run(body, &[f32::NAN.to_bits()]), [0]);
}

#[test]
fn small_halves_have_a_length() {
    let body = "
        void main() {
            f16vec2 small = f16vec2(words[0], words[1]) / 16384.0hf;
            words[0] = uint(round(float(length(small)) * 16384.0));
        }";
    assert_eq!(run(body, &[3, 4]), [5, 4]);
}

#[test]
fn halves_overflow_on_the_way_unless_they_may_be_reassociated() {
    let shader = llpc_source::assemble(
        r#"OpCapability Shader
        OpCapability Float16
        OpCapability FloatControls2
        OpExtension "SPV_KHR_float_controls2"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %buffer
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        OpDecorate %sum FPFastMathMode AllowContract
        OpDecorate %rest FPFastMathMode AllowContract
        %void = OpTypeVoid
        %entry = OpTypeFunction %void
        %half = OpTypeFloat 16
        %float = OpTypeFloat 32
        %Block = OpTypeStruct %float
        %pointer = OpTypePointer StorageBuffer %Block
        %buffer = OpVariable %pointer StorageBuffer
        %main = OpFunction %void None %entry
        %start = OpLabel
        %block = OpLoad %Block %buffer
        %read = OpCompositeExtract %float %block 0
        %x = OpFConvert %half %read
        %sum = OpFAdd %half %x %x
        %rest = OpFSub %half %sum %x
        %wide = OpFConvert %float %rest
        %result = OpCompositeConstruct %Block %wide
        OpStore %buffer %result
        OpReturn
        OpFunctionEnd"#,
    );
    assert_eq!(run_spirv(&shader.unwrap(), &[65504f32.to_bits()]), [f32::INFINITY.to_bits()]);
}

#[test]
fn an_undefined_runtime_array_may_be_named() {
    let shader = llpc_source::assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %entry = OpTypeFunction %void
        %float = OpTypeFloat 32
        %floats = OpTypeRuntimeArray %float
        %main = OpFunction %void None %entry
        %start = OpLabel
        %undefined = OpUndef %floats
        OpReturn
        OpFunctionEnd"#,
    );
    assert_eq!(run_spirv(&shader.unwrap(), &[1]), [1]);
}

#[test]
fn ambers_default_attachment_format_is_on_offer() {
    let (gpu, format) = (Gpu::new(), vk::Format::B8G8R8A8_UNORM);
    let offered =
        unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) };
    assert!(offered.optimal_tiling_features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT));
}

#[test]
fn a_variable_inline_block_is_no_larger_than_any_other() {
    let gpu = Gpu::new();
    let flags = [vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let bindings = [binding(0, vk::DescriptorType::INLINE_UNIFORM_BLOCK, 4)];
    let info =
        vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
    let mut variable = vk::DescriptorSetVariableDescriptorCountLayoutSupport::default();
    let limits: vk::PhysicalDeviceInlineUniformBlockProperties<'_> = gpu.properties();
    unsafe {
        let mut support = vk::DescriptorSetLayoutSupport::default().push_next(&mut variable);
        gpu.get_descriptor_set_layout_support(&info, &mut support);
    }
    assert_eq!(variable.max_variable_descriptor_count, limits.max_inline_uniform_block_size);
}
