//! Quads, helpers, inputs and colours. Every pixel of the target runs to the end, if only as a
//! helper, so the program is defined however many helpers a device starts.

use super::{Machine, Mask, Result, Value, Values, defined_if, float, invocations, those};
use crate::fuzz::program::{Interpolation, Operation, Program, Type};
use spirv::{GlslStd450Op, Op};

/// The state of a draw.
#[derive(Default)]
pub struct Pixels {
    /// Those outside the triangle, and those that were demoted.
    pub helpers: Mask,
    pub killed: Mask,
    /// For each location, what each invocation last wrote.
    colours: Vec<Vec<Option<Value>>>,
}

impl Pixels {
    /// For each location, the colour of each pixel of a target that started as zeros. It is open
    /// where the shader wrote none.
    pub fn into_colours(mut self) -> Vec<Vec<Option<Value>>> {
        for target in &mut self.colours {
            let dropped = invocations(self.helpers | self.killed);
            dropped.for_each(|id| target[id] = Some(Value::default()));
        }
        self.colours
    }
}

fn position(program: &Program, id: usize) -> [u32; 2] {
    [id as u32 % program.workgroup[0], id as u32 / program.workgroup[0]]
}

impl Machine<'_> {
    /// Makes helpers of the pixels that the triangle misses, if this is a draw.
    pub(super) fn rasterise(&mut self) {
        let (program, all) = (self.program, self.everyone);
        let Some(fragment) = &program.fragment else { return };
        let is_outside = |id: usize| {
            let [x, y] = position(program, id);
            !fragment.covers(x, y)
        };
        self.pixels.colours = vec![vec![None; all.count_ones() as usize]; fragment.outputs.len()];
        self.demote(those(all, is_outside));
    }

    pub(super) fn demote(&mut self, mask: Mask) {
        self.pixels.helpers |= mask;
        self.memories.iter_mut().for_each(|storage| storage.helpers = self.pixels.helpers);
    }

    pub(super) fn export(&mut self, location: usize, values: &Values, mask: Mask) {
        invocations(mask).for_each(|id| self.pixels.colours[location][id] = Some(values[id]));
    }

    pub(super) fn input(&self, index: usize, id: usize) -> Value {
        let input = &self.program.fragment.as_ref().expect("only they have inputs").inputs[index];
        let is_flat = input.interpolation == Interpolation::Flat;
        let place = if is_flat { [0.0; 2] } else { position(self.program, id).map(|at| at as f32) };
        // Rounding may give either zero.
        [0, 1, 2, 3]
            .map(|at| input.at(at, place))
            .map(|it| input.ty.encode(if it == 0.0 { -0.0 } else { it }))
    }

    /// Vulkan wants the whole primitive to take a derivative together.
    pub(super) fn derivative(
        &self,
        op: Op,
        ty: Type,
        values: &Values,
        id: usize,
        mask: Mask,
    ) -> Result<Value> {
        defined_if(mask == self.everyone && !self.in_divergent_switch)?;
        let (across, down) = (1, self.program.workgroup[0] as usize);
        let apply = |operation, a, b| float::evaluate(operation, ty, ty, [a, b, 0]);
        let is_fine = matches!(op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        let mut result = Value::default();
        for (at, result) in result.iter_mut().enumerate().take(ty.length) {
            let slope = |step: usize, other: usize| {
                let from = |id: usize| {
                    apply(Operation::Core(Op::FSub), values[id | step][at], values[id & !step][at])
                };
                defined_if(is_fine || from(id)? == from(id ^ other)?).and_then(|()| from(id))
            };
            let size = |slope| apply(Operation::Extended(GlslStd450Op::FAbs), slope, 0);
            *result = match op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => slope(across, down)?,
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => slope(down, across)?,
                _ => apply(
                    Operation::Core(Op::FAdd),
                    size(slope(across, down)?)?,
                    size(slope(down, across)?)?,
                )?,
            };
        }
        Ok(result)
    }
}
