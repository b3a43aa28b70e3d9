//! Reads a texel under a predicate, in place of reading zeros elsewhere.
//!
//! The [software path](crate::backend::common::image::run_for_gpu) chooses between two addresses, so
//! that LLVM can move and merge its loads. That choice takes up to four instructions for each texel.

use super::registers;
use crate::Result;
use crate::ir::{Builder, Function, Opcode, Space, Value};
use crate::model::Unit;

/// Needs to come after every pass that looks for loads.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    function.rewrite(predicate);
    unit.follow_up = Some("function(dce)");
    Ok(())
}

fn predicate<'c>(b: &Builder<'c>, load: Value<'c>) -> Option<Value<'c>> {
    let is_plain = load.is(Opcode::Load) && !load.is_volatile();
    let (exists, pointer) = guard(b, is_plain.then(|| load.operand(0))?)?;
    let (ty, bytes) = (load.ty(), load.ty().bytes());
    let form = match bytes {
        _ if load.alignment() < bytes || ty.is_pointer() => return None,
        1 => "u8 $0",
        2 => "u16 $0",
        4 => "b32 $0",
        8 => "v2.b32 {$0, $1}",
        16 => "v4.b32 {$0, $1, $2, $3}",
        _ => return None,
    };
    let count = bytes.div_ceil(4) as usize;
    let text = format!("@${} ld.global.{form}, [${}];", count, count + 1);
    let tied: String = (0..count).map(|word| format!(",{word}")).collect();
    let constraints = format!("{}b,l{tied}", "=r,".repeat(count));
    let arguments = [vec![exists, pointer], vec![b.u32(0); count]].concat();
    let words = if count == 1 { b.i32() } else { b.struct_of(&vec![b.i32(); count]) };
    let words = b.vector(&registers(b, b.inline_assembly(&text, &constraints, words, &arguments)));
    let bits = if bytes < 4 { b.resize_number(words, b.int(8 * bytes), false) } else { words };
    Some(b.bitcast(bits, ty))
}

/// If `pointer` is a choice between zeros and another: when it is that other, and which.
fn guard<'c>(b: &Builder<'c>, pointer: Value<'c>) -> Option<(Value<'c>, Value<'c>)> {
    let is_zeros = |it: Value<'c>| it.initializer().is_some_and(Value::is_zero);
    let is_choice = pointer.is(Opcode::Select) && pointer.ty().space() == Some(Space::GLOBAL);
    let [condition, first, second] = is_choice.then(|| [0, 1, 2].map(|at| pointer.operand(at)))?;
    let (exists, other) = match (is_zeros(first), is_zeros(second)) {
        (false, true) => (condition, first),
        (true, false) => (b.not(condition), second),
        _ => return None,
    };
    Some(guard(b, other).map_or((exists, other), |(also, inner)| (b.and(exists, also), inner)))
}
