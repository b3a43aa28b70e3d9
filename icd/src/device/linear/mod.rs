//! Images in linear memory, for devices whose code reads them in software.
//!
//! An image is laid out by [`ImageLayout`] whatever its tiling. Views and samplers are just the
//! descriptors that compiled code reads. Commands come down to what a [`Mover`] does.

mod clear;
mod compressed;
pub mod formats;
mod rewritable;
mod transfer;

pub use rewritable::Rewritable;
pub use transfer::{Size, Window, transfer};

use crate::device::{self, Described, Description, Properties, own};
use crate::error::{Error, Result};
use crate::memory::Span;
use crate::sync::lock;
use ash::vk;
use compressed::{Codec, Decoded};
use llpc::abi::{ImageLayout, SamplerDescriptor, ViewDescriptor};
use std::sync::{Arc, Mutex, OnceLock};

/// What [`Mover::fill`] repeats: a multiple of every texel size.
pub type Pattern = [u8; 16];

/// How a device changes its memory.
pub trait Mover {
    fn copy_box(&mut self, into: Window, from: Window, size: Size) -> Result;

    /// `into` starts and ends at multiples of the pattern's period.
    fn fill(&mut self, into: Span, pattern: Pattern) -> Result;

    /// Has the host change the bytes of `memory`, after all earlier commands.
    fn edit(&mut self, memory: Span, change: &dyn Fn(&mut [u8])) -> Result;
}

pub fn buffer_view(texels: Span, format: vk::Format) -> Result<Box<dyn Described>> {
    Ok(Box::new(ViewDescriptor::texel_buffer(texels.address().0, texels.bytes(), format)?))
}

impl Described for ViewDescriptor {
    fn description(&self) -> Description {
        bytemuck::cast(*self)
    }
}

impl Described for SamplerDescriptor {
    fn description(&self) -> Description {
        bytemuck::cast(*self)
    }
}

/// The memory of destroyed images of which a device may have copies.
pub type Retired = Mutex<Vec<Span>>;

pub struct Image {
    texels: Arc<Texels>,
    requirements: vk::MemoryRequirements,
    /// Where it is listed once it is bound, if shaders both sample and write its blocks.
    rewritable: Option<Arc<Rewritable>>,
    /// Where it is listed at its end, if its views say that only transfers write it.
    retired: Option<Arc<Retired>>,
}

/// An image's contents.
struct Texels {
    format: vk::Format,
    is_3d: bool,
    layout: ImageLayout,
    /// The copies of a compressed image that shaders sample.
    decoded: Option<Decoded>,
    memory: OnceLock<Span>,
}

impl Image {
    pub fn new(
        info: &vk::ImageCreateInfo<'_>,
        device: &Properties,
        rewritable: &Arc<Rewritable>,
    ) -> Result<Self> {
        let texels = Texels::new(info).map_err(|error| match error {
            llpc::Error::Limit { .. } => Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, error),
            _ => error.into(),
        })?;
        let is_rewritable =
            texels.decoded.is_some() && info.usage.contains(vk::ImageUsageFlags::STORAGE);
        let requirements =
            device.buffer_requirements(texels.decoded.map_or(texels.layout.size(), Decoded::end));
        Ok(Self {
            texels: Arc::new(texels),
            requirements,
            rewritable: is_rewritable.then(|| rewritable.clone()),
            retired: None,
        })
    }

    /// Has its views say so, if nothing but a [`Mover`] or a blit can give it contents.
    pub fn allow_copies(&mut self, info: &vk::ImageCreateInfo<'_>, retired: &Arc<Retired>) {
        let writes = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::HOST_TRANSFER_EXT;
        let is_shared = info.flags.contains(vk::ImageCreateFlags::ALIAS);
        let is_opaque = info.tiling == vk::ImageTiling::OPTIMAL && !is_shared;
        self.retired = (is_opaque && !info.usage.intersects(writes)).then(|| retired.clone());
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.retired.iter().for_each(|list| lock(list).extend(self.texels.memory.get()));
    }
}

impl device::Image for Image {
    fn requirements(&self) -> vk::MemoryRequirements {
        self.requirements
    }

    fn bind(&self, memory: Span) -> Result {
        self.texels.memory.get_or_init(|| memory);
        self.rewritable.iter().for_each(|list| list.register(&self.texels));
        Ok(())
    }

    fn subresource_layout(&self, level: u32, layer: u32) -> vk::SubresourceLayout {
        self.texels.layout.subresource(level, layer)
    }

    fn create_view(&self, info: &vk::ImageViewCreateInfo<'_>) -> Result<Box<dyn Described>> {
        let (texels, memory) = (&self.texels, self.texels.memory()?);
        let mut view = match (Codec::of(info.format), texels.decoded) {
            (None, _) => texels.layout.view(memory.address().0, info)?,
            (Some(codec), Some(decoded)) => decoded.view(memory, codec, info)?,
            (Some(_), None) if Codec::of(texels.format).is_none() => {
                return Err(Error::usage("a plain image cannot have a compressed view"));
            }
            // Without those usages, no shader may read through it.
            (Some(_), None) => ViewDescriptor::default(),
        };
        if self.retired.is_some() {
            view.state = view.state.sampled_only();
        }
        Ok(Box::new(view))
    }
}

impl Texels {
    fn new(info: &vk::ImageCreateInfo<'_>) -> llpc::Result<Self> {
        let codec = Codec::of(info.format);
        let layout = match codec {
            Some(codec) => ImageLayout::with_block(info, codec.block())?,
            None => ImageLayout::new(info)?,
        };
        // A blit samples its source.
        let reads = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC;
        let sampled = codec.filter(|_| info.usage.intersects(reads));
        Ok(Self {
            format: info.format,
            is_3d: info.image_type == vk::ImageType::TYPE_3D,
            layout,
            decoded: sampled.map(|codec| Decoded::new(codec, info, layout)).transpose()?,
            memory: OnceLock::new(),
        })
    }

    fn of(image: &crate::image::Image) -> &Self {
        &own::<Image>(&*image.on_device).texels
    }

    fn memory(&self) -> Result<Span> {
        self.memory.get().copied().ok_or_else(|| Error::usage("an image is not bound to memory"))
    }
}
