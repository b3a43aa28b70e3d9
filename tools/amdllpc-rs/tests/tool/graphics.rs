//! Vertex and fragment shaders, alone, together and in `.pipe` files.

use crate::{Folder, assert_has};
use llpc::{Stage, Topology, pipe};

const VERTEX: &str = "#version 450
layout(constant_id = 1) const float ZOOM = 1.0;
layout(location = 0) in vec2 position;
layout(location = 2) out vec2 place;
void main() { place = position; gl_Position = vec4(position * ZOOM, 0, 1); }
";

const FRAGMENT: &str = "#version 450
layout(location = 2) noperspective in vec2 place;
layout(binding = 3) uniform sampler2D paint;
layout(location = 0) out vec4 color;
void main() { color = texture(paint, place); }
";

const PIPE: &str = "[VsGlslFile]
fileName = sky.vert
[VsInfo]
options.waveSize = 32
[FsGlslFile]
fileName = sky.frag
[GraphicsPipelineState]
topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP
numSamples = 4
options.robustBufferAccess = 1
colorBuffer[1].format = VK_FORMAT_A8_UNORM
colorBuffer[1].channelWriteMask = 8
colorBuffer[0].format = VK_FORMAT_B8G8R8A8_SRGB
colorBuffer[0].channelWriteMask = 15
[VertexInputState]
binding[0].binding = 4
binding[0].stride = 12
binding[0].inputRate = VK_VERTEX_INPUT_RATE_INSTANCE
divisor[0].binding = 4
divisor[0].divisor = 3
attribute[0].location = 0
attribute[0].binding = 4
attribute[0].format = VK_FORMAT_R16G16_SNORM
attribute[0].offset = 8
";

fn folder() -> Folder {
    let folder = Folder::new();
    for (name, text) in [("sky.vert", VERTEX), ("sky.frag", FRAGMENT), ("sky.pipe", PIPE)] {
        folder.write(name, text);
    }
    folder
}

#[test]
fn spirv_has_a_file_for_each_stage() {
    let folder = folder();
    folder.succeeds("-target=spirv -o out/a.spv -depfile a.d sky.frag sky.vert");
    assert!(folder.text("a.d").starts_with("out/a.vert.spv out/a.frag.spv: "));
    assert_eq!(folder.list("out"), ["a.frag.spv", "a.vert.spv"]);
    assert!(folder.read("out/a.vert.spv") == folder.code("-target=spirv sky.vert"));
    assert!(folder.read("out/a.frag.spv") == folder.code("-target=spirv sky.frag"));
}

#[test]
fn the_stage_comes_from_the_name_the_flag_or_the_module() {
    let folder = folder();
    let hlsl = "float4 shade(float4 color : COLOR) : SV_Target { return color.wzyx; }";
    folder.write("a.frag.hlsl", hlsl);
    folder.write("a.hlsl", hlsl);
    folder.write("a.spv", folder.code("-target=spirv sky.frag"));
    for input in ["a.frag.hlsl,shade", "-stage=frag a.hlsl,shade", "a.spv"] {
        assert_eq!(folder.json(&format!("-target=spirv {input}"))["stage"], "fragment");
    }
}

#[test]
fn each_stage_has_its_reflection_and_its_constants() {
    let folder = folder();
    let words = folder.words("-target=spirv -reflect -spec=ZOOM=2.5 sky.vert sky.frag");
    let (vertex, fragment) = words.split_once("sky.frag: main, fragment shader").unwrap();
    for part in
        ["main, vertex shader", "in 0 0 position vec2", "out - - Position", "ZOOM float 1.0 2.5"]
    {
        assert_has(vertex, part);
    }
    assert_has(fragment, "in 2 0 place vec2, Linear");
    assert_has(fragment, "0 3 CombinedImageSampler");
}

#[test]
fn an_error_points_into_the_right_file() {
    let folder = folder();
    let lacking = "#version 450\n#extension GL_AMD_gcn_shader : require
        layout(location = 0) out float face;\nvoid main() { face = cubeFaceIndexAMD(gl_FragCoord.xyz); }";
    folder.write("bad.frag", lacking);
    assert_has(
        &folder.fails("-target=spirv sky.vert bad.frag"),
        "bad.frag:4: error: in the fragment shader",
    );
}

#[test]
fn what_is_no_pipeline_of_ours_gets_one_message() {
    let folder = folder();
    folder.write("a.geom", "");
    folder.write("a.pipe", "[VsGlsl]\n[TcsGlsl]\n");
    let faults = [
        ("sky.vert a.geom", "the geometry stage is not supported"),
        ("a.pipe", "the tessellation stage is not supported"),
        ("-target=cpu sky.frag", "the fragment stage on the cpu target is not supported"),
        ("-target=nvptx sky.pipe", "the vertex stage on nvptx is not supported"),
        ("-amd-abi=hsa sky.vert", "the vertex stage on the HSA ABI is not supported"),
        ("sky.frag scale.comp", "Duplicate shader stage"),
        ("sky.frag sky.frag", "Duplicate shader stage"),
    ];
    for (arguments, fault) in faults {
        let message = folder.fails(arguments);
        assert_eq!(message.matches("ERROR").count(), 1);
        assert_has(&message, fault);
    }
    assert_has(&folder.succeeds("-target=cpu -o out .").stdout, "1 compiled, 0 failed, 5 skipped");
}

#[test]
fn a_pipe_file_gives_the_state_and_each_stage_its_options() {
    let parsed = pipe::parse_any(PIPE).unwrap();
    let [(Stage::Vertex, _, vertex), (Stage::Fragment, _, fragment)] = &parsed.shaders[..] else {
        panic!()
    };
    assert_eq!((vertex.amd.wave_size, fragment.amd.wave_size), (Some(32), None));
    assert!(vertex.options.robust_buffer_access && fragment.options.robust_buffer_access);
    let state = parsed.graphics.unwrap();
    assert_eq!((state.topology, state.samples, state.linked), (Topology::LineStrip, 4, true));
    let colors = state.color_targets.unwrap();
    assert_eq!(
        format!("{:?}", [colors[0].format, colors[1].format]),
        "[B8G8R8A8_SRGB, A8_UNORM_KHR]"
    );
    let input = state.vertex_input.unwrap();
    assert_eq!((input.bindings[0].divisor, input.attributes[0].offset), (Some(3), 8));
    assert_eq!(parsed.notes, [""; 0]);

    let fault = |line: &str| pipe::parse_any(&format!("{PIPE}{line}")).unwrap_err().to_string();
    assert_has(&fault("attribute[1].format = VK_FORMAT_PLAID"), "line 25: expected a format");
    assert_has(&fault("colorBuffer[4000000000].format = 37"), "only 8 colour buffers");
    assert_has(&fault("enableUberFetchShader = 1"), "is not implemented");
    assert_has(&fault("[CsGlsl]"), "a graphics pipeline has no compute shader");
}

#[test]
fn a_dump_holds_the_same_pipeline() {
    let folder = folder();
    let dumped = |inputs: &str, name: &str| {
        folder.succeeds(&format!(
            "-target=spirv -enable-pipeline-dump -pipeline-dump-dir={name} {inputs}"
        ));
        let file = format!("{name}/{}", folder.list(name)[0]);
        (pipe::parse_any(&folder.text(&file)).unwrap().graphics, file)
    };
    let (state, file) = dumped("sky.pipe", "first");
    assert_eq!(state, pipe::parse_any(PIPE).unwrap().graphics);
    assert_eq!(folder.text(&dumped(&file, "second").1), folder.text(&file));
    let lone = llpc::GraphicsState { linked: false, ..Default::default() };
    assert_eq!(dumped("sky.frag", "third").0, Some(lone));
}

#[test]
fn amd_code_has_both_stages_each_with_its_figures() {
    let folder = folder();
    let assembly = String::from_utf8(folder.code("-gfxip=11.0 -S sky.pipe")).unwrap();
    assert_has(&assembly, "_amdgpu_gs_main:");
    assert_has(&assembly, "_amdgpu_ps_main:");
    let lines = folder.succeeds("-gfxip=11.0 -json sky.pipe").stdout;
    let figures = |line: &str| {
        let stage: serde_json::Value = serde_json::from_str(line).unwrap();
        [&stage["statistics"]["subgroup_size"], &stage["analysis"]["mix"]["image"]]
            .map(|it| it.as_u64().unwrap())
    };
    assert_eq!(lines.lines().map(figures).collect::<Vec<_>>(), [[32, 0], [64, 1]]);
}

#[test]
fn assembly_quotes_both_shaders_of_one_pipe_file() {
    let folder = folder();
    folder.write("a.pipe", format!("[VsGlsl]\n{VERTEX}[FsGlsl]\n{FRAGMENT}"));
    let assembly = String::from_utf8(folder.code("-gfxip=11.0 -S -g a.pipe")).unwrap();
    assert_has(&assembly, "6 | void main() { place = position;");
    assert_has(&assembly, "12 | void main() { color = texture");
}
