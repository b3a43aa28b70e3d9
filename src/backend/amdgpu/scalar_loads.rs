//! Moves to the scalar unit the uniform loads of memory that a later store may change.
//!
//! The scalar cache does not see stores, so none may come first. And LLVM takes a scalar load for a
//! constant, which it would move past a store. So these loads are optimised as vector loads. They
//! change afterwards, where something that cannot move needs the value before the next store.

use super::shield::held;
use crate::Result;
use crate::ir::{Builder, Cfg, Footprint, Function, Opcode, Region, Space, Value};
use crate::model::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

/// Metadata of a vector load of whole dwords whose address is the same for all lanes.
pub const UNIFORM: &str = "llpc.uniform";
/// The same, where the address is so plainly uniform that LLVM will agree.
pub const CONSTANT_ADDRESS: &str = "llpc.constant.address";

/// Needs to come after the last optimisation.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let is_candidate = |load: &Value<'_>| load.is(Opcode::Call) && load.metadata(UNIFORM).is_some();
    if !function.instructions().iter().any(is_candidate) {
        return Ok(());
    }
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    let epochs = Epochs::new(&cfg);
    let follows_change = cfg.reached_from(|block| cfg.blocks[block].instructions().any(changes));
    let unchanged = cfg.blocks.iter().zip(follows_change).filter(|(_, follows)| !follows);
    let first = unchanged.flat_map(|(block, _)| block.instructions().take_while(|&i| !changes(i)));
    let loads = first.filter(is_candidate).map(|load| (load, epochs.is_used_late(load)));
    for (load, is_used_late) in loads.collect::<Vec<_>>() {
        let stays = epochs.anchored.contains(&load) && !is_used_late;
        if stays || load.metadata(CONSTANT_ADDRESS).is_some() {
            b.move_before(load);
            let arguments = [load.operand(0), load.operand(1), b.u32(0)];
            let scalar = b.call_intrinsic("amdgcn.s.buffer.load", &[load.ty()], &arguments);
            load.replace_with(scalar);
            if !stays {
                hold(&b, scalar, is_used_late);
            }
        }
    }
    Ok(())
}

/// Whether buffers may read differently after the instruction.
fn changes(instruction: Value<'_>) -> bool {
    let is_write = |name: &str| name.contains(".store") || name.contains(".atomic.");
    let is_global = |at: Footprint<'_>| at.writes() && at.region == Region::Space(Space::GLOBAL);
    instruction.intrinsic().is_some_and(is_write)
        || instruction.callee().is_some_and(|callee| callee.entry().is_some())
        || Footprint::of(instruction).is_some_and(is_global)
        || (instruction.is(Opcode::Fence) && instruction.metadata("mmra").is_none())
}

/// After a barrier, other waves may store.
pub fn ends_epoch(instruction: Value<'_>) -> bool {
    changes(instruction) || instruction.intrinsic() == Some("amdgcn.s.barrier")
}

/// Ties the load down before its epoch or block ends: as late as that lengthens no life.
fn hold<'c>(b: &Builder<'c>, load: Value<'c>, is_used_late: bool) {
    let mut users: FxHashSet<_> = load.users().into_iter().collect();
    for next in std::iter::successors(load.next(), |instruction| instruction.next()) {
        if ends_epoch(next) || next.next().is_none() || (!is_used_late && users.contains(&next)) {
            b.move_before(next);
            let copy = held(b, load);
            return users.into_iter().for_each(|user| user.replace_operand(load, copy));
        }
        users.remove(&next);
    }
}

/// The stretches of code in which no store or barrier lies between any two instructions.
struct Epochs<'c> {
    of: FxHashMap<Value<'c>, usize>,
    /// What an instruction that cannot move depends on, within its epoch.
    anchored: FxHashSet<Value<'c>>,
}

impl<'c> Epochs<'c> {
    fn new(cfg: &Cfg<'c>) -> Self {
        let (mut of, mut at_end) = (FxHashMap::default(), Vec::new());
        let mut count = 0;
        let mut fresh = || {
            count += 1;
            count
        };
        for (index, block) in cfg.blocks.iter().enumerate() {
            let forward = cfg.predecessors[index].iter().filter(|&&from| from < index);
            let mut inherited = forward.map(|&from| at_end[from]);
            let loops_over_end = cfg
                .headed_by(index)
                .is_some_and(|id| cfg.instructions_in(&cfg.loops[id]).any(ends_epoch));
            let common = inherited.next().filter(|&first| inherited.all(|other| other == first));
            let mut epoch = common.filter(|_| !loops_over_end).unwrap_or_else(&mut fresh);
            for instruction in block.instructions() {
                of.insert(instruction, epoch);
                if ends_epoch(instruction) {
                    epoch = fresh();
                }
            }
            at_end.push(epoch);
        }
        let is_fixed = |&i: &Value<'c>| {
            ends_epoch(i) || i.is(Opcode::Phi) || i.is(Opcode::Store) || i.next().is_none()
        };
        let mut pending: Vec<_> = cfg.instructions().filter(is_fixed).collect();
        let mut anchored = FxHashSet::default();
        while let Some(user) = pending.pop() {
            let operands = user.operands().into_iter().filter(|used| of.get(used) == of.get(&user));
            pending.extend(operands.filter(|&used| anchored.insert(used)));
        }
        Self { of, anchored }
    }

    /// Register allocation may repeat a scalar load where its value is used.
    fn is_used_late(&self, load: Value<'c>) -> bool {
        load.users().iter().any(|user| self.of.get(user) != self.of.get(&load))
    }
}
