//! Buffer device addresses: pointers that are computed, stored, chosen between and followed.

use crate::device::{Bindings, Device, assert_words};

const NODES: usize = 100;

/// Each invocation links its node to a random other one, in either of two buffers, and then walks
/// a path of its own length. Narrow and vector members are read and written through the pointers.
const SHADER: &str = "#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 100) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node {
    Node next;
    uint8_t small;
    uint16_t medium;
    uint link;
    uvec4 wide;
};
layout(push_constant) uniform Roots { Node even; uvec2 odd; };
layout(binding = 2) buffer Sums { uint sums[]; };

Node node(uint index) {
    return index % 2 == 0 ? even + index / 2 : Node(uint64_t(Node(odd)) + index / 2 * 32);
}

void main() {
    uint index = gl_LocalInvocationIndex;
    Node at = node(index);
    at.next = node(at.link % 100);
    at.small += uint8_t(index);
    memoryBarrierBuffer();
    barrier();
    uint sum = 0;
    for (uint step = 0; step < index % 7; step++) {
        at = at.next;
        sum += uint(at.small) + uint(at.medium) + at.wide[step % 4] + at.wide.w;
    }
    sums[index] = sum;
}";

#[test]
fn chains_of_pointers() {
    let mut rng = fastrand::Rng::with_seed(4);
    let nodes: Vec<[u32; 8]> = (0..NODES).map(|_| std::array::from_fn(|_| rng.u32(..))).collect();
    let mut bound = Bindings::default();
    for parity in 0..2 {
        let buffer =
            bound.buffer(&nodes.iter().copied().skip(parity).step_by(2).collect::<Vec<_>>());
        bound.push_address(buffer);
    }
    let sums = bound.buffer(&[0_u32; NODES]);
    let walk = |start: usize| {
        let path = std::iter::successors(Some(start), |&at| Some(nodes[at][3] as usize % NODES));
        let terms = path.skip(1).take(start % 7).enumerate().flat_map(|(step, at)| {
            let [_, _, narrow, _, wide @ ..] = nodes[at];
            [narrow.wrapping_add(at as u32) & 0xff, narrow >> 16, wide[step % 4], wide[3]]
        });
        terms.fold(0, u32::wrapping_add)
    };
    let expected: Vec<_> = (0..NODES).map(walk).collect();
    let spirv = llpc_source::glsl(SHADER).unwrap();
    assert_words(&Device::every_subgroup_size(), &spirv, &bound, sums, &expected);
}
