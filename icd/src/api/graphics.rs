//! Graphics and window-system calls. They exist because programs look them up, and they all fail.

use super::entry::{entry_points, succeed};
use super::ffi::{Handle, Out, Unused};
use crate::command::CommandBuffer;
use crate::error::{Error, Result};
use ash::vk;

entry_points! {
    vkCmdBeginRenderPass(1) => refuse_command,
    vkCmdBeginRenderPass2(1) => refuse_command,
    vkCmdBeginRendering(1) => refuse_command,
    vkCmdBindIndexBuffer(1) => refuse_command,
    vkCmdBindVertexBuffers(1) => refuse_command,
    vkCmdBindVertexBuffers2(1) => refuse_command,
    vkCmdBlitImage(1) => refuse_command,
    vkCmdBlitImage2(1) => refuse_command,
    vkCmdClearAttachments(1) => refuse_command,
    vkCmdClearDepthStencilImage(1) => refuse_command,
    vkCmdDraw(1) => refuse_command,
    vkCmdDrawIndexed(1) => refuse_command,
    vkCmdDrawIndexedIndirect(1) => refuse_command,
    vkCmdDrawIndexedIndirectCount(1) => refuse_command,
    vkCmdDrawIndirect(1) => refuse_command,
    vkCmdDrawIndirectCount(1) => refuse_command,
    vkCmdEndRenderPass(1) => refuse_command,
    vkCmdEndRenderPass2(1) => refuse_command,
    vkCmdEndRendering(1) => refuse_command,
    vkCmdNextSubpass(1) => refuse_command,
    vkCmdNextSubpass2(1) => refuse_command,
    vkCmdResolveImage(1) => refuse_command,
    vkCmdResolveImage2(1) => refuse_command,
    vkCmdSetBlendConstants(1) => refuse_command,
    vkCmdSetCullMode(1) => refuse_command,
    vkCmdSetDepthBias(1) => refuse_command,
    vkCmdSetDepthBiasEnable(1) => refuse_command,
    vkCmdSetDepthBounds(1) => refuse_command,
    vkCmdSetDepthBoundsTestEnable(1) => refuse_command,
    vkCmdSetDepthCompareOp(1) => refuse_command,
    vkCmdSetDepthTestEnable(1) => refuse_command,
    vkCmdSetDepthWriteEnable(1) => refuse_command,
    vkCmdSetFrontFace(1) => refuse_command,
    vkCmdSetLineWidth(1) => refuse_command,
    vkCmdSetPrimitiveRestartEnable(1) => refuse_command,
    vkCmdSetPrimitiveTopology(1) => refuse_command,
    vkCmdSetRasterizerDiscardEnable(1) => refuse_command,
    vkCmdSetScissor(1) => refuse_command,
    vkCmdSetScissorWithCount(1) => refuse_command,
    vkCmdSetStencilCompareMask(1) => refuse_command,
    vkCmdSetStencilOp(1) => refuse_command,
    vkCmdSetStencilReference(1) => refuse_command,
    vkCmdSetStencilTestEnable(1) => refuse_command,
    vkCmdSetStencilWriteMask(1) => refuse_command,
    vkCmdSetViewport(1) => refuse_command,
    vkCmdSetViewportWithCount(1) => refuse_command,
    vkCreateFramebuffer(4) => refuse_object,
    vkCreateRenderPass(4) => refuse_object,
    vkCreateRenderPass2(4) => refuse_object,
    vkCreateSamplerYcbcrConversion(4) => refuse_object,
    vkCreateSwapchainKHR(4) => refuse_object,
    vkAcquireNextImageKHR(1) => refuse,
    vkAcquireNextImage2KHR(1) => refuse,
    vkGetDeviceGroupPresentCapabilitiesKHR(1) => refuse,
    vkGetDeviceGroupSurfacePresentModesKHR(1) => refuse,
    vkGetPhysicalDevicePresentRectanglesKHR(1) => refuse,
    vkGetPhysicalDeviceSurfaceCapabilitiesKHR(1) => refuse,
    vkGetPhysicalDeviceSurfaceFormatsKHR(1) => refuse,
    vkGetPhysicalDeviceSurfacePresentModesKHR(1) => refuse,
    vkGetRenderAreaGranularity(1) => refuse,
    vkGetSwapchainImagesKHR(1) => refuse,
    vkQueueBindSparse(1) => refuse,
    vkQueuePresentKHR(1) => refuse,
    vkDestroyFramebuffer(1) => succeed,
    vkDestroyRenderPass(1) => succeed,
    vkDestroySamplerYcbcrConversion(1) => succeed,
    vkDestroySwapchainKHR(1) => succeed,
    vkCreateGraphicsPipelines(6) => refuse_pipelines,
    vkGetPhysicalDeviceSurfaceSupportKHR(4) => surface_support,
    vkGetPhysicalDeviceXlibPresentationSupportKHR(1) => presentation_support,
}

fn refuse(_owner: Unused) -> Result {
    Err(Error::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, "this driver has no graphics"))
}

fn refuse_command(commands: &CommandBuffer) -> Result {
    commands.record(|_| refuse(Unused::uninit()))
}

fn refuse_object(
    device: Unused,
    _info: Unused,
    _allocator: Unused,
    out: Out<Handle<()>>,
) -> Result {
    out.set(Handle::NULL);
    refuse(device)
}

unsafe fn refuse_pipelines(
    device: Unused,
    _cache: Unused,
    count: u32,
    _infos: Unused,
    _allocator: Unused,
    out: Out<Handle<()>>,
) -> Result {
    (0..count as usize).for_each(|index| out.at(index).set(Handle::NULL));
    refuse(device)
}

fn surface_support(
    _physical: Unused,
    _family: Unused,
    _surface: Unused,
    out: Out<vk::Bool32>,
) -> vk::Result {
    out.set(vk::FALSE);
    vk::Result::SUCCESS
}

fn presentation_support(_physical: Unused) -> u64 {
    vk::FALSE.into()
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
