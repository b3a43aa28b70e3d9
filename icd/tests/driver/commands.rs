//! Dispatches, transfers, command buffers and queries.

use crate::harness::{Gpu, STORAGE, binding, glsl, is_child, run_child};
use ash::vk;

#[test]
fn every_workgroup_runs_once_however_the_work_is_shared() {
    if !is_child() {
        return ["1", "2", "7"]
            .into_iter()
            .for_each(|threads| drop(run_child(&[("LLPC_THREADS", threads)])));
    }
    let gpu = Gpu::new();
    let (program, words) = (gpu.adder(), gpu.buffer(&[0; 400_000]));
    let set = gpu.set(&program, &[&words]);
    let counts = [100_000, 0, 1, 2, 3, 17, 1000, 99_999, 5, 40_000];
    gpu.run(|commands| {
        gpu.bind(commands, &program, set, &[1]);
        counts.iter().for_each(|&count| unsafe {
            gpu.cmd_dispatch(commands, count, 1, 1);
            gpu.barrier(commands);
        });
    });
    let runs = |word: u32| counts.iter().filter(|&&count| word / 4 < count).count() as u32;
    assert!(words.read().into_iter().eq((0..400_000).map(runs)));
}

#[test]
fn base_and_indirect_dispatches_see_their_grid() {
    let gpu = Gpu::new();
    let shader = glsl(
        "
        layout(binding = 0) buffer Cells { uint cells[2][2][3]; };
        void main() {
            uvec3 id = gl_WorkGroupID, count = gl_NumWorkGroups;
            cells[id.z][id.y][id.x] += count.x * 100 + count.y * 10 + count.z;
        }",
    );
    let program = gpu.program(&shader, &[binding(0, STORAGE, 1)]);
    let (cells, grid) = (gpu.buffer(&[0; 12]), gpu.buffer(&[0; 4]));
    gpu.run(|commands| unsafe {
        gpu.bind(commands, &program, gpu.set(&program, &[&cells]), &[]);
        gpu.cmd_dispatch_base(commands, 1, 1, 1, 2, 1, 1);
        gpu.cmd_update_buffer(commands, grid.handle, 4, bytemuck::bytes_of(&[3u32, 2, 1]));
        gpu.cmd_dispatch_indirect(commands, grid.handle, 4);
    });
    assert_eq!(cells.read(), [321, 321, 321, 321, 321, 321, 0, 0, 0, 0, 211, 211]);
}

#[test]
fn large_copies_and_fills_touch_only_their_range() {
    const WORDS: usize = 1 << 20;
    let gpu = Gpu::new();
    let ramp: Vec<u32> = (0..WORDS as u32).collect();
    let (source, target) = (gpu.buffer(&ramp), gpu.buffer(&vec![1; WORDS]));
    let region = vk::BufferCopy { src_offset: 12, dst_offset: 8, size: 4 * 500_001 };
    gpu.run(|commands| unsafe {
        gpu.cmd_fill_buffer(commands, target.handle, 4, vk::WHOLE_SIZE, 0x0102_0304);
        gpu.cmd_copy_buffer(commands, source.handle, target.handle, &[region]);
    });
    let mut expected = vec![0x0102_0304; WORDS];
    expected[0] = 1;
    expected[2..500_003].copy_from_slice(&ramp[3..500_004]);
    assert!(target.read() == expected);
}

#[test]
fn command_buffers_nest_repeat_and_reset() {
    let gpu = Gpu::new();
    let (program, words) = (gpu.adder(), gpu.buffer(&[0; 4]));
    let set = gpu.set(&program, &[&words]);
    let add = |commands, amount| unsafe {
        gpu.bind(commands, &program, set, &[amount]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
        gpu.barrier(commands);
    };
    let secondary = gpu.record(|commands| add(commands, 1));
    let primary = gpu.record(|commands| unsafe {
        add(commands, 10);
        gpu.cmd_execute_commands(commands, &[secondary, secondary]);
        add(commands, 100);
    });
    (0..2).for_each(|_| gpu.finish(gpu.submit(primary)));
    unsafe { gpu.begin_command_buffer(primary, &Default::default()) }.unwrap();
    add(primary, 1000);
    unsafe { gpu.end_command_buffer(primary) }.unwrap();
    gpu.finish(gpu.submit(primary));
    assert_eq!(words.read(), [1224; 4]);
}

#[test]
fn a_command_buffer_stays_right_when_its_dispatches_get_specialized_code() {
    let gpu = Gpu::new();
    let (program, words) = (gpu.adder(), gpu.buffer(&[0; 4]));
    let set = gpu.set(&program, &[&words]);
    let commands = gpu.record(|commands| {
        for amount in [1, 10, 100, 1000] {
            gpu.bind(commands, &program, set, &[amount]);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
            gpu.barrier(commands);
        }
    });
    for round in 1..=60 {
        gpu.finish(gpu.submit(commands));
        assert_eq!(words.read(), [1111 * round; 4]);
        // Leaves time for the compiler in the background.
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

#[test]
fn queries_count_invocations_and_tell_what_is_available() {
    let gpu = Gpu::new();
    let (program, words, copied) = (gpu.adder(), gpu.buffer(&[0; 12]), gpu.buffer(&[9; 4]));
    let pool = |kind| unsafe {
        let info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(2);
        let counted = vk::QueryPipelineStatisticFlags::COMPUTE_SHADER_INVOCATIONS;
        gpu.create_query_pool(&info.pipeline_statistics(counted), None).unwrap()
    };
    let (times, counts) =
        (pool(vk::QueryType::TIMESTAMP), pool(vk::QueryType::PIPELINE_STATISTICS));
    gpu.run(|commands| unsafe {
        gpu.bind(commands, &program, gpu.set(&program, &[&words]), &[1]);
        gpu.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::NONE, times, 0);
        gpu.cmd_dispatch(commands, 1, 1, 1);
        gpu.cmd_begin_query(commands, counts, 0, Default::default());
        gpu.cmd_dispatch(commands, 3, 1, 1);
        gpu.cmd_end_query(commands, counts, 0);
        gpu.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, times, 1);
        let flags = vk::QueryResultFlags::WITH_AVAILABILITY;
        gpu.cmd_copy_query_pool_results(commands, counts, 0, 2, copied.handle, 0, 8, flags);
    });
    assert_eq!(copied.read(), [12, 1, 9, 0]);
    let mut stamps = [0u64; 2];
    unsafe {
        gpu.get_query_pool_results(times, 0, &mut stamps, vk::QueryResultFlags::TYPE_64).unwrap();
        assert!(stamps[0] < stamps[1]);
        gpu.reset_query_pool(times, 1, 1);
        let status =
            gpu.get_query_pool_results(times, 0, &mut stamps, vk::QueryResultFlags::TYPE_64);
        assert_eq!(status, Err(vk::Result::NOT_READY));
    }
}

#[test]
fn exhausted_memory_and_a_dispatch_without_a_pipeline_are_errors() {
    let gpu = Gpu::new();
    for bytes in [1 << 50, u64::MAX] {
        let info = vk::MemoryAllocateInfo::default().allocation_size(bytes);
        assert_eq!(
            unsafe { gpu.allocate_memory(&info, None) },
            Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
        );
    }
    let recorded = gpu.try_record(|commands| unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) });
    assert_eq!(recorded, Err(vk::Result::ERROR_UNKNOWN));
}

#[test]
fn each_invocation_prints_its_message() {
    if !is_child() {
        let output = run_child(&[]);
        let lines = ["0 is 0.0, 7", "1 is 0.5, 7", "2 is 1.0, 7"];
        return assert_eq!(lines.map(|line| output.matches(line).count()), [1; 3], "{output}");
    }
    let gpu = Gpu::new();
    let shader = glsl(
        "#extension GL_EXT_debug_printf : require
        layout(binding = 0) buffer Word { uint word; };
        void main() { debugPrintfEXT(\"%u is %.1f, %u\", gl_WorkGroupID.x, 0.5 * gl_WorkGroupID.x, word); }",
    );
    let program = gpu.program(&shader, &[binding(0, STORAGE, 1)]);
    gpu.dispatch(&program, gpu.set(&program, &[&gpu.buffer(&[7])]), &[], 3);
}

#[test]
fn new_memory_of_the_device_holds_zeros() {
    let gpu = Gpu::new();
    let (seen, new) = (gpu.buffer(&[1, 2]), gpu.device_buffer(2));
    let region = [vk::BufferCopy::default().size(8)];
    gpu.run(|commands| unsafe { gpu.cmd_copy_buffer(commands, new.handle, seen.handle, &region) });
    assert_eq!(seen.read(), [0, 0]);
}

#[test]
fn a_small_upload_takes_its_source_before_its_fence() {
    let gpu = Gpu::new();
    let (staging, hidden) = (gpu.buffer(&[1, 2]), gpu.device_buffer(2));
    let region = [vk::BufferCopy::default().size(8)];
    gpu.run(|commands| unsafe {
        gpu.cmd_copy_buffer(commands, staging.handle, hidden.handle, &region)
    });
    staging.write(&[0, 0]);
    gpu.run(|commands| unsafe {
        gpu.cmd_copy_buffer(commands, hidden.handle, staging.handle, &region)
    });
    assert_eq!(staging.read(), [1, 2]);
}

#[test]
fn small_uploads_arrive_in_order_and_end_with_their_memory() {
    let gpu = Gpu::new();
    let copy = |from: vk::Buffer, into: vk::Buffer, offset: u64, bytes: u64| {
        let region = [vk::BufferCopy::default().dst_offset(offset).size(bytes)];
        gpu.run(|commands| unsafe { gpu.cmd_copy_buffer(commands, from, into, &region) });
    };
    let (staging, kept) = (gpu.buffer(&[0; 3]), gpu.device_buffer(3));
    for turn in 0..40 {
        staging.write(&[turn; 3]);
        copy(staging.handle, kept.handle, u64::from(turn % 3 * 4), 4);
    }
    let memory = gpu.device_memory(3);
    copy(staging.handle, gpu.device_buffer_in(memory, 3).handle, 0, 12);
    unsafe { gpu.free_memory(memory, None) };
    let reads = [gpu.device_buffer(3), kept].map(|buffer| {
        copy(buffer.handle, staging.handle, 0, 12);
        staging.read()
    });
    assert_eq!(reads, [[0, 0, 0], [39, 37, 38]]);
}
