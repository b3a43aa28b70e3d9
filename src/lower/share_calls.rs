//! Keeps inlining from making a shader huge, by letting calls in a row share one copy of a callee.

use super::costs::{LARGEST_COPIED_ARGUMENT, LEAST_SAVED, LEAST_SHARED, MOST_INLINED};
use crate::Result;
use crate::ir::{Block, Builder, Function, Opcode, Type, Value, share_calls};
use crate::model::Unit;
use rustc_hash::FxHashMap;

/// The instructions that each function has once its calls are inlined.
type Sizes<'c> = FxHashMap<Function<'c>, u64>;

/// Needs callers to come before their callees in the module. Leaves a shader of usual size alone.
pub fn run(_: &mut Unit<'_>, entry: Function<'_>) -> Result<()> {
    let mut functions = entry.module().functions();
    functions.retain(|function| function.entry().is_some());
    if functions.len() > 1 && measure(&functions, |_, _| {})[&entry] > MOST_INLINED {
        measure(&functions, |function, sizes| {
            let mut sharer =
                Sharer { sizes, copyable: Default::default(), copies: Default::default() };
            function.blocks().into_iter().for_each(|block| sharer.share_in(block));
        });
    }
    Ok(())
}

/// Measures callees first, each after `shrink` has had it.
fn measure<'c>(functions: &[Function<'c>], shrink: impl Fn(Function<'c>, &Sizes<'c>)) -> Sizes<'c> {
    let mut sizes = Sizes::default();
    for &function in functions.iter().rev() {
        shrink(function, &sizes);
        let size = function.instructions().into_iter().map(|i| size_of(i, &sizes)).sum();
        sizes.insert(function, size);
    }
    sizes
}

fn size_of<'c>(instruction: Value<'c>, sizes: &Sizes<'c>) -> u64 {
    instruction.callee().and_then(|callee| sizes.get(&callee).copied()).unwrap_or(1)
}

/// What the calls of a class have in common at one argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Argument<'c> {
    Number,
    /// A pointer that is chosen at run time would keep its variable in memory.
    SamePointer(Value<'c>),
    /// A small variable of this type, which is copied to a common one and back.
    Variable(Type<'c>),
}

/// The work on one function.
struct Sharer<'s, 'c> {
    sizes: &'s Sizes<'c>,
    copyable: FxHashMap<Value<'c>, bool>,
    /// The common variable for each position and type of an argument.
    copies: FxHashMap<(u32, Type<'c>), Value<'c>>,
}

impl<'c> Sharer<'_, 'c> {
    fn share_in(&mut self, block: Block<'c>) {
        let sizes = self.sizes;
        let (mut numbers, mut calls) = (FxHashMap::default(), Vec::new());
        let mut classes: Vec<(Vec<Argument<'c>>, u64)> = Vec::new();
        for call in block.instructions().filter(|&call| size_of(call, sizes) >= LEAST_SHARED) {
            let arguments = self.arguments(call);
            let class = *numbers.entry((call.callee(), arguments.clone())).or_insert(classes.len());
            match classes.get_mut(class) {
                Some((_, saved)) => *saved += size_of(call, sizes),
                None => classes.push((arguments, 0)),
            }
            calls.push((call, class));
        }
        calls.retain(|&(_, class)| classes[class].1 >= LEAST_SAVED);
        for &(call, class) in &calls {
            for (index, argument) in (0..).zip(&classes[class].0) {
                if let Argument::Variable(ty) = *argument {
                    self.pass_copy(call, index, ty);
                }
            }
        }
        share_calls(&calls);
    }

    fn arguments(&mut self, call: Value<'c>) -> Vec<Argument<'c>> {
        let all = call.operands();
        let mut classify = |argument: Value<'c>| {
            if !argument.ty().is_pointer() {
                return Argument::Number;
            }
            let is_alone = all.iter().filter(|&&other| other == argument).count() == 1;
            let is_copied =
                is_alone && *self.copyable.entry(argument).or_insert_with(|| is_copyable(argument));
            let ty = argument.allocated_type().filter(|_| is_copied);
            ty.map_or(Argument::SamePointer(argument), Argument::Variable)
        };
        all.iter().map(|&argument| classify(argument)).collect()
    }

    fn pass_copy(&mut self, call: Value<'c>, index: u32, ty: Type<'c>) {
        let (b, own) = (Builder::before(call), call.operand(index));
        let common = *self.copies.entry((index, ty)).or_insert_with(|| b.alloca(ty, 16));
        copy(&b, own, common, ty);
        call.set_operand(index, common);
        b.move_after(call);
        copy(&b, common, own, ty);
    }
}

/// Whether it is a small variable that a callee can reach only through its parameters.
fn is_copyable(pointer: Value<'_>) -> bool {
    let is_stored = |user: &Value<'_>| user.is(Opcode::Store) && user.operand(0) == pointer;
    let bytes = pointer.block().zip(pointer.allocated_type());
    bytes
        .is_some_and(|(block, ty)| block.function().module().size_of(ty) <= LARGEST_COPIED_ARGUMENT)
        && !pointer.users().iter().any(is_stored)
}

fn copy<'c>(b: &Builder<'c>, from: Value<'c>, to: Value<'c>, ty: Type<'c>) {
    let (mut unit, mut count) = ty.as_array().unwrap_or((ty, 1));
    // A struct of mixed types is an array of bytes.
    if unit == b.i8() && count.is_multiple_of(4) && from.alignment().min(to.alignment()) >= 4 {
        (unit, count) = (b.i32(), count / 4);
    }
    let alignment = unit.scalar().bytes().max(1);
    for offset in (0..count as u32).map(|index| b.u32(index * unit.bytes())) {
        b.store(b.load(unit, b.offset(from, offset), alignment), b.offset(to, offset), alignment);
    }
}
