//! The options that we act on, as one table that is both read and written.

use super::syntax::Entry;
use super::{Result, State};
use crate::backend::amdgpu::BarrierScope;
use crate::model::{Denormals, Optimization};
use std::fmt::{self, Formatter};

/// Where amdllpc takes shadow descriptor tables to be, if it is not told.
pub const DEFAULT_SHADOW_TABLE: u32 = 2;

/// A [`State`], and the keys that mean something only together with others.
#[derive(Default)]
pub struct Draft {
    pub state: State,
    allows_any_wave_size: bool,
    workgroup_size: [u32; 3],
    pipeline_workgroup_size: [u32; 3],
    shadow_usage: ShadowUsage,
    shadow_table: u32,
    has_basic_robustness: bool,
    allows_null_descriptors: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ShadowUsage {
    #[default]
    Auto,
    Enable,
    Disable,
}

/// The section that an option is written in. Their names differ, so either is read in both.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Shader,
    Pipeline,
}

struct Row {
    name: &'static str,
    owner: Owner,
    read: fn(&mut Draft, &Entry<'_>) -> Result<()>,
    write: fn(&Draft) -> String,
}

/// A row for each `OWNER "name" => field of a draft;`.
macro_rules! rows {
    ($($owner:ident $name:literal => $($field:ident).+ $([$index:literal])?;)*) => {
        &[$(Row {
            name: $name,
            owner: Owner::$owner,
            read: |draft, entry| Value::read(entry).map(|it| draft.$($field).+$([$index])? = it),
            write: |draft| draft.$($field).+$([$index])?.write(),
        }),*]
    };
}

const OPTIONS: &[Row] = rows! {
    Shader "waveSize" => state.amd.wave_size;
    Shader "subgroupSize" => state.options.subgroup_size;
    Shader "allowVaryWaveSize" => allows_any_wave_size;
    Shader "wgpMode" => state.amd.wgp_mode;
    Shader "vgprLimit" => state.amd.vgpr_limit;
    Shader "sgprLimit" => state.amd.sgpr_limit;
    Shader "wavesPerEu" => state.amd.waves_per_eu;
    Shader "overrideShaderThreadGroupSizeX" => workgroup_size[0];
    Shader "overrideShaderThreadGroupSizeY" => workgroup_size[1];
    Shader "overrideShaderThreadGroupSizeZ" => workgroup_size[2];
    Shader "fp32DenormalMode" => state.amd.f32_denormals;
    Shader "forwardPropagateNoContract" => state.amd.propagate_no_contraction;
    Shader "forceMemoryBarrierScope" => state.amd.least_barrier_scope;
    Pipeline "overrideThreadGroupSizeX" => pipeline_workgroup_size[0];
    Pipeline "overrideThreadGroupSizeY" => pipeline_workgroup_size[1];
    Pipeline "overrideThreadGroupSizeZ" => pipeline_workgroup_size[2];
    Pipeline "robustBufferAccess" => has_basic_robustness;
    Pipeline "extendedRobustness.robustBufferAccess" => state.options.robust_buffer_access;
    Pipeline "disjointResources" => state.options.disjoint_resources;
    Pipeline "earlyLaunch" => state.options.early_launch;
    Pipeline "dispatchBase" => state.options.dispatch_base;
    Pipeline "arraysInSharedMemory" => state.options.arrays_in_shared_memory;
    Pipeline "mergeAlongY" => state.options.merge_along_y;
    Pipeline "imagesInParameter" => state.options.images_in_parameter;
    Pipeline "oneKernel" => state.options.one_kernel;
    Pipeline "extendedRobustness.nullDescriptor" => allows_null_descriptors;
    Pipeline "shadowDescriptorTableUsage" => shadow_usage;
    Pipeline "shadowDescriptorTablePtrHigh" => shadow_table;
    Pipeline "includeIr" => state.amd.include_ir;
    Pipeline "lineTables" => state.options.line_tables;
    Pipeline "optimizationLevel" => state.options.optimization;
};

impl Draft {
    /// The draft that [`Self::finish`] makes `state` of.
    pub fn of(state: State) -> Self {
        let shadow_table = state.amd.shadow_table;
        Self {
            allows_any_wave_size: !state.hides_wave_size,
            workgroup_size: state.options.workgroup_size.unwrap_or_default(),
            shadow_usage: shadow_table.map_or(ShadowUsage::Disable, |_| ShadowUsage::Enable),
            shadow_table: shadow_table.unwrap_or(0),
            state,
            ..Self::default()
        }
    }

    pub fn finish(self) -> State {
        let mut state = self.state;
        let options = &mut state.options;
        options.robust_buffer_access |= self.has_basic_robustness || self.allows_null_descriptors;
        options.override_workgroup_size(self.pipeline_workgroup_size);
        options.override_workgroup_size(self.workgroup_size);
        state.hides_wave_size = !self.allows_any_wave_size;
        state.amd.shadow_table = match self.shadow_usage {
            ShadowUsage::Auto => Some(DEFAULT_SHADOW_TABLE),
            ShadowUsage::Enable => Some(self.shadow_table),
            ShadowUsage::Disable => None,
        };
        state
    }

    /// Takes the option if its name is known.
    pub fn read(&mut self, option: &Entry<'_>) -> Result<bool> {
        let row = OPTIONS.iter().find(|row| row.name == option.key);
        row.map_or(Ok(false), |row| (row.read)(self, option).map(|()| true))
    }

    pub fn write(&self, out: &mut Formatter<'_>, owner: Owner) -> fmt::Result {
        let mut rows = OPTIONS.iter().filter(|row| row.owner == owner);
        rows.try_for_each(|row| writeln!(out, "options.{} = {}", row.name, (row.write)(self)))
    }
}

/// What stands to the right of `=`.
pub trait Value: Sized {
    fn read(entry: &Entry<'_>) -> Result<Self>;
    fn write(&self) -> String;
}

impl Value for bool {
    fn read(entry: &Entry<'_>) -> Result<Self> {
        entry.boolean()
    }

    fn write(&self) -> String {
        u8::from(*self).to_string()
    }
}

impl Value for u32 {
    fn read(entry: &Entry<'_>) -> Result<Self> {
        entry.number()
    }

    fn write(&self) -> String {
        self.to_string()
    }
}

/// Drivers write "none" as 0 or as all ones.
impl Value for Option<u32> {
    fn read(entry: &Entry<'_>) -> Result<Self> {
        Ok(Some(entry.number()?).filter(|number| ![0, u32::MAX].contains(number)))
    }

    fn write(&self) -> String {
        self.unwrap_or(0).to_string()
    }
}

/// A value from a list, by its name or its place there.
pub trait Choice: Copy + PartialEq + 'static {
    const NAMES: &[(&str, Self)];
}

impl<T: Choice> Value for T {
    fn read(entry: &Entry<'_>) -> Result<Self> {
        let named = T::NAMES.iter().find(|(name, _)| *name == entry.value);
        let found = named.or_else(|| T::NAMES.get(entry.number().ok()? as usize));
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<_> = T::NAMES.iter().map(|&(name, _)| name).collect();
            entry.error(format!("expected one of {}", names.join(", ")))
        })
    }

    fn write(&self) -> String {
        let row = T::NAMES.iter().find(|(_, value)| value == self);
        row.map_or("", |(name, _)| name).to_owned()
    }
}

impl Choice for Option<Denormals> {
    const NAMES: &[(&str, Self)] = &[
        ("Auto", None),
        ("FlushToZero", Some(Denormals::FlushToZero)),
        ("Preserve", Some(Denormals::Preserve)),
    ];
}

impl Choice for ShadowUsage {
    const NAMES: &[(&str, Self)] =
        &[("Auto", Self::Auto), ("Enable", Self::Enable), ("Disable", Self::Disable)];
}

/// SPIR-V's numbers for scopes, where 0 forces none.
impl Choice for BarrierScope {
    const NAMES: &[(&str, Self)] = &[
        ("0", Self::Subgroup),
        ("1", Self::Device),
        ("2", Self::Workgroup),
        ("3", Self::Subgroup),
        ("4", Self::Subgroup),
        ("5", Self::Device),
    ];
}

impl Choice for Optimization {
    const NAMES: &[(&str, Self)] =
        &[("0", Self::Quick), ("1", Self::Quick), ("2", Self::Full), ("3", Self::Full)];
}
