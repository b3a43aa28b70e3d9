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

#[test]
fn a_batch_gives_the_same_modules_and_errors() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib/outer.h", "#include \"inner.h\"\n#include \"top.h\"\n"),
        ("lib/inner.h", "const float THIRD = 1.0 / 3.0e+0f;\n"),
        ("src/inner.h", "#error the wrong one\n"),
        ("src/top.h", "layout(binding = 0) buffer Data { float x; };\n"),
        ("src/plain.comp", "#version 310 es\nlayout(local_size_x = N) in;\nvoid main() {}"),
        ("src/nested.comp", "#version 450\n#include \"outer.h\"\nvoid main() { x = THIRD * N; }"),
        ("src/lost.comp", "#version 450\n#include \"lost.h\"\nvoid main() {}"),
        ("src/wrong.comp", "#version 450\nvoid main() { y = 1; }"),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    for (name, is_valid) in [("plain", true), ("nested", true), ("lost", false), ("wrong", false)] {
        let [alone, in_batch] = [false, true].map(|is_batch| {
            let (defines, include_dirs) = (vec!["N=3".into()], vec![folder.path().join("lib")]);
            let options = Options { defines, include_dirs, is_batch, ..Options::default() };
            load(folder.path().join(format!("src/{name}.comp")), &options)
                .map_err(|it| it.to_string())
        });
        assert_eq!(alone.is_ok(), is_valid, "{alone:?}");
        assert_eq!(alone, in_batch);
    }
}

#[test]
fn a_byte_order_mark_in_a_header_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.h"), "\u{FEFF}void main() {}\n").unwrap();
    let options = Options { include_dirs: vec![folder.path().into()], ..Options::default() };
    let error = compile(Language::Glsl, "#version 450\n#include \"a.h\"\n", &options).unwrap_err();
    assert!(error.to_string().ends_with("byte order mark"), "{error}");
}
