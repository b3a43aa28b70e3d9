//! The calls of [tiled matrices](crate::ir::Spread), in terms of workgroup memory and barriers.

use super::Hardware;
use super::product::Sums;
use super::stage::{Area, Stage};
use crate::Result;
use crate::ir::{
    Builder, Call, Fragment, Function, IntPredicate, Opcode, Pattern, TILE, Tiled, TiledProduct,
    Value,
};
use crate::model::Unit;
use rustc_hash::FxHashMap;

/// A or B, where a product finds it.
#[derive(Clone, Copy)]
pub enum Factor<'c> {
    /// Each subgroup holds just the tiles that it needs.
    Held(Tiled<'c>),
    /// All components are this constant.
    Same(Value<'c>),
    Staged(Stage<'c>),
}

/// Replaces every `llpc.tiles` call. `allocate` gives so many bytes of workgroup memory.
pub fn run<'c>(
    unit: &Unit<'_>,
    function: Function<'c>,
    hardware: &impl Hardware,
    allocate: impl FnOnce(&Builder<'c>, u32) -> Value<'c>,
) -> Result<()> {
    let with_call = |wanted| {
        let calls = Call::all_in(function).into_iter().filter(move |&(call, _)| call == wanted);
        calls.map(|(_, instruction)| instruction).collect::<Vec<_>>()
    };
    let (products, deals) = (with_call(Call::TilesProduct), with_call(Call::TilesDeal));
    let is_needed = !products.is_empty() || !deals.is_empty();
    let Some(start) = function.start().filter(|_| is_needed) else { return Ok(()) };
    // Of subgroups, and of the workgroup.
    let mut bytes = [0; 2];
    let of_products = products.iter().filter_map(|&it| TiledProduct::of(it));
    let of_deals =
        deals.iter().filter(|&&deal| is_seen(deal)).filter_map(|&it| Tiled::dealt_by(it));
    let uses = of_products.map(|it| to_stage(&it, hardware)).chain(of_deals.map(|it| vec![it.0]));
    for matrices in uses.filter(|matrices| !matrices.is_empty()) {
        let most = &mut bytes[scope_of(matrices[0])];
        *most = matrices.into_iter().map(Stage::bytes_for).sum::<u32>().max(*most);
    }
    let b = &Builder::before(start);
    let areas = Area::both(
        b,
        bytes,
        (unit.reflection.invocations(), hardware.room_for_stages()),
        allocate,
    )?;
    for instruction in products {
        let Some(product) = TiledProduct::of(instruction) else { continue };
        let area = &areas[usize::from(product.spreads[2].subgroups > 1)];
        let sum = b.with_control_flow(instruction, || multiply(b, &product, area, hardware));
        instruction.replace_with(sum);
    }
    for deal in deals.into_iter().rev() {
        match Tiled::dealt_by(deal).filter(|_| deal.is_used()) {
            Some((from, to)) => {
                let area = &areas[scope_of(from)];
                b.move_before(deal);
                let stage = area.write(b, &[from])[0];
                area.meet(b);
                deal.replace_with(stage.read(b, to));
            }
            None => deal.erase(),
        }
    }
    crate::lower::promote_whole_variables(function);
    Ok(())
}

fn scope_of(matrix: Tiled<'_>) -> usize {
    usize::from(matrix.spread.subgroups > 1)
}

/// Whether the result of a deal is anything but a factor, which is staged from where it was before.
fn is_seen(deal: Value<'_>) -> bool {
    let is_factor = |user| TiledProduct::of(user).is_some_and(|it| it.operands.c.value != deal);
    !deal.users().into_iter().all(is_factor)
}

/// A and B, unless they have to be staged from the form that is given for them.
fn sources<'c>(
    product: &TiledProduct<'c>,
    hardware: &impl Hardware,
) -> [Result<Factor<'c>, Tiled<'c>>; 2] {
    let ([of_a, of_b, of_c], operands) = (product.spreads, product.operands);
    let has_own_rows = of_a.grid() == ([of_c.subgroups, 1], 2 * TILE);
    let factors = [(operands.a, of_a, has_own_rows), (operands.b, of_b, of_b.subgroups == 1)];
    factors.map(|(Fragment { value, .. }, spread, is_in_place)| {
        let (own, first) = (Tiled { spread, value }, value.element(0));
        match Tiled::dealt_by(value) {
            Some((earlier, _)) => Err(earlier),
            _ if !hardware.multiplies_tiles(product) || spread.pattern != Pattern::Tiles => {
                Err(own)
            }
            _ if (1..spread.count()).all(|it| first.is_some() && value.element(it) == first) => {
                first.map(Factor::Same).ok_or(own)
            }
            _ if is_in_place => Ok(Factor::Held(own)),
            _ => Err(own),
        }
    })
}

fn to_stage<'c>(product: &TiledProduct<'c>, hardware: &impl Hardware) -> Vec<Tiled<'c>> {
    sources(product, hardware).into_iter().filter_map(Result::err).collect()
}

fn multiply<'c>(
    b: &Builder<'c>,
    product: &TiledProduct<'c>,
    area: &Area<'c>,
    hardware: &impl Hardware,
) -> Value<'c> {
    let matrices = to_stage(product, hardware);
    let area = (!matrices.is_empty()).then_some(area);
    let stages = area.map_or(Vec::new(), |area| area.write(b, &matrices));
    let meet = || area.into_iter().for_each(|area| area.meet(b));
    if !hardware.multiplies_tiles(product) {
        meet();
        return expand(b, product, [stages[0], stages[1]]);
    }
    let mut next = stages.into_iter().map(Factor::Staged);
    let factors = sources(product, hardware).map(|it| it.ok().or_else(|| next.next()));
    hardware.multiply_tiles(b, product, factors.map(|it| it.expect("it is staged")), &meet)
}

/// The reference: a loop over the terms, in which each invocation reads what its sums need.
fn expand<'c>(b: &Builder<'c>, product: &TiledProduct<'c>, stages: [Stage<'c>; 2]) -> Value<'c> {
    let (operands, spread) = (&product.operands, product.spreads[2]);
    let (sums, [row, column]) = (Sums::new(b, operands), spread.origin(b));
    let first: Vec<_> = std::iter::once(b.u32(0)).chain(sums.first(b)).collect();
    let last = b.do_while(&first, |carried| {
        let (k, mut loaded) = (carried[0], FxHashMap::default());
        let mut factor = |axis: usize, distance: u32| {
            *loaded.entry((axis, distance)).or_insert_with(|| {
                let (origin, offset, like) = match axis {
                    0 => ([row, k], [distance, 0], operands.a),
                    _ => ([k, column], [0, distance], operands.b),
                };
                let (ty, address) =
                    (stages[axis].component, stages[axis].address(b, origin, offset));
                sums.widen(b, Fragment { value: b.load(ty, address, ty.bytes()), ..like })
            })
        };
        let mut next = vec![b.with_constant(Opcode::Add, k, 1)];
        for ([down, along], &sum) in spread.offsets().into_iter().zip(&carried[1..]) {
            next.push(sums.add(b, [factor(0, down), factor(1, along)], sum));
        }
        let goes_on = b.icmp(IntPredicate::ULT, next[0], b.u32(operands.a.shape.columns));
        (next, goes_on)
    });
    sums.result(b, &last[1..])
}
