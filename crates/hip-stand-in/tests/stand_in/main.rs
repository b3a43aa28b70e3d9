//! The stand-in as a HIP program sees it, and our code objects as AMD's own library does.
#![allow(unsafe_code, reason = "the tests call C libraries")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "each block keeps its library's rules")]

mod comgr;
mod library;

use llpc::amdgpu::{Abi, Settings};
use llpc::{ComputePipeline, Target};

const KERNEL: &std::ffi::CStr = c"main_4x1x1x1";

/// A kernel that looks each word up in a table, and adds the size of its grid.
fn code_object(gpu: &str) -> Vec<u8> {
    let source = "#version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Words { uint words[]; };
        const uint TABLE[5] = uint[](30, 10, 40, 10, 50);
        void main() {
            uint id = gl_GlobalInvocationID.x;
            words[id] = TABLE[words[id]] + gl_NumWorkGroups.x;
        }";
    let settings = Settings { gpu: gpu.parse().unwrap(), abi: Abi::Hsa, ..Default::default() };
    let spirv = llpc_source::glsl(source).unwrap();
    llpc::compile(&ComputePipeline::new(&spirv, Target::Amdgpu(settings))).unwrap().code
}
