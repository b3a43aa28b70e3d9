//! The form of the PTX, and that NVIDIA's assembler accepts it. Its results need a GPU.

use crate::support::{glsl, shaders_in};
use llpc::{ComputePipeline, Error, KernelShape, Repeated, Result, Target, nvptx};
use std::process::Command;

const BUFFERS: &str = "
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(binding = 0) restrict readonly buffer In { uint inputs[]; };
    layout(binding = 1) buffer Out { uint outputs[]; };
    #define id gl_GlobalInvocationID.x\n";

fn compile(spirv: &[u8], sm: u32, robust: bool) -> Result<String> {
    let mut pipeline = ComputePipeline::new(spirv, Target::Nvptx(nvptx::Settings { sm }));
    pipeline.options.robust_buffer_access = robust;
    pipeline.options.arrays_in_shared_memory = !robust;
    Ok(String::from_utf8(llpc::compile(&pipeline)?.code).unwrap())
}

fn assemble(name: &str, ptx: &str, sm: u32) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ptx"), ptx).unwrap();
    let own = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/target/ptxas/bin/ptxas"));
    let mut ptxas = Command::new(if own.exists() { own } else { "ptxas".as_ref() });
    ptxas.current_dir(&folder).args([&format!("-arch=sm_{sm}"), "-O0", "a.ptx"]);
    let output = ptxas.output().expect("`make test` installs ptxas");
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The kernels of a shader with 128 invocations, the plain one first.
fn kernels(declarations: &str, body: &str) -> Vec<String> {
    let size = "layout(local_size_x = 128) in;";
    let spirv = glsl(&format!("{BUFFERS} {size} {declarations} void main() {{ {body} }}"));
    let ptx = compile(&spirv, 80, false).unwrap();
    assemble(body, &ptx, 80);
    ptx.split(".entry").skip(1).map(String::from).collect()
}

#[test]
fn ptxas_accepts_the_project_s_shaders() {
    let shaders = [shaders_in("shaders/bench"), shaders_in("shaders/cases/core")].concat();
    let settings = [(75, false), (90, true), (120, false)].into_iter().cycle();
    for ((name, spirv), (sm, robust)) in shaders.iter().zip(settings) {
        assemble(name, &compile(spirv, sm, robust).unwrap(), sm);
    }
}

#[test]
fn ptxas_accepts_code_for_a_repeated_dispatch() {
    for (name, spirv) in shaders_in("shaders/bench").iter().step_by(4) {
        let mut pipeline = ComputePipeline::new(spirv, Target::Nvptx(nvptx::Settings { sm: 90 }));
        let (workgroups, push_words) = ([64, 2, 1], vec![Some(256), Some(64), None]);
        let repeated = Repeated {
            workgroups,
            push_words,
            unwritten: vec![0],
            settled: vec![0],
            whole_vectors: vec![0],
            multiprocessors: Some(2),
            ..Repeated::default()
        };
        pipeline.options.bound.repeated = Some(repeated);
        pipeline.options.early_launch = true;
        assemble(name, &String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap(), 90);
    }
}

#[test]
fn matrices_use_the_tensor_cores_that_a_gpu_has() {
    let spirv = glsl(
        "#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #define Matrix(use) coopmat<float16_t, gl_ScopeSubgroup, 16, 16, use>
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Halves { float16_t halves[]; };
        void main() {
            Matrix(gl_MatrixUseA) a; Matrix(gl_MatrixUseB) b;
            coopMatLoad(a, halves, 0, 16, 0); coopMatLoad(b, halves, 256, 16, 0);
            coopMatStore(coopMatMulAdd(a, b, Matrix(gl_MatrixUseAccumulator)(1.0)), halves, 0, 16, 0);
        }",
    );
    for (sm, products) in [(70, 0), (75, 4), (90, 2)] {
        let ptx = compile(&spirv, sm, false).unwrap();
        assert_eq!(ptx.matches("mma.sync").count(), products);
        assemble("product", &ptx, sm.max(75));
    }
}

#[test]
fn a_private_array_lives_in_shared_memory_unless_it_is_large_or_walks_a_tree() {
    let is_local = |length: u32, result: &str| {
        let fill = format!("uint a[{length}]; for (uint i = 0; i < 40; i++) a[inputs[i]] = i;");
        let plain = &kernels("", &format!("{fill} outputs[id] = {result};"))[0];
        assert_ne!(plain.contains("ld.local"), plain.contains("ld.shared"), "{plain}");
        plain.contains("ld.local")
    };
    assert!(!is_local(40, "a[id]"));
    assert!(is_local(400, "a[id]"));
    assert!(is_local(40, "inputs[a[id]]"));
}

#[test]
fn a_private_array_stays_in_local_memory_by_default() {
    let body = "uint a[9]; for (uint i = 0; i < 9; i++) a[inputs[i]] = i; outputs[id] = a[id];";
    let spirv = glsl(&format!("{BUFFERS} void main() {{ {body} }}"));
    let pipeline = ComputePipeline::new(&spirv, Target::Nvptx(nvptx::Settings { sm: 90 }));
    let ptx = String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap();
    assert!(ptx.contains("ld.local") && !ptx.contains(".shared"), "{ptx}");
}

#[test]
fn the_loads_of_several_rounds_come_before_their_stores() {
    let body = "for (uint i = id; i < inputs[0]; i += 4096) outputs[i] = other[i] + 1;";
    let plain = &kernels("layout(binding = 2) buffer Other { uint other[]; };", body)[0];
    let place = |is_it: fn(&str) -> bool| plain.lines().position(is_it).unwrap();
    let last_load = place(|line| line.contains("ld.global") && line.contains("+114688]"));
    assert!(last_load < place(|line| line.contains("st.global") && !line.contains('+')), "{plain}");
    assert_eq!(plain.matches("ld.global.b32").count(), 8 + 7, "buffers that overlap load again");
}

#[test]
fn stores_merge_though_their_buffer_may_overlap_another() {
    let body = "for (uint i = 0; i < 4; i++) outputs[id * 4 + i] = other[id * 4 + i] + 1;";
    let plain = &kernels("layout(binding = 2) buffer Other { uint other[]; };", body)[0];
    assert!(plain.contains("st.global.v4"), "{plain}");
    assert!(plain.contains("st.global.b32"), "buffers that overlap take turns: {plain}");
}

#[test]
fn a_nest_of_dependent_loops_leaves_an_array_in_registers() {
    let body = "uint v[32]; for (uint i = 0; i < 32; i++) v[i] = inputs[id + i];
        for (int m = 1; m < 32; m *= 2) for (int k = 0; k < 32; k += 2 * m) for (int j = k; j < k + m; j++) {
            uint t = v[j + m] * v[j]; v[j + m] = v[j] - t; v[j] += t;
        }
        outputs[id] = v[5];";
    let plain = &kernels("", body)[0];
    assert!(!plain.contains(".local") && !plain.contains(".shared"), "{plain}");
}

#[test]
fn zeros_cancel_their_terms_unless_a_result_is_precise() {
    let multiplies = |qualifier: &str| {
        let body = format!(
            "float x = uintBitsToFloat(inputs[id]); {qualifier} float y = x * 0.0 + x;
            outputs[id] = floatBitsToUint(y);"
        );
        let plain = &kernels("", &body)[0];
        plain.contains("fma.rn.f32") || plain.contains("mul.rn.f32")
    };
    assert_eq!(["", "precise"].map(multiplies), [false, true]);
}

#[test]
fn neighbouring_loads_of_constant_data_are_one_wide_load() {
    let body = "for (uint i = 0; i < 4; i++) outputs[id * 4 + i] = inputs[id * 4 + i] + 1;";
    let plain = &kernels("", body)[0];
    assert_eq!(plain.matches("ld.global").count(), 1, "{plain}");
    assert!(plain.contains("ld.global.nc.v4") && plain.contains("st.global.v4"), "{plain}");
}

#[test]
fn a_table_is_in_the_constant_bank_only_if_lanes_read_it_together() {
    let table = "const uint table[5] = uint[](3, 1, 4, 1, 5);";
    let reads_bank =
        |at| kernels(table, &format!("outputs[id] = table[{at}];"))[0].contains("ld.const");
    assert!(reads_bank("inputs[0]"));
    assert!(!reads_bank("inputs[id]"));
}

#[test]
fn member_masks_come_from_ballots_only_under_divergence() {
    let sum = "outputs[id] = subgroupAdd(inputs[id]);";
    let votes = |test| kernels("", &format!("if ({test}) {sum}"))[0].matches("vote.sync").count();
    assert_eq!(votes("inputs[0] > 5"), 0);
    assert_eq!(votes("inputs[id] > 5"), 1);
}

#[test]
fn a_uniform_loop_after_a_return_finds_its_members_once() {
    let body = "if (id > inputs[0]) return; uint x = id, i = 0;
        do x += subgroupAdd(x); while (++i < inputs[1]); outputs[id] = x;";
    let plain = &kernels("", body)[0];
    assert!(plain.rfind("vote.sync") < plain.find("redux.sync"), "{plain}");
}

#[test]
fn instances_share_barriers_and_common_loads() {
    let body = "tile[gl_LocalInvocationIndex] = inputs[id]; barrier(); outputs[id] = tile[7] + id;";
    let coarse = kernels("shared uint tile[128];", body).pop().unwrap();
    let count = |text| coarse.matches(text).count();
    assert!(coarse.contains(".maxntid 32, 1, 8"), "{coarse}");
    assert_eq!(["ld.global", "bar.sync", "ld.shared", "st.global"].map(count), [4, 1, 1, 4]);
}

#[test]
fn merged_workgroups_load_a_common_vector_once_and_keep_their_memory_apart() {
    let body = "uint sum = 0, me = gl_LocalInvocationIndex, row = gl_WorkGroupID.x * inputs[0];
        for (uint i = me; i < inputs[0]; i += 128) sum += inputs[row + i] * outputs[i];
        sums[me] = sum; barrier(); outputs[id] = sums[127 - me];";
    let merged = kernels("shared uint sums[128];", body).pop().unwrap();
    assert!(merged.starts_with(" main_128x1x1x4_sharing("), "{merged}");
    assert_eq!(
        [".shared .align", "ld.global.b32"].map(|text| merged.matches(text).count()),
        [4, 1]
    );
}

#[test]
fn each_instance_carries_its_own_values_around_a_divergent_loop() {
    let body = "uint x = inputs[id], n = 0; for (; n < inputs[0]; n++) { x = x * x + 77; if (x < 9) break; }
        outputs[id] = n + inputs[id];";
    let coarse = kernels("", body).pop().unwrap();
    let squares = |line: &&str| line.contains("mad.lo") && line.ends_with("77;");
    let operands = |line: &str| {
        line.split([' ', '\t', ','])
            .filter(|w| w.starts_with('%'))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let steps: Vec<_> = coarse.lines().filter(squares).map(operands).collect();
    assert_eq!(steps.iter().filter(|step| step[0] == step[1]).count(), 4, "{coarse}");
}

#[test]
fn invocations_that_may_wait_for_each_other_keep_their_threads() {
    let body = "while (atomicCompSwap(outputs[0], id, id + 1) != id) {} outputs[id] = inputs[id];";
    assert_eq!(kernels("", body).len(), 1);
}

#[test]
fn the_high_half_of_a_product_is_taken_by_a_shift() {
    let body = "uint x = id, low; for (uint i = 0; i < inputs[0]; i++) {
        umulExtended(x, inputs[1], x, low); x = x * inputs[2] + low; } outputs[id] = x;";
    let plain = &kernels("", body)[0];
    assert!(plain.contains("shr.u64") && !plain.contains("mov.b64 \t{"), "{plain}");
}

#[test]
fn what_the_hardware_cannot_hold_is_refused() {
    let body = "shared uint a[12289]; void main() { a[inputs[0]] = 1; outputs[0] = a[inputs[1]]; }";
    let error = compile(&glsl(&format!("{BUFFERS} {body}")), 90, false).unwrap_err();
    assert!(matches!(error, Error::Limit { limit: 49152, .. }), "{error}");
}

#[test]
fn starting_finds_what_compiling_finds() {
    let cases = [
        ("shared uint a[9]; void main() { a[inputs[0]] = 1; outputs[0] = a[inputs[1]]; }", true),
        (
            "shared uint a[12289]; void main() { a[inputs[0]] = 1; outputs[0] = a[inputs[1]]; }",
            false,
        ),
        ("void main() { uint a[200000]; a[inputs[0]] = 1; outputs[0] = a[inputs[1]]; }", false),
        ("shared uint a[12289]; void main() { if (id * 0 > 0) outputs[0] = a[inputs[1]]; }", true),
    ];
    for (body, fits) in cases {
        let spirv = glsl(&format!("{BUFFERS} {body}"));
        let pipeline = ComputePipeline::new(&spirv, Target::Nvptx(nvptx::Settings { sm: 90 }));
        let started = llpc::start(&pipeline);
        assert_eq!(started.is_ok(), fits, "{body}");
        let finished = started.and_then(|started| llpc::finish(&pipeline, &started));
        assert!(finished.map(|it| it.code) == llpc::compile(&pipeline).map(|it| it.code), "{body}");
    }
}

#[test]
fn a_kernel_that_starts_early_has_no_load_that_could_cross_its_wait() {
    let spirv = llpc_source::glsl(
        "#version 450
        layout(local_size_x = 128) in;
        layout(binding = 0) restrict readonly buffer Inputs { uint inputs[]; };
        layout(binding = 1) buffer Outputs { uint outputs[]; };
        layout(push_constant) uniform Push { uint count; };
        void main() {
            for (uint i = gl_GlobalInvocationID.x; i < count; i += 128) outputs[i] = inputs[i / count];
        }",
    );
    let spirv = spirv.unwrap();
    let ptx = |sm| {
        let mut pipeline = ComputePipeline::new(&spirv, Target::Nvptx(nvptx::Settings { sm }));
        pipeline.options.early_launch = true;
        String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap()
    };
    assert!(!ptx(80).contains("griddepcontrol"));
    let early = ptx(90);
    assemble("early", &early, 90);
    assert!(early.contains("griddepcontrol.wait") && !early.contains(".nc."), "{early}");
}

/// The last kernel for so many workgroups on a GPU with 100 multiprocessors, and how many there are.
fn for_repeats(body: &str, workgroups: u32, settled: &[u32]) -> (String, usize) {
    let weights = "layout(binding = 2) readonly buffer Weights { float weights[]; };";
    let size = "layout(local_size_x = 128) in;";
    let spirv = glsl(&format!("{BUFFERS} {weights} {size} void main() {{ {body} }}"));
    let mut pipeline = ComputePipeline::new(&spirv, Target::Nvptx(nvptx::Settings { sm: 90 }));
    let resources = llpc::compile(&pipeline).unwrap().reflection.resources;
    let at = |bindings: &[u32]| {
        let bound = (0..).zip(&resources).filter(|(_, it)| bindings.contains(&it.binding));
        bound.map(|(index, _)| index).collect()
    };
    (pipeline.options.early_launch, pipeline.options.one_kernel) = (true, true);
    pipeline.options.bound.repeated = Some(Repeated {
        workgroups: [workgroups, 1, 1],
        multiprocessors: Some(100),
        unwritten: at(&[0, 2]),
        settled: at(settled),
        ..Repeated::default()
    });
    let ptx = String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap();
    assemble(body, &ptx, 90);
    (ptx.rsplit(".entry").next().unwrap().into(), ptx.matches(".entry").count())
}

#[test]
fn only_settled_buffers_are_read_before_the_wait() {
    let loads_around_wait = |body, settled| {
        let (ptx, _) = for_repeats(body, 4, settled);
        let (before, after) = ptx.split_once("griddepcontrol.wait").unwrap();
        [before, after].map(|part| part.matches("ld.global").count())
    };
    let product = "outputs[id] = uint(inputs[id] * weights[id]);";
    assert_eq!(loads_around_wait(product, &[]), [0, 2]);
    assert_eq!(loads_around_wait(product, &[2]), [1, 1]);
    assert_eq!(loads_around_wait("outputs[id] = uint(weights[inputs[id]]);", &[2]), [0, 2]);
    assert_eq!(
        loads_around_wait("if (inputs[id] > 0) outputs[id] = uint(weights[id]);", &[2]),
        [0, 2]
    );
}

#[test]
fn a_known_dispatch_gets_its_own_kernel_and_fewer_registers_if_it_is_large() {
    let [small, large] = [100, 100_000].map(|count| {
        let (ptx, kernels) = for_repeats("outputs[id] = inputs[id] + 1;", count, &[]);
        let blocks = ptx.split_once(".minnctapersm ").unwrap().1.lines().next().unwrap();
        (kernels, blocks.parse::<u32>().unwrap())
    });
    assert_eq!((small, large), ((1, 2), (1, 4)));
}

#[test]
fn only_a_kernel_with_a_loop_waits_at_its_end() {
    let waits_after_store = |body| {
        let (ptx, _) = for_repeats(body, 4, &[]);
        ptx.rsplit("st.global").next().unwrap().contains("griddepcontrol.wait")
    };
    assert!(!waits_after_store("if (id < 500) outputs[id] = inputs[id];"));
    assert!(waits_after_store("uint at = id; while (at > 9) at = inputs[at]; outputs[id] = at;"));
}

#[test]
fn caches_drop_streamed_buffers_first() {
    let size = "layout(local_size_x = 128) in;";
    let spirv = glsl(&format!("{BUFFERS} {size} void main() {{ outputs[id] += inputs[id]; }}"));
    let hints = [false, true].map(|is_streamed| {
        let mut pipeline = ComputePipeline::new(&spirv, Target::Nvptx(nvptx::Settings { sm: 90 }));
        let (workgroups, settled) = ([4, 1, 1], vec![0, 1]);
        pipeline.options.bound.repeated =
            Some(Repeated { workgroups, settled, is_streamed, ..Repeated::default() });
        (pipeline.options.early_launch, pipeline.options.one_kernel) = (true, true);
        let ptx = String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap();
        assemble("streamed", &ptx, 90);
        ptx.matches("evict_first").count()
    });
    assert_eq!(hints, [0, 1]);
}

/// The kernels for a workgroup of this size. `at(x, y)` is its invocation's place in rows of memory.
fn lanes_for([width, height]: [u32; 2], body: &str) -> Vec<KernelShape> {
    let spirv = glsl(&format!(
        "{BUFFERS} layout(local_size_x = {width}, local_size_y = {height}) in;
        layout(push_constant) uniform Sizes {{ uint pitch; }};
        shared uint line[64];
        #define at(x, y) (gl_GlobalInvocationID.y * pitch + gl_GlobalInvocationID.x)
        #define own gl_LocalInvocationIndex
        void main() {{ {body} }}"
    ));
    let mut pipeline = ComputePipeline::new(&spirv, Target::Nvptx(nvptx::Settings { sm: 90 }));
    pipeline.options.merge_along_y = true;
    let compiled = llpc::compile(&pipeline).unwrap();
    assemble(body, &String::from_utf8(compiled.code).unwrap(), 90);
    compiled.launch.unwrap().kernels
}

#[test]
fn lanes_go_along_the_rows_of_memory() {
    let plain = |size, body| {
        let kernels = lanes_for(size, body);
        (kernels[0].threads, kernels.len() > 1)
    };
    assert_eq!(plain([32, 4], "outputs[at(x, y)] = inputs[at(x, y)];"), ([32, 4, 1], true));
    assert_eq!(plain([32, 4], "outputs[at(y, x)] = inputs[at(y, x)];"), ([4, 32, 1], true));
    // In tiles, which are not coarsened.
    assert_eq!(plain([16, 16], "outputs[at(y, x)] = inputs[at(x, y)];"), ([16, 16, 1], false));
    assert_eq!(plain([32, 4], "outputs[at(y, x)] = subgroupAdd(inputs[at(y, x)]);").0, [32, 4, 1]);
}

#[test]
fn workgroups_that_walk_down_columns_share_their_warps() {
    let interleaved = |size, body: &str| {
        let last = lanes_for(size, body).pop().unwrap();
        (last.threads == [8, 64, 1]).then(|| last.grid([80, 160, 1], u64::MAX)[0])
    };
    let reverse = |x, y, between| {
        format!(
            "line[own] = inputs[at({x}, {y})]; {between}; outputs[at({x}, {y})] = line[63 - own];"
        )
    };
    assert_eq!(interleaved([1, 64], &reverse("x", "y", "barrier()")), Some([10, 160, 1]));
    assert_eq!(interleaved([64, 1], &reverse("y", "x", "barrier()")), Some([80, 20, 1]));
    assert_eq!(interleaved([64, 1], &reverse("x", "y", "barrier()")), None);
    for between in ["memoryBarrierShared()", "if (gl_WorkGroupID.x > pitch) return; barrier()"] {
        assert_eq!(interleaved([1, 64], &reverse("x", "y", between)), None);
    }
}

#[test]
fn reductions_of_floats_share_their_shuffles() {
    let shuffles = |body| kernels("", body)[0].matches("shfl.").count();
    let four =
        "vec4 sums = subgroupAdd(unpackUnorm4x8(inputs[id])); outputs[id] = packUnorm4x8(sums);";
    assert_eq!(shuffles(four), 2 + 1 + 3 + 4);
    assert_eq!(
        shuffles("outputs[id] = uint(subgroupAdd(subgroupAdd(float(inputs[id])) * id));"),
        10
    );
}

#[test]
fn a_kernel_is_the_same_alone_as_beside_the_others() {
    let instructions = |kernel: &str| -> Vec<String> {
        let lines = kernel
            .lines()
            .map(str::trim)
            .filter(|line| line.ends_with(';') && !line.starts_with('.'));
        lines.filter_map(|line| line.split_whitespace().next().map(String::from)).collect()
    };
    for (name, spirv) in shaders_in("shaders/bench").iter().step_by(8) {
        let mut pipeline = ComputePipeline::new(spirv, Target::Nvptx(nvptx::Settings { sm: 90 }));
        let all = String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap();
        for (index, kernel) in all.split(".entry").skip(1).enumerate() {
            (pipeline.options.one_kernel, pipeline.options.bound.kernel) = (true, index);
            let compiled = llpc::compile(&pipeline).unwrap();
            let alone = String::from_utf8(compiled.code).unwrap();
            assert_eq!(compiled.launch.unwrap().only_kernel, Some(index));
            let [_, alone] = alone.split(".entry").collect::<Vec<_>>()[..] else {
                panic!("{alone}")
            };
            assert_eq!(instructions(alone), instructions(kernel), "{name}, kernel {index}");
        }
    }
}
