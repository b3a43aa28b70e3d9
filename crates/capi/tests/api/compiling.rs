//! `llpc_compile`, with its targets, layouts, errors, cache and threads.

use super::*;

#[test]
fn each_target_gives_what_the_rust_api_gives() {
    use llpc::{Target, amdgpu, cpu, nvptx};
    let amd = amdgpu::Settings { gpu: "gfx1030".parse().unwrap(), ..Default::default() };
    for (number, processor, target) in [
        (LLPC_TARGET_AMDGPU, c"gfx1030", Target::Amdgpu(amd)),
        (LLPC_TARGET_NVPTX, c"sm_80", Target::Nvptx(nvptx::Settings { sm: 80 })),
        (LLPC_TARGET_CPU, c"avx512", Target::Cpu(cpu::Settings { isa: cpu::Isa::Avx512 })),
        (LLPC_TARGET_SPIRV, c"", Target::Spirv),
    ] {
        // The output outlives its compiler.
        let output =
            Compiler::new(number, processor, zeroed!()).unwrap().compile(&pipeline()).unwrap();
        let expected = llpc::compile(&llpc::ComputePipeline::new(&SPIRV, target)).unwrap();
        assert!(output.code() == expected.code, "{processor:?}");
        assert_eq!(output.fields().statistics.code_bytes, expected.statistics.code_bytes);
    }
}

#[test]
fn specialization_goes_in_and_reflection_comes_out() {
    let data = [0u32, 48];
    let entry = LlpcSpecializationEntry { constant_id: 7, offset: 4, size: 4 };
    let mut values = LlpcSpecializationInfo {
        entry_count: 1,
        entries: &entry,
        data_size: 8,
        data: data.as_ptr().cast(),
    };
    let compile = |values: &_| {
        Compiler::amd().compile(&LlpcPipelineInfo { specialization: values, ..pipeline() })
    };
    let output = compile(&values).unwrap();
    let fields = output.fields();
    assert_eq!(
        (fields.workgroup_size, fields.push_constant_bytes, fields.resource_count),
        ([48, 1, 1], 8, 1)
    );
    // SAFETY: there is one resource.
    let resource = unsafe { &*fields.resources };
    assert_eq!(
        (resource.set, resource.binding, resource.descriptor_type, resource.block_bytes),
        (2, 5, 7, 4)
    );

    values.data_size = 7;
    assert_eq!(compile(&values).err().unwrap().0, LLPC_ERROR_INVALID_ARGUMENT);
}

#[test]
fn the_layout_decides_the_code() {
    let compile = |binding, offset| {
        let buffer = LlpcLayoutNode {
            kind: LLPC_NODE_BUFFER,
            offset,
            size: 4,
            set: 2,
            binding,
            ..zeroed!()
        };
        let root = [
            LlpcLayoutNode {
                kind: LLPC_NODE_TABLE,
                size: 1,
                children: &buffer,
                child_count: 1,
                ..zeroed!()
            },
            LlpcLayoutNode { kind: LLPC_NODE_PUSH_CONSTANTS, offset: 1, size: 2, ..zeroed!() },
        ];
        let info = LlpcPipelineInfo {
            layout: root.as_ptr(),
            layout_count: 2,
            assembly: true,
            ..pipeline()
        };
        Compiler::amd().compile(&info).map(|output| String::from_utf8(output.code()).unwrap())
    };
    let loads_at_dword_64 =
        |code: String| code.lines().any(|it| it.contains("s_load") && it.ends_with("0x100"));
    assert!(loads_at_dword_64(compile(5, 64).unwrap()));
    assert!(!loads_at_dword_64(compile(5, 0).unwrap()));
    assert_eq!(compile(6, 0).unwrap_err().0, LLPC_ERROR_INVALID_ARGUMENT);
}

#[test]
fn wrong_arguments_are_errors() {
    for (target, processor) in
        [(9, c""), (LLPC_TARGET_AMDGPU, c"gfx1"), (LLPC_TARGET_NVPTX, c"\xFF")]
    {
        let failure = Compiler::new(target, processor, zeroed!()).err().unwrap();
        assert_eq!(failure.0, LLPC_ERROR_INVALID_ARGUMENT);
    }
    let kind = |info| Compiler::amd().compile(&info).err().unwrap().0;
    assert_eq!(kind(LlpcPipelineInfo { spirv_size: 40, ..pipeline() }), LLPC_ERROR_INVALID_SHADER);
    assert_eq!(kind(LlpcPipelineInfo { spirv: null(), ..pipeline() }), LLPC_ERROR_INVALID_ARGUMENT);
    assert_eq!(
        kind(LlpcPipelineInfo { layout_count: 1, ..pipeline() }),
        LLPC_ERROR_INVALID_ARGUMENT
    );
    assert_eq!(
        Compiler(null_mut()).compile(&pipeline()).err().unwrap().1,
        "invalid pipeline: `compiler` is NULL"
    );
}

#[test]
fn the_cache_serves_repeats_and_damage_is_a_miss() {
    let entries = Store::default();
    let compiler = Compiler::cached(&entries);
    let expected = compiler.compile(&pipeline()).unwrap().code();
    let is_hit = || {
        let output = compiler.compile(&pipeline()).unwrap();
        assert!(output.code() == expected);
        output.fields().from_cache
    };
    assert!(is_hit());
    entries.lock().unwrap().values_mut().for_each(|entry| entry[50] ^= 1);
    assert!(!is_hit());
    entries.lock().unwrap().values_mut().for_each(|entry| entry.truncate(60));
    assert!(!is_hit());
    assert!(is_hit());
    let robust = LlpcPipelineInfo { robust_buffer_access: true, ..pipeline() };
    assert!(!compiler.compile(&robust).unwrap().fields().from_cache);
}

#[test]
fn one_compiler_serves_many_threads_with_small_stacks() {
    let compiler = &Compiler::amd();
    let expected = &compiler.compile(&pipeline()).unwrap().code();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            let work = move || {
                (0..4).for_each(|_| {
                    assert!(compiler.compile(&pipeline()).unwrap().code() == *expected)
                })
            };
            std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).unwrap();
        }
    });
}
