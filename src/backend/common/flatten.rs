//! Turns branches between a few cheap instructions into selects, where lanes may disagree.
//!
//! A CPU tests whether any lane takes an arm, which is hard to predict, and a GPU parts and joins its
//! lanes. Either costs more than a short arm.

use crate::Result;
use crate::ir::{Block, Builder, Cfg, Function, Opcode, Uniformity, Value};
use crate::model::Unit;
use std::cell::LazyCell;

/// Arms of so many instructions each, and of so many together, run whether or not a lane takes them.
const LONGEST_ARM: u32 = 8;
const LONGEST_CHOICE: u32 = 32;
/// In a larger function, finding where ways meet takes too long.
const MOST_BLOCKS: usize = 2000;

/// The blocks that lie between a branch and the place where its ways meet, in order.
struct Choice {
    head: usize,
    arms: Vec<usize>,
    join: usize,
}

/// Leaves the emptied blocks behind constant conditions, for LLVM to remove.
pub fn run<'c>(unit: &mut Unit<'_>, function: Function<'c>) -> Result<()> {
    function.blocks().into_iter().for_each(close_switch);
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    if cfg.blocks.len() > MOST_BLOCKS {
        return Ok(());
    }
    let uniformity = LazyCell::new(|| Uniformity::of_subgroup(&cfg));
    let choices = cfg.post_dominators().into_iter().enumerate();
    let choices: Vec<_> = choices
        .filter_map(|(head, join)| Choice::between(&cfg, head, join))
        .filter(|choice| uniformity.divergence.branches[choice.head])
        .collect();
    unit.follow_up =
        (!choices.is_empty()).then_some("function(simplifycfg<no-simplify-cond-branch>)");
    let mut is_emptied = vec![false; cfg.blocks.len()];
    for choice in choices {
        if !is_emptied[choice.head] {
            choice.flatten(&cfg, &b);
            choice.arms.iter().for_each(|&arm| is_emptied[arm] = true);
        }
    }
    Ok(())
}

/// Leads a default that is never taken to a case, so that all ways meet again.
fn close_switch(block: Block<'_>) {
    let Some(switch) = block.terminator().filter(|last| last.is(Opcode::Switch)) else { return };
    if let [default, .., case] = switch.successors()[..]
        && default.first().is_some_and(|first| first.is(Opcode::Unreachable))
    {
        for phi in case.phis() {
            phi.add_incoming(phi.incoming_from(block).unwrap_or(phi), block);
        }
        switch.set_successor(0, case);
    }
}

impl Choice {
    fn between(cfg: &Cfg<'_>, head: usize, join: usize) -> Option<Self> {
        (cfg.successors[head].len() > 1 && cfg.loop_of.get(join) == Some(&cfg.loop_of[head]))
            .then_some(())?;
        let (mut blocks, mut visited, mut total) = (vec![head], 0, 0);
        while let Some(&block) = blocks.get(visited) {
            visited += 1;
            total += cfg.successors[block].len().checked_sub(1)? as u32;
            for &next in &cfg.successors[block] {
                (next > block && cfg.loop_of[next] == cfg.loop_of[head]).then_some(())?;
                if next != join && !blocks.contains(&next) {
                    let own: u32 = cfg.blocks[next].instructions().map(cost).sum::<Option<_>>()?;
                    total += own;
                    let is_short = own <= LONGEST_ARM && total <= LONGEST_CHOICE;
                    (is_short && cfg.dominates(head, next)).then_some(())?;
                    blocks.push(next);
                }
            }
        }
        blocks.sort_unstable();
        Some(Self { head, arms: blocks.split_off(1), join })
    }

    fn flatten<'c>(&self, cfg: &Cfg<'c>, b: &Builder<'c>) {
        let Some(branch) = cfg.blocks[self.head].terminator() else { return };
        b.move_before(branch);
        for &arm in &self.arms {
            for instruction in cfg.blocks[arm].instructions().collect::<Vec<_>>() {
                match instruction.opcode() {
                    Some(Opcode::Phi) => {
                        instruction.replace_with(self.chosen(cfg, b, instruction, arm))
                    }
                    Some(opcode) if opcode.is_terminator() => {}
                    _ => _ = b.insert(instruction.detach()),
                }
            }
        }
        for phi in cfg.blocks[self.join].phis() {
            let chosen = self.chosen(cfg, b, phi, self.join);
            for (index, (_, from)) in (0..).zip(phi.incoming()) {
                if self.blocks().any(|block| cfg.blocks[block] == from) {
                    phi.set_operand(index, chosen);
                }
            }
        }
        for branch in self.blocks().filter_map(|block| cfg.blocks[block].terminator()) {
            if let Some(condition) = branch.condition() {
                branch.set_operand(0, condition.ty().zero());
            }
        }
    }

    fn blocks(&self) -> impl DoubleEndedIterator<Item = usize> {
        std::iter::once(self.head).chain(self.arms.iter().copied())
    }

    /// The value of a phi of `home`, as selects that nest as the branches do. So a condition that is
    /// poison where it would not have been tested has no effect.
    fn chosen<'c>(&self, cfg: &Cfg<'c>, b: &Builder<'c>, phi: Value<'c>, home: usize) -> Value<'c> {
        let mut by_block = Vec::new();
        for block in self.blocks().rev().filter(|&block| block < home) {
            let Some(branch) = cfg.blocks[block].terminator() else { continue };
            let through = |next| match next == cfg.blocks[home] {
                true => phi.incoming_from(cfg.blocks[block]),
                false => by_block.iter().find(|&&(at, _)| at == next).map(|&(_, value)| value),
            };
            let ways = branch.successors();
            let mut value = through(ways[0]);
            for (index, &way) in ways.iter().enumerate().skip(1) {
                value = match (value, through(way), branch.condition()) {
                    (Some(first), Some(own), Some(tested)) if first != own => {
                        Some(match branch.is(Opcode::Switch) {
                            true => {
                                b.select(b.equal(tested, branch.cases()[index - 1].0), own, first)
                            }
                            false => b.select(tested, first, own),
                        })
                    }
                    (first, own, _) => first.or(own),
                };
            }
            by_block.extend(value.map(|value| (cfg.blocks[block], value)));
        }
        by_block.last().map_or(phi.ty().zero(), |&(_, value)| value)
    }
}

/// In vector instructions. `None` for what is slow, or may run only where the shader runs it.
fn cost(instruction: Value<'_>) -> Option<u32> {
    use Opcode::*;
    let is_quick = match instruction.opcode()? {
        Br | Switch | ExtractElement | InsertElement | ShuffleVector | Freeze => return Some(0),
        UDiv | SDiv | URem | SRem | FDiv => false,
        Phi | Select | FNeg | ICmp | FCmp => true,
        Call => match instruction.intrinsic()? {
            // A GPU's special functions have a unit of their own.
            name if name.starts_with("nvvm.") => {
                name.contains(".approx") || name.contains("saturate")
            }
            "fabs" | "floor" | "fma" | "fmuladd" | "abs" | "smin" | "smax" | "umin" | "umax" => {
                true
            }
            _ => false,
        },
        opcode => opcode.is_binary() || opcode.is_cast(),
    };
    let ty = instruction.ty();
    (is_quick && (ty.scalar().is_int() || ty.scalar().is_float())).then(|| ty.lanes())
}
