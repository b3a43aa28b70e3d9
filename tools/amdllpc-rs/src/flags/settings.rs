//! What the flags make of a pipeline's options and target.

use super::{AmdAbi, Flags, Level, TargetName};
use llpc::pipe::{DEFAULT_SHADOW_TABLE, State};
use llpc::{Optimization, Target, amdgpu, cpu, nvptx};

/// The subgroup size of an AMD device, as amdllpc takes it.
const DEFAULT_SUBGROUP_SIZE: u32 = 64;

impl Flags {
    /// Whether source lines are kept, if a flag says so either way.
    pub fn line_tables(&self) -> Option<bool> {
        self.debug_info.then_some(true).or(self.rare.trim_debug_info.map(|trim| !trim))
    }

    /// Overrides a pipeline's options with those that flags give.
    pub fn apply(&self, State { options, amd, hides_wave_size, .. }: &mut State) {
        let rare = &self.rare;
        let number = |flag: Option<u32>, old| flag.map_or(old, |new| (new != 0).then_some(new));
        if self.amd_abi == Some(AmdAbi::Hsa) {
            amd.abi = amdgpu::Abi::Hsa;
        }
        amd.wave_size = number(self.wave_size, amd.wave_size);
        amd.vgpr_limit = number(rare.vgpr_limit, amd.vgpr_limit);
        amd.sgpr_limit = number(rare.sgpr_limit, amd.sgpr_limit);
        amd.waves_per_eu = number(rare.waves_per_eu, amd.waves_per_eu);
        amd.include_ir = rare.include_llvm_ir.unwrap_or(amd.include_ir);
        amd.propagate_no_contraction =
            rare.forward_propagate_no_contract.unwrap_or(amd.propagate_no_contraction);
        if let Some(is_enabled) = rare.enable_shadow_desc {
            amd.shadow_table = is_enabled.then_some(rare.shadow_desc_table_ptr_high);
        } else if amd.shadow_table == Some(DEFAULT_SHADOW_TABLE) {
            amd.shadow_table = Some(rare.shadow_desc_table_ptr_high);
        }
        // In amdllpc this flag is the device's default, which a pipeline's own size overrides.
        options.subgroup_size = options.subgroup_size.or(number(rare.subgroup_size, None));
        let wave_size_is_from_file = amd.wave_size.is_some() && self.wave_size.is_none();
        if *hides_wave_size && wave_size_is_from_file && self.target == TargetName::Amdgpu {
            options.subgroup_size.get_or_insert(DEFAULT_SUBGROUP_SIZE);
        }
        options.robust_buffer_access =
            rare.robust_buffer_access.unwrap_or(options.robust_buffer_access);
        options.disjoint_resources |= rare.disjoint_resources;
        options.line_tables = self.line_tables().unwrap_or(options.line_tables);
        options.optimization = match rare.llpc_opt {
            Some(Level::Quick) => Optimization::Quick,
            Some(Level::Default) => Optimization::Full,
            None => options.optimization,
        };
        options.override_workgroup_size([rare.size_x, rare.size_y, rare.size_z]);
        options.verify = rare.verify_ir;
        options.emit = self.emit();
    }

    /// The GPUs to compile for, if they are several. Otherwise only `None`.
    pub fn gpus(&self) -> Vec<Option<amdgpu::Gpu>> {
        if self.gfxip.len() > 1 {
            self.gfxip.iter().copied().map(Some).collect()
        } else {
            vec![None]
        }
    }

    /// No default depends on this machine, so that the same command always gives the same bytes.
    pub fn target(&self, gpu: Option<amdgpu::Gpu>, amd: amdgpu::Settings) -> Target {
        match self.target {
            TargetName::Amdgpu => {
                let gpu = gpu.or(self.gfxip.first().copied()).unwrap_or_default();
                Target::Amdgpu(amdgpu::Settings { gpu, ..amd })
            }
            TargetName::Nvptx => Target::Nvptx(nvptx::Settings { sm: self.sm.unwrap_or(90) }),
            TargetName::Cpu => {
                Target::Cpu(cpu::Settings { isa: self.isa.unwrap_or(cpu::Isa::Avx2) })
            }
            TargetName::Spirv => Target::Spirv,
        }
    }
}
