//! VkScript's vertex data, draws, probes and fixed-function state.

use super::Parser;
use crate::script::draw::{Geometry, topology};
use crate::script::lines::Result;
use crate::script::{
    Attribute, Check, ColourTarget, Command, DataType, Expectation, ImageShape, Number, Pipeline,
    Scalar,
};
use ash::vk;

const GL_TYPES: &[(&str, Scalar)] = &[
    ("byte", Scalar::Signed(1)),
    ("ubyte", Scalar::Unsigned(1)),
    ("short", Scalar::Signed(2)),
    ("ushort", Scalar::Unsigned(2)),
    ("int", Scalar::Signed(4)),
    ("uint", Scalar::Unsigned(4)),
    ("half", Scalar::Float(2)),
    ("float", Scalar::Float(4)),
    ("double", Scalar::Float(8)),
];

/// Reads `R8G8_SNORM` or `float/vec2`.
fn column_type(name: &str) -> Option<DataType> {
    let Some((stored, read)) = name.split_once('/') else { return DataType::of_format(name) };
    let (_, scalar) = GL_TYPES.iter().find(|(name, _)| *name == stored)?;
    let read = super::data_type_named(read).filter(|read| read.columns == 1)?;
    let mut format = format!("{:?}", DataType::new(*scalar, 1, read.rows).vertex_format());
    if matches!(read.scalar, Scalar::Float(_)) {
        format = format.replace("INT", "NORM");
    }
    DataType::of_format(&format)
}

impl Parser<'_> {
    /// Takes a line of `[vertex data]`: first the columns' locations and types, then each vertex.
    pub(super) fn vertex_row(&mut self) -> Result<()> {
        let lines = &mut self.lines;
        let attributes = &mut self.graphics.attributes;
        if attributes.is_empty() {
            while lines.peek().is_some() {
                let (location, data_type) =
                    lines.parsed("a column such as 0/R32G32_SFLOAT", |word| {
                        let (location, name) = word.split_once('/')?;
                        Some((location.parse().ok()?, column_type(name)?))
                    })?;
                let is_new = attributes.iter().all(|other| other.location != location);
                lines.require(is_new, format_args!("location {location} has two columns"))?;
                let resource =
                    self.script.add(&format!("location {location}"), data_type, Vec::new());
                attributes.push(Attribute::new(location, resource, data_type));
            }
            return Ok(());
        }
        for attribute in attributes {
            let column = &mut self.script.resources[attribute.resource];
            let values = (0..column.data_type.rows).map(|_| lines.value(column.data_type.scalar));
            let values = values.collect::<Result<Vec<_>>>()?;
            column.bytes.extend(column.data_type.pack(values.into_iter()));
        }
        Ok(())
    }

    /// Takes a line of `[indices]`.
    pub(super) fn index_row(&mut self) -> Result<()> {
        let data_type = DataType::new(Scalar::Unsigned(4), 1, 1);
        let new = || self.script.add("indices", data_type, Vec::new());
        let resource = *self.indices.get_or_insert_with(new);
        let values = self.lines.values(data_type.scalar)?;
        self.script.resources[resource].bytes.extend(data_type.pack(values.into_iter()));
        Ok(())
    }

    /// The colour target. The targets are made when a command first needs them.
    fn framebuffer(&mut self) -> Result<usize> {
        if let Some(Some(target)) = self.graphics.colours.first() {
            return Ok(target.resource);
        }
        let shape = ImageShape::new(vk::ImageType::TYPE_2D, self.graphics.size.into());
        let mut add = |name, data_type| {
            let resource = self.script.add(name, data_type, Vec::new());
            self.script.reshape(&self.lines, &mut self.budget, resource, shape).map(|()| resource)
        };
        let resource = add("framebuffer", self.colour_type)?;
        self.graphics.depth_stencil = self.depth_type.map(|it| add("depth", it)).transpose()?;
        self.graphics.colours.push(Some(ColourTarget { resource, level: 0, resolve: None }));
        Ok(resource)
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        let (lines, values) = (&mut self.lines, &mut self.clear_values);
        if lines.accept("color") {
            values.colour = lines.floats()?.map(f64::from);
        } else if lines.accept("depth") {
            values.depth = lines.float()?.into();
        } else if lines.accept("stencil") {
            values.stencil = lines.stencil_value()?;
        } else {
            self.framebuffer()?;
            let (targets, values) = (self.graphics.drawn().collect(), self.clear_values);
            self.script.commands.push(Command::Clear { targets, values });
        }
        Ok(())
    }

    pub(super) fn draw(&mut self) -> Result<()> {
        self.framebuffer()?;
        let geometry = match self.lines.choice(&[("rect", true), ("arrays", false)])? {
            true if self.lines.accept("ortho") => {
                Geometry::Rectangle(self.graphics.in_clip_space(self.lines.floats()?))
            }
            true => Geometry::Rectangle(self.lines.floats()?),
            false => self.arrays()?,
        };
        let pipeline = Pipeline {
            name: "graphics".into(),
            graphics: Some(self.graphics.clone()),
            ..self.pipeline_of(vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT)?
        };
        let command = self.script.draw(&self.lines, &mut self.budget, &pipeline, geometry)?;
        self.script.commands.push(command);
        Ok(())
    }

    fn arrays(&mut self) -> Result<Geometry> {
        let lines = &mut self.lines;
        let is_instanced = lines.accept("instanced");
        let is_indexed = lines.accept("indexed");
        let is_instanced = is_instanced || lines.accept("instanced");
        lines.require(!is_indexed || self.indices.is_some(), "there is no [indices] section")?;
        let (topology, first, count) = (topology(lines)?, lines.count()?, lines.count()?);
        let instances = if is_instanced && lines.peek().is_some() { lines.count()? } else { 1 };
        Ok(Geometry::Arrays {
            topology,
            vertices: lines.range(first, count)?,
            instances: 0..instances,
            indices: self.indices.filter(|_| is_indexed),
        })
    }

    /// Takes what follows `probe` or `relative probe`.
    pub(super) fn probe_colour(&mut self, is_relative: bool) -> Result<()> {
        let resource = self.framebuffer()?;
        let vk::Extent2D { width, height } = self.graphics.size;
        let lines = &mut self.lines;
        lines.drop_punctuation();
        let (is_all, is_rectangle) = (lines.accept("all"), lines.accept("rect"));
        let channels = lines.choice(&[("rgb", 3), ("rgba", 4)])?;
        let scale = if is_relative { [width as f32, height as f32] } else { [1.0; 2] };
        let mut pair =
            || lines.floats().map(|[x, y]| [x * scale[0], y * scale[1]].map(|at| at as u32));
        let [left, top] = if is_all { [0; 2] } else { pair()? };
        let [across, down] = match (is_all, is_rectangle) {
            (true, _) => [width, height],
            (_, true) => pair()?,
            _ => [1; 2],
        };
        let check = Check::Colour {
            x: lines.range(left, across)?,
            y: lines.range(top, down)?,
            colour: (0..channels).map(|_| lines.number()).collect::<Result<Vec<Number>>>()?,
            unit: 1.0,
            tolerances: self.tolerances.clone(),
        };
        self.script.commands.push(Command::Expect(Expectation {
            line: lines.number,
            resource,
            check,
        }));
        Ok(())
    }

    /// Takes the value of a member of Vulkan's state, such as `depthTestEnable`.
    pub(super) fn state(&mut self, name: &str) -> Result<()> {
        let lines = &mut self.lines;
        let crate::script::Graphics { assembly, raster, tests, blend, logic, .. } =
            &mut self.graphics;
        match name {
            "primitiveRestartEnable" => assembly.primitive_restart_enable = lines.switch()?.into(),
            // Every draw names its own.
            "topology" => assembly.topology = topology(lines)?,
            "depthClampEnable" => raster.depth_clamp_enable = lines.switch()?.into(),
            "rasterizerDiscardEnable" => raster.rasterizer_discard_enable = lines.switch()?.into(),
            "polygonMode" => raster.polygon_mode = lines.enumerant()?,
            "frontFace" => raster.front_face = lines.enumerant()?,
            "cullMode" => {
                raster.cull_mode = vk::CullModeFlags::from_raw(lines.flags(&[
                    ("VK_CULL_MODE_NONE", 0),
                    ("VK_CULL_MODE_FRONT_BIT", 1),
                    ("VK_CULL_MODE_BACK_BIT", 2),
                    ("VK_CULL_MODE_FRONT_AND_BACK", 3),
                ])?);
            }
            "depthBiasEnable" => raster.depth_bias_enable = lines.switch()?.into(),
            "depthBiasConstantFactor" => raster.depth_bias_constant_factor = lines.float()?,
            "depthBiasClamp" => raster.depth_bias_clamp = lines.float()?,
            "depthBiasSlopeFactor" => raster.depth_bias_slope_factor = lines.float()?,
            "lineWidth" => raster.line_width = lines.float()?,
            "depthTestEnable" => tests.depth_test_enable = lines.switch()?.into(),
            "depthWriteEnable" => tests.depth_write_enable = lines.switch()?.into(),
            "depthCompareOp" => tests.depth_compare_op = lines.enumerant()?,
            "depthBoundsTestEnable" => tests.depth_bounds_test_enable = lines.switch()?.into(),
            "minDepthBounds" => tests.min_depth_bounds = lines.depth()?,
            "maxDepthBounds" => tests.max_depth_bounds = lines.depth()?,
            "stencilTestEnable" => tests.stencil_test_enable = lines.switch()?.into(),
            "logicOpEnable" => logic.logic_op_enable = lines.switch()?.into(),
            "logicOp" => logic.logic_op = lines.enumerant()?,
            "blendEnable" => blend.blend_enable = lines.switch()?.into(),
            "srcColorBlendFactor" => blend.src_color_blend_factor = lines.enumerant()?,
            "dstColorBlendFactor" => blend.dst_color_blend_factor = lines.enumerant()?,
            "srcAlphaBlendFactor" => blend.src_alpha_blend_factor = lines.enumerant()?,
            "dstAlphaBlendFactor" => blend.dst_alpha_blend_factor = lines.enumerant()?,
            "colorBlendOp" => blend.color_blend_op = lines.enumerant()?,
            "alphaBlendOp" => blend.alpha_blend_op = lines.enumerant()?,
            "colorWriteMask" => {
                blend.color_write_mask = vk::ColorComponentFlags::from_raw(lines.flags(&[
                    ("VK_COLOR_COMPONENT_R_BIT", 1),
                    ("VK_COLOR_COMPONENT_G_BIT", 2),
                    ("VK_COLOR_COMPONENT_B_BIT", 4),
                    ("VK_COLOR_COMPONENT_A_BIT", 8),
                ])?);
            }
            _ => match name.split_once('.') {
                Some(("front", setting)) => lines.stencil_setting(setting, [&mut tests.front])?,
                Some(("back", setting)) => lines.stencil_setting(setting, [&mut tests.back])?,
                _ => return lines.error(format_args!("`{name}` is not a command that is run")),
            },
        }
        Ok(())
    }
}
