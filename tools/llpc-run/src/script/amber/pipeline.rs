//! `PIPELINE` and what it attaches and binds.

use super::Parser;
use crate::script::lines::Result;
use crate::script::{Binding, Constant, Descriptor, Pipeline, Scalar, SubgroupSize};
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

const SWITCH: &[(&str, bool)] = &[("on", true), ("off", false)];

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Result<()> {
        self.compute_stage()?;
        let name = self.pipeline_names.define(&mut self.lines)?;
        self.pipeline_body(Pipeline { name, ..Pipeline::default() })
    }

    pub(super) fn derived_pipeline(&mut self) -> Result<()> {
        let name = self.pipeline_names.define(&mut self.lines)?;
        self.lines.keyword("FROM")?;
        let Some(parent) = self.script.pipelines.get(self.pipeline_names.find(&mut self.lines)?)
        else {
            return self.lines.error("a pipeline cannot derive from itself");
        };
        self.budget.spend(&self.lines, parent.footprint())?;
        self.pipeline_body(Pipeline { name, ..parent.clone() })
    }

    fn pipeline_body(&mut self, mut pipeline: Pipeline) -> Result<()> {
        while let Some(keyword) = self.lines.next_in_block()? {
            match keyword {
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline)?,
                "SUBGROUP" => self.subgroup(&mut pipeline)?,
                _ => return self.lines.error(format_args!("`{keyword}` is not run in a pipeline")),
            }
        }
        self.lines.require(!pipeline.entry_point.is_empty(), "the pipeline attaches no shader")?;
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    fn attach(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        pipeline.shader = self.shader_names.find(&mut self.lines)?;
        if self.lines.accept("TYPE") {
            self.compute_stage()?;
        }
        let lines = &mut self.lines;
        pipeline.entry_point =
            if lines.accept("ENTRY_POINT") { lines.name()? } else { "main" }.into();
        pipeline.specialization.clear();
        while lines.accept("SPECIALIZE") {
            let id = lines.count()?;
            lines.keyword("AS")?;
            let scalar = lines.parsed("a scalar type", Scalar::parse)?;
            pipeline.specialization.push(Constant {
                id,
                bits: lines.value(scalar)?,
                size: scalar.size(),
            });
        }
        Ok(())
    }

    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let lines = &mut self.lines;
        self.shader_names.find(lines)?;
        while let Some(setting) = lines.next_in_block()? {
            match setting {
                "FULLY_POPULATED" => pipeline.full_subgroups = lines.choice(SWITCH)?,
                // Allowing the size to vary does not oblige it to.
                "VARYING_SIZE" => drop(lines.choice(SWITCH)?),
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
            descriptor.range = start..end;

            let is_texels = resource.data_type.format != vk::Format::UNDEFINED;
            let fault = match binding.kind {
                _ if start >= end || end > resource.bytes.len() => "does not have the bound range",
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
