//! Where an AMD driver puts descriptors and push constants.

use crate::pointer::{items, wrong};
use llpc::{LayoutNode, NodeContent, NodeKind, ResourceLayout, Result};

/// What a layout node holds.
pub type LlpcNodeType = u32;
/// Something that no shader reads.
pub const LLPC_NODE_RESERVED: LlpcNodeType = 0;
/// The low 32 bits of the address of a table of `children`. Only in the root.
pub const LLPC_NODE_TABLE: LlpcNodeType = 1;
/// The push constants themselves.
pub const LLPC_NODE_PUSH_CONSTANTS: LlpcNodeType = 2;
/// Buffer descriptors of 4 dwords.
pub const LLPC_NODE_BUFFER: LlpcNodeType = 3;
/// Bare 64-bit buffer addresses.
pub const LLPC_NODE_COMPACT_BUFFER: LlpcNodeType = 4;
/// A buffer's data itself.
pub const LLPC_NODE_INLINE_BUFFER: LlpcNodeType = 5;
/// Image descriptors of 8 dwords.
pub const LLPC_NODE_IMAGE: LlpcNodeType = 6;
/// Texel buffer descriptors of 4 dwords.
pub const LLPC_NODE_TEXEL_BUFFER: LlpcNodeType = 7;
/// Sampler descriptors of 4 dwords.
pub const LLPC_NODE_SAMPLER: LlpcNodeType = 8;
/// Pairs of an image and a sampler descriptor.
pub const LLPC_NODE_COMBINED_IMAGE_SAMPLER: LlpcNodeType = 9;
/// Whichever descriptors the shader declares.
pub const LLPC_NODE_MUTABLE: LlpcNodeType = 10;

/// A run of dwords in the root user data or in a descriptor table.
#[repr(C)]
pub struct LlpcLayoutNode {
    /// One of `LLPC_NODE_*`.
    pub kind: LlpcNodeType,
    /// The first dword, within the root or the table.
    pub offset: u32,
    /// The length in dwords.
    pub size: u32,
    /// The descriptor set, for a node of descriptors.
    pub set: u32,
    /// The binding within that set.
    pub binding: u32,
    /// Dwords from one array element to the next, or 0 for the descriptor's own size.
    pub stride: u32,
    /// The nodes of a table.
    pub children: *const LlpcLayoutNode,
    /// The number of those nodes.
    pub child_count: u32,
    /// The number of immutable samplers: 0, or one for each array element.
    pub immutable_sampler_count: u32,
    /// Sampler descriptors to compile in, 4 dwords each.
    pub immutable_samplers: *const u32,
}

/// # Safety
/// `root`, and each pointer within the nodes, is null or valid for its count.
pub(crate) unsafe fn read(
    root: *const LlpcLayoutNode,
    count: u32,
) -> Result<Option<ResourceLayout>> {
    if root.is_null() && count == 0 {
        return Ok(None);
    }
    // SAFETY: the caller's promise is the same.
    Ok(Some(ResourceLayout { root: unsafe { nodes(root, count, true) }? }))
}

/// # Safety
/// As for [`read`].
unsafe fn nodes(
    start: *const LlpcLayoutNode,
    count: u32,
    is_root: bool,
) -> Result<Vec<LayoutNode>> {
    // SAFETY: the caller promises `count` nodes.
    let all = unsafe { items(start, count as usize, if is_root { "layout" } else { "children" }) }?;
    let convert = |node: &LlpcLayoutNode| {
        // SAFETY: the promise covers each node's pointers.
        let content = unsafe { node.content(is_root) }?;
        Ok(LayoutNode { offset: node.offset, size: node.size, content })
    };
    all.iter().map(convert).collect()
}

impl LlpcLayoutNode {
    /// # Safety
    /// As for [`read`].
    unsafe fn content(&self, is_root: bool) -> Result<NodeContent> {
        let kind = match self.kind {
            LLPC_NODE_RESERVED => return Ok(NodeContent::Reserved),
            LLPC_NODE_PUSH_CONSTANTS => return Ok(NodeContent::PushConstants),
            LLPC_NODE_TABLE if is_root => {
                // SAFETY: the caller promises `child_count` children.
                return unsafe { nodes(self.children, self.child_count, false) }
                    .map(NodeContent::Table);
            }
            LLPC_NODE_TABLE => return Err(wrong("a table holds another table")),
            LLPC_NODE_BUFFER => NodeKind::Buffer,
            LLPC_NODE_COMPACT_BUFFER => NodeKind::CompactBuffer,
            LLPC_NODE_INLINE_BUFFER => NodeKind::InlineBuffer,
            LLPC_NODE_IMAGE => NodeKind::Image,
            LLPC_NODE_TEXEL_BUFFER => NodeKind::TexelBuffer,
            LLPC_NODE_SAMPLER => NodeKind::Sampler,
            LLPC_NODE_COMBINED_IMAGE_SAMPLER => NodeKind::CombinedImageSampler,
            LLPC_NODE_MUTABLE => NodeKind::Mutable,
            other => return Err(wrong(format!("{other} is not an LlpcNodeType"))),
        };
        let (start, count) =
            (self.immutable_samplers.cast(), self.immutable_sampler_count as usize);
        // SAFETY: the caller promises 4 dwords for each sampler.
        let immutable_samplers = unsafe { items(start, count, "immutable_samplers") }?.to_vec();
        let Self { set, binding, stride, .. } = *self;
        Ok(NodeContent::Binding { set, binding, kind, stride, immutable_samplers })
    }
}
