//! The target-neutral passes: their order, and the IR that they leave.

use crate::support::{assembly, compile, dump, glsl};
use llpc::{lowering_passes, run_passes};

/// Two functions load through a pointer parameter, and only one is ever called.
const CHAINS_FROM_PARAMETERS: &str = "
    declare i32 @llpc.buffer.load.i32(i32, i32, i32, i32)
    define void @llpc.main() {
        call i32 @called(i32 3)
        ret void
    }
    define internal i32 @called(i32 %resource) alwaysinline {
        %value = call i32 @llpc.buffer.load.i32(i32 %resource, i32 0, i32 8, i32 4)
        ret i32 %value
    }
    define internal i32 @dead(i32 %resource) {
        %value = call i32 @llpc.buffer.load.i32(i32 %resource, i32 0, i32 8, i32 4)
        ret i32 %value
    }";

#[test]
fn access_chains_are_lowered_after_inlining_and_dead_function_removal() {
    let order: Vec<_> = lowering_passes().collect();
    let lowered = run_passes(CHAINS_FROM_PARAMETERS, &order).unwrap();
    assert!(lowered.contains("@llpc.buffer.load.i32(i32 3, i32 0, i32 8, i32 4)"), "{lowered}");

    for needed in ["inline", "remove-dead-functions"] {
        let mut changed = order.clone();
        changed.retain(|&pass| pass != needed);
        changed.push(needed);
        let error = run_passes(CHAINS_FROM_PARAMETERS, &changed).unwrap_err();
        assert!(error.to_string().contains("starts at a parameter"), "{error}");
    }
}

#[test]
fn an_unknown_pass_lists_the_known() {
    let error = run_passes("", &["outline"]).unwrap_err().to_string();
    assert!(
        error.contains("`outline`") && error.contains("inline, remove-dead-functions"),
        "{error}"
    );
}

#[test]
fn passes_run_one_at_a_time_on_a_dump() {
    let module = glsl(
        "#extension GL_KHR_shader_subgroup_ballot : require
        layout(binding = 0) buffer Data { uvec4 ballot; uint turns; };
        uint left;
        bool done() { return left-- == 0; }
        void main() {
            for (left = turns; ; ) { if (done()) { ballot = subgroupBallot(true); break; } }
        }",
    );
    let step = |text: String, pass| run_passes(&text, &[pass]).unwrap();
    let lowered = lowering_passes().fold(dump(&module, "read"), step);
    assert_eq!(lowered.matches("define ").count(), 1, "{lowered}");
    assert!(!lowered.contains("alloca") && !lowered.contains("call void @spirv."), "{lowered}");
    assert!(lowered.contains("call i1 @llpc.opaque"), "{lowered}");
}

/// The call that loads from binding 0, given that buffer's qualifiers and what else the shader
/// does.
fn load_of(qualifiers: &str, other: &str) -> String {
    let lowered = dump(
        &glsl(&format!(
            "layout(binding = 0) {qualifiers} buffer Source {{ float source; }};
            layout(binding = 0) buffer Alias {{ uint alias; }};
            layout(binding = 1) buffer Target {{ float target; }};
            void main() {{ {other}; target = source; }}"
        )),
        "simplify",
    );
    let (_, rest) = lowered.split_once("call float @llpc.buffer.").unwrap();
    rest.split_once(".f32").unwrap().0.to_owned()
}

#[test]
fn a_load_is_invariant_only_if_nothing_can_write_its_buffer() {
    assert_eq!(load_of("readonly", ""), "load");
    assert_eq!(load_of("restrict", "memoryBarrierBuffer()"), "load.invariant");
    assert_eq!(load_of("restrict readonly", "alias = 1"), "load");
    assert_eq!(load_of("restrict coherent", ""), "load.coherent");
}

#[test]
fn volatile_accesses_stay_in_every_storage_class() {
    for class in ["Workgroup", "Private"] {
        for decoration in ["OpDecorate %variable Volatile", "OpMemberDecorate %holder 0 Volatile"] {
            let declarations = format!(
                "%zero = OpConstant %u32 0
                %holder = OpTypeStruct %u32
                %to_holder = OpTypePointer {class} %holder
                %to_member = OpTypePointer {class} %u32
                %variable = OpVariable %to_holder {class}"
            );
            let body = "%member = OpAccessChain %to_member %variable %zero
                OpStore %member %one
                OpStore %member %unknown
                %unused = OpLoad %u32 %member";
            let lowered = dump(&assembly(decoration, &declarations, body), "simplify");
            assert_eq!(lowered.matches(" volatile i32").count(), 3, "{decoration}:\n{lowered}");
        }
    }
}

#[test]
fn whatever_depends_on_running_in_step_sees_the_subgroup_size() {
    let sees = |statement: &str| {
        let module = glsl(&format!(
            "#extension GL_KHR_shader_subgroup_basic : require
            shared uint word;
            void main() {{ word = 1; {statement}; }}"
        ));
        compile(&module).unwrap().reflection.uses_subgroups
    };
    assert!(sees("subgroupBarrier()") && sees("subgroupMemoryBarrierShared()"));
    assert!(!sees("barrier()"));
    let volatile = assembly("", "", "OpStore %word %one Volatile");
    assert!(compile(&volatile).unwrap().reflection.uses_subgroups);
}

#[test]
fn retrying_a_compare_exchange_is_not_waiting() {
    let waits = |statement: &str| {
        let module = glsl(&format!(
            "layout(binding = 0) buffer Data {{ uint word; }};
            void main() {{ uint old, seen = word; {statement}; }}"
        ));
        compile(&module).unwrap().reflection.may_wait
    };
    assert!(waits("while (atomicCompSwap(word, 0, 1) != 0)"));
    assert!(!waits("do seen = atomicCompSwap(word, old = seen, seen * 3); while (seen != old)"));
    assert!(!waits("for (uint i = 0; i < seen; i++) old += atomicAdd(word, 1)"));
}

#[test]
fn a_constant_array_is_a_table_and_a_large_copy_is_a_loop() {
    let module = glsl(
        "layout(binding = 0) buffer Data { uint from[5000]; uint to[5000]; uint index; };
        const uint primes[] = { 2, 3, 5, 7 };
        void main() { to = from; index = primes[index]; }",
    );
    let lowered = dump(&module, "simplify");
    assert!(lowered.contains("addrspace(4) constant [16 x i8]"), "{lowered}");
    assert!(lowered.lines().count() < 100, "{lowered}");
}

#[test]
fn unrolling_hints_become_metadata() {
    let module = glsl(
        "#extension GL_EXT_control_flow_attributes : require
        layout(binding = 0) buffer Data { uint data[]; };
        void main() {
            [[unroll]] for (int i = 0; i < 4; i++) data[i] = 1;
            [[dont_unroll]] for (int i = 4; i < 8; i++) data[i] = 2;
        }",
    );
    let lowered = dump(&module, "simplify");
    assert!(lowered.contains("unroll.enable") && lowered.contains("unroll.disable"), "{lowered}");
}
