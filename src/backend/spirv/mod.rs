//! The SPIR-V back end: writes the lowered IR as a Vulkan 1.2 shader of the same stage.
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
mod matrix;
mod memory;
mod scalar;
mod stage;
mod structure;
mod subgroup;
mod writer;

use super::common::saturate;
use super::{Code, Passes};
use crate::ir::{Cfg, Function, OutputKind};
use crate::model::{Emit, Pass, Runner, Unit};
use crate::{Error, Result};
use emitter::Emitter;
use rspirv::binary::{Assemble, Disassemble};

pub(super) struct Spirv;

impl Passes for Spirv {
    const PASSES: &[Pass<Self>] = &[
        Pass::rust("saturate-offsets", saturate::run)
            .when(|unit, _| unit.options.robust_buffer_access),
        // The driver optimises again, so these only remove work. None of them changes control flow.
        Pass::llvm("optimize", "function(sroa<preserve-cfg>,early-cse<memssa>,instsimplify,dce)"),
    ];

    fn emit(&self, runner: &mut Runner<'_>) -> Result<Code> {
        let emit = runner.unit.options.emit;
        if matches!(emit, Emit::LlvmIr | Emit::LlvmBitcode) {
            return Ok(Code { bytes: runner.emit(OutputKind::Assembly)?, launch: None });
        }
        let module = runner.step("write-spirv", |unit, module| {
            let entry = module.functions().into_iter().find(|function| function.is_exported());
            write(unit, entry.ok_or_else(|| Error::internal("write-spirv", "no entry function"))?)
        })?;
        let binary: Vec<u8> = module.assemble().into_iter().flat_map(u32::to_le_bytes).collect();
        runner.unit.statistics.code_bytes = binary.len() as u32;
        let bytes = if emit == Emit::Assembly {
            (module.disassemble() + "\n").into_bytes()
        } else {
            binary
        };
        Ok(Code { bytes, launch: None })
    }
}

fn write(unit: &mut Unit<'_>, function: Function<'_>) -> Result<rspirv::dr::Module> {
    let writer = writer::Writer::new();
    let memories = memory::Memories::new(&writer, function, &unit.reflection);
    (unit.statistics.workgroup_bytes, unit.statistics.private_bytes) = memories.sizes();
    let mut emitter = Emitter::new(&writer, memories);
    unit.reflection.graphics.iter().try_for_each(|interface| emitter.begin_stage(interface))?;
    structure::write(&mut emitter, &Cfg::new(function))?;
    Ok(writer.finish(&unit.reflection))
}
