//! The scripts under `shaders/`, and a short round of generated shaders.

use crate::scripts::outcome;
use crate::{llpc_run, project_shaders};
use llpc::cpu::Isa;

/// Our driver does not list this extension, though its compiler has the instructions.
const NOT_ON_THE_CPU: &[&str] = &["VK_AMD_shader_ballot"];

/// A script may be skipped only because it needs one of `lacking`.
fn assert_pass_without(lacking: &[&str], arguments: &str) {
    let run = llpc_run(&project_shaders(), arguments);
    let is_excused = |line: &str| lacking.iter().any(|it| line.ends_with(&format!(" needs {it}")));
    let skipped = run.stdout.lines().filter(|line| is_excused(line)).count();
    let summary = format!(" 0 failed, {skipped} skipped");
    assert!(run.success && run.summary().ends_with(&summary), "{arguments}: {run:#?}");
}

fn assert_all_pass(arguments: &str) {
    assert_pass_without(&[], arguments);
}

#[test]
fn every_script_passes_on_the_cpu_with_each_instruction_set() {
    for isa in Isa::ALL.into_iter().filter(|&isa| isa <= Isa::host()) {
        let arguments =
            format!("--isa {} example.amber cases matrices reader regressions", isa.name());
        assert_pass_without(NOT_ON_THE_CPU, &arguments);
    }
}

#[test]
fn every_script_passes_on_the_cpu_in_the_widest_subgroups() {
    assert_all_pass("--subgroup-size 32 cases");
}

#[test]
fn the_cpu_runs_the_instructions_of_extensions_that_our_driver_does_not_list() {
    let path = project_shaders().join("reader/vendor_subgroup_operations.amber");
    let text = std::fs::read_to_string(path).unwrap();
    assert_eq!(outcome(&text.replace("DEVICE_EXTENSION", "#")), Ok(()));
}

#[test]
fn the_regressions_pass_on_the_amd_emulator() {
    let lacking = ["subgroups of 8", "subgroups of 16"];
    assert_pass_without(&lacking, "--on amd-emulator reader regressions cases/faults");
}

#[test]
fn the_scripts_that_draw_pass_on_the_amd_emulator() {
    assert_all_pass("--on amd-emulator graphics");
}

#[test]
fn generated_shaders_agree_with_the_reference() {
    assert_all_pass("fuzz --seed 1 --count 60 --shrink 0");
}

#[test]
fn generated_fragment_shaders_agree_with_the_reference_on_the_amd_emulator() {
    assert_all_pass("fuzz --stage fragment --on amd-emulator --seed 1 --count 15 --shrink 0");
}

#[test]
fn coarse_kernels_and_the_spine_give_the_same_results() {
    assert_pass_without(NOT_ON_THE_CPU, "--coarse cases reader regressions");
    assert_all_pass("fuzz --coarse --seed 1000 --count 100 --shrink 0");
}
