//! Each language through the real Khronos programs.

use llpc_source::{Environment, Language, Options, assemble, compile, disassemble, glsl, load};
use std::fs;

const EMPTY: &str = "#version 450\nvoid main() {}\n";

#[test]
fn every_environment_gives_its_version() {
    for (name, version) in
        [("spv1.0", "spv1.0"), ("vulkan1.1spv1.4", "spv1.4"), ("vulkan1.2", "spv1.5")]
    {
        let environment = name.parse().unwrap();
        let options = Options { environment: Some(environment), ..Options::default() };
        let spirv = compile(Language::Glsl, EMPTY, &options).unwrap().spirv;
        assert_eq!(Environment::of_module(&spirv).unwrap().to_string(), version);
        llpc_source::validate(&spirv, environment, &[]).unwrap();
    }
}

#[test]
fn assembly_takes_its_version_from_a_comment() {
    let version = |text| Environment::of_module(&assemble(text).unwrap()).unwrap().to_string();
    assert_eq!(version("OpCapability Shader"), "spv1.3");
    assert_eq!(version("; Version: 1.5\nOpCapability Shader"), "spv1.5");
    assert_eq!(version("; target-env: vulkan1.0\nOpCapability Shader"), "spv1.0");
}

#[test]
fn errors_quote_the_line() {
    let error = glsl("#version 450\nvoid main() { missing = 1; }").unwrap_err().to_string();
    assert!(error.contains("    2 | void main() { missing = 1; }"), "{error}");
    let error = assemble("OpCapability Shader\nOpNonsense").unwrap_err().to_string();
    assert!(error.contains("    2 | OpNonsense"), "{error}");
}

#[test]
fn includes_are_found_and_listed() {
    let folder = tempfile::tempdir().unwrap();
    let (main, header) = (folder.path().join("a b.comp"), folder.path().join("si ze$.h"));
    fs::write(&header, "layout(local_size_x = WIDTH) in;\n").unwrap();
    fs::write(&main, "\u{FEFF}#version 450\r\n#include \"si ze$.h\"\r\nvoid main() {}").unwrap();
    let options = Options { defines: vec!["WIDTH=24".into()], ..Options::default() };
    let shader = load(&main, &options).unwrap();
    assert_eq!(shader.includes, [header]);
    assert!(disassemble(&shader.spirv).unwrap().contains("24"));
}

#[test]
fn hlsl_compiles_the_named_function() {
    let options = Options { entry_point: Some("run".into()), ..Options::default() };
    let shader = compile(Language::Hlsl, "[numthreads(8, 1, 1)] void run() {}", &options).unwrap();
    assert!(disassemble(&shader.spirv).unwrap().contains("\"run\""));
}

#[test]
fn the_optimizer_runs_the_given_passes() {
    let spirv = glsl(EMPTY).unwrap();
    let stripped =
        llpc_source::optimize(&spirv, Environment::SPIRV_1_6, &["--strip-debug"]).unwrap();
    assert!(!disassemble(&stripped).unwrap().contains("OpName"));
    assert_eq!(llpc_source::disassemble_at(&spirv, 5).unwrap().unwrap(), "OpCapability Shader");
}
