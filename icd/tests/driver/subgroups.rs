//! The subgroup size of a pipeline that requires none.

use crate::harness::{Gpu, STORAGE, binding, glsl, is_child, run_child};
use ash::vk;
use llpc::cpu::{DEFAULT_SUBGROUP_SIZE, Isa};

#[test]
fn every_instruction_set_reports_and_runs_the_same_default() {
    if !is_child() {
        for isa in Isa::ALL.into_iter().filter(|&isa| isa <= Isa::host()) {
            let output = run_child(&[("LLPC_CPU", isa.name())]);
            let sizes = format!("sizes: {:?}", [DEFAULT_SUBGROUP_SIZE; 3]);
            assert!(output.contains(&sizes), "{isa:?}: {output}");
        }
        return;
    }
    let gpu = Gpu::new();
    let subgroups: vk::PhysicalDeviceSubgroupProperties<'_> = gpu.properties();
    let shader = glsl(
        "
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Out { uint size, members; };
        void main() { size = gl_SubgroupSize; members = subgroupAdd(1); }",
    );
    let (program, out) = (gpu.program(&shader, &[binding(0, STORAGE, 1)]), gpu.buffer(&[0; 2]));
    gpu.dispatch(&program, gpu.set(&program, &[&out]), &[], 1);
    println!("sizes: {:?}", [out.read(), vec![subgroups.subgroup_size]].concat());
}
