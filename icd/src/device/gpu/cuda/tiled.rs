//! Copies of images in CUDA's arrays, whose layout only the hardware knows.

use super::context::Context;
use super::texture;
use crate::device::gpu::library::{Handle, Library, Stream};
use crate::device::gpu::runtime;
use crate::error::Result;
use cudarc::driver::sys::{self, CUarray, CUmemorytype, CUmipmappedArray, CUresourcetype};
use llpc::TextureShape;
use llpc::abi::{TextureDescription, TextureImage};
use std::ptr::{null, null_mut};
use std::sync::Arc;

pub struct Tiled {
    context: Arc<Context>,
    image: TextureImage,
    raw: Handle<CUmipmappedArray>,
}

impl Tiled {
    pub fn new(context: &Arc<Context>, image: &TextureImage) -> Result<Self> {
        let (depth, flags) = match image.shape {
            TextureShape::Flat if image.levels == 1 => (0, sys::CUDA_ARRAY3D_TEXTURE_GATHER),
            TextureShape::Flat => (0, 0),
            TextureShape::Layers => (image.layers, sys::CUDA_ARRAY3D_LAYERED),
            TextureShape::Volume => (image.extent[2], 0),
            TextureShape::Cube => (image.layers, sys::CUDA_ARRAY3D_CUBEMAP),
            TextureShape::Cubes => {
                (image.layers, sys::CUDA_ARRAY3D_CUBEMAP | sys::CUDA_ARRAY3D_LAYERED)
            }
        };
        let description = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: image.extent[0] as usize,
            Height: image.extent[1] as usize,
            Depth: depth as usize,
            Format: texture::format(image),
            NumChannels: image.channels,
            Flags: flags,
        };
        // SAFETY: the call reads the description, and writes one handle.
        let raw = context
            .make(|new| unsafe { sys::cuMipmappedArrayCreate(new, &description, image.levels) })?;
        Ok(Self { context: context.clone(), image: *image, raw: Handle(raw) })
    }

    fn level(&self, level: u32) -> Result<CUarray> {
        // SAFETY: the array is ours, and the call writes one handle that belongs to it.
        self.context.make(|new| unsafe { sys::cuMipmappedArrayGetLevel(new, self.raw.0, level) })
    }

    /// The copies that fill a level. Layers go together if whole rows lie between them.
    fn copies(
        &self,
        into: CUarray,
        ([width, height, depth], address): ([u32; 3], u64),
    ) -> impl Iterator<Item = sys::CUDA_MEMCPY3D> {
        let TextureImage { layers, layer_stride, .. } = self.image;
        let (bytes, are_together) = (self.image.texel_bytes(), layer_stride.is_multiple_of(width));
        let (count, slices, rows) = match layers > 1 && are_together {
            true => (1, layers, layer_stride / width),
            false => (layers, depth, height),
        };
        let row_bytes = width as usize * bytes as usize;
        (0..count).map(move |layer| sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcHost: null(),
            srcDevice: address + u64::from(layer) * u64::from(layer_stride) * bytes,
            srcArray: null_mut(),
            reserved0: null_mut(),
            srcPitch: row_bytes,
            srcHeight: rows as usize,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: layer as usize,
            dstLOD: 0,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_ARRAY,
            dstHost: null_mut(),
            dstDevice: 0,
            dstArray: into,
            reserved1: null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            WidthInBytes: row_bytes,
            Height: height as usize,
            Depth: slices as usize,
        })
    }
}

impl runtime::Tiled for Tiled {
    /// Only a plain array can be gathered from, or take coordinates in texels.
    fn create_texture(
        &self,
        description: &TextureDescription,
    ) -> Option<Box<dyn runtime::Texture>> {
        let mut resource = texture::BLANK;
        let kind = if self.image.levels == 1 {
            resource.array.hArray = self.level(0).ok()?;
            CUresourcetype::CU_RESOURCE_TYPE_ARRAY
        } else {
            resource.mipmap.hMipmappedArray = self.raw.0;
            CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY
        };
        texture::create(&self.context, description, kind, resource)
    }

    fn refresh(&self, stream: &mut dyn runtime::Stream) -> Result {
        let stream = Stream::<Context>::raw(stream);
        (0..).zip(self.image.level_places()).try_for_each(|(level, place)| {
            self.copies(self.level(level)?, place).try_for_each(|copy| {
                // SAFETY: the call reads the description, and checks both of its sides.
                self.context.call(|| unsafe { sys::cuMemcpy3DAsync_v2(&copy, stream) })
            })
        })
    }
}

impl Drop for Tiled {
    fn drop(&mut self) {
        // SAFETY: the array is ours, and its owner has waited for the launches that use it.
        _ = self.context.call(|| unsafe { sys::cuMipmappedArrayDestroy(self.raw.0) });
    }
}
