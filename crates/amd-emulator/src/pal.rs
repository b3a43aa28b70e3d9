//! What AMD's driver library, PAL, does with a pipeline ELF: relocate it, read its metadata, and
//! fill the user SGPRs. Like PAL, this reads a missing key as zero.

use crate::elf::{Elf, INSTRUCTION_LIMIT, Loaded, load_error};
use crate::wave::{GARBAGE, split};
use crate::{Error, Gpu, Heap, Kernel, Memory, SCRATCH_ADDRESS, Setup, memory};
use object::read::elf::SectionHeader;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags,
    RelocationTarget, SectionIndex, SymbolIndex, elf,
};
use serde::Deserialize;
use std::collections::HashMap;

const ENTRY_SYMBOL: &str = "_amdgpu_cs_main";
const OS_ABI: u8 = 65;

const GLOBAL_TABLE: u32 = 0x1000_0000;
const SPILL_TABLE: u32 = 0x1000_0002;
const WORKGROUP_COUNT: u32 = 0x1000_0006;
const UNUSED: u32 = u32::MAX;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdpal.version")]
    version: (u32, u32),
    #[serde(rename = "amdpal.pipelines")]
    pipelines: (Pipeline,),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pipeline {
    #[serde(rename = ".user_data_limit")]
    user_data_limit: usize,
    #[serde(rename = ".spill_threshold")]
    spill_threshold: usize,
    #[serde(rename = ".compute_registers")]
    registers: Registers,
    #[serde(rename = ".hardware_stages")]
    stages: Stages,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Registers {
    #[serde(rename = ".tgid_x_en")]
    group_x: bool,
    #[serde(rename = ".tgid_y_en")]
    group_y: bool,
    #[serde(rename = ".tgid_z_en")]
    group_z: bool,
    #[serde(rename = ".tg_size_en")]
    group_info: bool,
    #[serde(rename = ".tidig_comp_cnt")]
    last_local_axis: u8,
}

#[derive(Default, Deserialize)]
struct Stages {
    #[serde(rename = ".cs")]
    compute: Stage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stage {
    #[serde(rename = ".threadgroup_dimensions")]
    workgroup_size: [u32; 3],
    #[serde(rename = ".user_sgprs")]
    user_sgprs: usize,
    #[serde(rename = ".user_data_reg_map")]
    user_data_map: Vec<u32>,
    #[serde(rename = ".wavefront_size")]
    wave_size: Option<usize>,
    #[serde(rename = ".float_mode")]
    float_mode: u8,
    #[serde(rename = ".vgpr_count")]
    vgprs: usize,
    #[serde(rename = ".lds_size")]
    lds_bytes: u32,
    #[serde(rename = ".scratch_en")]
    scratch: bool,
    #[serde(rename = ".scratch_memory_size")]
    scratch_bytes: u32,
}

impl Pipeline {
    fn setup(&self, gpu: Gpu) -> Setup {
        let (registers, stage) = (&self.registers, &self.stages.compute);
        Setup {
            gpu,
            wave_size: stage.wave_size.unwrap_or(64),
            workgroup_size: stage.workgroup_size,
            workgroup_ids: [registers.group_x, registers.group_y, registers.group_z],
            group_info: registers.group_info,
            local_ids: usize::from(registers.last_local_axis) + 1,
            vgprs: stage.vgprs.max(1),
            lds_bytes: stage.lds_bytes,
            scratch_bytes: stage.scratch.then_some(stage.scratch_bytes),
            float_mode: stage.float_mode,
            instruction_limit: INSTRUCTION_LIMIT,
        }
    }

    fn user_sgprs(&self, memory: &mut Memory, root: &[u32], groups: [u32; 3]) -> Loaded<Vec<u32>> {
        let stage = &self.stages.compute;
        // PAL keeps only the dwords below the limit up to date, and spills only from the threshold.
        let root = &root[..root.len().min(self.user_data_limit)];
        let spilled = |(index, &dword)| if index >= self.spill_threshold { dword } else { GARBAGE };
        let mut sgprs = vec![GARBAGE; stage.user_data_map.len() + 1];
        for (register, &entry) in stage.user_data_map.iter().enumerate() {
            match entry {
                UNUSED => {}
                GLOBAL_TABLE => sgprs[register] = memory.allocate_table(&global_table()) as u32,
                SPILL_TABLE => {
                    let table: Vec<_> = root.iter().enumerate().map(spilled).collect();
                    sgprs[register] = memory.allocate_table(&table) as u32;
                }
                WORKGROUP_COUNT => {
                    sgprs[register..][..2].copy_from_slice(&split(memory.allocate_table(&groups)));
                }
                dword if (dword as usize) < self.user_data_limit => {
                    sgprs[register] = root.get(dword as usize).copied().unwrap_or(GARBAGE);
                }
                _ => return Err(format!("user data {entry:#x} is past .user_data_limit").into()),
            }
        }
        Ok(sgprs.get(..stage.user_sgprs).ok_or(".user_data_reg_map is too short")?.to_vec())
    }
}

/// Of the descriptor of compute scratch in it, shaders read the address. The rest is its stride.
fn global_table() -> [u32; 6] {
    let [low, high] = split(SCRATCH_ADDRESS);
    [GARBAGE, GARBAGE, GARBAGE, GARBAGE, low, high | GARBAGE << 16]
}

/// A compute pipeline, loaded from its PAL ELF.
pub struct Shader {
    pipeline: Pipeline,
    kernel: Kernel,
}

impl Shader {
    /// Copies the ELF's sections into `memory`, and relocates them.
    pub fn load(elf: &[u8], memory: &mut Memory) -> Result<Self, Error> {
        load(elf, memory).map_err(load_error)
    }

    /// Runs `groups` workgroups along x, y and z, with `root` as the pipeline's user data.
    pub fn dispatch(
        &mut self,
        memory: &mut Memory,
        root: &[u32],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        let user_sgprs = self.pipeline.user_sgprs(memory, root, groups).map_err(load_error)?;
        self.kernel.dispatch(memory, &user_sgprs, groups)
    }
}

fn load(bytes: &[u8], memory: &mut Memory) -> Loaded<Shader> {
    let elf = Elf::parse(bytes)?;
    let gpu = crate::elf::gpu(&elf, OS_ABI).ok_or("not a PAL ELF for gfx10.3 to gfx12")?;
    let image = Sections::map(&elf, memory)?;
    for section in elf.sections() {
        let Some(base) = image.bases.get(&section.index()) else { continue };
        for (offset, relocation) in section.relocations() {
            image.relocate(memory, base.wrapping_add(offset), &relocation)?;
        }
    }
    let entry = elf.symbol_by_name(ENTRY_SYMBOL).ok_or("no entry symbol")?;
    let start = image.address(entry.index())?;
    memory.bytes(start, entry.size() as usize)?;
    let Metadata { version: (3, _), pipelines: (pipeline,) } = crate::elf::metadata(&elf)? else {
        return Err("the metadata is not of version 3".into());
    };
    // LLVM writes callees before their caller, in the same section.
    let code = start.wrapping_sub(entry.address())..start + entry.size();
    let mut kernel = Kernel::new(code, pipeline.setup(gpu))?;
    kernel.entry = start;
    Ok(Shader { pipeline, kernel })
}

/// The sections of an ELF that are in memory.
struct Sections<'e> {
    elf: &'e Elf<'e>,
    bases: HashMap<SectionIndex, u64>,
}

impl<'e> Sections<'e> {
    fn map(elf: &'e Elf<'e>, memory: &mut Memory) -> Loaded<Self> {
        let mut bases = HashMap::new();
        for section in elf.sections() {
            if section.elf_section_header().sh_flags(LittleEndian) & u64::from(elf::SHF_ALLOC) != 0
            {
                let mut bytes = section.data()?.to_vec();
                // A scalar load reads whole dwords, even of a table of bytes.
                bytes.resize(bytes.len().next_multiple_of(4), 0);
                bases.insert(section.index(), memory.allocate(Heap::Tables, bytes));
            }
        }
        Ok(Self { elf, bases })
    }

    fn address(&self, symbol: SymbolIndex) -> Loaded<u64> {
        let symbol = self.elf.symbol_by_index(symbol)?;
        match symbol.section_index().and_then(|section| self.bases.get(&section)) {
            Some(base) => Ok(base.wrapping_add(symbol.address())),
            None => Err(format!("the symbol `{}` is undefined", symbol.name()?).into()),
        }
    }

    fn relocate(&self, memory: &mut Memory, place: u64, relocation: &Relocation) -> Loaded<()> {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return Err("a relocation has no symbol".into());
        };
        let (bytes, origin, shift) = match r_type {
            1 | 6 => (4, 0, 0),      // ABS32_LO, ABS32
            2 => (4, 0, 32),         // ABS32_HI
            3 => (8, 0, 0),          // ABS64
            4 | 10 => (4, place, 0), // REL32, REL32_LO
            5 => (8, place, 0),      // REL64
            11 => (4, place, 32),    // REL32_HI
            _ => return Err(format!("PAL has no relocation of type {r_type}").into()),
        };
        let field = memory.bytes(place, bytes)?;
        let addend = match relocation.has_implicit_addend() {
            true if bytes == 4 => (memory::load(field) as i32).into(),
            true => memory::load(field) as i64,
            false => relocation.addend(),
        };
        let target = self.address(symbol)?.wrapping_add_signed(addend);
        memory::store(field, target.wrapping_sub(origin) >> shift);
        Ok(())
    }
}
