//! The `spirv` target's output. Scripts check the values that it computes.

use crate::support::{glsl, shaders_in};
use llpc::{ComputePipeline, Target};

/// Far below the 1023 levels that SPIR-V allows, since validating that many takes seconds.
const NESTING_LIMIT: &[&str] = &["--max-control-flow-nesting-depth", "110"];

/// The validated output.
fn rewrite(name: &str, spirv: &[u8]) -> Vec<u8> {
    let code = llpc::compile(&ComputePipeline::new(spirv, Target::Spirv)).unwrap().code;
    let verdict = llpc_source::validate(&code, "vulkan1.2".parse().unwrap(), NESTING_LIMIT);
    verdict.unwrap_or_else(|error| panic!("{name}: {error}"));
    code
}

fn listing(source: &str) -> String {
    llpc_source::disassemble(&rewrite(source, &glsl(source))).unwrap()
}

#[test]
fn every_output_is_valid() {
    for (name, spirv) in [shaders_in("shaders/bench"), shaders_in("shaders/cases/core")].concat() {
        rewrite(&name, &spirv);
    }
}

#[test]
fn a_long_chain_of_exits_stops_nesting() {
    let exits: String =
        (0..150).map(|i| format!("if (data[{i}] == 0) return; data[{i}] = 1;\n")).collect();
    rewrite(
        "exits",
        &glsl(&format!(
            "layout(binding = 0) buffer B {{ uint data[]; }}; void main() {{ {exits} }}"
        )),
    );
}

#[test]
fn a_plain_shader_keeps_its_bindings_and_needs_no_extension() {
    let text = listing(
        "layout(set = 2, binding = 7) buffer B { float data[]; };
        shared float copy[4];
        void main() { copy[gl_WorkGroupID.x] = data[1]; barrier(); data[0] = copy[2]; }",
    );
    assert!(text.contains("DescriptorSet 2") && text.contains("Binding 7"), "{text}");
    assert!(!text.contains("OpExtension"), "{text}");
}

#[test]
fn subgroup_operations_ask_for_maximal_reconvergence() {
    let text = listing(
        "#extension GL_KHR_shader_subgroup_ballot : require
        layout(binding = 0) buffer B { uvec4 mask; };
        void main() { mask = subgroupBallot(mask.x == 0); }",
    );
    assert!(text.contains("MaximallyReconvergesKHR"), "{text}");
}
