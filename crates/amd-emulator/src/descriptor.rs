//! The buffer and image descriptors, as a driver writes them and the hardware reads them.

use crate::error::{Fault, Result};
use crate::{Format, Generation};

/// The first bit and the width of a field.
pub(crate) type Field = (u32, u32);

const SELECTS: Field = (96, 12);
const BUFFER_ADDRESS: Field = (0, 48);
const BUFFER_STRIDE: Field = (48, 14);
const BUFFER_SWIZZLE: Field = (62, 2);
const BUFFER_RECORDS: Field = (64, 32);
/// Swizzled records go in blocks of 8 shifted by this.
const BUFFER_BLOCK: Field = (117, 2);
const BUFFER_ADD_LANE: Field = (119, 1);
const BUFFER_BOUNDS: Field = (124, 2);
const BUFFER_TYPE: Field = (126, 2);
const IMAGE_ADDRESS: Field = (0, 40);
const IMAGE_TYPE: Field = (124, 4);

/// The fields that lie elsewhere in each generation.
struct Moved {
    buffer_format: Field,
    image_format: Field,
    image_width: Field,
    image_height: Field,
    image_first_level: Field,
    image_last_level: Field,
    /// In dword 4.
    image_depth_bits: u32,
}

impl Moved {
    fn of(generation: Generation) -> Self {
        let rdna3 = Self {
            buffer_format: (108, 6),
            image_format: (52, 8),
            image_width: (62, 14),
            image_height: (78, 14),
            image_first_level: (108, 4),
            image_last_level: (112, 4),
            image_depth_bits: 13,
        };
        match generation {
            Generation::Rdna2 => Self { buffer_format: (108, 7), image_format: (52, 9), ..rdna3 },
            Generation::Rdna3 => rdna3,
            Generation::Rdna4 => Self {
                image_format: (49, 8),
                image_width: (62, 16),
                image_height: (78, 16),
                image_first_level: (57, 5),
                image_last_level: (111, 5),
                image_depth_bits: 14,
                ..rdna3
            },
        }
    }
}

const FORMAT_32_UINT: u32 = 20;
const BOUNDS_STRUCTURED: u64 = 0;
const BOUNDS_INDEX: u64 = 1;
const BOUNDS_NONE: u64 = 2;
const BOUNDS_RAW: u64 = 3;
/// Swizzling in elements of 16 bytes, which came with gfx11.
const SWIZZLE_16: u64 = 3;
/// The select of the first channel. 0 and 1 select those constants.
const SELECT_X: u32 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Bits(u128);

impl Bits {
    pub fn from_dwords(dwords: &[u32]) -> Self {
        Self(dwords.iter().rev().fold(0, |bits, &dword| bits << 32 | u128::from(dword)))
    }

    pub fn pack(fields: &[(Field, u64)]) -> [u32; 4] {
        let bits: u128 = fields.iter().map(|&((first, _), value)| u128::from(value) << first).sum();
        std::array::from_fn(|index| (bits >> (32 * index)) as u32)
    }

    pub fn get(self, (first, width): Field) -> u64 {
        (self.0 >> first) as u64 & ((1 << width) - 1)
    }

    fn texels(self, generation: Generation, format: Field) -> Result<Texels> {
        let format = Format::from_number(generation, self.get(format));
        let selects = [0, 3, 6, 9].map(|shift| self.get(SELECTS) as u32 >> shift & 7);
        Ok(Texels { format: format.ok_or(Fault::Descriptor("unknown format"))?, selects })
    }
}

/// A format, and which of its channels each component of a texel is.
#[derive(Debug, Clone, Copy)]
pub struct Texels {
    pub(crate) format: Format,
    selects: [u32; 4],
}

impl Texels {
    /// Channels in the order red, green, blue, alpha. Absent ones read as 0, or 1 for alpha.
    pub fn rgba(format: Format) -> Self {
        Self::ordered(format, &[0, 1, 2, 3][..format.widths.len()])
    }

    /// Channels that hold these components, lowest first: 0 for red, up to 3 for alpha.
    pub fn ordered(format: Format, components: &[usize]) -> Self {
        let select = |component| match components.iter().position(|&held| held == component) {
            Some(channel) => SELECT_X + channel as u32,
            None => u32::from(component == 3),
        };
        Self { format, selects: std::array::from_fn(select) }
    }

    /// A 64-bit integer, which the hardware sees as two channels. The other two components
    /// read as a 64-bit alpha of 1.
    pub fn integer64(pair: Format) -> Self {
        Self { format: pair, selects: [SELECT_X, SELECT_X + 1, 1, 0] }
    }

    /// The format of the channels.
    pub fn format(self) -> Format {
        self.format
    }

    fn packed_selects(self) -> u64 {
        self.selects.iter().rev().fold(0, |bits, &select| bits << 3 | u64::from(select))
    }

    /// The components of a texel. One that is out of bounds has zero in every channel.
    pub(crate) fn read(self, texel: Option<&mut [u8]>) -> [u32; 4] {
        self.select(texel.map_or([0; 4], |texel| self.format.unpack(texel)))
    }

    /// The components that these channels give, be they a texel's or the border's.
    pub(crate) fn select(self, channels: [u32; 4]) -> [u32; 4] {
        self.selects.map(|select| match select.checked_sub(SELECT_X) {
            Some(channel) => channels[channel as usize],
            None => self.format.one() * (select & 1),
        })
    }

    pub(crate) fn write(self, components: [u32; 4], texel: &mut [u8]) {
        let channels = [0, 1, 2, 3].map(|channel| {
            let component = self.selects.iter().position(|&select| select == SELECT_X + channel);
            component.map_or(0, |component| components[component])
        });
        self.format.pack(channels, texel);
    }
}

fn untyped(generation: Generation, address: u64, fields: &[(Field, u64)]) -> [u32; 4] {
    let format = (Moved::of(generation).buffer_format, FORMAT_32_UINT.into());
    Bits::pack(&[&[(BUFFER_ADDRESS, address), (SELECTS, 0o7654), format], fields].concat())
}

/// The descriptor of a uniform or storage buffer. Drivers round the size up to whole dwords.
pub fn buffer(generation: Generation, address: u64, bytes: u32) -> [u32; 4] {
    let records = bytes.next_multiple_of(4).into();
    untyped(generation, address, &[(BUFFER_RECORDS, records), (BUFFER_BOUNDS, BOUNDS_RAW)])
}

/// The descriptor of a vertex buffer, whose last vertex may be cut short.
pub fn vertex_buffer(generation: Generation, address: u64, bytes: u32, stride: u16) -> [u32; 4] {
    let bounds = if stride > 1 { BOUNDS_INDEX } else { BOUNDS_RAW };
    let records = bytes.div_ceil(stride.max(1).into()).into();
    let stride = u64::from(stride) % (1 << BUFFER_STRIDE.1);
    let fields = [(BUFFER_STRIDE, stride), (BUFFER_RECORDS, records), (BUFFER_BOUNDS, bounds)];
    untyped(generation, address, &fields)
}

/// One of the driver's own buffers, which have records of 16 bytes and no bounds.
pub(crate) fn ring(generation: Generation, address: u64, swizzled: bool) -> [u32; 4] {
    let linear = [(BUFFER_STRIDE, 16), (BUFFER_RECORDS, 1), (BUFFER_BOUNDS, BOUNDS_NONE)];
    let swizzle: &[_] =
        if swizzled { &[(BUFFER_SWIZZLE, SWIZZLE_16), (BUFFER_BLOCK, 2)] } else { &[] };
    untyped(generation, address, &[&linear, swizzle].concat())
}

/// The descriptor of a texel buffer of `count` texels, if a buffer can have their format.
pub fn texel_buffer(
    generation: Generation,
    address: u64,
    count: u32,
    texels: Texels,
) -> Option<[u32; 4]> {
    texels.format.suits_buffers().then(|| {
        Bits::pack(&[
            (BUFFER_ADDRESS, address),
            (BUFFER_STRIDE, texels.format.bytes() as u64),
            (BUFFER_RECORDS, count.into()),
            (SELECTS, texels.packed_selects()),
            (Moved::of(generation).buffer_format, texels.format.number(generation)),
            (BUFFER_BOUNDS, BOUNDS_INDEX),
        ])
    })
}

/// A buffer descriptor, as an instruction reads it.
#[derive(Clone, Copy)]
pub(crate) struct Buffer(Bits, Generation);

impl Buffer {
    pub fn new(generation: Generation, dwords: [u32; 4]) -> Result<Self> {
        let bits = Bits::from_dwords(&dwords);
        let swizzle = bits.get(BUFFER_SWIZZLE);
        let is_known = swizzle == 0 || swizzle == SWIZZLE_16 && generation > Generation::Rdna2;
        if !is_known || bits.get(BUFFER_ADD_LANE) != 0 || bits.get(BUFFER_TYPE) != 0 {
            return Err(Fault::Descriptor("neither a linear buffer nor the attribute ring"));
        }
        Ok(Self(bits, generation))
    }

    pub fn is_swizzled(self) -> bool {
        self.0.get(BUFFER_SWIZZLE) != 0
    }

    /// The address of `bytes` bytes at `offset` in record `index`, if they are in bounds. The
    /// instruction's scalar offset is `start`.
    pub fn locate(self, start: u64, index: u64, offset: u64, bytes: usize) -> Option<u64> {
        let (records, stride) = (self.0.get(BUFFER_RECORDS), self.0.get(BUFFER_STRIDE));
        let end = start + offset + bytes as u64;
        let inside = match self.0.get(BUFFER_BOUNDS) {
            BOUNDS_STRUCTURED => index < records && end <= stride,
            BOUNDS_INDEX => index < records,
            BOUNDS_NONE => records != 0,
            _ => end <= records,
        };
        let within = if self.is_swizzled() {
            let block = 8 << self.0.get(BUFFER_BLOCK);
            (index / block * stride + offset / 16 * 16) * block + index % block * 16 + offset % 16
        } else {
            index * stride + offset
        };
        inside.then(|| self.0.get(BUFFER_ADDRESS) + start + within)
    }

    /// The address for a scalar load, which has no bounds modes.
    pub fn locate_scalar(self, offset: u64) -> Option<u64> {
        let size = self.0.get(BUFFER_RECORDS) * self.0.get(BUFFER_STRIDE).max(1);
        (offset < size).then(|| self.0.get(BUFFER_ADDRESS) + offset)
    }

    /// `None` for the null descriptor.
    pub fn texels(self) -> Result<Option<Texels>> {
        let format = Moved::of(self.1).buffer_format;
        (self.0.get(format) != 0).then(|| self.0.texels(self.1, format)).transpose()
    }
}

/// The kind of an image, numbered as in the descriptor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are Vulkan's view types")]
pub enum ImageKind {
    D1 = 8,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Multisample,
    D2MultisampleArray,
}

/// An image without tiling: levels, slices, rows, texels and samples, each packed in the former.
#[derive(Debug, Clone, Copy)]
pub struct Image {
    /// The first byte, a multiple of 256.
    pub address: u64,
    /// Its dimensions.
    pub kind: ImageKind,
    /// Its format.
    pub texels: Texels,
    /// The width, the height, and the depth or the number of layers.
    pub extent: [u32; 3],
    /// The number of mip levels.
    pub levels: u32,
    /// Samples in each texel.
    pub samples: u32,
}

impl Image {
    /// The image's descriptor.
    pub fn descriptor(&self, generation: Generation) -> [u32; 8] {
        self.view(generation, 0)
    }

    /// The descriptor of its levels from `first_level` on.
    pub fn view(&self, generation: Generation, first_level: u32) -> [u32; 8] {
        let moved = Moved::of(generation);
        let last_level = if self.samples > 1 { self.samples.ilog2() } else { self.levels - 1 };
        let [a, b, c, d] = Bits::pack(&[
            (IMAGE_ADDRESS, self.address >> 8),
            (moved.image_format, self.texels.format.number(generation)),
            (moved.image_width, (self.extent[0] - 1).into()),
            (moved.image_height, (self.extent[1] - 1).into()),
            (SELECTS, self.texels.packed_selects()),
            (moved.image_first_level, first_level.into()),
            (moved.image_last_level, last_level.into()),
            (IMAGE_TYPE, self.kind as u64),
        ]);
        [a, b, c, d, self.extent[2] - 1, 0, 0, 0]
    }

    /// `None` for the null descriptor.
    pub(crate) fn from_descriptor(
        generation: Generation,
        dwords: [u32; 8],
    ) -> Result<Option<Self>> {
        use ImageKind::*;
        if dwords == [0; 8] {
            return Ok(None);
        }
        let (bits, moved) = (Bits::from_dwords(&dwords[..4]), Moved::of(generation));
        let kinds = [D1, D2, D3, Cube, D1Array, D2Array, D2Multisample, D2MultisampleArray];
        let kind = kinds.into_iter().find(|&kind| kind as u64 == bits.get(IMAGE_TYPE));
        let kind = kind.ok_or(Fault::Descriptor("not an image"))?;
        let last_level = bits.get(moved.image_last_level) as u32;
        let multisampled = matches!(kind, D2Multisample | D2MultisampleArray);
        let last = [
            bits.get(moved.image_width) as u32,
            bits.get(moved.image_height) as u32,
            dwords[4] % (1 << moved.image_depth_bits),
        ];
        let whole = Self {
            address: bits.get(IMAGE_ADDRESS) << 8,
            kind,
            texels: bits.texels(generation, moved.image_format)?,
            extent: last.map(|last| last + 1),
            levels: if multisampled { 1 } else { last_level + 1 },
            samples: if multisampled { 1 << last_level } else { 1 },
        };
        let view = whole.skip_levels(bits.get(moved.image_first_level) as u32);
        view.map(Some).ok_or(Fault::Descriptor("a view with no level"))
    }

    /// What is left without the first `count` levels, if anything. It may be at any address.
    pub fn skip_levels(&self, count: u32) -> Option<Self> {
        let address = self.locate([0; 3], 0, count)?;
        Some(Self {
            address,
            extent: self.level_extent(count),
            levels: self.levels - count,
            ..*self
        })
    }

    pub(crate) fn level_extent(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.extent.map(|size| (size >> level).max(1));
        [width, height, if self.kind == ImageKind::D3 { depth } else { self.extent[2] }]
    }

    /// The address of a sample, if it is in bounds.
    pub(crate) fn locate(&self, position: [u32; 3], sample: u32, level: u32) -> Option<u64> {
        if level >= self.levels || sample >= self.samples {
            return None;
        }
        let volume = |level| self.level_extent(level).map(u64::from).iter().product::<u64>();
        let mut axes = position.into_iter().zip(self.level_extent(level)).rev();
        let within = axes.try_fold(0, |index, (coordinate, size)| {
            (coordinate < size).then(|| index * u64::from(size) + u64::from(coordinate))
        })?;
        let texel = (0..level).map(volume).sum::<u64>() + within;
        let index = texel * u64::from(self.samples) + u64::from(sample);
        Some(self.address + index * self.texels.format.bytes() as u64)
    }
}
