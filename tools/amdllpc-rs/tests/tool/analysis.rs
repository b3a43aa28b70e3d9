//! What the tool shows of AMD code.

use crate::{Folder, assert_has};
use serde_json::{Value, json};
use std::process::Command;

const HEADER: &str = "#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
layout(binding = 1) uniform Factors { vec4 factors[40]; };
layout(binding = 2) uniform sampler2D image;
#define ID gl_LocalInvocationIndex
";

/// Keeps `count` floats of each lane live across a barrier.
fn crowded(count: u32) -> String {
    let each = |line: fn(u32) -> String| (0..count).map(line).collect::<String>();
    let loads = each(|i| format!("float x{i} = data[ID * 512 + {i} * 2];"));
    let stores = each(|i| format!("data[ID * 512 + {i} * 2 + 1] = x{i};"));
    format!("{HEADER}void main() {{ {loads} memoryBarrier(); barrier(); {stores} }}")
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn scratch_is_put_down_to_spills_or_to_arrays() {
    let folder = Folder::new();
    folder.write("crowded.comp", crowded(100));
    for gpu in ["9.0", "11.0"] {
        let report = folder.json(&format!("-gfxip={gpu} -vgpr-limit=64 crowded.comp"));
        let spilled = 100 - number(&report["statistics"]["vector_registers"]);
        assert!((spilled..100).contains(&number(&report["analysis"]["vector_spills"])), "{report}");
        assert!(number(&report["analysis"]["vector_reloads"]) >= spilled);
        assert_has(&report["remarks"].to_string(), "dwords are spilled to scratch");
    }
    let array = "void main() { float a[300];
        for (uint i = 0; i < uint(data[0]); i++) a[i] = data[i];
        data[ID] = a[ID]; }";
    folder.write("array.comp", format!("{HEADER}{array}"));
    let report = folder.json("-gfxip=11.0 -g array.comp");
    assert_eq!(report["analysis"]["vector_spills"], 0);
    let remark =
        "a private variable of 1200 bytes is in scratch, as line 10 indexes it by a variable";
    assert_eq!(report["remarks"], json!([remark]));
    assert_eq!(folder.json("-gfxip=11.0 crowded.comp")["remarks"], json!([]));
}

#[test]
fn scalar_spills_are_told_from_scans() {
    let folder = Folder::new();
    let spills = |body: String| {
        folder.write("a.comp", format!("{HEADER}void main() {{ {body} }}"));
        number(&folder.json("-gfxip=11.0 a.comp")["analysis"]["scalar_spills"])
    };
    assert_eq!(spills("data[ID] = subgroupExclusiveAdd(data[ID]);".into()), 0);
    let each = |line: fn(u32) -> String| (0..150).map(line).collect::<String>();
    let reads = each(|i| format!("uint x{i} = subgroupOr(uint(data[ID + {i}]));"));
    let uses = each(|i| format!("data[ID + {i}] = x{i} ^ ID;"));
    assert!(spills(format!("{reads} memoryBarrier(); barrier(); {uses}")) >= 150 - 106);
}

#[test]
fn the_limit_of_occupancy_comes_with_a_goal() {
    let folder = Folder::new();
    let statistics = |arguments| {
        folder.json(&format!("-gfxip=11.0 -wave-size=32 {arguments}"))["statistics"].clone()
    };
    assert_eq!(statistics("scale.comp")["occupancy_limit"], "wave_slots");
    // Four workgroups of two waves share two SIMD units. A fifth needs a fifth of 64 KiB.
    let tiled = statistics("-spec=TILE=4096 scale.comp");
    assert_eq!(tiled["occupancy"], 4);
    assert_eq!(tiled["occupancy_limit"], json!({ "workgroup_memory": { "goal": 12800 } }));
    assert_eq!(statistics("-spec=TILE=3200 scale.comp")["occupancy"], 5);
    folder.write("crowded.comp", crowded(100));
    assert_has(
        &folder.words("-gfxip=11.0 -wave-size=32 -stats crowded.comp"),
        "12 limited by VGPRs over 96",
    );
}

#[test]
fn live_registers_rise_and_fall_with_the_values() {
    let folder = Folder::new();
    folder.write("crowded.comp", crowded(50));
    let listing = folder.succeeds("-gfxip=11.0 -live-registers -o - crowded.comp").stdout;
    let live = |opcode| {
        let line = listing.lines().find(|line| line.contains(opcode)).unwrap();
        line["/* v".len()..][..3].trim().parse::<u32>().unwrap()
    };
    // The fifty, and the offset.
    assert_eq!([live("s_getpc"), live("buffer_gl0_inv"), live("s_endpgm")], [1, 51, 0]);

    // A value that only a loop's next round reads is live at its branch.
    let body = "void main() { float x = data[ID], y = 0;
        for (int i = 0; i < int(factors[0].x); i++) y = y * y + x;
        data[0] = y; }";
    folder.write("loop.comp", format!("{HEADER}{body}"));
    let listing = folder.succeeds("-gfxip=11.0 -live-registers -o - loop.comp").stdout;
    let mut from_loop = listing.lines().skip_while(|line| !line.contains("Loop Header"));
    let branch = from_loop.find(|line| line.contains("s_cbranch")).unwrap();
    assert!(branch.starts_with("/* v  2 "), "{listing}");
    assert_has(&folder.fails("-target=cpu -live-registers loop.comp"), "-target=amdgpu");
}

#[test]
fn the_mix_counts_each_instruction_once() {
    let folder = Folder::new();
    let body = "shared float tile[64];
        void main() {
            tile[ID] = exp2(textureLod(image, vec2(data[ID]), 0).x);
            barrier();
            data[ID] = tile[63 - ID];
        }";
    folder.write("a.comp", format!("{HEADER}{body}"));
    let analysis = &folder.json("-gfxip=11.0 a.comp")["analysis"];
    let classes = ["transcendental", "image", "lds", "vector_memory", "branch", "scratch"];
    assert_eq!(classes.map(|class| number(&analysis["mix"][class])), [1, 1, 2, 2, 1, 0]);
    let dump =
        Command::new("llvm-objdump-22").arg("-d").arg(folder.path("a.elf")).output().unwrap();
    let dump = String::from_utf8(dump.stdout).unwrap();
    let code = dump.lines().filter(|line| line.starts_with('\t') && !line.contains("s_code_end"));
    assert_eq!(analysis["instructions"], code.count());
}

#[test]
fn several_gpus_stand_side_by_side() {
    let folder = Folder::new();
    let words = folder.words("-gfxip=10.1,11.0 -stats -MD scale.comp");
    assert_has(&words, "GPU gfx1010 gfx1100 code bytes");
    assert_has(&words, "subgroup size 32 64");
    assert_eq!(folder.text("scale.gfx1010.elf.d"), "scale.gfx1010.elf: scale.comp\n");
    assert!(folder.read("scale.gfx1100.elf") == folder.code("-gfxip=11.0 scale.comp"));
    let lines = folder.succeeds("-gfxip=9.0,12.0 -json -o out/a.bin scale.comp").stdout;
    let last: Value = serde_json::from_str(lines.lines().nth(1).unwrap()).unwrap();
    assert_eq!((&last["gpu"], &last["output"]), (&json!("gfx1200"), &json!("out/a.gfx1200.bin")));
    // gfx9 has no waves of 32, so nothing is written.
    assert_has(&folder.fails("-gfxip=11.0,9.0 -wave-size=32 -o out/b scale.comp"), "gfx900");
    assert_eq!(folder.list("out"), ["a.gfx1200.bin", "a.gfx900.bin"]);
}

#[test]
fn assembly_reassembles_by_the_command_in_its_first_line() {
    let folder = Folder::new();
    let body = "const float table[5] = float[](1, 4, 9, 3, 7);
        void main() { if (ID > 2) data[ID] = subgroupAdd(textureLod(image, vec2(table[ID]), 0).x); }";
    folder.write("a.comp", format!("{HEADER}{body}"));
    for flags in ["9.0", "10.1", "10.3 -g", "11.0 -include-llvm-ir", "11.0 -wave-size=32", "12.0"] {
        folder.succeeds(&format!("-gfxip={flags} a.comp"));
        folder.succeeds(&format!("-gfxip={flags} -S -live-registers a.comp"));
        let assembly = folder.text("a.s");
        let options = assembly.lines().next().unwrap().strip_prefix("; llvm-mc ").unwrap();
        let mut assembler = Command::new("llvm-mc-22");
        assembler.current_dir(folder.path(".")).args(options.split(' ')).args(["a.s", "-o", "a.o"]);
        crate::Run::of(&mut assembler).expect(0);
        let read = |file| {
            let mut reader = Command::new("llvm-readelf-22");
            reader.args(["-x", ".text", "-x", ".rodata", "--notes"]).arg(folder.path(file));
            // The assembler adds an empty map to the note, and so to its size.
            let is_kept = |line: &&str| !line.contains("NT_AMDGPU") && !line.ends_with(" {}");
            crate::Run::of(&mut reader).expect(0).stdout.lines().filter(is_kept).collect::<String>()
        };
        assert_eq!(read("a.o"), read("a.elf"), "{flags}");
    }
}
