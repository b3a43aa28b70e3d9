//! Modules as they come, and what the reader reports about them.

use crate::support::{
    assembly, compile, dump, glsl, pipeline, refusal, shaders_in, targets, text_of,
};
use llpc::{ComputePipeline, Emit, ResourceKind};

#[test]
fn pointer_chains_compile_for_every_target() {
    for (name, spirv) in shaders_in("shaders/cases/core") {
        for target in targets() {
            let compiled = llpc::compile(&ComputePipeline::new(&spirv, target.clone()));
            assert!(
                !compiled
                    .unwrap_or_else(|error| panic!("{name} for {target:?}: {error}"))
                    .code
                    .is_empty()
            );
        }
    }
}

#[test]
fn byte_order_and_alignment_do_not_change_the_code() {
    let module = assembly("", "", "OpStore %word %one");
    let expected = dump(&module, "simplify");
    let swapped: Vec<u8> = module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(dump(&swapped, "simplify"), expected);
    let shifted = [&[0], &module[..]].concat();
    assert_eq!(dump(&shifted[1..], "simplify"), expected);
}

#[test]
fn reflection_follows_layouts_and_specialization() {
    let module = glsl(
        "layout(local_size_x_id = 0, local_size_y = 2) in;
        layout(constant_id = 1) const int COUNT = 1;
        layout(set = 1, binding = 2) uniform Unused { float unused; };
        layout(set = 3, binding = 4) buffer Data { float first; vec4 rest[COUNT * 2]; } data[3];
        layout(push_constant, row_major) uniform Push { float scale; mat2x3 turn; };
        void main() { data[2].first = scale * turn[1][2]; }",
    );
    let mut pipeline = pipeline(&module);
    pipeline.specialization = [(0, 16), (1, 5)].into();
    let reflection = llpc::compile(&pipeline).unwrap().reflection;
    assert_eq!(reflection.workgroup_size, [16, 2, 1]);
    assert_eq!(reflection.push_constants.unwrap().size, 8 + 3 * 8);
    let [data] = &reflection.resources[..] else { panic!("{:?}", reflection.resources) };
    assert_eq!(
        (data.set, data.binding, data.kind, data.count),
        (3, 4, ResourceKind::StorageBuffer, Some(3))
    );
    let block = data.block.as_ref().unwrap();
    assert_eq!(
        (block.size, block.members[1].name.as_str(), block.members[1].offset),
        (16 + 10 * 16, "rest", 16)
    );
}

#[test]
fn empty_structs_take_no_space_under_grouped_decorations() {
    let decorations = "OpDecorate %at_start Offset 0
        %at_start = OpDecorationGroup
        OpGroupMemberDecorate %at_start %Push 0 %Push 1 %Push 2
        OpDecorate %Empties ArrayStride 16
        OpDecorate %Push Block";
    let declarations = "%Empty = OpTypeStruct
        %Empties = OpTypeArray %Empty %one
        %Push = OpTypeStruct %Empty %Empties %u32
        %pointer = OpTypePointer PushConstant %Push
        %push = OpVariable %pointer PushConstant";
    let module = assembly(decorations, declarations, "%whole = OpLoad %Push %push");
    let block = compile(&module).unwrap().reflection.push_constants.unwrap();
    assert_eq!(block.members.iter().map(|member| member.size).collect::<Vec<_>>(), [0, 0, 4]);
    assert_eq!(block.size, 4);
}

#[test]
fn an_unsupported_type_is_an_error_only_when_it_is_used() {
    let scene = "%Scene = OpTypeAccelerationStructureKHR
        %pointer = OpTypePointer UniformConstant %Scene
        %scene = OpVariable %pointer UniformConstant
        %Scenes = OpTypeArray %Scene %one";
    compile(&assembly("", scene, "")).unwrap();
    let message = refusal(&assembly("", scene, "%x = OpLoad %Scene %scene"));
    assert!(message.contains("RayTracing") && message.ends_with("is not supported"), "{message}");
}

#[test]
fn a_refusal_names_the_capability_that_the_module_declares() {
    let message = refusal(&glsl(
        "#extension GL_EXT_ray_query : require
        layout(binding = 0) uniform accelerationStructureEXT scene;
        void trace(accelerationStructureEXT a) {
            rayQueryEXT q;
            rayQueryInitializeEXT(q, a, 0, 255, vec3(0), 0, vec3(1), 1);
        }
        void main() { trace(scene); }",
    ));
    assert!(message.contains("RayQueryKHR"), "{message}");
}

#[test]
fn entry_points_are_chosen_by_name_and_stage() {
    let module = assembly(r#"OpEntryPoint Fragment %main "paint""#, "", "");
    let choose =
        |name| llpc::compile(&ComputePipeline { entry_point: Some(name), ..pipeline(&module) });
    assert_eq!(choose("main").unwrap().reflection.entry_point, "main");
    assert_eq!(
        choose("paint").unwrap_err().to_string(),
        "the Fragment stage in the place of a compute shader is not supported"
    );
    assert!(choose("other").unwrap_err().to_string().contains("no entry point is named `other`"));
}

#[test]
fn line_tables_reach_the_assembly() {
    let names = "%outer = OpString \"main.comp\"\n%inner = OpString \"included.glsl\"";
    let callee = "%callee = OpFunction %void None %procedure\n%start = OpLabel
        OpLine %inner 7 0\n%old = OpAtomicIAdd %u32 %word %one %one %one\nOpReturn\nOpFunctionEnd";
    let body = "OpLine %outer 41 0\nOpStore %word %one\n%call = OpFunctionCall %void %callee";
    let module = assembly(names, callee, body);
    let mut pipeline = pipeline(&module);
    pipeline.options.line_tables = true;
    let text = text_of(&pipeline, Emit::Assembly);
    let directives = |name| {
        text.lines()
            .map(str::split_whitespace)
            .filter(move |words| words.clone().next() == Some(name))
    };
    let lines: Vec<_> = directives(".loc").filter_map(|mut words| words.nth(2)).collect();
    assert!(lines.contains(&"41") && lines.contains(&"7"), "{lines:?}");
    assert!(directives(".file").flatten().any(|word| word == "\"included.glsl\""), "{text}");
}

#[test]
fn a_source_file_needs_no_name() {
    let module = assembly("%file = OpString \"\"", "", "OpLine %file 41 0\nOpStore %word %one");
    let mut pipeline = pipeline(&module);
    pipeline.options.line_tables = true;
    let text = text_of(&pipeline, Emit::Assembly);
    assert!(text.contains("\"<unnamed>\""), "{text}");
}
