//! A compute pipeline under PAL.

use super::{Binary, GLOBAL_TABLE, global_table, scratch_descriptor};
use crate::elf::load_error;
use crate::program::Stage;
use crate::wave::split;
use crate::{Error, Kernel, Memory, Setup};

const WORKGROUP_COUNT: u32 = 0x1000_0006;
/// The place of its descriptor in the global table.
const SCRATCH_DWORD: usize = 4;

/// A compute pipeline, loaded from its PAL ELF.
pub struct Shader {
    binary: Binary,
    kernel: Kernel,
}

impl Shader {
    /// Copies the ELF's sections into `memory`, and relocates them.
    pub fn load(elf: &[u8], memory: &mut Memory) -> Result<Self, Error> {
        let (binary, [code]) = Binary::load(elf, memory, [Stage::Compute]).map_err(load_error)?;
        Ok(Self { kernel: Kernel::with_entry(code, setup(&binary))?, binary })
    }

    /// Runs `groups` workgroups along x, y and z, with `root` as the pipeline's user data.
    pub fn dispatch(
        &mut self,
        memory: &mut Memory,
        root: &[u32],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        memory.with_own_tables(|memory| {
            let global = [global_table(memory, &[(SCRATCH_DWORD, scratch_descriptor())])];
            let count = split(memory.allocate_table(&groups));
            let supplied = [(GLOBAL_TABLE, &global[..]), (WORKGROUP_COUNT, &count)];
            let user_sgprs = self.binary.user_sgprs(Stage::Compute, memory, root, &supplied);
            self.kernel.dispatch(memory, &user_sgprs.map_err(load_error)?, groups)
        })
    }
}

fn setup(binary: &Binary) -> Setup {
    let registers = &binary.metadata[".compute_registers"];
    let size = &binary.stage(Stage::Compute)[".threadgroup_dimensions"];
    Setup {
        allocation: binary.allocation(Stage::Compute),
        workgroup_size: [0, 1, 2].map(|axis| size.item(axis).number()),
        workgroup_ids: [".tgid_x_en", ".tgid_y_en", ".tgid_z_en"].map(|key| registers[key].flag()),
        group_info: registers[".tg_size_en"].flag(),
        local_ids: registers[".tidig_comp_cnt"].count() + 1,
    }
}
