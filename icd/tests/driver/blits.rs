//! Blits: scaling, mirroring and converting.

use crate::harness::Gpu;
use crate::textures::{GENERAL, Image, describe};
use ash::vk::{self, Filter, Format};

/// A level, and two opposite corners in all of its layers.
type End<'a> = (&'a Image<'a>, u32, [[i32; 3]; 2]);

fn record(gpu: &Gpu, commands: vk::CommandBuffer, from: End<'_>, into: End<'_>, filter: Filter) {
    let [(src_subresource, src_offsets), (dst_subresource, dst_offsets)] =
        [from, into].map(|(image, level, corners)| {
            (
                image.level(level).image_subresource,
                corners.map(|[x, y, z]| vk::Offset3D { x, y, z }),
            )
        });
    let region = [vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets }];
    let (from, into) = (from.0.handle, into.0.handle);
    unsafe { gpu.cmd_blit_image(commands, from, GENERAL, into, GENERAL, &region, filter) };
}

fn floats(image: &Image<'_>, level: u32, count: usize) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(&image.download(image.level(level), count))
}

#[test]
fn each_level_of_each_layer_is_made_from_the_one_before() {
    let gpu = Gpu::new();
    let image = Image::new(&gpu, describe(Format::R32_SFLOAT, [4, 4, 1], 3, 2)).paint(
        |[x, y, layer, level]| [if level == 0.0 { x + 4.0 * y + 100.0 * layer } else { -1.0 }],
    );
    gpu.run(|commands| {
        for level in 0..2 {
            let whole = |level: u32| (&image, level, [[0; 3], [4 >> level, 4 >> level, 1]]);
            record(&gpu, commands, whole(level), whole(level + 1), Filter::LINEAR);
            gpu.barrier(commands);
        }
    });
    assert_eq!(floats(&image, 1, 8), [2.5, 4.5, 10.5, 12.5, 102.5, 104.5, 110.5, 112.5]);
    assert_eq!(floats(&image, 2, 2), [7.5, 107.5]);
}

#[test]
fn a_mirrored_box_changes_only_its_own_texels() {
    let gpu = Gpu::new();
    let from = Image::new(&gpu, describe(Format::R32_SFLOAT, [2, 1, 2], 1, 1))
        .paint(|[x, _, z, _]| [1.0 + x + 2.0 * z]);
    let into = Image::new(&gpu, describe(Format::R32_SFLOAT, [6, 1, 2], 1, 1)).paint(|_| [9.0]);
    let ends = [(&from, 0, [[0, 0, 2], [2, 1, 0]]), (&into, 0, [[5, 0, 0], [1, 1, 2]])];
    gpu.run(|commands| record(&gpu, commands, ends[0], ends[1], Filter::NEAREST));
    assert_eq!(floats(&into, 0, 12), [9.0, 4.0, 4.0, 3.0, 3.0, 9.0, 9.0, 2.0, 2.0, 1.0, 1.0, 9.0]);
}

#[test]
fn texels_are_converted_and_the_bound_pipeline_stays() {
    let gpu = Gpu::new();
    let (adder, words) = (gpu.adder(), gpu.buffer(&[0; 4]));
    let set = gpu.set(&adder, &[&words]);
    let cases: [(_, &[u32], _, _); 5] = [
        (Format::R8G8B8A8_UNORM, &[0x33ff_8000], Format::B8G8R8A8_SRGB, 0x3300_bcff),
        (Format::B8G8R8A8_SRGB, &[0x3300_bcff], Format::R8G8B8A8_UNORM, 0x33ff_8000),
        (Format::R8G8_SINT, &[0x7f80], Format::R16G16_SINT, 0x007f_ff80),
        (Format::X8_D24_UNORM_PACK32, &[0xab_cdef], Format::X8_D24_UNORM_PACK32, 0xab_cdef),
        (Format::BC1_RGB_UNORM_BLOCK, &[0xf800, 0], Format::R8G8B8A8_UNORM, 0xff00_00ff),
    ];
    for (from_format, texel, into_format, expected) in cases {
        let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let [from, into] = [from_format, into_format]
            .map(|format| Image::new(&gpu, describe(format, [1, 1, 1], 1, 1).usage(usage)));
        from.upload(from.level(0), texel);
        gpu.run(|commands| unsafe {
            gpu.bind(commands, &adder, set, &[3]);
            let [from, into] = [&from, &into].map(|image| (image, 0, [[0; 3], [1; 3]]));
            record(&gpu, commands, from, into, Filter::NEAREST);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!(into.download(into.level(0), 1), [expected], "{from_format:?}");
    }
    assert_eq!(words.read(), [15; 4]);
}
