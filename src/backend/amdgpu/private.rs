//! Keeps small private arrays in registers, even where their index is a variable.

use crate::Result;
use crate::ir::{Builder, Function, Module, Opcode, PrivateArray, Type, Value};
use crate::model::Unit;

/// The longest run of registers that an instruction can index.
const MAX_ELEMENTS: u64 = 32;

/// Makes each small array one vector that is only loaded and stored whole, for `mem2reg` to
/// promote. LLVM's own pass does not see through byte offsets.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    let mut arrays = PrivateArray::all_in(function);
    arrays.sort_by_key(|array| array.bytes);
    let mut budget = super::costs::REGISTER_ARRAY_BYTES;
    for array in arrays {
        if array.bytes <= budget && make_vector(&b, &array).is_some() {
            budget -= array.bytes;
        }
    }
    Ok(())
}

/// Changes nothing if it gives `None`.
fn make_vector<'c>(b: &Builder<'c>, array: &PrivateArray<'c>) -> Option<()> {
    let is_plain = |element: Type<'c>| element.bits() >= 8 && element.bits().is_power_of_two();
    if array.accesses.iter().any(|access| access.is_volatile()) || !array.elements().all(is_plain) {
        return None;
    }
    let element = array.elements().min_by_key(|ty| ty.bits())?;
    let length = array.bytes / u64::from(element.bytes());
    let ty = (1..=MAX_ELEMENTS).contains(&length).then(|| element.vector(length as u32))?;
    b.move_before(array.alloca);
    let variable = b.alloca(ty, 4);
    // LLVM's register coalescer crashes on some runs of registers with undefined members.
    b.store(ty.zero(), variable, 4);
    for &access in &array.accesses {
        b.move_before(access);
        rewrite(b, access, variable, ty);
    }
    Some(())
}

fn rewrite<'c>(b: &Builder<'c>, instruction: Value<'c>, variable: Value<'c>, ty: Type<'c>) {
    let (moved, element) = (instruction.moved_type(), ty.scalar());
    let last_step = instruction.address().and_then(Value::as_byte_offset);
    let steps = std::iter::successors(last_step, |(base, _)| base.as_byte_offset());
    let terms: Vec<_> = steps.map(|(_, bytes)| b.resize(bytes, b.i32(), true)).collect();
    let offset = terms.into_iter().rev().reduce(|sum, term| b.add(sum, term));
    let offset = offset.filter(|_| ty.lanes() > 1).unwrap_or(b.u32(0));
    let first = b.with_constant(Opcode::LShr, offset, element.bytes().ilog2().into());
    let count = moved.bytes() / element.bytes();
    let indices = (0..count).map(|lane| b.with_constant(Opcode::Add, first, lane.into()));
    let whole = b.load(ty, variable, 4);
    if instruction.is(Opcode::Load) {
        let lanes: Vec<_> = indices.map(|index| b.extract_element(whole, index)).collect();
        return instruction.replace_with(b.bitcast(b.vector(&lanes), moved));
    }
    let stored = if count == 1 { element } else { element.vector(count) };
    let lanes = b.lanes(b.bitcast(instruction.operand(0), stored));
    let insert = |whole, (index, lane)| b.insert_element(whole, lane, index);
    b.store(indices.zip(lanes).fold(whole, insert), variable, 4);
    instruction.erase();
}

/// Says what needs scratch in a finished module, but for spills.
pub fn explain(module: Module<'_>) -> Vec<String> {
    let functions = module.functions().into_iter().filter(|function| function.entry().is_some());
    let functions: Vec<_> = functions.collect();
    let explain_array = |array: PrivateArray<'_>| {
        let indexed = array.steps.iter().filter(|step| !step.operand(1).is_constant());
        let cause = match indexed.map(|step| step.line()).max() {
            Some(Some(line)) => format!(", as line {line} indexes it by a variable"),
            Some(None) => ", as it is indexed by a variable".to_owned(),
            None => String::new(),
        };
        format!("a private variable of {} bytes is in scratch{cause}", array.bytes)
    };
    let arrays = functions.iter().flat_map(|&function| PrivateArray::all_in(function));
    let calls = "the shader is cut into functions, which keep values in scratch across calls";
    arrays.map(explain_array).chain((functions.len() > 1).then(|| calls.to_owned())).collect()
}
