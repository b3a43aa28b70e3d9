//! The control flow that only GPUs need, on the CPU, so that tests can run it without one.

use super::Cpu;
use crate::Result;
use crate::backend::common::{built_ins, coarsen, spine};
use crate::ir::{Builder, Call, Cfg, Function};
use crate::model::Unit;

/// Coarsens whatever can be, be it worth it or not.
const COSTS: coarsen::Costs = coarsen::Costs {
    instances: &[2, 4],
    most_instructions: 20_000,
    most_merged_workgroups: u32::MAX,
    most_loading_forks: usize::MAX,
    most_merged_workgroup_bytes: u32::MAX,
    most_private_bytes: u64::MAX,
    least_common_loads: 0.0,
};

/// Instances that part inside a loop enter their copy of it in the middle.
const MAKE_ONE_FUNCTION: &str =
    "always-inline,globaldce,function(sroa,fix-irreducible,lower-switch)";

pub fn derive_built_ins(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    built_ins::derive(function, unit.reflection.workgroup_size, cpu.launch.subgroup_size);
    Ok(())
}

pub fn build_spine<'c>(unit: &mut Unit<'_>, function: Function<'c>, cpu: &mut Cpu) -> Result<()> {
    let ballot = |b: &Builder<'c>, condition| b.llpc(Call::Ballot, b.i64(), &[condition]);
    cpu.has_spine = !spine::build(function, ballot).is_empty();
    unit.follow_up = cpu.has_spine.then_some("function(sroa<preserve-cfg>)");
    Ok(())
}

/// Replaces the function with its coarsest form.
pub fn coarsen<'c>(unit: &mut Unit<'_>, function: Function<'c>, cpu: &mut Cpu) -> Result<()> {
    let whole_threads = if unit.reflection.uses_subgroups { cpu.launch.subgroup_size } else { 1 };
    let (cfg, size) = (Cfg::new(function), unit.reflection.workgroup_size);
    let Some(forms) = coarsen::forms(unit, &cfg, size, whole_threads, &COSTS) else {
        return Ok(());
    };
    let Some((last, shape)) = forms.shapes().into_iter().enumerate().next_back() else {
        return Ok(());
    };
    let coarse = forms.make(last);
    unit.remarks.push(format!("runs as {}", shape.name()));
    unit.follow_up = Some(MAKE_ONE_FUNCTION);
    cpu.launch.size = shape.threads;
    match shape.workgroups {
        1 => function.erase(),
        merged => choose_at_run_time(function, coarse, merged),
    }
    Ok(())
}

/// Where `merged` divides the dispatch, one workgroup of so many runs `coarse` for them all.
fn choose_at_run_time<'c>(plain: Function<'c>, coarse: Function<'c>, merged: u32) {
    let b = Builder::new(plain.module());
    let along_x = |call| b.llpc(call, b.i32(), &[b.u32(0)]);
    for (call, id) in Call::all_in(coarse) {
        if call == Call::WorkgroupId && id.operand(0).is_zero() {
            b.move_before(id);
            id.replace_with(b.udiv(along_x(Call::WorkgroupId), b.u32(merged)));
        }
    }
    let inlined = |function: Function<'c>| {
        function.set_internal();
        function.add_attribute("alwaysinline", 0);
        b.call(function, &[]);
        Vec::new()
    };
    b.move_to_end(b.add_function("llpc.either", plain.ty()).append_block());
    let is_multiple = |call| b.not(b.is_nonzero(b.urem(along_x(call), b.u32(merged))));
    let merge = || b.if_else(is_multiple(Call::WorkgroupId), || inlined(coarse), Vec::new);
    b.if_else(is_multiple(Call::NumWorkgroups), merge, || inlined(plain));
    b.ret(None);
}
