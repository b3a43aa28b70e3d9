//! Gives private arrays that are never live together the same memory.

use crate::Result;
use crate::ir::{Cfg, Function, PrivateArray, Timeline, Value};
use crate::model::Unit;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Below this in all, arrays stay apart, so that a target can give each one registers.
const BYTES_LEFT_APART: u64 = 2048;

/// No target has registers for a longer array. Shorter ones share only with their own type, as
/// the copies of one callee's variable do, which a target is likely to treat alike.
const BYTES_IN_REGISTERS: u64 = 1024;

/// An array that others have moved into.
struct Slot<'c> {
    alloca: Value<'c>,
    /// The end of each life in it, by its start.
    lives: BTreeMap<usize, usize>,
}

/// Needs the lifetime markers of inlining, and leaves them wrong: they must be erased next.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let mut arrays = PrivateArray::all_in(function);
    if arrays.iter().map(|array| array.bytes).sum::<u64>() <= BYTES_LEFT_APART {
        return Ok(());
    }
    let timeline = Timeline::new(Cfg::new(function));
    arrays.sort_by_key(|array| Reverse(array.bytes));
    let mut classes = FxHashMap::<_, Vec<Slot<'_>>>::default();
    for array in arrays {
        let Some(life) = timeline.life_of(&array) else { continue };
        let class = array.alloca.allocated_type().filter(|_| array.bytes <= BYTES_IN_REGISTERS);
        let slots = classes.entry(class).or_default();
        let is_free = |slot: &&mut Slot<'_>| {
            slot.lives.range(..life.end).next_back().is_none_or(|(_, &end)| end <= life.start)
        };
        let Some(slot) = slots.iter_mut().find(is_free) else {
            slots.push(Slot { alloca: array.alloca, lives: [(life.start, life.end)].into() });
            continue;
        };
        slot.lives.insert(life.start, life.end);
        slot.alloca.set_alignment(slot.alloca.alignment().max(array.alloca.alignment()));
        array.alloca.replace_with(slot.alloca);
    }
    Ok(())
}
