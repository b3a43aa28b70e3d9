//! Graphics and window-system calls. They exist because programs look them up, and they all fail.

use super::entry::{entry_points, succeed};
use super::ffi::Out;
use super::handle::null_handles;
use crate::command::CommandBuffer;
use crate::error::{Error, Result};
use ash::vk;

entry_points! {
    PFN_vkCmdBeginRenderPass(commands, _, _) => refuse_command,
    PFN_vkCmdBeginRenderPass2(commands, _, _) => refuse_command,
    PFN_vkCmdBeginRendering(commands, _) => refuse_command,
    PFN_vkCmdBindIndexBuffer(commands, _, _, _) => refuse_command,
    PFN_vkCmdBindIndexBuffer2KHR(commands, _, _, _, _) => refuse_command,
    PFN_vkCmdBindVertexBuffers(commands, _, _, _, _) => refuse_command,
    PFN_vkCmdBindVertexBuffers2(commands, _, _, _, _, _, _) => refuse_command,
    PFN_vkCmdClearAttachments(commands, _, _, _, _) => refuse_command,
    PFN_vkCmdClearDepthStencilImage(commands, _, _, _, _, _) => refuse_command,
    PFN_vkCmdDraw(commands, _, _, _, _) => refuse_command,
    PFN_vkCmdDrawIndexed(commands, _, _, _, _, _) => refuse_command,
    PFN_vkCmdDrawIndexedIndirect(commands, _, _, _, _) => refuse_command,
    PFN_vkCmdDrawIndexedIndirectCount(commands, _, _, _, _, _, _) => refuse_command,
    PFN_vkCmdDrawIndirect(commands, _, _, _, _) => refuse_command,
    PFN_vkCmdDrawIndirectCount(commands, _, _, _, _, _, _) => refuse_command,
    PFN_vkCmdEndRenderPass(commands) => refuse_command,
    PFN_vkCmdEndRenderPass2(commands, _) => refuse_command,
    PFN_vkCmdEndRendering(commands) => refuse_command,
    PFN_vkCmdNextSubpass(commands, _) => refuse_command,
    PFN_vkCmdNextSubpass2(commands, _, _) => refuse_command,
    PFN_vkCmdResolveImage(commands, _, _, _, _, _, _) => refuse_command,
    PFN_vkCmdResolveImage2(commands, _) => refuse_command,
    PFN_vkCmdSetBlendConstants(commands, _) => refuse_command,
    PFN_vkCmdSetCullMode(commands, _) => refuse_command,
    PFN_vkCmdSetDepthBias(commands, _, _, _) => refuse_command,
    PFN_vkCmdSetDepthBiasEnable(commands, _) => refuse_command,
    PFN_vkCmdSetDepthBounds(commands, _, _) => refuse_command,
    PFN_vkCmdSetDepthBoundsTestEnable(commands, _) => refuse_command,
    PFN_vkCmdSetDepthCompareOp(commands, _) => refuse_command,
    PFN_vkCmdSetDepthTestEnable(commands, _) => refuse_command,
    PFN_vkCmdSetDepthWriteEnable(commands, _) => refuse_command,
    PFN_vkCmdSetFrontFace(commands, _) => refuse_command,
    PFN_vkCmdSetLineWidth(commands, _) => refuse_command,
    PFN_vkCmdSetPrimitiveRestartEnable(commands, _) => refuse_command,
    PFN_vkCmdSetPrimitiveTopology(commands, _) => refuse_command,
    PFN_vkCmdSetRasterizerDiscardEnable(commands, _) => refuse_command,
    PFN_vkCmdSetScissor(commands, _, _, _) => refuse_command,
    PFN_vkCmdSetScissorWithCount(commands, _, _) => refuse_command,
    PFN_vkCmdSetStencilCompareMask(commands, _, _) => refuse_command,
    PFN_vkCmdSetStencilOp(commands, _, _, _, _, _) => refuse_command,
    PFN_vkCmdSetStencilReference(commands, _, _) => refuse_command,
    PFN_vkCmdSetStencilTestEnable(commands, _) => refuse_command,
    PFN_vkCmdSetStencilWriteMask(commands, _, _) => refuse_command,
    PFN_vkCmdSetViewport(commands, _, _, _) => refuse_command,
    PFN_vkCmdSetViewportWithCount(commands, _, _) => refuse_command,
    PFN_vkCreateFramebuffer(_, _, _, out) => refuse_object::<vk::Framebuffer>,
    PFN_vkCreateRenderPass(_, _, _, out) => refuse_object::<vk::RenderPass>,
    PFN_vkCreateRenderPass2(_, _, _, out) => refuse_object::<vk::RenderPass>,
    PFN_vkCreateSamplerYcbcrConversion(_, _, _, out) => refuse_object::<vk::SamplerYcbcrConversion>,
    PFN_vkCreateSwapchainKHR(_, _, _, out) => refuse_object::<vk::SwapchainKHR>,
    PFN_vkAcquireNextImageKHR(_, _, _, _, _, _) => refuse,
    PFN_vkAcquireNextImage2KHR(_, _, _) => refuse,
    PFN_vkGetDeviceGroupPresentCapabilitiesKHR(_, _) => refuse,
    PFN_vkGetDeviceGroupSurfacePresentModesKHR(_, _, _) => refuse,
    PFN_vkGetPhysicalDevicePresentRectanglesKHR(_, _, _, _) => refuse,
    PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR(_, _, _) => refuse,
    PFN_vkGetPhysicalDeviceSurfaceFormatsKHR(_, _, _, _) => refuse,
    PFN_vkGetPhysicalDeviceSurfacePresentModesKHR(_, _, _, _) => refuse,
    PFN_vkGetRenderAreaGranularity(_, _, _) => refuse,
    PFN_vkGetRenderingAreaGranularityKHR(_, _, _) => refuse,
    PFN_vkGetSwapchainImagesKHR(_, _, _, _) => refuse,
    PFN_vkQueueBindSparse(_, _, _, _) => refuse,
    PFN_vkQueuePresentKHR(_, _) => refuse,
    PFN_vkDestroyFramebuffer(_, _, _) => succeed,
    PFN_vkDestroyRenderPass(_, _, _) => succeed,
    PFN_vkDestroySamplerYcbcrConversion(_, _, _) => succeed,
    PFN_vkDestroySwapchainKHR(_, _, _) => succeed,
    PFN_vkCreateGraphicsPipelines(_, _, count, _, _, out) => refuse_pipelines,
    PFN_vkGetPhysicalDeviceSurfaceSupportKHR(_, _, _, out) => surface_support,
    PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR(_, _, _, _) => presentation_support,
}

fn refuse() -> Result {
    Err(Error::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, "this driver has no graphics"))
}

fn refuse_command(commands: &CommandBuffer) -> Result {
    commands.record(|_| refuse())
}

fn refuse_object<H: vk::Handle>(out: Out<'_, H>) -> Result {
    out.set(H::from_raw(0));
    refuse()
}

unsafe fn refuse_pipelines(count: u32, out: *mut vk::Pipeline) -> Result {
    null_handles(out, count);
    refuse()
}

fn surface_support(out: Out<'_, vk::Bool32>) {
    out.set(vk::FALSE);
}

fn presentation_support() -> bool {
    false
}

/// The least graphics limits, which Vulkan asks of every device, even one with no graphics queue.
pub fn least_limits() -> vk::PhysicalDeviceLimits {
    let samples = vk::SampleCountFlags::TYPE_1 | vk::SampleCountFlags::TYPE_4;
    vk::PhysicalDeviceLimits {
        max_per_stage_descriptor_input_attachments: 8,
        max_descriptor_set_input_attachments: 8,
        max_vertex_input_attributes: 16,
        max_vertex_input_bindings: 16,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 128,
        max_fragment_input_components: 128,
        max_fragment_output_attachments: 8,
        max_fragment_combined_output_resources: super::properties::MAX_DESCRIPTORS,
        sub_pixel_precision_bits: 4,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: 1,
        min_interpolation_offset: -0.5,
        max_interpolation_offset: 0.4375,
        sub_pixel_interpolation_offset_bits: 4,
        max_viewports: 1,
        max_viewport_dimensions: [16384; 2],
        viewport_bounds_range: [-32768.0, 32767.0],
        max_framebuffer_width: 16384,
        max_framebuffer_height: 16384,
        max_framebuffer_layers: 256,
        framebuffer_color_sample_counts: samples,
        framebuffer_depth_sample_counts: samples,
        framebuffer_stencil_sample_counts: samples,
        framebuffer_no_attachments_sample_counts: samples,
        max_color_attachments: 8,
        max_sample_mask_words: 1,
        point_size_range: [1.0; 2],
        line_width_range: [1.0; 2],
        ..Default::default()
    }
}
