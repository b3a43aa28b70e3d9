//! Builds the code of vectorised image calls.
//!
//! Calls that are alike share a routine, which works on one or two registers of lanes. So thirteen taps
//! take little longer to compile than one. A call that is alone or short is built in place.

use super::routine::{Aim, Routine};
use super::sites::{Group, Site, find_groups};
use super::strips;
use crate::Result;
use crate::backend::cpu::{Cpu, costs};
use crate::ir::{Builder, Function, Handle, Value};
use crate::model::{Optimization, Unit};

pub fn run(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    let (b, apart) = (Builder::new(function.module()), Builder::new(function.module()));
    for group in &find_groups(function, &unit.options.bound) {
        let aim = aim(group, unit.options.optimization, cpu);
        let routine = Routine::new(group, cpu.isa, aim);
        let shared = routine.is_shared.then(|| routine.define(&apart)).transpose()?;
        let mut reserved = Vec::new();
        // From the end, so that each split of a block moves few instructions.
        for site in group.sites.iter().rev() {
            let strips = (aim == Aim::Strips).then(|| strips_of(site, function, &mut reserved));
            let strips = strips.transpose()?;
            let run = |inputs: &[_]| match shared {
                Some(shared) => Ok(routine.call(&b, shared, &[inputs, strips.as_slice()].concat())),
                None => routine.build(&b, inputs),
            };
            let on_descriptors =
                |descriptors, mask| routine.in_pieces(&b, site, descriptors, mask, run);
            match b
                .with_control_flow(site.instruction, || site.by_descriptor(&b, on_descriptors))?
            {
                Some(texel) => site.instruction.replace_with(texel),
                None => site.instruction.erase(),
            }
        }
    }
    Ok(())
}

fn aim(group: &Group<'_>, optimization: Optimization, cpu: &Cpu) -> Aim {
    let suits_strips = group.form.filters_a_line
        && group.sites.len() <= costs::MOST_TAPS_OF_STRIPS
        && group.sites[0].head.mask.ty().lanes() >= cpu.isa.lanes()
        && cpu.launch.row.is_some()
        && cpu.isa.permutes();
    match optimization {
        Optimization::Quick => Aim::Brevity,
        Optimization::Full if suits_strips => Aim::Strips,
        Optimization::Full => Aim::Speed,
    }
}

/// The address of the strips for a site's descriptors.
fn strips_of<'a>(
    site: &Site<'a>,
    kernel: Function<'a>,
    reserved: &mut Vec<([Handle<'a>; 2], Value<'a>)>,
) -> Result<Value<'a>> {
    if let Some(&(_, address)) = reserved.iter().find(|(handles, _)| *handles == site.handles()) {
        return Ok(address);
    }
    strips::reserve(kernel).inspect(|&address| reserved.push((site.handles(), address)))
}
