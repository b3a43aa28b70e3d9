//! Finding the texels of a view, in the layout of [`crate::abi::ImageLayout`].
//!
//! Every access is checked against the descriptor alone, so no operand, no mismatch between the
//! shader's type and the view, and no broken promise can reach memory outside the resource.

use super::expression::Expr;
use super::format::{Field, Format, Words};
use super::lanes::{Lanes, Place, Spacing, Texels};
use crate::abi::{Channel, ImageDescriptor, TexelFormat};
use crate::ir::{Builder, Dimension, Handle, ImageOperands, ImageShape, Type, Value};
use std::mem::offset_of;

/// The sizes of texels, the commonest first.
const TEXEL_SIZES: [u32; 5] = [4, 16, 8, 1, 2];

/// An [`ImageDescriptor`] in memory.
#[derive(Clone, Copy)]
pub enum Descriptor<'a> {
    Named(&'a Builder<'a>, Handle<'a>),
    At(&'a Builder<'a>, Value<'a>),
}

impl<'a> Descriptor<'a> {
    pub fn builder(self) -> &'a Builder<'a> {
        let (Self::Named(b, _) | Self::At(b, _)) = self;
        b
    }

    pub fn load(self, ty: Type<'a>, offset: usize) -> Expr<'a> {
        let b = self.builder();
        let value = match self {
            Self::Named(_, handle) => handle.field(b, ty, offset),
            Self::At(_, pointer) => {
                b.load_invariant(ty, b.offset(pointer, b.u64(offset as u64)), 1)
            }
        };
        Expr { b, value }
    }

    pub fn word(self, offset: usize) -> Expr<'a> {
        self.load(self.builder().i32(), offset)
    }
}

/// What is known of a view at compile time.
#[derive(Clone, Copy)]
pub struct Known {
    pub format: Option<TexelFormat>,
    pub may_have_levels: bool,
}

impl Known {
    pub const NOTHING: Self = Self { format: None, may_have_levels: true };
}

/// The fields of an [`abi::ViewDescriptor`](crate::abi::ViewDescriptor).
pub struct View<'a> {
    pub shape: ImageShape,
    pub known: Known,
    pub format: Format<'a>,
    pub layers: Expr<'a>,
    pub levels: Expr<'a>,
    pub samples: Expr<'a>,
    /// The first level's size along each of the shape's axes.
    pub extent: Vec<Expr<'a>>,
    address: Expr<'a>,
    layer_stride: Expr<'a>,
    reach: Expr<'a>,
    /// Whether it has texels of the format's size. Only the width can be zero, unless it is null.
    is_whole: Expr<'a>,
}

/// One mip level.
pub struct Level<'a> {
    pub extent: Vec<Expr<'a>>,
    /// Its first texel within a layer.
    start: Expr<'a>,
    exists: Expr<'a>,
}

/// A texel's position along one axis.
#[derive(Clone, Copy)]
pub struct Coordinate<'a> {
    pub at: Expr<'a>,
    /// Whether it is known to lie within its level, if that has any texel.
    pub is_confined: bool,
}

impl<'a> Coordinate<'a> {
    pub fn any(at: Expr<'a>) -> Self {
        Self { at, is_confined: false }
    }
}

impl<'a> View<'a> {
    /// Loads every field; those that go unused are removed later.
    pub fn new(descriptor: Descriptor<'a>, shape: ImageShape, known: Known) -> Self {
        macro_rules! at {
            ($field:ident) => {
                offset_of!(ImageDescriptor, view.$field)
            };
        }
        const { assert!(at!(numeric) == at!(texel_bytes) + 2) };
        let halves = descriptor.word(at!(texel_bytes));
        let texel_bytes = halves & 0xffff;
        let channel = |index| descriptor.word(at!(channels) + index * size_of::<Channel>());
        let described = || Format {
            bytes: texel_bytes,
            numeric: halves >> 16,
            channels: std::array::from_fn(|index| Field::unpack(channel(index))),
        };
        let format = known.format.map_or_else(described, |it| Format::constant(texel_bytes, it));
        let axes = 0..shape.axes() as usize;
        let extent: Vec<_> = axes.map(|axis| descriptor.word(at!(extent) + 4 * axis)).collect();
        Self {
            shape,
            known,
            format,
            layers: descriptor.word(at!(layers)),
            levels: descriptor.word(at!(levels)),
            samples: descriptor.word(at!(samples)),
            address: descriptor.load(descriptor.builder().i64(), at!(address)),
            layer_stride: descriptor.word(at!(layer_stride)),
            reach: descriptor.word(at!(reach)),
            is_whole: texel_bytes.equals(format.bytes) & !extent[0].equals(0),
            extent,
        }
    }

    /// An `i32` constant.
    pub fn int(&self, value: i32) -> Expr<'a> {
        self.layers.like(value)
    }

    /// The extent of a level. That of a null descriptor stays zero.
    pub fn extent_at(&self, lod: Expr<'a>) -> Vec<Expr<'a>> {
        self.extent.iter().map(|&size| (size >> (lod & 31)).max(size.min(1))).collect()
    }

    /// The number of whole images: layers, or cubes.
    pub fn array_length(&self) -> Expr<'a> {
        if self.shape.dimension == Dimension::Cube { self.layers / 6 } else { self.layers }
    }

    pub fn level(&self, lod: Expr<'a>) -> Level<'a> {
        let zero = self.int(0);
        if lod.value.is_zero() || !self.known.may_have_levels {
            let exists = lod.equals(0);
            return Level { extent: self.extent.clone(), start: zero, exists };
        }
        let exists = lod.below(self.levels);
        let larger_levels = exists.select(lod, 0);
        let [start] = zero.count_up([lod.like(0)], |larger, [start]| {
            let texels = self.extent_at(larger).into_iter().fold(self.int(1), |area, it| area * it);
            (
                [start + larger.below(larger_levels).select(texels, 0)],
                (larger + 1).below(larger_levels),
            )
        });
        Level { extent: self.extent_at(lod), start, exists }
    }

    /// `coordinates` has one for each axis, and then the layer if the shape has layers.
    pub fn locate(
        &self,
        level: &Level<'a>,
        coordinates: &[Coordinate<'a>],
        sample: Option<Expr<'a>>,
    ) -> Place<'a> {
        let (zero, yes) = (self.int(0), self.layers.flag(true));
        let (mut line, mut x, mut has_line, mut has_x) = (zero, zero, level.exists, yes);
        let axes = coordinates.iter().copied().zip(level.extent.iter().copied());
        let sample = sample.map(|sample| (Coordinate::any(sample), self.samples));
        for (Coordinate { at, is_confined }, size) in axes.rev().chain(sample) {
            (line, x) = ((line + x) * size, at);
            (has_line, has_x) = (has_line & has_x, if is_confined { yes } else { at.below(size) });
        }
        if let Some(layer) = coordinates.get(level.extent.len()) {
            has_line = has_line & layer.at.below(self.layers);
            line = line + layer.at * self.layer_stride;
        }
        Place { line: line + level.start, x, has_line, has_x }
    }

    /// The texel that a call without a sampler names.
    pub fn locate_given(&self, operands: &ImageOperands<'a, Vec<Expr<'a>>>) -> Place<'a> {
        let level = self.level(operands.lod.as_ref().map_or(self.int(0), |lod| lod[0]));
        let given = operands.coordinates.iter().flatten();
        let coordinates: Vec<_> = given.copied().map(Coordinate::any).collect();
        self.locate(&level, &coordinates, operands.sample.as_ref().map(|it| it[0]))
    }

    /// The view's memory, taken as texels of `bytes`.
    pub fn texels(&self, bytes: u32) -> Texels<'a> {
        let (address, count) = (self.address, self.reach >> bytes.ilog2() as i32);
        let is_only_size = self.known.format.is_some();
        let is_half = |channel: &Channel| matches!(channel.bits, 0 | 16);
        let in_halves =
            bytes == 8 && self.known.format.is_some_and(|it| it.channels.iter().all(is_half));
        let (is_whole, pitch) = (self.is_whole, self.extent[0]);
        Texels { address, bytes, count, is_whole, is_only_size, in_halves, pitch }
    }

    pub fn read(
        &self,
        lanes: &dyn Lanes<'a>,
        places: &[Place<'a>],
        spacing: Spacing,
    ) -> Vec<Words<'a>> {
        if self.format.bytes.value.is_zero() {
            return vec![[self.int(0); 4]; places.len()];
        }
        let read = |bytes| lanes.read(self.texels(bytes), places, spacing).concat();
        self.by_size(&TEXEL_SIZES, &read).as_chunks().0.to_vec()
    }

    pub fn write(&self, lanes: &dyn Lanes<'a>, at: Place<'a>, words: Words<'a>) {
        if !self.format.bytes.value.is_zero() {
            self.by_size(&TEXEL_SIZES, &|bytes| {
                lanes.write(self.texels(bytes), at, words);
                Vec::new()
            });
        }
    }

    /// Runs `access` with the size of this view's texels.
    fn by_size(&self, sizes: &[u32], access: &dyn Fn(u32) -> Vec<Expr<'a>>) -> Vec<Expr<'a>> {
        let (is_first, run) = (self.format.bytes.equals(sizes[0] as i32), || access(sizes[0]));
        match sizes {
            [_] => run(),
            _ => is_first.branch_on_lists(run, || self.by_size(&sizes[1..], access)),
        }
    }
}
