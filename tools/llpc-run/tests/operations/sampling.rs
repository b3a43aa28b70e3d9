//! Filters, address modes, offsets and gathers, in one, two and three dimensions.

use crate::device::{Bindings, Device, Failures};
use ash::vk::{self, Filter, SamplerAddressMode as Mode};

const EXTENT: [u32; 3] = [5, 4, 3];
const OFFSET: [i32; 3] = [-3, 2, 1];
const POINTS: usize = 128;
const MODES: [Mode; 4] =
    [Mode::REPEAT, Mode::MIRRORED_REPEAT, Mode::CLAMP_TO_EDGE, Mode::CLAMP_TO_BORDER];

struct Texture<'a> {
    texels: &'a [[u8; 4]],
    filter: Filter,
    /// The mode of each axis that the image has.
    modes: Vec<Mode>,
}

impl Texture<'_> {
    fn sampler(&self) -> vk::SamplerCreateInfo<'static> {
        let mode = |axis: usize| self.modes.get(axis).copied().unwrap_or_default();
        vk::SamplerCreateInfo::default()
            .mag_filter(self.filter)
            .address_mode_u(mode(0))
            .address_mode_v(mode(1))
            .address_mode_w(mode(2))
            .border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE)
    }

    /// Samples an image, and asks `is_right` about each point's results: two samples and, in 2D, a gather.
    fn check(
        &self,
        spirv: &[u8],
        (format, bytes): (&str, &[u8]),
        points: &[[f32; 4]],
        failures: &mut Failures,
        is_right: impl Fn([f32; 4], &[[f32; 4]]) -> bool,
    ) {
        let (Self { filter, modes, .. }, mut bound) = (self, Bindings::default());
        bound.image(format, &EXTENT[..modes.len()], bytes, Some(self.sampler()));
        bound.buffer(points);
        let results = bound.buffer(&[[0_f32; 12]; POINTS]);
        failures.on_each(&Device::default_subgroup_size(), |device| {
            let actual: Vec<[[f32; 4]; 3]> =
                bytemuck::pod_collect_to_vec(&device.run(spirv, 1, &bound)?[results]);
            for (&at, actual) in points.iter().zip(actual) {
                let actual = &actual[..if modes.len() == 2 { 3 } else { 2 }];
                anyhow::ensure!(
                    is_right(at, actual),
                    "{format} {filter:?} {modes:?} at {at:?} is {actual:?}"
                );
            }
            Ok(Vec::new())
        });
    }

    fn texel(&self, indices: [i32; 3], channel: usize) -> f32 {
        let mut index = 0;
        for (axis, &mode) in self.modes.iter().enumerate().rev() {
            let (at, size) = (indices[axis], EXTENT[axis] as i32);
            let at = match mode {
                Mode::REPEAT => at.rem_euclid(size),
                Mode::MIRRORED_REPEAT => {
                    at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size))
                }
                Mode::CLAMP_TO_BORDER if !(0..size).contains(&at) => return 1.0,
                _ => at.clamp(0, size - 1),
            };
            index = index * size + at;
        }
        f32::from(self.texels[index as usize][channel]) / 255.0
    }

    /// `position` counts texels.
    fn sample(&self, position: [f32; 3], channel: usize) -> f32 {
        if self.filter == Filter::NEAREST {
            return self.texel(position.map(|at| at.floor() as i32), channel);
        }
        let corner = |corner: usize| {
            let indices = std::array::from_fn(|axis| {
                (position[axis] - 0.5).floor() as i32 + (corner >> axis & 1) as i32
            });
            let weights =
                (0..3).map(|axis| 1.0 - (position[axis] - 0.5 - indices[axis] as f32).abs());
            self.texel(indices, channel) * weights.product::<f32>()
        };
        (0..8).map(corner).sum()
    }

    /// What the shader writes for one point: a sample, a sample with an offset, and in 2D a gather.
    fn results(&self, position: [f32; 3]) -> Vec<f32> {
        let moved = std::array::from_fn(|axis| position[axis] + OFFSET[axis] as f32);
        let samples = [position, moved]
            .into_iter()
            .flat_map(|at| (0..4).map(move |channel| self.sample(at, channel)));
        let [i, j, _] = position.map(|at| (at - 0.5).floor() as i32);
        let gathered = [[i, j + 1, 0], [i + 1, j + 1, 0], [i + 1, j, 0], [i, j, 0]];
        samples.chain(gathered.map(|at| self.texel(at, 2))).collect()
    }
}

fn shader(axes: usize) -> Vec<u8> {
    let (swizzle, [x, y, z]) = (&"xyz"[..axes], OFFSET);
    let gather = if axes == 2 { "textureGather(image, at.xy, 2)" } else { "vec4(0)" };
    llpc_source::glsl(&format!(
        "#version 460
        layout(local_size_x = {POINTS}) in;
        layout(binding = 0) uniform sampler{axes}D image;
        layout(binding = 1) buffer Points {{ vec4 points[]; }};
        layout(binding = 2) buffer Results {{ vec4 results[][3]; }};
        void main() {{
            uint i = gl_LocalInvocationIndex;
            vec4 at = points[i];
            at.{swizzle} /= textureSize(image, 0);
            results[i][0] = textureLod(image, at.{swizzle}, 0);
            results[i][1] = textureLodOffset(image, at.{swizzle}, 0, ivec3({x}, {y}, {z}).{swizzle});
            results[i][2] = {gather};
        }}"
    ))
    .unwrap()
}

#[test]
fn every_filter_and_address_mode() {
    let (mut rng, mut failures) = (fastrand::Rng::with_seed(6), Failures::default());
    // Odd eighths of a texel: exact in any filter's weights, and never on the line between texels.
    let points: Vec<[f32; 4]> =
        (0..POINTS).map(|_| [(); 4].map(|()| (rng.i32(-40..60) * 2 + 1) as f32 / 8.0)).collect();
    for axes in 1..=3 {
        let spirv = shader(axes);
        let texels: Vec<_> = (0..texel_count(axes)).map(|_| rng.u32(..).to_le_bytes()).collect();
        for (filter, first) in [Filter::NEAREST, Filter::LINEAR]
            .into_iter()
            .flat_map(|filter| (0..4).map(move |first| (filter, first)))
        {
            let texture = Texture {
                texels: &texels,
                filter,
                modes: MODES.into_iter().cycle().skip(first).take(axes).collect(),
            };
            let image = ("R8G8B8A8_UNORM", texels.as_flattened());
            texture.check(&spirv, image, &points, &mut failures, |[x, y, z, _], actual| {
                let mut pairs = actual.as_flattened().iter().zip(texture.results([x, y, z]));
                pairs.all(|(actual, expected)| (actual - expected).abs() < 2.0 / 255.0)
            });
        }
    }
    failures.assert_none();
}

/// Points between texels, on their centres and edges, and a hair beside those.
fn awkward_points() -> Vec<[f32; 4]> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut coordinate = || {
        let half = rng.i32(-4..14) as f32 / 2.0;
        [half, half.next_down(), half.next_up(), half + rng.f32(), half + rng.f32()][rng.usize(..5)]
    };
    (0..POINTS).map(|_| [(); 4].map(|()| coordinate())).collect()
}

/// A linearly filtered image of [`EXTENT`] in as many dimensions as `spirv` samples.
struct Filtered<'a> {
    spirv: &'a [u8],
    axes: usize,
    format: &'a str,
    texels: Vec<u8>,
    mode: Mode,
}

impl Filtered<'_> {
    fn check(
        &self,
        points: &[[f32; 4]],
        failures: &mut Failures,
        is_right: impl Fn([f32; 4], &[[f32; 4]]) -> bool,
    ) {
        let Self { spirv, axes, format, ref texels, mode } = *self;
        let texture = Texture { texels: &[], filter: Filter::LINEAR, modes: vec![mode; axes] };
        texture.check(spirv, (format, texels), points, failures, is_right);
    }
}

fn texel_count(axes: usize) -> usize {
    EXTENT[..axes].iter().product::<u32>() as usize
}

#[test]
fn a_linear_filter_over_equal_texels_returns_that_texel() {
    let (points, mut failures) = (awkward_points(), Failures::default());
    let floats =
        [[0.7, -1234.567, 1e-30, 1.0], [f32::MAX, f32::MIN, f32::INFINITY, -f32::INFINITY]];
    let floats = floats.map(|texel| {
        ("R32G32B32A32_SFLOAT", bytemuck::cast_slice(&texel).to_vec(), texel, Mode::REPEAT)
    });
    let lowest_shorts = bytemuck::cast_slice(&[i16::MIN, i16::MAX, i16::MIN, -i16::MAX]).to_vec();
    let normalized = [
        ("R8G8B8A8_SNORM", vec![0x80, 0x7f, 0x80, 0x81], [-1.0, 1.0, -1.0, -1.0], MODES[1]),
        ("R16G16B16A16_SNORM", lowest_shorts, [-1.0, 1.0, -1.0, -1.0], MODES[2]),
        // The border is white too.
        ("R8G8B8A8_SNORM", vec![0x7f; 4], [1.0; 4], Mode::CLAMP_TO_BORDER),
        ("R8G8B8A8_UNORM", vec![0xff; 4], [1.0; 4], Mode::CLAMP_TO_BORDER),
    ];
    for axes in 1..=3 {
        let spirv = &shader(axes);
        for &(format, ref bytes, texel, mode) in floats.iter().chain(&normalized) {
            let image =
                Filtered { spirv, axes, format, texels: bytes.repeat(texel_count(axes)), mode };
            image.check(&points, &mut failures, |_, actual| {
                actual == &[texel, texel, [texel[2]; 4]][..actual.len()]
            });
        }
    }
    failures.assert_none();
}

#[test]
fn filtered_snorm_stays_within_its_range() {
    let (mut rng, mut failures) = (fastrand::Rng::with_seed(8), Failures::default());
    for axes in 1..=3 {
        let code = |_| [0x80, 0x80, 0x81, 0x7f, 0x7f][rng.usize(..5)];
        let (spirv, texels) = (&shader(axes), (0..4 * texel_count(axes)).map(code).collect());
        let image =
            Filtered { spirv, axes, format: "R8G8B8A8_SNORM", texels, mode: Mode::CLAMP_TO_BORDER };
        image.check(&awkward_points(), &mut failures, |_, actual| {
            actual.as_flattened().iter().all(|channel| channel.abs() <= 1.0)
        });
    }
    failures.assert_none();
}

#[test]
fn a_texel_that_is_not_finite_reaches_only_the_points_where_it_has_weight() {
    // The rows are alternately finite and not, and there are four, so that centres are exact.
    let rows = [[2.0, -3.0, 4.0, 5.0], [f32::INFINITY, -f32::INFINITY, f32::NAN, f32::MAX]];
    let texels: Vec<_> =
        (0..texel_count(2)).map(|index| rows[index / EXTENT[0] as usize % 2]).collect();
    let image = Filtered {
        spirv: &shader(2),
        axes: 2,
        format: "R32G32B32A32_SFLOAT",
        texels: bytemuck::pod_collect_to_vec(&texels),
        mode: Mode::REPEAT,
    };
    let mut points = awkward_points();
    points.iter_mut().for_each(|point| point[1] = (point[1] * 2.0).round() / 2.0);
    let mut failures = Failures::default();
    image.check(&points, &mut failures, |[_, y, ..], actual| {
        let [red, green, blue, alpha] = actual[0];
        match y.rem_euclid(2.0) {
            0.5 => actual[0] == rows[0],
            _ => [red, green] == rows[1][..2] && blue.is_nan() && alpha.is_finite(),
        }
    });
    failures.assert_none();
}
