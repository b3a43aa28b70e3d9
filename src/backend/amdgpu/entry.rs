//! Turns the function of one invocation into PAL's entry point, or into what will be a kernel.

use super::inputs::{Input, Inputs};
use super::{Plan, hsa, metadata};
use crate::Result;
use crate::ir::{Function, Space};
use crate::model::Unit;

const NAME: &str = "_amdgpu_cs_main";

/// `amdgpu_cs` in LLVM's `CallingConv.h`.
const COMPUTE_SHADER_CONVENTION: u32 = 90;

pub fn build<'c>(
    unit: &Unit<'_>,
    body: Function<'c>,
    plan: &Plan,
    inputs: Inputs<'c>,
) -> Result<()> {
    let (module, size) = (body.module(), unit.reflection.workgroup_size);
    let signature = plan.launch.is_none().then(|| inputs.allocate(plan, size));
    let registers = signature.as_ref().map_or(hsa::kernel::INPUTS.into(), |signature| {
        [signature.scalars(plan.gpu), signature.vectors(plan.gpu)].concat()
    });

    let ty = module.void().function(&vec![module.i32(); registers.len()], false);
    let entry = module.add_function(NAME, ty);
    entry.take_blocks(body);
    entry.take_subprogram(body);
    body.erase();
    entry.set_calling_convention(COMPUTE_SHADER_CONVENTION);
    for (index, &input) in (0..).zip(&registers) {
        entry.add_parameter_attribute(index, "noundef", 0);
        match input {
            Input::LocalId(axis) => {
                entry.set_parameter_bound(index, local_id_bound(plan, size, axis));
            }
            _ => entry.add_parameter_attribute(index, "inreg", 0),
        }
    }
    add_attributes(entry, plan, unit.reflection.invocations());

    let parameters = entry.parameters();
    inputs.resolve(|input| registers.iter().position(|&r| r == input).map(|i| parameters[i]));
    signature.map_or(Ok(()), |signature| metadata::attach(unit, module, plan, &signature))
}

/// The least value that a register of local ids cannot have.
fn local_id_bound(plan: &Plan, size: [u32; 3], axis: u32) -> u32 {
    if !plan.packs_local_ids() {
        return size[axis as usize];
    }
    size[0] + ((size[1] - 1) << 10) + ((size[2] - 1) << 20)
}

fn add_attributes(entry: Function<'_>, plan: &Plan, invocations: u32) {
    let settings = &plan.settings;
    entry.add_attribute("nounwind", 0);
    entry.add_attribute("convergent", 0);
    // For one invocation LLVM would take the idle lanes of a scan to agree with it.
    let workgroup_size = format!("{invocations},{}", invocations.max(2));
    entry.add_string_attribute("amdgpu-flat-work-group-size", &workgroup_size);
    if !plan.keeps_f32_denormals {
        entry.add_string_attribute("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
    let budgets = [
        ("amdgpu-num-vgpr", "", settings.vgpr_limit),
        ("amdgpu-num-sgpr", "", settings.sgpr_limit),
        ("amdgpu-waves-per-eu", "1,", settings.waves_per_eu),
    ];
    for (key, least, most) in budgets {
        if let Some(most @ 1..) = most {
            entry.add_string_attribute(key, &format!("{least}{most}"));
        }
    }
}

/// Adds the module's own text to it, where Radeon GPU Analyzer looks for it.
pub fn embed_ir(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let module = function.module();
    let text = module.bytes(module.to_string().as_bytes());
    module.add_constant("data", text, Space::CONSTANT, 1).set_section(c".AMDGPU.comment.llvmir");
    Ok(())
}
