//! Each kind of input, and dumps that come back as one.

use crate::{Folder, Run, SCALE, TWO_ENTRIES, assert_has};
use serde_json::json;

#[test]
fn an_entry_point_follows_the_last_comma() {
    let folder = Folder::new();
    folder.write("a,b.spvasm", TWO_ENTRIES);
    let size = |input| folder.json(input)["reflection"]["workgroup_size"].clone();
    assert_eq!(size("a,b.spvasm"), json!([1, 1, 1]));
    assert_eq!(size("a,b.spvasm,second"), json!([2, 3, 4]));
    assert_has(&folder.fails("a,b.spvasm,third"), "`third`; the module has `first`, `second`");
    assert_has(&folder.fails("scale.comp,other"), "the module has `main`");
    assert_has(&folder.fails("scale.comp,"), "Expected entry point name");
    assert_has(&folder.fails("*.comp,main"), "wildcards");
}

#[test]
fn a_flag_forces_the_language() {
    let folder = Folder::new();
    let expected = folder.code("scale.comp");
    folder.write("glsl.hlsl", SCALE);
    folder.write("pipeline.txt", format!("[CsGlsl]\n{SCALE}"));
    folder.write("module", llpc_source::glsl(SCALE).unwrap());
    for arguments in ["-x glsl glsl.hlsl", "-x=pipe pipeline.txt", "--language spv module"] {
        assert!(folder.code(arguments) == expected, "{arguments}");
    }
    folder.write("a.comp", "[numthreads(3, 1, 1)] void Kernel() {}");
    assert_eq!(folder.json("-x hlsl a.comp")["reflection"]["entry_point"], "Kernel");
    folder.write("a.txt", TWO_ENTRIES);
    assert_eq!(folder.json("-x spvasm a.txt")["reflection"]["entry_point"], "first");
    assert_has(&folder.fails("-x rust scale.comp"), "glsl, hlsl");
}

#[test]
fn glsl_takes_includes_and_macros() {
    let folder = Folder::new();
    folder.write("headers/size.h", "layout(local_size_x = X, local_size_y = Y) in;\n");
    folder.write("a.comp", "#version 450\n#include \"size.h\"\nvoid main() {}\n");
    let report = folder.json("-Iheaders -DX=5 -D Y=6 -depfile a.d a.comp");
    assert_eq!(report["reflection"]["workgroup_size"], json!([5, 6, 1]));
    assert_eq!(folder.text("a.d"), "a.elf: a.comp headers/size.h\n");
}

#[test]
fn hlsl_compiles() {
    let folder = Folder::new();
    let source = "RWStructuredBuffer<float> data : register(u3);
        [numthreads(8, 2, 1)] void twice(uint3 id : SV_DispatchThreadID) { data[id.x] *= 2; }";
    folder.write("a.hlsl", source);
    let reflection = &folder.json("a.hlsl,twice")["reflection"];
    assert_eq!(reflection["workgroup_size"], json!([8, 2, 1]));
    assert_eq!(reflection["resources"][0]["binding"], 3);
}

#[test]
fn an_hlsl_entry_point_is_found_or_the_choices_are_listed() {
    let folder = Folder::new();
    let first = "#define SIZE [numthreads(8, 2, 1)]
        // [numthreads(1, 1, 1)] void commented() {}
        SIZE [RootSignature(\"\")] void First() {}\n";
    folder.write("one.hlsl", first);
    assert_eq!(folder.json("one.hlsl")["reflection"]["entry_point"], "First");
    assert_has(&folder.fails("one.hlsl,main"), "no function `main`: name one of First");
    folder.write("two.hlsl", format!("{first}[NumThreads(1, 1, 1)]\nvoid Second() {{}}"));
    assert_has(&folder.fails("two.hlsl"), "First, Second");
    folder.write("none.hlsl", "void helper() {}");
    assert_has(&folder.fails("none.hlsl"), "none has `numthreads`");
}

#[test]
fn hlsl_resources_never_share_a_binding_by_accident() {
    let folder = Folder::new();
    let write = |[a, b, k]: [&str; 3]| {
        let source = format!(
            "RWStructuredBuffer<float> a {a}; StructuredBuffer<float> b {b};
            cbuffer C {k} {{ float k; }};
            Texture2D<float> t : register(t5); SamplerState s : register(s5);
            RWTexture2D<float> unused : register(u5);
            [numthreads(1, 1, 1)] void main() {{ a[0] = b[0] + k + t.SampleLevel(s, 0, 0); }}"
        );
        folder.write("a.hlsl", source);
    };
    let bindings = |flags| {
        let report = folder.json(&format!("{flags} a.hlsl"));
        let resources = report["reflection"]["resources"].as_array().unwrap();
        let mut all: Vec<_> = resources.iter().map(|it| it["binding"].as_u64().unwrap()).collect();
        all.sort();
        all
    };
    write([": register(u0)", ": register(t0)", ": register(b0)"]);
    let message = folder.fails("a.hlsl");
    assert_has(&message, "b0, t0, u0");
    assert_has(&message, "-register-shift=t=16,u=32,s=48");
    assert_eq!(bindings("-register-shift=t=16,u=32,s=48"), [0, 16, 21, 32, 53]);
    assert_has(&folder.fails("-register-shift=x=1 a.hlsl"), "`x=1` is not a shift");
    write([": register(u0)", ": register(t0, space1)", ": register(b0, space2)"]);
    assert_eq!(bindings(""), [0, 0, 0, 5, 5]);
    write([""; 3]);
    assert_eq!(bindings(""), [0, 1, 2, 5, 5]);
}

#[test]
fn an_old_validator_does_not_stop_a_module() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("scale.spv", llpc_source::glsl(SCALE).unwrap());
    for (version, report, flags, code) in [
        ("v2023.1", "a rule that was dropped since", "", 0),
        ("v2026.1", "Invalid source language operand: 99", "", 0),
        ("v2026.1", "a true fault", "", 1),
        ("v2023.1", "asked for", "-validate-spirv", 1),
    ] {
        let script = format!(
            "#!/bin/sh\n[ $1 = --version ] && echo SPIRV-Tools {version} && exit\necho {report}; exit 1"
        );
        // Another test's child could still hold a file that this process wrote, and so block it.
        folder.write("script", script);
        let mut copy = std::process::Command::new("cp");
        assert!(
            copy.args([folder.path("script"), folder.path("spirv-val")])
                .status()
                .unwrap()
                .success()
        );
        std::fs::set_permissions(folder.path("spirv-val"), PermissionsExt::from_mode(0o755))
            .unwrap();
        let mut command = folder.command(&format!("{flags} scale.spv"));
        let run = Run::of(command.env("LLPC_KHRONOS_DIR", folder.path("."))).expect(code);
        assert_has(&(run.stdout + &run.stderr), report);
    }
}

#[test]
fn spirv_needs_no_outside_program() {
    let folder = Folder::new();
    folder.write("scale.spv", llpc_source::glsl(SCALE).unwrap());
    // A copy of the tool, so that it does not find the programs in `target`.
    std::fs::create_dir(folder.path("bin")).unwrap();
    let copied = std::process::Command::new("cp")
        .arg(env!("CARGO_BIN_EXE_amdllpc-rs"))
        .arg(folder.path("bin/tool"))
        .status();
    assert!(copied.unwrap().success());
    let alone = |input| {
        let mut command = std::process::Command::new(folder.path("bin/tool"));
        Run::of(command.env_clear().current_dir(folder.path(".")).arg(input))
    };
    alone("scale.spv").expect(0);
    assert!(folder.read("scale.elf") == folder.code("scale.comp"));
    assert_has(&alone("scale.comp").expect(1).stdout, "install the package glslang-tools");
}

#[test]
fn files_from_windows_give_the_same_code() {
    let folder = Folder::new();
    let pipe = format!("[CsGlsl]\n{SCALE}[CsInfo]\nentryPoint = main\noptions.waveSize = 32\n");
    for (name, text) in [("a.comp", SCALE), ("a.spvasm", TWO_ENTRIES), ("a.pipe", &pipe)] {
        folder.write(name, text);
        let expected = folder.code(name);
        folder.write(name, format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n")));
        assert!(folder.code(name) == expected, "{name}");
        folder.write(name, b"\xFF\xFE#\0");
        assert_has(&folder.fails(name), "UTF-16");
    }
}

#[test]
fn a_pipe_file_names_its_shader_from_its_own_folder() {
    let folder = Folder::new();
    folder.write("pipes/src/two.spvasm", TWO_ENTRIES);
    folder.write(
        "pipes/a.pipe",
        "[CsSpvasmFile]\nfileName = src/two.spvasm\n[CsInfo]\nentryPoint = second",
    );
    assert_eq!(folder.json("-MD pipes/a.pipe")["reflection"]["entry_point"], "second");
    assert_eq!(folder.text("a.elf.d"), "a.elf: pipes/a.pipe pipes/src/two.spvasm\n");
}

#[test]
fn a_dump_compiles_to_the_same_elf() {
    let layout = "[ResourceMapping]
        userDataNode[0].type = PushConst
        userDataNode[0].sizeInDwords = 8
        userDataNode[1].type = DescriptorBufferCompact
        userDataNode[1].offsetInDwords = 8
        userDataNode[1].sizeInDwords = 2
        userDataNode[1].set = 1
        userDataNode[1].binding = 2";
    for arguments in [
        "scale.comp",
        "-spec=GAIN=-1.5 -spec=5=0 -wave-size=32 -vgpr-limit=48 -robust-buffer-access scale.comp",
        "-g -llpc-opt=quick -waves-per-eu=4 -include-llvm-ir scale.comp,main",
        "scale.pipe",
    ] {
        let folder = Folder::new();
        folder.write("scale.pipe", format!("[CsGlsl]\n{SCALE}{layout}"));
        let dumping = "-gfxip=11.0 -enable-pipeline-dump -pipeline-dump-dir=dump";
        let expected = folder.code(&format!("{dumping} {arguments}"));
        let [pipe, shader] = &folder.list("dump")[..] else { panic!("expected two files") };
        assert!(pipe.starts_with("PipelineCs_0x") && shader.starts_with("Shader_0x"));
        assert!(folder.code(&format!("-gfxip=11.0 dump/{pipe}")) == expected, "{arguments}");
    }
}
