//! What the driver takes from the process, and gives back.

use crate::harness::{ADD, Gpu, STORAGE, binding, glsl, is_child, process_kib, run_child};
use ash::vk;

/// Lets the process map `mib` more than it has now.
fn leave_room(mib: u64) {
    let rlim_cur = (process_kib("VmSize") << 10) + (mib << 20);
    let limit = libc::rlimit { rlim_cur, rlim_max: libc::RLIM_INFINITY };
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[test]
fn host_memory_of_any_address_and_size_is_used_in_place() {
    let gpu = Gpu::new();
    let mut host = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut host);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
    assert_eq!(host.min_imported_host_pointer_alignment, 1);

    let (program, mut words) = (gpu.adder(), vec![5; 1003]);
    let buffer = gpu.buffer_in(gpu.import(&mut words[1..1002]), 1001);
    gpu.dispatch(&program, gpu.set(&program, &[&buffer]), &[2], 251);
    assert_eq!(words, [&[5][..], &[7; 1001], &[5]].concat());
}

#[test]
fn few_addresses_are_enough_and_none_is_an_error() {
    if !is_child() {
        return drop(run_child(&[("LLPC_THREADS", "64")]));
    }
    let (spirv, bindings) = (glsl(ADD), [binding(0, STORAGE, 1)]);
    leave_room(200);
    let gpu = Gpu::new();
    let (program, words) = (gpu.program(&spirv, &bindings), gpu.buffer(&[1; 40_000]));
    gpu.dispatch(&program, gpu.set(&program, &[&words]), &[2], 10_000);
    assert!(words.read() == [3; 40_000]);

    leave_room(4);
    let exhausted = Some(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
    assert_eq!(gpu.pipeline(vk::PipelineCache::null(), program.info()).err(), exhausted);
    let second = Gpu::with(&crate::harness::linked_driver(), Default::default());
    assert_eq!(second.err(), exhausted);
}

#[test]
fn freed_memory_serves_later_allocations_of_any_size() {
    if !is_child() {
        return drop(run_child(&[]));
    }
    let gpu = Gpu::new();
    // Each thread maps its arena when it first runs: the queue's, and the one that starts the compiler.
    gpu.run(|_| {});
    let _compiled = gpu.adder();
    leave_room(150);
    for mib in (1..100).step_by(7).chain([3, 99, 1]) {
        let memory = gpu.memory(mib << 20);
        let buffer = gpu.buffer_in(memory, 1024);
        assert_eq!(buffer.read(), [0; 1024]);
        buffer.write(&[1; 1024]);
        unsafe { gpu.free_memory(memory, None) };
    }
}

#[test]
fn a_pipelines_working_memory_goes_with_it() {
    if !is_child() {
        return drop(run_child(&[]));
    }
    let gpu = Gpu::new();
    let shader = glsl(
        "layout(local_size_x = 256) in;
        layout(binding = 0) buffer Words { uint words[]; };
        void main() {
            uint own[1 << 16];
            for (uint i = 0; i < own.length(); i++) own[i] = i;
            barrier();
            words[1] = own[words[0]];
        }",
    );
    let (program, words) = (gpu.program(&shader, &[binding(0, STORAGE, 1)]), gpu.buffer(&[77, 0]));
    // The command buffer lives on, and still names the pipeline.
    gpu.finish(gpu.submit(gpu.record(|commands| unsafe {
        gpu.bind(commands, &program, gpu.set(&program, &[&words]), &[]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    })));
    assert_eq!(words.read(), [77, 77]);
    let before = process_kib("VmRSS");
    unsafe { gpu.destroy_pipeline(program.pipeline, None) };
    assert!(process_kib("VmRSS") + (60 << 10) < before);
}
