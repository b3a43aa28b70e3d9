//! `PIPELINE` and what it attaches and binds.

use super::{Parser, STAGES};
use crate::script::lines::Result;
use crate::script::{
    Binding, Constant, Descriptor, Graphics, Pipeline, Scalar, Stage, SubgroupSize,
};
use ash::vk::{self, DescriptorType as Kind};

/// What a buffer can be bound as. `None` is the push constants.
const USES: &[(&str, Option<Kind>)] = &[
    ("uniform", Some(Kind::UNIFORM_BUFFER)),
    ("storage", Some(Kind::STORAGE_BUFFER)),
    ("uniform_dynamic", Some(Kind::UNIFORM_BUFFER_DYNAMIC)),
    ("storage_dynamic", Some(Kind::STORAGE_BUFFER_DYNAMIC)),
    ("uniform_texel_buffer", Some(Kind::UNIFORM_TEXEL_BUFFER)),
    ("storage_texel_buffer", Some(Kind::STORAGE_TEXEL_BUFFER)),
    ("storage_image", Some(Kind::STORAGE_IMAGE)),
    ("sampled_image", Some(Kind::SAMPLED_IMAGE)),
    ("combined_image_sampler", Some(Kind::COMBINED_IMAGE_SAMPLER)),
    ("push_constant", None),
];

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Result<()> {
        let draws = self.lines.choice(&[("compute", false), ("graphics", true)])?;
        let name = self.pipeline_names.define(&mut self.lines, self.script.pipelines.len())?;
        let graphics = draws.then(Graphics::default);
        self.pipeline_body(Pipeline { name, graphics, ..Pipeline::default() })
    }

    pub(super) fn derived_pipeline(&mut self) -> Result<()> {
        let index = self.script.pipelines.len();
        let name = self.pipeline_names.define(&mut self.lines, index)?;
        self.lines.keyword("FROM")?;
        let parent = self.pipeline_names.find(&mut self.lines)?;
        if let Some(&indices) = self.indices.get(&parent) {
            self.indices.insert(index, indices);
        }
        let Some(parent) = self.script.pipelines.get(parent) else {
            return self.lines.error("a pipeline cannot derive from itself");
        };
        self.budget.spend(&self.lines, parent.footprint())?;
        self.pipeline_body(Pipeline { name, ..parent.clone() })
    }

    fn pipeline_body(&mut self, mut pipeline: Pipeline) -> Result<()> {
        while let Some(keyword) = self.lines.next_in_block()? {
            match (keyword, &mut pipeline.graphics) {
                ("ATTACH", _) => self.attach(&mut pipeline)?,
                ("BIND", _) => self.bind(&mut pipeline)?,
                ("SUBGROUP", _) => self.subgroup(&mut pipeline)?,
                ("INDEX_DATA", Some(_)) => {
                    let resource = self.resource_names.find(&mut self.lines)?;
                    self.indices.insert(self.script.pipelines.len(), resource);
                }
                (_, Some(graphics)) => self.graphics_setting(keyword, graphics)?,
                // Scripts write it in compute pipelines too, where it means nothing.
                ("FRAMEBUFFER_SIZE", None) => drop(self.lines.size()?),
                _ => {
                    let reason = format_args!("`{keyword}` is not run in a compute pipeline");
                    return self.lines.error(reason);
                }
            }
        }
        self.lines.require(!pipeline.stages.is_empty(), "the pipeline attaches no shader")?;
        if let Some(graphics) = &mut pipeline.graphics {
            let has_vertex_shader = pipeline.stages[0].kind == vk::ShaderStageFlags::VERTEX;
            self.lines.require(has_vertex_shader, "the pipeline attaches no vertex shader")?;
            self.settle_targets(graphics)?;
        }
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    fn attach(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let lines = &mut self.lines;
        let shader = self.shader_names.find(lines)?;
        let own = self.script.shaders[shader].stage;
        let kind = if lines.accept("TYPE") { lines.choice(STAGES)? } else { own };
        lines.require(kind != vk::ShaderStageFlags::ALL, "a `multi` shader needs a TYPE")?;
        lines.require(own.contains(kind), "the shader is of another TYPE")?;
        let suits = pipeline.graphics.is_none() == (kind == vk::ShaderStageFlags::COMPUTE);
        lines.require(suits, "the shader is for another kind of pipeline")?;
        let entry_point = if lines.accept("ENTRY_POINT") { lines.name()? } else { "main" };
        let mut stage = Stage::new(kind, shader, entry_point);
        while lines.accept("SPECIALIZE") {
            let id = lines.count()?;
            lines.keyword("AS")?;
            let scalar = lines.parsed("a scalar type", Scalar::parse)?;
            let (bits, size) = (lines.value(scalar)?, scalar.size());
            stage.specialization.push(Constant { id, bits, size });
        }
        pipeline.stages.retain(|other| other.kind != kind);
        pipeline.stages.push(stage);
        pipeline.stages.sort_by_key(|stage| stage.kind);
        Ok(())
    }

    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let lines = &mut self.lines;
        self.shader_names.find(lines)?;
        while let Some(setting) = lines.next_in_block()? {
            match setting {
                "FULLY_POPULATED" => pipeline.full_subgroups = lines.switch()?,
                // Allowing the size to vary does not oblige it to.
                "VARYING_SIZE" => drop(lines.switch()?),
                "REQUIRED_SIZE" => {
                    let size = lines.parsed("MIN, MAX or a power of two", |word| match word {
                        "MIN" => Some(SubgroupSize::Smallest),
                        "MAX" => Some(SubgroupSize::Largest),
                        _ => (word.parse().ok())
                            .filter(|size: &u32| size.is_power_of_two())
                            .map(SubgroupSize::Exactly),
                    })?;
                    pipeline.subgroup_size = Some(size);
                }
                _ => return lines.error(format_args!("`{setting}` is no setting of subgroups")),
            }
        }
        Ok(())
    }

    fn bind(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let (of_samplers, is_array) = self.lines.choice(&[
            ("BUFFER", (false, false)),
            ("BUFFER_ARRAY", (false, true)),
            ("SAMPLER", (true, false)),
            ("SAMPLER_ARRAY", (true, true)),
        ])?;
        let mut descriptors = vec![self.descriptor(of_samplers)?];
        while is_array && !matches!(self.lines.peek(), Some("AS" | "DESCRIPTOR_SET")) {
            descriptors.push(self.descriptor(of_samplers)?);
        }
        let kind = if of_samplers {
            Some(Kind::SAMPLER)
        } else {
            self.lines.keyword("AS")?;
            // Our own addition to the language, which has no other way to supply an address.
            if self.lines.accept("device_address") {
                pipeline.addresses.extend(descriptors.iter().filter_map(|view| view.resource));
                return Ok(());
            }
            if let [Descriptor { resource: Some(resource), .. }] = descriptors[..]
                && self.target(resource, pipeline)?
            {
                return Ok(());
            }
            self.lines.choice(USES)?
        };
        let Some(kind) = kind else {
            pipeline.push_constants = descriptors[0].resource;
            return Ok(());
        };
        if kind == Kind::COMBINED_IMAGE_SAMPLER {
            self.lines.keyword("SAMPLER")?;
            let sampler = self.descriptor(true)?.sampler;
            descriptors.iter_mut().for_each(|descriptor| descriptor.sampler = sampler);
        }
        let set = self.lines.count_after("DESCRIPTOR_SET")?;
        let binding = self.lines.count_after("BINDING")?;
        let mut binding = Binding { set, binding, kind, descriptors };
        self.ranges(&mut binding)?;
        pipeline.bind(binding);
        Ok(())
    }

    fn descriptor(&mut self, is_sampler: bool) -> Result<Descriptor> {
        let mut descriptor = Descriptor::default();
        if is_sampler {
            descriptor.sampler = Some(self.samplers[self.sampler_names.find(&mut self.lines)?]);
        } else {
            descriptor.resource = Some(self.resource_names.find(&mut self.lines)?);
        }
        Ok(descriptor)
    }

    /// One value for each of `count` descriptors if `keyword` follows, else none. -1 is `None`.
    fn value_each(&mut self, keyword: &str, count: usize) -> Result<Vec<Option<u32>>> {
        let lines = &mut self.lines;
        if !lines.accept(keyword) {
            return Ok(vec![None; count]);
        }
        (0..count).map(|_| (!lines.accept("-1")).then(|| lines.count()).transpose()).collect()
    }

    /// Settles which bytes each descriptor sees, and checks that its resource suits it.
    fn ranges(&mut self, binding: &mut Binding) -> Result<()> {
        let count = binding.descriptors.len();
        let base_level = self.lines.optional_count("BASE_MIP_LEVEL")?.unwrap_or(0);
        let dynamic = self.value_each("OFFSET", count)?;
        let offsets = self.value_each("DESCRIPTOR_OFFSET", count)?;
        let lengths = self.value_each("DESCRIPTOR_RANGE", count)?;
        let allowed = binding.is_dynamic() || dynamic.iter().all(Option::is_none);
        self.lines.require(allowed, "only a dynamic buffer takes an OFFSET")?;
        for (index, descriptor) in binding.descriptors.iter_mut().enumerate() {
            let Some(resource) = descriptor.resource else { continue };
            let resource = &self.script.resources[resource];
            descriptor.dynamic_offset = dynamic[index].unwrap_or(0);
            let start = descriptor.dynamic_offset as usize + offsets[index].unwrap_or(0) as usize;
            let end = lengths[index].map_or(resource.bytes.len(), |length| start + length as usize);
            // `check_sizes` settles the end, as a target may not have its size yet.
            descriptor.range = start..lengths[index].map_or(usize::MAX, |_| end);
            descriptor.base_level = base_level;

            let is_texels = resource.data_type.format != vk::Format::UNDEFINED;
            let fault = match binding.kind {
                _ if start >= end || end > resource.bytes.len() => "does not have the bound range",
                _ if base_level >= resource.image.map_or(1, |shape| shape.levels) => {
                    "does not have that mip level"
                }
                Kind::STORAGE_IMAGE | Kind::SAMPLED_IMAGE | Kind::COMBINED_IMAGE_SAMPLER
                    if !is_texels || resource.image.is_none() =>
                {
                    "is not an image with a Vulkan format"
                }
                Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER if !is_texels => {
                    "has no Vulkan format"
                }
                _ => continue,
            };
            return self.lines.error(format_args!("`{}` {fault}", resource.name));
        }
        Ok(())
    }
}
