//! A pipeline around shaders that come without one, from what they declare.

use crate::kernel::Kernel;
use ash::vk;
use llpc::{GraphicsState, Number, Reflection, ResourceKind, ResourceLayout};
use llpc_run::executor;
use llpc_run::script::{
    Attribute, Binding, ColourTarget, DataType, Descriptor, Graphics, Pipeline, Resource, Scalar,
    Stage, SubgroupSize,
};

/// Enough to compile with, but not to run.
pub struct Inferred {
    pipeline: Pipeline,
    push_bytes: u32,
    /// The images that a graphics pipeline draws into.
    pub targets: Vec<Resource>,
}

impl Inferred {
    /// `stages` are a compute shader, which gets subgroups of that size, or a vertex and a fragment
    /// shader.
    pub fn new(kernel: &Kernel, subgroup: u32, stages: &[Reflection]) -> Self {
        let mut pipeline = Pipeline::compute(&kernel.name(), &stages[0].entry_point);
        let mut targets = Vec::new();
        if let [vertex, fragment] = stages {
            let stage = |kind, of: &Reflection| Stage {
                kind,
                entry_point: of.entry_point.clone(),
                ..pipeline.stages[0].clone()
            };
            pipeline.stages = vec![
                stage(vk::ShaderStageFlags::VERTEX, vertex),
                stage(vk::ShaderStageFlags::FRAGMENT, fragment),
            ];
            pipeline.graphics = Some(graphics(vertex, fragment, &mut targets));
        } else {
            pipeline.subgroup_size = Some(SubgroupSize::Exactly(subgroup));
        }
        for resource in stages.iter().flat_map(|stage| &stage.resources) {
            pipeline.bind(empty_binding(resource));
        }
        let blocks = stages.iter().filter_map(|stage| stage.push_constants.as_ref());
        let push_bytes = blocks.map(|block| block.size.next_multiple_of(4)).max().unwrap_or(0);
        Self { pipeline, push_bytes, targets }
    }

    pub fn describe<'a>(&'a self, kernel: &'a Kernel) -> executor::Kernel<'a> {
        let (modules, push_constants) = (kernel.modules(), vec![0; self.push_bytes as usize]);
        executor::Kernel { modules, pipeline: &self.pipeline, push_constants, robust: false }
    }
}

/// Triangles, a buffer for each vertex input, a depth buffer, and 8 bits for each channel of colour.
fn graphics(vertex: &Reflection, fragment: &Reflection, targets: &mut Vec<Resource>) -> Graphics {
    let mut add = |format| {
        let data_type =
            DataType::of_format(format).unwrap_or(DataType::new(Scalar::Float(4), 1, 4));
        targets.push(Resource { name: String::new(), data_type, bytes: Vec::new(), image: None });
        targets.len() - 1
    };
    let mut graphics = Graphics { depth_stencil: Some(add("D32_SFLOAT")), ..Graphics::default() };
    graphics.assembly.topology = vk::PrimitiveTopology::TRIANGLE_LIST;
    for output in fragment.graphics.iter().flat_map(|interface| &interface.outputs) {
        let resource = add(match output.number {
            Number::Float => "R8G8B8A8_UNORM",
            Number::Signed => "R8G8B8A8_SINT",
            Number::Unsigned => "R8G8B8A8_UINT",
        });
        let location = output.location as usize;
        graphics.colours.resize(graphics.colours.len().max(location + 1), None);
        graphics.colours[location] = Some(ColourTarget { resource, level: 0, resolve: None });
    }
    let input = GraphicsState::default().vertex_input_for(vertex);
    for (attribute, binding) in input.attributes.iter().zip(&input.bindings) {
        let (location, format, rate) =
            (attribute.location, attribute.format, vk::VertexInputRate::VERTEX);
        let stride = binding.stride;
        graphics.attributes.push(Attribute {
            location,
            resource: 0,
            format,
            offset: 0,
            stride,
            rate,
        });
    }
    graphics
}

fn empty_binding(resource: &llpc::Resource) -> Binding {
    use vk::DescriptorType as Kind;
    let kind = match resource.kind {
        ResourceKind::UniformBuffer => Kind::UNIFORM_BUFFER,
        ResourceKind::StorageBuffer => Kind::STORAGE_BUFFER,
        ResourceKind::Sampler => Kind::SAMPLER,
        ResourceKind::SampledImage => Kind::SAMPLED_IMAGE,
        ResourceKind::CombinedImageSampler => Kind::COMBINED_IMAGE_SAMPLER,
        ResourceKind::StorageImage => Kind::STORAGE_IMAGE,
        ResourceKind::UniformTexelBuffer => Kind::UNIFORM_TEXEL_BUFFER,
        ResourceKind::StorageTexelBuffer => Kind::STORAGE_TEXEL_BUFFER,
    };
    let count = resource.count.unwrap_or(ResourceLayout::RUNTIME_ARRAY_LENGTH);
    let descriptors = vec![Descriptor::default(); count as usize];
    Binding { set: resource.set, binding: resource.binding, kind, descriptors }
}
