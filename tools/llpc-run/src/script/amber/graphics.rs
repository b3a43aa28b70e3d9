//! The parts of a `PIPELINE` that only drawing needs.

use super::Parser;
use crate::script::lines::Result;
use crate::script::{Attribute, ColourTarget, DataType, Graphics, ImageShape, Pipeline, Resource};
use ash::vk;

/// More than any device has.
const MAX_COLOUR_TARGETS: u32 = 32;

const RATES: &[(&str, vk::VertexInputRate)] =
    &[("vertex", vk::VertexInputRate::VERTEX), ("instance", vk::VertexInputRate::INSTANCE)];

impl Parser<'_> {
    /// Takes the rest of a line of a pipeline that starts with `keyword`.
    pub(super) fn graphics_setting(
        &mut self,
        keyword: &str,
        graphics: &mut Graphics,
    ) -> Result<()> {
        let lines = &mut self.lines;
        match keyword {
            "FRAMEBUFFER_SIZE" => graphics.size = lines.size()?,
            "POLYGON_MODE" => graphics.raster.polygon_mode = lines.enumerant()?,
            "VIEWPORT" => graphics.own_viewport = Some(self.viewport()?),
            "VERTEX_DATA" => {
                let new = self.attribute()?;
                graphics.attributes.retain(|old| old.location != new.location);
                graphics.attributes.push(new);
            }
            "DEPTH" => self.depth(graphics)?,
            "STENCIL" => self.stencil(&mut graphics.tests)?,
            "BLEND" => self.blend(&mut graphics.blend)?,
            _ => return lines.error(format_args!("`{keyword}` is not run in a pipeline")),
        }
        Ok(())
    }

    fn viewport(&mut self) -> Result<vk::Viewport> {
        let lines = &mut self.lines;
        let [x, y] = lines.floats()?;
        lines.keyword("SIZE")?;
        let [width, height] = lines.floats()?;
        lines.require(width > 0.0, "a viewport must have a width")?;
        let mut viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        while lines.peek().is_some() {
            match lines.choice(&[("MIN_DEPTH", true), ("MAX_DEPTH", false)])? {
                true => viewport.min_depth = lines.depth()?,
                false => viewport.max_depth = lines.depth()?,
            }
        }
        Ok(viewport)
    }

    fn attribute(&mut self) -> Result<Attribute> {
        let lines = &mut self.lines;
        let resource = self.resource_names.find(lines)?;
        let location = lines.count_after("LOCATION")?;
        let Resource { name, data_type, .. } = &self.script.resources[resource];
        let (mut data_type, mut stride) = (*data_type, None);
        let (mut offset, mut rate) = (0, vk::VertexInputRate::VERTEX);
        while let Some(setting) = lines.next_word() {
            match setting {
                "RATE" => rate = lines.choice(RATES)?,
                "FORMAT" => data_type = lines.parsed("a format", DataType::of_format)?,
                "OFFSET" => offset = lines.count()?,
                "STRIDE" => stride = Some(lines.count()?),
                _ => return lines.error(format_args!("`{setting}` is no setting of vertex data")),
            }
        }
        let packed = Attribute::new(location, resource, data_type);
        let has_format = packed.format != vk::Format::UNDEFINED;
        lines.require(has_format, format_args!("`{name}` has no Vulkan format"))?;
        let is_inside = (offset as usize) < self.script.resources[resource].bytes.len();
        lines.require(is_inside, format_args!("the OFFSET is past the end of `{name}`"))?;
        Ok(Attribute { offset, rate, stride: stride.unwrap_or(packed.stride), ..packed })
    }

    fn depth(&mut self, Graphics { tests, raster, .. }: &mut Graphics) -> Result<()> {
        let lines = &mut self.lines;
        while let Some(setting) = lines.next_in_block()? {
            match setting {
                "TEST" => tests.depth_test_enable = lines.switch()?.into(),
                "WRITE" => tests.depth_write_enable = lines.switch()?.into(),
                "COMPARE_OP" => tests.depth_compare_op = lines.enumerant()?,
                "CLAMP" => raster.depth_clamp_enable = lines.switch()?.into(),
                // AmberScript has no way to switch the test of these on.
                "BOUNDS" => {
                    tests.min_depth_bounds = lines.float_after("min")?;
                    tests.max_depth_bounds = lines.float_after("max")?;
                }
                "BIAS" => {
                    raster.depth_bias_enable = vk::TRUE;
                    raster.depth_bias_constant_factor = lines.float_after("constant")?;
                    raster.depth_bias_clamp = lines.float_after("clamp")?;
                    raster.depth_bias_slope_factor = lines.float_after("slope")?;
                }
                _ => return lines.error(format_args!("`{setting}` is no setting of depth")),
            }
        }
        Ok(())
    }

    fn stencil(&mut self, tests: &mut vk::PipelineDepthStencilStateCreateInfo<'_>) -> Result<()> {
        let lines = &mut self.lines;
        let (front, back) = lines.choice(&[
            ("front", (true, false)),
            ("back", (false, true)),
            ("front_and_back", (true, true)),
        ])?;
        while let Some(setting) = lines.next_in_block()? {
            if setting == "TEST" {
                tests.stencil_test_enable = lines.switch()?.into();
                continue;
            }
            let faces = [(front, &mut tests.front), (back, &mut tests.back)];
            let faces = faces.into_iter().filter_map(|(chosen, face)| chosen.then_some(face));
            lines.stencil_setting(setting, faces)?;
        }
        Ok(())
    }

    fn blend(&mut self, blend: &mut vk::PipelineColorBlendAttachmentState) -> Result<()> {
        let lines = &mut self.lines;
        blend.blend_enable = vk::TRUE;
        while let Some(setting) = lines.next_in_block()? {
            match setting {
                "SRC_COLOR_FACTOR" => blend.src_color_blend_factor = lines.enumerant()?,
                "DST_COLOR_FACTOR" => blend.dst_color_blend_factor = lines.enumerant()?,
                "COLOR_OP" => blend.color_blend_op = lines.enumerant()?,
                "SRC_ALPHA_FACTOR" => blend.src_alpha_blend_factor = lines.enumerant()?,
                "DST_ALPHA_FACTOR" => blend.dst_alpha_blend_factor = lines.enumerant()?,
                "ALPHA_OP" => blend.alpha_blend_op = lines.enumerant()?,
                _ => return lines.error(format_args!("`{setting}` is no setting of blending")),
            }
        }
        Ok(())
    }

    /// Takes what follows `AS` if that makes `resource` a target, and says whether it does.
    pub(super) fn target(&mut self, resource: usize, pipeline: &mut Pipeline) -> Result<bool> {
        let lines = &mut self.lines;
        let Some(role @ ("color" | "depth_stencil" | "resolve")) = lines.peek() else {
            return Ok(false);
        };
        lines.next_word();
        let Some(graphics) = &mut pipeline.graphics else {
            return lines.error("a compute pipeline has no targets");
        };
        let Resource { name, data_type, .. } = &self.script.resources[resource];
        let is_colour = data_type.aspects() == vk::ImageAspectFlags::COLOR;
        let suits =
            data_type.format != vk::Format::UNDEFINED && is_colour != (role == "depth_stencil");
        lines.require(suits, format_args!("`{name}` has no format for a {role} target"))?;
        match role {
            "color" => {
                let location = lines.count_after("LOCATION")?;
                lines.require(location < MAX_COLOUR_TARGETS, "the LOCATION is too high")?;
                let level = lines.optional_count("BASE_MIP_LEVEL")?.unwrap_or(0);
                graphics.colours.resize(graphics.colours.len().max(location as usize + 1), None);
                graphics.colours[location as usize] =
                    Some(ColourTarget { resource, level, resolve: None });
            }
            "depth_stencil" => graphics.depth_stencil = Some(resource),
            _ => self.resolves.push(resource),
        }
        Ok(true)
    }

    /// At the end of a pipeline, pairs its targets with those they resolve into, and sizes all.
    pub(super) fn settle_targets(&mut self, graphics: &mut Graphics) -> Result<()> {
        if graphics.colours.is_empty() {
            let resource = self.script.add("framebuffer", DataType::default_target(), Vec::new());
            graphics.colours.push(Some(ColourTarget { resource, level: 0, resolve: None }));
        }
        let resources = &self.script.resources;
        let samples = |resource: usize| resources[resource].image.map_or(1, |shape| shape.samples);
        let mut sources =
            graphics.colours.iter_mut().flatten().filter(|target| samples(target.resource) > 1);
        for resolve in std::mem::take(&mut self.resolves) {
            let format = |resource: usize| resources[resource].data_type.format;
            let suits = |source: &&mut ColourTarget| {
                format(source.resource) == format(resolve) && samples(resolve) == 1
            };
            let Some(source) = sources.next().filter(suits) else {
                let name = &resources[resolve].name;
                return self.lines.error(format_args!("no target can be resolved into `{name}`"));
            };
            source.resolve = Some(resolve);
        }
        let agree = graphics.drawn().all(|(at, _)| samples(at) == graphics.samples(resources));
        self.lines.require(agree, "the targets differ in their SAMPLES")?;
        let targets: Vec<_> = graphics.targets().collect();
        for (index, &(resource, level)) in targets.iter().enumerate() {
            let name = &self.script.resources[resource].name;
            let is_new = !targets[..index].contains(&(resource, level));
            self.lines.require(is_new, format_args!("`{name}` is a target twice"))?;
            self.fit_target(resource, level, graphics.size)?;
        }
        Ok(())
    }

    /// The first pipeline that draws into an image gives it its size.
    fn fit_target(&mut self, index: usize, level: u32, size: vk::Extent2D) -> Result<()> {
        let Resource { name, image, .. } = &self.script.resources[index];
        let old = image.unwrap_or(ImageShape::new(vk::ImageType::TYPE_2D, Default::default()));
        self.lines.require(level < old.levels, format_args!("`{name}` has no level {level}"))?;
        let is_flat = old.dimensions == vk::ImageType::TYPE_2D;
        self.lines.require(is_flat, format_args!("`{name}` is not DIM_2D, as a target must be"))?;
        let mut planes = self.script.resources[index].planes();
        let is_first = self.sized_targets.insert(index);
        if planes.any(|plane| plane.level == level && plane.extent == size.into()) {
            return Ok(());
        }
        self.lines
            .require(is_first, format_args!("`{name}` has another FRAMEBUFFER_SIZE elsewhere"))?;
        let first_level = |length: u32| length.saturating_mul(1 << level);
        let (width, height) = (first_level(size.width), first_level(size.height));
        let shape = ImageShape { extent: vk::Extent3D { width, height, depth: 1 }, ..old };
        self.script.reshape(&self.lines, &mut self.budget, index, shape)
    }
}
