//! Turns the function of one invocation into PAL's entry point, or into what will be a kernel.

use super::builtin::PACKED_ID_BITS;
use super::graphics::Registers;
use super::inputs::{Input, Inputs};
use super::{Plan, hsa, metadata};
use crate::Result;
use crate::ir::{Function, Module, Space};
use crate::model::{Stage, Unit};

/// What the hardware runs a stage as.
pub struct HardwareStage {
    /// Its key in the metadata.
    pub key: &'static str,
    pub symbol: &'static str,
    /// Its number in LLVM's `CallingConv.h`.
    convention: u32,
}

impl HardwareStage {
    pub fn of(stage: Stage) -> Self {
        let (key, symbol, convention) = match stage {
            Stage::Compute => (".cs", "_amdgpu_cs_main", 90),
            Stage::Vertex => (".gs", "_amdgpu_gs_main", 88),
            Stage::Fragment => (".ps", "_amdgpu_ps_main", 89),
        };
        Self { key, symbol, convention }
    }
}

/// Gives the stage's share of the metadata, unless it is a kernel.
pub fn build<'c>(
    unit: &Unit<'_>,
    body: Function<'c>,
    plan: &Plan,
    inputs: Inputs<'c>,
    graphics: Registers,
) -> Result<Option<metadata::Part>> {
    let (module, size) = (body.module(), unit.reflection.workgroup_size);
    let signature = plan.launch.is_none().then(|| inputs.allocate(plan, size));
    let registers = (signature.as_ref())
        .map_or(hsa::kernel::INPUTS.into(), |signature| signature.registers(plan.stage, plan.gpu));

    let types = Vec::from_iter(registers.iter().map(|input| input.ty(module)));
    let stage = HardwareStage::of(plan.stage);
    let entry = module.add_function(stage.symbol, module.void().function(&types, false));
    entry.take_blocks(body);
    entry.take_subprogram(body);
    body.erase();
    entry.set_calling_convention(stage.convention);
    for (index, &input) in (0..).zip(&registers) {
        entry.add_parameter_attribute(index, "noundef", 0);
        if input.is_scalar() {
            entry.add_parameter_attribute(index, "inreg", 0);
        } else if let Input::LocalId(axis) = input {
            entry.set_parameter_bound(index, local_id_bound(plan, size, axis));
        }
    }
    add_attributes(entry, plan, plan.group_size(&unit.reflection));
    if plan.stage != Stage::Compute {
        // The stages share a code generator, but perhaps not a wave size.
        entry.add_string_attribute("target-features", &plan.features());
    }
    if plan.stage == Stage::Fragment {
        // A wave whose pixels are all discarded leaves early, with an export if one is expected.
        for (key, has) in
            ["amdgpu-color-export", "amdgpu-depth-export"].iter().zip(graphics.exports)
        {
            entry.add_string_attribute(key, if has { "1" } else { "0" });
        }
    }

    let parameters = entry.parameters();
    inputs.resolve(|input| registers.iter().position(|&r| r == input).map(|i| parameters[i]));
    signature.map(|signature| metadata::Part::new(unit, plan, &signature, graphics)).transpose()
}

/// The least value that a register of local ids cannot have.
fn local_id_bound(plan: &Plan, size: [u32; 3], axis: u32) -> u32 {
    if !plan.packs_local_ids() {
        return size[axis as usize];
    }
    size[0] + ((size[1] - 1) << PACKED_ID_BITS) + ((size[2] - 1) << (2 * PACKED_ID_BITS))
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
    add_text(function.module());
    Ok(())
}

pub fn add_text(module: Module<'_>) {
    let text = module.bytes(module.to_string().as_bytes());
    module.add_constant("data", text, Space::CONSTANT, 1).set_section(c".AMDGPU.comment.llvmir");
}
