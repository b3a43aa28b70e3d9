//! Where an AMD driver puts a pipeline's descriptors and push constants.

use serde::Serialize;

/// The root user data of a pipeline, as a tree of nodes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct ResourceLayout {
    /// The nodes that lie in the root.
    pub root: Vec<LayoutNode>,
}

/// A run of dwords in the root or in a descriptor table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LayoutNode {
    /// The first dword, within the root or the enclosing table.
    pub offset: u32,
    /// The length in dwords.
    pub size: u32,
    /// What the dwords hold.
    pub content: NodeContent,
}

/// What a [`LayoutNode`] holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum NodeContent {
    /// The low 32 bits of the address of a table with these nodes.
    Table(Vec<LayoutNode>),
    /// The push constants themselves.
    PushConstants,
    /// The descriptors of one binding.
    Binding {
        /// The descriptor set.
        set: u32,
        /// The binding within the set.
        binding: u32,
        /// The form of each descriptor.
        kind: NodeKind,
        /// Dwords from one array element to the next. 0 is the kind's own size.
        stride: u32,
        /// Sampler descriptors that are compiled in, one for each element, or none.
        immutable_samplers: Vec<[u32; 4]>,
    },
    /// Something that a compute shader does not read.
    Reserved,
}

/// The form of a binding's descriptors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum NodeKind {
    /// A buffer descriptor of 4 dwords.
    Buffer,
    /// A bare 64-bit buffer address.
    CompactBuffer,
    /// The buffer's data itself.
    InlineBuffer,
    /// An image descriptor of 8 dwords.
    Image,
    /// A texel buffer descriptor of 4 dwords.
    TexelBuffer,
    /// A sampler descriptor of 4 dwords.
    Sampler,
    /// An image descriptor, then a sampler descriptor.
    CombinedImageSampler,
    /// Whichever of these the shader declares.
    Mutable,
}
