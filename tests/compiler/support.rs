//! Making modules, and compiling them.

use llpc::{Compiled, ComputePipeline, Emit, Language, Result, Stage, Target, amdgpu, cpu, nvptx};
use std::path::{Path, PathBuf};
use std::process::Command;

/// An AMD GPU of each generation.
pub const GENERATIONS: [&str; 5] = ["gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];

/// The targets, in the order of the columns of `docs/features.md`.
pub fn targets() -> [Target; 4] {
    [
        Target::Amdgpu(amdgpu::Settings::default()),
        Target::Nvptx(nvptx::Settings { sm: 90 }),
        Target::Cpu(cpu::Settings::host()),
        Target::Spirv,
    ]
}

/// A pipeline for the AMD target, which takes the fewest steps after lowering.
pub fn pipeline(spirv: &[u8]) -> ComputePipeline<'_> {
    ComputePipeline::new(spirv, Target::Amdgpu(amdgpu::Settings::default()))
}

pub fn compile(spirv: &[u8]) -> Result<Compiled> {
    llpc::compile(&pipeline(spirv))
}

/// The message with which `spirv` is refused.
pub fn refusal(spirv: &[u8]) -> String {
    compile(spirv).map(|_| ()).expect_err("the module compiles").to_string()
}

/// The IR after one pass.
pub fn dump(spirv: &[u8], pass: &str) -> String {
    let mut pipeline = pipeline(spirv);
    pipeline.options.dump_after = vec![pass.into()];
    llpc::compile(&pipeline).unwrap().dumps.remove(0).1
}

/// The output of `pipeline` in a form that is text.
pub fn text_of(pipeline: &ComputePipeline<'_>, emit: Emit) -> String {
    let mut pipeline = pipeline.clone();
    pipeline.options.emit = emit;
    String::from_utf8(llpc::compile(&pipeline).unwrap().code).unwrap()
}

/// What one of LLVM's programs prints about an ELF, with no warning.
pub fn inspect(elf: &[u8], tool: &str, options: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, elf).unwrap();
    let output = Command::new(tool).args(options).arg(file.path()).output().expect(tool);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn glsl(text: &str) -> Vec<u8> {
    glsl_for(Stage::Compute, text)
}

pub fn glsl_for(stage: Stage, text: &str) -> Vec<u8> {
    let options = llpc_source::Options { stage, ..Default::default() };
    llpc_source::compile(Language::Glsl, &format!("#version 460\n{text}"), &options).unwrap().spirv
}

/// A module with common types and constants, more `declarations`, and `body` in its entry block.
pub fn assembly(decorations: &str, declarations: &str, body: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        {decorations}
        %void = OpTypeVoid
        %procedure = OpTypeFunction %void
        %bool = OpTypeBool
        %u32 = OpTypeInt 32 0
        %f32 = OpTypeFloat 32
        %one = OpConstant %u32 1
        %half = OpConstant %f32 0.5
        %to_word = OpTypePointer Workgroup %u32
        %word = OpVariable %to_word Workgroup
        {declarations}
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        %unknown = OpLoad %u32 %word
        %maybe = OpIEqual %bool %unknown %one
        {body}
        OpReturn
        OpFunctionEnd"#
    );
    llpc_source::assemble(&text).unwrap()
}

pub fn in_project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The module of a shader of the project.
pub fn load(path: impl AsRef<Path>) -> Vec<u8> {
    llpc_source::load(in_project(path), &Default::default()).unwrap().spirv
}

/// The GLSL and assembly shaders in a folder of the project, each with its name.
pub fn shaders_in(folder: &str) -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(in_project(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| llpc_source::Language::of_path(path).is_some());
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no shaders");
    let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    paths.iter().map(|path| (name(path), load(path))).collect()
}

/// The cells of each row of the tables in a page of the manual.
pub fn table_rows(page: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(in_project(page)).unwrap();
    let cells = |row: &str| row.split_terminator('|').map(|cell| cell.trim().to_owned()).collect();
    text.lines().filter_map(|line| line.strip_prefix("| ")).map(cells).collect()
}
