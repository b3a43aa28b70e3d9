//! Tensor layouts and views. Each is a row of 32-bit fields, as a pointer or an image is.

use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::Value;
use crate::reader::{Data, Id, Instruction, Kind, Translator, Ty};
use spirv::{Op, TensorClampMode};

const MOST_DIMENSIONS: usize = 5;

/// The type of a tensor layout or view.
#[derive(Clone, Copy)]
pub struct TensorType {
    dimensions: usize,
    details: Details,
}

#[derive(Clone, Copy)]
enum Details {
    Layout(TensorClampMode),
    View { has_sizes: bool, order: [usize; MOST_DIMENSIONS] },
}

/// The groups of a layout's fields. Each has one for each dimension, but the last is a lone one.
#[derive(Clone, Copy)]
enum Group {
    Sizes,
    Strides,
    Blocks,
    Offsets,
    Spans,
    Outside,
}

/// A view has sizes and strides too, and then these.
const CLIP_FIELDS: usize = 4;

impl TensorType {
    pub fn fields(self) -> usize {
        match self.details {
            Details::Layout(_) => self.start(Group::Outside) + 1,
            Details::View { .. } => self.start(Group::Blocks) + CLIP_FIELDS,
        }
    }

    fn start(self, group: Group) -> usize {
        group as usize * self.dimensions
    }

    fn part<T>(self, fields: &[T], group: Group) -> &[T] {
        &fields[self.start(group)..][..self.dimensions]
    }
}

/// Where a tensor lies in memory, and the slice of it that a matrix takes.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub clamp: TensorClampMode,
    pub sizes: &'a [Value<'a>],
    /// In blocks.
    pub strides: &'a [Value<'a>],
    pub blocks: &'a [Value<'a>],
    pub offsets: &'a [Value<'a>],
    pub spans: &'a [Value<'a>],
    /// The bits of what lies outside.
    pub outside: Value<'a>,
}

/// How a matrix's components are counted through a slice.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    /// The dimensions, from the one that is counted slowest.
    pub order: &'a [usize],
    /// Sizes and strides of its own.
    pub own: Option<[&'a [Value<'a>]; 2]>,
    /// The first row, the rows, the first column and the columns, if the module ever clips.
    pub clip: Option<[Value<'a>; CLIP_FIELDS]>,
}

impl<'a> Translator<'a> {
    pub(in crate::reader) fn tensor_type(&self, inst: Instruction<'a>) -> Result<Kind<'a>> {
        let dimensions = self.constant_u32(inst.word(0)?)? as usize;
        let fits = (1..=MOST_DIMENSIONS).contains(&dimensions);
        ensure!(fits, "a tensor cannot have {dimensions} dimensions");
        let details = if inst.op == Op::TypeTensorLayoutNV {
            let mode = TensorClampMode::from_u32(self.constant_u32(inst.word(1)?)?);
            Details::Layout(mode.ok_or_else(|| invalid!("the tensor has no known clamp mode"))?)
        } else {
            let has_sizes = self.boolean(inst.word(1)?)?.as_u64();
            let has_sizes = has_sizes.ok_or_else(|| invalid!("HasDimensions is no constant"))? != 0;
            let mut order = [0; MOST_DIMENSIONS];
            for (index, dimension) in order[..dimensions].iter_mut().enumerate() {
                *dimension = self.constant_u32(inst.word(2 + index)?)? as usize;
            }
            let has_each = (0..dimensions).all(|it| order[..dimensions].contains(&it));
            ensure!(has_each, "the view's order is no permutation");
            Details::View { has_sizes, order }
        };
        Ok(Kind::Tensor(TensorType { dimensions, details }))
    }

    pub(super) fn tensor_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        use Op::*;
        let is_of_view = match inst.op {
            CreateTensorLayoutNV | TensorLayoutSetBlockSizeNV | TensorLayoutSetDimensionNV => false,
            TensorLayoutSetStrideNV | TensorLayoutSliceNV | TensorLayoutSetClampValueNV => false,
            CreateTensorViewNV | TensorViewSetDimensionNV => true,
            TensorViewSetStrideNV | TensorViewSetClipNV => true,
            _ => return Ok(None),
        };
        let tensor = tensor_of(ty, is_of_view)?;
        let fields = match inst.op {
            CreateTensorLayoutNV | CreateTensorViewNV => self.new_tensor(tensor),
            _ => self.change_tensor(inst, ty, tensor)?,
        };
        Ok(Some(Data::Handles(self.arena.alloc_slice_copy(&fields))))
    }

    fn new_tensor(&self, tensor: TensorType) -> Vec<Value<'a>> {
        let mut fields = vec![self.b.u32(0); tensor.fields()];
        let rest = &mut fields[tensor.start(Group::Blocks)..];
        match tensor.details {
            Details::Layout(_) => rest[..tensor.dimensions].fill(self.b.u32(1)),
            Details::View { .. } => [rest[1], rest[3]] = [self.b.u32(u32::MAX); 2],
        }
        fields
    }

    fn change_tensor(
        &self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
        tensor: TensorType,
    ) -> Result<Vec<Value<'a>>> {
        let (b, dimensions) = (self.b, tensor.dimensions);
        let old = self.fields(self.operand(inst.word(0)?)?.expect(ty)?)?;
        let given = inst.rest(1).iter().map(|&id| self.int32(id)).collect::<Result<Vec<_>>>()?;
        let expected = match inst.op {
            Op::TensorLayoutSetClampValueNV => 1,
            Op::TensorViewSetClipNV => CLIP_FIELDS,
            Op::TensorLayoutSliceNV => 2 * dimensions,
            _ => dimensions,
        };
        ensure!(given.len() == expected, "the instruction takes {expected} numbers");
        let mut fields = old.to_vec();
        let mut set = |group, values: &[Value<'a>]| {
            fields[tensor.start(group)..][..values.len()].copy_from_slice(values)
        };
        match inst.op {
            Op::TensorLayoutSetClampValueNV => set(Group::Outside, &given),
            Op::TensorLayoutSetBlockSizeNV | Op::TensorViewSetClipNV => set(Group::Blocks, &given),
            Op::TensorLayoutSetStrideNV | Op::TensorViewSetStrideNV => set(Group::Strides, &given),
            Op::TensorViewSetDimensionNV => {
                set(Group::Sizes, &given);
                set(Group::Strides, &self.packed_strides(&given));
            }
            Op::TensorLayoutSetDimensionNV => {
                let in_blocks = |(&size, &block)| {
                    let (whole, rest) = self.divide(size, block);
                    b.add(whole, b.zext(b.is_nonzero(rest), b.i32()))
                };
                let blocks = given.iter().zip(tensor.part(&old, Group::Blocks)).map(in_blocks);
                set(Group::Strides, &self.packed_strides(&blocks.collect::<Vec<_>>()));
                set(Group::Sizes, &given);
                set(Group::Spans, &given);
                set(Group::Offsets, &vec![b.u32(0); dimensions]);
            }
            _ => {
                let pairs = given.chunks(2).zip(tensor.part(&old, Group::Offsets));
                let (offsets, spans): (Vec<_>, Vec<_>) =
                    pairs.map(|(pair, &offset)| (b.add(offset, pair[0]), pair[1])).unzip();
                set(Group::Offsets, &offsets);
                set(Group::Spans, &spans);
            }
        }
        Ok(fields)
    }

    pub(super) fn packed_strides(&self, sizes: &[Value<'a>]) -> Vec<Value<'a>> {
        let mut strides = vec![self.b.u32(1); sizes.len()];
        for inner in (1..sizes.len()).rev() {
            strides[inner - 1] = self.b.mul(strides[inner], sizes[inner]);
        }
        strides
    }

    /// The quotient and the remainder. A divisor of zero, which means nothing, must not trap.
    pub(super) fn divide(&self, number: Value<'a>, by: Value<'a>) -> (Value<'a>, Value<'a>) {
        let b = self.b;
        let by = b.select(b.is_nonzero(by), by, b.u32(1));
        (b.udiv(number, by), b.urem(number, by))
    }

    fn tensor(&self, id: Id, is_view: bool) -> Result<(TensorType, &'a [Value<'a>])> {
        let operand = self.operand(id)?;
        Ok((tensor_of(operand.ty, is_view)?, self.arena.alloc_slice_copy(&self.fields(operand)?)))
    }

    pub(super) fn tensor_layout(&self, id: Id) -> Result<Layout<'a>> {
        let (tensor, fields) = self.tensor(id, false)?;
        let Details::Layout(clamp) = tensor.details else { unreachable!("it is no view") };
        let [sizes, strides, blocks, offsets, spans] =
            [Group::Sizes, Group::Strides, Group::Blocks, Group::Offsets, Group::Spans]
                .map(|group| tensor.part(fields, group));
        let outside = fields[tensor.start(Group::Outside)];
        Ok(Layout { clamp, sizes, strides, blocks, offsets, spans, outside })
    }

    /// Without `id`, the view that changes nothing.
    pub(super) fn tensor_view(&self, id: Option<Id>, layout: &Layout<'a>) -> Result<View<'a>> {
        let Some(id) = id else {
            let order = self.arena.alloc_slice_fill_iter(0..layout.sizes.len());
            return Ok(View { order, own: None, clip: None });
        };
        let (tensor, fields) = self.tensor(id, true)?;
        let Details::View { has_sizes, order } = tensor.details else { unreachable!("it is one") };
        let fits = has_sizes || tensor.dimensions == layout.sizes.len();
        ensure!(fits, "the view and the layout differ in their dimensions");
        Ok(View {
            order: self.arena.alloc_slice_copy(&order[..tensor.dimensions]),
            own: has_sizes
                .then(|| [Group::Sizes, Group::Strides].map(|it| tensor.part(fields, it))),
            clip: fields.last_chunk().copied().filter(|_| self.usage.clips_tensors),
        })
    }
}

fn tensor_of(ty: Ty<'_>, is_view: bool) -> Result<TensorType> {
    match ty.kind {
        Kind::Tensor(it) if matches!(it.details, Details::View { .. }) == is_view => Ok(it),
        _ => {
            let wanted = if is_view { "view" } else { "layout" };
            Err(invalid!("the type %{} is not a tensor {wanted}", ty.id))
        }
    }
}
