//! Lays out a table for each descriptor set, and fills it with hardware descriptors.

use super::translate::{image, sampler, texels};
use crate::executor::{Kernel, Unsupported};
use crate::script::{Binding, Descriptor, Resource};
use amd_emulator::descriptor::{self, Image};
use amd_emulator::{Generation, Heap, Memory};
use anyhow::{Context, Result};
use ash::vk;
use llpc::{LayoutNode, NodeContent, NodeKind};
use std::collections::BTreeMap;

const PUSH_CONSTANT_DWORDS: usize = 64;

/// The root or a descriptor table: its layout and its contents.
#[derive(Default)]
pub struct Table {
    pub nodes: Vec<LayoutNode>,
    pub dwords: Vec<u32>,
}

impl Table {
    fn push(&mut self, content: NodeContent, dwords: &[u32]) {
        let (offset, size) = (self.dwords.len() as u32, dwords.len() as u32);
        self.nodes.push(LayoutNode { offset, size, content });
        self.dwords.extend(dwords);
    }
}

/// A job's resources in device memory.
pub struct Device<'j> {
    pub generation: Generation,
    pub memory: Memory,
    pub resources: &'j [Resource],
    pub addresses: Vec<u64>,
}

impl<'j> Device<'j> {
    pub fn new(generation: Generation, resources: &'j [Resource]) -> Self {
        let mut memory = Memory::default();
        let upload = |resource: &Resource| {
            let mut bytes = resource.bytes.clone();
            // A buffer descriptor covers whole dwords.
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            memory.allocate(Heap::Data, bytes)
        };
        Self { addresses: resources.iter().map(upload).collect(), generation, memory, resources }
    }

    /// A resource as an image: its colours or depths, or else its stencil values.
    pub fn image(&self, resource: usize) -> Result<Image> {
        image(&self.resources[resource], self.addresses[resource])
    }

    pub fn root(&mut self, kernel: &Kernel<'_>) -> Result<Table> {
        let mut sets = BTreeMap::<u32, Table>::new();
        for &Binding { set, binding, kind, ref descriptors } in &kernel.pipeline.bindings {
            let kind = node_kind(kind)?;
            let dwords = descriptors.iter().map(|descriptor| self.describe(kind, descriptor));
            let content = NodeContent::Binding {
                set,
                binding,
                kind,
                stride: 0,
                immutable_samplers: Vec::new(),
            };
            sets.entry(set)
                .or_default()
                .push(content, &dwords.collect::<Result<Vec<_>>>()?.concat());
        }
        let mut root = Table::default();
        for table in sets.into_values() {
            let pointer = self.memory.allocate_table(&table.dwords) as u32;
            root.push(NodeContent::Table(table.nodes), &[pointer]);
        }
        let pushed = kernel.pushed_bytes(|resource| self.addresses[resource]);
        let mut constants: Vec<u32> = bytemuck::pod_collect_to_vec(&pushed);
        constants.resize(constants.len().max(PUSH_CONSTANT_DWORDS), 0);
        root.push(NodeContent::PushConstants, &constants);
        Ok(root)
    }

    /// One hardware descriptor.
    fn describe(&self, kind: NodeKind, descriptor: &Descriptor) -> Result<Vec<u32>> {
        let sampler = sampler(&descriptor.sampler.unwrap_or_default()).descriptor(self.generation);
        let Some(index) = descriptor.resource else { return Ok(sampler.to_vec()) };
        let (resource, base) = (&self.resources[index], self.addresses[index]);
        let (address, bytes) = (base + descriptor.range.start as u64, descriptor.range.len());
        let view = || {
            Ok::<_, anyhow::Error>(self.image(index)?.view(self.generation, descriptor.base_level))
        };
        Ok(match kind {
            NodeKind::Buffer => {
                descriptor::buffer(self.generation, address, bytes.try_into()?).to_vec()
            }
            NodeKind::TexelBuffer => {
                let (count, format) =
                    (bytes / resource.data_type.size(), resource.data_type.format);
                descriptor::texel_buffer(
                    self.generation,
                    address,
                    count.try_into()?,
                    texels(format)?,
                )
                .with_context(|| Unsupported(format!("texel buffers of {format:?}")))?
                .to_vec()
            }
            NodeKind::Image => view()?.to_vec(),
            _ => [&view()?[..], &sampler].concat(),
        })
    }
}

fn node_kind(kind: vk::DescriptorType) -> Result<NodeKind, Unsupported> {
    use vk::DescriptorType as Type;
    Ok(match kind {
        Type::UNIFORM_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC => NodeKind::Buffer,
        Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC => NodeKind::Buffer,
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => NodeKind::TexelBuffer,
        Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE => NodeKind::Image,
        Type::COMBINED_IMAGE_SAMPLER => NodeKind::CombinedImageSampler,
        Type::SAMPLER => NodeKind::Sampler,
        _ => return Err(Unsupported(format!("descriptors of type {kind:?}"))),
    })
}
