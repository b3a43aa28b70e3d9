//! Waits for the products that run in the background, as late as it can.
//!
//! A sum goes on to the next product while it is still being computed, round a loop too. All else
//! that reads it has to wait. So has a barrier, after which the factors may be overwritten. So
//! has the end of a block, if A is in registers: beyond it, the assembler puts other values there.

use super::warpgroup::{HELD_FACTOR, PRODUCT};
use crate::Result;
use crate::ir::{Block, Builder, Cfg, Function, Opcode, Value};
use crate::model::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

const WAIT: &str = "wgmma.wait_group.sync.aligned 0;";

/// Needs to come after the last optimisation, which could add other uses of a sum, and needs no edge
/// to be critical.
pub fn run<'c>(_: &mut Unit<'_>, kernel: Function<'c>) -> Result<()> {
    let pending = pending_values(kernel);
    if pending.is_empty() {
        return Ok(());
    }
    let b = &Builder::new(kernel.module());
    for block in kernel.blocks() {
        // What has been waited for since the block's start or its last product.
        let mut ready: Option<FxHashMap<Value<'c>, Value<'c>>> = None;
        let mut reads_registers = false;
        for place in block.instructions().filter(|it| !it.is(Opcode::Phi)).collect::<Vec<_>>() {
            let mut uses = reads_at(place, block, &pending);
            uses.retain(|&(user, index)| pending.contains(&user.operand(index)));
            let is_barrier = place.intrinsic().is_some_and(|it| it.starts_with("nvvm.barrier"));
            let ends =
                place.is(Opcode::Ret) || (reads_registers && block.terminator() == Some(place));
            if is_barrier || ends || !uses.is_empty() {
                b.move_before(place);
                let ready = ready.get_or_insert_with(|| {
                    b.inline_assembly(WAIT, "", b.void(), &[]);
                    FxHashMap::default()
                });
                for (user, index) in uses {
                    let value = user.operand(index);
                    user.set_operand(
                        index,
                        *ready.entry(value).or_insert_with(|| after_wait(b, value)),
                    );
                }
            }
            if is_product(place) {
                ready = None;
                reads_registers = place.assembly_text().is_some_and(|it| it.contains(HELD_FACTOR));
            }
        }
    }
    Ok(())
}

/// The operands that have to be complete before `place`, each with its user.
fn reads_at<'c>(
    place: Value<'c>,
    block: Block<'c>,
    pending: &FxHashSet<Value<'c>>,
) -> Vec<(Value<'c>, u32)> {
    let count = match pending.contains(&place) {
        true if is_product(place) => place.operands().len() - place.ty().members().len(),
        true => 0,
        false => place.operands().len(),
    };
    let mut reads: Vec<_> = (0..count as u32).map(|index| (place, index)).collect();
    if block.terminator() == Some(place) {
        let phis = block.successors().into_iter().flat_map(Block::phis);
        for phi in phis.filter(|phi| !pending.contains(phi)) {
            let own = (0..).zip(phi.incoming()).filter(|&(_, (_, from))| from == block);
            reads.extend(own.map(|(index, _)| (phi, index)));
        }
    }
    reads
}

fn is_product(instruction: Value<'_>) -> bool {
    instruction.assembly_text().is_some_and(|text| text.contains(PRODUCT))
}

/// The products, and all that is only another name for their registers. Where a sum that runs
/// meets one that does not, but to start a loop, the assembler would let no product overlap anything.
fn pending_values<'c>(kernel: Function<'c>) -> FxHashSet<Value<'c>> {
    let (cfg, mut mixed) = (Cfg::new(kernel), FxHashSet::<Value<'c>>::default());
    let products: Vec<_> = cfg.instructions().filter(|&it| is_product(it)).collect();
    loop {
        let (mut unvisited, mut pending) = (products.clone(), FxHashSet::default());
        while let Some(value) = unvisited.pop() {
            if !mixed.contains(&value) && pending.insert(value) {
                unvisited.extend(value.users().into_iter().filter(|&user| renames(user)));
            }
        }
        let is_mixed = |phi: &&Value<'c>| {
            let cycle = cfg.block_of(**phi).and_then(|block| cfg.headed_by(block));
            let enters = |from| {
                cycle
                    .zip(cfg.index(from))
                    .is_some_and(|(id, from)| !cfg.loops[id].blocks.contains(&from))
            };
            phi.incoming()
                .into_iter()
                .any(|(value, from)| !pending.contains(&value) && !enters(from))
        };
        let known = mixed.len();
        mixed.extend(pending.iter().filter(|it| it.is(Opcode::Phi)).filter(is_mixed));
        if mixed.len() == known {
            return pending;
        }
    }
}

fn renames(user: Value<'_>) -> bool {
    matches!(user.opcode(), Some(Opcode::Phi | Opcode::ExtractValue))
        || (user.is(Opcode::BitCast) && user.ty().scalar().bits() >= 16)
}

/// The same value, which LLVM cannot read before the assembly text that comes before it.
fn after_wait<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    let bits = b.bitcast(value, b.i32());
    b.bitcast(b.inline_assembly("", "=r,0", b.i32(), &[bits]), value.ty())
}
