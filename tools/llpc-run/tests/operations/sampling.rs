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
        samples
            .chain(gathered.map(|at| if self.modes.len() == 2 { self.texel(at, 2) } else { 0.0 }))
            .collect()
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
        let texels: Vec<_> =
            (0..EXTENT[..axes].iter().product()).map(|_: u32| rng.u32(..).to_le_bytes()).collect();
        for (filter, first) in [Filter::NEAREST, Filter::LINEAR]
            .into_iter()
            .flat_map(|filter| (0..4).map(move |first| (filter, first)))
        {
            let texture = Texture {
                texels: &texels,
                filter,
                modes: MODES.into_iter().cycle().skip(first).take(axes).collect(),
            };
            let mut bound = Bindings::default();
            bound.image(
                "R8G8B8A8_UNORM",
                &EXTENT[..axes],
                texels.as_flattened(),
                Some(texture.sampler()),
            );
            bound.buffer(&points);
            let results = bound.buffer(&[[0_f32; 12]; POINTS]);
            failures.on_each(&Device::default_subgroup_size(), |device| {
                let actual: Vec<[f32; 12]> =
                    bytemuck::pod_collect_to_vec(&device.run(&spirv, 1, &bound)?[results]);
                for (&[x, y, z, _], actual) in points.iter().zip(actual) {
                    let expected = texture.results([x, y, z]);
                    let right =
                        actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 2.0 / 255.0);
                    anyhow::ensure!(
                        right,
                        "{filter:?} {:?} at {x}, {y}, {z} is {actual:?}, not {expected:?}",
                        texture.modes
                    );
                }
                Ok(Vec::new())
            });
        }
    }
    failures.assert_none();
}
