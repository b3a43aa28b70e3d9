//! A kernel as the compiler takes it.

use super::Kernel;
use crate::script::{Graphics, Resource, Stage};
use anyhow::{Context, Result};
use ash::vk;
use std::ops::RangeInclusive;

impl<'a> Kernel<'a> {
    /// What to give [`llpc::compile`], for a target that has the subgroup sizes `offered`.
    pub fn describe(
        &self,
        target: llpc::Target,
        offered: RangeInclusive<u32>,
    ) -> Result<llpc::ComputePipeline<'a>> {
        let (stage, spirv) = self.stages().next().context("the pipeline has no shader")?;
        let mut description = llpc::ComputePipeline::new(spirv, target);
        description.entry_point = Some(&stage.entry_point);
        description.specialization = specialization(stage);
        self.set_options(&mut description.options, offered)?;
        Ok(description)
    }

    /// What to give [`llpc::compile_graphics`]. Each attribute lies at the start of the binding that
    /// has its number in [`Graphics::attributes`], so its offset is for the buffer's address.
    pub fn describe_graphics(
        &self,
        target: llpc::Target,
        offered: RangeInclusive<u32>,
        resources: &[Resource],
    ) -> Result<llpc::GraphicsPipeline<'a>> {
        let graphics = self.pipeline.graphics.as_ref().context("the pipeline does not draw")?;
        let mut shaders = self.stages().map(|(stage, spirv)| llpc::GraphicsShader {
            entry_point: Some(&stage.entry_point),
            specialization: specialization(stage),
            ..llpc::GraphicsShader::new(spirv)
        });
        let mut description = llpc::GraphicsPipeline::new(target);
        (description.vertex, description.fragment) = (shaders.next(), shaders.next());
        description.state = state(graphics, resources);
        self.set_options(&mut description.options, offered)?;
        Ok(description)
    }

    fn set_options(&self, options: &mut llpc::Options, offered: RangeInclusive<u32>) -> Result<()> {
        options.robust_buffer_access = self.robust;
        options.subgroup_size = self.subgroup_size(offered)?;
        Ok(())
    }
}

fn specialization(stage: &Stage) -> llpc::Specialization {
    stage.specialization.iter().map(|value| (value.id, value.bits)).collect()
}

fn state(graphics: &Graphics, resources: &[Resource]) -> llpc::GraphicsState {
    use vk::{BlendFactor as Factor, PrimitiveTopology as Topology};
    let Graphics { attributes, assembly, raster, blend, .. } = graphics;
    let (bindings, attributes) = ((0..).zip(attributes))
        .map(|(binding, attribute)| {
            let divisor = (attribute.rate == vk::VertexInputRate::INSTANCE).then_some(1);
            let (location, format) = (attribute.location, attribute.format);
            (
                llpc::VertexBinding { binding, stride: attribute.stride, divisor },
                llpc::VertexAttribute { location, binding, format, offset: 0 },
            )
        })
        .unzip();
    let of_alpha = [Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA, Factor::SRC_ALPHA_SATURATE];
    let factors = [blend.src_color_blend_factor, blend.dst_color_blend_factor];
    let is_blended = blend.blend_enable != 0;
    let target = |format| match format {
        vk::Format::UNDEFINED => llpc::ColorTarget::default(),
        _ => llpc::ColorTarget {
            format,
            write_mask: blend.color_write_mask.as_raw() as u8,
            blend: is_blended,
            blend_reads_alpha: is_blended && factors.iter().any(|it| of_alpha.contains(it)),
        },
    };
    llpc::GraphicsState {
        vertex_input: Some(llpc::VertexInput { bindings, attributes }),
        color_targets: Some(graphics.colour_formats(resources).into_iter().map(target).collect()),
        topology: match assembly.topology {
            Topology::POINT_LIST => llpc::Topology::PointList,
            Topology::LINE_LIST => llpc::Topology::LineList,
            Topology::LINE_STRIP => llpc::Topology::LineStrip,
            Topology::TRIANGLE_STRIP => llpc::Topology::TriangleStrip,
            Topology::TRIANGLE_FAN => llpc::Topology::TriangleFan,
            _ => llpc::Topology::TriangleList,
        },
        samples: graphics.samples(resources),
        dual_source_blend: graphics.blends_two_sources(),
        depth_clip: raster.depth_clamp_enable == 0,
        rasterizer_discard: raster.rasterizer_discard_enable != 0,
        ..Default::default()
    }
}
