//! Sets the state and the vertex buffers of a draw.

use super::device::Device;
use super::translate::texels;
use crate::executor::Unsupported;
use crate::script::{Attribute, Draw, Graphics};
use amd_emulator::Error;
use amd_emulator::descriptor::{self, Image};
use amd_emulator::graphics::{self, ColourTarget, State, Vertices};
use anyhow::{Context, Result};
use ash::vk::{self, ImageAspectFlags as Aspect};

/// The least that Vulkan lets a device offer.
const MAX_STRIDE: u16 = 2048;

/// All of a pipeline that draws but its shaders and descriptors.
pub struct FixedStages {
    state: State,
    vertex_buffers: Vec<[u32; 4]>,
    assembly: vk::PipelineInputAssemblyStateCreateInfo<'static>,
}

impl FixedStages {
    pub fn new(graphics: &Graphics, device: &Device<'_>) -> Result<Self> {
        if graphics.logic.logic_op_enable != 0 {
            return Err(Unsupported("logic operations".into()).into());
        }
        let mut colours = Vec::new();
        for (location, target) in graphics.colours.iter().enumerate() {
            let Some(target) = target else { continue };
            let image = device
                .image(target.resource)?
                .skip_levels(target.level)
                .context("a target lacks its level")?;
            let resolved = target.resolve.map(|resource| device.image(resource)).transpose()?;
            let (blend, constant) = (graphics.blend, graphics.logic.blend_constants);
            colours.push(ColourTarget { location, image, resolved, blend, constant });
        }
        let plane =
            |aspect| graphics.depth_stencil.map_or(Ok(None), |it| plane(device, it, aspect));
        let state = State {
            extent: [graphics.size.width, graphics.size.height],
            samples: graphics.samples(device.resources),
            viewport: graphics.viewport(),
            rasterization: graphics.raster,
            tests: graphics.tests,
            colours,
            depth: plane(Aspect::DEPTH)?,
            stencil: plane(Aspect::STENCIL)?,
        };
        state.check().map_err(as_skip)?;
        let vertex_buffers = graphics.attributes.iter().map(|it| vertex_buffer(device, it));
        Ok(Self {
            state,
            vertex_buffers: vertex_buffers.collect::<Result<_>>()?,
            assembly: graphics.assembly,
        })
    }

    pub fn draw(
        &self,
        pipeline: &mut graphics::Pipeline,
        device: &mut Device<'_>,
        root: &[u32],
        draw: &Draw,
    ) -> Result<()> {
        let count = draw.vertices.len();
        let indices = draw.indices.map(|resource| indices(device, resource, count)).transpose()?;
        if indices.is_some() && self.assembly.primitive_restart_enable != 0 {
            return Err(Unsupported("primitive restart".into()).into());
        }
        let draw = graphics::Draw {
            state: &self.state,
            root,
            vertex_buffers: &self.vertex_buffers,
            topology: self.assembly.topology,
            vertices: indices.as_deref().map_or(Vertices::Count(count as u32), Vertices::Indices),
            base_vertex: draw.vertices.start,
            instances: draw.instances.len() as u32,
            base_instance: draw.instances.start,
        };
        pipeline.draw(&mut device.memory, &draw).map_err(as_skip)
    }
}

fn as_skip(error: Error) -> anyhow::Error {
    match error {
        Error::State(name) => Unsupported(name).into(),
        other => other.into(),
    }
}

/// The depths or the stencil values of a resource, if it has them.
fn plane(device: &Device<'_>, resource: usize, aspect: Aspect) -> Result<Option<Image>> {
    let mut planes = device.resources[resource].planes();
    let Some(plane) = planes.find(|plane| plane.aspect == aspect) else { return Ok(None) };
    let first = device.image(resource)?;
    let texels =
        if aspect == Aspect::STENCIL { texels(vk::Format::S8_UINT)? } else { first.texels };
    Ok(Some(Image { address: first.address + plane.bytes.start as u64, texels, ..first }))
}

fn vertex_buffer(device: &Device<'_>, attribute: &Attribute) -> Result<[u32; 4]> {
    let Attribute { resource, offset, stride, .. } = *attribute;
    let stride = (u16::try_from(stride).ok().filter(|&stride| stride <= MAX_STRIDE))
        .ok_or_else(|| Unsupported(format!("vertices of {stride} bytes")))?;
    let bytes = u32::try_from(device.resources[resource].bytes.len())?.saturating_sub(offset);
    let address = device.addresses[resource] + u64::from(offset);
    Ok(descriptor::vertex_buffer(device.generation, address, bytes, stride))
}

/// From device memory, since an earlier step may have written them.
fn indices(device: &mut Device<'_>, resource: usize, count: usize) -> Result<Vec<u32>> {
    let size = device.resources[resource].data_type.size();
    let bytes = device.memory.bytes(device.addresses[resource], count * size)?;
    let index =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |index, &byte| index << 8 | u32::from(byte));
    Ok(bytes.chunks_exact(size).map(index).collect())
}
