//! Settles the lanes of the plain kernel, and adds the further kernels that large dispatches take.

use super::lanes::{self, Order, interleave};
use super::{Nvptx, WARP_SIZE, costs, launch};
use crate::Result;
use crate::backend::common::coarsen;
use crate::ir::{Cfg, Function};
use crate::model::{KernelShape, Launch, Unit};

/// Needs [`coarsen::CANONICALIZE`].
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let (cfg, size) = (Cfg::new(function), unit.reflection.workgroup_size);
    let is_unrolled =
        Nvptx::is_repeated(unit, nvptx) && cfg.instructions().count() > costs::SHORT_INSTRUCTIONS;
    let launch = &mut nvptx.launch;
    match lanes::choose(unit, &cfg) {
        Order::AsDeclared => {}
        Order::Swapped => launch.kernels[0].threads = lanes::swap(function, size),
        // The instances of a thread would not be neighbours.
        Order::Tiles => {
            lanes::tile(function, size);
            return Ok(());
        }
        Order::Interleaved(shapes) => {
            nvptx.interleaves = true;
            add(unit, function, launch, &shapes, |index| {
                interleave::make(&cfg, shapes[index], size)
            });
            return Ok(());
        }
    }
    let costs = if is_unrolled { &costs::UNROLLED_COARSENING } else { &costs::COARSENING };
    if let Some(forms) = coarsen::forms(unit, &cfg, launch.kernels[0].threads, WARP_SIZE, costs) {
        add(unit, function, launch, &forms.shapes(), |index| forms.make(index));
    }
    Ok(())
}

/// Lists `shapes`, and leaves the module the functions that are wanted. `make` takes an index of those.
fn add<'c>(
    unit: &mut Unit<'_>,
    plain: Function<'c>,
    launch: &mut Launch,
    shapes: &[KernelShape],
    make: impl Fn(usize) -> Function<'c>,
) {
    launch.kernels.extend(shapes);
    launch.only_kernel = launch::only_kernel(unit, launch);
    let is_wanted = |index: &usize| launch.only_kernel.is_none_or(|only| only == *index);
    (1..launch.kernels.len()).filter(is_wanted).for_each(|index| _ = make(index - 1));
    if !is_wanted(&0) {
        plain.erase();
    }
    unit.follow_up = Some("function(sroa)");
}
