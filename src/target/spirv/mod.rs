//! The SPIR-V back end: writes the lowered IR as a Vulkan 1.2 compute shader.
//!
//! The module keeps the shader's own descriptor bindings and push constants, so it runs in the
//! pipeline layout of the original. Only the IR and the reflection go into it.
//!
//! Every value is taken apart into [`scalar`]s, and every memory is an array that is indexed by
//! byte offset ([`memory`]). [`structure`] rebuilds the nesting that SPIR-V needs from the
//! control-flow graph. See `docs/spirv-target.md`.

mod access;
mod arithmetic;
mod emitter;
mod image;
mod intrinsic;
mod memory;
mod scalar;
mod structure;
mod subgroup;
mod writer;

use crate::ir::{Cfg, OutputKind};
use crate::pipeline::passes::{Pass, Unit};
use crate::{Emit, Result};
use emitter::Emitter;
use rspirv::binary::{Assemble, Disassemble};

/// The driver optimises again, so these only remove work. None of them changes control flow.
const OPTIMIZATION: &[Pass] = &[
    super::common::saturate::SATURATE_OFFSETS,
    Pass::llvm("optimize", "function(sroa<preserve-cfg>,early-cse<memssa>,instsimplify,dce)"),
];

pub(crate) fn generate(unit: &mut Unit<'_>) -> Result<Vec<u8>> {
    unit.run(OPTIMIZATION)?;
    let emit = unit.pipeline.options.emit;
    if matches!(emit, Emit::LlvmIr | Emit::LlvmBitcode) {
        return unit.emit(OutputKind::Assembly);
    }
    let module = unit.step("write-spirv", write)?;
    let binary: Vec<u8> = module.assemble().into_iter().flat_map(u32::to_le_bytes).collect();
    unit.statistics.code_bytes = binary.len() as u32;
    Ok(if emit == Emit::Assembly { (module.disassemble() + "\n").into_bytes() } else { binary })
}

fn write(unit: &mut Unit<'_>) -> Result<rspirv::dr::Module> {
    let function = unit.entry()?;
    let writer = writer::Writer::new();
    let memories = memory::Memories::new(&writer, function, &unit.reflection);
    (unit.statistics.workgroup_bytes, unit.statistics.private_bytes) = memories.sizes();
    structure::write(&mut Emitter::new(&writer, memories), &Cfg::new(function))?;
    Ok(writer.finish(&unit.reflection))
}
