//! Blits, as dispatches of a shader of the driver's own. So they work on any device, and convert
//! and filter texels exactly as shaders do.

use crate::command::{ImageCorner, Recorder};
use crate::descriptor::{Binding, Descriptor, DescriptorSet, Position, SetLayout};
use crate::device::Description;
use crate::error::{Error, Result};
use crate::image::View;
use crate::instance::LogicalDevice;
use crate::pipeline::{Pipeline, Request};
use crate::sync::lock;
use ash::vk::{self, DescriptorType as Type, Format};
use bytemuck::{Pod, Zeroable};
use llpc::abi::{Numeric, TexelFormat};
use llpc::{ComputePipeline, Options};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// `blit.comp`.
const SPIRV: &[u8] = include_bytes!("blit.spv");
const WORKGROUP: [u32; 3] = [16, 4, 1];
/// The types of its two bindings.
const BINDINGS: [Type; 2] = [Type::COMBINED_IMAGE_SAMPLER, Type::STORAGE_IMAGE];

/// The shader's specialization constants, in order.
type Switches = [u32; 4];

/// The first of them.
enum Kind {
    Nearest,
    Linear,
    Integer,
}

/// The pipelines that a device's blits have needed.
#[derive(Default)]
pub struct Pipelines(Mutex<FxHashMap<Switches, Arc<Pipeline>>>);

/// A box between two opposite corners, in either order along each axis.
pub struct End {
    pub corner: ImageCorner,
    pub opposite: [u32; 3],
}

/// The shader's push constants.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Region {
    first: [u32; 4],
    end: [u32; 4],
    origin: [f32; 4],
    step: [f32; 4],
    source_size: [f32; 4],
}

pub fn record(
    device: &LogicalDevice,
    recorder: &mut Recorder,
    [from, into]: [End; 2],
    filter: vk::Filter,
) -> Result {
    let (source, target) = (&from.corner.image, &into.corner.image);
    let formats = [source.format, target.format].map(depth_as_bits);
    let texel = TexelFormat::of(formats[1]).filter(|it| it.numeric != Numeric::SharedExponent);
    let texel = texel.ok_or_else(|| Error::usage(format!("a blit to {:?}", target.format)))?;
    let kind = match filter {
        _ if texel.is_integer() => Kind::Integer,
        vk::Filter::LINEAR => Kind::Linear,
        _ => Kind::Nearest,
    };
    let is_srgb = texel.numeric == Numeric::Srgb;
    let switches = [kind as u32, source.is_3d.into(), target.is_3d.into(), is_srgb.into()];
    let pipeline = pipeline(device, switches)?;
    let stored = if is_srgb { without_curve(texel) } else { formats[1] };
    let region = Region::new(&from, &into);
    let count = [0, 1, 2].map(|at| (region.end[at] - region.first[at]).div_ceil(WORKGROUP[at]));
    let sampler = device.device.create_sampler(&clamping_linear_sampler())?;
    let sampler = recorder.keep(View(sampler));
    for (read, written) in from.corner.layers.clone().zip(into.corner.layers.clone()) {
        let read = recorder.keep(layer_view(&from.corner, read, formats[0])?);
        let written = recorder.keep(layer_view(&into.corner, written, stored)?);
        let set = describe([read, written], sampler)?;
        recorder.dispatch_aside(pipeline.clone(), set, bytemuck::bytes_of(&region), count)?;
    }
    Ok(())
}

impl Region {
    fn new(from: &End, into: &End) -> Self {
        let (mut region, source) = (Self::zeroed(), &from.corner);
        for axis in 0..3 {
            let mut read = [source.offset[axis], from.opposite[axis]].map(f64::from);
            let written = [into.corner.offset[axis], into.opposite[axis]];
            if written[0] > written[1] {
                read.reverse();
            }
            let size = into.corner.image.extent(into.corner.level)[axis];
            region.first[axis] = written[0].min(written[1]).min(size);
            region.end[axis] = written[0].max(written[1]).min(size);
            region.origin[axis] = read[0] as f32;
            region.step[axis] =
                ((read[1] - read[0]) / f64::from(written[0].abs_diff(written[1]))) as f32;
            region.source_size[axis] = source.image.extent(source.level)[axis] as f32;
        }
        region
    }
}

/// Depth is blitted only to its own format, with no filter.
fn depth_as_bits(format: Format) -> Format {
    match format {
        Format::D16_UNORM => Format::R16_UINT,
        Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => Format::R32_UINT,
        _ => format,
    }
}

/// The format through which a shader writes the codes of an sRGB format.
fn without_curve(srgb: TexelFormat) -> Format {
    let plain = Some(TexelFormat { numeric: Numeric::Unorm, ..srgb });
    TexelFormat::all().find(|&format| TexelFormat::of(format) == plain).unwrap_or_default()
}

fn clamping_linear_sampler() -> vk::SamplerCreateInfo<'static> {
    let (linear, clamp) = (vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let info = vk::SamplerCreateInfo::default().mag_filter(linear).min_filter(linear);
    info.address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp)
}

fn layer_view(
    ImageCorner { image, level, .. }: &ImageCorner,
    layer: u32,
    format: Format,
) -> Result<View> {
    let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let range = range.base_mip_level(*level).level_count(1).base_array_layer(layer).layer_count(1);
    let kind = if image.is_3d { vk::ImageViewType::TYPE_3D } else { vk::ImageViewType::TYPE_2D };
    let info = vk::ImageViewCreateInfo::default().view_type(kind).format(format);
    Ok(View(image.on_device.create_view(&info.subresource_range(range))?))
}

fn describe(views: [Description; 2], sampler: Description) -> Result<DescriptorSet> {
    let binding = |(number, kind)| Binding {
        number,
        kind,
        count: 1,
        is_variable: false,
        immutable_samplers: Vec::new(),
    };
    let layout = SetLayout::new((0..).zip(BINDINGS).map(binding).collect());
    let set = DescriptorSet::new(Arc::new(layout), 0)?;
    for ((binding, kind), view) in (0..).zip(BINDINGS).zip(views) {
        set.write(Position { binding, element: 0 }, kind, 1, |_, _| Descriptor::Image {
            view,
            sampler,
        });
    }
    Ok(set)
}

fn pipeline(device: &LogicalDevice, switches: Switches) -> Result<Arc<Pipeline>> {
    let mut pipelines = lock(&device.blit_pipelines.0);
    if let Some(pipeline) = pipelines.get(&switches) {
        return Ok(pipeline.clone());
    }
    let mut options = Options::default();
    let target = device.device.target(&mut options);
    let specialization = (0..).zip(switches.map(u64::from)).collect();
    let description =
        ComputePipeline { specialization, options, ..ComputePipeline::new(SPIRV, target) };
    let request = Request { description, flags: Default::default(), is_batched: false };
    Ok(pipelines.entry(switches).or_insert(request.create(device, None)?).clone())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_module_is_what_the_source_gives() {
        crate::pipeline::assert_is_compiled_from(super::SPIRV, include_str!("blit.comp"));
    }
}
