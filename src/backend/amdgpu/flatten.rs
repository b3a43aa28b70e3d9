//! Replaces a branch around a few instructions by a choice of their results.
//!
//! Where lanes disagree, both arms run anyway, and the branch costs up to seven instructions more.

use super::costs::{FLATTENED_INSTRUCTIONS, TRANSCENDENTAL_INSTRUCTIONS};
use crate::Result;
use crate::ir::{Block, Builder, Cfg, Function, Opcode, Value};
use crate::model::Unit;

/// Needs scalars. Leaves unreachable blocks behind.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    // Inner branches come first, so that an outer arm is straight by its turn.
    for head in Cfg::new(function).blocks.into_iter().rev() {
        if flatten(&b, head).is_some() && unit.reflection.graphics.is_some() {
            // A plain shader has no later pass that would join the blocks.
            unit.follow_up = Some("function(simplifycfg<no-simplify-cond-branch>)");
        }
    }
    Ok(())
}

/// One way from a branch, as far as no other way leads into it.
struct Arm<'c> {
    blocks: Vec<Block<'c>>,
    /// The edge by which it arrives where the ways meet.
    last: Block<'c>,
    join: Block<'c>,
    cost: u32,
}

impl<'c> Arm<'c> {
    fn follow(head: Block<'c>, start: Block<'c>) -> Option<Self> {
        let mut arm = Self { blocks: Vec::new(), last: head, join: start, cost: 0 };
        while arm.join.value().has_one_use() {
            let [next] = arm.join.successors()[..] else { return None };
            for instruction in body(arm.join) {
                arm.cost += cost(instruction).filter(|_| arm.cost <= FLATTENED_INSTRUCTIONS)?;
            }
            arm.blocks.push(arm.join);
            (arm.last, arm.join) = (arm.join, next);
        }
        Some(arm)
    }
}

fn body(block: Block<'_>) -> impl Iterator<Item = Value<'_>> {
    block.instructions().filter(|instruction| instruction.next().is_some())
}

/// About the instructions that it becomes. `None` unless any lane may run it with any operands.
fn cost(instruction: Value<'_>) -> Option<u32> {
    use Opcode::*;
    let ty = instruction.ty();
    let dwords = if ty.is_pointer() { 1 } else { ty.bits().div_ceil(32) };
    match instruction.opcode()? {
        BitCast | Trunc | Freeze | FNeg => Some(0),
        ExtractElement => instruction.operand(1).is_constant().then_some(0),
        InsertElement => instruction.operand(2).is_constant().then_some(1),
        UDiv | SDiv | URem | SRem | FDiv => None,
        Call => match instruction.intrinsic()? {
            "fabs" => Some(0),
            "minnum" | "maxnum" | "smin" | "smax" | "umin" | "umax" | "abs" | "fma" | "fmuladd"
            | "floor" | "ceil" | "trunc" | "roundeven" | "copysign" | "ctpop" | "ctlz" | "cttz"
            | "fshl" | "fshr" | "bitreverse" | "usub.sat" | "amdgcn.ubfe" => Some(dwords),
            "amdgcn.rcp" | "amdgcn.rsq" | "exp2" | "log2" => Some(TRANSCENDENTAL_INSTRUCTIONS),
            _ => None,
        },
        ICmp | FCmp | Select | Gep => Some(dwords),
        opcode => (opcode.is_binary() || opcode.is_cast()).then_some(dwords * dwords),
    }
}

/// Changes nothing if it gives `None`.
fn flatten<'c>(b: &Builder<'c>, head: Block<'c>) -> Option<()> {
    let branch = head.terminator().filter(|end| end.is(Opcode::Br))?;
    let (condition, targets) = (branch.condition()?, branch.successors());
    let (yes, no) = (Arm::follow(head, targets[0])?, Arm::follow(head, targets[1])?);
    let ends = [yes.last, no.last].map(Block::terminator);
    // A back edge carries its loop's hints.
    let repeats = ends.into_iter().flatten().any(|end| end.metadata("llvm.loop").is_some());
    if yes.join != no.join || yes.last == no.last || repeats {
        return None;
    }
    let sides =
        |phi: Value<'c>| Some((phi, phi.incoming_from(yes.last)?, phi.incoming_from(no.last)?));
    let phis = yes.join.phis().into_iter().map(sides).collect::<Option<Vec<_>>>()?;
    let choices = phis.iter().filter(|(_, one, other)| one != other).count() as u32;
    if yes.cost + no.cost + choices > FLATTENED_INSTRUCTIONS {
        return None;
    }
    b.move_before(branch);
    let blocks = || yes.blocks.iter().chain(&no.blocks).copied();
    for instruction in blocks().flat_map(body).collect::<Vec<_>>() {
        b.insert(instruction.detach());
    }
    for &(phi, ..) in &phis {
        // An earlier phi of a loop header may have been replaced among these.
        let (_, one, other) = sides(phi)?;
        b.move_before(branch);
        let chosen = if one == other { one } else { b.select(condition, one, other) };
        let mut incoming = phi.incoming();
        incoming.retain(|&(_, from)| from != yes.last && from != no.last);
        incoming.push((chosen, head));
        b.move_before(phi);
        phi.replace_with(if incoming.len() == 1 { chosen } else { b.phi(phi.ty(), &incoming) });
    }
    b.move_before(branch);
    b.jump(yes.join);
    branch.erase();
    blocks().for_each(|block| block.redirect(yes.join, block));
    Some(())
}
