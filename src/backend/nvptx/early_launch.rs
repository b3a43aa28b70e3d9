//! Has a kernel that is launched early wait for the kernels before it, as its [`Order`] says.

use super::{Nvptx, malformed, special_register};
use crate::Result;
use crate::ir::{Builder, Cfg, Function, Opcode, Space, Value};
use crate::model::{Order, Unit};

/// Needs to come after the last optimisation, since LLVM lets loads cross the wait.
pub fn run(_: &mut Unit<'_>, kernel: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let (b, instructions) = (Builder::new(kernel.module()), kernel.instructions());
    let offset = nvptx.launch.order_offset().ok_or_else(|| malformed("launch"))?;
    let cfg = Cfg::new(kernel);
    let place = last_place_to_wait(&cfg).ok_or_else(|| malformed("kernel"))?;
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
    let is_long = !cfg.loops.is_empty();
    if !is_long {
        b.with_control_flow(kernel.start().unwrap_or(place), || {
            launch_next(Order { hurries: true, ..Order::default() })
        });
    }
    b.with_control_flow(place, || {
        b.if_else(has(Order { follows: true, ..Order::default() }), Vec::new, || control("wait"));
        launch_next(Order { leads: true, hurries: is_long, ..Order::default() })
    });
    // The next kernel waits only for this one. One block is enough to keep it from ending early.
    for &end in instructions.iter().filter(|instruction| instruction.is(Opcode::Ret)) {
        b.with_control_flow(end, || b.if_else(is_first_block(&b), || control("wait"), Vec::new));
    }
    Ok(())
}

/// What comes before it, mostly addresses, needs nothing from the earlier kernel.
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
    let is_parameter =
        instruction.is(Opcode::Load) && instruction.metadata("invariant.load").is_some();
    let reads_time = instruction.intrinsic().is_some_and(|name| name.ends_with("globaltimer"));
    let accesses = matches!(
        instruction.opcode(),
        Some(Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg)
    );
    reads_time || (accesses && !is_parameter && !instruction.address().is_some_and(is_local))
}

fn is_first_block<'c>(b: &Builder<'c>) -> Value<'c> {
    let [x, y, z] = ["ctaid.x", "ctaid.y", "ctaid.z"].map(|name| special_register(b, name));
    b.equal(b.or(b.or(x, y), z), b.u32(0))
}
