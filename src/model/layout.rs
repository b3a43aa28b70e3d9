//! Where an AMD driver puts a pipeline's descriptors and push constants.

use super::{Reflection, Resource, ResourceKind};
use serde::Serialize;
use std::collections::BTreeMap;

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
    /// Something that no shader reads.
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

impl NodeKind {
    /// Dwords from one array element to the next, unless the node gives a stride.
    pub fn stride(self) -> u32 {
        match self {
            Self::InlineBuffer => 0,
            Self::CompactBuffer => 2,
            Self::Buffer | Self::TexelBuffer | Self::Sampler => 4,
            Self::Image | Self::Mutable => 8,
            Self::CombinedImageSampler => 12,
        }
    }

    /// The node that holds descriptors of `kind` and nothing else.
    pub fn of(kind: ResourceKind) -> Self {
        use ResourceKind::*;
        match kind {
            UniformBuffer | StorageBuffer => Self::Buffer,
            Sampler => Self::Sampler,
            SampledImage | StorageImage => Self::Image,
            CombinedImageSampler => Self::CombinedImageSampler,
            UniformTexelBuffer | StorageTexelBuffer => Self::TexelBuffer,
        }
    }

    /// Dwords that the automatic layout sets aside for each element.
    fn automatic_size(self) -> u32 {
        if self == Self::TexelBuffer { Self::Image.stride() } else { self.stride() }
    }

    /// The node for two variables that share a binding.
    fn merge(self, other: Self) -> Self {
        let is_combinable =
            |kind| matches!(kind, Self::Image | Self::Sampler | Self::CombinedImageSampler);
        match self == other {
            true => self,
            false if is_combinable(self) && is_combinable(other) => Self::CombinedImageSampler,
            false => Self::Mutable,
        }
    }
}

impl ResourceLayout {
    /// The elements that the automatic layout sets aside for a runtime array of descriptors.
    pub const RUNTIME_ARRAY_LENGTH: u32 = 16;

    /// The layout that a pipeline gets when it gives none, as amdllpc's `-auto-layout-desc`.
    ///
    /// The root holds one table for each set in use, in ascending order, and then the push
    /// constants. A table holds its bindings in declaration order.
    pub fn automatic(reflection: &Reflection) -> Self {
        Self::automatic_for(&[reflection])
    }

    /// The same for the stages of a graphics pipeline, which share one layout.
    pub fn automatic_for(stages: &[&Reflection]) -> Self {
        let mut sets = BTreeMap::<u32, Vec<&Resource>>::new();
        for resource in stages.iter().flat_map(|stage| &stage.resources) {
            sets.entry(resource.set).or_default().push(resource);
        }
        let tables = sets.values().map(|resources| (1, NodeContent::Table(table(resources))));
        let blocks = stages.iter().flat_map(|stage| &stage.push_constants);
        let bytes = blocks.map(|block| block.size).max().filter(|&bytes| bytes > 0);
        let push_constants = bytes.map(|bytes| (bytes.div_ceil(4), NodeContent::PushConstants));
        Self { root: pack(tables.chain(push_constants)) }
    }

    /// The length of the root in dwords.
    pub fn root_size(&self) -> u32 {
        self.root.iter().map(|node| node.offset.saturating_add(node.size)).max().unwrap_or(0)
    }
}

/// The nodes for the resources of one set.
fn table(resources: &[&Resource]) -> Vec<LayoutNode> {
    let mut order = Vec::new();
    let mut bindings = BTreeMap::new();
    for resource in resources {
        let kind = NodeKind::of(resource.kind);
        let (merged_kind, count) = bindings.entry(resource.binding).or_insert_with(|| {
            order.push((resource.set, resource.binding));
            (kind, 0)
        });
        *merged_kind = merged_kind.merge(kind);
        *count = resource.count.unwrap_or(ResourceLayout::RUNTIME_ARRAY_LENGTH).max(*count);
    }
    pack(order.into_iter().map(|(set, binding)| {
        let (kind, count) = bindings[&binding];
        let content =
            NodeContent::Binding { set, binding, kind, stride: 0, immutable_samplers: Vec::new() };
        (count.saturating_mul(kind.automatic_size()), content)
    }))
}

/// Places contents of the given sizes one after another.
fn pack(contents: impl Iterator<Item = (u32, NodeContent)>) -> Vec<LayoutNode> {
    let mut end = 0u32;
    let place = |(size, content)| {
        let offset = end;
        end = end.saturating_add(size);
        LayoutNode { offset, size, content }
    };
    contents.map(place).collect()
}
