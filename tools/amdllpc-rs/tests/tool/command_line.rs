//! Flags in amdllpc's spellings, and those beyond it.

use crate::{Folder, assert_has};

#[test]
fn every_spelling_gives_the_same_code() {
    let folder = Folder::new();
    let expected = folder.code("-gfxip=11.0 scale.comp");
    for flags in [
        "-gfxip 11.0",
        "--gfxip=11.0.0",
        "--gfxip 11",
        "-gfxip=gfx1100",
        "-gfxip=10.3 -gfxip=11.0",
        "-gfxip=11.0 -v=0 --emit-llvm=false -filetype obj -auto-layout-desc",
    ] {
        assert!(folder.code(&format!("{flags} scale.comp")) == expected, "{flags}");
    }
    assert!(folder.code("-gfxip=10.3 scale.comp") != expected);
}

#[test]
fn success_is_silent() {
    let run = Folder::new().succeeds("scale.comp");
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", ""));
}

#[test]
fn radeon_gpu_analyzers_command_line_works() {
    let folder = Folder::new();
    let run = folder.succeeds(
        "-v --include-llvm-ir --auto-layout-desc --log-file-outs=log.txt -o=out.bin --gfxip=11.0.0 \
         scale.comp",
    );
    assert_eq!(run.stdout.trim(), "=====  AMDLLPC SUCCESS  =====");
    assert_has(&folder.text("log.txt"), "s_endpgm");
    assert_has(&String::from_utf8_lossy(&folder.read("out.bin")), ".AMDGPU.comment.llvmir");
}

#[test]
fn tuning_flags_give_a_note() {
    let run =
        Folder::new().succeeds("-enable-load-scalarizer=false -shader-cache-mode 1 scale.comp");
    assert_has(&run.stderr, "note: -enable-load-scalarizer");
    assert_has(&run.stderr, "note: -shader-cache-mode");
}

#[test]
fn wrong_flags_are_never_a_silent_default() {
    let folder = Folder::new();
    for (flags, message) in [
        ("-gfxip=1.2.3", "1.2.3"),
        ("-gfxip=gfx9999", "gfx9999"),
        ("-target=mips", "mips"),
        ("-target=nvptx -sm=12", "12"),
        ("-target=cpu -gfxip=11.0", "-gfxip needs -target=amdgpu"),
        ("-gfxip=9.0 -wave-size=32", "32"),
        ("-mcpu=gfx1100", "use -gfxip"),
        ("-reverse-thread-group=1", "not implemented"),
        ("-v -num-threads=2", "multiple threads"),
        ("-no-such-flag", "no-such-flag"),
        ("-stop-after=nothing", "no pass `nothing`"),
    ] {
        assert_has(&folder.fails(&format!("{flags} scale.comp")), message);
    }
    assert_eq!(folder.list("."), ["scale.comp"]);
    folder.succeeds("-reverse-thread-group=0 scale.comp");
}

#[test]
fn constants_are_read_as_their_own_type() {
    let folder = Folder::new();
    let edited = crate::SCALE.replace("2.0;", "7.0;").replace("TILE = 64", "TILE = 256");
    folder.write("edited.comp", edited);
    let assembly = |arguments| folder.succeeds(&format!("-target=nvptx -o - {arguments}")).stdout;
    assert_eq!(assembly("-spec=3=7 -spec TILE=0x100 scale.comp"), assembly("edited.comp"));
    assert_ne!(assembly("-spec=ENABLED=false scale.comp"), assembly("scale.comp"));
    assert_has(&folder.fails("-spec=TILE=1.5 scale.comp"), "expected a 32-bit integer");
    assert_has(&folder.fails("-spec=9=1 scale.comp"), "3 (GAIN)");
}

#[test]
fn statistics_and_reflection_come_as_json_and_as_tables() {
    let folder = Folder::new();
    let report = folder.json("-gfxip=11.0 -wave-size=32 -S -spec=TILE=512 scale.comp");
    let (statistics, reflection) = (&report["statistics"], &report["reflection"]);
    assert_eq!(statistics["workgroup_bytes"], 2048);
    assert_eq!(statistics["subgroup_size"], 32);
    assert!(statistics["vector_registers"].as_u64().unwrap() > 0);
    assert_eq!(reflection["resources"][0]["binding"], 2);
    assert_eq!(reflection["resources"][0]["block"]["members"][1]["offset"], 4);
    // A float, padding, and a vec4.
    assert_eq!(reflection["push_constants"]["size"], 32);

    let words = folder.words("-stats -reflect -time-passes scale.comp");
    for part in ["workgroup 64 x 1 x 1", "1 2 StorageBuffer 1 data", ".more 16 16", "codegen"] {
        assert_has(&words, part);
    }
}

#[test]
fn the_workgroup_size_can_be_overridden() {
    let flags = "--override-threadGroupSizeX=8 --override-threadGroupSizeY=4 scale.comp";
    assert_eq!(
        Folder::new().json(flags)["reflection"]["workgroup_size"],
        serde_json::json!([8, 4, 1])
    );
}

#[test]
fn assembly_shows_source_lines() {
    let folder = Folder::new();
    for target in ["amdgpu", "nvptx", "cpu"] {
        let listing = folder.succeeds(&format!("-target={target} -S -g -o - scale.comp")).stdout;
        assert_has(&listing, "11 | tile[i] = data.values[i] * GAIN + push.bias;");
    }
}

#[test]
fn a_pass_runs_alone_on_the_ir_of_the_one_before() {
    let folder = Folder::new();
    let source = "#version 450
        layout(binding = 0) buffer Data { float value; };
        float helper() { return 3.0; }
        void main() { value = helper(); }";
    folder.write("call.comp", source);
    let printed = folder.succeeds("-stop-after=read -print-after=read call.comp").stderr;
    let before = folder.text("call.ll");
    assert_eq!(printed, format!("; *** IR Dump After read ***\n{before}"));
    let after = folder.succeeds("-passes=inline,remove-dead-functions -o - call.ll").stdout;
    let definitions = |ir: &str| ir.lines().filter(|line| line.starts_with("define")).count();
    assert!(definitions(&before) > 1);
    assert_eq!(definitions(&after), 1);
    assert_has(&folder.fails("-passes=nothing call.ll"), "inline");
}

#[test]
fn lists_need_no_input() {
    let folder = Folder::new();
    assert_has(&folder.succeeds("-cap").stdout, "VariablePointers\n");
    assert_has(&folder.succeeds("-ext").stdout, "SPV_KHR_variable_pointers\n");
    assert_has(&folder.succeeds("-completions=bash").stdout, "--gfxip");
    assert_has(&folder.succeeds("-help").stdout, "Examples:");
}
