//! Moves a matrix to or from any slice of any tensor, in a loop that finds each component by itself.

use super::tensor::Layout;
use super::transfer::{InBlocks, Tensor, Transfer};
use crate::Result;
use crate::ir::{IntPredicate, KEEP_ROLLED, Opcode, Value, common_divisor};
use crate::reader::Translator;
use spirv::TensorClampMode;

/// The loads of one round, which wait for memory together.
const LOADS_AT_ONCE: u32 = 4;

impl<'a> Translator<'a> {
    pub(super) fn transfer_scattered(
        &self,
        transfer: &Transfer<'a>,
        tensor: &Tensor<'a>,
    ) -> Result<Option<Value<'a>>> {
        let (b, &Transfer { component, spread, stored, .. }) = (self.b, transfer);
        let (count, bytes) = (spread.count(), component.bytes());
        let array = b.alloca(component.array_of(count.into()), 16);
        let slot = |index| b.offset(array, b.with_constant(Opcode::Mul, index, bytes.into()));
        if let Some(matrix) = stored.or(tensor.view.clip.and(tensor.old)) {
            b.store(matrix, array, 16);
        }
        let is_plain_load = stored.is_none() && transfer.decoder.is_none();
        let step = if is_plain_load { common_divisor(count, LOADS_AT_ONCE) } else { 1 };
        let (origin, mut outcome) = (spread.origin(b), Ok(()));
        let round = |first| {
            let mut loaded = Vec::new();
            for index in (0..step).map(|at| b.with_constant(Opcode::Add, first, at.into())) {
                let offset = spread.offset(b, index);
                let place = spread.turn([0, 1].map(|axis| b.add(origin[axis], offset[axis])));
                let own = || b.load(component, slot(index), bytes);
                let value = self.transfer_component(transfer, tensor, place, &own)?;
                loaded.extend(value.map(|value| (value, index)));
            }
            loaded.into_iter().for_each(|(value, index)| _ = b.store(value, slot(index), bytes));
            Ok(())
        };
        b.do_while(&[b.u32(0)], |first| {
            outcome = round(first[0]);
            let next = b.with_constant(Opcode::Add, first[0], step.into());
            (vec![next], b.icmp(IntPredicate::ULT, next, b.u32(count)))
        });
        for branch in b.block().predecessors().into_iter().filter_map(|it| it.terminator()) {
            branch.set_metadata("llvm.loop", b.loop_metadata(&[KEEP_ROLLED]));
        }
        outcome.map(|()| stored.is_none().then(|| b.load(component.vector(count), array, 16)))
    }

    /// `own` gives the component as it is now.
    fn transfer_component(
        &self,
        transfer: &Transfer<'a>,
        tensor: &Tensor<'a>,
        place: [Value<'a>; 2],
        own: &dyn Fn() -> Value<'a>,
    ) -> Result<Option<Value<'a>>> {
        let (b, is_load) = (self.b, transfer.stored.is_none());
        let (is_kept, index) = self.index_in_slice(tensor, place, transfer.spread.size()[1]);
        let (is_inside, place) = self.place_in_tensor(&tensor.layout, tensor.clamp(), index);
        let access = || {
            if let Some(decoder) = &transfer.decoder {
                return self.decode(decoder, &place).map(Some);
            }
            let pointer =
                self.indexed(transfer.pointer, place.terms[0], transfer.component.bytes());
            match is_load {
                true => self.read_value(&pointer, transfer.component).map(Some),
                false => self.write_value(&pointer, own()).map(|()| None),
            }
        };
        let outside = || self.outside(&tensor.layout, transfer.component);
        let missed = || match tensor.view.clip {
            Some(_) => b.select(is_kept, outside(), own()),
            None => outside(),
        };
        let loaded = self.either(b.and(is_kept, is_inside), access, || Ok(is_load.then(missed)))?;
        Ok(loaded.first().copied())
    }

    /// Whether the view keeps a component of a matrix of so many columns, and which one it is then.
    fn index_in_slice(
        &self,
        Tensor { layout, view, .. }: &Tensor<'a>,
        [mut row, mut column]: [Value<'a>; 2],
        columns: u32,
    ) -> (Value<'a>, Value<'a>) {
        let b = self.b;
        let (mut is_kept, mut width) = (b.flag(true), b.u32(columns));
        if let Some([top, rows, left, columns]) = view.clip {
            let is_within = |at, first, count| {
                let has_started = b.icmp(IntPredicate::UGE, at, first);
                b.and(has_started, b.icmp(IntPredicate::ULT, b.sub(at, first), count))
            };
            is_kept = b.and(is_within(row, top, rows), is_within(column, left, columns));
            (row, column) = (b.sub(row, top), b.sub(column, left));
            width = b.math("umin", &[width, columns]);
        }
        let mut rest = b.add(b.mul(row, width), column);
        if view.own.is_none() && view.order.is_sorted() {
            return (is_kept, rest);
        }
        let packed = self.packed_strides(layout.spans);
        let [sizes, strides] = view.own.unwrap_or([layout.spans, &packed]);
        let mut index = b.u32(0);
        for &dimension in view.order.iter().rev() {
            let (outer, coordinate) = self.divide(rest, sizes[dimension]);
            (rest, index) = (outer, b.add(index, b.mul(coordinate, strides[dimension])));
        }
        (is_kept, index)
    }

    /// Whether a slice's component lies in memory, and where. The place has one term.
    fn place_in_tensor(
        &self,
        layout: &Layout<'a>,
        clamp: TensorClampMode,
        mut rest: Value<'a>,
    ) -> (Value<'a>, InBlocks<'a>) {
        let b = self.b;
        let (mut is_inside, mut index, mut coordinates) = (b.flag(true), b.u32(0), Vec::new());
        for dimension in (0..layout.sizes.len()).rev() {
            let ((outer, in_span), size) =
                (self.divide(rest, layout.spans[dimension]), layout.sizes[dimension]);
            let at = b.add(in_span, layout.offsets[dimension]);
            let is_negative = b.icmp(IntPredicate::SLT, at, b.u32(0));
            let is_within = b.and(b.not(is_negative), b.icmp(IntPredicate::ULT, at, size));
            let last = b.sub(size, b.u32(1));
            let modulo = |period| {
                let rest = self.divide(b.select(is_negative, b.not(at), at), period).1;
                b.select(is_negative, b.add(period, b.not(rest)), rest)
            };
            let clamped = match clamp {
                TensorClampMode::Undefined => at,
                TensorClampMode::Constant => {
                    is_inside = b.and(is_inside, is_within);
                    at
                }
                TensorClampMode::ClampToEdge => {
                    b.select(is_negative, b.u32(0), b.math("umin", &[at, last]))
                }
                TensorClampMode::Repeat => modulo(size),
                TensorClampMode::RepeatMirrored => {
                    let period = b.math("umax", &[b.add(last, last), b.u32(1)]);
                    let turned = modulo(period);
                    b.select(is_within, at, b.math("umin", &[turned, b.sub(period, turned)]))
                }
            };
            let (block, within) = self.divide(clamped, layout.blocks[dimension]);
            coordinates.insert(0, [block, within]);
            (rest, index) = (outer, b.add(index, b.mul(block, layout.strides[dimension])));
        }
        (is_inside, InBlocks { coordinates, terms: vec![index] })
    }
}
