//! Suites, reports, comparison and packing.

use crate::{Run, folder_of, llpc_run, script};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

fn mixed_suite() -> TempDir {
    let good = script("v[0] = 9;", "9");
    let unsupported = good.replace("BUFFER v DATA", "DEVICE_FEATURE geometryShader\nBUFFER v DATA");
    let bad = script("v[0] = 8;", "9");
    folder_of(&[("good.amber", &good), ("skip.amber", &unsupported), ("<bad&>.amber", &bad)])
}

#[test]
fn a_run_succeeds_only_if_something_passed_and_nothing_failed() {
    let folder = mixed_suite();
    for (arguments, summary, success) in [
        (".", "1 passed, 1 failed, 1 skipped", false),
        (". --exclude bad", "1 passed, 0 failed, 1 skipped", true),
        (". --filter skip", "0 passed, 0 failed, 1 skipped", false),
        (". --shard 1/2", "0 passed, 1 failed, 1 skipped", false),
        (". --shard 2/2", "1 passed, 0 failed, 0 skipped", true),
    ] {
        let run = llpc_run(folder.path(), arguments);
        assert_eq!((run.summary(), run.success), (summary, success), "{arguments}");
    }
    let missing = llpc_run(folder.path(), "nowhere");
    assert!(!missing.success && missing.stderr.contains("nowhere"), "{missing:#?}");
}

#[test]
fn a_crash_or_a_hang_costs_one_script() {
    let stray_store = script("Far(uvec2(v[3] * 4, 0)).value = 1;", "1").replace(
        "#version 450",
        "#version 450
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Far { uint value; };",
    );
    let folder = folder_of(&[
        ("a.amber", &stray_store),
        ("b.amber", &script("while (v[0] != 0) v[1]++;", "1")),
        ("c.amber", &script("", "1 2 3 4")),
    ]);
    let run =
        llpc_run(folder.path(), "-j1 --timeout 10 --spirv-env spv1.5 a.amber b.amber c.amber");
    run.assert_prints("CRASH a.amber the process ended with signal: 11");
    run.assert_prints("CRASH b.amber the time limit ran out\nPASS c.amber\n1 passed, 2 failed");
}

#[test]
fn expected_failures_leave_only_the_changes() {
    let folder = mixed_suite();
    fs::write(folder.path().join("known"), "# Known.\r\n<bad&>.amber # why\r\ngood.amber").unwrap();
    let run = llpc_run(folder.path(), ". --expected-failures known");
    assert!(run.success, "{run:#?}");
    run.assert_prints("FAIL ./<bad&>.amber (expected) line 13");
    run.assert_prints("new pass: ./good.amber");

    fs::write(folder.path().join("known"), "bad&>.amber").unwrap();
    let run = llpc_run(folder.path(), ". --expected-failures known");
    assert!(!run.success);
    run.assert_prints("new failure: ./<bad&>.amber");
}

#[test]
fn reports_hold_every_result() {
    let folder = mixed_suite();
    llpc_run(folder.path(), ". --junit out/report.xml --json report.json");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let xml = read("out/report.xml");
    assert!(xml.contains(r#"tests="3" failures="1" errors="0" skipped="1""#), "{xml}");
    assert!(xml.contains(r#"name="./&lt;bad&amp;&gt;.amber""#), "{xml}");
    let json: serde_json::Value = serde_json::from_str(&read("report.json")).unwrap();
    assert_eq!(json["passed"], 1);
    assert_eq!(json["scripts"][2]["status"], "skip");
    assert_eq!(json["scripts"][2]["reason"], "needs geometryShader");
}

#[test]
fn comparison_shows_where_places_differ() {
    let folder = folder_of(&[(
        "size.comp",
        "#version 450
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 4) in;
        layout(push_constant) uniform Pushed { float weight; };
        layout(binding = 1) buffer Values { float v[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            v[i] = i == 5 ? gl_SubgroupSize * weight : -v[i];
        }",
    )]);
    let compare = |more| {
        let places = "compare --on cpu,amd-emulator --isa sse4.2 size.comp --groups 2 --values 8";
        llpc_run(folder.path(), &format!("{places} --push 0.25 {more}"))
    };
    let exact = compare("");
    assert!(!exact.success);
    exact
        .assert_prints("1 of 8 values differ between cpu and amd-emulator\n  0:1[5]: cpu 8.0, amd");
    assert!(compare("--tolerance 16").success);
}

#[test]
fn a_packed_suite_runs_with_no_toolchain() {
    let votes = script("v[0] = subgroupElect() ? 5 : 0;", "5")
        .replace("450", "450\n#extension GL_KHR_shader_subgroup_basic : require");
    let manifest = "path\tspirv_env\nvotes.amber\tspv1.3\n";
    let folder = folder_of(&[("votes.amber", &votes), ("manifest.tsv", manifest)]);
    llpc_run(folder.path(), "pack votes.amber -o suite.tar").assert_prints("Packed 1 scripts");
    assert!(Run::of(Command::new("tar").current_dir(&folder).args(["-xf", "suite.tar"])).success);
    let unpacked = folder.path().join("llpc-suite");
    let driver = std::env::current_exe().unwrap().with_file_name("../llpc_icd.json");
    for place in ["cpu", "amd-emulator", "spirv", "vendor"] {
        let mut runner = Command::new(unpacked.join("llpc-run"));
        runner.env_clear().env("VK_DRIVER_FILES", &driver);
        let run = Run::of(runner.args(["--on", place]).arg(unpacked.join("suite")));
        assert_eq!(run.summary(), "1 passed, 0 failed, 0 skipped", "{place}: {run:#?}");
    }
}

#[test]
fn exec_runs_a_program_on_our_driver_and_says_what_took_the_time() {
    let folder = folder_of(&[("a.amber", &script("v[0] = 9;", "9"))]);
    let program = format!("{} --on vendor a.amber", env!("CARGO_BIN_EXE_llpc-run"));
    let run = llpc_run(folder.path(), &format!("exec --profile -- {program}"));
    assert_eq!((run.summary(), run.success), ("1 passed, 0 failed, 0 skipped", true), "{run:#?}");
    let row = run.stderr.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!((row[1], row[2], row[4]), ("1x1x1", "1", "100.0%"), "{run:#?}");

    llpc_run(folder.path(), "exec --on cuda -- printenv LLPC_DEVICE").assert_prints("cuda");
    assert!(!llpc_run(folder.path(), "exec --profile -- false").success);
    let missing = llpc_run(folder.path(), "exec -- ./nowhere");
    assert!(!missing.success && missing.stderr.contains("cannot run ./nowhere"), "{missing:#?}");
}
