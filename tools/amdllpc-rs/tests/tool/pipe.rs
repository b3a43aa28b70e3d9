//! The `.pipe` parser, and the writer against it.

use crate::assert_has;
use llpc::pipe::{Error, Language, Source, State, parse, parse_integer};
use llpc::{ComputePipeline, Denormals, LayoutNode, NodeContent, NodeKind, ResourceLayout, Target};

const EVERYTHING: &str = "Text before the first section.
[Version]
version = 40 ; A comment.
[CsSpvFile]
fileName = a.spv
[CsInfo]
entryPoint = run
specConst.mapEntry[0].constantID = 7
specConst.mapEntry[0].offset = 4
specConst.mapEntry[0].size = 4
specConst.mapEntry[1].constantID = 1
specConst.mapEntry[1].offset = 8
specConst.mapEntry[1].size = 8
specConst.mapEntry[2].constantID = 2
specConst.mapEntry[2].offset = 16
specConst.mapEntry[2].size = 2
specConst.intData = 5, -2,
specConst.doubleData = 1.5
specConst.float16Data = 1.0f
options.waveSize = 0x20
options.subgroupSize = 64
options.allowVaryWaveSize = 1
options.wgpMode = true
options.vgprLimit = 96
options.sgprLimit = 48
options.wavesPerEu = 5
options.overrideShaderThreadGroupSizeY = 3
options.forwardPropagateNoContract = 1
options.forceMemoryBarrierScope = 5
options.fp32DenormalMode = Preserve
userDataNode[0].type = PushConst
[ResourceMapping]
descriptorRangeValue[0].type = DescriptorSampler
descriptorRangeValue[0].binding = 3
descriptorRangeValue[0].arraySize = 1
descriptorRangeValue[0].uintData = 1, 2, 3, 4
userDataNode[0].visibility = 64
userDataNode[0].type = PushConst
userDataNode[0].sizeInDwords = 2
userDataNode[1].visibility = 192
userDataNode[1].type = DescriptorTableVaPtr
userDataNode[1].offsetInDwords = 2
userDataNode[1].sizeInDwords = 1
userDataNode[1].next[0].type = DescriptorSampler
userDataNode[1].next[0].offsetInDwords = 010
userDataNode[1].next[0].sizeInDwords = 4
userDataNode[1].next[0].binding = 3
[ComputePipelineState]
options.extendedRobustness.robustImageAccess = 1
options.shadowDescriptorTablePtrHigh = 9
options.shadowDescriptorTableUsage = Enable
options.includeIr = 1
options.lineTables = 1
options.optimizationLevel = 0
";

fn with_shader(text: &str) -> String {
    format!("[CsSpvFile]\nfileName = a.spv\n{text}")
}

#[test]
fn every_part_is_read() {
    let pipe = parse(EVERYTHING).unwrap();
    assert_eq!((pipe.source, pipe.notes), (Source::Binary("a.spv".into()), vec![]));
    let State { entry_point, specialization, layout, options, amd, .. } = pipe.state;
    assert_eq!((options.workgroup_size, amd.shadow_table), (Some([1, 3, 1]), Some(9)));
    assert_eq!(entry_point.as_deref(), Some("run"));
    assert_eq!(specialization, [(7, 0xFFFF_FFFE), (1, 1.5f64.to_bits()), (2, 0x3C00)].into());
    assert_eq!((amd.wave_size, amd.wgp_mode), (Some(32), true));
    assert_eq!(amd.f32_denormals, Some(Denormals::Preserve));
    assert!(!options.robust_buffer_access);

    let (kind, immutable_samplers) = (NodeKind::Sampler, vec![[1, 2, 3, 4]]);
    let content = NodeContent::Binding { set: 0, binding: 3, kind, stride: 0, immutable_samplers };
    let table = NodeContent::Table(vec![LayoutNode { offset: 8, size: 4, content }]);
    let for_fragments = LayoutNode { offset: 0, size: 2, content: NodeContent::Reserved };
    let root = vec![for_fragments, LayoutNode { offset: 2, size: 1, content: table }];
    assert_eq!(layout, Some(ResourceLayout { root }));
}

#[test]
fn a_dump_parses_to_the_same_state() {
    assert_round_trip(parse(EVERYTHING).unwrap().state);
    assert_round_trip(State::default());
    use NodeKind::*;
    let kinds =
        [Buffer, CompactBuffer, InlineBuffer, Image, TexelBuffer, CombinedImageSampler, Mutable];
    let node = |(binding, kind)| {
        let content =
            NodeContent::Binding { set: 1, binding, kind, stride: 16, immutable_samplers: vec![] };
        LayoutNode { offset: binding * 32, size: 32, content }
    };
    let layout = Some(ResourceLayout { root: (0..).zip(kinds).map(node).collect() });
    assert_round_trip(State { layout, ..State::default() });
}

#[test]
fn a_dump_of_the_first_release_keeps_its_meaning() {
    let keys = with_shader("[CsInfo]\noptions.waveSize = 32\noptions.subgroupSize = 0");
    let state = parse(&format!("; Compile with: amdllpc-rs -gfxip=gfx1030\n{keys}")).unwrap().state;
    assert_eq!((state.hides_wave_size, state.amd.shadow_table), (false, None));
}

fn assert_round_trip(state: State) {
    let pipeline = ComputePipeline {
        spirv: b"module",
        entry_point: state.entry_point.as_deref(),
        specialization: state.specialization.clone(),
        layout: state.layout.clone(),
        target: Target::Amdgpu(state.amd.clone()),
        options: state.options.clone(),
    };
    let folder = tempfile::tempdir().unwrap();
    let text = std::fs::read_to_string(pipeline.dump(folder.path()).unwrap()).unwrap();
    let dump = parse(&text).unwrap();
    assert_eq!((dump.state, dump.notes), (state, vec![]));
}

#[test]
fn shader_text_keeps_its_semicolons_attributes_and_line_numbers() {
    let pipe = parse("\n[CsHlsl]\n[numthreads(1, 1, 1)]\n[unroll]\nx; y;\n[CsInfo]").unwrap();
    let text = "\n\n[numthreads(1, 1, 1)]\n[unroll]\nx; y;\n";
    assert_eq!(pipe.source, Source::Inline(Language::Hlsl, text.into()));
}

#[test]
fn tuning_and_unknown_keys_give_notes() {
    let keys = "[CsInfo]\noptions.unrollThreshold = 9\noptions.disableLicm = 0\noptions.novel = 1";
    let notes = parse(&with_shader(keys)).unwrap().notes;
    assert_eq!(notes[0], "line 6: unknown key `options.novel`");
    assert_eq!(notes[1], "no effect, as they only tune LLPC: unrollThreshold");
}

#[test]
fn faults_name_their_line_and_cause() {
    let deep = format!("userDataNode[0].{}set = 1", "next[0].".repeat(100_000));
    for (line, cause) in [
        ("entryPoint", "expected `key = value`"),
        ("options.waveSize = 4294967296", "32-bit integer"),
        ("options.disableFMA = 1", "not implemented"),
        ("options.fastMathFlags = 2", "not implemented"),
        ("options.aggressiveInvariantLoads = ClearInvariants", "not implemented"),
        ("options.glState.enableDepthCompareParam = 1", "not implemented"),
        ("options.compileTimeConstants.numCompileTimeConstants = 1", "not implemented"),
        ("options.fp32DenormalMode = Maybe", "Preserve"),
        ("userDataNode[0].type = Teapot", "not a node type"),
        ("userDataNode[0].set = 1", "no `type`"),
        ("userDataNode[x].set = 1", "INDEX"),
        ("descriptorRangeValue[0].arraySize = 4000000000", "too few"),
        ("specConst.mapEntry[0].size = 4", "past the 0 bytes"),
        ("specConst.floatData = 1.0, one", "`one` is not a number"),
        ("[CsGlsl]", "only one compute shader"),
        (&deep, "nest"),
    ] {
        match parse(&with_shader(&format!("[CsInfo]\n{line}"))) {
            Err(Error::Line { number: 4, reason, .. }) => assert_has(&reason, cause),
            other => panic!("{cause}: {other:?}"),
        }
    }
    assert_has(&parse("[Version]\nversion = 77").unwrap_err().to_string(), "76");
    assert_eq!(parse("[CsInfo]"), Err(Error::NoShader));
}

#[test]
fn integers_are_c_literals() {
    let cases = [
        ("0", Some(0)),
        ("0xFFu", Some(255)),
        ("017", Some(15)),
        ("-128", Some(128)),
        ("-129", None),
        ("256", None),
        ("09", None),
        ("0x", None),
        ("-+1", None),
        ("1.0", None),
    ];
    for (text, bits) in cases {
        assert_eq!(parse_integer(text, 8), bits, "{text}");
    }
}

#[test]
fn damaged_files_parse_or_point_at_one_of_their_lines() {
    let mut random = fastrand::Rng::with_seed(6);
    let pieces = ["[", "]", ".", "=", ";", "\n", "-", "0x", "é", "4294967295", "next[0].", ""];
    for _ in 0..2000 {
        let mut text = EVERYTHING.to_owned();
        for _ in 0..3 {
            let at = random.usize(..text.len() - 2);
            if text.is_char_boundary(at) && text.is_char_boundary(at + 1) {
                text.replace_range(at..=at, random.choice(pieces).unwrap());
            }
        }
        if let Err(Error::Line { number, text: line, .. }) = parse(&text) {
            assert_eq!(text.lines().nth(number - 1), Some(line.as_str()));
        }
    }
}
