//! Several inputs at once.

use crate::{Folder, Run, SCALE, TWO_ENTRIES, assert_has};

fn mixed_folder() -> Folder {
    let folder = Folder::new();
    folder.write("in/a.comp", SCALE);
    folder.write("in/a.spvasm", TWO_ENTRIES);
    folder.write("in/bad.spv", "nonsense");
    folder.write("in/deep/z.comp", SCALE);
    folder.write("in/header.glsl", "float helper();");
    folder.write("in/paint.geom", "");
    folder
}

#[test]
fn a_batch_goes_on_after_a_failure_and_sums_up() {
    let folder = mixed_folder();
    let printed = folder.fails("-o out in");
    assert_has(&printed, "in/bad.spv: invalid SPIR-V");
    assert_has(&printed, "3 compiled, 1 failed, 1 skipped");
    assert_eq!(folder.list("out"), ["a.comp.elf", "a.spvasm.elf", "deep"]);
    assert!(folder.read("out/deep/z.comp.elf") == folder.code("scale.comp"));
}

#[test]
fn a_batch_reports_a_line_of_json_for_each_input() {
    let folder = mixed_folder();
    let run = Run::of(&mut folder.command("-json -o out in")).expect(1);
    let reports: Vec<serde_json::Value> =
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(reports.len(), 5);
    assert_eq!(reports.iter().filter(|report| report["error"].is_string()).count(), 2);
}

#[test]
fn shaders_form_one_pipeline_but_each_pipe_file_is_its_own() {
    let folder = Folder::new();
    for name in ["a.pipe", "b.pipe"] {
        folder.write(name, format!("[CsGlsl]\n{SCALE}"));
    }
    assert_has(&folder.fails("scale.comp scale.comp"), "Duplicate shader stage");
    assert_has(&folder.fails("scale.comp a.pipe"), "Mixing");
    assert_has(&folder.fails("-o one.elf a.pipe b.pipe"), "both be written to one.elf");
    folder.succeeds("-num-threads=0 a.pipe b.pipe");
    folder.succeeds("-batch scale.comp a.pipe");
    let outputs = ["a.elf", "b.elf", "scale.comp.elf", "a.pipe.elf"].map(|name| folder.read(name));
    assert!(outputs.iter().all(|output| *output == outputs[0]));
}
