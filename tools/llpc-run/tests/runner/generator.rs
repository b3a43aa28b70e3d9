//! What the generated shaders hold.

use llpc_source::Environment;
use spirv::Op;

fn assert_valid(spirv: &[u8], seed: u64) {
    llpc_source::validate(spirv, Environment::VULKAN_1_3, &["--scalar-block-layout"])
        .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
}

#[test]
fn generated_fragment_shaders_are_valid_and_keep_their_own_instructions() {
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
        pair.iter().for_each(|spirv| assert_valid(spirv, seed));
        let module = rspirv::dr::load_bytes(&pair[1]).unwrap();
        for (op, missing) in &mut wanted {
            *missing -= i32::from(module.all_inst_iter().any(|found| found.class.opcode == *op));
        }
    }
    assert!(wanted.iter().all(|&(_, missing)| missing <= 0), "{wanted:?}");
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
    (0..40).for_each(|seed| assert_valid(&shader(seed), seed));
    assert_eq!(shader(7), shader(7));
    assert_ne!(shader(7), shader(8));
}

#[test]
fn generated_shaders_keep_the_rarer_instructions() {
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
