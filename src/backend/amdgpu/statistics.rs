//! Reads what the code costs back from its ELF.

use super::Plan;
use super::entry::HardwareStage;
use super::limits::MAX_WORKGROUP_BYTES;
use crate::model::{self, Emit, OccupancyLimit, Statistics, Unit};
use crate::{Error, Result};
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind};
use serde::Deserialize;
use std::collections::BTreeMap;

const NT_AMDGPU_METADATA: u32 = 32;

/// The step in which a workgroup gets LDS.
const LDS_GRANULE: u32 = 512;

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdpal.pipelines")]
    pipelines: Option<[Pipeline; 1]>,
    #[serde(rename = "amdhsa.kernels")]
    kernels: Option<[Stage; 1]>,
}

#[derive(Deserialize)]
struct Pipeline {
    #[serde(rename = ".hardware_stages")]
    stages: BTreeMap<String, Stage>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Stage {
    #[serde(rename = ".sgpr_count")]
    sgprs: u32,
    #[serde(rename = ".vgpr_count")]
    vgprs: u32,
    #[serde(rename = ".lds_size", alias = ".group_segment_fixed_size")]
    lds_bytes: u32,
    #[serde(rename = ".scratch_memory_size", alias = ".private_segment_fixed_size")]
    scratch_bytes: u32,
}

/// Sets the statistics of one stage of `code`. `in_scratch` says why it may need scratch.
pub fn record(
    unit: &mut Unit<'_>,
    code: &[u8],
    plan: &Plan,
    in_scratch: Vec<String>,
) -> Result<()> {
    unit.statistics.subgroup_size = plan.wave_size;
    if unit.options.emit == Emit::Binary {
        unit.statistics = read(code, plan, plan.group_size(&unit.reflection))?;
        unit.remarks.extend(in_scratch.into_iter().filter(|_| unit.statistics.private_bytes > 0));
    }
    Ok(())
}

fn read(elf: &[u8], plan: &Plan, invocations: u32) -> Result<Statistics> {
    let (code_bytes, stage) = parse(elf, plan.stage)
        .ok_or_else(|| Error::internal("codegen", "the ELF has no code or metadata"))?;
    let (waves, limit) = occupancy(stage, plan, invocations);
    Ok(Statistics {
        code_bytes,
        subgroup_size: plan.wave_size,
        workgroup_bytes: stage.lds_bytes,
        private_bytes: stage.scratch_bytes,
        scalar_registers: Some(stage.sgprs),
        vector_registers: Some(stage.vgprs),
        occupancy: Some(waves),
        occupancy_limit: Some(limit),
    })
}

/// The size of a stage's functions, without the padding after them, and its metadata.
fn parse(elf: &[u8], of: model::Stage) -> Option<(u32, Stage)> {
    let file = ElfFile64::<LittleEndian>::parse(elf).ok()?;
    let HardwareStage { key, symbol: entry, .. } = HardwareStage::of(of);
    let functions = file.symbols().filter(|symbol| {
        symbol.kind() == SymbolKind::Text
            && (of == model::Stage::Compute || symbol.name() == Ok(entry))
    });
    let sections = file.elf_section_table().iter();
    let mut notes = sections.filter_map(|s| s.notes(LittleEndian, elf).ok()?).flatten().flatten();
    let note = notes.find(|note| note.n_type(LittleEndian) == NT_AMDGPU_METADATA)?;
    let note: Note = rmp_serde::from_slice(note.desc()).ok()?;
    let of_pipeline = note.pipelines.and_then(|[pipeline]| pipeline.stages.get(key).copied());
    let stage = of_pipeline.or(note.kernels.map(|[kernel]| kernel))?;
    Some((functions.map(|function| function.size() as u32).sum(), stage))
}

/// The waves that fit one SIMD unit, by whichever of registers and LDS runs out first.
fn occupancy(stage: Stage, plan: &Plan, invocations: u32) -> (u32, OccupancyLimit) {
    let gpu = plan.gpu;
    let by_registers = |(file, granule): (u32, u32), used: u32| {
        let waves = file / used.max(1).next_multiple_of(granule);
        (waves, file / (waves + 1) / granule * granule)
    };
    let mut limits = vec![(gpu.max_waves(), OccupancyLimit::WaveSlots)];
    let (waves, goal) = by_registers(gpu.vector_register_file(plan.wave_size), stage.vgprs);
    limits.push((waves, OccupancyLimit::VectorRegisters { goal }));
    if let Some((waves, goal)) = gpu.scalar_register_file().map(|it| by_registers(it, stage.sgprs))
    {
        limits.push((waves, OccupancyLimit::ScalarRegisters { goal }));
    }
    let (in_workgroup, simds) =
        (invocations.div_ceil(plan.wave_size), gpu.simds_per_compute_unit());
    let waves = (MAX_WORKGROUP_BYTES / stage.lds_bytes.max(1) * in_workgroup).div_ceil(simds);
    let workgroups_wanted = waves * simds / in_workgroup + 1;
    let goal = MAX_WORKGROUP_BYTES / workgroups_wanted / LDS_GRANULE * LDS_GRANULE;
    limits.push((waves, OccupancyLimit::WorkgroupMemory { goal }));
    limits.iter().fold(limits[0], |least, &next| if next.0 < least.0 { next } else { least })
}
