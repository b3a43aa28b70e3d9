//! Estimates how long a workgroup takes at one vector width.
//!
//! A block takes the time to issue its instructions, which grows with the width, and the time that
//! its longest chain of them waits, which does not. So wide vectors pay where the chains are long.

use super::access::{Access, Memory};
use super::indices;
use super::shapes::Shapes;
use crate::backend::cpu::{Isa, costs};
use crate::ir::{Block, Cfg, Opcode, Value, dependents};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;

struct Pricer<'a, 'c> {
    cfg: &'a Cfg<'c>,
    shapes: &'a Shapes<'c>,
    registers: f32,
    /// What depends on loads that differ by lane.
    from_data: OnceCell<FxHashSet<Value<'c>>>,
}

/// In vector instructions on one register.
pub fn of_workgroup<'c>(cfg: &Cfg<'c>, shapes: &Shapes<'c>, isa: Isa, invocations: u32) -> f32 {
    let registers = shapes.width.div_ceil(isa.lanes()) as f32;
    let pricer = Pricer { cfg, shapes, registers, from_data: OnceCell::new() };
    let of_block = |(index, &block)| costs::repeats(cfg, index) * pricer.block(block);
    invocations.div_ceil(shapes.width) as f32
        * cfg.blocks.iter().enumerate().map(of_block).sum::<f32>()
}

/// Whether each lane needs an access of its own.
pub fn is_irregular<'c>(shapes: &Shapes<'c>, access: &Access<'c>) -> bool {
    let shape = shapes.of_address(access);
    !shape
        .pattern()
        .is_some_and(|p| p.is_uniform() || p.is_compact(shapes.width, access.ty.bytes()))
}

impl<'c> Pricer<'_, 'c> {
    fn block(&self, block: Block<'c>) -> f32 {
        let (mut issue, mut chains) = (0.0, FxHashMap::<Value<'c>, u32>::default());
        for instruction in block.instructions().filter(|it| !it.is(Opcode::Phi)) {
            let (cost, wait) = self.instruction(instruction);
            let longest =
                instruction.operands().iter().filter_map(|it| chains.get(it)).max().copied();
            chains.insert(instruction, longest.unwrap_or(0) + wait);
            issue += cost;
        }
        issue + costs::WAIT * chains.into_values().max().unwrap_or(0) as f32
    }

    /// What it costs to issue, and how many waits its result takes.
    fn instruction(&self, instruction: Value<'c>) -> (f32, u32) {
        match Access::of(instruction) {
            Some(access) => self.access(&access),
            None if indices::is_mark(instruction) => (0.0, 0),
            // Floats take the vector units, even one at a time.
            None if self.shapes.width == 1 && instruction.ty().is_float() => (1.0, 0),
            None if instruction.ty().is_void() || self.shapes.of(instruction).is_exact() => {
                (costs::SCALAR_INSTRUCTION, 0)
            }
            None => (self.registers, 1),
        }
    }

    fn access(&self, access: &Access<'c>) -> (f32, u32) {
        let (width, shape) = (self.shapes.width, self.shapes.of_address(access));
        let places = shape.pattern().map_or(width, |it| it.places(width));
        let (vector, is_private) =
            (costs::VECTOR_ACCESS * self.registers, access.memory == Memory::Private);
        if places == 1 && !is_private {
            (costs::SCALAR_ACCESS, 0)
        } else if !is_irregular(self.shapes, access) {
            (vector, 1)
        } else if 2 * places <= width && !is_private {
            // Lanes that share an address, as those of a tile's row do, share its load.
            (vector + costs::SHARED_PLACE * places as f32, costs::WAITS_OF_SHUFFLES)
        } else if access.is_load() && self.is_data(access.term) {
            (costs::LOOKED_UP_LANE * width as f32, costs::WAITS_OF_A_LOOK_UP)
        } else {
            (costs::IRREGULAR_LANE * width as f32, costs::WAITS_OF_SHUFFLES)
        }
    }

    fn is_data(&self, value: Value<'c>) -> bool {
        let differs =
            |&it: &Value<'c>| Access::of(it).is_some() && !self.shapes.of(it).is_uniform();
        self.from_data
            .get_or_init(|| dependents(self.cfg.instructions().filter(differs)))
            .contains(&value)
    }
}
