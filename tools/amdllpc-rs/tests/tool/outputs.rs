//! Output names, and what is and is not written.

use crate::{Folder, Run, SCALE, assert_has};

#[test]
fn outputs_go_to_the_current_folder_under_the_inputs_name() {
    let folder = Folder::new();
    folder.write("deep/a.comp", SCALE);
    for (flags, name, start) in [
        ("", "a.elf", &b"\x7FELF"[..]),
        ("-filetype=asm", "a.s", b"; llvm-mc"),
        ("-emit-llvm", "a.ll", b"; ModuleID"),
        ("-emit-llvm-bc", "a.bc", b"BC"),
        ("-target=nvptx", "a.ptx", b"//"),
        ("-target=cpu", "a.o", b"\x7FELF"),
        ("-target=spirv", "a.out.spv", b"\x03\x02\x23\x07"),
    ] {
        folder.succeeds(&format!("{flags} deep/a.comp"));
        assert!(folder.read(name).starts_with(start), "{name}");
    }
    assert_eq!(folder.list("deep"), ["a.comp"]);
}

#[test]
fn the_same_input_gives_the_same_bytes_anywhere() {
    let (here, there) = (Folder::new(), Folder::new());
    there.write("other/name.comp", SCALE);
    for target in ["amdgpu", "nvptx", "cpu", "spirv"] {
        let expected = here.code(&format!("-target={target} scale.comp"));
        assert!(there.code(&format!("-target={target} other/name.comp")) == expected, "{target}");
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new();
    folder.write("outer.comp", "#version 450\n#include \"inner.h\"\n");
    folder.write("inner.h", "void main() {}\n");
    std::os::unix::fs::symlink("scale.comp", folder.path("link")).unwrap();
    for arguments in [
        "-o ./scale.comp scale.comp",
        "-o link scale.comp",
        "-depfile scale.comp scale.comp",
        "-log-file-outs=scale.comp scale.comp",
        "-o inner.h outer.comp",
    ] {
        assert_has(&folder.fails(arguments), "it is an input");
    }
    assert_eq!(folder.text("scale.comp"), SCALE);
    assert_eq!(folder.list("."), ["inner.h", "link", "outer.comp", "scale.comp"]);
}

#[test]
fn a_failure_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("scale.elf", "old");
    folder.fails("-spec=99=1 scale.comp");
    folder.fails("-depfile scale.comp/no-folder scale.comp");
    assert_eq!(folder.text("scale.elf"), "old");
    assert_eq!(folder.list("."), ["scale.comp", "scale.elf"]);
}

#[test]
fn a_full_disk_is_an_error() {
    assert_has(&Folder::new().fails("-o /dev/full scale.comp"), "No space left");
}

#[test]
fn odd_names_stay_names_in_json_and_depfiles() {
    let folder = Folder::new();
    let name = "é \"$x\" #1.comp";
    folder.write(name, SCALE);
    let run = Run::of(folder.command("-json -o out -depfile out.d").arg(name)).expect(0);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["input"], name);
    assert_eq!(folder.text("out.d"), "out: é\\ \"$$x\"\\ \\#1.comp\n");
}
