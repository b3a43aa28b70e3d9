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
    let gpu = Gpu::new();
    let (program, buffer) = (gpu.program(&shader, &[binding(0, STORAGE, 1)]), gpu.buffer(words));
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
    let mut limits = vk::PhysicalDeviceInlineUniformBlockProperties::default();
    unsafe {
        let mut support = vk::DescriptorSetLayoutSupport::default().push_next(&mut variable);
        gpu.get_descriptor_set_layout_support(&info, &mut support);
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
        gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties);
    }
    assert_eq!(variable.max_variable_descriptor_count, limits.max_inline_uniform_block_size);
}
