//! What a request can ask for, and what its output tells.

use super::*;
use llpc::amdgpu::{Abi, BarrierScope, Settings};
use llpc::{ComputePipeline, Denormals, Emit, Target};

fn json(output: &Output) -> serde_json::Value {
    // SAFETY: the output is live.
    serde_json::from_str(text(unsafe { llpc_output_json(output.0) })).unwrap()
}

#[test]
fn each_option_reaches_the_compiler() {
    let given = LlpcOptions {
        form: LLPC_FORM_LLVM_IR,
        workgroup_size: [4, 5, 6],
        amd_abi: LLPC_AMD_ABI_HSA,
        wave_size: 64,
        vgpr_limit: 40,
        sgpr_limit: 50,
        waves_per_eu: 3,
        f32_denormals: LLPC_DENORMALS_PRESERVE,
        least_barrier_scope: LLPC_SCOPE_DEVICE,
        shadow_table: 9,
        has_shadow_table: true,
        propagate_no_contraction: true,
        include_llvm_ir: true,
        disjoint_resources: true,
        verify_ir: true,
        ..options()
    };
    let settings = Settings {
        gpu: "gfx1100".parse().unwrap(),
        abi: Abi::Hsa,
        wave_size: Some(64),
        wgp_mode: false,
        vgpr_limit: Some(40),
        sgpr_limit: Some(50),
        waves_per_eu: Some(3),
        f32_denormals: Some(Denormals::Preserve),
        include_ir: true,
        shadow_table: Some(9),
        least_barrier_scope: BarrierScope::Device,
        propagate_no_contraction: true,
    };
    let mut expected = ComputePipeline::new(&SPIRV, Target::Amdgpu(settings));
    let own = &mut expected.options;
    (own.emit, own.workgroup_size) = (Emit::LlvmIr, Some([4, 5, 6]));
    (own.disjoint_resources, own.verify) = (true, true);

    let entries = Store::default();
    let output = Compiler::cached(&entries).compile_with(&pipeline(), &given).unwrap();
    assert!(output.code() == llpc::compile(&expected).unwrap().code);
    // The key covers those that leave this shader's code as it is.
    assert!(entries.lock().unwrap().contains_key(&llpc::cache::Key::new(&expected).0));
    assert!(json(&output)["launch"]["parameter_bytes"].as_u64() > Some(8));

    let wrong = LlpcOptions { f32_denormals: 3, ..options() };
    let failure = Compiler::amd().compile_with(&pipeline(), &wrong).err().unwrap();
    assert_eq!(failure.1, "invalid pipeline: 3 is not an LlpcDenormals");
}

#[test]
fn an_output_has_remarks_and_passes() {
    let source = "#version 450
        #extension GL_EXT_debug_printf : require
        void main() { debugPrintfEXT(\"hello\"); }";
    let spirv = llpc_source::glsl(source).unwrap();
    let entries = Store::default();
    let compiler = Compiler::cached(&entries);
    let compile = |print_after: &CStr| {
        let options = LlpcOptions { print_after: print_after.as_ptr(), ..options() };
        let output = compiler.compile_with(&shader(&spirv), &options).unwrap();
        let own = output.fields();
        assert!(own.remark_count == 1 && text(items(own.remarks, 1)[0]).contains("debugPrintf"));
        assert_eq!(json(&output)["remarks"][0], text(items(own.remarks, 1)[0]));
        let passes = items(own.passes, own.pass_count).iter();
        let describe = |pass: &LlpcPass| {
            assert!(
                pass.nanoseconds > 0 && (pass.ir.is_null() || text(pass.ir).contains("define"))
            );
            (text(pass.name).to_owned(), !pass.ir.is_null())
        };
        passes.map(describe).collect::<Vec<_>>()
    };
    assert_eq!(compile(c"").last(), Some(&("codegen".into(), false)));
    assert_eq!(compile(c""), []);
    for _ in 0..2 {
        let mut printed = compile(c"retarget, read");
        printed.retain(|pass| pass.1);
        assert_eq!(printed, [("read".into(), true), ("retarget".into(), true)]);
    }
}

#[test]
fn a_pipeline_is_dumped() {
    let folder = tempfile::tempdir().unwrap();
    let path = std::ffi::CString::new(folder.path().to_str().unwrap()).unwrap();
    let request = LlpcRequest { compute: &pipeline(), dump_folder: path.as_ptr(), ..request() };
    Compiler::amd().request(&request).unwrap();
    let mut files = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let pipe = files.find(|path| path.extension().unwrap() == "pipe").unwrap();
    llpc::pipe::parse(&std::fs::read_to_string(pipe).unwrap()).unwrap();
}

#[test]
fn features_are_known_by_name() {
    // SAFETY: each is null or a C string.
    let known =
        [c"Int64".as_ptr(), c"SPV_KHR_8bit_storage".as_ptr(), c"Geometry64".as_ptr(), null()]
            .map(|name| unsafe { llpc_supports(name) });
    assert_eq!(known, [true, true, false, false]);
}

#[test]
fn a_stopped_request_stores_nothing_and_shares_its_entry_with_others() {
    let entries = Store::default();
    let (compiler, compute) = (Compiler::cached(&entries), &pipeline());
    let (cancelled, idle) = (llpc_canceller_create(), llpc_canceller_create());
    // SAFETY: it is live.
    unsafe { llpc_cancel(cancelled) };
    let failure = compiler.request(&LlpcRequest { compute, canceller: cancelled, ..request() });
    assert_eq!(failure.err().unwrap().0, LLPC_ERROR_CANCELLED);

    let long = format!(
        "#version 450\nlayout(binding = 0) buffer Data {{ float a[]; }}; void main() {{ {} }}",
        "a[int(a[0])] = sin(a[1]);".repeat(500)
    );
    let long = llpc_source::glsl(&long).unwrap();
    let failure =
        compiler.request(&LlpcRequest { compute: &shader(&long), time_limit_ms: 1, ..request() });
    assert_eq!(failure.err().unwrap().0, LLPC_ERROR_TIMED_OUT);
    assert!(entries.lock().unwrap().is_empty());

    let patient = LlpcRequest { compute, canceller: idle, time_limit_ms: u64::MAX, ..request() };
    assert!(!compiler.request(&patient).unwrap().fields().from_cache);
    assert!(compiler.compile(compute).unwrap().fields().from_cache);
    // SAFETY: this is their last use.
    [cancelled, idle].into_iter().for_each(|it| unsafe { llpc_canceller_destroy(it) });
}

#[test]
fn a_graphics_pipeline_gives_what_the_rust_api_gives_and_is_cached() {
    use llpc_source::{Language, Options, Stage};
    let glsl = |stage, body: &str| {
        let source = format!("#version 450\nlayout(location = 1) in vec3 a; {body}");
        llpc_source::compile(Language::Glsl, &source, &Options { stage, ..Options::default() })
            .unwrap()
            .spirv
    };
    let modules = [
        glsl(
            Stage::Vertex,
            "layout(location = 1) out vec3 b; void main() { gl_Position = vec4(b = a, 1); }",
        ),
        glsl(Stage::Fragment, "layout(location = 0) out ivec3 b; void main() { b = ivec3(a); }"),
    ];
    let [vertex, fragment] = modules.each_ref().map(|it| shader(it));
    let format = ash::vk::Format::R16G16B16A16_SINT;
    let color = LlpcColorTarget { format: format.as_raw() as u32, write_mask: 15, ..zeroed!() };
    let graphics = &LlpcGraphicsState {
        struct_size: size_of::<LlpcGraphicsState>(),
        color_targets: &color,
        color_target_count: 1,
        ..zeroed!()
    };
    let pair = LlpcRequest { vertex: &vertex, fragment: &fragment, graphics, ..request() };

    let gpu = llpc::amdgpu::Settings { gpu: "gfx1100".parse().unwrap(), ..Default::default() };
    let mut expected = llpc::GraphicsPipeline::new(llpc::Target::Amdgpu(gpu));
    [expected.vertex, expected.fragment] =
        modules.each_ref().map(|it| Some(llpc::GraphicsShader::new(it)));
    expected.state.color_targets = Some(vec![llpc::ColorTarget::new(format)]);
    let expected = llpc::compile_graphics(&expected).unwrap().code;

    let entries = Store::default();
    let compiler = Compiler::cached(&entries);
    for from_cache in [false, true] {
        let output = compiler.request(&pair).unwrap();
        let own = output.fields();
        assert!(output.code() == expected);
        let input = &items(items(own.vertex, 1)[0].inputs, 1)[0];
        let color = &items(items(own.fragment, 1)[0].outputs, 1)[0];
        assert_eq!((own.from_cache, input.location, color.is_signed), (from_cache, 1, true));
    }

    let [narrow, wide] = &[32, 64].map(|wave_size| LlpcOptions { wave_size, ..options() });
    let output = compiler.request(&LlpcRequest { options: wide, fragment_options: narrow, ..pair });
    let (output, size) = (output.unwrap(), |it: &LlpcOutput| it.statistics.subgroup_size);
    let stages = [output.fields().vertex, output.fields().fragment];
    assert_eq!(stages.map(|stage| size(&items(stage, 1)[0])), [64, 32]);

    for wrong in [request(), LlpcRequest { compute: &pipeline(), ..pair }] {
        assert_eq!(compiler.request(&wrong).err().unwrap().0, LLPC_ERROR_INVALID_ARGUMENT);
    }
}
