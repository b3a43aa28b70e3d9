//! Each pass alone, on IR text, against the text that it should leave.
//!
//! A file `tests/passes/TARGET/PASS.ll` holds the input, and after [`DIVIDER`] the output. Passes
//! that must come first are named in a line `; after: A B`. With `LLPC_BLESS=1` the outputs are
//! written anew, to be reviewed in the diff.

use crate::support::in_project;
use llpc::abi::ViewDescriptor;
use llpc::{
    Bound, ComputePipeline, Repeated, Target, Texture, TextureShape, amdgpu, cpu, nvptx,
    run_passes, run_passes_for,
};
use std::fs;

const DIVIDER: &str = "; ---- becomes ----\n";

/// The passes that only hand the module to LLVM, whose output is not ours to pin down.
const LLVM_PASSES: &str = "inline remove-dead-functions simplify retarget unroll fold optimize \
    canonicalize add-preheaders close-loops clean-up prepare-coarsening propagate optimize-plain optimize-again drop-range-tests";

/// The passes that only take notes for a later one, whose snapshot shows them.
const SURVEYS: &str = "find-plain survey-writes reflect-effects";

/// The passes that change only thousands of lines. `operations/huge.rs` of `llpc-run` tests them.
const HUGE_PASSES: &str = "share-calls narrow-joins share-image-calls prepare-outlining outline";

/// The passes that need another stage. `amdgpu/graphics.rs` tests them.
const LINKING_PASSES: &str = "link-varyings";

/// Leaves out what no pass of ours decides.
fn essence(text: &str) -> String {
    let noise = ["; ", "source_filename", "target ", "declare ", "attributes "];
    let lines = text.lines().filter(|line| !noise.iter().any(|start| line.starts_with(start)));
    let lines = lines.map(|line| line.split(" ; preds").next().unwrap().trim_end());
    lines.filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
}

/// What the passes that need a promise are told.
fn bound_for(pass: &str) -> Bound {
    let mut bound = Bound::default();
    match pass {
        "apply-repeated" | "unroll-repeated" | "scalarize-again" => {
            let (workgroups, push_words) = ([8, 1, 1], vec![Some(7), None]);
            bound.repeated = Some(Repeated { workgroups, push_words, ..Repeated::default() });
        }
        "use-textures" => {
            let view = ViewDescriptor::texel_buffer(0, 4, ash::vk::Format::B8G8R8A8_UNORM).unwrap();
            bound.views.push((0, view.state));
            bound.textures.push(Texture { image: 0, sampler: Some(0), shape: TextureShape::Flat });
        }
        _ => {}
    }
    bound
}

fn check(folder: &str, target: Target, passes: Vec<&str>) {
    let mut pipeline = ComputePipeline::new(&[], target);
    pipeline.options.robust_buffer_access = true;
    pipeline.options.early_launch = true;
    let mut changed = Vec::new();
    let exempt: Vec<_> = [LLVM_PASSES, HUGE_PASSES, LINKING_PASSES, SURVEYS]
        .into_iter()
        .flat_map(|it| it.split(' '))
        .collect();
    for pass in passes.into_iter().filter(|pass| !exempt.contains(pass)) {
        pipeline.options.bound = bound_for(pass);
        if let Target::Amdgpu(settings) = &mut pipeline.target {
            settings.abi = if pass == "make-kernel" { amdgpu::Abi::Hsa } else { amdgpu::Abi::Pal };
        }
        let path = in_project(format!("tests/passes/{folder}/{pass}.ll"));
        let file = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let (input, expected) = file.split_once(DIVIDER).unwrap_or((&file, ""));
        let first =
            input.lines().find_map(|line| line.strip_prefix("; after: ")).unwrap_or_default();
        let run = |names: Vec<&str>| {
            essence(
                &run_passes_for(&pipeline, input, &names)
                    .unwrap_or_else(|e| panic!("{path:?}: {e}")),
            )
        };
        let output = run(first.split_whitespace().chain([pass]).collect());
        assert_ne!(output, run(first.split_whitespace().collect()), "{path:?} shows no change");
        if std::env::var_os("LLPC_BLESS").is_some() {
            fs::write(&path, [input, DIVIDER, &output].concat()).unwrap();
        } else if output != expected {
            changed.push(format!("{path:?} now gives:\n{output}"));
        }
    }
    assert!(changed.is_empty(), "{}\nLLPC_BLESS=1 accepts that.", changed.join("\n"));
}

fn check_target(folder: &str, target: Target) {
    check(folder, target.clone(), target.passes());
}

#[test]
fn lowering() {
    check("lower", Target::Spirv, llpc::lowering_passes().collect());
}

#[test]
fn amdgpu() {
    check_target(
        "amdgpu",
        Target::Amdgpu(amdgpu::Settings { gpu: "gfx1100".parse().unwrap(), ..Default::default() }),
    );
}

#[test]
fn nvptx() {
    check_target("nvptx", Target::Nvptx(nvptx::Settings { sm: 90 }));
}

#[test]
fn cpu() {
    check_target("cpu", Target::Cpu(cpu::Settings { isa: cpu::Isa::Avx2 }));
}

#[test]
fn spirv() {
    check_target("spirv", Target::Spirv);
}

#[test]
fn a_call_that_breaks_the_table_is_refused() {
    let faults = [
        ("i32 @llpc.buffer.load.i32()", "i32 @llpc.buffer.load.i32()", "its operands are not"),
        ("i32 @llpc.local.id(i32)", "i32 @llpc.local.id(i32 3)", "operand 0 is not Axis"),
        ("float @llpc.lane()", "float @llpc.lane()", "its result is not I32"),
        (
            "i32 @llpc.shuffle.i32(i8, i32)",
            "i32 @llpc.shuffle.i32(i8 1, i32 0)",
            "operand 0 is not Scalar",
        ),
        (
            "float @llpc.image.read(i32, ...)",
            "float (i32, ...) @llpc.image.read(i32 0)",
            "its operands are not",
        ),
        ("void @llpc.teleport()", "void @llpc.teleport()", "no known call"),
    ];
    for (declaration, call, fault) in faults {
        let text =
            format!("declare {declaration}\ndefine void @llpc.main() {{ call {call}\nret void }}");
        let error = run_passes(&text, &["classify-buffer-accesses"]).unwrap_err().to_string();
        assert!(error.contains("the LLVM IR is not valid") && error.contains(fault), "{error}");
    }
}

#[test]
fn ir_that_a_pass_does_not_expect_gives_an_error() {
    let unprepared = "declare i32 @llpc.local.index.i32()
        define void @llpc.main() {
            %index = call i32 @llpc.local.index.i32()
            %pair = bitcast i32 %index to <2 x i16>
            ret void
        }";
    let cpu = ComputePipeline::new(&[], Target::Cpu(cpu::Settings::host()));
    let error = run_passes_for(&cpu, unprepared, &["vectorize"]).unwrap_err().to_string();
    assert!(error.contains("`vectorize`"), "{error}");
}
