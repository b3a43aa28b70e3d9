//! What code costs and what it needs, as plain fields.

use llpc::{Number, Reflection, Resource, ResourceKind, Statistics, Varying};

/// What the code costs. A figure that the target does not know is 0.
#[repr(C)]
pub struct LlpcStatistics {
    /// Bytes of machine code, or of PTX or SPIR-V.
    pub code_bytes: u32,
    /// Invocations that run in step: the wave, warp or vector width.
    pub subgroup_size: u32,
    /// Bytes of workgroup memory (LDS) for each workgroup.
    pub workgroup_bytes: u32,
    /// Bytes of private memory (scratch) for each invocation.
    pub private_bytes: u32,
    /// Scalar registers.
    pub scalar_registers: u32,
    /// Vector registers.
    pub vector_registers: u32,
    /// Waves that fit one SIMD unit at once.
    pub occupancy: u32,
}

/// A descriptor variable that the entry point uses.
#[repr(C)]
pub struct LlpcResource {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// A `VkDescriptorType`.
    pub descriptor_type: u32,
    /// The number of descriptors, or 0 for a runtime array.
    pub count: u32,
    /// The size of a buffer's block in bytes, with a runtime array counted as empty.
    pub block_bytes: u32,
}

/// A scalar or vector that a vertex or fragment shader takes or gives at a location.
#[repr(C)]
pub struct LlpcVarying {
    /// Its first location.
    pub location: u32,
    /// Its first component there.
    pub component: u32,
    /// How many numbers it has.
    pub components: u32,
    /// Their width.
    pub bits: u32,
    /// Whether they are floats.
    pub is_float: bool,
    /// Whether they are signed integers.
    pub is_signed: bool,
}

/// The resources of a shader, in their order.
pub(crate) fn resources(reflection: &Reflection) -> Vec<LlpcResource> {
    /// `VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT`.
    const INPUT_ATTACHMENT: u32 = 10;
    let mut all: Vec<_> = reflection.resources.iter().map(LlpcResource::from).collect();
    for &(resource, _) in reflection.graphics.iter().flat_map(|it| &it.input_attachments) {
        all[resource as usize].descriptor_type = INPUT_ATTACHMENT;
    }
    all
}

impl From<&Statistics> for LlpcStatistics {
    fn from(statistics: &Statistics) -> Self {
        Self {
            code_bytes: statistics.code_bytes,
            subgroup_size: statistics.subgroup_size,
            workgroup_bytes: statistics.workgroup_bytes,
            private_bytes: statistics.private_bytes,
            scalar_registers: statistics.scalar_registers.unwrap_or(0),
            vector_registers: statistics.vector_registers.unwrap_or(0),
            occupancy: statistics.occupancy.unwrap_or(0),
        }
    }
}

impl From<&Resource> for LlpcResource {
    fn from(resource: &Resource) -> Self {
        let descriptor_type = match resource.kind {
            ResourceKind::Sampler => 0,
            ResourceKind::CombinedImageSampler => 1,
            ResourceKind::SampledImage => 2,
            ResourceKind::StorageImage => 3,
            ResourceKind::UniformTexelBuffer => 4,
            ResourceKind::StorageTexelBuffer => 5,
            ResourceKind::UniformBuffer => 6,
            ResourceKind::StorageBuffer => 7,
        };
        Self {
            set: resource.set,
            binding: resource.binding,
            descriptor_type,
            count: resource.count.unwrap_or(0),
            block_bytes: resource.block.as_ref().map_or(0, |block| block.size),
        }
    }
}

impl From<&Varying> for LlpcVarying {
    fn from(&Varying { location, component, components, bits, number, .. }: &Varying) -> Self {
        let (is_float, is_signed) = (number == Number::Float, number == Number::Signed);
        Self { location, component, components, bits, is_float, is_signed }
    }
}
