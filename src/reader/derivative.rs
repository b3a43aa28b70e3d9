//! Derivatives between the four invocations of a quad.
//!
//! In a compute shader, a quad is four lanes in a row. Where the shader wants squares of two by two, it is the
//! local ids that are dealt out differently.

use super::words::is_between;
use super::{Data, Instruction, Translator, Ty};
use crate::error::ensure;
use crate::ir::{Call, Opcode, StageCall, Value};
use crate::{Error, Result};
use spirv::Op;

/// How local ids form quads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuadLayout {
    Rows,
    Squares,
    /// The rasteriser forms them.
    Pixels,
}

/// The bit in which the lanes of two neighbours differ, along x and along y.
const AXES: [u32; 2] = [1, 2];

/// Whether an instruction reads the other invocations of its quad.
pub fn takes_derivatives(op: Op) -> bool {
    is_between(op, Op::DPdx, Op::FwidthCoarse) || super::image::has_implicit_level(op)
}

impl<'a> Translator<'a> {
    pub(super) fn derivative_family(
        &mut self,
        inst: Instruction<'a>,
        _: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let (axes, is_fine) = match inst.op {
            Op::DPdx | Op::DPdxFine => (&AXES[..1], true),
            Op::DPdy | Op::DPdyFine => (&AXES[1..], true),
            Op::Fwidth | Op::FwidthFine => (&AXES[..], true),
            Op::DPdxCoarse => (&AXES[..1], false),
            Op::DPdyCoarse => (&AXES[1..], false),
            Op::FwidthCoarse => (&AXES[..], false),
            _ => return Ok(None),
        };
        let (f, value) = (self.floats(inst), self.float(inst.word(0)?)?);
        let first = self.derivative(inst, value, axes[0], is_fine)?;
        let result = match axes.get(1) {
            Some(&y) => f.add(f.abs(first), f.abs(self.derivative(inst, value, y, is_fine)?)),
            None => first,
        };
        Ok(Some(self.flush(result).into()))
    }

    /// The change of `value` along x and along y, the same for a whole quad.
    pub(super) fn gradients(
        &self,
        inst: Instruction<'a>,
        value: Value<'a>,
    ) -> Result<[Value<'a>; 2]> {
        let [x, y] = AXES.map(|axis| self.derivative(inst, value, axis, false));
        Ok([x?, y?])
    }

    /// A fine derivative is taken in the invocation's own row or column, a coarse one in the first.
    fn derivative(
        &self,
        inst: Instruction<'a>,
        value: Value<'a>,
        axis: u32,
        is_fine: bool,
    ) -> Result<Value<'a>> {
        if self.quads.is_none() {
            return Err(Error::unsupported("a derivative without a derivative group"));
        }
        let (b, f) = (self.b, self.floats(inst));
        if self.quads == Some(QuadLayout::Pixels) {
            ensure!(value.ty().scalar().bits() <= 32, "a derivative has more than 32 bits");
            let each = |lane: Value<'a>| {
                let (value, axis) = (b.resize_float(lane, b.f32()), axis.ilog2());
                let change = StageCall::Derivative { value, axis, fine: is_fine }.build(b, b.f32());
                b.resize_float(change, lane.ty())
            };
            return Ok(b.vector(&b.lanes(value).into_iter().map(each).collect::<Vec<_>>()));
        }
        if is_fine {
            let other = self.for_components(Call::ShuffleXor, value, &[b.u32(axis)]);
            let is_second = b.is_nonzero(b.and(self.lane(), b.u32(axis)));
            return Ok(f.sub(b.select(is_second, value, other), b.select(is_second, other, value)));
        }
        let first = b.and(self.lane(), b.u32(!3));
        let of = |lane| self.for_components(Call::Shuffle, value, &[lane]);
        Ok(f.sub(of(b.or(first, b.u32(axis))), of(first)))
    }

    /// The local id, where each quad is a square.
    pub(super) fn id_in_squares(&self) -> [Value<'a>; 3] {
        let (b, [width, height, _]) = (self.b, self.reflection.workgroup_size);
        let index = b.llpc(Call::LocalIndex, b.i32(), &[]);
        let by = |opcode, value, constant: u32| b.with_constant(opcode, value, constant.into());
        // Each pair of rows takes `2 * width` invocations in turn.
        let in_pair = by(Opcode::URem, index, 2 * width);
        let x = b.or(by(Opcode::And, by(Opcode::LShr, in_pair, 1), !1), by(Opcode::And, index, 1));
        let pair = by(Opcode::URem, by(Opcode::UDiv, index, 2 * width), height / 2);
        let y = b.or(by(Opcode::Shl, pair, 1), by(Opcode::And, by(Opcode::LShr, index, 1), 1));
        [x, y, by(Opcode::UDiv, index, width * height)]
    }
}
