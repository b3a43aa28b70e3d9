//! Creating pipelines: in batches, from many threads, without end, and from bad input.

use crate::harness::{
    ADD, Gpu, Program, STORAGE, binding, choose_cpu, glsl, is_child, process_kib, run_child,
};
use ash::vk;
use std::sync::Mutex;

const ONE_WORD: [vk::SpecializationMapEntry; 1] =
    [vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }];

fn specialization(value: &u32) -> vk::SpecializationInfo<'_> {
    vk::SpecializationInfo::default().map_entries(&ONE_WORD).data(bytemuck::bytes_of(value))
}

fn specialized<'a>(
    program: &Program,
    values: &'a vk::SpecializationInfo<'a>,
) -> vk::ComputePipelineCreateInfo<'a> {
    let info = program.info();
    info.stage(info.stage.specialization_info(values))
}

#[test]
fn a_bad_shader_fails_alone_in_its_batch_and_is_logged() {
    if !is_child() {
        return assert!(run_child(&[]).contains("vkCreateComputePipelines: invalid SPIR-V"));
    }
    let gpu = Gpu::new();
    let (program, words) = (gpu.adder(), gpu.buffer(&[0; 4]));
    let broken = Program { module: gpu.module(&glsl(ADD)[..200]), ..program };
    let values = [1, 20, 300].each_ref().map(specialization);
    let mut infos = values.each_ref().map(|values| specialized(&program, values)).to_vec();
    infos.insert(1, broken.info());
    let created = unsafe { gpu.create_compute_pipelines(vk::PipelineCache::null(), &infos, None) };
    let (mut pipelines, code) = created.unwrap_err();
    assert_eq!((code, pipelines.remove(1)), (vk::Result::ERROR_UNKNOWN, vk::Pipeline::null()));
    for (pipeline, sum) in pipelines.into_iter().zip([1, 21, 321]) {
        gpu.dispatch(&Program { pipeline, ..program }, gpu.set(&program, &[&words]), &[0], 1);
        assert_eq!(words.read(), [sum; 4]);
    }
}

#[test]
fn pipelines_behind_a_backlog_are_checked_at_once_and_finished_when_needed() {
    if !is_child() {
        // Four whole pipelines, six first parts, and the rest of two.
        let log = run_child(&[("LLPC_LOG", "info")]);
        let lines = log.split("saving").next().unwrap().lines();
        let compiled = lines.filter_map(|line| line.split_once(": compiled in"));
        let mut ids: Vec<_> = compiled.map(|(start, _)| &start[start.len() - 8..]).collect();
        assert_eq!(ids.len(), 12);
        // Both parts of a pipeline have its one id.
        ids.sort_unstable();
        ids.dedup();
        return assert_eq!(ids.len(), 10);
    }
    crate::harness::choose_cpu();
    let gpu = Gpu::new();
    let (program, words) = (gpu.adder(), gpu.buffer(&[0; 4]));
    let cache = unsafe { gpu.create_pipeline_cache(&Default::default(), None) }.unwrap();
    let create = |cache, value, flags| {
        gpu.pipeline(cache, specialized(&program, &specialization(&value)).flags(flags))
    };
    let pipelines: Vec<_> = (1..10).map(|value| create(cache, value, Default::default())).collect();
    let huge = glsl("shared uint a[1 << 29]; void main() { atomicAdd(a[gl_WorkGroupID.x], 1); }");
    assert!(gpu.pipeline(cache, Program { module: gpu.module(&huge), ..program }.info()).is_err());
    let set = gpu.set(&program, &[&words]);
    let run = |pipelines: &[Result<_, _>]| {
        gpu.run(|commands| {
            for pipeline in pipelines {
                gpu.bind(commands, &Program { pipeline: pipeline.unwrap(), ..program }, set, &[0]);
                unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
            }
        });
    };
    run(&[pipelines[8], pipelines[7], pipelines[8]]);
    assert_eq!(words.read(), [26; 4]);

    eprintln!("saving");
    let data = unsafe { gpu.get_pipeline_cache_data(cache) }.unwrap();
    let info = vk::PipelineCacheCreateInfo::default().initial_data(&data);
    let restored = unsafe { gpu.create_pipeline_cache(&info, None) }.unwrap();
    run(&[create(restored, 6, vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED)]);
    assert_eq!(words.read(), [32; 4]);
}

#[test]
fn quick_code_serves_a_pipeline_until_it_is_used_much() {
    if !is_child() {
        let log = run_child(&[("LLPC_LOG", "info"), ("LLPC_OPTIMIZE", "when-used")]);
        let compiled = log.split("step;").skip(1).map(|part| part.matches(": compiled in").count());
        return assert_eq!(compiled.collect::<Vec<_>>(), [1, 1, 1, 0, 2, 0], "{log}");
    }
    choose_cpu();
    let gpu = Gpu::new();
    let (program, words) = (gpu.adder(), gpu.buffer(&[0; 4]));
    let set = gpu.set(&program, &[&words]);
    let create = |value| {
        eprintln!("step;");
        let created =
            gpu.pipeline(Default::default(), specialized(&program, &specialization(&value)));
        Program { pipeline: created.unwrap(), ..program }
    };
    let run = |program, dispatches| {
        gpu.run(|commands| unsafe {
            gpu.bind(commands, program, set, &[0]);
            (0..dispatches).for_each(|_| gpu.cmd_dispatch(commands, 1, 1, 1));
        });
        eprintln!("step;");
    };
    // Bitcode, quick code and full code.
    let gradual = create(1);
    eprintln!("step;");
    run(&gradual, 1);
    run(&gradual, 9);
    // Much work at once never gets quick code.
    let sudden = create(100);
    run(&sudden, 9);
    assert_eq!(words.read(), [910; 4]);
}

#[test]
fn only_an_entry_that_names_a_constant_needs_a_scalars_size() {
    let gpu = Gpu::new();
    let (program, words) = (gpu.adder(), gpu.buffer(&[0; 4]));
    let create = |constant_id, size| {
        let entries = [vk::SpecializationMapEntry { constant_id, offset: 4, size }, ONE_WORD[0]];
        let values = vk::SpecializationInfo::default().map_entries(&entries);
        let values = values.data(bytemuck::bytes_of(&[7u32; 8]));
        gpu.pipeline(vk::PipelineCache::null(), specialized(&program, &values))
    };
    for size in [0, 3, 12, 1000] {
        let pipeline = create(5, size).unwrap();
        gpu.dispatch(&Program { pipeline, ..program }, gpu.set(&program, &[&words]), &[0], 1);
        assert_eq!(create(0, size), Err(vk::Result::ERROR_UNKNOWN));
    }
    assert_eq!(words.read(), [28; 4]);
}

#[test]
fn a_required_subgroup_size_reaches_the_shader_and_the_statistics() {
    let gpu = Gpu::with_extensions(&[ash::khr::pipeline_executable_properties::NAME]);
    let executables = ash::khr::pipeline_executable_properties::Device::new(&gpu.instance, &gpu);
    let shader = glsl(
        "
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Out { uint size, sum; };
        void main() { size = gl_SubgroupSize; sum = subgroupAdd(1); }",
    );
    let (program, out) = (gpu.program(&shader, &[binding(0, STORAGE, 1)]), gpu.buffer(&[0; 2]));
    let limits: vk::PhysicalDeviceSubgroupSizeControlProperties<'_> = gpu.properties();
    for size in
        (limits.min_subgroup_size..=limits.max_subgroup_size).filter(|it| it.is_power_of_two())
    {
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(size);
        let info = program.info().stage(program.info().stage.push_next(&mut required));
        let pipeline = gpu.pipeline(vk::PipelineCache::null(), info).unwrap();
        gpu.dispatch(&Program { pipeline, ..program }, gpu.set(&program, &[&out]), &[], 1);
        assert_eq!(out.read(), [size; 2]);
        let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
        let properties = unsafe { executables.get_pipeline_executable_properties(&info) }.unwrap();
        assert_eq!(properties[0].subgroup_size, size);
    }
}

/// Has each of `threads` threads create, run, check and destroy `count` different pipelines.
fn churn(gpu: &Gpu, program: &Program, threads: u32, count: u32) {
    let queue = Mutex::new(());
    let work = |thread: u32| {
        let words = gpu.buffer(&[0; 4]);
        let set = gpu.set(program, &[&words]);
        for value in thread * count..(thread + 1) * count {
            let values = specialization(&value);
            let pipeline =
                gpu.pipeline(vk::PipelineCache::null(), specialized(program, &values)).unwrap();
            words.write(&[0; 4]);
            let turn = queue.lock();
            gpu.dispatch(&Program { pipeline, ..*program }, set, &[5], 1);
            drop(turn);
            assert_eq!(words.read(), [value + 5; 4]);
            unsafe { gpu.destroy_pipeline(pipeline, None) };
        }
    };
    std::thread::scope(|scope| {
        (0..threads).for_each(|thread| _ = scope.spawn(move || work(thread)))
    });
}

/// Checks that `count` pipelines on each of `threads` threads leave no more than `slack_kib`
/// behind.
fn check_memory_is_flat(threads: u32, count: u32, slack_kib: u64) {
    if !is_child() {
        return print!("{}", run_child(&[]));
    }
    let gpu = Gpu::new();
    let program = gpu.adder();
    churn(&gpu, &program, threads, count / 5);
    let is_flat = |_| {
        let before = process_kib("VmRSS");
        churn(&gpu, &program, threads, count);
        let after = process_kib("VmRSS");
        println!("resident: {before} KiB, then {after} KiB");
        after < before + slack_kib
    };
    // A leak shows in every round. Where threads compile in the background, the heap may also grow once.
    assert!((0..3).any(is_flat));
}

#[test]
fn eight_threads_create_and_run_pipelines_at_once() {
    let gpu = Gpu::new();
    churn(&gpu, &gpu.adder(), 8, 6);
}

#[test]
fn pipelines_leave_no_memory_behind() {
    check_memory_is_flat(1, 100, 4 << 10);
}

/// A deferred pipeline is read back as this text is, but is too small for a leak to show quickly.
#[test]
fn reading_ir_leaves_no_memory_behind() {
    if !is_child() {
        return print!("{}", run_child(&[]));
    }
    let text = format!(";{}\n", "x".repeat(1 << 20));
    let read = |times| (0..times).for_each(|_| _ = llpc::run_passes(&text, &[]).unwrap());
    read(10);
    let before = process_kib("VmRSS");
    read(100);
    assert!(process_kib("VmRSS") < before + (32 << 10));
}

#[test]
#[ignore = "takes half a minute"]
fn ten_thousand_pipelines_on_eight_threads_leave_no_memory_behind() {
    check_memory_is_flat(8, 1250, 16 << 10);
}

#[test]
fn the_library_hands_its_spirv_to_a_device() {
    let gpu = Gpu::new();
    let (program, words, spirv) = (gpu.adder(), gpu.buffer(&[1, 2, 3, 4]), glsl(ADD));
    let mut description = llpc::ComputePipeline::new(&spirv, llpc::Target::Spirv);
    description.specialization.insert(0, 300);
    let compiled = llpc::compile(&description).unwrap();
    let pipeline =
        unsafe { llpc::device::create_pipeline(&gpu, &compiled, program.layout) }.unwrap();
    gpu.dispatch(&Program { pipeline, ..program }, gpu.set(&program, &[&words]), &[20], 1);
    assert_eq!(words.read(), [321, 322, 323, 324]);
}
