//! Test scripts: one model, parsed from AmberScript or VkScript.
//!
//! Names are resolved and values are laid out as bytes while parsing, so every index and range in
//! a [`Script`] is valid.

mod amber;
mod check;
mod data;
mod draw;
mod graphics;
mod image;
mod lines;
mod state;
mod texel;
mod vkscript;

pub use check::{Check, Expectation, Relation, Tolerance};
pub use data::{DataType, Number, Scalar};
pub use draw::Draw;
pub use graphics::{Attribute, ClearValues, ColourTarget, Graphics};
pub use image::{ImageShape, Plane};
pub use texel::{Channel, Encoding, Texels, to_srgb};

use ash::vk;
use lines::Lines;
use std::ops::Range;

/// The most memory that a script may ask for, beyond the values that it lists.
const MAX_BYTES: usize = 256 << 20;

/// What is wrong with a script, and where.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// The fault.
    pub reason: String,
}

/// Parses AmberScript if the text starts with `#!amber`, and VkScript otherwise.
pub fn parse(text: &str) -> Result<Script, ParseError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with("#!amber") {
        amber::parse(text)
    } else {
        vkscript::parse(text)
    }
}

/// The memory that a script has asked for so far.
#[derive(Default)]
struct Budget(usize);

impl Budget {
    fn spend(&mut self, lines: &Lines<'_>, bytes: usize) -> lines::Result<()> {
        self.0 = self.0.saturating_add(bytes);
        let reason = format_args!("the script needs more than {} MiB", MAX_BYTES >> 20);
        lines.require(self.0 <= MAX_BYTES, reason)
    }
}

/// A parsed script. Its parts refer to each other by index.
#[derive(Debug, Clone, Default)]
pub struct Script {
    /// What the device must offer.
    pub requirements: Requirements,
    /// The shaders, as text.
    pub shaders: Vec<Shader>,
    /// The buffers and images, with their first contents.
    pub resources: Vec<Resource>,
    /// The pipelines.
    pub pipelines: Vec<Pipeline>,
    /// What to do, in order.
    pub commands: Vec<Command>,
}

impl Script {
    /// Adds a resource, and gives its index.
    fn add(&mut self, name: &str, data_type: DataType, bytes: Vec<u8>) -> usize {
        self.resources.push(Resource { name: name.into(), data_type, bytes, image: None });
        self.resources.len() - 1
    }

    /// Gives an image another shape, and fills it with zeros.
    fn reshape(
        &mut self,
        lines: &Lines<'_>,
        budget: &mut Budget,
        index: usize,
        shape: ImageShape,
    ) -> lines::Result<()> {
        let resource = &mut self.resources[index];
        shape.check(resource.data_type).or_else(|reason| lines.error(reason))?;
        let size = shape.size(resource.data_type);
        budget.spend(lines, size.saturating_sub(resource.bytes.len()))?;
        (resource.image, resource.bytes) = (Some(shape), vec![0; size]);
        Ok(())
    }
}

/// What a script needs from the device.
#[derive(Debug, Clone, Default)]
pub struct Requirements {
    /// Features and properties by their member's name in Vulkan, such as `shaderInt8`.
    pub features: Vec<String>,
    /// Device extensions.
    pub extensions: Vec<String>,
}

impl Requirements {
    /// Scripts put the name of a structure before a feature's, but the feature's is enough.
    fn add_feature(&mut self, name: &str) {
        self.features.extend(name.rsplit('.').next().map(String::from));
    }

    /// Whether out-of-range accesses must be harmless.
    pub fn robust(&self) -> bool {
        self.features.iter().any(|feature| feature.starts_with("robust"))
    }
}

/// The language of a [`Shader`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// GLSL.
    Glsl,
    /// HLSL.
    Hlsl,
    /// SPIR-V assembly.
    Assembly,
    /// The bytes of a SPIR-V module in hexadecimal.
    Hex,
}

/// The source of a shader.
#[derive(Debug, Clone)]
pub struct Shader {
    /// Its name in the script.
    pub name: String,
    /// Compute, vertex or fragment. A module with entry points of several stages has `ALL`.
    pub stage: vk::ShaderStageFlags,
    /// The language of `text`.
    pub language: Language,
    /// The SPIR-V or Vulkan version that the script asks for, such as `spv1.3`.
    pub environment: Option<String>,
    /// The source.
    pub text: String,
}

impl Shader {
    /// The vertex shader whose position is its first input.
    fn passthrough(name: String) -> Self {
        let text = "#version 450
            layout(location = 0) in vec4 position;
            void main() { gl_Position = position; }";
        let stage = vk::ShaderStageFlags::VERTEX;
        Self { name, stage, language: Language::Glsl, environment: None, text: text.into() }
    }
}

/// A buffer or an image.
#[derive(Debug, Clone)]
pub struct Resource {
    /// Its name in the script.
    pub name: String,
    /// The type of an element or texel. [`DataType::format`] is its Vulkan format.
    pub data_type: DataType,
    /// The contents. [`ImageShape`] has the order of an image's.
    pub bytes: Vec<u8>,
    /// The shape, if it is an image.
    pub image: Option<ImageShape>,
}

/// A shader as a pipeline uses it.
#[derive(Debug, Clone)]
pub struct Stage {
    /// Compute, vertex or fragment.
    pub kind: vk::ShaderStageFlags,
    /// An index into [`Script::shaders`].
    pub shader: usize,
    /// The entry point's name.
    pub entry_point: String,
    /// Values for specialization constants.
    pub specialization: Vec<Constant>,
}

impl Stage {
    /// A stage with nothing specialized.
    pub fn new(kind: vk::ShaderStageFlags, shader: usize, entry_point: &str) -> Self {
        Self { kind, shader, entry_point: entry_point.into(), specialization: Vec::new() }
    }
}

/// Shaders with all that is bound to them.
#[derive(Debug, Clone, Default)]
pub struct Pipeline {
    /// Its name in the script.
    pub name: String,
    /// A compute shader, or a vertex shader and then perhaps a fragment shader.
    pub stages: Vec<Stage>,
    /// The rest of a pipeline that draws.
    pub graphics: Option<Graphics>,
    /// The subgroup size that the shader must see.
    pub subgroup_size: Option<SubgroupSize>,
    /// Whether every subgroup must be full.
    pub full_subgroups: bool,
    /// The descriptors.
    pub bindings: Vec<Binding>,
    /// The resource whose bytes are the push constants.
    pub push_constants: Option<usize>,
    /// Buffers whose 64-bit device addresses go before those bytes.
    pub addresses: Vec<usize>,
}

impl Pipeline {
    /// A compute pipeline of the first shader, with nothing bound.
    pub fn compute(name: &str, entry_point: &str) -> Self {
        let stages = vec![Stage::new(vk::ShaderStageFlags::COMPUTE, 0, entry_point)];
        Self { name: name.into(), stages, ..Self::default() }
    }

    /// Adds a binding, in place of any other with its numbers.
    pub fn bind(&mut self, new: Binding) {
        self.bindings.retain(|old| (old.set, old.binding) != (new.set, new.binding));
        self.bindings.push(new);
    }

    /// Every resource that it reads or writes on the device, perhaps more than once.
    pub fn resources(&self) -> impl Iterator<Item = usize> {
        let descriptors = self.bindings.iter().flat_map(|binding| &binding.descriptors);
        let fixed = self.graphics.iter().flat_map(|graphics| {
            let targets = graphics.targets().map(|(resource, _)| resource);
            targets.chain(graphics.attributes.iter().map(|attribute| attribute.resource))
        });
        descriptors
            .filter_map(|view| view.resource)
            .chain(self.addresses.iter().copied())
            .chain(fixed)
    }

    /// Whether it draws into `resource`, or binds it as an image.
    pub fn takes_as_image(&self, resource: usize) -> bool {
        let images = self.bindings.iter().filter(|binding| binding.image_usage().is_some());
        images.flat_map(|binding| &binding.descriptors).any(|view| view.resource == Some(resource))
            || self.graphics.iter().flat_map(Graphics::targets).any(|(it, _)| it == resource)
    }

    /// Roughly the bytes that a copy takes.
    fn footprint(&self) -> usize {
        let descriptors = self.bindings.iter().map(|binding| size_of_val(&binding.descriptors[..]));
        let stages = (self.stages.iter())
            .map(|stage| size_of_val(&stage.specialization[..]) + stage.entry_point.len());
        let attributes = self.graphics.iter().map(|graphics| size_of_val(&graphics.attributes[..]));
        let rest = size_of::<Self>() + self.name.len() + size_of_val(&self.addresses[..]);
        descriptors.chain(stages).chain(attributes).sum::<usize>() + rest
    }

    /// What is bound at `set` and `binding`.
    pub fn binding(&self, set: u32, binding: u32) -> Option<&Binding> {
        self.bindings.iter().find(|bound| (bound.set, bound.binding) == (set, binding))
    }
}

/// The value of a specialization constant.
#[derive(Debug, Clone, Copy)]
pub struct Constant {
    /// The `SpecId`.
    pub id: u32,
    /// The value's bits, zero-extended.
    pub bits: u64,
    /// The value's size in bytes.
    pub size: usize,
}

/// A required subgroup size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SubgroupSize {
    /// The smallest that the device offers.
    Smallest,
    /// The largest that the device offers.
    Largest,
    /// This many invocations.
    Exactly(u32),
}

/// The descriptors of one binding.
#[derive(Debug, Clone)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// The type of every descriptor.
    pub kind: vk::DescriptorType,
    /// One descriptor for each array element.
    pub descriptors: Vec<Descriptor>,
}

impl Binding {
    /// How it uses its resources, if they are images.
    pub fn image_usage(&self) -> Option<vk::ImageUsageFlags> {
        use vk::DescriptorType as Kind;
        match self.kind {
            Kind::STORAGE_IMAGE => Some(vk::ImageUsageFlags::STORAGE),
            Kind::SAMPLED_IMAGE | Kind::COMBINED_IMAGE_SAMPLER => {
                Some(vk::ImageUsageFlags::SAMPLED)
            }
            _ => None,
        }
    }

    /// Whether its descriptors take a dynamic offset.
    pub fn is_dynamic(&self) -> bool {
        use vk::DescriptorType as Kind;
        matches!(self.kind, Kind::UNIFORM_BUFFER_DYNAMIC | Kind::STORAGE_BUFFER_DYNAMIC)
    }
}

/// A view of a resource, a sampler, or both.
#[derive(Debug, Clone, Default)]
pub struct Descriptor {
    /// An index into [`Script::resources`]. Only a bare sampler has none.
    pub resource: Option<usize>,
    /// The bytes of a buffer that the shader sees, with the dynamic offset already added.
    pub range: Range<usize>,
    /// The part of `range.start` that Vulkan gets as a dynamic offset.
    pub dynamic_offset: u32,
    /// The first mip level of an image that the shader sees.
    pub base_level: u32,
    /// The sampler.
    pub sampler: Option<vk::SamplerCreateInfo<'static>>,
}

/// A step of a script.
#[derive(Debug, Clone)]
pub enum Command {
    /// Runs a pipeline.
    Run(Step),
    /// Fills images.
    Clear {
        /// The resource and mip level of each.
        targets: Vec<(usize, u32)>,
        /// What to fill them with.
        values: ClearValues,
    },
    /// Overwrites part of a resource.
    Write {
        /// An index into [`Script::resources`].
        resource: usize,
        /// The first byte to write.
        offset: usize,
        /// The new contents.
        bytes: Vec<u8>,
    },
    /// Copies a resource over another of the same size.
    Copy {
        /// The source's index.
        from: usize,
        /// The destination's index.
        to: usize,
    },
    /// Checks a resource.
    Expect(Expectation),
    /// Runs other commands several times.
    Repeat {
        /// How often.
        times: u32,
        /// The commands.
        body: Vec<Command>,
    },
}

/// One run of a pipeline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Of a compute pipeline.
    Dispatch(Dispatch),
    /// Of a graphics pipeline.
    Draw(Draw),
}

impl Step {
    /// An index into [`Script::pipelines`], or into the kernels of a job.
    pub fn pipeline(&self) -> usize {
        let (Self::Dispatch(Dispatch { pipeline, .. }) | Self::Draw(Draw { pipeline, .. })) = self;
        *pipeline
    }

    /// The same run of another pipeline.
    pub fn with_pipeline(self, pipeline: usize) -> Self {
        match self {
            Self::Dispatch(dispatch) => Self::Dispatch(Dispatch { pipeline, ..dispatch }),
            Self::Draw(draw) => Self::Draw(Draw { pipeline, ..draw }),
        }
    }

    /// The resource that holds its indices.
    pub fn indices(&self) -> Option<usize> {
        if let Self::Draw(draw) = self { draw.indices } else { None }
    }
}

/// One run of a compute pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dispatch {
    /// An index into [`Script::pipelines`], or into the kernels of a job.
    pub pipeline: usize,
    /// Workgroups along x, y and z.
    pub groups: [u32; 3],
}
