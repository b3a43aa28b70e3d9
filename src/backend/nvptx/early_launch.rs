//! Has a kernel that is launched early wait for the kernels before it, as its [`Order`] says.

use super::copier::{Copier, is_repeatable};
use super::{Nvptx, costs, malformed, occupancy, special_register};
use crate::Result;
use crate::ir::{Builder, Cfg, Function, Opcode, Space, Value};
use crate::model::{Order, Unit};
use rustc_hash::FxHashSet;
use std::iter::successors;

/// Needs to come after the last optimisation, since LLVM lets loads cross the wait.
pub fn run(_: &mut Unit<'_>, kernel: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let (b, instructions) = (Builder::new(kernel.module()), kernel.instructions());
    let offset = nvptx.launch.order_offset().ok_or_else(|| malformed("launch"))?;
    let cfg = Cfg::new(kernel);
    let place = last_place_to_wait(&cfg).ok_or_else(|| malformed("kernel"))?;
    let always_before = last_common_place(&cfg, place).ok_or_else(|| malformed("kernel"))?;
    load_before(&b, &cfg, place);
    let control = |action: &str| {
        b.call_intrinsic(&format!("nvvm.griddepcontrol.{action}"), &[], &[]);
        Vec::new()
    };
    let has = |order: Order| {
        let field = b.offset(kernel.parameters()[0], b.u32(offset));
        b.is_nonzero(b.and(b.load_invariant(b.i32(), field, 4), b.u32(order.bits())))
    };
    let launch_next = |order| b.if_else(has(order), || control("launch.dependents"), Vec::new);
    // Kernels that all hurry at once fill the GPU unevenly. That halves the speed of a long one.
    let is_long = !cfg.loops.is_empty() || !cfg.is_reducible();
    if !is_long {
        b.with_control_flow(kernel.start().unwrap_or(place), || {
            launch_next(Order { hurries: true, ..Order::default() })
        });
    }
    // The next kernel waits only for this one. One block is enough to keep it from ending early.
    // After a wait at the end, the assembler cannot let threads leave early, and takes all the code
    // for divergent. So the first block of a short kernel just does not follow.
    let ends: Vec<_> = instructions.into_iter().filter(|it| it.is(Opcode::Ret)).collect();
    let first_waits_at = if is_long { ends } else { vec![always_before] };
    let follows = || has(Order { follows: true, ..Order::default() });
    let is_one_wait = first_waits_at == [place];
    for at in first_waits_at.into_iter().filter(|_| !is_one_wait) {
        b.with_control_flow(at, || b.if_else(is_first_block(&b), || control("wait"), Vec::new));
    }
    b.with_control_flow(place, || {
        let skips =
            if is_one_wait { b.and(follows(), b.not(is_first_block(&b))) } else { follows() };
        b.if_else(skips, Vec::new, || control("wait"));
        launch_next(Order { leads: true, hurries: is_long, ..Order::default() })
    });
    Ok(())
}

/// The last instruction up to `place` that every thread comes to.
fn last_common_place<'c>(cfg: &Cfg<'c>, place: Value<'c>) -> Option<Value<'c>> {
    let (own, always) = (cfg.block_of(place)?, cfg.run_once_with(0));
    let mut dominators = successors(Some(own), |&block| Some(cfg.dominator[block]));
    let block = dominators.find(|block| *block == 0 || always.contains(block))?;
    if block == own { Some(place) } else { cfg.blocks[block].terminator() }
}

/// Moves the first loads of settled buffers above the wait.
fn load_before<'c>(b: &Builder<'c>, cfg: &Cfg<'c>, wait: Value<'c>) {
    let Some(first) = cfg.block_of(wait) else { return };
    let later = cfg.blocks[first + 1..].iter().flat_map(|block| block.instructions());
    let after: Vec<_> = successors(Some(wait), |at| at.next()).chain(later).collect();
    let (mut loads, mut registers) = (independent_loads(&after), 0);
    if loads.is_empty() {
        return;
    }
    let always = cfg.run_once_with(first);
    loads.retain(|&load| cfg.block_of(load).is_some_and(|block| always.contains(&block)));

    let after: FxHashSet<_> = after.into_iter().collect();
    let is_known = |value| !after.contains(&value);
    let mut copier = Copier::new(b, &is_known);
    b.move_before(wait);
    for load in loads {
        registers += occupancy::registers(load);
        if registers <= costs::REGISTERS_BEFORE_WAIT {
            load.replace_with(copier.copy(load));
        }
    }
}

/// The invariant loads from global memory whose addresses can be computed ahead of all `instructions`.
fn independent_loads<'c>(instructions: &[Value<'c>]) -> Vec<Value<'c>> {
    let (mut late, mut loads) = (FxHashSet::default(), Vec::new());
    for &instruction in instructions {
        let is_load = is_invariant_load(instruction);
        if !(is_load || is_repeatable(instruction))
            || instruction.operands().iter().any(|operand| late.contains(operand))
        {
            late.insert(instruction);
        } else if is_load && instruction.operand(0).ty().space() == Some(Space::GLOBAL) {
            // An address that needs its result would hold up the wait.
            late.insert(instruction);
            loads.push(instruction);
        }
    }
    loads
}

/// What comes before it needs nothing from the earlier kernel.
fn last_place_to_wait<'c>(cfg: &Cfg<'c>) -> Option<Value<'c>> {
    let waiting =
        (0..cfg.blocks.len()).filter(|&block| cfg.blocks[block].instructions().any(must_wait));
    let mut block = waiting.reduce(|one, other| cfg.common_dominator(one, other)).unwrap_or(0);
    while cfg.loop_of[block].is_some() {
        block = cfg.dominator[block];
    }
    cfg.blocks[block].instructions().find(|&at| must_wait(at)).or(cfg.blocks[block].terminator())
}

/// Whether it may depend on an earlier kernel, or be seen by one.
fn must_wait(instruction: Value<'_>) -> bool {
    let is_local = |pointer: Value<'_>| {
        matches!(pointer.ty().space(), Some(Space::WORKGROUP | Space::PRIVATE | Space::CONSTANT))
    };
    let reads_time = instruction.intrinsic().is_some_and(|name| name.ends_with("globaltimer"));
    let accesses = matches!(
        instruction.opcode(),
        Some(Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg)
    );
    let is_free = is_invariant_load(instruction) || instruction.address().is_some_and(is_local);
    reads_time || (accesses && !is_free)
}

/// It reads the parameter, a descriptor or a [settled](crate::Repeated::settled) buffer.
fn is_invariant_load(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::Load) && instruction.metadata("invariant.load").is_some()
}

fn is_first_block<'c>(b: &Builder<'c>) -> Value<'c> {
    let [x, y, z] = ["ctaid.x", "ctaid.y", "ctaid.z"].map(|name| special_register(b, name));
    b.equal(b.or(b.or(x, y), z), b.u32(0))
}
