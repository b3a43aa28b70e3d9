//! A compiled pipeline, as plain fields.

use llpc::{Compiled, Number, Resource, ResourceKind, Statistics, Varying};
use std::ffi::c_void;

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

/// `VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT`.
const INPUT_ATTACHMENT: u32 = 10;

/// A compiled pipeline, or one stage of it. What it points to lives as long as it does.
#[repr(C)]
pub struct LlpcOutput {
    /// The code. A NUL follows it, so that text is a C string.
    pub code: *const c_void,
    /// Its size in bytes, without that NUL.
    pub code_size: usize,
    /// What the code costs.
    pub statistics: LlpcStatistics,
    /// Invocations in a workgroup along x, y and z.
    pub workgroup_size: [u32; 3],
    /// The size of the push constant block in bytes.
    pub push_constant_bytes: u32,
    /// The resources, in the order in which NVIDIA and CPU code takes them.
    pub resources: *const LlpcResource,
    /// The number of resources.
    pub resource_count: usize,
    /// Whether it came from the cache.
    pub from_cache: bool,
    /// The inputs of a graphics stage.
    pub inputs: *const LlpcVarying,
    /// Their number.
    pub input_count: usize,
    /// Its outputs.
    pub outputs: *const LlpcVarying,
    /// Their number.
    pub output_count: usize,
}

/// An output, followed by what it points to.
#[repr(C)]
struct Owner {
    output: LlpcOutput,
    code: Vec<u8>,
    resources: Vec<LlpcResource>,
    varyings: [Vec<LlpcVarying>; 2],
}

/// Gives an output that `llpc_output_destroy` frees.
pub(crate) fn publish(compiled: Compiled, from_cache: bool) -> *mut LlpcOutput {
    let Compiled { mut code, reflection, statistics, .. } = compiled;
    code.push(0);
    let mut resources: Vec<_> = reflection.resources.iter().map(LlpcResource::from).collect();
    let interface = reflection.graphics.unwrap_or_default();
    for &(resource, _) in &interface.input_attachments {
        resources[resource as usize].descriptor_type = INPUT_ATTACHMENT;
    }
    let varyings: [Vec<_>; 2] = [interface.inputs, interface.outputs]
        .map(|all| all.iter().map(LlpcVarying::from).collect());
    let output = LlpcOutput {
        code: code.as_ptr().cast(),
        code_size: code.len() - 1,
        statistics: statistics.into(),
        workgroup_size: reflection.workgroup_size,
        push_constant_bytes: reflection.push_constants.map_or(0, |block| block.size),
        resources: resources.as_ptr(),
        resource_count: resources.len(),
        from_cache,
        inputs: varyings[0].as_ptr(),
        input_count: varyings[0].len(),
        outputs: varyings[1].as_ptr(),
        output_count: varyings[1].len(),
    };
    Box::into_raw(Box::new(Owner { output, code, resources, varyings })).cast()
}

/// Frees an output. `NULL` is allowed.
///
/// # Safety
/// The output came from this library, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_output_destroy(output: *mut LlpcOutput) {
    if !output.is_null() {
        // SAFETY: `publish` boxed an `Owner`, which begins with the output.
        drop(unsafe { Box::from_raw(output.cast::<Owner>()) });
    }
}

impl From<Statistics> for LlpcStatistics {
    fn from(statistics: Statistics) -> Self {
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
