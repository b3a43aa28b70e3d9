//! Images that only transfers write, which a GPU samples from tiled copies.

use crate::harness::Gpu;
use crate::textures::{GENERAL, Image, Probe, WHOLE, asset, describe};
use ash::vk::{self, Filter, Format, ImageViewType as ViewType, SamplerAddressMode as Mode};

const FORMAT: Format = Format::R32G32B32A32_SFLOAT;

fn sampler(filter: Filter, mode: Mode) -> vk::SamplerCreateInfo<'static> {
    crate::textures::sampler(filter)
        .address_mode_u(mode)
        .address_mode_v(mode)
        .address_mode_w(mode)
        .border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE)
}

#[test]
fn a_nearest_sample_on_an_edge_takes_the_same_texel_of_any_equal_image() {
    let gpu = Gpu::new();
    for (width, levels) in [(17, 1), (22, 1), (51, 1), (51, 3)] {
        let stored = describe(FORMAT, [width, 2, 1], levels, 1);
        let last = width >> (levels - 1);
        let edges = Vec::from_iter((0..last).map(|x| x as f32 / last as f32));
        let sample = |u: &f32| {
            format!("textureLod(image, vec2(uintBitsToFloat({}u + zero), 0), 2)", u.to_bits())
        };
        let samples = Vec::from_iter(edges.iter().map(sample));
        let expected = Vec::from_iter(edges.iter().map(|u| (u * last as f32).floor()));
        for info in [stored, asset(stored)] {
            let view = Some(Image::new(&gpu, info).paint(|at| at).view_info(ViewType::TYPE_2D));
            let sampler = Some(sampler(Filter::NEAREST, Mode::REPEAT));
            let texels =
                Probe { declaration: "uniform sampler2D", view, sampler }.evaluate(&gpu, &samples);
            assert_eq!(Vec::from_iter(texels.iter().map(|it| it[0])), expected, "{info:?}");
        }
    }
}

/// A storage image is sampled in software, unless it is flat, has one level and is aligned.
#[test]
fn every_shape_samples_as_a_storage_image_does() {
    let gpu = Gpu::new();
    let shapes = [
        ("2D", ViewType::TYPE_2D, [13, 9, 1], 1, "xy", "xy"),
        ("2DArray", ViewType::TYPE_2D_ARRAY, [13, 9, 1], 4, "xyz * vec3(1, 1, 5)", "xy"),
        ("2DArray", ViewType::TYPE_2D_ARRAY, [8, 8, 1], 1, "xyz", "xy"),
        ("3D", ViewType::TYPE_3D, [9, 6, 5], 1, "xyz", "xyz"),
        ("Cube", ViewType::CUBE, [8, 8, 1], 6, "xyz * vec3(1, 2, 3)", "xyz"),
        ("CubeArray", ViewType::CUBE_ARRAY, [8, 8, 1], 12, "xyzy * vec4(3, 1, 2, 4)", "xyz"),
    ];
    let samplers = [
        (3, sampler(Filter::LINEAR, Mode::REPEAT).mip_lod_bias(0.25).max_lod(1.5)),
        (3, sampler(Filter::NEAREST, Mode::MIRRORED_REPEAT).min_lod(0.75)),
        (1, sampler(Filter::LINEAR, Mode::CLAMP_TO_BORDER)),
    ];
    for (name, kind, extent, layers, coordinates, axes) in shapes {
        let samples = (1..=4).flat_map(|step| {
            let point =
                format!("(1.2 * sin(({step} + zero) * vec4(1.1, 2.3, 3.7, 5.9))).{coordinates}");
            let change = format!("vec3(0.06 * {step}, 0, 0).{axes}");
            [
                format!("textureLod(image, {point}, 0.6 * {step} - 0.8)"),
                format!("textureGrad(image, {point}, {change}, {change})"),
            ]
        });
        let (samples, declaration) = (Vec::from_iter(samples), format!("uniform sampler{name}"));
        for (levels, sampler) in samplers {
            let stored = describe(FORMAT, extent, levels, layers);
            let [expected, actual] = [stored, asset(stored)].map(|info| {
                let image = Image::new(&gpu, info).paint(|at| at.map(|index| index / 12.0));
                let (view, sampler) = (Some(image.view_info(kind)), Some(sampler));
                Probe { declaration: &declaration, view, sampler }.evaluate(&gpu, &samples)
            });
            for ((text, expected), actual) in samples.iter().zip(expected).zip(actual) {
                // Hardware has weights of 8 bits.
                let is_close = expected.iter().zip(actual).all(|(x, y)| (x - y).abs() < 0.01);
                assert!(
                    is_close,
                    "{name}, {levels} levels: {text} is {actual:?}, not {expected:?}"
                );
            }
        }
    }
}

#[test]
fn a_sample_sees_each_kind_of_write() {
    let gpu = Gpu::new();
    let image = Image::new(&gpu, asset(describe(FORMAT, [6, 6, 1], 2, 2))).paint(|_| [1.0; 4]);
    let probe = Probe {
        declaration: "uniform sampler2DArray",
        view: Some(image.view_info(ViewType::TYPE_2D_ARRAY)),
        sampler: Some(sampler(Filter::NEAREST, Mode::REPEAT)),
    };
    let check =
        |value| probe.check(&gpu, &[("textureLod(image, vec3(0.9, 0.9, 1), 1)", [value; 4])]);
    check(1.0);

    let last = image.level(1).image_subresource.base_array_layer(1).layer_count(1);
    let corner =
        image.level(1).image_subresource(last).image_offset(vk::Offset3D { x: 2, y: 2, z: 0 });
    image.upload(
        corner.image_extent(vk::Extent3D { width: 1, height: 1, depth: 1 }),
        &[2f32.to_bits(); 4],
    );
    check(2.0);

    let clear = |range, value| {
        let color = vk::ClearColorValue { float32: [value; 4] };
        gpu.run(|commands| unsafe {
            gpu.cmd_clear_color_image(commands, image.handle, GENERAL, &color, &[range])
        })
    };
    clear(WHOLE, 3.0);
    check(3.0);
    clear(WHOLE.level_count(1), 4.0);
    check(3.0);

    let whole = |size| [vk::Offset3D::default(), vk::Offset3D { x: size, y: size, z: 1 }];
    let blit = vk::ImageBlit::default()
        .src_subresource(last.mip_level(0))
        .src_offsets(whole(6))
        .dst_subresource(last)
        .dst_offsets(whole(3));
    gpu.run(|commands| unsafe {
        gpu.cmd_blit_image(
            commands,
            image.handle,
            GENERAL,
            image.handle,
            GENERAL,
            &[blit],
            Filter::LINEAR,
        )
    });
    check(4.0);

    // The next submission frees the copy, and must keep another image's.
    let other = Image::new(&gpu, asset(describe(FORMAT, [6, 6, 1], 2, 2))).paint(|_| [5.0; 4]);
    let probe = Probe { view: Some(other.view_info(ViewType::TYPE_2D_ARRAY)), ..probe };
    probe.check(&gpu, &[("textureLod(image, vec3(0), 0)", [5.0; 4])]);
    unsafe { gpu.destroy_image(image.handle, None) };
    probe.check(&gpu, &[("textureLod(image, vec3(0), 1)", [5.0; 4])]);
}
