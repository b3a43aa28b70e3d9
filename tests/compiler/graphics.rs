//! Vertex and fragment shaders as far as lowering, and as SPIR-V. Scripts check their values.

use crate::support::{glsl_for, load, targets};
use llpc::cache::Key;
use llpc::{
    Compiled, CompiledGraphics, DepthBound, Error, GraphicsPipeline, GraphicsShader, Interface,
    Interpolation, ResourceLayout, Sampling, Target, Varying, amdgpu,
};
use llpc_source::{Language, Options, Stage};

fn feature(name: &str) -> Vec<u8> {
    load(format!("shaders/features/{name}"))
}

fn pipeline(stage: Stage, spirv: &[u8]) -> GraphicsPipeline<'_> {
    let mut pipeline = GraphicsPipeline::new(Target::Spirv);
    let place = if stage == Stage::Vertex { &mut pipeline.vertex } else { &mut pipeline.fragment };
    *place = Some(GraphicsShader::new(spirv));
    pipeline.options.dump_after.extend(llpc::lowering_passes().last().map(String::from));
    pipeline
}

/// The one stage, whose output has been validated.
fn compile(stage: Stage, spirv: &[u8]) -> Compiled {
    let compiled = llpc::compile_graphics(&pipeline(stage, spirv)).unwrap();
    let only = compiled.vertex.or(compiled.fragment).unwrap();
    llpc_source::validate(&only.code, "vulkan1.2".parse().unwrap(), &[]).unwrap();
    only
}

fn interface(compiled: &Compiled) -> &Interface {
    compiled.reflection.graphics.as_ref().unwrap()
}

/// The calls that lowering leaves, with their arguments, and the branches that have a condition.
fn steps(compiled: &Compiled) -> Vec<&str> {
    let lines = compiled.dumps[0].1.lines().filter(|line| line.starts_with("  "));
    let steps = lines.filter_map(|line| match line.split_once("@llpc.") {
        Some((_, call)) => Some(call),
        None => line.contains("br i1").then_some("branch"),
    });
    steps.collect()
}

fn fragment(body: &str) -> Compiled {
    let head = "#extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) in vec2 place;
        layout(location = 0) out float color;
        layout(binding = 0) uniform sampler2D paint;
        layout(binding = 1) buffer Log { uint count; };";
    compile(
        Stage::Fragment,
        &glsl_for(Stage::Fragment, &format!("{head}\nvoid main() {{ {body} }}")),
    )
}

fn places(varyings: &[Varying]) -> Vec<String> {
    let place =
        |it: &Varying| format!("{}.{} {} {}", it.location, it.component, it.type_name(), it.name);
    varyings.iter().map(place).collect()
}

/// A module of one stage with a variable `%v` of a `vec4`, which it loads or stores.
fn with_variable(model: &str, class: &str, decorations: &str) -> Vec<u8> {
    let access = if class == "Input" { "%x = OpLoad %vec4 %v" } else { "OpStore %v %zero" };
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" %v %other
        OpDecorate %other Location 5
        {decorations}
        %void = OpTypeVoid
        %procedure = OpTypeFunction %void
        %f32 = OpTypeFloat 32
        %vec4 = OpTypeVector %f32 4
        %zero = OpConstantNull %vec4
        %to_own = OpTypePointer {class} %vec4
        %to_other = OpTypePointer Output %f32
        %v = OpVariable %to_own {class}
        %other = OpVariable %to_other Output
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        {access}
        OpReturn
        OpFunctionEnd"#
    );
    llpc_source::assemble(&text).unwrap()
}

#[test]
fn aggregates_take_locations_part_by_part() {
    let compiled = compile(Stage::Vertex, &feature("vertices.vert"));
    let interface = interface(&compiled);
    let mut inputs = places(&interface.inputs);
    inputs.sort();
    assert_eq!(
        inputs,
        [
            "0.0 vec4 position",
            "1.0 vec2 turn[0]",
            "2.0 vec2 turn[1]",
            "3.0 dvec3 distant",
            "5.1 ivec2 tags"
        ]
    );
    assert_eq!(
        places(&interface.outputs)[..4],
        [
            "0.0 vec3 light.towards",
            "1.0 float light.strength[0]",
            "2.0 float light.strength[1]",
            "3.0 dvec3 origin"
        ]
    );
    assert_eq!(
        (interface.clip_distances, interface.cull_distances, interface.invariant),
        (2, 1, true)
    );
    let steps = steps(&compiled);
    assert!(steps.contains(&"input.i32(i32 4, i32 1)"), "the end of the dvec3: {steps:?}");
    assert!(!compiled.dumps[0].1.contains("contract"));
}

#[test]
fn a_vertex_input_is_guessed_from_the_shader() {
    use ash::vk::Format;
    let reflection = compile(Stage::Vertex, &feature("vertices.vert")).reflection;
    let input = llpc::GraphicsState::default().vertex_input_for(&reflection);
    let formats: Vec<_> = input.attributes.iter().map(|it| (it.binding, it.format)).collect();
    let (pair, triple) = (Format::R32G32_SFLOAT, Format::R32G32B32_SINT);
    assert_eq!(
        formats,
        [
            (0, Format::R32G32B32A32_SFLOAT),
            (1, pair),
            (2, pair),
            (3, Format::R64G64B64_SFLOAT),
            (5, triple)
        ]
    );
    assert_eq!(input.bindings[3].stride, 24);
}

#[test]
fn only_what_is_written_is_handed_on() {
    let source = "layout(location = 0) out float unused;
        layout(location = 1) out float some[3];
        void place() { gl_Position = vec4(1); }
        void main() { place(); if (gl_VertexIndex == 0) return; some[1] = 2; }";
    let compiled = compile(Stage::Vertex, &glsl_for(Stage::Vertex, source));
    assert_eq!(interface(&compiled).built_in_outputs, ["Position"]);
    assert_eq!(interface(&compiled).outputs.len(), 4);
    let located: Vec<_> =
        steps(&compiled).into_iter().filter(|it| it.starts_with("output.f32")).collect();
    assert!(
        matches!(located[..], [only] if only.starts_with("output.f32(i32 2, i32 0,")),
        "{located:?}"
    );
    assert_eq!(compiled.dumps[0].1.matches("ret void").count(), 1);
}

#[test]
fn a_fragment_shader_reflects_its_modes() {
    let compiled = compile(Stage::Fragment, &feature("fragments.frag"));
    let own = interface(&compiled);
    let mode = |name| {
        own.inputs.iter().find(|it| it.name == name).map(|it| (it.interpolation, it.sampling))
    };
    assert_eq!(mode("ramp[1]"), Some((Interpolation::Linear, Sampling::Centroid)));
    assert_eq!(mode("normal"), Some((Interpolation::Smooth, Sampling::Sample)));
    assert_eq!(mode("tags"), Some((Interpolation::Flat, Sampling::Center)));
    assert_eq!(own.depth, DepthBound::Greater);
    assert!(
        own.per_sample && own.discards && own.uses_quads && !own.writes_memory && !own.early_tests
    );

    let plain = fragment("count = 1; color = textureLod(paint, place, 0).x;");
    let own = interface(&plain);
    assert!(own.writes_memory && !own.per_sample && !own.discards && !own.uses_quads);
    assert!(!fragment("color = texture(paint, place).x;").reflection.uses_subgroups);
}

#[test]
fn input_attachments_keep_their_indices() {
    let compiled = compile(Stage::Fragment, &feature("input_attachments.frag"));
    let attachments = interface(&compiled).input_attachments.iter();
    let mut found: Vec<_> = attachments
        .map(|&(at, index)| (compiled.reflection.resources[at as usize].binding, index))
        .collect();
    found.sort();
    assert_eq!(found, [(0, 1), (1, 3)]);
    let text = llpc_source::disassemble(&compiled.code).unwrap();
    assert!(
        text.contains("InputAttachmentIndex 3") && text.contains("EarlyFragmentTests"),
        "{text}"
    );
}

#[test]
fn the_other_features_give_valid_spirv() {
    for name in ["barycentrics.frag", "sparse_sampling.frag", "shading_rate.frag"] {
        compile(Stage::Fragment, &feature(name));
    }
}

#[test]
fn derivatives_and_samples_stay_outside_of_the_branch_that_uses_them() {
    let compiled = fragment(
        "float slope = dFdx(place.x), texel = texture(paint, place).x;
        if (place.y > 0.5) { count = uint(slope * texel); }",
    );
    let names: Vec<_> =
        steps(&compiled).into_iter().filter_map(|it| it.split('.').next()).collect();
    let wanted = ["derivative", "image", "branch"];
    assert_eq!(names.into_iter().filter(|it| wanted.contains(it)).collect::<Vec<_>>(), wanted);
    let text = llpc_source::disassemble(&compiled.code).unwrap();
    let at = |op| text.find(op).unwrap();
    assert!(
        at("OpDPdxFine").max(at("OpImageSampleImplicitLod")) < at("OpSelectionMerge"),
        "{text}"
    );
}

#[test]
fn a_kill_leaves_a_helper_only_where_that_is_wanted_and_safe() {
    // Before SPIR-V 1.6, `discard` is `OpKill`.
    let kind = |rest: &str| {
        let source = format!(
            "#version 460
            layout(location = 0) in vec2 place;
            layout(location = 0) out float color;
            void main() {{ if (place.x < 0) discard; {rest} }}"
        );
        let environment = "vulkan1.1".parse().ok();
        let options = Options { stage: Stage::Fragment, environment, ..Options::default() };
        let compiled = compile(
            Stage::Fragment,
            &llpc_source::compile(Language::Glsl, &source, &options).unwrap().spirv,
        );
        let steps = steps(&compiled);
        let discard = steps.iter().find(|it| it.starts_with("discard")).unwrap();
        assert!(!discard.contains("true"), "{discard}");
        discard.rsplit(' ').next().unwrap().to_owned()
    };
    assert_eq!(kind("color = place.y;"), "1)");
    assert_eq!(kind("color = dFdx(place.y);"), "2)");
    assert_eq!(
        kind("color = dFdx(place.y); for (float x = place.x; x < 9; x *= 2) color++;"),
        "1)"
    );
}

#[test]
fn what_comes_before_a_discard_still_happens() {
    let compiled = fragment("if (place.x < 0) { count = 1; discard; } color = 1;");
    let steps = steps(&compiled);
    let at = |start: &str| steps.iter().position(|it| it.starts_with(start)).unwrap();
    assert!(at("branch") < at("buffer.store") && at("buffer.store") < at("discard"), "{steps:?}");
}

#[test]
fn the_helper_built_in_sees_a_demotion() {
    let tests =
        |body| steps(&fragment(body)).iter().filter(|it| it.starts_with("is.helper")).count();
    assert_eq!(tests("color = float(gl_HelperInvocation);"), 0);
    assert_eq!(
        tests("color = float(gl_HelperInvocation); demote; color += float(gl_HelperInvocation);"),
        2
    );
}

#[test]
fn faulty_interfaces_are_named() {
    let faults = [
        ("Vertex", "Input", "", "has no Location"),
        ("Vertex", "Input", "OpDecorate %v Location 128", "locations exceeds the limit"),
        (
            "Vertex",
            "Input",
            "OpDecorate %v Location 0\nOpDecorate %v Component 1",
            "does not fit its Component",
        ),
        ("Vertex", "Output", "OpDecorate %v Location 5", "overlaps another output"),
        (
            "Vertex",
            "Input",
            "OpDecorate %v BuiltIn FragCoord",
            "FragCoord is no input of a vertex shader",
        ),
        ("Vertex", "Output", "OpDecorate %v BuiltIn PointSize", "is not that of PointSize"),
        ("Vertex", "Input", "OpDecorate %v BuiltIn WorkgroupId", "WorkgroupId in a vertex shader"),
        ("Vertex", "Output", "OpExecutionMode %main Xfb", "transform feedback"),
        ("Fragment", "Output", "OpDecorate %v Location 0", "in the place of a vertex shader"),
        ("Geometry", "Output", "OpDecorate %v Location 0", "the Geometry stage is not supported"),
    ];
    for (model, class, decorations, fault) in faults {
        let decorations = decorations.replace("Xfb", "Xfb\nOpDecorate %v Location 0");
        let spirv = with_variable(model, class, &decorations);
        let error =
            llpc::compile_graphics(&pipeline(Stage::Vertex, &spirv)).unwrap_err().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn targets_without_these_stages_say_so() {
    let spirv = glsl_for(Stage::Fragment, "void main() {}");
    let hsa = Target::Amdgpu(amdgpu::Settings { abi: amdgpu::Abi::Hsa, ..Default::default() });
    let [_, nvptx, cpu, _] = targets();
    for (target, name) in [(hsa, "the HSA ABI"), (nvptx, "nvptx"), (cpu, "the cpu target")] {
        let error = llpc::compile_graphics(&GraphicsPipeline {
            target,
            ..pipeline(Stage::Fragment, &spirv)
        });
        assert_eq!(
            error.unwrap_err(),
            Error::Unsupported { feature: format!("the fragment stage on {name}") }
        );
    }
    assert!(matches!(
        llpc::compile_graphics(&GraphicsPipeline::new(Target::Spirv)),
        Err(Error::Pipeline(_))
    ));
}

#[test]
fn two_stages_share_a_layout_a_cache_entry_and_their_errors() {
    let block = |binding, size| {
        format!(
            "layout(binding = {binding}) uniform B {{ vec4 v; }}; layout(push_constant) uniform P {{ vec4 p[{size}]; }};"
        )
    };
    let vertex = glsl_for(
        Stage::Vertex,
        &format!("{} void main() {{ gl_Position = v + p[0]; }}", block(2, 1)),
    );
    let fragment =
        format!("{} layout(location = 0) out vec4 c; void main() {{ c = v + p[1]; }}", block(7, 2));
    let fragment = glsl_for(Stage::Fragment, &fragment);
    let mut both = GraphicsPipeline {
        fragment: Some(GraphicsShader::new(&fragment)),
        ..pipeline(Stage::Vertex, &vertex)
    };
    let compiled = llpc::compile_graphics(&both).unwrap();
    let reflections: Vec<_> = compiled.stages().map(|stage| &stage.reflection).collect();
    let layout = ResourceLayout::automatic_for(&reflections);
    assert!(matches!(&layout.root[0].content, llpc::NodeContent::Table(nodes) if nodes.len() == 2));
    assert_eq!(layout.root[1].size, 8);

    let key = Key::of_graphics(&both);
    let entry = key.seal_as(&compiled);
    assert!(
        key.open_as::<CompiledGraphics>(&entry).unwrap().fragment.unwrap().code
            == compiled.fragment.unwrap().code
    );
    both.state.samples = 4;
    assert_ne!(Key::of_graphics(&both), key);

    both.fragment = Some(GraphicsShader::new(&fragment[..40]));
    assert_eq!(llpc::compile_graphics(&both).unwrap_err().stage_name(), Some("fragment"));
}

#[test]
fn amd_code_stays_the_same_when_the_code_generator_is_renewed() {
    let source = "layout(location = 0) in float a; layout(location = 0) out float b;
        void main() { b = a; }";
    let spirv = glsl_for(Stage::Fragment, source);
    let mut pipeline = GraphicsPipeline::new(Target::Amdgpu(amdgpu::Settings::default()));
    pipeline.fragment = Some(GraphicsShader::new(&spirv));
    let code = || llpc::compile_graphics(&pipeline).unwrap().code;
    let first = code();
    assert!((0..300).all(|_| code() == first));
}
