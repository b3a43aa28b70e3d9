//! Runs our AMD code on the interpreter of RDNA.
//!
//! This plays the Vulkan driver: it lays out a table for each descriptor set, tells the compiler
//! that layout, and fills the tables with hardware descriptors.

use super::{Executor, Job, Kernel, Settings, Unsupported};
use crate::script::{Binding, Descriptor, ImageShape, Resource};
use amd_emulator::descriptor::{self, Image, ImageKind, Texels};
use amd_emulator::{Format, Generation, Gpu, Heap, Memory, Numeric, Sampler, Shader, Wrap};
use anyhow::{Context, Result};
use ash::vk;
use llpc::{LayoutNode, NodeContent, NodeKind, ResourceLayout};
use std::collections::BTreeMap;

const MAX_SAMPLES: u32 = 8;
const PUSH_CONSTANT_DWORDS: usize = 64;

/// Compiles a PAL ELF and interprets it.
pub struct AmdEmulator {
    gpu: Gpu,
    /// `None` lets the compiler choose.
    wave_size: Option<u32>,
}

/// The full name of a GPU that is given as amdllpc takes it, if it is emulated.
pub fn gpu_name(text: &str) -> Result<String> {
    Ok(text.parse::<llpc::amdgpu::Gpu>()?.to_string().parse::<Gpu>()?.name().into())
}

impl Executor for AmdEmulator {
    fn run(&mut self, job: &mut Job<'_>) -> Result<()> {
        let dispatches = job.dispatches()?;
        let mut device = Device::new(self.gpu.generation(), job.resources);
        let mut pipelines = (job.kernels.iter())
            .map(|kernel| self.prepare(kernel, &mut device))
            .collect::<Result<Vec<_>>>()?;
        let Device { mut memory, addresses, .. } = device;
        for dispatch in dispatches {
            let (shader, root) = &mut pipelines[dispatch.pipeline];
            shader.dispatch(&mut memory, root, dispatch.groups)?;
        }
        for (resource, address) in job.resources.iter_mut().zip(addresses) {
            resource.bytes = memory.bytes(address, resource.bytes.len())?.to_vec();
        }
        Ok(())
    }
}

impl AmdEmulator {
    pub fn new(settings: &Settings) -> Result<Self> {
        let gpu = settings.gfxip.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        Ok(Self { gpu, wave_size: settings.subgroup_size })
    }

    /// Loads a kernel, and returns it with its root user data.
    fn prepare(&self, kernel: &Kernel<'_>, device: &mut Device<'_>) -> Result<(Shader, Vec<u32>)> {
        let root = device.root(kernel)?;
        let settings = llpc::amdgpu::Settings {
            gpu: self.gpu.name().parse()?,
            wave_size: self.wave_size,
            ..Default::default()
        };
        let mut description = kernel.describe(llpc::Target::Amdgpu(settings), 32..=64)?;
        description.layout = Some(ResourceLayout { root: root.nodes });
        let elf = llpc::compile(&description)?.code;
        Ok((Shader::load(&elf, &mut device.memory)?, root.dwords))
    }
}

/// The root or a descriptor table: its layout and its contents.
#[derive(Default)]
struct Table {
    nodes: Vec<LayoutNode>,
    dwords: Vec<u32>,
}

impl Table {
    fn push(&mut self, content: NodeContent, dwords: &[u32]) {
        let (offset, size) = (self.dwords.len() as u32, dwords.len() as u32);
        self.nodes.push(LayoutNode { offset, size, content });
        self.dwords.extend(dwords);
    }
}

/// A job's resources in device memory.
struct Device<'j> {
    generation: Generation,
    memory: Memory,
    resources: &'j [Resource],
    addresses: Vec<u64>,
}

impl<'j> Device<'j> {
    fn new(generation: Generation, resources: &'j [Resource]) -> Self {
        let mut memory = Memory::default();
        let upload = |resource: &Resource| {
            let mut bytes = resource.bytes.clone();
            // A buffer descriptor covers whole dwords.
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            memory.allocate(Heap::Data, bytes)
        };
        Self { addresses: resources.iter().map(upload).collect(), generation, memory, resources }
    }

    fn root(&mut self, kernel: &Kernel<'_>) -> Result<Table> {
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
        Ok(match kind {
            NodeKind::Buffer => {
                descriptor::buffer(self.generation, address, bytes.try_into()?).to_vec()
            }
            NodeKind::TexelBuffer => {
                let count = (bytes / resource.data_type.size()).try_into()?;
                descriptor::texel_buffer(
                    self.generation,
                    address,
                    count,
                    texels(resource.data_type.format)?,
                )
                .to_vec()
            }
            NodeKind::Image => image(resource, base)?.descriptor(self.generation).to_vec(),
            _ => [&image(resource, base)?.descriptor(self.generation)[..], &sampler].concat(),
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

fn image(resource: &Resource, address: u64) -> Result<Image> {
    let ImageShape { dimensions, extent, samples, levels } =
        resource.image.with_context(|| format!("`{}` is not an image", resource.name))?;
    let kind = match dimensions {
        _ if samples > MAX_SAMPLES => return Err(Unsupported(format!("{samples} samples")).into()),
        _ if levels > 1 => return Err(Unsupported("mip levels".into()).into()),
        _ if samples > 1 => ImageKind::D2Multisample,
        vk::ImageType::TYPE_1D => ImageKind::D1,
        vk::ImageType::TYPE_2D => ImageKind::D2,
        _ => ImageKind::D3,
    };
    let (texels, extent) =
        (texels(resource.data_type.format)?, [extent.width, extent.height, extent.depth]);
    Ok(Image { address, kind, texels, extent, levels: 1, samples })
}

fn sampler(info: &vk::SamplerCreateInfo<'_>) -> Sampler {
    let wrap = |mode| match mode {
        vk::SamplerAddressMode::REPEAT => Wrap::Repeat,
        vk::SamplerAddressMode::MIRRORED_REPEAT => Wrap::MirroredRepeat,
        vk::SamplerAddressMode::CLAMP_TO_EDGE => Wrap::ClampToEdge,
        vk::SamplerAddressMode::CLAMP_TO_BORDER => Wrap::ClampToBorder,
        _ => Wrap::MirrorClampToEdge,
    };
    Sampler {
        wraps: [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(wrap),
        comparison: info.compare_op.as_raw() as u32,
        unnormalized: info.unnormalized_coordinates == vk::TRUE,
        truncate: [info.mag_filter, info.min_filter] == [vk::Filter::NEAREST; 2],
        lod_range: [info.min_lod, info.max_lod],
        lod_bias: info.mip_lod_bias,
        magnify_linearly: info.mag_filter == vk::Filter::LINEAR,
        minify_linearly: info.min_filter == vk::Filter::LINEAR,
        blend_levels: info.mipmap_mode == vk::SamplerMipmapMode::LINEAR,
        // Vulkan lists each colour twice, for floats and for integers.
        border: info.border_color.as_raw() as u32 / 2,
    }
}

/// The hardware's format, from a Vulkan name such as `A2B10G10R10_UNORM_PACK32`.
fn texels(format: vk::Format) -> Result<Texels, Unsupported> {
    let name = format!("{format:?}");
    let translate = || {
        let (channels, rest) = name.split_once('_')?;
        let mut order: Vec<char> = channels.chars().filter(char::is_ascii_alphabetic).collect();
        let mut widths: Vec<u32> =
            channels.split(char::is_alphabetic).flat_map(str::parse).collect();
        if rest.contains("_PACK") {
            order.reverse();
            widths.reverse();
        }
        let numeric = match rest.split('_').next()? {
            "UNORM" => Numeric::Unorm,
            "SNORM" => Numeric::Snorm,
            "UINT" => Numeric::Uint,
            "SINT" => Numeric::Sint,
            "SFLOAT" | "UFLOAT" => Numeric::Float,
            _ => return None,
        };
        if widths == [64] {
            return Format::new(&[32, 32], numeric).map(Texels::integer64);
        }
        let format = Format::new(&widths, numeric)?;
        Some(Texels::ordered(format, &String::from_iter(order)))
    };
    translate().ok_or_else(|| Unsupported(format!("the format {name}")))
}
