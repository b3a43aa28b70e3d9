//! Dispatches that come again and again, for which a device compiles other code as they go.

use crate::harness::{Gpu, STORAGE, binding, glsl, is_child, run_child, write};
use ash::vk;

#[test]
fn results_follow_the_arguments_after_a_habit_has_formed() {
    if !is_child() {
        return ["repeated", "always"]
            .into_iter()
            .for_each(|it| drop(run_child(&[("LLPC_SPECIALIZE", it)])));
    }
    let gpu = Gpu::new();
    let shader = glsl(
        "
        layout(binding = 0) readonly buffer Source { uint source[]; };
        layout(binding = 1) buffer Target { uint target[]; };
        layout(push_constant) uniform Step { uint step; };
        void main() {
            target[0] += step;
            target[1] = source[0];
        }",
    );
    let program = gpu.program(&shader, &[binding(0, STORAGE, 1), binding(1, STORAGE, 1)]);
    let (source, target) = (gpu.buffer(&[7, 0]), gpu.buffer(&[0, 0]));
    let [apart, in_place] = [&source, &target].map(|first| gpu.set(&program, &[first, &target]));
    (0..100).for_each(|_| gpu.dispatch(&program, apart, &[1], 1));
    assert_eq!(target.read(), [100, 7]);
    (1..=20).for_each(|step| gpu.dispatch(&program, apart, &[step], 1));
    gpu.dispatch(&program, in_place, &[1], 1);
    assert_eq!(target.read(), [311, 311]);
}

#[test]
fn results_follow_a_uniform_buffer_and_the_ranges_of_buffers() {
    if !is_child() {
        return drop(run_child(&[("LLPC_SPECIALIZE", "always")]));
    }
    let gpu = Gpu::robust();
    let shader = glsl(
        "
        layout(binding = 0) uniform Sizes { uint count; };
        layout(binding = 1) buffer Target { uint target[]; };
        void main() { for (uint i = 0; i < count; i++) target[i] += target.length(); }",
    );
    let kind = vk::DescriptorType::UNIFORM_BUFFER;
    let program = gpu.program(&shader, &[binding(0, kind, 1), binding(1, STORAGE, 1)]);
    let (sizes, short, long) = (gpu.buffer(&[0]), gpu.buffer(&[0; 2]), gpu.buffer(&[0; 4]));
    for (count, target) in [(1, &long), (3, &long), (3, &short), (1, &long)] {
        sizes.write(&[count]);
        let set = gpu.set(&program, &[]);
        let (sizes, target) = (sizes.info(), target.info());
        let writes =
            [write(set, 0, kind).buffer_info(&sizes), write(set, 1, STORAGE).buffer_info(&target)];
        unsafe { gpu.update_descriptor_sets(&writes, &[]) };
        gpu.dispatch(&program, set, &[], 1);
    }
    assert_eq!((short.read(), long.read()), (vec![2, 2], vec![12, 4, 4, 0]));
}

#[test]
fn code_for_a_habit_rounds_as_the_general_code_does() {
    if !is_child() {
        let [general, special] = ["never", "always"].map(|it| {
            let output = run_child(&[("LLPC_SPECIALIZE", it)]);
            output.lines().find_map(|line| Some(line.split_once("bits: ")?.1.to_owned())).unwrap()
        });
        return assert_eq!(general, special);
    }
    let gpu = Gpu::new();
    // Once the branch and the loop are gone, each product could be fused with the next sum.
    let shader = glsl(
        "
        layout(binding = 0) buffer Data { float data[]; };
        layout(push_constant) uniform Sizes { uint rounds, scales; };
        void main() {
            float x = float(gl_WorkGroupID.x + 1) / float(rounds), product = x * 0.3;
            for (uint i = 0; i < rounds; i++) {
                x = product + exp2(-x);
                if (scales != 0) product = x * 0.7;
            }
            data[gl_WorkGroupID.x] = x;
        }",
    );
    let (program, data) = (gpu.program(&shader, &[binding(0, STORAGE, 1)]), gpu.buffer(&[0; 64]));
    gpu.dispatch(&program, gpu.set(&program, &[&data]), &[3, 1], 64);
    eprintln!("bits: {:?}", data.read());
}

#[test]
fn dispatches_that_overlap_both_see_what_came_before_their_barrier() {
    const GROUPS: u32 = 1024;
    const ROUNDS: u32 = 200;
    let gpu = Gpu::new();
    let shader = glsl(
        "
        layout(binding = 0) readonly buffer Counter { uint counter; };
        layout(binding = 1) buffer Sums { uint sums[]; };
        void main() { sums[gl_WorkGroupID.x] += counter; }",
    );
    let (adder, reader) =
        (gpu.adder(), gpu.program(&shader, &[binding(0, STORAGE, 1), binding(1, STORAGE, 1)]));
    let (counter, few, many) =
        (gpu.device_buffer(4), gpu.buffer(&[0]), gpu.buffer(&[0; GROUPS as usize]));
    let counting = gpu.set(&adder, &[&counter]);
    let readers = [(&few, 1), (&many, GROUPS)]
        .map(|(sums, groups)| (gpu.set(&reader, &[&counter, sums]), groups));
    gpu.run(|commands| unsafe {
        gpu.cmd_fill_buffer(commands, counter.handle, 0, 16, 0);
        for _ in 0..ROUNDS {
            gpu.bind(commands, &adder, counting, &[1]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
            gpu.barrier(commands);
            for (set, groups) in readers {
                gpu.bind(commands, &reader, set, &[]);
                gpu.cmd_dispatch(commands, groups, 1, 1);
            }
            gpu.barrier(commands);
        }
    });
    assert_eq!(
        [few.read(), many.read()].concat(),
        [ROUNDS * (ROUNDS + 1) / 2; 1 + GROUPS as usize]
    );
}

#[test]
fn a_buffer_that_was_constant_is_read_after_what_now_writes_it() {
    const ROUNDS: u32 = 50;
    if !is_child() {
        return drop(run_child(&[("LLPC_SPECIALIZE", "always")]));
    }
    let gpu = Gpu::new();
    let program = |body| {
        let buffers =
            "layout(binding = 0) buffer A { uint a; }; layout(binding = 1) buffer B { uint b; };";
        let shader = glsl(&format!("{buffers} void main() {{ {body} }}"));
        gpu.program(&shader, &[binding(0, STORAGE, 1), binding(1, STORAGE, 1)])
    };
    let (reader, slow_writer) = (
        program("b += a;"),
        program("uint x = b; for (uint i = 0; i < 999; i++) x = x * x + i; a += 1 + uint(x == 2);"),
    );
    let (source, seed, sum) = (gpu.device_buffer(4), gpu.buffer(&[0]), gpu.buffer(&[0]));
    let (reading, writing) =
        (gpu.set(&reader, &[&source, &sum]), gpu.set(&slow_writer, &[&source, &seed]));
    let read_after = |write: &dyn Fn(vk::CommandBuffer, u32)| {
        sum.write(&[0]);
        gpu.run(|commands| unsafe {
            for round in 1..=ROUNDS {
                write(commands, round);
                gpu.barrier(commands);
                gpu.bind(commands, &reader, reading, &[]);
                gpu.cmd_dispatch(commands, 1, 1, 1);
                gpu.barrier(commands);
            }
        });
        sum.read()[0]
    };
    let fill =
        |commands, word| unsafe { gpu.cmd_fill_buffer(commands, source.handle, 0, 16, word) };
    gpu.run(|commands| fill(commands, 0));
    assert_eq!(read_after(&|_, _| {}), 0);
    let count = |commands, _| unsafe {
        gpu.bind(commands, &slow_writer, writing, &[]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    };
    assert_eq!([read_after(&count), read_after(&fill)], [ROUNDS * (ROUNDS + 1) / 2; 2]);
}

/// On CUDA the first runs the plain kernel, and the others a coarse one.
#[test]
fn each_of_several_large_dispatches_runs_every_invocation_once() {
    const GROUPS: u32 = 1 << 13;
    let gpu = Gpu::new();
    let shader = glsl(
        "
        layout(local_size_x = 256) in;
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { data[gl_GlobalInvocationID.x] += gl_GlobalInvocationID.x; }",
    );
    let program = gpu.program(&shader, &[binding(0, STORAGE, 1)]);
    let data = gpu.buffer(&vec![0; 256 * GROUPS as usize]);
    let set = gpu.set(&program, &[&data]);
    for times in 1..=3 {
        gpu.dispatch(&program, set, &[], GROUPS);
        assert!(data.read().into_iter().eq((0..256 * GROUPS).map(|id| id * times)));
    }
}

/// On CUDA, twice the workgroups can be as many blocks of twice the threads.
#[test]
fn a_submission_that_comes_again_with_a_larger_grid_runs_all_of_it() {
    const MOST_GROUPS: u32 = 1 << 16;
    let gpu = Gpu::new();
    let shader = glsl(
        "
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Counts { uint counts[]; };
        void main() { atomicAdd(counts[gl_WorkGroupID.x], 1); }",
    );
    let program = gpu.program(&shader, &[binding(0, STORAGE, 1)]);
    let mut expected = vec![0; MOST_GROUPS as usize];
    let counts = gpu.buffer(&expected);
    let set = gpu.set(&program, &[&counts]);
    for groups in (0..8).rev().flat_map(|halvings| [MOST_GROUPS >> halvings; 3]) {
        gpu.run(|commands| unsafe {
            gpu.bind(commands, &program, set, &[]);
            for _ in 0..3 {
                gpu.cmd_dispatch(commands, groups, 1, 1);
                gpu.barrier(commands);
            }
        });
        expected[..groups as usize].iter_mut().for_each(|count| *count += 3 * 32);
        assert!(counts.read() == expected, "with {groups} workgroups");
    }
}

#[test]
fn every_step_of_long_submissions_gets_its_own_number() {
    let gpu = Gpu::new();
    let shader = glsl(
        "
        layout(binding = 0) buffer State { uint state; };
        layout(push_constant) uniform Step { uint step; };
        void main() { state = 3 * state + step; }",
    );
    let (program, state) = (gpu.program(&shader, &[binding(0, STORAGE, 1)]), gpu.buffer(&[0]));
    let (set, mut steps) = (gpu.set(&program, &[&state]), 0..0);
    for count in [3000, 3000].into_iter().chain([10; 40]) {
        steps = steps.end..steps.end + count;
        gpu.run(|commands| unsafe {
            for step in steps.clone() {
                gpu.bind(commands, &program, set, &[step]);
                gpu.cmd_dispatch(commands, 1, 1, 1);
                gpu.barrier(commands);
            }
        });
    }
    let expected =
        (0..steps.end).fold(0u32, |state, step| state.wrapping_mul(3).wrapping_add(step));
    assert_eq!(state.read(), [expected]);
}
