//! Keeps small private arrays in registers, even where their index is a variable.

use crate::Result;
use crate::ir::{Builder, Opcode, Type, Value};
use crate::pipeline::passes::Unit;

/// The longest run of registers that an instruction can index.
const MAX_ELEMENTS: u64 = 32;

/// The bytes of all such arrays together. More would push other values out to scratch.
const BUDGET_BYTES: u64 = 512;

/// A load or store, and the terms that add up to its byte offset.
struct Access<'c> {
    instruction: Value<'c>,
    ty: Type<'c>,
    offsets: Vec<Value<'c>>,
}

/// Makes each small array one vector that is only loaded and stored whole, for `mem2reg` to
/// promote. LLVM's own pass does not see through byte offsets.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let b = Builder::new(unit.module);
    let entry = unit.entry()?.entry().into_iter().flat_map(|block| block.instructions());
    let sized = entry.filter_map(|array| Some((b.size_of(array.allocated_type()?), array)));
    let mut arrays: Vec<_> = sized.collect();
    arrays.sort_by_key(|&(bytes, _)| bytes);
    let mut budget = BUDGET_BYTES;
    for (bytes, array) in arrays {
        if bytes <= budget && make_vector(&b, array, bytes).is_some() {
            budget -= bytes;
        }
    }
    Ok(())
}

/// Changes nothing if it gives `None`.
fn make_vector<'c>(b: &Builder<'c>, array: Value<'c>, bytes: u64) -> Option<()> {
    let accesses = accesses(array)?;
    let element = accesses.iter().map(|access| access.ty.scalar()).min_by_key(|ty| ty.bits())?;
    let length = bytes.checked_div(element.bytes().into())?;
    let ty = (1..=MAX_ELEMENTS).contains(&length).then(|| element.vector(length as u32))?;
    b.move_before(array);
    let variable = b.alloca(ty, 4);
    for access in accesses {
        b.move_before(access.instruction);
        rewrite(b, &access, variable, ty);
    }
    Some(())
}

fn rewrite<'c>(b: &Builder<'c>, access: &Access<'c>, variable: Value<'c>, ty: Type<'c>) {
    let (instruction, element) = (access.instruction, ty.scalar());
    let terms = access.offsets.iter().map(|&term| b.resize(term, b.i32(), true));
    let offset = terms.reduce(|sum, term| b.add(sum, term)).unwrap_or(b.u32(0));
    let offset = if ty.lanes() == 1 { b.u32(0) } else { offset };
    let first = b.with_constant(Opcode::LShr, offset, element.bytes().ilog2().into());
    let count = access.ty.bytes() / element.bytes();
    let indices = (0..count).map(|lane| b.with_constant(Opcode::Add, first, lane.into()));
    let whole = b.load(ty, variable, 4);
    if instruction.is(Opcode::Load) {
        let lanes: Vec<_> = indices.map(|index| b.extract_element(whole, index)).collect();
        return instruction.replace_with(b.bitcast(b.vector(&lanes), access.ty));
    }
    let stored = if count == 1 { element } else { element.vector(count) };
    let lanes = b.lanes(b.bitcast(instruction.operand(0), stored));
    let insert = |whole, (index, lane)| b.insert_element(whole, lane, index);
    b.store(indices.zip(lanes).fold(whole, insert), variable, 4);
    instruction.erase();
}

/// All accesses to `array`, unless its address has any other use.
fn accesses(array: Value<'_>) -> Option<Vec<Access<'_>>> {
    let (mut found, mut pointers) = (Vec::new(), vec![(array, Vec::new())]);
    while let Some((pointer, offsets)) = pointers.pop() {
        for user in pointer.users() {
            let ty = match user.opcode()? {
                Opcode::Gep if user.gep_source_type().bits() == 8 => {
                    pointers.push((user, [&offsets[..], &[user.operand(1)]].concat()));
                    continue;
                }
                Opcode::Load => user.ty(),
                Opcode::Store => user.operand(0).ty(),
                _ => return None,
            };
            let bits = ty.scalar().bits();
            if user.is_volatile() || bits < 8 || !bits.is_power_of_two() {
                return None;
            }
            found.push(Access { instruction: user, ty, offsets: offsets.clone() });
        }
    }
    Some(found)
}
