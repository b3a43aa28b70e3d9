//! Cuts a huge shader into functions of PAL's own calling convention.

use super::costs::OUTLINING;
use crate::Result;
use crate::backend::common::outline::{self, Outlined};
use crate::ir::{Builder, Cfg, Function, Opcode, Space, Value};
use crate::model::Unit;
use rustc_hash::FxHashSet;

/// `amdgpu_gfx` in LLVM's `CallingConv.h`.
const FUNCTION_CONVENTION: u32 = 100;

/// The SGPRs that this convention has for arguments.
const SCALAR_ARGUMENT_DWORDS: u64 = 26;

pub fn prepare(unit: &mut Unit<'_>, entry: Function<'_>) -> Result<()> {
    outline::prepare(unit, entry, &OUTLINING)
}

/// Needs to come after the last optimisation.
pub fn run(_: &mut Unit<'_>, entry: Function<'_>) -> Result<()> {
    if OUTLINING.huge.is_passed_by(entry) {
        let cfg = Cfg::new(entry);
        let fixed = fixed_for_wave(entry, &cfg);
        for outlined in outline::run_keeping(entry, &OUTLINING, &in_all_lanes(&cfg)) {
            adopt_convention(&outlined, &fixed);
        }
    }
    Ok(())
}

/// The values inside a scan, whose idle lanes a call would not pass on.
fn in_all_lanes<'c>(cfg: &Cfg<'c>) -> FxHashSet<Value<'c>> {
    let mut values = FxHashSet::default();
    for value in cfg.instructions() {
        let is_held_identity = value.is(Opcode::Call)
            && value.callee().is_none()
            && value.operands().iter().all(|operand| operand.is_constant());
        let is_inside = match value.intrinsic() {
            Some("amdgcn.strict.wwm") => false,
            Some("amdgcn.set.inactive") => true,
            _ => is_held_identity || value.operands().iter().any(|used| values.contains(used)),
        };
        values.extend(is_inside.then_some(value));
    }
    values
}

/// What follows from a wave's scalar inputs alone, as descriptors do.
fn fixed_for_wave<'c>(entry: Function<'c>, cfg: &Cfg<'c>) -> FxHashSet<Value<'c>> {
    let scalars = (0..).zip(entry.parameters());
    let scalars = scalars.filter(|&(index, _)| entry.has_parameter_attribute(index, "inreg"));
    let mut fixed: FxHashSet<_> = scalars.map(|(_, parameter)| parameter).collect();
    for value in cfg.instructions() {
        use Opcode::*;
        let is_pure = match value.opcode() {
            Some(Load) => value.operand(0).ty().space() == Some(Space::CONSTANT),
            Some(Call) => value.intrinsic() == Some("amdgcn.s.getpc"),
            Some(Gep | Select | ICmp | ExtractElement | InsertElement | ShuffleVector) => true,
            opcode => opcode.is_some_and(|opcode| opcode.is_binary() || opcode.is_cast()),
        };
        if is_pure && value.operands().iter().all(|used| used.is_constant() || fixed.contains(used))
        {
            fixed.insert(value);
        }
    }
    fixed
}

/// Passes what is `fixed` in SGPRs, descriptors first: one in VGPRs needs a loop at each access.
fn adopt_convention<'c>(
    &Outlined { call, ref origins }: &Outlined<'c>,
    fixed: &FxHashSet<Value<'c>>,
) {
    let (b, Some(function)) = (Builder::before(call), call.callee()) else { return };
    function.set_calling_convention(FUNCTION_CONVENTION);
    call.set_calling_convention(FUNCTION_CONVENTION);
    let is_scalar = |value: &Value<'c>| {
        fixed.contains(value) && (value.ty().scalar().bits() >= 32 || value.ty().is_pointer())
    };
    let dwords = |value: &Value<'c>| b.size_of(value.ty()) / 4;
    let mut scalars: Vec<_> = (0..).zip(origins).filter(|(_, value)| is_scalar(value)).collect();
    scalars.sort_by_key(|(_, value)| std::cmp::Reverse(dwords(value)));
    let mut left = SCALAR_ARGUMENT_DWORDS;
    for (index, value) in scalars {
        let Some(rest) = left.checked_sub(dwords(value)) else { continue };
        left = rest;
        // It may have come back from an earlier region, in VGPRs.
        call.set_operand(index, b.math("amdgcn.readfirstlane", &[call.operand(index)]));
        function.add_parameter_attribute(index, "inreg", 0);
        call.add_argument_attribute(index, "inreg");
    }
}
