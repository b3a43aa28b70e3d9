//! Each limit refuses what lies past it, and the manual states it.

use crate::support::{assembly, compile, glsl, table_rows, targets, text_of};
use llpc::{ComputePipeline, Emit, Error, Target};

#[track_caller]
fn assert_past_limit(spirv: &[u8], measure: &str) {
    match compile(spirv).map(|_| ()) {
        Err(Error::Limit { what, .. }) => assert!(what.contains(measure), "refused for {what}"),
        other => panic!("expected a limit on {measure}, found {other:?}"),
    }
}

/// The text that `line` gives for each number from 1 to `count`, with the number before it.
fn repeat(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

/// Functions `%g0` to `%g{depth}`, of which each calls the one before it `calls` times.
fn call_tree(depth: usize, calls: usize) -> Vec<u8> {
    let function = |name, body| {
        format!(
            "%g{name} = OpFunction %void None %procedure\n%l{name} = OpLabel\n{body}OpReturn\nOpFunctionEnd\n"
        )
    };
    let callers = repeat(depth, |level, below| {
        function(
            level,
            repeat(calls, |call, _| format!("%c{level}_{call} = OpFunctionCall %void %g{below}")),
        )
    });
    assembly(
        "",
        &(function(0, String::new()) + &callers),
        &format!("%x = OpFunctionCall %void %g{depth}"),
    )
}

#[test]
fn the_manual_states_every_limit() {
    let rows = table_rows("docs/limits.md");
    for limit in llpc::limits::LIMITS {
        let row = rows.iter().find(|row| row[0] == limit.what).expect(limit.what);
        assert_eq!(row[1].replace(',', ""), limit.most.to_string());
    }
}

#[test]
fn module_size_and_id_bound() {
    assert_past_limit(&vec![0; 17 << 20], "module's size");
    let mut module = assembly("", "", "");
    module[12..16].fill(0xff);
    assert_past_limit(&module, "id bound");
}

#[test]
fn a_call_tree_that_doubles_at_each_level() {
    compile(&call_tree(8, 2)).unwrap();
    assert_past_limit(&call_tree(60, 2), "after inlining");
}

#[test]
fn blocks_and_loops() {
    let in_calls = |statement: &str, count| {
        let calls = repeat(64, |n, _| format!("if (data[{n}] == 0) part();"));
        glsl(&format!(
            "layout(binding = 0) buffer Data {{ uint data[]; }};
            void part() {{ {} }}
            void main() {{ {calls} }}",
            statement.repeat(count)
        ))
    };
    assert_past_limit(&in_calls("if (data[0] == 0) data[1] = 0;", 300), "number of blocks");
    assert_past_limit(&in_calls("do {} while (data[0] == 0);", 70), "number of loops");
}

#[test]
fn nesting() {
    assert_past_limit(&call_tree(300, 1), "nesting of calls");
    let arrays = repeat(300, |outer, inner| format!("%t{outer} = OpTypeArray %t{inner} %one"));
    assert_past_limit(
        &assembly("", &format!("%t0 = OpTypeStruct\n{arrays}"), ""),
        "nesting of a type",
    );
    let open = repeat(1100, |n, _| {
        format!(
            "OpSelectionMerge %m{n} None\nOpBranchConditional %maybe %b{n} %m{n}\n%b{n} = OpLabel"
        )
    });
    let close = repeat(1100, |_, n| format!("OpBranch %m{0}\n%m{0} = OpLabel", 1100 - n));
    assert_past_limit(&assembly("", "", &(open + &close)), "nesting of control flow");
}

#[test]
fn a_struct_that_doubles_at_each_level() {
    let structs =
        repeat(24, |outer, inner| format!("%t{outer} = OpTypeStruct %t{inner} %t{inner}"));
    let declarations = format!(
        "%t0 = OpTypeStruct %u32\n{structs}%null = OpConstantNull %t17
        %pointer = OpTypePointer Workgroup %t17\n%tree = OpVariable %pointer Workgroup"
    );
    let copies = "%x = OpUndef %t17\nOpCopyMemory %tree %tree\n".to_owned()
        + &"OpStore %tree %null\n".repeat(100);
    assert_past_limit(&assembly("", &declarations, &copies), "after inlining");
}

#[test]
fn memory() {
    let shader = |declaration| {
        glsl(&format!(
            "{declaration}; void main() {{ data[gl_WorkGroupID.x] = data[gl_WorkGroupID.y]; }}"
        ))
    };
    assert_past_limit(&shader("uint data[300000]"), "private memory");
    assert_past_limit(&shader("shared uint data[300000]"), "workgroup memory");
    assert_past_limit(&shader("uint data[70000][70000]"), "size of a type");
}

#[test]
fn a_small_stack_is_enough() {
    let module = call_tree(250, 1);
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(move || compile(&module).unwrap()).unwrap().join().unwrap();
}

fn hinted(loops: &str) -> Vec<u8> {
    glsl(&format!(
        "#extension GL_EXT_control_flow_attributes : require
        layout(binding = 0) buffer Data {{ float data[]; }};
        void main() {{ {loops} }}"
    ))
}

#[test]
fn unrolling_stops_when_the_whole_shader_has_grown_enough() {
    let loops = "[[unroll]] for (uint i = 0; i < 1000; i++) data[i] *= data[i + 7];".repeat(40);
    let text = text_of(&ComputePipeline::new(&hinted(&loops), Target::Spirv), Emit::LlvmIr);
    assert!(text.contains("unroll.enable") && text.contains("unroll.disable"));
}

#[test]
fn unrolling_hints_do_not_blow_the_code_up() {
    let long = "[[unroll]] for (uint i = 0; i < 500000; i++) data[i] *= data[i + 7];";
    let triangle = "[[unroll]] for (uint i = 0; i < 100; i++)
        [[unroll]] for (uint j = 0; j < i; j++) data[i] *= data[j];";
    for body in [long, triangle] {
        let spirv = hinted(body);
        for target in targets() {
            let code = llpc::compile(&ComputePipeline::new(&spirv, target)).unwrap().code;
            assert!(code.len() < 200_000, "{} bytes for {body}", code.len());
        }
    }
}
