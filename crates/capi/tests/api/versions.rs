//! The header, and programs that were written for another version of it.

use super::*;
use std::path::Path;
use std::process::Command;

/// Builds the program of version 1 with the header in `include`, and runs it on today's library.
fn run_first_program(include: &str) -> String {
    let (own, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let [library, program, input] =
        ["libllpc.so.0", "program", "input.spv"].map(|name| folder.path().join(name));
    let built = std::env::current_exe().unwrap().with_file_name("libllpc_capi.so");
    std::os::unix::fs::symlink(built, &library).unwrap();
    std::fs::write(&input, &*SPIRV).unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(own).args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-I", include]);
    cc.arg("tests/version_1/program.c").arg(library).arg("-o").arg(&program);
    assert!(cc.status().unwrap().success());
    let mut run = Command::new(program);
    run.env("LD_LIBRARY_PATH", folder.path()).stdin(std::fs::File::open(input).unwrap());
    let output = run.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_program_of_the_first_version_works_with_either_header() {
    let assembly = run_first_program("tests/version_1");
    assert!(assembly.contains("v_mul_f32"), "{assembly}");
    assert_eq!(run_first_program("include"), assembly);
}

#[test]
fn the_library_tells_its_version() {
    assert_eq!(llpc_api_version(), LLPC_API_VERSION);
    assert_eq!(text(llpc_version()), env!("CARGO_PKG_VERSION"));
}

#[test]
fn what_lies_past_a_shorter_struct_is_not_read() {
    let struct_size = std::mem::offset_of!(LlpcOptions, amd_abi);
    let short = LlpcOptions { struct_size, workgroup_size: [8, 2, 0], amd_abi: 99, ..options() };
    let output = Compiler::amd().compile_with(&pipeline(), &short).unwrap();
    assert_eq!(output.fields().workgroup_size, [8, 2, 1]);
}

#[test]
fn a_longer_struct_is_refused_only_if_it_uses_a_later_field() {
    #[repr(C)]
    struct Later(LlpcRequest, u64);
    let (compiler, compute) = (Compiler::amd(), &pipeline());
    let compile = |struct_size, field| {
        let later = Later(LlpcRequest { struct_size, compute, ..request() }, field);
        compiler.request((&raw const later).cast()).map(drop).map_err(|failure| failure.0)
    };
    assert_eq!(compile(size_of::<Later>(), 0), Ok(()));
    assert_eq!(compile(size_of::<Later>(), 1), Err(LLPC_ERROR_UNSUPPORTED));
    for wrong_size in [0, 12, usize::MAX - 7] {
        assert_eq!(compile(wrong_size, 0), Err(LLPC_ERROR_INVALID_ARGUMENT));
    }
}

#[test]
fn the_header_is_current() {
    let folder = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_root_or_default(folder);
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(format!("{folder}/src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    let path = format!("{folder}/include/llpc.h");
    if std::env::var_os("LLPC_BLESS").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    assert!(std::fs::read(&path).unwrap() == header, "run this test with LLPC_BLESS=1");
}
