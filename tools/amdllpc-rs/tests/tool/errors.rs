//! Bad shaders: exit code 1, a message that names the cause, and no output.

use crate::{Folder, TWO_ENTRIES, assert_has};
use std::path::Path;

/// What the message must name for a file of `shaders/cases/invalid`, in lower case.
fn cause(name: &str) -> &'static str {
    let causes = [
        ("without_stride", "arraystride"),
        ("without_offset", "offset"),
        ("forward_pointer", "forward"),
        ("varptr", "variablepointers"),
    ];
    causes.into_iter().find(|(part, _)| name.contains(part)).expect("a known kind of fault").1
}

fn with_a_wrong_sum() -> String {
    TWO_ENTRIES.replace("%a = OpLabel", "%a = OpLabel\n%sum = OpIAdd %void %a %a")
}

#[test]
fn invalid_modules_are_refused_with_and_without_the_validator() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders/cases/invalid");
    let cases: Vec<_> = std::fs::read_dir(cases).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(cases.len() >= 12);
    for path in cases {
        let folder = Folder::new();
        folder.write("case.spvasm", std::fs::read(&path).unwrap());
        let cause = cause(path.file_name().unwrap().to_str().unwrap());
        let ours = folder.fails("-validate-spirv=false case.spvasm").to_lowercase();
        assert!(ours.starts_with("case.spvasm:"), "{ours}");
        assert_has(&ours, ": error: invalid spir-v");
        assert_has(&ours, "\nerror: result::errorinvalidshader: ");
        assert_has(&ours, cause);
        // The validator does not always name the capability that is missing.
        assert_has(
            &folder.fails("case.spvasm").to_lowercase(),
            cause.trim_start_matches("variable").trim_end_matches('s'),
        );
        assert_eq!(folder.list("."), ["case.spvasm", "scale.comp"]);
    }
}

#[test]
fn errors_show_the_line() {
    let folder = Folder::new();
    folder.write("a.comp", "#version 450\nvoid main() { oops = 1; }\n");
    assert_has(&folder.fails("a.comp"), "2 | void main() { oops = 1; }");
    folder.write("a.pipe", "; Comment\n[CsGlsl]\n#version 450\nvoid main() { oops = 1; }\n");
    assert_has(&folder.fails("a.pipe"), "4 | void main() { oops = 1; }");
    folder.write("b.pipe", "[CsInfo]\noptions.waveSize = wide\n");
    assert_has(&folder.fails("b.pipe"), "2 | options.waveSize = wide");
}

#[test]
fn errors_begin_with_the_file_and_the_line() {
    let folder = Folder::new();
    let undeclared = "#version 450\nvoid main() { oops = 1; }\n";
    let unsupported = "#version 460\n#extension GL_EXT_ray_query : require
        void main() {\nrayQueryEXT query; rayQueryTerminateEXT(query); }";
    let invalid = with_a_wrong_sum();
    folder.write("inner.h", "\n\nvoid f() { oops = 1; }\n");
    for (input, text, place) in [
        ("a.comp", undeclared, "a.comp:2"),
        ("b.comp", "#version 450\n#include \"inner.h\"\nvoid main() {}", "inner.h:3"),
        ("c.comp", unsupported, "c.comp:4"),
        ("a.hlsl", "[numthreads(1, 1, 1)]\nvoid main() { oops = 1; }", "a.hlsl:2"),
        ("a.spvasm", "OpCapability Shader\nOpNonsense", "a.spvasm:2"),
        ("b.spvasm", &format!("; A comment\n{invalid}"), "b.spvasm:12"),
        ("a.pipe", &format!("[CsGlsl]\n{undeclared}"), "a.pipe:3"),
        ("b.pipe", "[CsInfo]\noptions.waveSize = wide\n", "b.pipe:2"),
        ("c.pipe", "[CsGlslFile]\nfileName = a.comp", "a.comp:2"),
        ("d.pipe", &format!("[CsGlsl]\n{unsupported}"), "d.pipe:5"),
    ] {
        folder.write(input, text);
        let printed = folder.fails(input);
        let mut lines = printed.lines().map(|line| line.trim_start_matches("./"));
        assert!(lines.any(|line| line.starts_with(&format!("{place}: error: "))), "{printed}");
        assert_has(&printed, "ERROR: Result::");
    }
}

#[test]
fn errors_show_the_instruction() {
    let folder = Folder::new();
    let text = with_a_wrong_sum();
    folder.write("a.spvasm", &text);
    assert_has(&folder.fails("-validate-spirv=false a.spvasm"), "11 | %sum = OpIAdd %void %a %a");
    folder.write("a.spv", llpc_source::assemble(&text).unwrap());
    assert_has(&folder.fails("-validate-spirv=false a.spv"), "= OpIAdd %");
}

#[test]
fn files_that_are_no_shaders_are_named() {
    let folder = Folder::new();
    folder.write("empty.spv", "");
    folder.write("a.txt", "");
    assert_has(&folder.fails("empty.spv"), "empty.spv: invalid SPIR-V");
    assert_has(&folder.fails("a.txt"), "Unknown file extension");
    assert_has(&folder.fails("missing.comp"), "cannot read missing.comp");
    assert_has(&folder.fails(""), "no input file");
}

#[test]
fn a_time_limit_ends_a_compilation_and_leaves_no_output() {
    let folder = Folder::new();
    let report = folder.fails("-time-limit=0.000001 scale.comp");
    assert_has(&report, "Result::Timeout: ");
    assert_has(&report, "did not end within its time limit");
    assert_eq!(folder.list("."), ["scale.comp"]);
    assert!(folder.code("-time-limit=3600 scale.comp") == folder.code("scale.comp"));
    for wrong in ["0", "-1", "nan", "soon"] {
        assert_has(&folder.fails(&format!("-time-limit={wrong} scale.comp")), "seconds above 0");
    }
}
