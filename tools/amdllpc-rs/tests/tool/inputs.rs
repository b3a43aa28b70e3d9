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
    assert_has(&folder.fails("a,b.spvasm,third"), "third");
    assert_has(&folder.fails("scale.comp,"), "Expected entry point name");
    assert_has(&folder.fails("*.comp,main"), "wildcards");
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
