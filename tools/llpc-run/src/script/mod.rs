//! Test scripts: one model, parsed from AmberScript or VkScript.
//!
//! Names are resolved and values are laid out as bytes while parsing, so every index and range in
//! a [`Script`] is valid.

mod amber;
mod data;
mod lines;
mod vkscript;

pub use data::{DataType, Number, Scalar};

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

/// The source of a compute shader.
#[derive(Debug, Clone)]
pub struct Shader {
    /// Its name in the script.
    pub name: String,
    /// The language of `text`.
    pub language: Language,
    /// The SPIR-V or Vulkan version that the script asks for, such as `spv1.3`.
    pub environment: Option<String>,
    /// The source.
    pub text: String,
}

/// A buffer or an image.
#[derive(Debug, Clone)]
pub struct Resource {
    /// Its name in the script.
    pub name: String,
    /// The type of an element or texel. [`DataType::format`] is its Vulkan format.
    pub data_type: DataType,
    /// The contents. An image's are tightly packed: samples, then x, then y, then z.
    pub bytes: Vec<u8>,
    /// The shape, if it is an image.
    pub image: Option<ImageShape>,
}

/// The shape of an image, which has one mip level and one layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageShape {
    /// 1D, 2D or 3D.
    pub dimensions: vk::ImageType,
    /// Width, height and depth, each at least 1.
    pub extent: vk::Extent3D,
    /// Samples in each texel.
    pub samples: u32,
}

/// A shader with all that is bound to it.
#[derive(Debug, Clone, Default)]
pub struct Pipeline {
    /// Its name in the script.
    pub name: String,
    /// An index into [`Script::shaders`].
    pub shader: usize,
    /// The entry point's name.
    pub entry_point: String,
    /// Values for specialization constants.
    pub specialization: Vec<Constant>,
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
    /// Adds a binding, in place of any other with its numbers.
    pub fn bind(&mut self, new: Binding) {
        self.bindings.retain(|old| (old.set, old.binding) != (new.set, new.binding));
        self.bindings.push(new);
    }

    /// Every resource that the shader can reach, perhaps more than once.
    pub fn resources(&self) -> impl Iterator<Item = usize> {
        let descriptors = self.bindings.iter().flat_map(|binding| &binding.descriptors);
        descriptors.filter_map(|view| view.resource).chain(self.addresses.iter().copied())
    }

    /// Roughly the bytes that a copy takes.
    fn footprint(&self) -> usize {
        let descriptors = self.bindings.iter().map(|binding| size_of_val(&binding.descriptors[..]));
        let lists = size_of_val(&self.specialization[..]) + size_of_val(&self.addresses[..]);
        descriptors.sum::<usize>() + lists + self.entry_point.len()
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
    /// The sampler.
    pub sampler: Option<vk::SamplerCreateInfo<'static>>,
}

/// A step of a script.
#[derive(Debug, Clone)]
pub enum Command {
    /// Runs a pipeline.
    Run(Dispatch),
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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dispatch {
    /// An index into [`Script::pipelines`], or into the kernels of a job.
    pub pipeline: usize,
    /// Workgroups along x, y and z.
    pub groups: [u32; 3],
}

/// A check of a resource's contents.
#[derive(Debug, Clone)]
pub struct Expectation {
    /// The line of the script that states it.
    pub line: usize,
    /// An index into [`Script::resources`].
    pub resource: usize,
    /// What must hold.
    pub check: Check,
}

/// What must hold for a resource.
#[derive(Debug, Clone)]
pub enum Check {
    /// Consecutive values compare with these.
    Values {
        /// The byte at which the first value lies.
        offset: usize,
        /// How the values lie in memory.
        data_type: DataType,
        /// How each actual value must relate to its expected one.
        relation: Relation,
        /// The expected values.
        values: Vec<Number>,
    },
    /// Every texel of a rectangle has one colour.
    Colour {
        /// The rectangle's columns.
        x: Range<u32>,
        /// The rectangle's rows.
        y: Range<u32>,
        /// Red, green, blue and perhaps alpha, from 0 to 255.
        colour: Vec<Number>,
        /// How far each channel may be off.
        tolerances: Vec<Tolerance>,
    },
    /// It has the same bytes as another resource.
    SameAs(usize),
    /// Its root mean square difference from another resource is at most a limit.
    CloseTo(usize, f64),
}

impl Check {
    /// Takes the rest of the line as expected values, which Amber keeps in at least 32 bits.
    fn parse_values(
        lines: &mut Lines<'_>,
        offset: usize,
        data_type: DataType,
        relation: Relation,
    ) -> lines::Result<Self> {
        let scalar = match data_type.scalar {
            Scalar::Float(size) => Scalar::Float(size.max(4)),
            integer => integer,
        };
        let values = lines.values(scalar)?.into_iter().map(|bits| scalar.decode(bits)).collect();
        Ok(Self::Values { offset, data_type, relation, values })
    }
}

/// How an actual value must relate to an expected one.
#[derive(Debug, Clone, PartialEq)]
pub enum Relation {
    /// Equal, within one tolerance, or one for each component, if there are any.
    Equal(Vec<Tolerance>),
    /// Different.
    NotEqual,
    /// Less.
    Less,
    /// Less or equal.
    LessOrEqual,
    /// Greater.
    Greater,
    /// Greater or equal.
    GreaterOrEqual,
}

/// How far a value may be from the expected one.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Tolerance {
    /// By this much.
    Absolute(f64),
    /// By this percentage of the expected value.
    Percent(f64),
}

impl std::str::FromStr for Tolerance {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_suffix('%') {
            Some(percentage) => percentage.parse().map(Self::Percent),
            None => text.parse().map(Self::Absolute),
        }
    }
}

impl Tolerance {
    /// Whether `actual` is close enough. Any NaN matches any other.
    pub fn admits(self, actual: Number, expected: Number) -> bool {
        let distance = match (actual, expected) {
            (Number::Integer(actual), Number::Integer(expected)) => {
                actual.abs_diff(expected) as f64
            }
            _ => (actual.as_f64() - expected.as_f64()).abs(),
        };
        let limit = match self {
            Self::Absolute(limit) => limit,
            Self::Percent(percentage) => percentage / 100.0 * expected.as_f64().abs(),
        };
        actual == expected
            || (distance.is_finite() && distance <= limit)
            || (actual.as_f64().is_nan() && expected.as_f64().is_nan())
    }
}
