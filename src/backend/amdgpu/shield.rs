//! Keeps values away from faults in LLVM 22's code generator, by copies that it cannot see through.

use super::scalar_loads::ends_epoch;
use crate::Result;
use crate::backend::common::dwords::map_dwords;
use crate::ir::{Builder, Cfg, Function, Opcode, Value};
use crate::model::{Stage, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

/// Metadata of a copy that is only needed while LLVM combines instructions.
const UNTIL_COMBINED: &str = "llpc.until.combined";
/// Metadata of a copy that is only needed if there is arithmetic on 64 bits.
const FROM_WIDE_ARITHMETIC: &str = "llpc.from.wide.arithmetic";

/// Metadata of the copies that this pass adds.
const LASTING: &str = "llpc.lasting";

/// Needs to come after the last optimisation. Does not change control flow.
pub fn run(unit: &mut Unit<'_>, entry: Function<'_>) -> Result<()> {
    let functions = entry.module().functions().into_iter();
    functions.filter(|function| function.entry().is_some()).for_each(shield);
    if unit.reflection.stage() == Stage::Fragment {
        // There `softwqm` would keep the helper lanes on for all that comes before it.
        entry.rewrite(|b, copy| is_copy(copy, LASTING).then(|| held_by_lanes(b, copy.operand(0))));
    }
    Ok(())
}

fn is_copy(value: Value<'_>, mark: &str) -> bool {
    value.intrinsic() == Some("amdgcn.softwqm") && value.metadata(mark).is_some()
}

fn shield(function: Function<'_>) {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    drop_needless_copies(function);
    function.instructions().into_iter().for_each(|access| index_by_dwords(&b, access));
    shield_ors(&b, &cfg);
    shield_phis(&b, &cfg);
    function.instructions().into_iter().for_each(|division| shield_dividend(&b, division));
    for block in &cfg.blocks {
        let instructions: Vec<_> = block.instructions().collect();
        let last_change = instructions.iter().rposition(|&it| ends_epoch(it)).unwrap_or(0);
        instructions[..last_change].iter().for_each(|&load| shield_narrow_load(&b, load));
    }
}

/// A copy hides what is known of a value, and often stays as a move.
fn drop_needless_copies(function: Function<'_>) {
    let is_wide = |value: Value<'_>| match value.opcode() {
        Some(Opcode::ExtractElement) => !value.operand(1).is_constant(),
        Some(Opcode::InsertElement) => !value.operand(2).is_constant(),
        _ if value.ty().scalar().is_pointer() || value.ty().scalar().bits() != 64 => false,
        Some(Opcode::BitCast | Opcode::ZExt) => false,
        _ => value.intrinsic() != Some("amdgcn.s.getpc"),
    };
    let has_wide_arithmetic = function.instructions().into_iter().any(is_wide);
    function.rewrite(|_, copy| {
        let is_marked = |mark| is_copy(copy, mark);
        (is_marked(UNTIL_COMBINED) || (!has_wide_arithmetic && is_marked(FROM_WIDE_ARITHMETIC)))
            .then(|| copy.operand(0))
    });
}

/// A long vector of narrow elements is indexed through scratch, where LLVM can loop for ever on
/// merging the accesses. So a variable index picks a dword, and then a part of that.
fn index_by_dwords<'c>(b: &Builder<'c>, access: Value<'c>) {
    let (index, inserted) = match access.opcode() {
        Some(Opcode::ExtractElement) => (access.operand(1), None),
        Some(Opcode::InsertElement) => (access.operand(2), Some(access.operand(1))),
        _ => return,
    };
    let (vector, ty) = (access.operand(0), access.operand(0).ty());
    let bits = ty.scalar().bits();
    if index.is_constant() || !matches!(bits, 8 | 16) || ty.bits() <= 64 {
        return;
    }
    b.move_before(access);
    let (per_dword, index) = (32 / bits, b.resize(index, b.i32(), false));
    let lanes = ty.lanes().next_multiple_of(per_dword);
    // A lane that was never written must not poison its neighbours.
    let padded = b.swizzle(b.freeze(vector), (0..lanes).map(|lane| lane % ty.lanes()));
    let dwords = b.bitcast(padded, b.i32().vector(lanes / per_dword));
    let position = b.lshr(index, b.u32(per_dword.ilog2()));
    let first_bit = b.mul(b.and(index, b.u32(per_dword - 1)), b.u32(bits));
    let dword = b.extract_element(dwords, position);
    access.replace_with(match inserted {
        None => b.bitcast(b.trunc(b.lshr(dword, first_bit), b.int(bits)), ty.scalar()),
        Some(element) => {
            let others = b.and(dword, b.not(b.shl(b.u32((1 << bits) - 1), first_bit)));
            let element = b.zext(b.bitcast(b.freeze(element), b.int(bits)), b.i32());
            let dwords =
                b.insert_element(dwords, b.or(others, b.shl(element, first_bit)), position);
            b.swizzle(b.bitcast(dwords, padded.ty()), 0..ty.lanes())
        }
    });
}

/// Operands that are known to fit 24 bits are divided as floats, which can give one too many.
fn shield_dividend<'c>(b: &Builder<'c>, division: Value<'c>) {
    use Opcode::{SDiv, SRem, UDiv, URem};
    let divides = matches!(division.opcode(), Some(UDiv | URem | SDiv | SRem));
    if divides && division.ty().scalar().bits() > 16 && !division.operand(1).is_constant() {
        b.move_before(division);
        division.set_operand(0, copy(b, division.operand(0)));
    }
}

/// A load that takes in a sign extension loses its place before a store of its block.
fn shield_narrow_load<'c>(b: &Builder<'c>, load: Value<'c>) {
    let is_narrow = load.intrinsic() == Some("amdgcn.raw.buffer.load") && load.ty().bytes() < 4;
    let may_change = is_narrow && load.metadata("invariant.load").is_none();
    if let Some(next) = load.next().filter(|_| may_change) {
        let users = load.users();
        b.move_before(next);
        let copied = copy(b, load);
        users.into_iter().for_each(|user| user.replace_operand(load, copied));
    }
}

/// `x | -1` becomes `x` if the -1 shows only after instruction selection, as one dword of a wider
/// value can (llvm-project pull request 189655).
fn shield_ors<'c>(b: &Builder<'c>, cfg: &Cfg<'c>) {
    use Opcode::*;
    let mut carriers = FxHashSet::default();
    for instruction in cfg.blocks.iter().flat_map(|block| block.instructions()) {
        let Some(opcode) = instruction.opcode() else { continue };
        let moves_dwords =
            matches!(opcode, ExtractElement | InsertElement | ShuffleVector | Freeze)
                || matches!(opcode, And | Or | Xor | Shl | LShr | AShr | Select)
                || opcode.is_cast();
        if !moves_dwords || instruction.ty().scalar().is_bool() {
            continue;
        }
        let spreads_constants = opcode != And && instruction.ty().bytes() > 4;
        for (index, operand) in (0..).zip(instruction.operands()) {
            let carries = carriers.contains(&operand) || (spreads_constants && has_ones(operand));
            if carries && opcode == Or {
                b.move_before(instruction);
                instruction.set_operand(index, copy(b, operand));
            } else if carries {
                carriers.insert(instruction);
            }
        }
    }
}

/// Whether it is a constant that could fill a dword with ones, alone or with its neighbours.
fn has_ones(value: Value<'_>) -> bool {
    let ty = value.ty();
    if ty.is_vector() {
        return (0..ty.lanes()).filter_map(|lane| value.element(lane)).any(has_ones);
    }
    let ones = |bits: u64| bits.trailing_ones() >= ty.bits().min(32) || bits.leading_ones() >= 32;
    value.as_bits().is_some_and(ones)
}

/// The structuriser hoists a free instruction, such as a cast, out of an else-block and mends the
/// phi that takes it. The mending is right only for a plain if-else: at any other join, some lanes
/// get poison (llvm-project pull request 183792).
fn shield_phis<'c>(b: &Builder<'c>, cfg: &Cfg<'c>) {
    for (join, block) in cfg.blocks.iter().enumerate() {
        let is_exposed = |from| cfg.index(from).is_some_and(|arm| is_odd_edge(cfg, arm, join));
        for phi in block.phis() {
            let mut pinned = FxHashMap::default();
            for (index, (value, from)) in (0..).zip(phi.incoming()) {
                let Some(end) =
                    from.terminator().filter(|_| may_be_free(value) && is_exposed(from))
                else {
                    continue;
                };
                b.move_before(end);
                // A switch may have several edges to one block, which must all bring the same value.
                phi.set_operand(index, *pinned.entry(from).or_insert_with(|| with_cost(b, value)));
            }
        }
    }
}

/// The value, by an operation that has a cost until instruction selection drops it. Code generation
/// splits the phi of a long vector, and the part that it then takes of this cannot be hoisted.
fn with_cost<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    match value.ty() {
        ty if ty.scalar().is_float() => b.fadd(value, ty.float(-0.0)),
        ty if ty.scalar().is_int() => b.xor(value, ty.zero()),
        _ => copy(b, value),
    }
}

/// Whether the edge could pass through the else-block of something other than a plain if-else.
/// Code generation may put a block on any edge, and makes a tree of branches from a switch.
fn is_odd_edge(cfg: &Cfg<'_>, arm: usize, join: usize) -> bool {
    let only_joins = |block: usize| cfg.successors[block][..] == [join];
    let is_plain = |branch: usize, taken: usize| {
        let is_pair = cfg.predecessors[join].len() == 2;
        let is_harmless =
            |&other: &usize| other == taken || other == join || (is_pair && only_joins(other));
        cfg.blocks[branch].terminator().is_some_and(|end| end.is(Opcode::Br))
            && cfg.successors[branch].iter().all(is_harmless)
    };
    match cfg.predecessors[arm][..] {
        _ if !only_joins(arm) => arm < join && !is_plain(arm, join),
        [branch] => !is_plain(branch, arm),
        ref branches => branches
            .iter()
            .flat_map(|&branch| &cfg.successors[branch])
            .any(|&other| other != arm && other != join),
    }
}

/// Code generation splits the phi of a vector, with a free extraction for each element.
fn may_be_free(value: Value<'_>) -> bool {
    use Opcode::{ExtractElement, ExtractValue, FNeg, Freeze, Gep};
    let is_free = |opcode: Opcode| {
        opcode.is_cast() || matches!(opcode, ExtractElement | ExtractValue | FNeg | Freeze | Gep)
    };
    let is_split = value.ty().is_vector() && !value.is_constant();
    is_split || value.opcode().is_some_and(is_free) || value.intrinsic() == Some("fabs")
}

/// Outside pixel shaders `softwqm` is a copy, which register allocation mostly removes.
fn copy<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    marked_copy(b, value, LASTING)
}

/// Keeps LLVM from combining the instruction that makes `value` with those that use it.
pub fn copy_until_combined<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    marked_copy(b, value, UNTIL_COMBINED)
}

/// Keeps a DPP move from becoming part of an instruction on 64 bits, on which LLVM would abort.
pub fn copy_of_move<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    marked_copy(b, value, FROM_WIDE_ARITHMETIC)
}

fn marked_copy<'c>(b: &Builder<'c>, value: Value<'c>, mark: &str) -> Value<'c> {
    let ty = value.ty();
    let softwqm =
        |value| b.math("amdgcn.softwqm", &[value]).set_metadata(mark, b.metadata_node(&[]));
    if ty.is_vector() {
        let lanes: Vec<_> =
            b.lanes(value).into_iter().map(|lane| marked_copy(b, lane, mark)).collect();
        // Optimisation leaves vectors of one element, which the builder takes for scalars.
        b.bitcast(b.vector(&lanes), ty)
    } else if ty.space().is_some() || ty.bits() >= 32 {
        softwqm(value)
    } else {
        map_dwords(b, value, softwqm)
    }
}

/// A uniform dword or two in registers of their own, whose origin LLVM does not know.
pub fn held<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    b.inline_assembly("", "=s,0", value.ty(), &[value])
}

/// The same as [`held`] in vector registers, for a value that lanes need not agree on.
pub fn held_by_lanes<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    b.inline_assembly("", "=v,0", value.ty(), &[value])
}
