//! What the device can do with each format.

use super::entry::entry_points;
use super::ffi::{Out, enumerate_nothing, find, find_mut};
use super::memory::external_properties;
use crate::instance::PhysicalDevice;
use ash::vk;

entry_points! {
    PFN_vkGetPhysicalDeviceFormatProperties(physical, format, out) => properties,
    PFN_vkGetPhysicalDeviceFormatProperties2(physical, format, out) => properties2,
    PFN_vkGetPhysicalDeviceImageFormatProperties(physical, format, ty, tiling, usage, flags, out) => image_properties,
    PFN_vkGetPhysicalDeviceImageFormatProperties2(physical, info, out) => image_properties2,
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties(_, _, _, _, _, _, count, _) => enumerate_nothing,
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties2(_, _, count, _) => enumerate_nothing,
    PFN_vkGetImageSparseMemoryRequirements(_, _, count, _) => enumerate_nothing,
    PFN_vkGetImageSparseMemoryRequirements2(_, _, count, _) => enumerate_nothing,
    PFN_vkGetDeviceImageSparseMemoryRequirements(_, _, count, _) => enumerate_nothing,
}

/// The features with linear tiling, with optimal tiling, and in buffers.
fn features(physical: &PhysicalDevice, format: vk::Format) -> [vk::FormatFeatureFlags2; 3] {
    let tiled = |tiling| match physical.adapter.image_features(format, tiling) {
        features if features.is_empty() => features,
        features => features | vk::FormatFeatureFlags2::HOST_IMAGE_TRANSFER_EXT,
    };
    [
        tiled(vk::ImageTiling::LINEAR),
        tiled(vk::ImageTiling::OPTIMAL),
        physical.adapter.buffer_features(format),
    ]
}

/// The older structure has only the low 31 bits of each mask.
fn narrow_properties(physical: &PhysicalDevice, format: vk::Format) -> vk::FormatProperties {
    let [linear_tiling_features, optimal_tiling_features, buffer_features] =
        features(physical, format)
            .map(|wide| vk::FormatFeatureFlags::from_raw(wide.as_raw() as u32 & u32::MAX >> 1));
    vk::FormatProperties { linear_tiling_features, optimal_tiling_features, buffer_features }
}

fn properties(physical: &PhysicalDevice, format: vk::Format, out: Out<'_, vk::FormatProperties>) {
    out.set(narrow_properties(physical, format));
}

unsafe fn properties2(
    physical: &PhysicalDevice,
    format: vk::Format,
    out: &mut vk::FormatProperties2<'_>,
) {
    out.format_properties = narrow_properties(physical, format);
    if let Some(wide) = find_mut::<vk::FormatProperties3<'_>>(out.p_next) {
        [wide.linear_tiling_features, wide.optimal_tiling_features, wide.buffer_features] =
            features(physical, format);
    }
}

fn image_limits(
    physical: &PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2<'_>,
) -> Option<vk::ImageFormatProperties> {
    let usage = info.usage & !vk::ImageUsageFlags::HOST_TRANSFER_EXT;
    physical.adapter.image_limits(&info.usage(usage))
}

fn verdict(limits: Option<vk::ImageFormatProperties>) -> vk::Result {
    limits.map_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED, |_| vk::Result::SUCCESS)
}

fn image_properties(
    physical: &PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: Out<'_, vk::ImageFormatProperties>,
) -> vk::Result {
    let limits = image_limits(
        physical,
        &vk::PhysicalDeviceImageFormatInfo2 {
            format,
            ty,
            tiling,
            usage,
            flags,
            ..Default::default()
        },
    );
    out.set(limits.unwrap_or_default());
    verdict(limits)
}

unsafe fn image_properties2(
    physical: &PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2<'_>,
    out: &mut vk::ImageFormatProperties2<'_>,
) -> vk::Result {
    let external = find::<vk::PhysicalDeviceExternalImageFormatInfo<'_>>(info.p_next)
        .filter(|external| !external.handle_type.is_empty())
        .map(|external| external_properties(external.handle_type));
    if let Some(report) = find_mut::<vk::ExternalImageFormatProperties<'_>>(out.p_next) {
        report.external_memory_properties = external.unwrap_or_default();
    }
    let importable = external.is_none_or(|memory| !memory.external_memory_features.is_empty());
    if let Some(cost) = find_mut::<vk::HostImageCopyDevicePerformanceQueryEXT<'_>>(out.p_next) {
        (cost.optimal_device_access, cost.identical_memory_layout) = (vk::TRUE, vk::TRUE);
    }
    let limits = image_limits(physical, info).filter(|_| importable);
    out.image_format_properties = limits.unwrap_or_default();
    verdict(limits)
}
