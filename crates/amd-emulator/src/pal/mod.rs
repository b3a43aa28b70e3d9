//! What AMD's driver library, PAL, does with a pipeline ELF: relocate it, read its metadata, and
//! fill the user SGPRs.

mod compute;
mod metadata;
mod sections;

pub use compute::Shader;
pub use metadata::Node;

use crate::elf::{Elf, INSTRUCTION_LIMIT, Loaded};
use crate::program::{Allocation, Code, Stage};
use crate::wave::{GARBAGE, split};
use crate::{Gpu, Memory, SCRATCH_ADDRESS};
use sections::Sections;

const OS_ABI: u8 = 65;

pub const GLOBAL_TABLE: u32 = 0x1000_0000;
const SPILL_TABLE: u32 = 0x1000_0002;
const UNUSED: u32 = u32::MAX;

/// A pipeline ELF whose sections are in memory.
pub struct Binary {
    pub gpu: Gpu,
    /// The pipeline's part of the metadata.
    pub metadata: Node,
}

impl Binary {
    /// Also gives the code of each of `stages`.
    pub fn load<const N: usize>(
        bytes: &[u8],
        memory: &mut Memory,
        stages: [Stage; N],
    ) -> Loaded<(Self, [Code; N])> {
        let elf = Elf::parse(bytes)?;
        let gpu = crate::elf::gpu(&elf, OS_ABI).ok_or("not a PAL ELF for gfx10.3 to gfx12")?;
        let sections = Sections::map(&elf, memory)?;
        let mut code = stages.map(|_| Code { range: 0..0, entry: 0 });
        for (code, stage) in code.iter_mut().zip(stages) {
            *code = sections.code(memory, &format!("_amdgpu_{}_main", hardware_name(stage)))?;
        }
        let root: Node = crate::elf::metadata(&elf)?;
        match (root["amdpal.version"].item(0).number(), root["amdpal.pipelines"].list()) {
            (3, [pipeline]) => Ok((Self { gpu, metadata: pipeline.clone() }, code)),
            _ => Err("the metadata is not of version 3, with one pipeline".into()),
        }
    }

    /// The keys of a hardware stage.
    pub fn stage(&self, stage: Stage) -> &Node {
        &self.metadata[".hardware_stages"][&format!(".{}", hardware_name(stage))]
    }

    pub fn allocation(&self, stage: Stage) -> Allocation {
        let keys = self.stage(stage);
        Allocation {
            gpu: self.gpu,
            wave_size: Some(keys[".wavefront_size"].count()).filter(|&size| size > 0).unwrap_or(64),
            vgprs: keys[".vgpr_count"].count().max(1),
            lds_bytes: keys[".lds_size"].number(),
            scratch_bytes: keys[".scratch_en"]
                .flag()
                .then(|| keys[".scratch_memory_size"].number()),
            float_mode: keys[".float_mode"].number() as u8,
            instruction_limit: INSTRUCTION_LIMIT,
        }
    }

    /// `supplied` has the dwords of each value that the driver can give besides the root's.
    pub fn user_sgprs(
        &self,
        stage: Stage,
        memory: &mut Memory,
        root: &[u32],
        supplied: &[(u32, &[u32])],
    ) -> Loaded<Vec<u32>> {
        let limit = self.metadata[".user_data_limit"].count();
        let threshold = self.metadata[".spill_threshold"].count();
        let (keys, is_compute) = (self.stage(stage), stage == Stage::Compute);
        let (map, count) = (keys[".user_data_reg_map"].list(), keys[".user_sgprs"].count());
        if count > map.len() || count > if is_compute { 16 } else { 32 } {
            return Err(format!("{count} user SGPRs are too many").into());
        }
        // PAL keeps only the dwords below the limit up to date, and spills only from the threshold.
        let root = &root[..root.len().min(limit)];
        let spilled = |(index, &dword)| if index >= threshold { dword } else { GARBAGE };
        let mut sgprs = vec![GARBAGE; map.len() + 1];
        for (register, entry) in map.iter().map(Node::number).enumerate() {
            match (entry, supplied.iter().find(|value| value.0 == entry)) {
                (_, Some((_, dwords))) => sgprs[register..][..dwords.len()].copy_from_slice(dwords),
                (UNUSED, _) => {}
                (SPILL_TABLE, _) => {
                    let table: Vec<_> = root.iter().enumerate().map(spilled).collect();
                    sgprs[register] = memory.allocate_table(&table) as u32;
                }
                (dword, _) if (dword as usize) < limit => {
                    sgprs[register] = root.get(dword as usize).copied().unwrap_or(GARBAGE);
                }
                _ => return Err(format!("user data {entry:#x} is past .user_data_limit").into()),
            }
        }
        sgprs.truncate(count);
        Ok(sgprs)
    }
}

fn hardware_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Compute => "cs",
        Stage::Vertex => "gs",
        Stage::Fragment => "ps",
    }
}

/// Maps a global table that has these descriptors at these dwords, and garbage between them.
pub fn global_table(memory: &mut Memory, descriptors: &[(usize, [u32; 4])]) -> u32 {
    let mut table = vec![GARBAGE; descriptors.iter().map(|it| it.0 + 4).max().unwrap_or(0)];
    descriptors.iter().for_each(|(at, dwords)| table[*at..][..4].copy_from_slice(dwords));
    memory.allocate_table(&table) as u32
}

/// Of the descriptor of scratch, shaders read only the address.
pub fn scratch_descriptor() -> [u32; 4] {
    let [low, high] = split(SCRATCH_ADDRESS);
    [low, high | GARBAGE << 16, GARBAGE, GARBAGE]
}
