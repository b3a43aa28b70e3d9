//! Texture objects, over linear memory or a [tiled copy](super::tiled).

use super::context::Context;
use crate::device::gpu::library::Library;
use crate::device::gpu::runtime;
use ash::vk::SamplerAddressMode as Mode;
use cudarc::driver::sys::{self, CUaddress_mode, CUarray_format, CUfilter_mode, CUresourcetype};
use llpc::TextureShape;
use llpc::abi::{Numeric, TextureDescription, TextureImage};
use std::sync::Arc;

pub type Resource = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1;

struct Texture {
    context: Arc<Context>,
    raw: sys::CUtexObject,
}

/// The part of a resource that its kind does not use must be zero.
pub const BLANK: Resource = Resource {
    reserved: sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_5 { reserved: [0; 32] },
};

/// CUDA refuses memory whose start or rows are not aligned as the GPU needs.
pub fn in_place(
    context: &Arc<Context>,
    description: &TextureDescription,
) -> Option<Box<dyn runtime::Texture>> {
    let image =
        Some(description.image).filter(|it| it.shape == TextureShape::Flat && it.levels == 1)?;
    let mut resource = BLANK;
    resource.pitch2D = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 {
        devPtr: image.address,
        format: format(&image),
        numChannels: image.channels,
        width: image.extent[0] as usize,
        height: image.extent[1] as usize,
        pitchInBytes: image.extent[0] as usize * image.texel_bytes() as usize,
    };
    create(context, description, CUresourcetype::CU_RESOURCE_TYPE_PITCH2D, resource)
}

pub fn create(
    context: &Arc<Context>,
    description: &TextureDescription,
    kind: CUresourcetype,
    resource: Resource,
) -> Option<Box<dyn runtime::Texture>> {
    let (image, resource) =
        (description.image, sys::CUDA_RESOURCE_DESC { resType: kind, res: resource, flags: 0 });
    let filter = |is_linear| match is_linear {
        true => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
        false => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
    };
    let flags = [
        (description.is_normalized, sys::CU_TRSF_NORMALIZED_COORDINATES),
        (image.numeric == Numeric::Srgb, sys::CU_TRSF_SRGB),
        (image.levels > 1, sys::CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
        (
            matches!(image.shape, TextureShape::Cube | TextureShape::Cubes),
            sys::CU_TRSF_SEAMLESS_CUBEMAP,
        ),
    ];
    let sampler = sys::CUDA_TEXTURE_DESC {
        addressMode: description.address_modes.map(address_mode),
        filterMode: filter(description.is_linear),
        flags: flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).sum(),
        maxAnisotropy: 1,
        mipmapFilterMode: filter(description.blends_levels),
        mipmapLevelBias: 0.0,
        minMipmapLevelClamp: 0.0,
        maxMipmapLevelClamp: (image.levels - 1) as f32,
        borderColor: description.border.map(f32::from_bits),
        reserved: [0; 12],
    };
    // SAFETY: the call reads the two descriptions, checks the memory, and writes one handle.
    let raw = context
        .make(|new| unsafe { sys::cuTexObjectCreate(new, &resource, &sampler, std::ptr::null()) })
        .inspect_err(|error| {
            log::info!("{description:?} is sampled in software: {}", error.reason())
        });
    Some(Box::new(Texture { context: context.clone(), raw: raw.ok()? }))
}

/// CUDA reads integers as fractions unless it is told otherwise.
pub fn format(image: &TextureImage) -> CUarray_format {
    match (image.numeric, image.bits) {
        (Numeric::Float, _) => CUarray_format::CU_AD_FORMAT_FLOAT,
        (Numeric::SmallFloat, _) => CUarray_format::CU_AD_FORMAT_HALF,
        (Numeric::Snorm, 8) => CUarray_format::CU_AD_FORMAT_SIGNED_INT8,
        (Numeric::Snorm, _) => CUarray_format::CU_AD_FORMAT_SIGNED_INT16,
        (_, 8) => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
        _ => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT16,
    }
}

fn address_mode(mode: Mode) -> CUaddress_mode {
    match mode {
        Mode::REPEAT => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        Mode::MIRRORED_REPEAT => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        Mode::CLAMP_TO_BORDER => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
        _ => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
    }
}

impl runtime::Texture for Texture {
    fn handle(&self) -> u64 {
        self.raw
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: the object is ours, and its owner has waited for the launches that use it.
        _ = self.context.call(|| unsafe { sys::cuTexObjectDestroy(self.raw) });
    }
}
