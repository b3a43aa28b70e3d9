//! Keeps values away from faults in LLVM 22's code generator, by copies that it cannot see through.

use crate::Result;
use crate::backend::common::dwords::{join_dwords, map_dwords, split_dwords};
use crate::ir::{Block, Builder, Cfg, Function, Opcode, Type, Value};
use crate::model::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

/// Needs to come after the last optimisation. Does not change control flow.
pub fn run(_: &mut Unit<'_>, entry: Function<'_>) -> Result<()> {
    let functions = entry.module().functions().into_iter();
    functions.filter(|function| function.entry().is_some()).for_each(shield);
    Ok(())
}

fn shield(function: Function<'_>) {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    function.instructions().into_iter().for_each(|access| index_by_dwords(&b, access));
    shield_ors(&b, &cfg);
    shield_phis(&b, &cfg);
    for instruction in function.instructions() {
        shield_dividend(&b, instruction);
        shield_narrow_load(&b, instruction);
    }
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

/// A load that takes in a sign extension loses its place before the next store.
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
            if phi
                .incoming()
                .into_iter()
                .any(|(value, from)| may_be_free(value) && is_exposed(from))
            {
                split_into_copies(b, phi, is_exposed);
            }
        }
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

/// Replaces a phi by one for each element, which takes bare copies on the exposed edges.
fn split_into_copies<'c>(b: &Builder<'c>, phi: Value<'c>, is_exposed: impl Fn(Block<'c>) -> bool) {
    let (scalar, incoming) = (phi.ty().scalar(), phi.incoming());
    let is_narrow = !scalar.is_pointer() && scalar.bits() < 32;
    b.move_before(phi);
    let ty = if is_narrow { b.i32() } else { scalar };
    let parts: Vec<_> = (0..phi.ty().lanes()).map(|_| b.phi(ty, &[])).collect();
    // A switch may have several edges to one block, which must all bring the same value.
    let mut copies = FxHashMap::default();
    for (value, from) in incoming {
        let Some(end) = from.terminator() else { continue };
        b.move_before(end);
        let widen = |lane| if is_narrow { split_dwords(b, lane)[0] } else { lane };
        let copy = |lane: Value<'c>| {
            if lane.is_constant() || !is_exposed(from) { lane } else { copy(b, lane) }
        };
        let lanes: &Vec<_> = copies
            .entry(from)
            .or_insert_with(|| b.lanes(value).into_iter().map(widen).map(copy).collect());
        parts.iter().zip(lanes).for_each(|(part, &lane)| part.add_incoming(lane, from));
    }
    let mut rest = std::iter::successors(Some(phi), |instruction| instruction.next());
    rest.find(|next| !next.is(Opcode::Phi)).into_iter().for_each(|first| b.move_before(first));
    let narrow = |part| if is_narrow { join_dwords(b, &[part], scalar) } else { part };
    phi.replace_with(assemble(b, parts.into_iter().map(narrow), phi.ty()));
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

/// Optimisation leaves vectors of one element, which the builder takes for scalars.
fn assemble<'c>(
    b: &Builder<'c>,
    lanes: impl Iterator<Item = Value<'c>>,
    ty: Type<'c>,
) -> Value<'c> {
    b.bitcast(b.vector(&lanes.collect::<Vec<_>>()), ty)
}

/// Outside pixel shaders `softwqm` is a copy, which register allocation removes.
pub fn copy<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    let (ty, softwqm) = (value.ty(), |value| b.math("amdgcn.softwqm", &[value]));
    if ty.is_vector() {
        assemble(b, b.lanes(value).into_iter().map(|lane| copy(b, lane)), ty)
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
