//! What is bound at a dispatch, as far as code can be compiled for it.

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
}

impl Awaited {
    /// Whether no resource is listed.
    pub fn is_empty(&self) -> bool {
        self.views.is_empty() && self.samplers.is_empty()
    }
}
