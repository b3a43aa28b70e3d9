//! What the device can do with each format.

use super::entry::entry_points;
use super::ffi::{Out, Unused, enumerate_nothing, find, find_mut};
use super::memory::external_properties;
use crate::image::formats::{buffer_features, image_features, image_limits};
use ash::vk;

entry_points! {
    vkGetPhysicalDeviceFormatProperties(3) => properties,
    vkGetPhysicalDeviceFormatProperties2(3) => properties2,
    vkGetPhysicalDeviceImageFormatProperties(7) => image_properties,
    vkGetPhysicalDeviceImageFormatProperties2(3) => image_properties2,
    vkGetPhysicalDeviceSparseImageFormatProperties(7) => sparse_properties,
    vkGetPhysicalDeviceSparseImageFormatProperties2(3) => nothing_sparse,
    vkGetImageSparseMemoryRequirements(3) => nothing_sparse,
    vkGetImageSparseMemoryRequirements2(3) => nothing_sparse,
    vkGetDeviceImageSparseMemoryRequirements(3) => nothing_sparse,
}

/// The features with linear tiling, with optimal tiling, and in buffers.
fn features(format: vk::Format) -> [vk::FormatFeatureFlags2; 3] {
    let tiled = |tiling| image_features(format, tiling);
    [tiled(vk::ImageTiling::LINEAR), tiled(vk::ImageTiling::OPTIMAL), buffer_features(format)]
}

/// The older structure has only the low 31 bits of each mask.
fn narrow_properties(format: vk::Format) -> vk::FormatProperties {
    let [linear_tiling_features, optimal_tiling_features, buffer_features] = features(format)
        .map(|wide| vk::FormatFeatureFlags::from_raw(wide.as_raw() as u32 & u32::MAX >> 1));
    vk::FormatProperties { linear_tiling_features, optimal_tiling_features, buffer_features }
}

fn properties(_physical: Unused, format: vk::Format, out: Out<vk::FormatProperties>) {
    out.set(narrow_properties(format));
}

unsafe fn properties2(_physical: Unused, format: vk::Format, out: &mut vk::FormatProperties2<'_>) {
    out.format_properties = narrow_properties(format);
    if let Some(wide) = find_mut::<vk::FormatProperties3<'_>>(out.p_next) {
        [wide.linear_tiling_features, wide.optimal_tiling_features, wide.buffer_features] =
            features(format);
    }
}

fn verdict(limits: Option<vk::ImageFormatProperties>) -> vk::Result {
    limits.map_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED, |_| vk::Result::SUCCESS)
}

fn image_properties(
    _physical: Unused,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: Out<vk::ImageFormatProperties>,
) -> vk::Result {
    let limits = image_limits(&vk::PhysicalDeviceImageFormatInfo2 {
        format,
        ty,
        tiling,
        usage,
        flags,
        ..Default::default()
    });
    out.set(limits.unwrap_or_default());
    verdict(limits)
}

unsafe fn image_properties2(
    _physical: Unused,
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
    let limits = image_limits(info).filter(|_| importable);
    out.image_format_properties = limits.unwrap_or_default();
    verdict(limits)
}

fn sparse_properties(
    physical: Unused,
    _format: Unused,
    _type: Unused,
    _samples: Unused,
    _usage: Unused,
    _tiling: Unused,
    count: Out<u32>,
) -> vk::Result {
    enumerate_nothing(physical, count)
}

fn nothing_sparse(owner: Unused, _subject: Unused, count: Out<u32>) -> vk::Result {
    enumerate_nothing(owner, count)
}
