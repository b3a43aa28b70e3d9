//! One small case for each kind of fault that the Khronos suite or a real program has found.

use crate::harness::{Gpu, STORAGE, binding, glsl};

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
