//! The runner's pipeline and buffers for a kernel, as its launch header declares them.

use crate::kernel::Kernel;
use crate::launch::{Image, Launch};
use ash::vk;
use llpc_run::executor;
use llpc_run::script::{Binding, DataType, Descriptor, ImageShape, Pipeline, Resource, Scalar};

/// A kernel's bindings, and its buffers before a dispatch.
pub fn pipeline_and_buffers(kernel: &Kernel, launch: &Launch) -> (Pipeline, Vec<Resource>) {
    let bindings = launch.buffers.iter().enumerate().map(|(index, buffer)| {
        let sampler = buffer.image.and_then(|image| image.filter).map(clamping_sampler);
        let kind = match (buffer.image, sampler) {
            (None, _) => vk::DescriptorType::STORAGE_BUFFER,
            (_, None) => vk::DescriptorType::STORAGE_IMAGE,
            _ => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        };
        let (resource, range) = (Some(index), 0..buffer.size());
        let descriptors = vec![Descriptor { resource, range, sampler, ..Default::default() }];
        Binding { set: 0, binding: buffer.binding, kind, descriptors }
    });
    let pipeline =
        Pipeline { bindings: bindings.collect(), ..Pipeline::compute(&kernel.name(), "main") };
    let buffers = launch.buffers.iter().map(|buffer| Resource {
        name: String::new(),
        data_type: (buffer.image.and_then(|image| DataType::of_format(image.format)))
            .unwrap_or(DataType::new(Scalar::Unsigned(4), 1, 1)),
        bytes: buffer.initial_bytes(),
        image: buffer.image.map(|Image { size: [width, height], .. }| {
            ImageShape::new(vk::ImageType::TYPE_2D, vk::Extent3D { width, height, depth: 1 })
        }),
    });
    (pipeline, buffers.collect())
}

fn clamping_sampler(filter: vk::Filter) -> vk::SamplerCreateInfo<'static> {
    let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
    info.address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp)
}

pub fn describe<'a>(
    spirv: &'a [u8],
    pipeline: &'a Pipeline,
    pushed: &[u8],
) -> executor::Kernel<'a> {
    executor::Kernel {
        modules: vec![spirv],
        pipeline,
        push_constants: pushed.to_vec(),
        robust: false,
    }
}
