//! What is bound at a dispatch, as far as code can be compiled for it.

use crate::ir::{Dimension, Handle, ImageCall, ImageOp, Type};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// Promises about every dispatch of some code. They make it shorter and faster, and change no result.
///
/// A resource is an index into [`Reflection::resources`](crate::Reflection::resources). If it is
/// listed, each of its descriptors that the shader uses has one of the states listed for it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Bound {
    /// Images and texel buffers.
    pub views: Vec<(u32, ViewState)>,
    /// Samplers.
    pub samplers: Vec<(u32, SamplerState)>,
    /// The pairs that `nvptx` leaves to the texture units, in the order of their handles in the
    /// [parameter](crate::Launch::texture_offset). Each image must have one state in `views`.
    /// The hardware filters with weights of 8 bits, so these do change results.
    pub textures: Vec<Texture>,
    /// What else stays the same. Only `nvptx` and `cpu` use it.
    pub repeated: Option<Repeated>,
    /// Under [`Options::one_kernel`](crate::Options::one_kernel), the index of the kernel that is
    /// launched. A repeated dispatch on a known GPU gets the one that [suits](crate::nvptx::choose_kernel) it.
    pub kernel: usize,
}

/// Two resources of one descriptor each that are sampled together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Texture {
    /// The one with the view.
    pub image: u32,
    /// The one with the sampler, which may be the same. `None` fetches texels of the first level.
    pub sampler: Option<u32>,
    /// What the shader takes the view for.
    pub shape: TextureShape,
}

/// The kinds of view that a [`Texture`] can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TextureShape {
    /// Two dimensions.
    Flat,
    /// An array of those.
    Layers,
    /// Three dimensions.
    Volume,
    /// Six faces.
    Cube,
    /// An array of those.
    Cubes,
}

impl Texture {
    /// The pair of a call that gives `result`, if a texture could serve it.
    pub(crate) fn for_call(call: &ImageCall<'_>, result: Type<'_>) -> Option<Self> {
        let first = |handle: Handle<'_>| {
            Some(handle.resource.as_u64().filter(|_| handle.element.is_zero())? as u32)
        };
        let ImageCall { op, shape, operands, .. } = call;
        let shape = match (shape.dimension, shape.arrayed) {
            _ if shape.multisampled => return None,
            (Dimension::Two, false) => TextureShape::Flat,
            (Dimension::Two, true) => TextureShape::Layers,
            (Dimension::Three, _) => TextureShape::Volume,
            (Dimension::Cube, false) => TextureShape::Cube,
            (Dimension::Cube, true) => TextureShape::Cubes,
            (Dimension::One | Dimension::Buffer, _) => return None,
        };
        let gives_floats = result.scalar().is_float() && result.bits() == 128;
        let sampler = match op {
            _ if !gives_floats || operands.reference.is_some() => return None,
            ImageOp::Sample => Some(first(operands.sampler?)?),
            _ if shape != TextureShape::Flat => return None,
            ImageOp::Gather(_) => Some(first(operands.sampler?)?),
            ImageOp::Load if operands.lod.is_none_or(|lod| lod.is_zero()) => None,
            _ => return None,
        };
        Some(Self { image: first(call.image)?, sampler, shape })
    }
}

/// The arguments of a dispatch that comes again and again. Its first workgroup is at zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Repeated {
    /// The number of workgroups along x, y and z.
    pub workgroups: [u32; 3],
    /// Those of the GPU that will run it.
    pub multiprocessors: Option<u32>,
    /// The push constants from offset 0 on, with `None` for a word that varies.
    pub push_words: Vec<Option<u32>>,
    /// The buffers that overlap none of those that the code [writes](crate::Launch::written).
    pub unwritten: Vec<u32>,
    /// Of those, the ones that no kernel writes which may still run when this one
    /// [starts early](crate::Options::early_launch). The code may read them without waiting.
    pub settled: Vec<u32>,
    /// Whether those are other buffers at most dispatches, as the weights of a network's layers are.
    /// The code may then have the caches drop them first.
    pub is_streamed: bool,
    /// The buffers whose range is a multiple of 16 bytes. Robust access need not take their
    /// vectors apart.
    pub whole_vectors: Vec<u32>,
    /// What else is known of some buffers.
    pub buffers: Vec<KnownBuffer>,
}

impl Repeated {
    pub(crate) fn buffer(&self, resource: u32) -> Option<&KnownBuffer> {
        self.buffers.iter().find(|buffer| buffer.resource == resource)
    }
}

/// A buffer that is not in an array of descriptors.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct KnownBuffer {
    /// Which one it is.
    pub resource: u32,
    /// Its length in bytes, unless that varies.
    pub range: Option<u32>,
    /// Its first words, likewise. They count only if nothing can write it during the dispatch.
    pub words: Vec<Option<u32>>,
}

/// A view's format and swizzle, and whether it has mip levels, from its
/// [descriptor](crate::abi::ViewDescriptor). The default is a null view's.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Pod, Zeroable,
)]
#[repr(transparent)]
pub struct ViewState(pub(crate) u32);

/// A sampler's filters and modes, from its [descriptor](crate::abi::SamplerDescriptor).
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Pod, Zeroable,
)]
#[repr(transparent)]
pub struct SamplerState(pub(crate) u32);

/// The resources that are worth listing in a [`Bound`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Awaited {
    /// The images and texel buffers whose format the shader does not name.
    pub views: Vec<u32>,
    /// The samplers that it uses.
    pub samplers: Vec<u32>,
    /// The pairs that a texture could serve.
    pub textures: Vec<Texture>,
}

impl Awaited {
    /// Whether no resource is listed.
    pub fn is_empty(&self) -> bool {
        self.views.is_empty() && self.samplers.is_empty()
    }
}
