//! What a filter keeps exact across cube faces, mip levels and depth comparisons.

use crate::harness::Gpu;
use crate::textures::{Image, Probe, describe, sampler};
use ash::vk::{self, Filter, Format, ImageViewType as ViewType};

/// Evaluates `sample` at many values of `p`: a point in, on an edge of, or at a corner of the cube
/// from -1 to 1, with a level of detail in `p.w`.
#[track_caller]
fn assert_everywhere(gpu: &Gpu, probe: Probe<'_>, sample: &str, expected: [f32; 4]) {
    let bits = expected.map(|channel| format!("{}u", channel.to_bits())).join(", ");
    let search = format!(
        "vec4 expected = uintBitsToFloat(uvec4({bits})), found = expected;
        for (int i = zero; i < 2000; i++) {{
            vec4 p = clamp(1.5 * sin(i * vec4(1.1, 2.3, 3.7, 5.9)), vec4(-1), vec4(1, 1, 1, 2));
            vec4 texel = vec4({sample});
            if (floatBitsToUint(texel) != floatBitsToUint(expected)) found = texel;
        }};
        found"
    );
    assert_eq!(probe.evaluate(gpu, &[search]), [expected], "{}", probe.declaration);
}

#[test]
fn equal_texels_come_through_every_kind_of_view() {
    let (gpu, texel) = (Gpu::new(), [0.7, -1234.567, f32::MAX, f32::NEG_INFINITY]);
    for (declaration, kind, extent, layers, coordinates) in [
        ("uniform sampler2D", ViewType::TYPE_2D, [7, 5, 1], 1, "p.xy"),
        ("uniform sampler2DArray", ViewType::TYPE_2D_ARRAY, [7, 5, 1], 2, "p.xyz"),
        ("uniform sampler3D", ViewType::TYPE_3D, [7, 5, 4], 1, "p.xyz"),
        ("uniform samplerCube", ViewType::CUBE, [5, 5, 1], 6, "p.xyz + 1e-9"),
    ] {
        let image = Image::new(&gpu, describe(Format::R32G32B32A32_SFLOAT, extent, 3, layers));
        let view = Some(image.paint(|_| texel).view_info(kind));
        let probe = Probe { declaration, view, sampler: Some(sampler(Filter::LINEAR)) };
        assert_everywhere(&gpu, probe, &format!("textureLod(image, {coordinates}, p.w)"), texel);
    }
}

#[test]
fn a_coordinate_that_only_rounding_moves_is_on_its_texel() {
    let gpu = Gpu::new();
    let image = Image::new(&gpu, describe(Format::R32_SFLOAT, [1921, 1, 1], 1, 1))
        .paint(|[x, ..]| [x % 2.0 * 1e6]);
    let view = Some(image.view_info(ViewType::TYPE_2D));
    let probe =
        Probe { declaration: "uniform sampler2D", view, sampler: Some(sampler(Filter::LINEAR)) };
    let error = "abs(textureLod(image, vec2((i % 1921 + 0.5) * (1.0 / 1921), 0), 0) - texelFetch(image, ivec2(i % 1921, 0), 0))";
    assert_everywhere(&gpu, probe, error, [0.0; 4]);
}

#[test]
fn a_comparison_that_all_texels_pass_gives_one() {
    let gpu = Gpu::new();
    let image = Image::new(&gpu, describe(Format::D32_SFLOAT, [7, 5, 1], 3, 1))
        .paint(|[x, y, ..]| [0.5 + (x + y) / 32.0]);
    let probe = Probe {
        declaration: "uniform sampler2DShadow",
        view: Some(image.view_info(ViewType::TYPE_2D)),
        sampler: Some(sampler(Filter::LINEAR).compare_enable(true).compare_op(vk::CompareOp::LESS)),
    };
    assert_everywhere(&gpu, probe, "textureLod(image, vec3(p.xy, 0.25), p.w)", [1.0; 4]);
}

#[test]
fn the_ends_of_a_compressed_signed_range_are_exact() {
    let gpu = Gpu::new();
    let image = Image::new(&gpu, describe(Format::BC5_SNORM_BLOCK, [4, 4, 1], 1, 1));
    // Both endpoints of red are -128 and both of green 127. The texels pick among their blends.
    image.upload(image.level(0), &[0x1688_8080, 0, 0x1688_7f7f, 0]);
    let view = Some(image.view_info(ViewType::TYPE_2D));
    let probe =
        Probe { declaration: "uniform sampler2D", view, sampler: Some(sampler(Filter::LINEAR)) };
    assert_everywhere(&gpu, probe, "textureLod(image, p.xy, 0)", [-1.0, 1.0, 0.0, 1.0]);
}
