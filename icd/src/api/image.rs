//! Formats, images, views and samplers.

use super::entry::entry_points;
use super::ffi::{Out, Unused};
use ash::vk;

entry_points! {
    vkGetPhysicalDeviceFormatProperties(3) => format_properties,
    vkGetPhysicalDeviceImageFormatProperties(1) => image_format_properties,
    vkGetPhysicalDeviceSparseImageFormatProperties(7) => sparse_format_properties,
}

fn format_properties(_physical: Unused, _format: Unused, out: Out<vk::FormatProperties>) {
    out.set(vk::FormatProperties::default());
}

fn image_format_properties(_physical: Unused) -> vk::Result {
    vk::Result::ERROR_FORMAT_NOT_SUPPORTED
}

fn sparse_format_properties(
    _physical: Unused,
    _format: Unused,
    _type: Unused,
    _samples: Unused,
    _usage: Unused,
    _tiling: Unused,
    count: Out<u32>,
) {
    count.set(0);
}
