//! The scripts under `shaders/`, and a short round of generated shaders.

use crate::{llpc_run, project_shaders};
use llpc::cpu::Isa;
use llpc_source::Environment;

/// Our driver does not list the extensions that this script asks for.
const NOT_ON_THE_CPU: &str = "--exclude vendor_subgroup_operations";

fn assert_all_pass(arguments: &str) {
    let run = llpc_run(&project_shaders(), arguments);
    assert!(
        run.success && run.summary().ends_with(" 0 failed, 0 skipped"),
        "{arguments}: {run:#?}"
    );
}

#[test]
fn every_script_passes_on_the_cpu_with_each_instruction_set() {
    for isa in Isa::ALL.into_iter().filter(|&isa| isa <= Isa::host()) {
        assert_all_pass(&format!(
            "--isa {} example.amber cases matrices reader regressions {NOT_ON_THE_CPU}",
            isa.name()
        ));
    }
}

#[test]
fn every_script_passes_on_the_cpu_in_the_widest_subgroups() {
    assert_all_pass("--subgroup-size 32 cases");
}

#[test]
fn the_regressions_pass_on_the_amd_emulator() {
    // The scripts that are left out need subgroups of 8 and 16.
    assert_all_pass(
        "--on amd-emulator reader regressions cases/faults --exclude sparse_rows --exclude pairs_of_halves_at_the_end",
    );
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
fn generated_fragment_shaders_are_valid_and_keep_their_own_instructions() {
    use spirv::Op;
    let mut wanted = [
        (Op::DPdxFine, 20),
        (Op::DPdyFine, 20),
        (Op::FwidthFine, 10),
        (Op::DPdxCoarse, 2),
        (Op::DemoteToHelperInvocation, 8),
        (Op::IsHelperInvocationEXT, 4),
        (Op::Kill, 3),
        (Op::TerminateInvocation, 3),
    ];
    for seed in 0..40 {
        let pair = llpc_run::fuzz::random_pair(seed);
        for spirv in &pair {
            llpc_source::validate(spirv, Environment::VULKAN_1_3, &["--scalar-block-layout"])
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
        let module = rspirv::dr::load_bytes(&pair[1]).unwrap();
        for (op, missing) in &mut wanted {
            *missing -= i32::from(module.all_inst_iter().any(|found| found.class.opcode == *op));
        }
    }
    assert!(wanted.iter().all(|&(_, missing)| missing <= 0), "{wanted:?}");
}

#[test]
fn coarse_kernels_and_the_spine_give_the_same_results() {
    assert_all_pass(&format!("--coarse cases reader regressions {NOT_ON_THE_CPU}"));
    assert_all_pass("fuzz --coarse --seed 1000 --count 100 --shrink 0");
}

#[test]
fn many_generated_shaders_are_coarsened() {
    let is_coarsened = |&seed: &u64| {
        let spirv = llpc_run::fuzz::random_shader(seed, 32);
        let target = llpc::Target::Cpu(llpc::cpu::Settings::host());
        let mut pipeline = llpc::ComputePipeline::new(&spirv, target);
        (pipeline.options.coarse, pipeline.options.emit) = (true, llpc::Emit::LlvmBitcode);
        llpc::compile(&pipeline).unwrap().remarks.iter().any(|it| it.starts_with("runs as"))
    };
    let count = (1000..1040).filter(is_coarsened).count();
    assert!(count >= 15, "only {count} of 40");
}

#[test]
fn generated_shaders_are_valid_and_follow_their_seed() {
    let shader = |seed| llpc_run::fuzz::random_shader(seed, 8);
    for seed in 0..40 {
        llpc_source::validate(&shader(seed), Environment::VULKAN_1_3, &["--scalar-block-layout"])
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    assert_eq!(shader(7), shader(7));
    assert_ne!(shader(7), shader(8));
}

#[test]
fn generated_shaders_keep_the_rarer_instructions() {
    use spirv::Op;
    let mut missing = vec![
        Op::FMul,
        Op::FConvert,
        Op::MatrixTimesVector,
        Op::Transpose,
        Op::CopyMemory,
        Op::CopyLogical,
        Op::Phi,
        Op::ConvertUToPtr,
        Op::ImageRead,
        Op::ImageWrite,
        Op::ImageFetch,
        Op::ImageSampleExplicitLod,
        Op::AtomicCompareExchange,
    ];
    for seed in 0..300 {
        if missing.is_empty() {
            break;
        }
        let module = rspirv::dr::load_bytes(llpc_run::fuzz::random_shader(seed, 8)).unwrap();
        missing.retain(|&op| module.all_inst_iter().all(|found| found.class.opcode != op));
    }
    assert_eq!(missing, []);
}
