//! What the driver takes from the process, and gives back.

use crate::harness::{
    ADD, Gpu, STORAGE, binding, choose_cpu, glsl, is_child, process_kib, run_child,
};
use ash::vk;

/// Lets the process map `mib` more than it has now.
fn leave_room(mib: u64) {
    let rlim_cur = (process_kib("VmSize") << 10) + (mib << 20);
    let limit = libc::rlimit { rlim_cur, rlim_max: libc::RLIM_INFINITY };
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[test]
fn host_memory_as_unaligned_as_the_device_allows_is_used_in_place() {
    let gpu = Gpu::new();
    let host: vk::PhysicalDeviceExternalMemoryHostPropertiesEXT<'_> = gpu.properties();
    assert!(host.min_imported_host_pointer_alignment == 1 || !gpu.is_cpu());
    let step = (host.min_imported_host_pointer_alignment as usize).div_ceil(4);

    let (program, count) = (gpu.adder(), 1001_usize.next_multiple_of(step));
    let mut words = vec![5; count + 2 * step];
    let first = 1 + words[1..].as_ptr().align_offset(4 * step);
    let buffer = gpu.buffer_in(gpu.import(&mut words[first..][..count]), count);
    gpu.dispatch(&program, gpu.set(&program, &[&buffer]), &[2], count.div_ceil(4) as u32);
    assert_eq!(words, [vec![5; first], vec![7; count], vec![5; 2 * step - first]].concat());
}

#[test]
fn few_addresses_are_enough_and_none_is_an_error() {
    if !is_child() {
        return drop(run_child(&[("LLPC_THREADS", "64")]));
    }
    choose_cpu();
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
    // The blocks add up to 853 MiB. CUDA takes more addresses than it gives.
    let is_cuda = std::env::var("LLPC_DEVICE").is_ok_and(|device| device == "cuda");
    leave_room(if is_cuda { 400 } else { 150 });
    for mib in (1..100).step_by(7).chain([3, 99, 1]) {
        let memory = gpu.memory(mib << 20);
        let buffer = gpu.buffer_in(memory, 1024);
        assert!(buffer.read() == [0; 1024] || !gpu.is_cpu());
        buffer.write(&[1; 1024]);
        unsafe { gpu.free_memory(memory, None) };
    }
}

#[test]
fn a_pipelines_working_memory_goes_with_it() {
    if !is_child() {
        return drop(run_child(&[]));
    }
    choose_cpu();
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
