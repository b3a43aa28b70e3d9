//! Moves a matrix whose rows or columns are lines in memory, with wide accesses and no loop.

use super::transfer::{InBlocks, Tensor, Transfer, WIDEST_BYTES};
use crate::Result;
use crate::ir::{IntPredicate, Opcode, Value, common_divisor};
use crate::reader::Translator;
use crate::reader::pointer::{Base, Pointer};
use spirv::TensorClampMode;

/// A slice of a tensor, if it is a matrix's lines.
pub(super) struct Lines<'a> {
    /// Whether it is.
    pub applies: Value<'a>,
    is_column_major: bool,
    /// The tensor's dimensions across the lines and along them.
    axes: [usize; 2],
    /// The lines and the positions that lie in the tensor, unless all do.
    bounds: [Option<Value<'a>>; 2],
}

impl Tensor<'_> {
    /// `None` if neither the rows nor the columns go along the innermost dimension.
    pub fn is_column_major(&self) -> Option<bool> {
        let (&[rows, columns], last) = (self.view.order.last_chunk()?, self.view.order.len() - 1);
        (self.view.own.is_none() && (rows == last || columns == last)).then_some(rows == last)
    }
}

impl Transfer<'_> {
    /// The components of one access.
    fn run(&self, is_column_major: bool) -> u32 {
        common_divisor(self.spread.run(is_column_major), WIDEST_BYTES / self.component.bytes())
    }
}

/// Rows and columns as lines and positions.
fn in_memory<T>([rows, columns]: [T; 2], is_column_major: bool) -> [T; 2] {
    if is_column_major { [columns, rows] } else { [rows, columns] }
}

impl<'a> Translator<'a> {
    pub(super) fn lies_in_lines(
        &self,
        transfer: &Transfer<'a>,
        tensor: &Tensor<'a>,
    ) -> Option<Lines<'a>> {
        let (b, layout, is_column_major) = (self.b, &tensor.layout, tensor.is_column_major()?);
        let (size, &of_matrix) = (transfer.spread.size(), tensor.view.order.last_chunk()?);
        let (axes, extents) =
            (in_memory(of_matrix, is_column_major), in_memory(size, is_column_major));
        let reaches = |value, least| b.icmp(IntPredicate::UGE, value, b.u32(least));
        let is_multiple = |value, of| b.equal(self.divide(value, of).1, b.u32(0));
        let mut conditions = vec![
            reaches(layout.spans[of_matrix[0]], size[0]),
            b.equal(layout.spans[of_matrix[1]], b.u32(size[1])),
        ];
        if let Some([top, rows, left, columns]) = tensor.view.clip {
            let is_at_corner = b.equal(b.or(top, left), b.u32(0));
            conditions.extend([is_at_corner, reaches(rows, size[0]), reaches(columns, size[1])]);
        }
        let (last, run) = (axes[1], b.u32(transfer.run(is_column_major)));
        if transfer.decoder.is_some() {
            // Either each line starts a block, or it lies in one.
            let (block, length) = (layout.blocks[last], b.u32(extents[1]));
            conditions.push(is_multiple(layout.offsets[last], b.math("umin", &[block, length])));
            let is_short = b.icmp(IntPredicate::ULE, block, length);
            conditions.push(b.or(is_short, is_multiple(block, length)));
        } else {
            let ones = layout.blocks.iter().chain(&layout.strides[last..]);
            conditions.extend(ones.map(|&it| b.equal(it, b.u32(1))));
            let starts = layout.strides[..last].iter().chain(&layout.offsets[last..]);
            conditions.extend(starts.map(|&it| is_multiple(it, run)));
        }
        let mut bounds = [None; 2];
        if tensor.clamp() != TensorClampMode::Undefined {
            for (&offset, &size) in layout.offsets.iter().zip(layout.sizes) {
                conditions.push(b.icmp(IntPredicate::SGE, offset, b.u32(0)));
                conditions.push(b.icmp(IntPredicate::ULT, offset, size));
            }
            let left = axes.map(|axis| b.sub(layout.sizes[axis], layout.offsets[axis]));
            let has_all = [0, 1].map(|axis| reaches(left[axis], extents[axis]));
            match (tensor.clamp(), transfer.decoder) {
                (TensorClampMode::Constant, Some(_)) => {
                    bounds[0] = Some(left[0]);
                    conditions.push(has_all[1]);
                }
                (TensorClampMode::Constant, None) => {
                    bounds = left.map(Some);
                    conditions.push(b.or(has_all[1], is_multiple(left[1], run)));
                    // Shaders clamp where their sizes are odd, and then their pointers may be too.
                    let bytes =
                        b.with_constant(Opcode::Mul, run, transfer.component.bytes().into());
                    conditions.push(is_multiple(self.low_bits(&transfer.pointer), bytes));
                }
                _ => conditions.extend(has_all),
            }
        }
        let applies = conditions.into_iter().reduce(|all, one| b.and(all, one))?;
        Some(Lines { applies, is_column_major, axes, bounds })
    }

    /// Those of the whole address, as far as an access's alignment goes.
    fn low_bits(&self, pointer: &Pointer<'a>) -> Value<'a> {
        match pointer.base {
            Base::Address(_) => self.b.trunc(self.pointer_fields(pointer)[0], self.b.i32()),
            _ => self.offset(pointer),
        }
    }

    pub(super) fn transfer_slice(
        &self,
        transfer: &Transfer<'a>,
        tensor: &Tensor<'a>,
        &Lines { is_column_major, axes: [across, last], bounds, .. }: &Lines<'a>,
    ) -> Result<Option<Value<'a>>> {
        let (b, layout) = (self.b, &tensor.layout);
        let walk = Walk { transfer, is_column_major, bounds };
        let outside = self.outside(layout, transfer.component);
        let Some(decoder) = &transfer.decoder else {
            let run = b.u32(transfer.run(is_column_major));
            let steps = layout.offsets[..last].iter().zip(layout.strides);
            let start = steps.fold(b.udiv(layout.offsets[last], run), |sum, (&offset, &stride)| {
                b.add(sum, b.mul(offset, b.udiv(stride, run)))
            });
            return self.move_runs(&walk, [start, b.udiv(layout.strides[across], run)], outside);
        };
        // The start of a line is split apart from the rest, so that neighbours visibly share a block.
        let length = b.u32(in_memory(transfer.spread.size(), is_column_major)[1]);
        let unit = b.math("umin", &[layout.blocks[last], length]);
        let start = b.mul(self.divide(layout.offsets[last], unit).0, unit);
        let (first_block, first_within) = self.divide(start, layout.blocks[last]);
        let decode = |[line, along]: [Value<'a>; 2]| {
            let is_inside = walk.is_inside(self, [line, along]);
            let mut place = InBlocks::default();
            for dimension in 0..last {
                let line = if dimension == across {
                    b.select(is_inside, line, b.u32(0))
                } else {
                    b.u32(0)
                };
                let (block, within) =
                    self.divide(b.add(layout.offsets[dimension], line), layout.blocks[dimension]);
                place.coordinates.push([block, within]);
                place.terms.push(b.mul(block, layout.strides[dimension]));
            }
            let (block, within) = self.divide(along, layout.blocks[last]);
            place.coordinates.push([b.add(first_block, block), b.add(first_within, within)]);
            place.terms.extend([first_block, block].map(|it| b.mul(it, layout.strides[last])));
            Ok(b.select(is_inside, self.decode(decoder, &place)?, outside))
        };
        let components = walk.places(self, 1).into_iter().map(decode);
        Ok(Some(b.vector(&components.collect::<Result<Vec<_>>>()?)))
    }

    /// For lines that lie `stride` bytes apart.
    pub(super) fn transfer_strided(
        &self,
        transfer: &Transfer<'a>,
        stride: Value<'a>,
        is_column_major: bool,
    ) -> Result<Option<Value<'a>>> {
        let (b, walk) = (self.b, Walk { transfer, is_column_major, bounds: [None; 2] });
        let bytes = transfer.run(is_column_major) * transfer.component.bytes();
        let stride = b.with_constant(Opcode::UDiv, stride, bytes.into());
        self.move_runs(&walk, [b.u32(0), stride], transfer.component.zero())
    }

    /// `start` and `stride` count whole accesses. A load that would lie outside reads the first.
    fn move_runs(
        &self,
        walk: &Walk<'_, 'a>,
        [start, stride]: [Value<'a>; 2],
        outside: Value<'a>,
    ) -> Result<Option<Value<'a>>> {
        let (b, &Transfer { mut pointer, component, stored, .. }) = (self.b, walk.transfer);
        let run = walk.transfer.run(walk.is_column_major);
        let (whole, bytes) = (b.vector(&vec![outside; run as usize]), run * component.bytes());
        let moved = component.run_of(run);
        if let Base::Descriptor(_) = pointer.base {
            // Targets find an address quicker from a sum of multiples.
            let first = b.with_constant(Opcode::UDiv, self.offset(&pointer), bytes.into());
            let mut fresh = Pointer::new(pointer.base, pointer.pointee, bytes);
            fresh.coherent = pointer.coherent;
            pointer = self.indexed(fresh, first, bytes);
        }
        let pointer = self.with_alignment(self.indexed(pointer, start, bytes), bytes);
        let mut loaded = Vec::new();
        for (first, place) in (0..).step_by(run as usize).zip(walk.places(self, run)) {
            let along = b.with_constant(Opcode::UDiv, place[1], run.into());
            let (index, is_inside) =
                (b.add(b.mul(place[0], stride), along), walk.is_inside(self, place));
            if let Some(matrix) = stored {
                let lanes: Vec<_> = (first..first + run).map(|at| b.lane(matrix, at)).collect();
                let target = self.indexed(pointer, index, bytes);
                let write = || self.write_value(&target, b.bitcast(b.vector(&lanes), moved));
                self.either(is_inside, || write().map(|()| None), || Ok(None))?;
            } else {
                let source = self.indexed(pointer, b.select(is_inside, index, b.u32(0)), bytes);
                let value =
                    b.select(is_inside, self.read_value(&source, moved)?, b.bitcast(whole, moved));
                loaded.extend(b.lanes(b.bitcast(value, whole.ty())));
            }
        }
        Ok(stored.is_none().then(|| b.vector(&loaded)))
    }
}

/// An invocation's way through the lines.
struct Walk<'t, 'a> {
    transfer: &'t Transfer<'a>,
    is_column_major: bool,
    bounds: [Option<Value<'a>>; 2],
}

impl<'a> Walk<'_, 'a> {
    /// The line and the position of each `step`th component.
    fn places(&self, translator: &Translator<'a>, step: u32) -> Vec<[Value<'a>; 2]> {
        let spread = self.transfer.spread;
        let origin = spread.origin(translator.b);
        let place = |at| in_memory(spread.turn(translator.moved(origin, at)), self.is_column_major);
        spread.offsets().into_iter().step_by(step as usize).map(place).collect()
    }

    fn is_inside(&self, translator: &Translator<'a>, place: [Value<'a>; 2]) -> Value<'a> {
        let b = translator.b;
        let is_below = |(at, bound): (_, Option<_>)| Some(b.icmp(IntPredicate::ULT, at, bound?));
        let tests = place.into_iter().zip(self.bounds).filter_map(is_below);
        tests.reduce(|all, one| b.and(all, one)).unwrap_or(b.flag(true))
    }
}
