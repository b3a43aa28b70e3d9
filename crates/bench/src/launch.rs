//! A kernel's launch header: its inputs, its size, and when two outputs agree.
//! `shaders/bench/README.md` gives the format.

use anyhow::{Context, Result, bail, ensure};
use ash::vk::Filter;
use half::f16;
use std::str::FromStr;

/// How to run a kernel.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Launch {
    pub buffers: Vec<Buffer>,
    pub push_constants: Vec<u8>,
    pub groups: [u32; 3],
    tolerance: f64,
    outliers: f64,
}

/// A storage buffer in set 0, or the texels of an image there.
#[derive(Debug, Clone, PartialEq)]
pub struct Buffer {
    pub binding: u32,
    pub is_output: bool,
    pub image: Option<Image>,
    scalar: Scalar,
    count: u32,
    contents: Contents,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Image {
    /// Vulkan's name for it.
    pub format: &'static str,
    pub size: [u32; 2],
    /// `None` for a storage image.
    pub filter: Option<Filter>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Scalar {
    Unorm8,
    F16,
    F32,
    U32,
    I32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Contents {
    Zero,
    Random { low: f64, high: f64 },
    Ramp { step: f64, jitter: f64 },
}

impl Scalar {
    fn parse(name: &str) -> Result<Self> {
        Ok(match name {
            "f16" => Self::F16,
            "f32" => Self::F32,
            "u32" => Self::U32,
            "i32" => Self::I32,
            _ => bail!("unknown type `{name}`"),
        })
    }

    fn is_float(self) -> bool {
        matches!(self, Self::Unorm8 | Self::F16 | Self::F32)
    }

    fn bytes(self) -> usize {
        match self {
            Self::Unorm8 => 1,
            Self::F16 => 2,
            _ => 4,
        }
    }

    /// Integers round down and wrap.
    fn append(self, value: f64, to: &mut Vec<u8>) {
        match self {
            Self::Unorm8 => to.push((value * 256.0) as u8),
            Self::F16 => to.extend(f16::from_f64(value).to_le_bytes()),
            Self::F32 => to.extend((value as f32).to_le_bytes()),
            Self::U32 | Self::I32 => to.extend((value.floor() as i64 as u32).to_le_bytes()),
        }
    }

    fn decode(self, bytes: &[u8]) -> f64 {
        use bytemuck::pod_read_unaligned as read;
        match self {
            Self::Unorm8 => f64::from(bytes[0]) / 255.0,
            Self::F16 => f16::from_bits(read(bytes)).into(),
            Self::F32 => read::<f32>(bytes).into(),
            Self::U32 => read::<u32>(bytes).into(),
            Self::I32 => read::<i32>(bytes).into(),
        }
    }
}

fn number<T: FromStr>(word: &str) -> Result<T> {
    word.parse().ok().with_context(|| format!("`{word}` is not a number of the right kind"))
}

impl Buffer {
    fn parse(words: &[&str]) -> Result<Self> {
        let (words, is_output) = words.strip_suffix(&["out"]).map_or((words, false), |w| (w, true));
        let [binding, scalar, count, contents @ ..] = words else {
            bail!("expected BINDING TYPE COUNT CONTENTS");
        };
        let scalar = Scalar::parse(scalar)?;
        let contents = match *contents {
            ["zero"] => Contents::Zero,
            ["random"] if scalar.is_float() => Contents::Random { low: 0.0, high: 1.0 },
            ["random"] => Contents::Random { low: 0.0, high: 2f64.powi(32) },
            ["random", low, high] => Contents::Random { low: number(low)?, high: number(high)? },
            ["ramp", step] => Contents::Ramp { step: number(step)?, jitter: 0.0 },
            ["ramp", step, by] => Contents::Ramp { step: number(step)?, jitter: number(by)? },
            _ => bail!("expected `zero`, `random [LOW HIGH]` or `ramp STEP [JITTER]`"),
        };
        ensure!(!is_output || contents == Contents::Zero, "an output must start as `zero`");
        let (binding, count) = (number(binding)?, number(count)?);
        Ok(Self { binding, is_output, image: None, scalar, count, contents })
    }

    fn parse_image(words: &[&str]) -> Result<Self> {
        let &[binding, format, width, height, purpose] = words else {
            bail!("expected BINDING FORMAT WIDTH HEIGHT USE");
        };
        let (format, scalar, channels) = match format {
            "rgba8" => ("R8G8B8A8_UNORM", Scalar::Unorm8, 4),
            "rgba16f" => ("R16G16B16A16_SFLOAT", Scalar::F16, 4),
            "r32f" => ("R32_SFLOAT", Scalar::F32, 1),
            "rgba32f" => ("R32G32B32A32_SFLOAT", Scalar::F32, 4),
            _ => bail!("unknown format `{format}`"),
        };
        let filter = match purpose {
            "nearest" => Some(Filter::NEAREST),
            "linear" => Some(Filter::LINEAR),
            "storage" | "out" => None,
            _ => bail!("expected `nearest`, `linear`, `storage` or `out`"),
        };
        let (size, is_output) = ([number(width)?, number(height)?], purpose == "out");
        let count = size.into_iter().try_fold(channels, u32::checked_mul);
        Ok(Self {
            binding: number(binding)?,
            is_output,
            image: Some(Image { format, size, filter }),
            scalar,
            count: count.filter(|&count| count > 0).context("the image is empty or too large")?,
            contents: if is_output {
                Contents::Zero
            } else {
                Contents::Random { low: 0.0, high: 1.0 }
            },
        })
    }

    pub fn size(&self) -> usize {
        self.count as usize * self.scalar.bytes()
    }

    /// The contents before a dispatch, which are the same in every process.
    pub fn initial_bytes(&self) -> Vec<u8> {
        let (start, step, spread) = match self.contents {
            Contents::Zero => return vec![0; self.size()],
            Contents::Random { low, high } => (low, 0.0, high - low),
            Contents::Ramp { step, jitter } => (0.0, step, jitter),
        };
        let mut random = fastrand::Rng::with_seed(self.binding.into());
        let mut bytes = Vec::with_capacity(self.size());
        for index in 0..self.count {
            self.scalar.append(start + f64::from(index) * step + random.f64() * spread, &mut bytes);
        }
        bytes
    }
}

impl Launch {
    /// Reads the header of a GLSL source.
    pub fn parse(source: &str) -> Result<Self> {
        let mut launch = Self::default();
        let header = source.lines().map(str::trim).take_while(|line| !line.starts_with("layout"));
        for (number, line) in (1..).zip(header) {
            let words: Vec<_> = line.strip_prefix("//").unwrap_or("").split_whitespace().collect();
            launch.apply(&words).with_context(|| format!("line {number}"))?;
        }
        ensure!(!launch.groups.contains(&0), "the header has no `dispatch` of any workgroup");
        ensure!(launch.outputs().next().is_some(), "the header has no `out` buffer or image");
        Ok(launch)
    }

    fn apply(&mut self, words: &[&str]) -> Result<()> {
        match *words {
            ["buffer", ref rest @ ..] => self.buffers.push(Buffer::parse(rest)?),
            ["image", ref rest @ ..] => self.buffers.push(Buffer::parse_image(rest)?),
            ["push", scalar, ref values @ ..] => {
                let scalar = Scalar::parse(scalar)?;
                for value in values {
                    scalar.append(number(value)?, &mut self.push_constants);
                }
            }
            ["dispatch", x, y, z] => self.groups = [number(x)?, number(y)?, number(z)?],
            ["tolerance", limit] => self.tolerance = number(limit)?,
            ["outliers", fraction] => self.outliers = number(fraction)?,
            [word @ ("push" | "dispatch" | "tolerance" | "outliers"), ..] => {
                bail!("wrong number of values after `{word}`")
            }
            _ => {}
        }
        Ok(())
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers.iter().filter(|buffer| buffer.is_output)
    }

    /// Fails unless two results agree. A result is the bytes of all outputs, one after another.
    pub fn check(&self, actual: &[u8], expected: &[u8]) -> Result<()> {
        let size: usize = self.outputs().map(Buffer::size).sum();
        ensure!(actual.len() == size && expected.len() == size, "a result has the wrong size");
        ensure!(expected.iter().any(|&byte| byte != 0), "the kernel wrote nothing");
        let mut start = 0;
        for buffer in self.outputs() {
            let range = start..start + buffer.size();
            start = range.end;
            self.check_buffer(buffer, &actual[range.clone()], &expected[range])?;
        }
        Ok(())
    }

    fn check_buffer(&self, buffer: &Buffer, actual: &[u8], expected: &[u8]) -> Result<()> {
        let scalar = buffer.scalar;
        let tolerance = if scalar.is_float() { self.tolerance } else { 0.0 };
        let values = |bytes| <[u8]>::chunks(bytes, scalar.bytes()).map(|b| scalar.decode(b));
        let agree = |a: f64, b: f64| {
            (a - b).is_finite() && (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1.0)
        };
        let pairs = values(actual).zip(values(expected)).enumerate();
        let mut wrong = pairs.filter(|&(_, (a, b))| !agree(a, b));
        let Some((index, (got, wanted))) = wrong.next() else { return Ok(()) };
        let count = wrong.count() + 1;
        ensure!(
            count as f64 <= self.outliers * f64::from(buffer.count),
            "{count} values of binding {} differ, first [{index}]: {got} instead of {wanted}",
            buffer.binding
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "#version 450\r\n// Prose.\r\n// buffer 0 u32 100 ramp 4 4\r\n\
        // buffer 1 f32 4 zero out\r\n// push i32 -1\r\n// push f32 0.5\r\n// dispatch 2 3 1\r\n\
        // tolerance 1e-3\r\n// outliers 0.25\r\nlayout(local_size_x = 1) in;\r\n// push u32 9";

    #[test]
    fn reads_a_header() {
        let launch = Launch::parse(HEADER).unwrap();
        assert_eq!(launch.groups, [2, 3, 1]);
        assert_eq!(launch.push_constants, [255, 255, 255, 255, 0, 0, 0, 0x3f]);
        let ramp: Vec<u32> = bytemuck::pod_collect_to_vec(&launch.buffers[0].initial_bytes());
        assert!(ramp.iter().map(|value| value / 4).eq(0..100));
        assert!(ramp.iter().any(|value| value % 4 != 0));
    }

    #[test]
    fn an_image_has_a_scalar_for_each_channel() {
        let header = "// image 0 rgba8 3 2 linear\n// image 1 r32f 5 1 out\n// dispatch 1 1 1";
        let Launch { buffers, .. } = Launch::parse(header).unwrap();
        assert_eq!(Vec::from_iter(buffers.iter().map(|it| it.initial_bytes().len())), [24, 20]);
        assert_eq!(buffers[0].image.unwrap().filter, Some(Filter::LINEAR));
        assert!(Launch::parse(&header.replace("3 2", "65536 65536")).is_err());
    }

    #[test]
    fn names_the_line_of_a_mistake() {
        let error = Launch::parse(&HEADER.replace("f32 4", "f33 4")).unwrap_err();
        assert_eq!(format!("{error:#}"), "line 4: unknown type `f33`");
    }

    #[test]
    fn allows_the_tolerance_and_the_outliers_and_no_more() {
        let launch = Launch::parse(HEADER).unwrap();
        let check = |actual: [f32; 4], expected: [f32; 4]| {
            launch.check(bytemuck::bytes_of(&actual), bytemuck::bytes_of(&expected)).is_ok()
        };
        let expected = [0.0, 1000.0, 2.0, 3.0];
        assert!(check([0.0009, 1000.9, 2.0, 9.0], expected));
        assert!(!check([0.0, 1001.1, 2.0, 9.0], expected));
        assert!(!check([f32::NAN, f32::INFINITY, 2.0, 3.0], expected));
        assert!(!check([0.0; 4], [0.0; 4]));
    }
}
