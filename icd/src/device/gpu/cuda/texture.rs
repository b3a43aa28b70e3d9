//! Texture objects over linear memory.

use super::context::Context;
use crate::device::gpu::library::Library;
use crate::device::gpu::runtime;
use crate::error::Result;
use ash::vk::SamplerAddressMode as Mode;
use cudarc::driver::sys::{self, CUaddress_mode, CUarray_format, CUfilter_mode};
use llpc::abi::{Numeric, TextureDescription};
use std::sync::Arc;

pub struct Texture {
    context: Arc<Context>,
    raw: sys::CUtexObject,
}

impl Texture {
    pub fn new(context: &Arc<Context>, description: &TextureDescription) -> Result<Self> {
        let &TextureDescription { extent: [width, height], address_modes: [u, v], .. } =
            description;
        let mut resource = sys::CUDA_RESOURCE_DESC {
            resType: sys::CUresourcetype::CU_RESOURCE_TYPE_PITCH2D,
            res: sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1 {
                reserved: sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_5 {
                    reserved: [0; 32],
                },
            },
            flags: 0,
        };
        resource.res.pitch2D = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 {
            devPtr: description.address,
            format: format(description),
            numChannels: description.channels,
            width: width as usize,
            height: height as usize,
            pitchInBytes: description.pitch() as usize,
        };
        let filter = match description.is_linear {
            true => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
            false => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
        };
        let sampler = sys::CUDA_TEXTURE_DESC {
            addressMode: [u, v, v].map(address_mode),
            filterMode: filter,
            flags: (u32::from(description.is_normalized) * sys::CU_TRSF_NORMALIZED_COORDINATES)
                | (u32::from(description.numeric == Numeric::Srgb) * sys::CU_TRSF_SRGB),
            maxAnisotropy: 1,
            mipmapFilterMode: CUfilter_mode::CU_TR_FILTER_MODE_POINT,
            mipmapLevelBias: 0.0,
            minMipmapLevelClamp: 0.0,
            maxMipmapLevelClamp: 0.0,
            borderColor: description.border.map(f32::from_bits),
            reserved: [0; 12],
        };
        // SAFETY: the call reads the two descriptions, checks the memory, and writes one handle.
        let raw = context.make(|new| unsafe {
            sys::cuTexObjectCreate(new, &resource, &sampler, std::ptr::null())
        })?;
        Ok(Self { context: context.clone(), raw })
    }
}

/// CUDA reads integers as fractions unless it is told otherwise.
fn format(description: &TextureDescription) -> CUarray_format {
    match (description.numeric, description.bits) {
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
