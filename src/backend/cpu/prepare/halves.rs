//! Does chains of 16-bit float arithmetic in 32 bits.
//!
//! x86 can only convert halves, so each operation would cost three conversions. Where the shader
//! allows contraction, results are rounded only where they leave a chain. The shader's own
//! conversions stay, since they have no `contract` flag.

use crate::Result;
use crate::backend::cpu::elementwise;
use crate::ir::{Block, Builder, Cfg, FastMath, Function, Opcode, Value};
use crate::model::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

fn may_widen(instruction: Value<'_>) -> bool {
    let is_arithmetic = match instruction.opcode() {
        Some(Opcode::FPTrunc) => instruction.operand(0).ty().bits() == 32,
        opcode => matches!(opcode, Some(Opcode::FAdd | Opcode::FSub | Opcode::FMul)),
    };
    instruction.ty().is_float()
        && instruction.ty().bits() == 16
        && (instruction.intrinsic() == Some("fmuladd")
            || (is_arithmetic && instruction.fast_math().contains(FastMath::CONTRACT)))
}

/// How many instructions a half is followed through, at most.
const MOST_MOVES: usize = 256;

/// Whether the instruction passes halves on, bit for bit.
fn moves(instruction: Value<'_>) -> bool {
    use Opcode::{ExtractElement, Freeze, InsertElement, Phi, Select, ShuffleVector};
    matches!(
        instruction.opcode(),
        Some(Phi | Select | Freeze | ExtractElement | InsertElement | ShuffleVector)
    ) || matches!(instruction.intrinsic(), Some("minnum" | "maxnum"))
}

/// Whether the instruction treats a signalling NaN as a quiet one, as a conversion to float does.
fn computes(instruction: Value<'_>) -> bool {
    use Opcode::{FAdd, FCmp, FDiv, FMul, FPExt, FPToSI, FPToUI, FPTrunc, FSub, SIToFP, UIToFP};
    matches!(instruction.intrinsic(), Some("fmuladd" | "fma" | "sqrt"))
        || matches!(
            instruction.opcode(),
            Some(
                FAdd | FSub
                    | FMul
                    | FDiv
                    | FCmp
                    | FPExt
                    | FPTrunc
                    | FPToSI
                    | FPToUI
                    | SIToFP
                    | UIToFP
            )
        )
}

/// Whether all that `next` leads to from `starts`, through moves, is what `accepts` wants.
fn all_through_moves<'c>(
    starts: impl IntoIterator<Item = Value<'c>>,
    next: impl Fn(Value<'c>) -> Vec<Value<'c>>,
    accepts: impl Fn(Value<'c>) -> bool,
) -> bool {
    let (mut pending, mut seen) = (Vec::from_iter(starts), FxHashSet::default());
    while let Some(value) = pending.pop() {
        match moves(value) {
            true if seen.len() < MOST_MOVES => {
                pending.extend(seen.insert(value).then(|| next(value)).into_iter().flatten())
            }
            false if accepts(value) => {}
            _ => return false,
        }
    }
    true
}

/// Whether none of `halves` can be a signalling NaN, whose bits a float would not keep.
pub fn is_computed<'c>(halves: impl IntoIterator<Item = Value<'c>>) -> bool {
    let sources = |value: Value<'c>| {
        value.operands().into_iter().filter(|source| source.ty().scalar().is_float()).collect()
    };
    let is_number = |constant: Value<'c>| {
        let lane = |lane| constant.element(lane).unwrap_or(constant).as_f64();
        !(0..constant.ty().lanes()).filter_map(lane).any(f64::is_nan)
    };
    all_through_moves(halves, sources, |half| {
        computes(half) || (half.is_constant() && is_number(half))
    })
}

/// Whether nothing sees the bits of `halves`.
pub fn only_feeds_arithmetic<'c>(halves: impl IntoIterator<Item = Value<'c>>) -> bool {
    all_through_moves(halves.into_iter().flat_map(Value::users), Value::users, computes)
}

/// Needs a scalarized function.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    if !function.instructions().into_iter().any(may_widen) {
        return Ok(());
    }
    let b = Builder::new(function.module());
    let is_accumulator = |phi: Value<'_>| {
        phi.is(Opcode::Phi)
            && phi.operands().into_iter().any(may_widen)
            && (is_computed([phi]) || only_feeds_arithmetic([phi]))
    };
    let instructions = Cfg::new(function).blocks.into_iter().flat_map(Block::instructions);
    let chain: Vec<_> = instructions.filter(|&i| may_widen(i) || is_accumulator(i)).collect();
    let mut unrounded = FxHashMap::default();
    let widen = |unrounded: &FxHashMap<_, _>, half| {
        unrounded.get(&half).copied().unwrap_or_else(|| b.resize_float(half, b.f32()))
    };
    for &instruction in &chain {
        b.move_before(instruction);
        let wide = if instruction.is(Opcode::Phi) {
            b.phi(b.f32(), &[])
        } else if instruction.is(Opcode::FPTrunc) {
            instruction.operand(0)
        } else {
            let operands: Vec<_> =
                instruction.operands().iter().map(|&half| widen(&unrounded, half)).collect();
            elementwise::build(&b, instruction, &operands, b.f32())?
                .with_fast_math(FastMath::CONTRACT)
        };
        unrounded.insert(instruction, wide);
    }
    for &phi in chain.iter().filter(|instruction| instruction.is(Opcode::Phi)) {
        for (half, from) in phi.incoming() {
            from.terminator().inspect(|&end| b.move_before(end));
            // A block that has two edges here must give one value on both.
            let given = unrounded[&phi].incoming_from(from);
            unrounded[&phi].add_incoming(given.unwrap_or_else(|| widen(&unrounded, half)), from);
        }
    }
    for instruction in chain {
        let is_loose = |user: &Value<'_>| {
            user.is(Opcode::FPExt)
                && user.ty().bits() == 32
                && user.fast_math().contains(FastMath::CONTRACT)
        };
        for extension in instruction.users().into_iter().filter(is_loose) {
            extension.replace_uses(unrounded[&instruction]);
        }
        b.move_after(instruction);
        instruction.replace_with(b.resize_float(unrounded[&instruction], b.f16()));
    }
    Ok(())
}
