//! The types of a script's values, and how they lie in memory.

use ash::vk;
use half::f16;
use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

/// A value as a script writes it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    /// An integer, wide enough for both `int64` and `uint64`.
    Integer(i128),
    /// A float.
    Float(f64),
}

impl Number {
    /// Reads a decimal or hexadecimal integer, or a float.
    pub fn parse(text: &str) -> Option<Self> {
        let integer = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16).map(i128::from),
            None => text.parse(),
        };
        integer.map(Self::Integer).or_else(|_| text.parse().map(Self::Float)).ok()
    }

    /// The nearest float.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(value) => write!(out, "{value}"),
            // A single-precision value reads better without the digits that widening added.
            Self::Float(value) if f64::from(value as f32) == value => {
                write!(out, "{:?}", value as f32)
            }
            Self::Float(value) => write!(out, "{value:?}"),
        }
    }
}

/// Amber cuts a `float16` short instead of rounding it, and scripts' expected values count on that.
fn half_toward_zero(value: f32) -> u16 {
    let nearest = f16::from_f32(value);
    nearest.to_bits() - u16::from(nearest.to_f32().abs() > value.abs())
}

/// The type of one component, with its size in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Scalar {
    /// A signed integer.
    Signed(usize),
    /// An unsigned integer.
    Unsigned(usize),
    /// A float.
    Float(usize),
}

impl Scalar {
    /// Reads a name such as `uint8`, `int64_t` or `double`.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.strip_suffix("_t").unwrap_or(name);
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let size = match &name[stem.len()..] {
            "8" => 1,
            "16" => 2,
            "32" | "" => 4,
            "64" => 8,
            _ => return None,
        };
        match stem {
            "int" => Some(Self::Signed(size)),
            "uint" => Some(Self::Unsigned(size)),
            "float" if size > 1 => Some(Self::Float(size)),
            _ => (name == "double").then_some(Self::Float(8)),
        }
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        let (Self::Signed(size) | Self::Unsigned(size) | Self::Float(size)) = self;
        size
    }

    /// The type in which Amber keeps an expected value: a float has at least 32 bits.
    pub(super) fn as_expected(self) -> Self {
        if self == Self::Float(2) { Self::Float(4) } else { self }
    }

    /// The bits of `number`, or `None` if this type cannot hold it. An integer may be written
    /// with either sign, as `-1` or `0xffffffff`.
    pub fn encode(self, number: Number) -> Option<u64> {
        let integer = match (self, number) {
            (Self::Float(2), _) => return Some(half_toward_zero(number.as_f64() as f32).into()),
            (Self::Float(4), _) => return Some((number.as_f64() as f32).to_bits().into()),
            (Self::Float(_), _) => return Some(number.as_f64().to_bits()),
            (_, Number::Integer(value)) => value,
            (_, Number::Float(value)) => (value.fract() == 0.0).then_some(value as i128)?,
        };
        let limit = 1_i128 << (8 * self.size());
        (-limit / 2..limit).contains(&integer).then_some((integer & (limit - 1)) as u64)
    }

    /// The value that has these bits.
    pub fn decode(self, bits: u64) -> Number {
        match self {
            Self::Float(2) => Number::Float(f16::from_bits(bits as u16).into()),
            Self::Float(4) => Number::Float(f32::from_bits(bits as u32).into()),
            Self::Float(_) => Number::Float(f64::from_bits(bits)),
            Self::Unsigned(_) => Number::Integer(bits.into()),
            Self::Signed(size) => {
                let unused = 64 - 8 * size;
                Number::Integer((((bits << unused) as i64) >> unused).into())
            }
        }
    }

    /// The value at `offset`, or `None` past the end.
    pub fn read(self, bytes: &[u8], offset: usize) -> Option<Number> {
        let mut bits = [0; 8];
        bits[..self.size()].copy_from_slice(bytes.get(offset..)?.get(..self.size())?);
        Some(self.decode(u64::from_le_bytes(bits)))
    }

    /// Puts the value that has these bits at `offset`.
    pub fn write(self, bytes: &mut [u8], offset: usize, bits: u64) {
        bytes[offset..][..self.size()].copy_from_slice(&bits.to_le_bytes()[..self.size()]);
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(size) => write!(out, "int{}", 8 * size),
            Self::Unsigned(size) => write!(out, "uint{}", 8 * size),
            Self::Float(2) => write!(out, "float16"),
            Self::Float(4) => write!(out, "float"),
            Self::Float(_) => write!(out, "double"),
        }
    }
}

/// A scalar, vector, matrix or texel, repeated through a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DataType {
    /// The type of each component.
    pub scalar: Scalar,
    /// Components in a vector or in a matrix's column.
    pub rows: usize,
    /// Columns of a matrix, else 1.
    pub columns: usize,
    /// Bytes from one vector or column to the next.
    pub stride: usize,
    /// The format of such a texel, or `UNDEFINED`.
    pub format: vk::Format,
}

/// Every format of Vulkan 1.0 that is not compressed, by its name.
static FORMATS: LazyLock<HashMap<String, vk::Format>> = LazyLock::new(|| {
    let formats = (1..=vk::Format::D32_SFLOAT_S8_UINT.as_raw()).map(vk::Format::from_raw);
    formats.map(|format| (format!("{format:?}"), format)).collect()
});

impl DataType {
    /// A matrix, vector or scalar in the std430 layout.
    pub fn new(scalar: Scalar, columns: usize, rows: usize) -> Self {
        let stride = scalar.size() * rows.next_power_of_two();
        let plain = Self { scalar, rows, columns, stride, format: vk::Format::UNDEFINED };
        if rows == 3 { plain } else { Self { format: plain.vertex_format(), ..plain } }
    }

    /// The texels of a colour target for which a script names no format.
    pub(super) fn default_target() -> Self {
        Self { format: vk::Format::B8G8R8A8_UNORM, ..Self::new(Scalar::Unsigned(1), 1, 4) }
    }

    /// The format as a vertex input, which may have padding after it, or `UNDEFINED`.
    pub(super) fn vertex_format(self) -> vk::Format {
        if self.format != vk::Format::UNDEFINED || self.columns > 1 {
            return self.format;
        }
        let bits = 8 * self.scalar.size();
        let channels: String =
            "RGBA".chars().take(self.rows).map(|name| format!("{name}{bits}")).collect();
        let class = match self.scalar {
            Scalar::Signed(_) => "SINT",
            Scalar::Unsigned(_) => "UINT",
            Scalar::Float(_) => "SFLOAT",
        };
        FORMATS.get(&format!("{channels}_{class}")).copied().unwrap_or_default()
    }

    /// What an image of such texels holds.
    pub fn aspects(self) -> vk::ImageAspectFlags {
        use vk::{Format, ImageAspectFlags as Aspect};
        match self.format {
            Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => Aspect::DEPTH,
            Format::S8_UINT => Aspect::STENCIL,
            Format::D16_UNORM_S8_UINT | Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
                Aspect::DEPTH | Aspect::STENCIL
            }
            _ => Aspect::COLOR,
        }
    }

    /// The type with a shape such as `vec3`, `mat2` or `mat4x2`.
    pub fn of_shape(shape: &str, scalar: Scalar) -> Option<Self> {
        let length = |text: &str| text.parse().ok().filter(|length| (2..=4).contains(length));
        if let Some(rows) = shape.strip_prefix("vec") {
            return Some(Self::new(scalar, 1, length(rows)?));
        }
        let lengths = shape.strip_prefix("mat")?;
        let (columns, rows) = lengths.split_once('x').unwrap_or((lengths, lengths));
        Some(Self::new(scalar, length(columns)?, length(rows)?))
    }

    /// The texels of a format such as `R8G8B8A8_UNORM`. A packed texel is one integer, and a
    /// texel of depth and stencil is its depth.
    pub fn of_format(name: &str) -> Option<Self> {
        let format = *FORMATS.get(name)?;
        let (channels, class) = name.split_once('_')?;
        let mut widths = channels.split(char::is_alphabetic).filter_map(|bits| bits.parse().ok());
        let (scalar, rows) = match class.split_once("_PACK") {
            Some((_, bits)) => (Scalar::Unsigned(bits.parse::<usize>().ok()? / 8), 1),
            None => {
                let bits: usize = widths.next()?;
                let scalar = match class.trim_end_matches("_S8_UINT") {
                    "SFLOAT" => Scalar::Float,
                    "SINT" | "SNORM" | "SSCALED" => Scalar::Signed,
                    _ => Scalar::Unsigned,
                };
                (scalar((bits / 8).next_power_of_two()), 1 + widths.count())
            }
        };
        Some(Self { scalar, rows, columns: 1, stride: scalar.size() * rows, format })
    }

    /// The same with each vector or column on a 16-byte boundary, as in a std140 array.
    pub fn padded(self) -> Self {
        Self { stride: self.stride.next_multiple_of(16), ..self }
    }

    /// The bytes of one element, with its padding.
    pub fn size(self) -> usize {
        self.stride * self.columns
    }

    /// The components of one element.
    pub fn components(self) -> usize {
        self.rows * self.columns
    }

    /// Where component number `index` lies, counting through all elements.
    pub fn offset(self, index: usize) -> usize {
        index / self.rows * self.stride + index % self.rows * self.scalar.size()
    }

    /// Every component in `bytes`, with its offset.
    pub fn read(self, bytes: &[u8]) -> impl Iterator<Item = (usize, Number)> {
        (0..).map_while(move |index| {
            let offset = self.offset(index);
            Some((offset, self.scalar.read(bytes, offset)?))
        })
    }

    /// Lays out components that are given as bits.
    pub fn pack(self, components: impl ExactSizeIterator<Item = u64>) -> Vec<u8> {
        let mut bytes = vec![0; components.len().div_ceil(self.rows) * self.stride];
        for (index, bits) in components.enumerate() {
            self.scalar.write(&mut bytes, self.offset(index), bits);
        }
        bytes
    }
}
