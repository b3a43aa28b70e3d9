//! Images for tests: short ways to fill them, read them back and run a shader on them.

use crate::harness::{Gpu, STORAGE, binding, glsl, write};
use ash::vk::{self, DescriptorType as Kind};

pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
pub const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

/// A 2D image, or a 3D one if it has depth.
pub fn describe(
    format: vk::Format,
    [width, height, depth]: [u32; 3],
    levels: u32,
    layers: u32,
) -> vk::ImageCreateInfo<'static> {
    vk::ImageCreateInfo::default()
        .image_type(if depth > 1 { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
        .format(format)
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(levels)
        .array_layers(layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE)
}

/// The same for an image that shaders only sample, as programs have their assets.
pub fn asset(info: vk::ImageCreateInfo<'static>) -> vk::ImageCreateInfo<'static> {
    use vk::ImageUsageFlags as Usage;
    info.usage(Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
}

/// It has one filter within levels and between them, and reaches all levels.
pub fn sampler(filter: vk::Filter) -> vk::SamplerCreateInfo<'static> {
    let mipmaps = vk::SamplerMipmapMode::from_raw(filter.as_raw());
    vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .mipmap_mode(mipmaps)
        .max_lod(vk::LOD_CLAMP_NONE)
}

pub struct Image<'a> {
    gpu: &'a Gpu,
    pub handle: vk::Image,
    info: vk::ImageCreateInfo<'static>,
}

impl<'a> Image<'a> {
    pub fn new(gpu: &'a Gpu, info: vk::ImageCreateInfo<'static>) -> Self {
        unsafe {
            let handle = gpu.create_image(&info, None).unwrap();
            let allocation = vk::MemoryAllocateInfo::default()
                .allocation_size(gpu.get_image_memory_requirements(handle).size);
            gpu.bind_image_memory(handle, gpu.allocate_memory(&allocation, None).unwrap(), 0)
                .unwrap();
            Self { gpu, handle, info }
        }
    }

    /// A GPU's new memory may hold anything.
    pub fn zeroed(self) -> Self {
        let (gpu, zeros) = (self.gpu, vk::ClearColorValue::default());
        gpu.run(|commands| unsafe {
            gpu.cmd_clear_color_image(commands, self.handle, GENERAL, &zeros, &[WHOLE])
        });
        self
    }

    /// All layers of a level, tightly packed.
    pub fn level(&self, level: u32) -> vk::BufferImageCopy {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        let [width, height, depth] = [width, height, depth].map(|size| (size >> level).max(1));
        let layers = vk::ImageSubresourceLayers::default()
            .mip_level(level)
            .layer_count(self.info.array_layers);
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D {
            width,
            height,
            depth,
        })
    }

    pub fn upload(&self, region: vk::BufferImageCopy, words: &[u32]) {
        let (gpu, buffer) = (self.gpu, self.gpu.buffer(words));
        gpu.run(|commands| unsafe {
            gpu.cmd_copy_buffer_to_image(commands, buffer.handle, self.handle, GENERAL, &[region])
        });
    }

    pub fn download(&self, region: vk::BufferImageCopy, words: usize) -> Vec<u32> {
        let (gpu, buffer) = (self.gpu, self.gpu.buffer(&vec![0; words]));
        gpu.run(|commands| unsafe {
            gpu.cmd_copy_image_to_buffer(commands, self.handle, GENERAL, buffer.handle, &[region])
        });
        buffer.read()
    }

    /// Sets each float texel from its column, row, slice or layer, and level.
    pub fn paint<const N: usize>(self, color: impl Fn([f32; 4]) -> [f32; N]) -> Self {
        for level in 0..self.info.mip_levels {
            let region = self.level(level);
            let vk::Extent3D { width, height, depth } = region.image_extent;
            let position =
                |index| [index % width, index / width % height, index / width / height, level];
            let texels = (0..width * height * depth * self.info.array_layers).map(position);
            let words: Vec<_> = texels
                .flat_map(|at| color(at.map(|index| index as f32)))
                .map(f32::to_bits)
                .collect();
            self.upload(region, &words);
        }
        self
    }

    /// A 2D view.
    pub fn view(&self) -> vk::ImageView {
        let info = self.view_info(vk::ImageViewType::TYPE_2D);
        unsafe { self.gpu.create_image_view(&info, None) }.unwrap()
    }

    pub fn view_info(&self, kind: vk::ImageViewType) -> vk::ImageViewCreateInfo<'static> {
        vk::ImageViewCreateInfo::default()
            .image(self.handle)
            .view_type(kind)
            .format(self.info.format)
            .subresource_range(WHOLE)
    }
}

/// A view, as GLSL's `declaration` of `image` at binding 1, with a sampler unless it is for
/// storage.
pub struct Probe<'a> {
    pub declaration: &'a str,
    pub view: Option<vk::ImageViewCreateInfo<'a>>,
    pub sampler: Option<vk::SamplerCreateInfo<'a>>,
}

impl Probe<'_> {
    /// Evaluates `vec4` expressions in order, each after its statements, which end with a
    /// semicolon. `zero` hides constants from the compiler.
    pub fn evaluate(&self, gpu: &Gpu, expressions: &[impl AsRef<str>]) -> Vec<[f32; 4]> {
        let statements = expressions.iter().enumerate().map(|(index, text)| {
            let (before, value) = text.as_ref().rsplit_once(';').unwrap_or(("", text.as_ref()));
            format!("{before}; results[{index}] = vec4({value});\n")
        });
        let source = format!(
            "layout(binding = 0) buffer Results {{ vec4 results[]; }};
            layout(binding = 1) {} image;
            void main() {{ int zero = int(gl_LocalInvocationIndex + gl_WorkGroupID.x); {} }}",
            self.declaration,
            statements.collect::<String>()
        );
        let kind =
            if self.sampler.is_some() { Kind::COMBINED_IMAGE_SAMPLER } else { Kind::STORAGE_IMAGE };
        let bindings = [binding(0, STORAGE, 1), binding(1, kind, 1)];
        let flags = [Default::default(), vk::DescriptorBindingFlags::UPDATE_AFTER_BIND];
        let program = gpu.flagged_program(&glsl(&source), &bindings, &flags);
        let results = gpu.buffer(&vec![u32::MAX; 4 * expressions.len()]);
        let set = gpu.set(&program, &[&results]);
        // The image is named last, so nothing about it may be settled while recording.
        let commands = gpu.record(|commands| unsafe {
            gpu.bind(commands, &program, set, &[]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        unsafe {
            let image_view = self
                .view
                .map(|info| gpu.create_image_view(&info, None).unwrap())
                .unwrap_or_default();
            let sampler = self
                .sampler
                .map(|info| gpu.create_sampler(&info, None).unwrap())
                .unwrap_or_default();
            let descriptor =
                [vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL }];
            gpu.update_descriptor_sets(&[write(set, 1, kind).image_info(&descriptor)], &[]);
        }
        gpu.finish(gpu.submit(commands));
        bytemuck::pod_collect_to_vec(&results.read())
    }

    #[track_caller]
    pub fn check(&self, gpu: &Gpu, cases: &[(&str, [f32; 4])]) {
        let expressions: Vec<_> = cases.iter().map(|case| case.0).collect();
        for ((text, expected), actual) in cases.iter().zip(self.evaluate(gpu, &expressions)) {
            let close = expected
                .iter()
                .zip(actual)
                .all(|(expected, actual)| (expected - actual).abs() < 2e-3);
            assert!(close, "{text} is {actual:?}, not {expected:?}");
        }
    }
}
