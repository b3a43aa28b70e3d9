//! HSA code objects, as LLVM's own tools read them. The stand-in for HIP runs them.

use crate::support::{GENERATIONS, glsl, inspect};
use llpc::amdgpu::{Abi, Gpu, Settings};
use llpc::{Compiled, ComputePipeline, Error, Target};

/// It has a constant table, workgroup memory, scratch, and the number of workgroups.
const SHADER: &str = "layout(local_size_x = 64) in;
    layout(binding = 0) buffer O { uint o[]; };
    layout(push_constant) uniform P { uint p; };
    const uint TABLE[5] = uint[](3, 1, 4, 1, 5);
    shared uint tile[64];
    void main() {
        uint own[200], id = gl_LocalInvocationIndex;
        for (uint i = 0; i < p; i++) own[o[i]] = TABLE[o[id]];
        tile[id] = own[id];
        barrier();
        o[id] = tile[p] + gl_NumWorkGroups.y;
    }";

fn compile(source: &str, gpu: Gpu, line_tables: bool) -> llpc::Result<Compiled> {
    let (spirv, settings) = (glsl(source), Settings { gpu, abi: Abi::Hsa, ..Default::default() });
    let mut pipeline = ComputePipeline::new(&spirv, Target::Amdgpu(settings));
    pipeline.options.line_tables = line_tables;
    llpc::compile(&pipeline)
}

/// Without the padding between words.
fn report(compiled: &Compiled) -> String {
    let report = inspect(&compiled.code, "llvm-readelf-22", &["--all", "--hash-symbols"]);
    report.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_generation_gets_a_shared_object_with_one_kernel() {
    for gpu in GENERATIONS {
        let compiled = compile(SHADER, gpu.parse().unwrap(), gpu == "gfx1100").unwrap();
        let (report, launch) = (report(&compiled), compiled.launch.unwrap());
        let expected = [
            "OS/ABI: AMDGPU - HSA ABI Version: 3 Type: DYN",
            "There are no relocations",
            &format!("amdhsa.target: amdgcn-amd-amdhsa--{gpu}"),
            &format!(".symbol: {}.kd", launch.kernels[0].name()),
            ".offset: 0 .size: 32 .value_kind: by_value",
            ".offset: 36 .size: 4 .value_kind: hidden_block_count_y",
            ".group_segment_fixed_size: 256",
        ];
        expected.iter().for_each(|text| assert!(report.contains(text), "{text}: {report}"));
        assert!(!report.contains("hostcall") && !report.contains("queue"), "{report}");
        assert_eq!((launch.parameter_bytes, compiled.statistics.workgroup_bytes), (32, 256));
        assert!(compiled.statistics.private_bytes >= 800);
    }
}

#[test]
fn too_many_resources_are_refused() {
    let block = |at| format!("layout(binding = {at}) buffer B{at} {{ uint b{at}; }};");
    let stores: String = (0..241).map(|at| format!("b{at} = 1;")).collect();
    let source = format!("{} void main() {{ {stores} }}", (0..241).map(block).collect::<String>());
    let error = compile(&source, Gpu::default(), false).unwrap_err();
    assert!(matches!(error, Error::Limit { limit: 3840, .. }), "{error}");
}
