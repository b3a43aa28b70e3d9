//! Tells the assembler how many blocks a multiprocessor should hold, which bounds their registers.
//!
//! Given one block, it spends registers on starting every load at once. That suits a dispatch that
//! leaves the GPU half empty, while a larger one hides latency better with more warps.

use super::{Nvptx, WARP_SIZE, costs, malformed};
use crate::Result;
use crate::ir::{Block, Cfg, Function, Opcode, Space, Value};
use crate::model::{KernelShape, Unit};
use rustc_hash::FxHashMap;

/// What a multiprocessor has room for, on every GPU.
const REGISTERS: u32 = 1 << 16;
const MOST_BLOCKS: u32 = 16;

/// Needs the kernel in its last form.
pub fn run(unit: &mut Unit<'_>, kernel: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let mut shapes = nvptx.launch.kernels.iter().enumerate();
    let (index, &shape) =
        shapes.find(|(_, it)| it.name() == kernel.name()).ok_or_else(|| malformed("kernel"))?;
    let threads = (shape.thread_count() * shape.most_packed).next_multiple_of(WARP_SIZE);
    let is_interleaved = index > 0 && nvptx.interleaves;
    let blocks = match (nvptx.has_matrices, unit.has_tiles) {
        (true, true) => 1,
        // A lone block of a product idles at each barrier.
        (true, false) => (REGISTERS / (registers_of_product(kernel) * threads)).min(2),
        // So does one of these, which are short if they are that large.
        (false, _) if is_interleaved && threads > 512 && !has_calls(kernel) => {
            (costs::threads_at_once(nvptx.settings.sm) / threads).min(2)
        }
        (false, _) => {
            // Only large dispatches take a coarse kernel.
            let share = share_of_gpu(unit, shape).or((index > 0).then_some(0));
            let registers = share.and_then(|share| Some(enough_registers(kernel)?.max(share)));
            registers.map_or(1, |registers| REGISTERS / registers / threads)
        }
    };
    // Even 1 matters: without it, the assembler gives up registers to fit more blocks.
    kernel.add_string_attribute("nvvm.minctasm", &blocks.clamp(1, MOST_BLOCKS).to_string());
    Ok(())
}

/// The registers that each thread can have while all of a known dispatch runs at once.
fn share_of_gpu(unit: &Unit<'_>, shape: KernelShape) -> Option<u32> {
    let repeated = unit.options.bound.repeated.as_ref()?;
    let all = u64::from(repeated.multiprocessors?) * u64::from(REGISTERS) / costs::LAUNCHES_AT_ONCE;
    Some((all / shape.threads_for(repeated.workgroups).max(1)).min(REGISTERS.into()) as u32)
}

fn registers_of_product(kernel: Function<'_>) -> u32 {
    let carried = |block: Block<'_>| block.phis().into_iter().map(registers).sum();
    kernel.blocks().into_iter().map(carried).max().unwrap_or(0) + costs::WORKING_REGISTERS
}

/// A low bound that makes nothing spill, if there is one.
fn enough_registers(kernel: Function<'_>) -> Option<u32> {
    let live = (!has_calls(kernel)).then(|| most_live(&Cfg::new(kernel)))?;
    costs::REGISTER_BOUNDS.into_iter().find(|&bound| live <= bound)
}

/// The assembler refuses a callee that has more registers than its kernel.
fn has_calls(kernel: Function<'_>) -> bool {
    kernel.instructions().iter().any(|it| it.callee().is_some_and(|it| it.entry().is_some()))
}

/// The most registers that values hold at once, if instructions run in the order of their blocks.
fn most_live(cfg: &Cfg<'_>) -> u32 {
    let (mut places, mut ends) = (FxHashMap::default(), Vec::new());
    for block in &cfg.blocks {
        block.instructions().for_each(|it| _ = places.insert(it, places.len()));
        ends.push(places.len());
    }
    let mut changes = vec![0i64; places.len() + 1];
    for (&value, &place) in places.iter().filter(|(value, _)| needs_register(**value)) {
        // A value from outside a loop stays for all of its rounds.
        let last_use = |user: Value<'_>| {
            let around = cfg.loops_around(cfg.block_of(user)?).map(|id| &cfg.loops[id]);
            let outermost = around.take_while(|cycle| !cfg.holds(cycle, value)).last();
            match outermost.filter(|_| !user.is(Opcode::Phi)) {
                Some(cycle) => Some(ends[cycle.blocks.end - 1]),
                None => places.get(&user).copied(),
            }
        };
        let end = value.users().into_iter().filter_map(last_use).fold(place, usize::max);
        changes[place] += i64::from(registers(value));
        changes[end] -= i64::from(registers(value));
    }
    let counts = changes.into_iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    counts.max().unwrap_or(0) as u32
}

/// Instructions take predicates, the parameter and constant offsets as operands.
fn needs_register(value: Value<'_>) -> bool {
    let is_parameter = value.is(Opcode::Load)
        && !matches!(
            value.operand(0).ty().space(),
            Some(Space::GLOBAL | Space::WORKGROUP | Space::PRIVATE)
        );
    let is_displaced = value.as_byte_offset().is_some_and(|(_, offset)| offset.is_constant());
    !(value.ty().is_bool() || is_parameter || is_displaced)
}

pub fn registers(value: Value<'_>) -> u32 {
    if value.ty().is_pointer() { 2 } else { value.ty().bytes().div_ceil(4) }
}
