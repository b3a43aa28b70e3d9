//! Graphics pipelines, and their draws, each in a render pass of its own.

use super::resources::Resources;
use super::{BoundPipeline, Scope};
use crate::executor::{Kernel, Unsupported};
use crate::script::{Draw, Graphics, Resource, Texels};
use anyhow::{Result, ensure};
use ash::prelude::VkResult;
use ash::vk;

/// Names what the device lacks for this state. Its targets are checked as they are made.
pub fn check_support(scope: &Scope<'_>, graphics: &Graphics, resources: &[Resource]) -> Result<()> {
    use vk::{FormatFeatureFlags as Can, PrimitiveTopology as Topology};
    let adapter = &scope.device.adapter;
    let Graphics { raster, assembly, tests, blend, logic, .. } = graphics;
    let is_list = [Topology::POINT_LIST, Topology::LINE_LIST, Topology::TRIANGLE_LIST]
        .contains(&assembly.topology);
    for (is_used, feature) in [
        (raster.polygon_mode != vk::PolygonMode::FILL, "fillModeNonSolid"),
        (raster.line_width != 1.0, "wideLines"),
        (raster.depth_clamp_enable != 0, "depthClamp"),
        (raster.depth_bias_clamp != 0.0, "depthBiasClamp"),
        (tests.depth_bounds_test_enable != 0, "depthBounds"),
        (logic.logic_op_enable != 0, "logicOp"),
        (graphics.blends_two_sources(), "dualSrcBlend"),
        (is_list && assembly.primitive_restart_enable != 0, "primitiveTopologyListRestart"),
    ] {
        ensure!(!is_used || adapter.has_feature(feature), Unsupported(feature.into()));
    }
    let limits = &adapter.properties.limits;
    let count = graphics.colours.len() as u32;
    ensure!(count <= limits.max_color_attachments, Unsupported(format!("{count} colour targets")));
    for attribute in &graphics.attributes {
        let can = adapter.format_properties(attribute.format).buffer_features;
        ensure!(
            can.contains(Can::VERTEX_BUFFER),
            Unsupported(format!("vertices of {:?}", attribute.format))
        );
        let fits = attribute.location < limits.max_vertex_input_attributes
            && attribute.stride <= limits.max_vertex_input_binding_stride;
        ensure!(fits, Unsupported("a higher vertex location or stride".into()));
    }
    for target in graphics.colours.iter().flatten().filter(|_| blend.blend_enable != 0) {
        let format = resources[target.resource].data_type.format;
        let can = adapter.format_properties(format).optimal_tiling_features;
        ensure!(
            can.contains(Can::COLOR_ATTACHMENT_BLEND),
            Unsupported(format!("blending of {format:?}"))
        );
    }
    Ok(())
}

/// Completes `info`, which has the stages and the layout, and creates the pipeline.
pub fn create_pipeline(
    scope: &Scope<'_>,
    info: vk::GraphicsPipelineCreateInfo<'_>,
    graphics: &Graphics,
    resources: &[Resource],
) -> VkResult<vk::Pipeline> {
    let (bindings, attributes): (Vec<_>, Vec<_>) = ((0..).zip(&graphics.attributes))
        .map(|(binding, attribute)| {
            let crate::script::Attribute { location, format, stride, rate, .. } = *attribute;
            (
                vk::VertexInputBindingDescription { binding, stride, input_rate: rate },
                vk::VertexInputAttributeDescription { location, binding, format, offset: 0 },
            )
        })
        .unzip();
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let (viewports, scissors) = ([graphics.viewport()], [graphics.size.into()]);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let samples = vk::SampleCountFlags::from_raw(graphics.samples(resources));
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
    let blends = vec![graphics.blend; graphics.colours.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo { ..graphics.logic }.attachments(&blends);
    let formats = graphics.colour_formats(resources);
    let depth_stencil = graphics.depth_stencil.map(|index| resources[index].data_type);
    let format_with = |aspect| {
        depth_stencil
            .filter(|it| it.aspects().contains(aspect))
            .map(|it| it.format)
            .unwrap_or_default()
    };
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&formats)
        .depth_attachment_format(format_with(vk::ImageAspectFlags::DEPTH))
        .stencil_attachment_format(format_with(vk::ImageAspectFlags::STENCIL));
    let info = info
        .vertex_input_state(&input)
        .input_assembly_state(&graphics.assembly)
        .viewport_state(&viewport)
        .rasterization_state(&graphics.raster)
        .multisample_state(&multisample)
        .depth_stencil_state(&graphics.tests)
        .color_blend_state(&blend)
        .push_next(&mut rendering);
    // SAFETY: `info` borrows all that it points to.
    let created = unsafe {
        scope.device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
    };
    created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
}

impl BoundPipeline<'_> {
    /// Records one draw of `kernel`, from which this pipeline was made.
    pub(super) fn draw(
        &self,
        commands: vk::CommandBuffer,
        kernel: &Kernel<'_>,
        draw: &Draw,
        resources: &Resources<'_>,
    ) -> Result<()> {
        let Some(graphics) = &kernel.pipeline.graphics else {
            anyhow::bail!("`{}` is no graphics pipeline", kernel.pipeline.name);
        };
        // The defaults load and store the contents.
        let unused = vk::RenderingAttachmentInfo::default().image_layout(vk::ImageLayout::GENERAL);
        let mut colours = vec![unused; graphics.colours.len()];
        for (attachment, target) in colours.iter_mut().zip(&graphics.colours) {
            let Some(target) = target else { continue };
            attachment.image_view = resources.target_view(target.resource, target.level)?;
            let Some(resolve) = target.resolve else { continue };
            attachment.resolve_image_view = resources.target_view(resolve, 0)?;
            attachment.resolve_image_layout = vk::ImageLayout::GENERAL;
            attachment.resolve_mode = match Texels::of(resources.get(resolve).data_type.format) {
                Some(texels) if texels.is_integer() => vk::ResolveModeFlags::SAMPLE_ZERO,
                _ => vk::ResolveModeFlags::AVERAGE,
            };
        }
        let [mut depth, mut stencil] = [unused; 2];
        if let Some(index) = graphics.depth_stencil {
            let (view, aspects) =
                (resources.target_view(index, 0)?, resources.get(index).data_type.aspects());
            let view_with =
                |aspect| if aspects.contains(aspect) { view } else { Default::default() };
            depth.image_view = view_with(vk::ImageAspectFlags::DEPTH);
            stencil.image_view = view_with(vk::ImageAspectFlags::STENCIL);
        }
        let rendering = vk::RenderingInfo::default()
            .render_area(graphics.size.into())
            .layer_count(1)
            .color_attachments(&colours)
            .depth_attachment(&depth)
            .stencil_attachment(&stencil);
        let indices = draw.indices.map(|index| resources.index_buffer(index)).transpose()?;
        let (vertices, instances) = (draw.vertices.len() as u32, draw.instances.len() as u32);
        let (first, first_instance, device) =
            (draw.vertices.start, draw.instances.start, self.device);
        self.bind(commands);
        // SAFETY: `commands` is recording, the pipeline was made for these targets and inputs, and
        // the parser has checked the ranges.
        unsafe {
            for (binding, attribute) in (0..).zip(&graphics.attributes) {
                let buffer = resources.get(attribute.resource).buffer.raw;
                device.cmd_bind_vertex_buffers(
                    commands,
                    binding,
                    &[buffer],
                    &[attribute.offset.into()],
                );
            }
            device.cmd_begin_rendering(commands, &rendering);
            if let Some((buffer, index_type)) = indices {
                device.cmd_bind_index_buffer(commands, buffer, 0, index_type);
                device.cmd_draw_indexed(
                    commands,
                    vertices,
                    instances,
                    0,
                    first as i32,
                    first_instance,
                );
            } else {
                device.cmd_draw(commands, vertices, instances, first, first_instance);
            }
            device.cmd_end_rendering(commands);
        }
        Ok(())
    }
}
