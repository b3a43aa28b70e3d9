//! The description of a shader.

use crate::pointer::{given, items, text};
use crate::{LlpcLayoutNode, layout};
use llpc::{ComputePipeline, Emit, Optimization, Options, Result, Specialization, Target};
use std::ffi::{c_char, c_void};

/// Where one constant lies in the data. Laid out as `VkSpecializationMapEntry`.
#[repr(C)]
pub struct LlpcSpecializationEntry {
    /// The constant's `SpecId`.
    pub constant_id: u32,
    /// Its offset in bytes.
    pub offset: u32,
    /// Its size in bytes: 1, 2, 4 or 8.
    pub size: usize,
}

/// Values for specialization constants. Laid out as `VkSpecializationInfo`.
#[repr(C)]
pub struct LlpcSpecializationInfo {
    /// The number of entries.
    pub entry_count: u32,
    /// The entries.
    pub entries: *const LlpcSpecializationEntry,
    /// The size of the data in bytes.
    pub data_size: usize,
    /// The values.
    pub data: *const c_void,
}

/// One shader of a pipeline.
#[repr(C)]
pub struct LlpcPipelineInfo {
    /// The SPIR-V module.
    pub spirv: *const c_void,
    /// Its size in bytes.
    pub spirv_size: usize,
    /// The entry point's name, or `NULL` for the module's first of the stage.
    pub entry_point: *const c_char,
    /// Values for specialization constants, or `NULL`.
    pub specialization: *const LlpcSpecializationInfo,
    /// AMD only: the nodes of the root user data, or `NULL` to lay resources out automatically.
    pub layout: *const LlpcLayoutNode,
    /// The number of those nodes.
    pub layout_count: u32,
    /// The subgroup size that the shader must see, or 0 for the target's default.
    pub subgroup_size: u32,
    /// Out-of-range buffer reads give zero, and writes are dropped.
    pub robust_buffer_access: bool,
    /// Changes nothing: images and texel buffers are always robust.
    pub robust_image_access: bool,
    /// Spends as little time as possible on making the code fast.
    pub quick: bool,
    /// Carries the module's source lines into the code.
    pub line_tables: bool,
    /// Gives assembly text in place of what the device loads.
    pub assembly: bool,
}

impl LlpcPipelineInfo {
    /// # Safety
    /// Each pointer is null or valid for its count.
    pub(crate) unsafe fn describe(&self, target: Target) -> Result<ComputePipeline<'_>> {
        // SAFETY: the caller promises that for each of these pointers.
        unsafe {
            let specialization = self.specialization.as_ref().map(|info| info.values());
            Ok(ComputePipeline {
                spirv: items(self.spirv.cast(), self.spirv_size, "spirv")?,
                entry_point: text(self.entry_point, "entry_point")?,
                specialization: specialization.transpose()?.unwrap_or_default(),
                layout: layout::read(self.layout, self.layout_count)?,
                target,
                options: self.options(),
            })
        }
    }

    fn options(&self) -> Options {
        Options {
            robust_buffer_access: self.robust_buffer_access,
            subgroup_size: given(self.subgroup_size),
            optimization: if self.quick { Optimization::Quick } else { Optimization::Full },
            emit: if self.assembly { Emit::Assembly } else { Emit::Binary },
            line_tables: self.line_tables,
            ..Options::default()
        }
    }
}

impl LlpcSpecializationInfo {
    /// # Safety
    /// Each pointer is null or valid for its count.
    unsafe fn values(&self) -> Result<Specialization> {
        // SAFETY: the caller promises that for both pointers.
        let (entries, data) = unsafe {
            let entries = items(self.entries, self.entry_count as usize, "entries")?;
            (entries, items(self.data.cast(), self.data_size, "data")?)
        };
        let value = |entry: &LlpcSpecializationEntry| {
            Ok((entry.constant_id, llpc::specialization_value(data, entry.offset, entry.size)?))
        };
        entries.iter().map(value).collect()
    }
}
