//! Mip levels, layers, cubes, views, depth, compression, range checks and transfers.
//!
//! Most images hold their own coordinates, so a result shows which texels it came from.

use crate::harness::Gpu;
use crate::textures::{GENERAL, Image, Probe, WHOLE, describe, sampler};
use ash::vk::{self, Filter, Format, ImageViewType as ViewType};

fn coordinates(gpu: &Gpu, extent: [u32; 3], levels: u32, layers: u32) -> Image<'_> {
    Image::new(gpu, describe(Format::R32G32B32A32_SFLOAT, extent, levels, layers)).paint(|at| at)
}

fn sampled<'a>(
    declaration: &'a str,
    view: vk::ImageViewCreateInfo<'a>,
    sampler: vk::SamplerCreateInfo<'a>,
) -> Probe<'a> {
    Probe { declaration, view: Some(view), sampler: Some(sampler) }
}

#[test]
fn the_level_of_detail_picks_and_blends_levels() {
    let gpu = Gpu::new();
    let view = coordinates(&gpu, [16, 8, 1], 5, 1).view_info(ViewType::TYPE_2D);
    sampled("uniform sampler2D", view, sampler(Filter::LINEAR)).check(
        &gpu,
        &[
            ("textureLod(image, vec2(0.5), 0)", [7.5, 3.5, 0.0, 0.0]),
            ("textureLod(image, vec2(0.5), 1.25 + zero)", [3.0, 1.25, 0.0, 1.25]),
            ("textureLod(image, vec2(0.5), 99)", [0.0, 0.0, 0.0, 4.0]),
            ("textureGrad(image, vec2(0.5), vec2(0.25, 0), vec2(0, 0.125))", [1.5, 0.5, 0.0, 2.0]),
            ("textureProjLod(image, vec3(0.5, 1, 2), 0)", [3.5, 3.5, 0.0, 0.0]),
            ("textureSize(image, 4 + zero), textureQueryLevels(image), 0", [1.0, 1.0, 5.0, 0.0]),
        ],
    );
    let limited =
        sampler(Filter::NEAREST).mag_filter(Filter::LINEAR).mip_lod_bias(1.0).max_lod(3.0);
    sampled("uniform sampler2D", view, limited).check(
        &gpu,
        &[
            ("textureLod(image, vec2(0.5), -1)", [7.5, 3.5, 0.0, 0.0]),
            ("textureLod(image, vec2(0.5), 0.4)", [4.0, 2.0, 0.0, 1.0]),
            ("textureLod(image, vec2(0.5), 0.6)", [2.0, 1.0, 0.0, 2.0]),
            ("textureLod(image, vec2(0.5), 3)", [1.0, 0.0, 0.0, 3.0]),
        ],
    );
}

#[test]
fn a_view_selects_levels_layers_and_channels() {
    use vk::ComponentSwizzle as Swizzle;
    let gpu = Gpu::new();
    let range = WHOLE.base_mip_level(1).level_count(2).base_array_layer(2).layer_count(3);
    let view = coordinates(&gpu, [13, 9, 1], 4, 6)
        .view_info(ViewType::TYPE_2D_ARRAY)
        .subresource_range(range);
    sampled("uniform sampler2DArray", view, sampler(Filter::NEAREST)).check(&gpu, &[
        ("textureSize(image, 1), textureQueryLevels(image)", [3.0, 2.0, 3.0, 2.0]),
        ("texelFetch(image, ivec3(2, 1, 2), 1 + zero)", [2.0, 1.0, 4.0, 2.0]),
        ("texelFetchOffset(image, ivec3(2, 1, 0), 0, ivec2(3, -1))", [5.0, 0.0, 2.0, 1.0]),
        ("textureLod(image, vec3(0.9, 0.1, 0.6), 0)", [5.0, 0.0, 3.0, 1.0]),
        ("textureLod(image, vec3(0.9, 0.1, 50), 7)", [2.0, 0.0, 4.0, 2.0]),
        ("const ivec2 o[] = {{0, 0}, {1, 0}, {-1, 1}, {2, 1}}; textureGatherOffsets(image, vec3(0.5), o)", [2.0, 3.0, 1.0, 4.0]),
    ]);
    let mapping =
        vk::ComponentMapping { r: Swizzle::B, g: Swizzle::ONE, b: Swizzle::R, a: Swizzle::ZERO };
    sampled("uniform sampler2DArray", view.components(mapping), sampler(Filter::NEAREST))
        .check(&gpu, &[("texelFetch(image, ivec3(5, 3, 1), 0)", [3.0, 1.0, 5.0, 0.0])]);
    let volume = coordinates(&gpu, [8, 4, 6], 3, 1).view_info(ViewType::TYPE_3D);
    sampled("uniform sampler3D", volume, sampler(Filter::LINEAR))
        .check(&gpu, &[("textureLod(image, vec3(0.5), 1)", [1.5, 0.5, 1.0, 1.0])]);
}

#[test]
fn cubes_are_filtered_across_their_edges() {
    const SIZE: u32 = 8;
    let gpu = Gpu::new();
    // Each texel holds the point of the cube that its centre lies at, and the number of its cube.
    let image = Image::new(&gpu, describe(Format::R32G32B32A32_SFLOAT, [SIZE, SIZE, 1], 2, 12))
        .paint(|[x, y, layer, level]| {
            let [s, t] = [x, y].map(|index| (2.0 * index + 1.0) / SIZE as f32 - 1.0);
            let faces = [
                [1.0, -t, -s],
                [-1.0, -t, s],
                [s, 1.0, t],
                [s, -1.0, -t],
                [s, -t, 1.0],
                [-s, -t, -1.0],
            ];
            let [x, y, z] = faces[layer as usize % 6];
            [x, y, z, (layer / 6.0).floor() + 10.0 * level]
        });
    let probe = sampled(
        "uniform samplerCubeArray",
        image.view_info(ViewType::CUBE_ARRAY),
        sampler(Filter::LINEAR),
    );
    // On an edge, half the weight lies half a texel inside each of two faces.
    let edge = 1.0 - 0.5 / SIZE as f32;
    let mut cases = Vec::new();
    for (axis, [a, b]) in (0..3).flat_map(|axis| {
        [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(|signs| (axis, signs))
    }) {
        for (mut direction, mut point) in
            [([0.3, a, b], [0.3, a * edge, b * edge]), ([0.3, a, b * 0.6], [0.3, a, b * 0.6])]
        {
            direction.rotate_right(axis);
            point.rotate_right(axis);
            let [x, y, z] = direction;
            cases.push((format!("vec4({x}, {y}, {z}, 1)"), [point[0], point[1], point[2], 1.0]));
        }
    }
    let directions: Vec<_> = cases.iter().map(|case| case.0.as_str()).collect();
    let all = format!(
        "vec4 d[] = {{{}}}; vec4 r[d.length()]; for (int i = zero; i < d.length(); i++) r[i] = textureLod(image, d[i], 0); r[0]",
        directions.join(", ")
    );
    let texts: Vec<_> =
        [all].into_iter().chain((1..cases.len()).map(|index| format!("r[{index}]"))).collect();
    probe.check(
        &gpu,
        &texts.iter().zip(&cases).map(|(text, case)| (text.as_str(), case.1)).collect::<Vec<_>>(),
    );
    probe.check(
        &gpu,
        &[
            ("textureSize(image, 0), 0", [8.0, 8.0, 2.0, 0.0]),
            ("textureGrad(image, vec4(0, 0, 2, 0), vec3(1, 0, 0), vec3(0)).wwww", [10.0; 4]),
        ],
    );
}

#[test]
fn depth_is_compared_before_it_is_filtered() {
    let gpu = Gpu::new();
    let image = Image::new(&gpu, describe(Format::D32_SFLOAT, [2, 2, 1], 1, 1))
        .paint(|[x, y, ..]| [0.2 + 0.2 * x + 0.4 * y]);
    let less = sampler(Filter::LINEAR).compare_enable(true).compare_op(vk::CompareOp::LESS);
    sampled("uniform sampler2DShadow", image.view_info(ViewType::TYPE_2D), less).check(
        &gpu,
        &[
            ("textureLod(image, vec3(0.5, 0.5, 0.3), 0)", [0.75; 4]),
            ("textureGather(image, vec2(0.5), 0.5)", [1.0, 1.0, 0.0, 0.0]),
        ],
    );
}

#[test]
fn no_coordinate_leaves_its_image() {
    let gpu = Gpu::new();
    let image = coordinates(&gpu, [4, 4, 1], 2, 3);
    let view = image
        .view_info(ViewType::TYPE_2D_ARRAY)
        .subresource_range(WHOLE.base_array_layer(1).layer_count(1));
    let before = image.download(image.level(0), 192);
    let outside = [
        "4, 0, 0",
        "-1, 1, 0",
        "0, 4, 0",
        "1, 1, 1",
        "1, 1, -1",
        "1, 0x40000000, 0",
        "0x80000000, 0, 0",
    ];
    let accesses = outside.map(|at| {
        format!("imageStore(image, ivec3({at}), vec4(9)); imageLoad(image, ivec3({at}))")
    });
    let storage = Probe {
        declaration: "layout(rgba32f) uniform image2DArray",
        view: Some(view),
        sampler: None,
    };
    assert_eq!(storage.evaluate(&gpu, &accesses), [[0.0; 4]; 7]);
    assert_eq!(image.download(image.level(0), 192), before);
    sampled("uniform sampler2DArray", view, sampler(Filter::NEAREST)).check(
        &gpu,
        &[
            ("texelFetch(image, ivec3(0), 2 + zero)", [0.0; 4]),
            ("texelFetch(image, ivec3(0), zero - 1)", [0.0; 4]),
            ("texelFetch(image, ivec3(2, 0, 0), 1)", [0.0; 4]),
            ("textureLod(image, vec3(1e30, -1e30, 1e30) / zero, 0).zzzz", [1.0; 4]),
            ("textureLod(image, vec3(zero) / zero, float(zero) / zero).zzzz", [1.0; 4]),
        ],
    );
}

#[test]
fn a_format_larger_than_the_views_reaches_no_memory() {
    let gpu = Gpu::new();
    let image = Image::new(&gpu, describe(Format::R32_SFLOAT, [2, 2, 1], 1, 1)).paint(|_| [5.0]);
    Probe {
        declaration: "layout(rgba32f) uniform image2D",
        view: Some(image.view_info(ViewType::TYPE_2D)),
        sampler: None,
    }
    .check(&gpu, &[("imageStore(image, ivec2(0), vec4(9)); imageLoad(image, ivec2(1))", [0.0; 4])]);
    assert_eq!(image.download(image.level(0), 4), [5f32.to_bits(); 4]);
}

#[test]
fn null_descriptors_read_as_zero() {
    let gpu = Gpu::new();
    let white = sampler(Filter::LINEAR).border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE);
    Probe { declaration: "uniform samplerCubeArray", view: None, sampler: Some(white) }.check(
        &gpu,
        &[
            ("textureLod(image, vec4(1), 1)", [0.0; 4]),
            ("textureSize(image, 1), textureQueryLevels(image)", [0.0; 4]),
        ],
    );
}

#[test]
fn samples_are_stored_apart_and_updated_atomically() {
    let gpu = Gpu::new();
    let image = Image::new(
        &gpu,
        describe(Format::R32_SINT, [3, 2, 1], 1, 2).samples(vk::SampleCountFlags::TYPE_8),
    );
    let view = Some(image.view_info(ViewType::TYPE_2D_ARRAY));
    Probe { declaration: "layout(r32i) uniform iimage2DMSArray", view, sampler: None }.check(&gpu, &[
        ("ivec3 at = ivec3(2, 1, 1); for (int s = 0; s < 9; s++) imageStore(image, at, s, ivec4(-s)); imageSize(image), imageSamples(image)", [3.0, 2.0, 2.0, 8.0]),
        ("imageAtomicAdd(image, at, 5, 20)", [-5.0; 4]),
        ("imageLoad(image, at, 5)", [15.0, 0.0, 0.0, 1.0]),
        ("imageLoad(image, at, 8)", [0.0, 0.0, 0.0, 1.0]),
    ]);
}

#[test]
fn a_cleared_colour_reads_back_in_every_float_format() {
    let gpu = Gpu::new();
    let color = [0.25, 0.5, 0.75, 1.0];
    let formats = llpc::abi::TexelFormat::all()
        .filter_map(|format| Some((format, llpc::abi::TexelFormat::of(format)?)));
    for (format, texel) in formats.filter(|(_, texel)| !texel.is_integer()) {
        let image = Image::new(&gpu, describe(format, [33, 35, 1], 2, 2));
        let range = [WHOLE.base_mip_level(1).base_array_layer(1)];
        gpu.run(|commands| unsafe {
            gpu.cmd_clear_color_image(
                commands,
                image.handle,
                GENERAL,
                &vk::ClearColorValue { float32: color },
                &range,
            )
        });
        let probe = sampled(
            "uniform sampler2DArray",
            image.view_info(ViewType::TYPE_2D_ARRAY),
            sampler(Filter::NEAREST),
        );
        let actual = probe.evaluate(&gpu, &["texelFetch(image, ivec3(15, 16, 1), 1)"])[0];
        for ((channel, wanted), actual) in texel.channels.into_iter().zip(color).zip(actual) {
            let wanted = if channel.bits == 0 { channel.fill.into() } else { wanted };
            let step = 0.5f32.powi(channel.bits.clamp(4, 7).into());
            assert!((actual - wanted).abs() <= step, "{format:?} holds {actual}, not {wanted}");
        }
    }
}

#[test]
fn packed_formats_have_their_channels_in_vulkans_order() {
    let gpu = Gpu::new();
    for (format, bits, color) in [
        (Format::B8G8R8A8_SRGB, 0x3300_bcff, [0.0, 0.5029, 1.0, 0.2]),
        (Format::R5G6B5_UNORM_PACK16, 0xf800, [1.0, 0.0, 0.0, 1.0]),
        (Format::B4G4R4A4_UNORM_PACK16, 0xf035, [0.2, 0.0, 1.0, 0.3333]),
        (Format::A1R5G5B5_UNORM_PACK16, 0x7c00, [1.0, 0.0, 0.0, 0.0]),
        (Format::A2R10G10B10_UNORM_PACK32, 0x4000_03ff, [0.0, 0.0, 1.0, 0.3333]),
        (Format::E5B9G9R9_UFLOAT_PACK32, 24 << 27 | 3 << 18 | 2 << 9 | 1, [1.0, 2.0, 3.0, 1.0]),
    ] {
        let image = Image::new(&gpu, describe(format, [1; 3], 1, 1));
        image.upload(image.level(0), &[bits]);
        sampled("uniform sampler2D", image.view_info(ViewType::TYPE_2D), sampler(Filter::NEAREST))
            .check(&gpu, &[("texelFetch(image, ivec2(0), 0)", color)]);
    }
}

#[test]
fn copies_follow_offsets_pitches_and_layers() {
    let gpu = Gpu::new();
    let [layered, volume] = [([4, 4, 1], 3), ([3, 3, 3], 1)].map(|(extent, layers)| {
        Image::new(&gpu, describe(Format::R32_UINT, extent, 1, layers)).zeroed()
    });
    let padded = layered.level(0).buffer_offset(8).buffer_row_length(10).buffer_image_height(10);
    layered.upload(padded, &(998..1300).collect::<Vec<_>>());
    let copy = vk::ImageCopy {
        src_subresource: padded.image_subresource.base_array_layer(1).layer_count(2),
        src_offset: vk::Offset3D { x: 2, y: 3, z: 0 },
        dst_subresource: volume.level(0).image_subresource,
        dst_offset: vk::Offset3D { x: 1, y: 1, z: 1 },
        extent: vk::Extent3D { width: 2, height: 1, depth: 2 },
    };
    gpu.run(|commands| unsafe {
        gpu.cmd_copy_image(commands, layered.handle, GENERAL, volume.handle, GENERAL, &[copy])
    });
    let row = volume
        .level(0)
        .image_offset(vk::Offset3D { x: 0, ..copy.dst_offset })
        .image_extent(copy.extent.width(3));
    assert_eq!(volume.download(row, 6), [0, 1132, 1133, 0, 1232, 1233]);
}

#[test]
fn compressed_blocks_are_decoded_after_copies_and_shader_writes() {
    let gpu = Gpu::new();
    let flags = vk::ImageCreateFlags::MUTABLE_FORMAT
        | vk::ImageCreateFlags::BLOCK_TEXEL_VIEW_COMPATIBLE
        | vk::ImageCreateFlags::EXTENDED_USAGE;
    let image =
        Image::new(&gpu, describe(Format::BC1_RGB_UNORM_BLOCK, [12, 6, 1], 2, 1).flags(flags));
    // Two endpoints, then two bits for each texel. Only the second texel takes the second endpoint.
    let (red_and_blue, green_and_black) = ([0x001f_f800, 0b0100], [0x0000_07e0, 0b0100]);
    image.upload(image.level(1), [red_and_blue, green_and_black].as_flattened());
    let view = image.view_info(ViewType::TYPE_2D);
    let probe = sampled("uniform sampler2D", view, sampler(Filter::NEAREST));
    probe.check(
        &gpu,
        &[
            ("texelFetch(image, ivec2(1, 0), 1)", [0.0, 0.0, 1.0, 1.0]),
            ("texelFetch(image, ivec2(5, 2), 1)", [0.0, 1.0, 0.0, 1.0]),
        ],
    );
    let blocks = view.format(Format::R32G32_UINT).subresource_range(WHOLE.base_mip_level(1));
    Probe { declaration: "layout(rg32ui) uniform uimage2D", view: Some(blocks), sampler: None }
        .check(&gpu, &[("imageStore(image, ivec2(1, 0), imageLoad(image, ivec2(0))); imageSize(image), 0, 0", [2.0, 1.0, 0.0, 0.0])]);
    probe.check(&gpu, &[("texelFetch(image, ivec2(5, 2), 1)", [1.0, 0.0, 0.0, 1.0])]);
}

#[test]
fn a_compressed_view_decodes_in_its_own_format() {
    let gpu = Gpu::new();
    // BC4's first endpoint is 0xc0. BC1's endpoints rise, which makes index 3 transparent.
    let signs = [
        (Format::BC4_UNORM_BLOCK, [192.0 / 255.0, 0.0, 0.0, 1.0]),
        (Format::BC4_SNORM_BLOCK, [-64.0 / 127.0, 0.0, 0.0, 1.0]),
    ];
    let alphas = [
        (Format::BC1_RGB_UNORM_BLOCK, [0.0, 0.0, 0.0, 1.0]),
        (Format::BC1_RGBA_UNORM_BLOCK, [0.0; 4]),
    ];
    for (block, views) in [([0xc0, 0], signs), ([0xffff_0000, 3], alphas)] {
        for (stored, _) in views {
            let info =
                describe(stored, [4, 4, 1], 1, 1).flags(vk::ImageCreateFlags::MUTABLE_FORMAT);
            let image = Image::new(&gpu, info);
            image.upload(image.level(0), &block);
            let view = image.view_info(ViewType::TYPE_2D);
            for (format, color) in views {
                sampled("uniform sampler2D", view.format(format), sampler(Filter::NEAREST))
                    .check(&gpu, &[("texelFetch(image, ivec2(0), 0)", color)]);
            }
            let foreign =
                unsafe { gpu.create_image_view(&view.format(Format::BC7_UNORM_BLOCK), None) };
            assert_eq!(foreign, Err(vk::Result::ERROR_UNKNOWN));
        }
    }
}

#[test]
fn an_image_past_the_size_limit_is_refused() {
    let huge = describe(Format::R32G32B32A32_SFLOAT, [16384, 16384, 1], 1, 2048);
    assert_eq!(
        unsafe { Gpu::new().create_image(&huge, None) },
        Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
    );
}
