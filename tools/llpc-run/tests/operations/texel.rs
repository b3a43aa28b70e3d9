//! Reading and writing every storage format: named in the shader, or known only to the descriptor.

use crate::device::{Bindings, Device, Failures};
use crate::number::Scalar::{self, Float, Int, Uint};
use crate::number::{Domain, Expected, Number, within};

const WIDTH: usize = 16;
const TEXELS: usize = 4 * WIDTH;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Class {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Real,
}

struct Format {
    glsl: String,
    vulkan: String,
    class: Class,
    /// The widths of red, green, blue and alpha, which lie in that order from the lowest bit.
    widths: Vec<u32>,
}

fn formats() -> Vec<Format> {
    use Class::*;
    let packed = [
        ("rgb10_a2", "A2B10G10R10_UNORM_PACK32", Unorm, vec![10, 10, 10, 2]),
        ("rgb10_a2ui", "A2B10G10R10_UINT_PACK32", Unsigned, vec![10, 10, 10, 2]),
        ("r11f_g11f_b10f", "B10G11R11_UFLOAT_PACK32", Real, vec![11, 11, 10]),
    ];
    let mut formats = Vec::from(packed.map(|(glsl, vulkan, class, widths)| Format {
        glsl: glsl.into(),
        vulkan: vulkan.into(),
        class,
        widths,
    }));
    for (class, suffix, name, widths) in [
        (Unorm, "", "UNORM", &[8, 16][..]),
        (Snorm, "_snorm", "SNORM", &[8, 16]),
        (Unsigned, "ui", "UINT", &[8, 16, 32]),
        (Signed, "i", "SINT", &[8, 16, 32]),
        (Real, "f", "SFLOAT", &[16, 32]),
    ] {
        for (channels, &width) in ["r", "rg", "rgba"]
            .into_iter()
            .flat_map(|channels| widths.iter().map(move |width| (channels, width)))
        {
            let layout: String =
                channels.to_uppercase().chars().map(|letter| format!("{letter}{width}")).collect();
            let (glsl, vulkan) = (format!("{channels}{width}{suffix}"), format!("{layout}_{name}"));
            formats.push(Format { glsl, vulkan, class, widths: vec![width; channels.len()] });
        }
    }
    formats
}

impl Format {
    fn bytes(&self) -> usize {
        self.widths.iter().sum::<u32>() as usize / 8
    }

    /// The type that the shader sees, and GLSL's prefix for it.
    fn scalar(&self) -> (Scalar, &'static str) {
        match self.class {
            Class::Unsigned => (Uint(32), "u"),
            Class::Signed => (Int(32), "i"),
            _ => (Float(32), ""),
        }
    }

    /// The four channels of each texel.
    fn decode(&self, bytes: &[u8]) -> Vec<f64> {
        let texel = |bytes: &[u8]| {
            let mut rest = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i128::from(byte));
            let mut channels = [0.0, 0.0, 0.0, 1.0];
            for (channel, &width) in channels.iter_mut().zip(&self.widths) {
                let (unsigned, signed) =
                    (Uint(width).wrap(rest).int(), Int(width).wrap(rest).int());
                *channel = match self.class {
                    Class::Unorm => unsigned as f64 / Uint(width).max() as f64,
                    Class::Snorm => (signed as f64 / Int(width).max() as f64).max(-1.0),
                    Class::Unsigned => unsigned as f64,
                    Class::Signed => signed as f64,
                    Class::Real if width < 16 => Float(16).wrap(unsigned << (15 - width)).float(),
                    Class::Real => Float(width).wrap(unsigned).float(),
                };
                rest >>= width;
            }
            channels
        };
        bytes.chunks(self.bytes()).flat_map(texel).collect()
    }

    fn reads_as(&self, value: f64) -> Expected {
        match self.class {
            Class::Unsigned | Class::Signed => (value as i128).into(),
            Class::Real => {
                let may_flush = value != 0.0 && value.abs() < Float(16).least_normal();
                (!may_flush).then_some(value).into()
            }
            _ => within(value, if value.abs() == 1.0 { 0.0 } else { 1e-6 }),
        }
    }

    /// A value to store in a channel of `width`.
    fn random(&self, width: u32, rng: &mut fastrand::Rng) -> Number {
        let range = |scalar: Scalar| Domain::Range(scalar.min() as f64, scalar.max() as f64);
        let domain = match self.class {
            Class::Unsigned => range(Uint(width)),
            Class::Signed => range(Int(width)),
            _ => Domain::Range(-1.5, 1.5),
        };
        domain.random(self.scalar().0, rng)
    }

    /// Whether a channel of `width` holds `stored` after `value` was written to it.
    fn holds(&self, width: u32, value: Number, stored: f64) -> bool {
        let (wanted, step) = match self.class {
            Class::Unsigned | Class::Signed => (value.int() as f64, 0.0),
            Class::Unorm => (value.float().clamp(0.0, 1.0), 0.6 / Uint(width).max() as f64),
            Class::Snorm => (value.float().clamp(-1.0, 1.0), 0.6 / Int(width).max() as f64),
            Class::Real if width < 16 => (
                value.float().max(0.0),
                Float(16).ulp(value.float()) * f64::from(1 << (15 - width)),
            ),
            Class::Real => (value.float(), Float(width).ulp(value.float())),
        };
        (stored - wanted).abs() <= step
    }

    /// Reads three sources and writes three targets, at every texel and beyond every edge.
    fn shader(&self) -> Vec<u8> {
        let (format, prefix) = (&self.glsl, self.scalar().1);
        llpc_source::glsl(&format!(
            "#version 460
            layout(local_size_x = {TEXELS}) in;
            layout(binding = 0, {format}) uniform readonly {prefix}image2D named_source;
            layout(binding = 1) uniform {prefix}sampler2D sampled_source;
            layout(binding = 2, {format}) uniform readonly {prefix}imageBuffer buffer_source;
            layout(binding = 3, {format}) uniform writeonly {prefix}image2D named_target;
            layout(binding = 4) uniform writeonly {prefix}image2D unnamed_target;
            layout(binding = 5, {format}) uniform writeonly {prefix}imageBuffer buffer_target;
            layout(binding = 6) buffer Written {{ {prefix}vec4 written[]; }};
            layout(binding = 7) buffer Read {{ {prefix}vec4 read[4][{TEXELS}]; }};
            void main() {{
                int i = int(gl_LocalInvocationIndex);
                ivec2 at = ivec2(i % {WIDTH}, i / {WIDTH});
                ivec2 outside = at + (i % 2 == 0 ? 1 : -1) * imageSize(named_source) * ivec2(i & 2, ~i & 2) / 2;
                read[0][i] = imageLoad(named_source, at);
                read[1][i] = texelFetch(sampled_source, at, 0);
                read[2][i] = imageLoad(buffer_source, i);
                read[3][i] = i < {WIDTH} ? imageLoad(named_source, outside) : texelFetch(sampled_source, outside, 0);
                imageStore(named_target, at, written[i]);
                imageStore(unnamed_target, at, written[i]);
                imageStore(buffer_target, i, written[i]);
                imageStore(named_target, outside, {prefix}vec4(1));
                imageStore(unnamed_target, outside, {prefix}vec4(1));
                imageStore(buffer_target, i + imageSize(buffer_target), {prefix}vec4(1));
            }}"
        ))
        .unwrap()
    }

    fn check(&self, rng: &mut fastrand::Rng, failures: &mut Failures) {
        let mut source: Vec<_> = (0..TEXELS * self.bytes()).map(|_| rng.u8(..)).collect();
        if self.class == Class::Snorm {
            // The ends of the range in either width. The lowest code would lie below -1.
            source[..8].copy_from_slice(&[0x00, 0x80, 0x01, 0x80, 0xff, 0x7f, 0x81, 0x81]);
        }
        let width = |index: usize| self.widths.get(index % 4).copied();
        let written: Vec<_> =
            (0..4 * TEXELS).map(|index| self.random(width(index).unwrap_or(8), rng)).collect();
        let (mut bound, extent) = (Bindings::robust(), [WIDTH as u32, 4]);
        for sampler in [Some(Default::default()), None] {
            bound.image(&self.vulkan, &extent, &source, None);
            bound.image(&self.vulkan, &extent, &source, sampler);
            bound.texel_buffer(&self.vulkan, &source);
        }
        bound.buffer(&written.iter().map(|number| number.bits as u32).collect::<Vec<_>>());
        let read = bound.buffer(&[[0_u32; 16]; TEXELS]);
        let expected = self.decode(&[source.repeat(3), vec![0; source.len()]].concat());
        let spirv = self.shader();
        failures.on_each(&Device::default_subgroup_size(), |device| {
            let after = device.run(&spirv, 1, &bound)?;
            let name = &self.vulkan;
            for (index, (actual, &value)) in
                self.scalar().0.read_all(&after[read]).into_iter().zip(&expected).enumerate()
            {
                anyhow::ensure!(
                    self.reads_as(value).admits(actual),
                    "{name}: read {index} is {actual:?}, not {value}"
                );
            }
            for (index, stored) in self.decode(&after[3..6].concat()).into_iter().enumerate() {
                let value = written[index % written.len()];
                let right = width(index).is_none_or(|width| self.holds(width, value, stored));
                anyhow::ensure!(right, "{name}: write {index} of {value:?} stored {stored}");
            }
            Ok(Vec::new())
        });
    }
}

#[test]
fn every_storage_format() {
    let (mut rng, mut failures) = (fastrand::Rng::with_seed(5), Failures::default());
    formats().iter().for_each(|format| format.check(&mut rng, &mut failures));
    failures.assert_none();
}
