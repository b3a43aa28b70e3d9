//! Keeps values away from faults in LLVM 22's code generator, by copies that it cannot see through.

use crate::ir::{Builder, Cfg, Function, Opcode, Value};
use crate::target::common::dwords::map_dwords;
use rustc_hash::FxHashSet;

/// Needs to come after the last optimisation. Does not change control flow.
pub fn run(function: Function<'_>) {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    shield_ors(&b, &cfg);
    shield_phis(&b, &cfg);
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
            if !carriers.contains(&operand) && !(spreads_constants && has_ones(operand)) {
                continue;
            } else if opcode == Or {
                b.move_before(instruction);
                instruction.set_operand(index, copy(b, operand));
            } else {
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
        for phi in block.phis() {
            for (index, (value, from)) in (0..).zip(phi.incoming()) {
                let is_exposed = cfg.index(from).is_some_and(|arm| is_odd_else(cfg, arm, join));
                if let Some(jump) = from.terminator().filter(|_| is_exposed && may_be_free(value)) {
                    b.move_before(jump);
                    phi.set_operand(index, copy(b, value));
                }
            }
        }
    }
}

/// Whether `arm` could be taken for the else-block of something other than a plain if-else.
fn is_odd_else(cfg: &Cfg<'_>, arm: usize, join: usize) -> bool {
    let only_joins = |block: usize| cfg.successors[block][..] == [join];
    let is_plain = |&branch: &usize| {
        let is_pair = cfg.predecessors[join].len() == 2 && cfg.predecessors[arm].len() == 1;
        let is_other = |&&block: &&usize| block != arm;
        match cfg.successors[branch].iter().filter(is_other).collect::<Vec<_>>()[..] {
            [] => true,
            // A switch becomes a tree of branches.
            _ if cfg.blocks[branch].terminator().is_some_and(|end| end.is(Opcode::Switch)) => false,
            [&other] => other == join || (is_pair && only_joins(other)),
            _ => false,
        }
    };
    only_joins(arm) && !cfg.predecessors[arm].iter().all(is_plain)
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

/// Outside pixel shaders `softwqm` is a copy, which register allocation removes.
fn copy<'c>(b: &Builder<'c>, value: Value<'c>) -> Value<'c> {
    let (ty, softwqm) = (value.ty(), |value| b.math("amdgcn.softwqm", &[value]));
    if ty.is_vector() {
        b.vector(&b.lanes(value).into_iter().map(|lane| copy(b, lane)).collect::<Vec<_>>())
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
