//! CPU code, run through `Kernel` at each level of instructions that this machine has.
#![allow(unsafe_code, reason = "the tests call generated code")]

use crate::support::glsl;
use llpc::abi::BufferDescriptor;
use llpc::cpu::{Dispatch, Isa, Kernel, Scratch, Settings};
use llpc::{Compiled, ComputePipeline, Optimization, Options, Target};

const WORDS: &str = "layout(binding = 0) buffer Words { uint words[]; };";

/// Lies on both sides of the buffer, and must stay there.
const CANARY: [u32; 1024] = [0xdead_beef; 1024];

pub fn compile(body: &str, isa: Isa, options: &Options) -> Compiled {
    let spirv = glsl(&format!("{WORDS}\n{body}"));
    let pipeline = ComputePipeline::new(&spirv, Target::Cpu(Settings { isa }));
    llpc::compile(&ComputePipeline { options: options.clone(), ..pipeline }).unwrap()
}

fn assembly(body: &str, isa: Isa) -> String {
    let options = Options { emit: llpc::Emit::Assembly, ..Options::default() };
    String::from_utf8(compile(body, isa, &options).code).unwrap()
}

/// The buffer after a dispatch.
fn run(compiled: &Compiled, groups: [u32; 3], words: &[u32]) -> Vec<u32> {
    let mut memory = [&CANARY, words, &CANARY].concat();
    run_in_place(compiled, groups, &mut memory[CANARY.len()..][..words.len()]);
    assert!(memory.starts_with(&CANARY) && memory.ends_with(&CANARY), "a store left the buffer");
    memory[CANARY.len()..][..words.len()].to_vec()
}

/// Binds `words` to every resource, and runs a dispatch in uneven pieces as threads would take it.
pub fn run_in_place(compiled: &Compiled, groups: [u32; 3], words: &mut [u32]) {
    let address = words.as_mut_ptr() as u64;
    let descriptor = BufferDescriptor { address, range: size_of_val(words) as u32, reserved: 0 };
    let resources = vec![(&raw const descriptor).cast(); compiled.reflection.resources.len()];
    let dispatch = Dispatch {
        resources: resources.as_ptr(),
        push_constants: std::ptr::null(),
        group_count: groups,
        base_group: [0; 3],
    };
    let (kernel, count) = (Kernel::load(compiled).unwrap(), groups.iter().product::<u32>().into());
    for start in (0..count).step_by(5) {
        // SAFETY: the descriptor names `words`, and each shader stays in it or asks for robust
        // access.
        unsafe { kernel.run(&dispatch, start..(start + 5).min(count), &mut Scratch::default()) }
            .unwrap();
    }
}

pub fn host_levels() -> impl Iterator<Item = Isa> {
    Isa::ALL.into_iter().filter(|&isa| isa <= Isa::host())
}

/// Runs the shader on `0, 1, 2, ...`, and expects `expected`.
pub fn check(
    body: &str,
    options: &Options,
    groups: [u32; 3],
    expected: impl IntoIterator<Item = u32>,
) {
    let expected: Vec<_> = expected.into_iter().collect();
    let counting: Vec<_> = (0..expected.len() as u32).collect();
    for isa in host_levels() {
        assert_eq!(run(&compile(body, isa, options), groups, &counting), expected, "on {isa:?}");
    }
}

#[test]
fn tiny_workgroups_share_a_vector() {
    for size in [1, 3] {
        let body = format!(
            "layout(local_size_x = {size}) in;
            void main() {{
                uint width = gl_NumWorkGroups.x * {size};
                words[gl_GlobalInvocationID.y * width + gl_GlobalInvocationID.x] +=
                    1000 * gl_WorkGroupID.x + 100000 * gl_LocalInvocationIndex;
            }}"
        );
        let expected =
            (0..13 * 2 * size).map(|i| i + 1000 * (i / size % 13) + 100_000 * (i % size));
        check(&body, &Options::default(), [13, 2, 1], expected);
    }
}

#[test]
fn tiles_of_a_grid_run_as_long_rows() {
    let body = "layout(local_size_x = 8, local_size_y = 3, local_size_z = 2) in;
        void main() {
            uvec3 at = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
            words[(at.z * size.y + at.y) * size.x + at.x] += 10000 * gl_LocalInvocationIndex + 1000000 * gl_WorkGroupID.x;
        }";
    let local = |i: u32| i % 8 + i / 56 % 3 * 8 + i / (56 * 6) * 24;
    let expected = (0..56 * 6 * 2).map(|i| i + 10_000 * local(i) + 1_000_000 * (i % 56 / 8));
    check(body, &Options::default(), [7, 2, 1], expected);
}

#[test]
fn a_range_of_workgroups_may_span_rows_and_layers() {
    let body = "layout(local_size_x = 32) in;
        void main() {
            uvec3 id = gl_WorkGroupID;
            uint at = (id.z * gl_NumWorkGroups.y + id.y) * gl_NumWorkGroups.x + id.x;
            if (gl_LocalInvocationIndex == 0) words[at] += 100 * id.x + 1000 * id.y + 10000 * id.z;
        }";
    for [x, y, z] in [[1, 7, 2], [2, 3, 3]] {
        let expected =
            (0..x * y * z).map(|i| i + 100 * (i % x) + 1000 * (i / x % y) + 10_000 * (i / x / y));
        check(body, &Options::default(), [x, y, z], expected);
    }
}

#[test]
fn a_barrier_does_not_wait_for_invocations_that_have_returned() {
    let body = "layout(local_size_x = 100) in;
        shared uint ring[100];
        void main() {
            uint i = gl_LocalInvocationIndex, value = words[i];
            if (i >= 37) return;
            for (uint round = 0; round < words[99] - 94; round++) {
                ring[i] = value;
                barrier();
                value = ring[(i + 1) % 37];
                barrier();
            }
            words[i] = value;
        }";
    check(
        body,
        &Options::default(),
        [1; 3],
        (0..100).map(|i| if i < 37 { (i + 5) % 37 } else { i }),
    );
}

#[test]
fn wild_indices_into_private_and_workgroup_arrays_harm_nothing() {
    let body = "layout(local_size_x = 64) in;
        shared uvec4 common_rows[16];
        void main() {
            uint i = gl_LocalInvocationIndex, own[8], sum = 0;
            for (uint bit = 0; bit < 32; bit++) {
                uint far = (words[64] - 63) << bit;
                uint indices[4] = uint[](far, -far, far + i, far * i * 2654435761u);
                own[far] = own[-far] = own[far + i] = own[indices[i % 4]] = i;
                common_rows[far] = common_rows[-far - i] = common_rows[indices[i % 4]] = uvec4(i);
                atomicAdd(common_rows[far * i].x, 1);
                barrier();
                sum += own[far ^ 1] + own[far - i] + common_rows[far + i].y + common_rows[far * i].z;
            }
            // Keeps the loads alive without depending on what they give.
            words[i] = i + 1 + min(sum, words[64] - 64);
        }";
    check(body, &Options::default(), [1; 3], (1..=64).chain([64]));
}

#[test]
fn robust_access_checks_each_word_of_a_row() {
    let body = "layout(local_size_x = 32) in;
        void main() {
            uint at = 4 * gl_LocalInvocationIndex - 6;
            uint a = words[at], b = words[at + 1], c = words[at + 2], d = words[at + 3];
            uint sum = a + b + c + d;
            words[at] = sum; words[at + 1] = sum; words[at + 2] = sum; words[at + 3] = sum;
        }";
    let row_sum = |i: u32| (0..51).filter(|word| (word + 6) / 4 == (i + 6) / 4).sum();
    check(
        body,
        &Options { robust_buffer_access: true, ..Options::default() },
        [1; 3],
        (0..51).map(row_sum),
    );
}

#[test]
fn a_guessed_pattern_may_be_wrong() {
    let body = "layout(local_size_x = 64) in;
        void main() {
            int i = int(gl_LocalInvocationIndex), last = int(words[41]);
            words[64 + i] = words[clamp(i - 3, 0, last)] + 100 * words[i % last] + 10000 * words[i / last];
        }";
    let read = |i: u32| i.saturating_sub(3).min(41) + 100 * (i % 41) + 10_000 * (i / 41);
    check(body, &Options::default(), [1; 3], (0..64).chain((0..64).map(read)));
}

#[test]
fn both_optimization_levels_give_the_same_bits() {
    let body = "layout(local_size_x = 64) in;
        void main() {
            float x = float(words[gl_GlobalInvocationID.x]) * 0.37 + 0.1, sum = 0.0;
            for (int k = 1; k < 40; k++) sum = sum * 0.9 + sin(x * k) / (x + k) - log(x) * exp(-x / k);
            words[gl_GlobalInvocationID.x] = floatBitsToUint(sum);
        }";
    let counting: Vec<_> = (0..128).collect();
    for isa in host_levels() {
        let [quick, full] = [Optimization::Quick, Optimization::Full].map(|optimization| {
            compile(body, isa, &Options { optimization, ..Options::default() })
        });
        assert_ne!(quick.code, full.code);
        assert_eq!(run(&quick, [2, 1, 1], &counting), run(&full, [2, 1, 1], &counting));
    }
}

#[test]
fn only_an_access_with_no_pattern_gets_a_remark() {
    let remarks = |index: &str| {
        let body = format!(
            "layout(local_size_x = 64) in;
            void main() {{ uint i = gl_GlobalInvocationID.x; words[i] = words[{index}]; }}"
        );
        compile(&body, Isa::Avx2, &Options::default()).remarks
    };
    assert_eq!(remarks("2 * i + 7"), [""; 0]);
    let gathers = remarks("words[i]");
    assert!(
        gathers.len() == 1 && gathers[0].starts_with("gather from set 0, binding 0"),
        "{gathers:?}"
    );
}

#[test]
fn each_level_uses_its_own_registers() {
    let body =
        "layout(local_size_x = 64) in; void main() { words[gl_GlobalInvocationID.x] *= 77; }";
    for (isa, register) in Isa::ALL.into_iter().zip(["xmm", "ymm", "zmm"]) {
        let assembly = assembly(body, isa);
        assert!(
            assembly.lines().any(|line| line.contains("pmulld") && line.contains(register)),
            "{assembly}"
        );
    }
}

#[test]
fn spilled_vectors_lie_within_cache_lines() {
    let for_each = |line: fn(u32) -> String| (0..40).map(line).collect::<String>();
    let body = format!(
        "layout(local_size_x = 16) in;
        void main() {{
            uint own = gl_GlobalInvocationID.x; {}
            for (uint round = 0; round < words[0]; round++) {{ {} }} {}
        }}",
        for_each(|k| format!("uint sum{k} = words[own + 16 * {k}];")),
        for_each(|k| format!("sum{k} = sum{k} * sum{} + round;", (k + 1) % 40)),
        for_each(|k| format!("words[own + 16 * {k}] = sum{k};")),
    );
    let assembly = assembly(&body, Isa::Avx512);
    let spills = assembly.lines().any(|line| line.contains("%zmm") && line.contains("(%rsp)"));
    assert!(spills && assembly.contains("$-64, %rsp"), "{assembly}");
}

#[test]
fn prefetches_hit_what_the_same_load_needs_later() {
    let distances = |words_of_a_workgroup: u32| {
        let body = format!(
            "layout(local_size_x = 16) in;
            layout(push_constant) uniform Rounds {{ uint rounds; }};
            void main() {{
                uint start = gl_WorkGroupID.x * {words_of_a_workgroup} + gl_LocalInvocationID.x, sum = 0;
                for (uint i = 0; i < rounds; i++) sum += words[start + 3000 * i];
                if (sum == 77) words[0] = 1;
            }}"
        );
        let assembly = assembly(&body, Isa::Avx512);
        let distance =
            |line: &str| line.split_once("prefetcht0")?.1.split_once('(')?.0.trim().parse().ok();
        assembly.lines().filter_map(distance).collect::<Vec<u32>>()
    };
    assert_eq!(distances(16), [4 * 4 * 16], "a few small workgroups");
    assert_eq!(distances(9000), [4 * 9000], "the next workgroup");
    assert_eq!(distances(900_000), [4 * 3000], "the next round");
}

#[test]
fn shuffles_of_every_type_compile_at_every_level_and_subgroup_size() {
    let mut source = String::from(
        "#extension GL_KHR_shader_subgroup_shuffle : require
        #extension GL_KHR_shader_subgroup_shuffle_relative : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 64) in;",
    );
    let types = ["uint8_t", "uint16_t", "float16_t", "uint", "uint64_t", "double"];
    for name in ["int8", "int16", "int64", "float16"] {
        source =
            format!("#extension GL_EXT_shader_subgroup_extended_types_{name} : require\n{source}");
    }
    source += &format!("{WORDS} void main() {{ uint i = gl_GlobalInvocationID.x;");
    for (k, ty) in types.iter().enumerate() {
        source += &format!(
            "words[i] = uint(subgroupShuffle({ty}(words[i]), words[i + {k}]));
            words[i] += uint(subgroupShuffleUp({ty}(words[i]), words[{k}]));"
        );
    }
    let spirv = glsl(&(source + "}"));
    for (isa, size) in Isa::ALL.into_iter().flat_map(|isa| [4, 8, 16, 32].map(|size| (isa, size))) {
        let mut pipeline = ComputePipeline::new(&spirv, Target::Cpu(Settings { isa }));
        pipeline.options.subgroup_size = Some(size);
        assert_eq!(llpc::compile(&pipeline).unwrap().statistics.subgroup_size, size);
    }
}

#[test]
fn a_kernel_runs_on_a_thread_with_little_stack() {
    let compiled = compile("void main() { words[0] += 7; }", Isa::host(), &Options::default());
    let thread = std::thread::Builder::new().stack_size(48 << 10);
    assert_eq!(thread.spawn(move || run(&compiled, [1; 3], &[1])).unwrap().join().unwrap(), [8]);
}

#[test]
fn damaged_code_is_loaded_or_refused_without_harm() {
    let compiled = compile("void main() { words[0] += 7; }", Isa::host(), &Options::default());
    let is_refused = |&at: &usize| {
        let mut damaged = compiled.clone();
        damaged.code[at..].iter_mut().take(8).for_each(|byte| *byte = 0xff);
        Kernel::load(&damaged).is_err()
    };
    assert!((0..compiled.code.len()).filter(is_refused).count() > 64);
}

#[test]
fn only_the_compiler_s_own_bitcode_can_be_finished() {
    let spirv =
        crate::support::glsl("layout(binding = 0) buffer B { uint x; }; void main() { x++; }");
    let pipeline = ComputePipeline::new(&spirv, Target::Cpu(llpc::cpu::Settings::host()));
    let mut first_part = pipeline.clone();
    first_part.options.emit = llpc::Emit::LlvmBitcode;
    let mut started = llpc::compile(&first_part).unwrap();
    assert_eq!(
        llpc::finish(&pipeline, &started).unwrap().code,
        llpc::compile(&pipeline).unwrap().code
    );
    started.code[100] ^= 1;
    let error = llpc::finish(&pipeline, &started).unwrap_err();
    assert!(error.to_string().contains("not this compiler's bitcode"), "{error}");
}

#[test]
fn coarse_code_runs_several_invocations_or_workgroups_in_a_thread() {
    let form = |size: u32| {
        let spirv = crate::support::glsl(&format!(
            "layout(local_size_x = {size}) in;
            layout(binding = 0) buffer B {{ uint x[]; }};
            void main() {{ x[gl_GlobalInvocationID.x]++; }}"
        ));
        let mut pipeline = ComputePipeline::new(&spirv, Target::Cpu(llpc::cpu::Settings::host()));
        pipeline.options.coarse = true;
        llpc::compile(&pipeline).unwrap().remarks.remove(0)
    };
    assert!(form(128).starts_with("runs as main_32x1x1x1"));
    assert!(form(7).starts_with("runs as main_7x1x1x4"));
}

#[test]
fn warming_up_compiles_its_sample_for_every_target() {
    for target in crate::support::targets() {
        let warm = std::thread::spawn(move || llpc::warm_up(&target));
        warm.join().unwrap().unwrap();
    }
}

#[test]
fn a_started_pipeline_is_finished_at_either_level() {
    let spirv = glsl(&format!("{WORDS} void main() {{ words[words[0]]++; }}"));
    let mut pipeline = ComputePipeline::new(&spirv, Target::Cpu(Settings::host()));
    let started = llpc::start(&pipeline).unwrap();
    for level in [Optimization::Quick, Optimization::Full] {
        pipeline.options.optimization = level;
        assert_eq!(run(&llpc::finish(&pipeline, &started).unwrap(), [1; 3], &[1, 7]), [1, 8]);
    }
}

#[test]
fn the_width_suits_the_shader() {
    let width = |body: &str| {
        let spirv = glsl(&format!(
            "layout(local_size_x = 128) in;
            layout(binding = 0) buffer B {{ float a[]; }};
            layout(push_constant) uniform P {{ uint n; }};
            void main() {{ uint id = gl_GlobalInvocationID.x; float x = 0; {body} }}"
        ));
        let target = Target::Cpu(Settings { isa: Isa::Avx512 });
        llpc::compile(&ComputePipeline::new(&spirv, target)).unwrap().statistics.subgroup_size
    };
    assert_eq!(width("for (x = a[id]; x < 9; x = x * x + 1); a[id] = x;"), 64);
    assert_eq!(width("for (x = a[id % n]; x < 9; x = x * x + 1); a[id] = x;"), 32);
    assert_eq!(width("for (uint i = id * n; i < id * n + id; i++) x += a[i]; a[id] = x;"), 1);
}
