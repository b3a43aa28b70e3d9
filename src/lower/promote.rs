//! Promotes variables that are only loaded and stored whole.
//!
//! LLVM's own promotion walks all blocks that a store dominates, once for each variable, which is
//! quadratic in a long shader. In a reducible graph it is enough to visit, in order, the blocks
//! where the variable is live: a loop header needs a phi if its loop has a store, and any other
//! block if its predecessors disagree. What is left goes to LLVM's SROA.

use crate::Result;
use crate::ir::{Builder, Cfg, Function, Opcode, Type, Value};
use crate::model::Unit;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Needs calls inlined, so that no variable is passed to one. Does not change control flow.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    whole_variables(function);
    unit.follow_up = Some("function(sroa<preserve-cfg>)");
    Ok(())
}

/// The part that takes linear time.
pub fn whole_variables(function: Function<'_>) {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    if cfg.is_reducible() {
        variables(&cfg).into_iter().for_each(|variable| variable.promote(&cfg, &b));
    }
}

struct Variable<'c> {
    memory: Value<'c>,
    ty: Type<'c>,
    /// Its loads, stores and lifetime markers in order, each with its block.
    accesses: Vec<(usize, Value<'c>)>,
}

/// The variables that can be promoted.
fn variables<'c>(cfg: &Cfg<'c>) -> Vec<Variable<'c>> {
    let (mut variables, mut positions) = (Vec::new(), FxHashMap::default());
    for (index, block) in cfg.blocks.iter().enumerate() {
        for instruction in block.instructions() {
            if let Some(ty) = instruction.allocated_type() {
                positions.insert(instruction, variables.len());
                variables.push(Variable { memory: instruction, ty, accesses: Vec::new() });
            } else if let Some((memory, ty)) = access(instruction)
                && let Some(&position) = positions.get(&memory)
                && ty.is_none_or(|ty| ty == variables[position].ty)
            {
                variables[position].accesses.push((index, instruction));
            }
        }
    }
    variables.retain(|variable| {
        !variable.ty.is_array() && variable.accesses.len() == variable.memory.users().len()
    });
    variables
}

/// The address of a load, store or lifetime marker, and the type that it moves.
fn access(instruction: Value<'_>) -> Option<(Value<'_>, Option<Type<'_>>)> {
    match instruction.opcode()? {
        Opcode::Load | Opcode::Store if !instruction.is_volatile() => {
            Some((instruction.address()?, Some(instruction.moved_type())))
        }
        Opcode::Call if instruction.is_lifetime_marker() => Some((instruction.operand(0), None)),
        _ => None,
    }
}

impl<'c> Variable<'c> {
    fn promote(&self, cfg: &Cfg<'c>, b: &Builder<'c>) {
        let writes = self.accesses.iter().filter(|(_, access)| !access.is(Opcode::Load));
        let writing: Vec<_> = writes.map(|&(block, _)| block).collect();
        let (mut at_end, mut phis) = (FxHashMap::default(), Vec::new());
        let mut accesses = self.accesses.iter().peekable();
        for (block, is_live) in self.liveness(cfg, &writing) {
            let mut value = self.ty.zero();
            if is_live && block != 0 {
                value = inherited(cfg, block, &writing, &at_end).unwrap_or_else(|| {
                    b.move_to_start(cfg.blocks[block]);
                    let phi = b.phi(self.ty, &[]);
                    phis.push((block, phi));
                    phi
                });
            }
            while let Some(&(_, access)) = accesses.next_if(|&&(own, _)| own == block) {
                match access.opcode() {
                    Some(Opcode::Load) => access.replace_uses(value),
                    Some(Opcode::Store) if !access.operand(0).is_undefined() => {
                        value = access.operand(0)
                    }
                    _ => value = self.ty.zero(),
                }
                access.erase();
            }
            at_end.insert(block, value);
        }
        for (block, phi) in phis {
            for source in cfg.blocks[block].predecessors() {
                phi.add_incoming(
                    cfg.index(source).map_or(self.ty.zero(), |source| at_end[&source]),
                    source,
                );
            }
        }
        self.memory.erase();
    }

    /// The blocks that access the variable or carry it, and whether it is live where each starts.
    fn liveness(&self, cfg: &Cfg<'c>, writing: &[usize]) -> BTreeMap<usize, bool> {
        let firsts = self.accesses.chunk_by(|a, b| a.0 == b.0).map(|accesses| accesses[0]);
        let mut live: BTreeMap<_, _> =
            firsts.map(|(block, first)| (block, first.is(Opcode::Load))).collect();
        let mut pending: Vec<_> =
            live.iter().filter(|entry| *entry.1).map(|(&block, _)| block).collect();
        while let Some(block) = pending.pop() {
            for &source in &cfg.predecessors[block] {
                if writing.binary_search(&source).is_err() && live.insert(source, true).is_none() {
                    pending.push(source);
                }
            }
        }
        live
    }
}

/// The one value that all paths bring to `block`, if they agree.
fn inherited<'c>(
    cfg: &Cfg<'c>,
    block: usize,
    writing: &[usize],
    at_end: &FxHashMap<usize, Value<'c>>,
) -> Option<Value<'c>> {
    let next_write = writing.get(writing.partition_point(|&other| other < block));
    if cfg
        .headed_by(block)
        .zip(next_write)
        .is_some_and(|(id, write)| cfg.loops[id].blocks.contains(write))
    {
        return None;
    }
    let mut values = cfg.predecessors[block]
        .iter()
        .filter(|&&source| source < block)
        .map(|source| at_end[source]);
    values.next().filter(|&first| values.all(|other| other == first))
}
