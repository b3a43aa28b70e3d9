//! Finding, reading and writing the texels of a view, in the layout of [`crate::abi::ImageLayout`].
//!
//! Every access is checked against the descriptor alone, so no operand and no mismatch between the
//! shader's type and the view can reach memory outside the resource.

use super::expression::{Expr, unwrap_all};
use super::format::{Field, Format, Words};
use crate::abi::{Channel, ImageDescriptor, TexelFormat};
use crate::ir::{Builder, Call, Dimension, Handle, ImageShape, Type, Value};
use std::mem::offset_of;

/// The sizes of texels, the commonest first.
const TEXEL_SIZES: [u32; 5] = [4, 16, 8, 1, 2];

/// An [`ImageDescriptor`] in memory.
#[derive(Clone, Copy)]
pub struct Descriptor<'a> {
    pub b: &'a Builder<'a>,
    pub handle: Handle<'a>,
}

impl<'a> Descriptor<'a> {
    pub fn load(self, ty: Type<'a>, offset: usize) -> Expr<'a> {
        let arguments = [self.handle.resource, self.handle.element, self.b.u32(offset as u32)];
        Expr { b: self.b, value: self.b.llpc(Call::DescriptorLoad, ty, &arguments) }
    }

    pub fn word(self, offset: usize) -> Expr<'a> {
        self.load(self.b.i32(), offset)
    }
}

/// The fields of an [`abi::ViewDescriptor`](crate::abi::ViewDescriptor).
pub struct View<'a> {
    pub shape: ImageShape,
    pub format: Format<'a>,
    pub layers: Expr<'a>,
    pub levels: Expr<'a>,
    pub samples: Expr<'a>,
    /// The first level's size along each of the shape's axes.
    pub extent: Vec<Expr<'a>>,
    address: Expr<'a>,
    layer_stride: Expr<'a>,
    texel_bytes: Expr<'a>,
}

/// One mip level.
pub struct Level<'a> {
    pub extent: Vec<Expr<'a>>,
    /// Its first texel within a layer.
    start: Expr<'a>,
    exists: Expr<'a>,
}

/// Where a texel lies, if it exists.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub pointer: Value<'a>,
    pub inside: Expr<'a>,
}

impl<'a> View<'a> {
    /// Loads every field; those that go unused are removed later.
    pub fn new(descriptor: Descriptor<'a>, shape: ImageShape, format: Option<TexelFormat>) -> Self {
        let texel_bytes = descriptor.word(offset_of!(ImageDescriptor, view.texel_bytes));
        let channel =
            |index| offset_of!(ImageDescriptor, view.channels) + index * size_of::<Channel>();
        let described = || Format {
            bytes: texel_bytes,
            numeric: descriptor.word(offset_of!(ImageDescriptor, view.numeric)),
            channels: std::array::from_fn(|index| Field::unpack(descriptor.word(channel(index)))),
        };
        let extent =
            |axis| descriptor.word(offset_of!(ImageDescriptor, view.extent) + 4 * axis as usize);
        Self {
            shape,
            format: format.map_or_else(described, |format| Format::constant(texel_bytes, format)),
            layers: descriptor.word(offset_of!(ImageDescriptor, view.layers)),
            levels: descriptor.word(offset_of!(ImageDescriptor, view.levels)),
            samples: descriptor.word(offset_of!(ImageDescriptor, view.samples)),
            extent: (0..shape.axes()).map(extent).collect(),
            address: descriptor.load(descriptor.b.i64(), offset_of!(ImageDescriptor, view.address)),
            layer_stride: descriptor.word(offset_of!(ImageDescriptor, view.layer_stride)),
            texel_bytes,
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
        if lod.value.is_zero() {
            return Level { extent: self.extent.clone(), start: zero, exists: zero.equals(0) };
        }
        let exists = lod.below(self.levels);
        let larger_levels = exists.select(lod, 0);
        let [start] = zero.count_up([zero], |larger, [start]| {
            let texels =
                self.extent_at(larger).into_iter().fold(self.int(1), |area, size| area * size);
            (
                [start + larger.below(larger_levels).select(texels, 0)],
                (larger + 1).below(larger_levels),
            )
        });
        Level { extent: self.extent_at(lod), start, exists }
    }

    /// `coordinates` has one integer for each axis, and then the layer if the shape has layers.
    pub fn locate(
        &self,
        level: &Level<'a>,
        coordinates: &[Expr<'a>],
        sample: Option<Expr<'a>>,
    ) -> Location<'a> {
        let mut inside = level.exists & self.texel_bytes.equals(self.format.bytes);
        let mut index = self.int(0);
        let axes = coordinates.iter().copied().zip(level.extent.iter().copied());
        for (position, size) in axes.rev().chain(sample.map(|sample| (sample, self.samples))) {
            inside = inside & position.below(size);
            index = index * size + position;
        }
        if let Some(&layer) = coordinates.get(level.extent.len()) {
            inside = inside & layer.below(self.layers);
            index = index + layer * self.layer_stride;
        }
        let b = index.b;
        let offset = ((index + level.start) * self.format.bytes).resize(b.i64());
        Location { pointer: b.offset(b.global_pointer(self.address.value), offset.value), inside }
    }

    /// The words of a texel, or zeros if there is none.
    pub fn read(&self, at: Location<'a>, coherent: bool) -> Words<'a> {
        let (b, zero) = (at.inside.b, self.int(0));
        let load = |ty: Type<'a>| {
            let parts = Expr::lanes(b, b.load(ty, at.pointer, ty.bytes()).set_volatile(coherent));
            std::array::from_fn(|index| parts.get(index).map_or(zero, |part| part.resize(b.i32())))
        };
        at.inside.branch(|| self.by_size(&TEXEL_SIZES, &load), || [zero; 4])
    }

    /// Stores the words of a texel, if there is one.
    pub fn write(&self, at: Location<'a>, words: Words<'a>, coherent: bool) {
        let b = at.inside.b;
        let store = |ty: Type<'a>| {
            let parts = unwrap_all(words.map(|word| word.resize(ty.scalar())));
            b.store(b.vector(&parts[..ty.lanes() as usize]), at.pointer, ty.bytes())
                .set_volatile(coherent);
            []
        };
        at.inside.branch(|| self.by_size(&TEXEL_SIZES, &store), || []);
    }

    /// Runs `access` with the type that is as large as this view's texels.
    fn by_size<const N: usize>(
        &self,
        sizes: &[u32],
        access: &impl Fn(Type<'a>) -> [Expr<'a>; N],
    ) -> [Expr<'a>; N] {
        let (b, size) = (self.layers.b, sizes[0]);
        let run = || access(if size > 4 { b.i32().vector(size / 4) } else { b.int(8 * size) });
        match sizes {
            [_] => run(),
            _ => self
                .format
                .bytes
                .equals(size as i32)
                .branch(run, || self.by_size(&sizes[1..], access)),
        }
    }
}
